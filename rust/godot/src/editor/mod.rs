//! Inspector warnings that keep up with editing.

mod findings;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use godot::classes::{CollisionObject3D, EditorInterface, EditorPlugin, IEditorPlugin, Script};
use godot::prelude::*;

pub use findings::{NO_BOX, NO_SHAPE, NO_STREAM};

use crate::convert::alive;
use crate::nodes;

const SHORTEST_REST: Duration = Duration::from_millis(250);
/// A large level is checked less often, to keep the editor responsive.
const REST_PER_WORK: u32 = 20;

static WARNINGS: Mutex<BTreeMap<InstanceId, Vec<String>>> = Mutex::new(BTreeMap::new());

/// A node's warnings as of the last check.
pub fn warnings_of(node: InstanceId) -> PackedStringArray {
    let warnings = WARNINGS.lock().unwrap_or_else(PoisonError::into_inner);
    warnings.get(&node).into_iter().flatten().map(GString::from).collect()
}

/// Checks the whole open scene a few times a second. A portal's warnings depend on other nodes'
/// shapes and transforms, most of which change without a signal.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct PropagationEditorPlugin {
    next_check: Option<Instant>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for PropagationEditorPlugin {
    fn enter_tree(&mut self) {
        wait_for_help();
    }

    fn process(&mut self, _: f64) {
        let start = Instant::now();
        if self.next_check.is_some_and(|next| start < next) {
            return;
        }
        let nodes = nodes::all_in(&self.base().get_tree());
        nodes.iter().for_each(silence_shape_warning);
        let found = findings::of(&nodes);
        let shown = std::mem::replace(&mut *WARNINGS.lock().unwrap_or_else(PoisonError::into_inner), found.clone());
        for (&id, warnings) in &found {
            if shown.get(&id) != Some(warnings)
                && let Some(mut node) = alive::<Node>(Some(id))
            {
                node.update_configuration_warnings();
            }
        }
        self.next_check = Some(Instant::now() + SHORTEST_REST.max(start.elapsed() * REST_PER_WORK));
    }
}

/// Finding a new extension makes Godot rebuild its help on a thread, and it crashes if it quits
/// before that ends, as a first `--import` does. Refreshing a script's help waits for the thread.
fn wait_for_help() {
    let script = try_load::<Script>("res://addons/audio_propagation/plugin.gd");
    if let (Some(mut editor), Ok(script)) = (EditorInterface::singleton().get_script_editor(), script) {
        editor.update_docs_from_script(&script);
    }
}

/// Godot tells every shapeless area to get a shape, which is wrong for the outdoors and for
/// trackers. An empty shape owner, which is never saved, satisfies it.
fn silence_shape_warning(node: &Gd<Node3D>) {
    if let Ok(mut area) = node.clone().try_cast::<CollisionObject3D>()
        && area.get_shape_owners().is_empty()
    {
        area.create_shape_owner(node);
        area.update_configuration_warnings();
    }
}
