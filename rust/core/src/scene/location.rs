//! Where a listener or a source stands: in a zone, or in a doorway between two.

use glam::Vec3;
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::Scene;
use super::link::REACH_METERS;
use crate::geometry::{Opening, by_position};
use crate::slots::Slot;

/// A doorway that is at least half open blends over at least this distance, however thin its box.
const SHORTEST_BLEND_METERS: f32 = 1.0;
/// When the listener stops, a blend that lags behind catches up at this speed, in metres per second.
const WALKING_PACE: f32 = 1.5;
/// A source up to 0.15 m inside a floor, a wall or a door counts as being on its surface. The extra 5 mm allows for
/// rounding.
pub(crate) const SURFACE_METERS: f32 = 0.155;
/// A source in no room is first nudged this far along each axis, to look for a room or a doorway.
const NUDGE_METERS: f32 = 0.05;
/// The same for a listener. It is less than the 1 cm that a spring arm leaves between a camera and a wall.
const ROUNDING_METERS: f32 = 0.005;
/// Points are lifted by this, so that one on the boundary between two storeys is on the upper floor.
const LIFT: Vec3 = Vec3::new(0.0, 0.01, 0.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Location {
    pub position: Vec3,
    /// The zone that the game is told about.
    pub zone: Option<Slot>,
    /// The portal whose box holds the point, or whose blend is still catching up after the point has left it.
    pub doorway: Option<Slot>,
    /// The zones to solve for: the doorway's -Z and +Z sides, or else `zone` alone.
    pub sides: [Option<Slot>; 2],
    /// The weight of the second side.
    pub blend: f32,
}

impl Location {
    pub fn find(scene: &Scene, position: Vec3) -> Self {
        let room = scene.room_at(position);
        let near = Aabb::from_half_extents(position, Vec3::splat(REACH_METERS));
        let doorways = scene.portal_index.overlapping(near).filter_map(|slot| {
            let placed = &scene.portals[slot];
            let sides = placed.link?.sides;
            is_in_doorway(scene, &placed.opening, sides, position, room).then_some((slot, placed, sides))
        });
        let nearest = doorways.min_by(|&(slot_a, a, _), &(slot_b, b, _)| {
            let [from_a, from_b] = [a, b].map(|placed| placed.opening.to_local(position).z.abs());
            (from_a.total_cmp(&from_b).then(by_position(a.opening.center, b.opening.center)))
                .then_with(|| scene.portals.id(slot_a).cmp(&scene.portals.id(slot_b)))
        });
        let Some((slot, placed, sides)) = nearest else {
            let zone = room.or_else(|| scene.outdoors());
            return Self { position, zone, doorway: None, sides: [zone, None], blend: 0.0 };
        };
        let blend = placed.portal.door.blend(&placed.opening, position);
        // In the gap that a wall leaves between two zones, the nearer side counts.
        let zone = room.filter(|room| sides.contains(room)).unwrap_or(sides[usize::from(blend > 0.5)]);
        Self { position, zone: Some(zone), doorway: Some(slot), sides: sides.map(Some), blend }
    }

    /// As [`Self::find`], for a point that may lie on a floor or a wall, as a footstep or an impact does.
    pub fn find_resting(scene: &Scene, position: Vec3) -> Self {
        let sunk = std::iter::once_with(|| point_in_nearest_room(scene, position)).flatten();
        Self::find_nudged(scene, position, NUDGE_METERS, sunk)
    }

    /// As [`Self::find`], for a listener, who may stand in a floor, as a character's origin does, or be fixed to a
    /// wall. One who is merely close to the outside of a wall stays outside.
    pub fn find_standing(scene: &Scene, position: Vec3) -> Self {
        Self::find_nudged(scene, position, ROUNDING_METERS, std::iter::empty())
    }

    /// If a point is in no room or doorway, tries it `meters` along each axis, at `others`, and then above a floor.
    fn find_nudged(scene: &Scene, position: Vec3, meters: f32, others: impl Iterator<Item = Vec3>) -> Self {
        let is_indoors = |location: &Self| {
            location.doorway.is_some() || location.zone.is_some_and(|zone| !scene.zones[zone].zone.outdoors)
        };
        let lifted = Self::find(scene, position + LIFT);
        let near = Aabb::from_half_extents(position, Vec3::splat(REACH_METERS));
        let is_worth_nudging = !is_indoors(&lifted) && scene.zone_index.overlapping(near).next().is_some();
        let directions = [Vec3::Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::NEG_Y];
        let nudged = directions.into_iter().map(|direction| position + direction * meters);
        // A doorway's floor is no room's surface, so the last try is straight up.
        let mut tries =
            nudged.chain(others).chain([position + Vec3::Y * SURFACE_METERS]).map(|at| Self::find(scene, at));
        Self { position, ..is_worth_nudging.then(|| tries.find(is_indoors)).flatten().unwrap_or(lifted) }
    }

    /// Limits how fast the blend changes, where a thin box or a narrow band would make it jump. It then lags for a few
    /// paces past the box, and ends at the same value. `None` if no limit is needed.
    pub fn eased_from(self, before: &Self, scene: &Scene, dt: f32) -> Option<Self> {
        let Self { doorway, sides, .. } = if self.doorway.is_some() { self } else { *before };
        let placed = &scene.portals[doorway.filter(|&slot| scene.portals.contains_slot(slot))?];
        if placed.link?.sides.map(Some) != sides || !placed.portal.door.is_passable() {
            return None;
        }
        let blend_of = |location: &Self| match location.doorway {
            same if same == doorway => Some(location.blend),
            _ => sides.iter().position(|&side| side == location.zone).map(|side| side as f32),
        };
        let (from, to) = (blend_of(before)?, blend_of(&self)?);
        let limit = self.position.distance(before.position).max(WALKING_PACE * dt) / SHORTEST_BLEND_METERS;
        ((to - from).abs() > limit).then(|| Self { doorway, sides, blend: from + limit.copysign(to - from), ..self })
    }
}

/// A point just inside the nearest room, for one that is no deeper than [`SURFACE_METERS`] in that room's walls.
fn point_in_nearest_room(scene: &Scene, position: Vec3) -> Option<Vec3> {
    let near = Aabb::from_half_extents(position, Vec3::splat(SURFACE_METERS));
    let regions = scene.zone_index.overlapping(near).map(|slot| &scene.zones[slot].region);
    let surfaces =
        regions.filter(|region| region.bounds().is_some_and(|bounds| bounds.intersects(&near))).filter_map(|region| {
            region.closest_surface_point(position).filter(|&surface| near.contains_local_point(surface))
        });
    let nearest =
        surfaces.min_by(|&a, &b| a.distance(position).total_cmp(&b.distance(position)).then(by_position(a, b)))?;
    Some(nearest + (nearest - position).normalize_or_zero() * LIFT.y)
}

fn is_in_doorway(scene: &Scene, opening: &Opening, sides: [Slot; 2], position: Vec3, room: Option<Slot>) -> bool {
    let local = opening.to_local(position);
    let past = local.abs() - opening.half_size;
    if past.x > 0.0 || past.y > 0.0 || past.z > REACH_METERS {
        return false;
    }
    match room {
        Some(room) if sides.contains(&room) => past.z <= 0.0,
        // The point is in a third room. If that is a hall which contains the whole doorway, the point is still in the
        // doorway. If the box merely pokes into that room, it is not.
        Some(room)
            if !scene.zones[room].region.contains(opening.center)
                || sides.iter().all(|&side| scene.precedence(room, side).is_lt()) =>
        {
            false
        }
        // A gap between the box and a room is still within the wall.
        _ => past.z <= 0.0 || !scene.zones[sides[usize::from(local.z > 0.0)]].zone.outdoors,
    }
}
