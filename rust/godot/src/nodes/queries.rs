//! What a node's methods can ask of the running manager.
//!
//! The manager is in a higher layer, so it implements this trait and registers itself when it starts.

use std::rc::Rc;
use std::sync::OnceLock;

use godot::classes::AudioStreamPlayback;
use godot::prelude::*;
use propagation_core::scene::PlayId;

use super::{AudioZone3D, Heard, HearingSensor3D};

/// Each method also returns `None` if it is called from inside the manager's own tick.
pub trait ManagerQueries {
    /// The zone at a global point of a world. With no world given, the listener's is used.
    fn zone_at(&self, world: Option<InstanceId>, point: Vector3) -> Option<Gd<AudioZone3D>>;

    /// How an ambient source or a point sound reached the listener in the last tick.
    fn arrivals_of(&self, source: InstanceId) -> Option<Array<VarDictionary>>;

    /// How many seconds into its stream a play is, once the manager has read it.
    fn playback_position(&self, sound: InstanceId, play: PlayId) -> Option<f64>;

    /// A play's playback, while it has a voice.
    fn playback_of(&self, play: PlayId) -> Option<Gd<AudioStreamPlayback>>;

    /// The playing sounds that a sensor hears.
    fn sounds_at(&self, sensor: &Gd<HearingSensor3D>) -> Option<Vec<Heard>>;
}

type FindManager = fn() -> Option<Rc<dyn ManagerQueries>>;

static FIND_MANAGER: OnceLock<FindManager> = OnceLock::new();

pub fn register_manager_queries(find: FindManager) {
    FIND_MANAGER.get_or_init(|| find);
}

/// `None` if no manager is running, or if this is not the main thread.
pub(super) fn manager() -> Option<Rc<dyn ManagerQueries>> {
    FIND_MANAGER.get()?()
}

pub(super) fn arrivals_of(source: InstanceId) -> Array<VarDictionary> {
    manager().and_then(|manager| manager.arrivals_of(source)).unwrap_or_default()
}
