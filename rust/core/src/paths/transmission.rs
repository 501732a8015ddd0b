//! What doors and walls let through: the reason that a sound behind one is quieter and muffled.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;

use crate::scene::{PlacedPortal, Scene};
use crate::slots::Slot;
use crate::units::{Decibels, Hertz};

/// Walls are counted by finding the room at points this far apart along a line, or at this many points on a long one.
const STEP_METERS: f32 = 0.5;
const MOST_STEPS: f32 = 256.0;
const THICKEST_WALL_METERS: f32 = 2.0;

/// A gain and a low-pass cutoff that a door or a wall applies to a path.
#[derive(Clone, Copy)]
pub(crate) struct Transmission {
    pub gain: Decibels,
    pub cutoff: Hertz,
}

impl Transmission {
    /// What a portal's door lets through now, as [`crate::scene::Door`] works it out from its openness. `share` is
    /// less than 1 when an endpoint stands in the doorway, so that only a part of the door lies between the two.
    pub fn of_door(portal: &PlacedPortal, share: f32) -> Self {
        if share > 0.0 {
            Self { gain: Decibels(portal.gain.0 * share), cutoff: Hertz::OPEN.lerp(portal.cutoff, share) }
        } else {
            Self { gain: Decibels::UNITY, cutoff: Hertz::OPEN }
        }
    }

    /// What the walls between two points let through, given the zone of each. `None` if they let nothing through, or
    /// if they are counted one by one and come to less than `least`.
    pub fn of_walls(scene: &Scene, zones: [Slot; 2], line: [Vec3; 2], least: Decibels) -> Option<Self> {
        let direct = Self::of_wall(scene, zones.map(Some))?;
        let mut ends = zones.into_iter().map(|zone| &scene.zones[zone].zone);
        match ends.any(|zone| zone.wall_transmission > 0.0 && !zone.counts_every_wall) {
            true => Some(direct),
            false => Self::of_every_wall(scene, zones, line, least),
        }
    }

    /// Walks along a line, and adds a wall wherever it passes from one room to another or to the open air.
    fn of_every_wall(scene: &Scene, zones: [Slot; 2], [from, to]: [Vec3; 2], least: Decibels) -> Option<Self> {
        let steps = (from.distance(to) / STEP_METERS).ceil().clamp(1.0, MOST_STEPS);
        let [first, last] = zones.map(|zone| Some(zone).filter(|&zone| !scene.zones[zone].zone.outdoors));
        let between = (0..steps as usize).map(|step| from.lerp(to, (step as f32 + 0.5) / steps));
        let step_meters = from.distance(to) / steps;
        let (mut total, mut here, mut gap) = (Self { gain: Decibels::UNITY, cutoff: Hertz::OPEN }, first, 0.0);
        let mut has_wall = false;
        for (point, next, is_end) in between.map(|point| (point, scene.room_at(point), false)).chain([(to, last, true)])
        {
            gap = if next.is_none() { gap + step_meters } else { 0.0 };
            // The inside of a wall is in no room, so only a longer gap is the open air.
            let is_in_wall = next.is_none() && !is_end && gap <= THICKEST_WALL_METERS;
            // A zone that lies within a room, and has no walls that transmit, is a part of that room.
            let is_nested = || {
                here.zip(next).is_some_and(|(here, next)| {
                    !is_end
                        && scene.zones[next].zone.wall_transmission == 0.0
                        && scene.zones[here].region.contains(point)
                })
            };
            if next == here || is_in_wall || is_nested() {
                continue;
            }
            let rooms = [std::mem::replace(&mut here, next), next];
            let near = Aabb::from_half_extents(point, Vec3::splat(gap + step_meters));
            let door = Self::of_door_on(scene, rooms, [from, to], near);
            has_wall |= door.is_none();
            let barrier = door.or_else(|| Self::of_wall(scene, rooms))?;
            total = Self { gain: total.gain + barrier.gain, cutoff: total.cutoff.min(barrier.cutoff) };
            if total.gain < least {
                return None;
            }
        }
        // A line that passes only portals is found as a path through them.
        has_wall.then_some(total)
    }

    /// The door of a portal that joins two rooms within `near`, and that a line passes through. A room of `None` is the
    /// outdoors.
    fn of_door_on(scene: &Scene, rooms: [Option<Slot>; 2], line: [Vec3; 2], near: Aabb) -> Option<Self> {
        let is_crossed = |portal: &&PlacedPortal| {
            let room = |zone: Slot| Some(zone).filter(|&zone| !scene.zones[zone].zone.outdoors);
            let [from, to] = line.map(|point| portal.opening.to_local(point));
            let crossing = from.lerp(to, from.z / (from.z - to.z));
            portal.link.is_some_and(|link| link.sides.into_iter().all(|side| rooms.contains(&room(side))))
                && crossing.truncate().abs().cmple(portal.opening.half_size.truncate()).all()
        };
        let portal = scene.portal_index.overlapping(near).map(|slot| &scene.portals[slot]).find(is_crossed)?;
        Some(Self::of_door(portal, 1.0))
    }

    /// What the wall between two zones lets through. `None` if neither zone has walls that transmit. A value that
    /// the user chose wins over one from a bake.
    pub fn of_wall(scene: &Scene, zones: [Option<Slot>; 2]) -> Option<Self> {
        let zones = zones.into_iter().flatten().map(|zone| &scene.zones[zone].zone);
        let is_chosen = zones.clone().any(|zone| zone.wall_transmission > 0.0 && !zone.counts_every_wall);
        let thin = zones.filter(|zone| zone.wall_transmission > 0.0 && !(is_chosen && zone.counts_every_wall));
        let walls =
            thin.map(|zone| Self { gain: Decibels::from_amplitude(zone.wall_transmission), cutoff: zone.wall_cutoff });
        walls.reduce(|a, b| Self { gain: a.gain.min(b.gain), cutoff: a.cutoff.min(b.cutoff) })
    }
}
