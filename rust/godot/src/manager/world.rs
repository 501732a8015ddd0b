//! One `World3D`: its core scene and the tracker at its listener.

use glam::{Quat, Vec3};
use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::scene::ZoneId;

use super::listener::Listener;
use crate::convert::{alive, to_vector3};
use crate::nodes::AudioListenerZoneTracker3D;

/// The world that a node is in, if it is in the tree.
pub(super) fn id_of(node: &Gd<Node3D>) -> Option<InstanceId> {
    Some(node.is_inside_tree().then(|| node.get_world_3d())??.instance_id())
}

#[derive(Default)]
pub(super) struct World {
    pub core: Propagator,
    /// Kept while there is no listener, so that voices fade out where they were.
    pub head: Quat,
    /// The zone that the game was last told about.
    pub announced_zone: Option<ZoneId>,
    pub seconds_unheard: f32,
    stand_in: Option<InstanceId>,
}

impl World {
    /// Keeps a tracker at the listener, if one is given.
    pub fn keep_tracker_at(&mut self, listener: Option<&Listener>) {
        let tracker = alive::<Node3D>(self.stand_in);
        let wanted_in = listener.map(|listener| listener.viewport.instance_id());
        let is_in = tracker.as_ref().and_then(|tracker| tracker.get_parent()).map(|parent| parent.instance_id());
        match (tracker, listener) {
            (Some(mut tracker), Some(listener)) if is_in == wanted_in => place(&mut tracker, listener.position),
            (Some(mut tracker), _) => {
                tracker.queue_free();
                self.stand_in = None;
            }
            (None, Some(listener)) => {
                let mut tracker = AudioListenerZoneTracker3D::new_alloc();
                tracker.bind_mut().is_stand_in = true;
                tracker.set_name("PropagationListenerTracker");
                tracker.set_process_mode(ProcessMode::ALWAYS);
                place(&mut tracker, listener.position);
                // Deferred, since the game's `node_added` handlers may call the manager.
                listener.viewport.clone().call_deferred("add_child", vslice![tracker, false, InternalMode::FRONT]);
                self.stand_in = Some(tracker.instance_id());
            }
            (None, None) => {}
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.keep_tracker_at(None);
    }
}

fn place(tracker: &mut Node3D, position: Vec3) {
    if tracker.get_position() != to_vector3(position) {
        tracker.set_position(to_vector3(position));
    }
}
