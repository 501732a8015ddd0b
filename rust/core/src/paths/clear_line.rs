//! Decides whether a straight line between two baked rooms is a path, although no portal lies on it. A bake may miss a
//! gap, and a game may remove a wall.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;

use super::endpoint::EndpointPair;
use crate::scene::{Carriers, PlacedPortal, World};
use crate::slots::Slot;
use crate::units::Decibels;

/// The rooms on a line are found at points this far apart, or at this many points on a long one.
const STEP_METERS: f32 = 0.5;
const MOST_STEPS: f32 = 256.0;
/// A door may have no collider, so it stops every line that passes this close to its opening.
const FRAME_METERS: f32 = 0.25;
/// A portal that takes less than this is open.
const OPEN: Decibels = Decibels(-0.5);

/// Whether the line between two endpoints meets no collider, no door, and no wall that lacks a collider.
pub(super) fn exists(world: &World, pair: EndpointPair, carriers: [&Carriers; 2]) -> bool {
    let (scene, line @ [from, to]) = (world.scene, [pair.source.position, pair.listener.position]);
    let has_solid_walls = |zone: Slot| {
        let zone = &scene.zones[zone].zone;
        zone.outdoors || zone.has_walls_on(world.obstacles.layers)
    };
    let steps = (from.distance(to) / STEP_METERS).ceil().clamp(1.0, MOST_STEPS);
    let rooms = (1..steps as usize).filter_map(|step| scene.room_at(from.lerp(to, step as f32 / steps)));
    let near = || Aabb::from_half_extents(from.midpoint(to), (to - from).abs() / 2.0 + FRAME_METERS);
    [pair.source.zone, pair.listener.zone].into_iter().flatten().all(has_solid_walls)
        && world.obstacles.is_clear(line, carriers)
        && !scene.portal_index.overlapping(near()).any(|slot| is_stopped_by(&scene.portals[slot], line))
        && rooms.into_iter().all(has_solid_walls)
}

fn is_stopped_by(portal: &PlacedPortal, line: [Vec3; 2]) -> bool {
    let [from, to] = line.map(|point| portal.opening.to_local(point));
    let crossing = from.lerp(to, from.z / (from.z - to.z));
    portal.gain < OPEN
        && from.z * to.z <= 0.0
        && (crossing.abs() - portal.opening.half_size).truncate().max_element() <= FRAME_METERS
}
