//! What lower layers may know of the `PropagationManager` autoload: whether it exists, its node, and when it ticks.

use std::sync::atomic::{AtomicI64, Ordering};

use godot::classes::{Engine, ProjectSettings};
use godot::prelude::*;

use crate::convert::alive;
use crate::input::Subject;

/// The manager ticks after the game's own code, so it sees this tick's positions.
pub const TICK_PRIORITY: i32 = 1 << 20;

/// An adopted player whose script has a `_physics_process` runs just before the manager.
pub const SCRIPTED_PLAYER_PRIORITY: i32 = TICK_PRIORITY - 1;

pub const MISSING: &str = "The PropagationManager autoload is missing, so nothing will be heard. Enable Audio \
    Propagation in Project > Project Settings > Plugins. If it is enabled, turn it off and on again.";

/// The instance id of the manager that is running, or 0.
static RUNNING: AtomicI64 = AtomicI64::new(0);

pub fn set_running_manager(manager: Option<InstanceId>) {
    RUNNING.store(manager.map_or(0, InstanceId::to_i64), Ordering::Relaxed);
}

pub fn running_manager() -> Option<Gd<Node>> {
    alive(InstanceId::try_from_i64(RUNNING.load(Ordering::Relaxed)))
}

/// The manager runs only in a game, so nodes do little while this is true.
pub fn in_editor() -> bool {
    Engine::singleton().is_editor_hint()
}

pub fn is_autoloaded() -> bool {
    ProjectSettings::singleton().has_setting("autoload/PropagationManager")
}

/// Warns if no manager is running. It checks at the end of the frame, since the game may be about to add its own.
pub fn warn_if_missing(source: Gd<Node>) {
    if running_manager().is_none() && !is_autoloaded() {
        Callable::from_fn("warn_if_missing", move |_| {
            if running_manager().is_none() && source.is_instance_valid() {
                Subject::of(&source).warn_once("autoload", || MISSING.to_owned());
            }
        })
        .call_deferred(&[]);
    }
}
