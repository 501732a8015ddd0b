//! What the manager keeps of each world's listeners from one tick to the next.

use glam::Vec3;
use godot::classes::Os;
use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;
use ordered_float::OrderedFloat;
use propagation_core::geometry::is_usable_point;
use propagation_core::scene::ZoneId;

use crate::convert::{alive, placement, to_vector3};
use crate::input::Subject;
use crate::nodes::{AudioListenerZoneTracker3D, PropagatedSound3D, carriers_of, holders_of_listener};
use crate::sync::{Listener, World, node_of, why_no_listener};

/// A source may play this long with no listener before it is warned about, since a level may add its camera late.
const LISTENER_GRACE_SECONDS: f32 = 1.0;

#[derive(Default)]
pub(super) struct WorldListener {
    /// The zone that the game was last told about.
    pub zone: Option<ZoneId>,
    seconds_unheard: f32,
    /// The tracker that the manager adds at the listener when the game has none, so that entering a zone forces a
    /// solve.
    stand_in: Option<InstanceId>,
}

impl WorldListener {
    /// Gives this tick's listeners to the core, of which the first is the main one. Each hears from the first of the
    /// game's trackers that is nearer to it than to any other. Returns the position that the main one hears from.
    pub fn follow(&mut self, world: &mut World, listeners: &[&Listener], trackers: Vec<Gd<Node3D>>) -> Option<Vec3> {
        let placed = trackers.into_iter().map(|tracker| (Vec3::from(placement(&tracker).translation), tracker));
        let trackers: Vec<_> = placed.filter(|&(position, _)| is_usable_point(position)).collect();
        let tracker_of = |index: usize| {
            let nearest =
                |to: Vec3| (0..listeners.len()).min_by_key(|&it| OrderedFloat(listeners[it].position.distance(to)));
            trackers.iter().find(|&&(position, _)| nearest(position) == Some(index))
        };
        self.keep_tracker_at(
            listeners.first().copied().filter(|_| tracker_of(0).is_none() && world.core.stats().zones > 0),
        );
        let (casts_rays, known) = (world.casts_rays(), world.core.listeners().len());
        for index in 0..listeners.len().max(known) {
            let Some(pose) = world.core.listener_mut(index) else { break };
            // The head of a listener that has gone is kept, so that its voices fade out in the same direction.
            let Some(listener) = listeners.get(index) else {
                pose.position = None;
                continue;
            };
            let (position, tracker) = tracker_of(index).cloned().unzip();
            (pose.position, pose.head, pose.doppler) =
                (position.or(Some(listener.position)), listener.head, listener.doppler);
            if casts_rays {
                let camera = (!listener.is_camera).then(|| listener.viewport.get_camera_3d()).flatten();
                let ears = [tracker.clone(), Some(listener.node.clone()), camera.map(Gd::upcast)];
                pose.holders = holders_of_listener(ears.into_iter().flatten().map(Gd::upcast));
                pose.carriers = carriers_of(tracker.unwrap_or_else(|| listener.node.clone()).upcast());
            }
        }
        world.core.listeners().next()?.position
    }

    /// Warns once `source` has played for too long with no listener. Only that time counts, since a source may start
    /// long after the level.
    pub fn warn_if_unheard(&mut self, source: Option<Gd<Node>>, dt: f32) {
        let before = self.seconds_unheard;
        self.seconds_unheard = if source.is_some() { before + dt } else { 0.0 };
        if let Some(source) = source.filter(|_| (before..self.seconds_unheard).contains(&LISTENER_GRACE_SECONDS)) {
            Subject::of(&source).warn_once("listener", || why_no_listener(&source));
        }
    }

    /// Keeps the stand-in tracker at the listener, or removes it if none is given.
    fn keep_tracker_at(&mut self, listener: Option<&Listener>) {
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

impl Drop for WorldListener {
    fn drop(&mut self) {
        self.keep_tracker_at(None);
    }
}

fn place(tracker: &mut Node3D, position: Vec3) {
    if tracker.get_position() != to_vector3(position) {
        tracker.set_position(to_vector3(position));
    }
}

/// Any `PropagatedSound3D` that is playing. `None` if the sounds may be meant only for sensors, as on a server, and so
/// need no listener.
pub(super) fn audible_sound_in(world: &World) -> Option<Gd<Node>> {
    let sounds = world.core.sounds.iter().filter(|_| world.sensors.0.is_empty());
    let node = sounds.filter_map(|(id, _)| node_of::<PropagatedSound3D>(id)).min_by_key(Gd::instance_id)?;
    (!Os::singleton().has_feature("dedicated_server")).then(|| node.upcast())
}
