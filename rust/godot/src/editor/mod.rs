//! What the addon adds to the editor.

mod appearance;
mod conversion;
mod door_slider;
mod export;
mod gizmos;
mod handles;
mod listen;
mod overlay;
mod panel;
mod player_section;
mod scene_model;
mod script_lines;
mod starter_shapes;
mod toolbar;
mod tools;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use godot::classes::{Control, EditorInterface, EditorPlugin, IEditorPlugin, Script};
use godot::prelude::*;

use crate::autoload;
use export::PropagationExportPlugin;
use tools::Tools;

/// Throttled work rests this many times as long as it took, so that a large level does not slow the editor.
const REST_PER_WORK: u32 = 20;

/// Spaces out work that has to be repeated, since shapes and transforms change without a signal.
#[derive(Default)]
struct Throttle {
    next: Option<Instant>,
    last_work: Duration,
}

impl Throttle {
    fn run(&mut self, shortest_rest: Duration, work: impl FnOnce()) {
        let start = Instant::now();
        if self.next.is_none_or(|next| start >= next) {
            work();
            // The shorter of the last two runs is used, since a single slow run, such as the first, is not typical.
            let typical = std::mem::replace(&mut self.last_work, start.elapsed()).min(self.last_work);
            self.next = Some(Instant::now() + shortest_rest.max(typical * REST_PER_WORK));
        }
    }
}

/// Keeps the configuration warnings up to date, and owns the editor's tools while the addon is enabled.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct PropagationEditorPlugin {
    throttle: Throttle,
    /// Shared, so that no borrow of the plugin is held while the editor calls back.
    tools: Rc<RefCell<Option<Tools>>>,
    export: Option<Gd<PropagationExportPlugin>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for PropagationEditorPlugin {
    fn enter_tree(&mut self) {
        // Godot 4.4 adds the plugin while the library is still being set up, when the editor cannot be reached yet.
        self.run_deferred_gd(|_| wait_for_help());
        self.base_mut().set_force_draw_over_forwarding_enabled();
        let export = self.export.insert(PropagationExportPlugin::new_gd()).clone();
        self.base_mut().add_export_plugin(&export);
    }

    #[func(gd_self)]
    fn exit_tree(mut this: Gd<Self>) {
        let export = this.bind_mut().export.take();
        export.inspect(|export| this.remove_export_plugin(export));
        let tools = this.bind().tools.clone();
        drop(tools.take());
    }

    #[func(gd_self)]
    fn process(mut this: Gd<Self>, _: f64) {
        let (tree, tools) = (this.get_tree(), this.bind().tools.clone());
        // This can be re-entered, since a progress dialog runs frames from inside the call that opened it.
        let Ok(mut tools) = tools.try_borrow_mut() else { return };
        let mut throttle = std::mem::take(&mut this.bind_mut().throttle);
        throttle.run(Duration::from_millis(250), || appearance::refresh(&tree));
        this.bind_mut().throttle = throttle;
        if autoload::is_autoloaded() {
            tools.get_or_insert_with(|| Tools::new(this.upcast())).process();
        } else {
            *tools = None;
        }
    }

    fn forward_3d_force_draw_over_viewport(&mut self, canvas: Option<Gd<Control>>) {
        if let Some((canvas, tools)) = canvas.zip(self.tools.try_borrow().ok()) {
            tools.iter().for_each(|tools| tools.overlay.draw(canvas.clone()));
        }
    }
}

fn edited_scene() -> Option<Gd<Node>> {
    EditorInterface::singleton().get_edited_scene_root()
}

fn selected_nodes() -> Vec<Gd<Node>> {
    let selection = EditorInterface::singleton().get_selection();
    selection.map_or_else(Vec::new, |selection| selection.get_selected_nodes().iter_shared().collect())
}

/// Scales a length in pixels by the editor's display scale.
fn scaled(pixels: f32) -> f32 {
    pixels * EditorInterface::singleton().get_editor_scale()
}

/// Finding a new extension makes Godot rebuild its help on a thread, and it crashes if it quits
/// before that ends, as a first `--import` does. Refreshing a script's help waits for the thread.
fn wait_for_help() {
    let script = try_load::<Script>("res://addons/audio_propagation/plugin.gd");
    if let (Some(mut editor), Ok(script)) = (EditorInterface::singleton().get_script_editor(), script) {
        editor.update_docs_from_script(&script);
    }
}
