//! What the manager keeps of each world's listeners from one tick to the next.

use glam::Vec3;
use godot::classes::Os;
use godot::prelude::*;
use ordered_float::OrderedFloat;
use propagation_core::geometry::is_usable_point;
use propagation_core::scene::ZoneId;

use crate::convert::placement;
use crate::input::Subject;
use crate::nodes::{PropagatedSound3D, carriers_of, holders_of_listener};
use crate::sync::{Listener, World, node_of, why_no_listener};

/// A source may play this long with no listener before it is warned about, since a level may add its camera late.
const LISTENER_GRACE_SECONDS: f32 = 1.0;

#[derive(Default)]
pub(super) struct WorldListener {
    /// The zone that the game was last told about.
    pub zone: Option<ZoneId>,
    seconds_unheard: f32,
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
}

/// Any `PropagatedSound3D` that is playing. `None` if the sounds may be meant only for sensors, as on a server, and so
/// need no listener.
pub(super) fn audible_sound_in(world: &World) -> Option<Gd<Node>> {
    let sounds = world.core.sounds.iter().filter(|_| world.sensors.0.is_empty());
    let node = sounds.filter_map(|(id, _)| node_of::<PropagatedSound3D>(id)).min_by_key(Gd::instance_id)?;
    (!Os::singleton().has_feature("dedicated_server")).then(|| node.upcast())
}
