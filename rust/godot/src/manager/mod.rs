//! The autoload that runs propagation.

mod doors;
mod listener;
mod node;
mod queries;
mod reading;
mod registry;
mod runtime;
mod settings;
mod world;

use std::sync::atomic::{AtomicI64, Ordering};

use godot::classes::ProjectSettings;
use godot::prelude::*;

pub use settings::register_project_settings;

use self::node::PropagationManagerNode;
use crate::convert::alive;
use crate::input::Subject;
use crate::nodes::AudioZone3D;

/// The manager ticks after the game's own code, so it sees this tick's positions.
pub const TICK_PRIORITY: i32 = 1 << 20;

pub const MISSING: &str = "The PropagationManager autoload is missing, so nothing will be heard. Enable Audio \
    Propagation in Project > Project Settings > Plugins. If it is enabled, turn it off and on again.";

/// The instance id of the manager that is running, or 0.
static RUNNING: AtomicI64 = AtomicI64::new(0);

fn running() -> Option<Gd<PropagationManagerNode>> {
    alive(InstanceId::try_from_i64(RUNNING.load(Ordering::Relaxed)))
}

pub fn is_autoloaded() -> bool {
    ProjectSettings::singleton().has_setting("autoload/PropagationManager")
}

/// Warns at the end of the frame, since the game may be about to add a manager of its own.
pub fn warn_if_missing(source: Gd<Node>) {
    if running().is_none() && !is_autoloaded() {
        Callable::from_fn("warn_if_missing", move |_| {
            if running().is_none() && source.is_instance_valid() {
                Subject::of(&source).warn_once("autoload", || MISSING.to_owned());
            }
        })
        .call_deferred(&[]);
    }
}

/// The zone at a point of the world that this node is in.
pub fn zone_at(node: &Gd<Node3D>, point: Vector3) -> Option<Gd<AudioZone3D>> {
    PropagationManagerNode::runtime(&running()?)?.zone_at(Some(world::id_of(node)?), point)
}

/// How a source reached the listener in the last tick.
pub fn arrivals_of(source: InstanceId) -> Array<VarDictionary> {
    let runtime = running().and_then(|manager| PropagationManagerNode::runtime(&manager));
    runtime.and_then(|runtime| runtime.arrivals_of(source)).unwrap_or_default()
}
