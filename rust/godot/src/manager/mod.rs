//! The autoload that runs propagation.

mod areas;
mod debug;
mod doors;
mod hearing;
mod listener;
mod methods;
mod monitors;
mod movers;
mod node;
mod queries;
mod reading;
mod registry;
mod requests;
mod runtime;
mod sensors;
mod settings;
mod sounds;
mod world;

use std::rc::Rc;
use std::sync::atomic::{AtomicI64, Ordering};

use godot::classes::{AudioStreamPlayback, ProjectSettings};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::scene::PlayId;

pub use settings::{Values, register_project_settings};

use self::node::PropagationManagerNode;
use self::runtime::Runtime;
use crate::convert::{alive, world_of};
use crate::input::Subject;
use crate::nodes::{AudioZone3D, HearingSensor3D};
use crate::result::Heard;

/// The manager ticks after the game's own code, so it sees this tick's positions.
pub const TICK_PRIORITY: i32 = 1 << 20;

pub const MISSING: &str = "The PropagationManager autoload is missing, so nothing will be heard. Enable Audio \
    Propagation in Project > Project Settings > Plugins. If it is enabled, turn it off and on again.";

/// The instance id of the manager that is running, or 0.
static RUNNING: AtomicI64 = AtomicI64::new(0);

fn running() -> Option<Gd<PropagationManagerNode>> {
    alive(InstanceId::try_from_i64(RUNNING.load(Ordering::Relaxed)))
}

pub fn running_node() -> Option<Gd<Node>> {
    running().map(Gd::upcast)
}

fn runtime() -> Option<Rc<Runtime>> {
    PropagationManagerNode::runtime(&running()?)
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
    runtime()?.zone_at(Some(world_of(node)?), point)
}

/// How a source reached the listener in the last tick.
pub fn arrivals_of(source: InstanceId) -> Array<VarDictionary> {
    runtime().and_then(|runtime| runtime.arrivals_of(source)).unwrap_or_default()
}

/// Where a play is in its audio, once the manager has read it.
pub fn playback_position(sound: InstanceId, play: PlayId) -> Option<f64> {
    runtime()?.playback_position(sound, play)
}

/// A play's playback, while it has a voice.
pub fn playback_of(play: PlayId) -> Option<Gd<AudioStreamPlayback>> {
    runtime()?.playback_of(play)
}

/// Looks at the world that a node is in, with the category of each play. `None` while nothing there uses the addon.
pub fn look_at<T>(node: &Gd<Node3D>, look: impl FnOnce(&Propagator, &dyn Fn(PlayId) -> StringName) -> T) -> Option<T> {
    let runtime = runtime()?;
    let registry = runtime.registry()?;
    let world = registry.worlds.get(&world_of(node)?)?;
    let category_of = |play| world.sounds.plays.get(&play).map(|audio| audio.category.clone()).unwrap_or_default();
    Some(look(&world.core, &category_of))
}

/// The playing sounds that a sensor hears.
pub fn sounds_at(sensor: &Gd<HearingSensor3D>) -> Vec<Heard> {
    runtime().and_then(|runtime| runtime.sounds_at(sensor)).unwrap_or_default()
}
