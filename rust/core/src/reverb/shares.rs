//! The rooms that surround a point: its own, and each that it sees through an opening. From outdoors, a room
//! is also seen through its walls, if they transmit.
//!
//! A source sends its power into them in these shares, and a listener hears them in the same. In a doorway each side
//! has half, so nothing jumps there.

use arrayvec::ArrayVec;
use glam::Vec3;
use parry3d::bounding_volume::Aabb;

use super::passage::{Passage, coverage};
use crate::geometry::Patch;
use crate::paths::{Crossing, Endpoint, OpeningView, Transmission};
use crate::ranking::keep_highest;
use crate::scene::{PlacedZone, Scene};
use crate::slots::Slot;
use crate::units::Hertz;

/// A room's share through its walls fades to nothing at this distance, which bounds the rooms that a point must visit.
const WALL_RANGE_METERS: f32 = 40.0;
/// Only this many of the nearest rooms are seen through their walls.
const MOST_BEHIND_WALLS: usize = 8;
/// Another room does not hide one by reaching this far into its wall.
const OWN_WALL_METERS: f32 = 0.5;

/// One room's share of all directions.
#[derive(Clone, Copy)]
pub(super) struct RoomShare {
    pub zone: Slot,
    pub share: f32,
    /// What `share` would be if the door to that room let everything through.
    pub when_open: f32,
    /// The passage from that room, and its cutoff. `None` and open for the point's own room.
    pub by: Option<Passage>,
    pub cutoff: Hertz,
}

/// Visits the room beyond each of `entrances`, and then the endpoint's own zone.
pub(super) fn for_each(
    scene: &Scene,
    endpoint: &Endpoint,
    entrances: impl Iterator<Item = Crossing>,
    mut visit: impl FnMut(RoomShare),
) {
    let Some(zone) = endpoint.zone else { return };
    let mut elsewhere = 0.0;
    for crossing in entrances {
        let placed = &scene.portals[crossing.portal()];
        let in_doorway = endpoint.doorway.is_some_and(|doorway| doorway.portal == crossing.portal());
        let view = OpeningView::of(&placed.opening, crossing, endpoint.position, in_doorway);
        let when_open = 0.5 * view.coverage();
        let share = when_open * placed.portal.door.transmission().powi(2);
        if let Some(zone) = crossing.origin(scene) {
            elsewhere += f64::from(share);
            visit(RoomShare { zone, share, when_open, by: Some(Passage::Portal(crossing)), cutoff: placed.cutoff });
        }
    }
    for_each_behind_walls(scene, endpoint, &mut visit);
    let PlacedZone { zone: own, region, .. } = &scene.zones[zone];
    let fades = own.entry_fade_meters > 0.0 && !own.outdoors;
    let membership = if fades { region.membership(endpoint.position, own.entry_fade_meters) } else { 1.0 };
    // An entry fade starts from what is heard just outside the opening, and not from nothing.
    let (elsewhere, rest) = (elsewhere as f32, (1.0 - elsewhere as f32).max(0.0));
    let share = (rest * membership * membership).max(rest.min(elsewhere));
    visit(RoomShare { zone, share, when_open: share, by: None, cutoff: Hertz::OPEN });
}

/// Visits the rooms whose walls transmit to an endpoint that is outdoors.
pub(super) fn for_each_behind_walls(scene: &Scene, endpoint: &Endpoint, mut visit: impl FnMut(RoomShare)) {
    let is_outdoors = |&zone: &Slot| scene.transmitting_zones > 0 && scene.zones[zone].zone.outdoors;
    let Some(outdoors) = endpoint.zone.filter(is_outdoors) else { return };
    let point = endpoint.position;
    let mut nearest = ArrayVec::<(Slot, f32), MOST_BEHIND_WALLS>::new();
    for zone in scene.zone_index.overlapping(Aabb::from_half_extents(point, Vec3::splat(WALL_RANGE_METERS))) {
        if let Some(bounds) = scene.zones[zone].region.bounds() {
            let closeness = -point.clamp(bounds.mins, bounds.maxs).distance_squared(point);
            keep_highest(&mut nearest, (zone, closeness), |&(_, closeness)| closeness);
        }
    }
    for &(zone, _) in &nearest {
        let region = &scene.zones[zone].region;
        let Some(wall) = Transmission::of_wall(scene, [Some(zone), Some(outdoors)]) else { continue };
        let Some(center) = region.closest_surface_point(point) else { continue };
        let square_meters = center.distance_squared(point);
        let fade = 1.0 - (square_meters / (WALL_RANGE_METERS * WALL_RANGE_METERS)).powi(2);
        // A room that lies behind another is heard only by way of that one's reverb.
        let line = [point, center.move_towards(point, OWN_WALL_METERS)];
        let is_hidden = || nearest.iter().any(|&(other, _)| other != zone && scene.zones[other].region.meets(line));
        // From any one direction, a body shows a quarter of its surface on average.
        let area = (region.surface_area() - scene.walls_of(zone).map(|(_, wall)| wall.area).sum::<f32>()) / 4.0;
        if fade > 0.0 && area > 0.0 && !is_hidden() {
            let share = 0.5 * coverage(area, square_meters) * fade * wall.gain.power();
            let by = Some(Passage::Surface(Patch { area, center, reach: Vec3::ZERO }));
            visit(RoomShare { zone, share, when_open: share, by, cutoff: wall.cutoff });
        }
    }
}
