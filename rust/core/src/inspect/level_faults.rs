//! Check Level: finds the mistakes that show only when zones and portals are looked at together.

use std::collections::BTreeSet;

use glam::Vec3;
use parry3d::bounding_volume::Aabb;

use crate::engine::Propagator;
use crate::geometry::Opening;
use crate::paths::total;
use crate::scene::{Bed, BedId, Door, Location, PlacedPortal, Portal, PortalId, Scene, ZoneId};
use crate::settings::Settings;
use crate::slots::Slot;
use crate::units::Decibels;

/// A line through a portal is sampled at this spacing, for up to `FURTHEST_METERS` past its box.
const STEP_METERS: f32 = 0.025;
const FURTHEST_METERS: f32 = 3.0;
/// If a portal leads outdoors but a room is this close, the portal was probably meant to reach that room.
const NEAR_METERS: f32 = 0.8;
/// A portal counts as a doorway if it is upright, at least this wide and high, and transmits `DOORWAY_TRANSMISSION`
/// when open.
const DOORWAY_METERS: [f32; 2] = [0.5, 1.2];
const DOORWAY_TRANSMISSION: f32 = 0.5;
/// One step in each tick makes a walk at 1.5 m/s. A change of `JUMP` within `JUMP_TICKS`, or 85 ms, is reported as a
/// jump.
const TICK_SECONDS: f32 = 1.0 / 60.0;
const JUMP: Decibels = Decibels(6.0);
const JUMP_TICKS: usize = 5;
const QUIETEST: Decibels = Decibels(-60.0);

/// Why a level will not sound as its author meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LevelFault {
    /// No sound can get into or out of this room.
    Sealed(ZoneId),
    /// The first portal is in the same opening as the second.
    Duplicate(PortalId, PortalId),
    /// There are this many metres of outdoors, or of no zone, between a portal's box and a room.
    Gap(PortalId, ZoneId, f32),
    /// The level jumps by this much on a walk through a portal.
    Jump(PortalId, Decibels),
}

/// Everything that is wrong with a scene as a whole, whatever its doors are doing now.
pub fn level_faults(scene: &mut Scene) -> Vec<LevelFault> {
    scene.settle();
    let scene = &*scene;
    let rooms = scene
        .zones
        .iter()
        .filter(|(_, placed)| !placed.zone.outdoors && !placed.zone.is_overlay() && !placed.region.is_empty());
    let sealed = rooms.filter(|(_, placed)| {
        scene.room_count() > 1
            && placed.zone.wall_transmission == 0.0
            && scene.graph.edges(placed.node).next().is_none()
    });
    let of_portals = scene.portals.iter().filter_map(|(slot, _)| first_fault(scene, slot));
    sealed.map(|(slot, _)| LevelFault::Sealed(scene.zones.id(slot))).chain(of_portals).collect()
}

/// The one of [`level_faults`] that is about a portal, if there is any.
pub fn level_fault_of(scene: &mut Scene, id: PortalId) -> Option<LevelFault> {
    scene.settle();
    first_fault(scene, scene.portals.slot(id)?)
}

fn first_fault(scene: &Scene, slot: Slot) -> Option<LevelFault> {
    let placed = &scene.portals[slot];
    let linked = LinkedPortal { scene, id: scene.portals.id(slot), placed, sides: placed.link?.sides };
    linked.duplicate().or_else(|| linked.gap(0)).or_else(|| linked.gap(1)).or_else(|| linked.jump())
}

/// A portal that joins two zones.
struct LinkedPortal<'a> {
    scene: &'a Scene,
    id: PortalId,
    placed: &'a PlacedPortal,
    sides: [Slot; 2],
}

impl LinkedPortal<'_> {
    fn duplicate(&self) -> Option<LevelFault> {
        let (scene, own) = (self.scene, &self.placed.opening);
        let holds = |a: &Opening, b: &Opening| {
            (a.to_local(b.center).abs() - a.half_size - b.half_size * Vec3::Z).max_element() < -STEP_METERS
        };
        let is_twin = |&slot: &Slot| {
            let PlacedPortal { opening, link, .. } = &scene.portals[slot];
            link.is_some_and(|link| link.sides.iter().all(|side| self.sides.contains(side)))
                && own.axes[2].dot(opening.axes[2]).abs() > 0.9
                && (holds(own, opening) || holds(opening, own))
        };
        let twins = scene.portal_index.overlapping(own.bounds()).filter(is_twin).map(|slot| scene.portals.id(slot));
        twins.min().filter(|&first| first < self.id).map(|first| LevelFault::Duplicate(self.id, first))
    }

    /// The locations along a line from one face of the portal's box outwards.
    fn outwards(&self, side: usize, meters: f32) -> impl Iterator<Item = Location> {
        let (opening, sign) = (&self.placed.opening, [-1.0, 1.0][side]);
        (1..=(meters / STEP_METERS) as usize).map(move |step| {
            let depth = opening.half_size.z + step as f32 * STEP_METERS;
            Location::find(self.scene, opening.to_world(Vec3::Z * sign * depth))
        })
    }

    fn gap(&self, side: usize) -> Option<LevelFault> {
        let is_outdoors = |zone: Slot| self.scene.zones[zone].zone.outdoors;
        let leads_out = is_outdoors(self.sides[side]);
        let mut named = self.placed.portal.zones.iter().flatten().filter_map(|&id| self.scene.zones.slot(id));
        if leads_out && named.any(is_outdoors) {
            return None;
        }
        let mut locations = self.outwards(side, if leads_out { NEAR_METERS } else { FURTHEST_METERS }).enumerate();
        let mut is_covered = true;
        let (steps, room) = locations.find_map(|(steps, location)| {
            let room = self.scene.room_at(location.position);
            is_covered &= room.is_some() || location.doorway.is_some();
            Some((steps, room?))
        })?;
        let gap = LevelFault::Gap(self.id, self.scene.zones.id(room), steps as f32 * STEP_METERS);
        (!is_covered && room != self.sides[1 - side]).then_some(gap)
    }

    /// Walks a listener through the doorway, with a bed on each side, and reports any jump in level.
    fn jump(&self) -> Option<LevelFault> {
        let (opening, door) = (&self.placed.opening, &self.placed.portal.door);
        let (size, is_upright) = (2.0 * opening.half_size, opening.axes[2].y.abs() < 0.5);
        let [width, height] = if opening.axes[1].y.abs() > 0.7 { [size.x, size.y] } else { [size.y, size.x] };
        let is_doorway = is_upright && width >= DOORWAY_METERS[0] && height >= DOORWAY_METERS[1];
        (is_doorway && door.open_transmission >= DOORWAY_TRANSMISSION).then_some(())?;
        let end_of = |side: usize| {
            let is_there = |location: &Location| location.zone == Some(self.sides[side]);
            let locations = self.outwards(side, FURTHEST_METERS).skip_while(|location| !is_there(location));
            Some(locations.take_while(is_there).take(4 * JUMP_TICKS).last()?.position)
        };
        let (from, to) = (end_of(0)?, end_of(1)?);
        let mut core = self.excerpt(Aabb::from_points([from, to]));
        let steps = (from.distance(to) / STEP_METERS).ceil().min(10_000.0);
        let walk = (0..=steps as usize).map(|step| {
            core.tick(Some(from.lerp(to, step as f32 / steps)), TICK_SECONDS);
            let level = |bed| total(&core.arrivals(BedId(bed)).map(|(arrival, _)| *arrival).collect::<Vec<_>>());
            [0, 1].map(|bed| level(bed).max(QUIETEST))
        });
        let levels: Vec<_> = walk.collect();
        let changes = levels.windows(JUMP_TICKS + 1).flat_map(|segment| {
            segment[1..].iter().flat_map(|later| [0, 1].map(|bed| Decibels((later[bed] - segment[0][bed]).0.abs())))
        });
        changes.reduce(Decibels::max).filter(|&change| change > JUMP).map(|change| LevelFault::Jump(self.id, change))
    }

    /// A copy of the part of the level that the walk passes through, with its doors open.
    fn excerpt(&self, walk: Aabb) -> Propagator {
        let (scene, mut core) = (self.scene, Propagator::default());
        let zones = scene.zone_index.overlapping(walk).chain(scene.unbounded_zones.iter().copied()).chain(self.sides);
        for slot in zones.collect::<BTreeSet<_>>() {
            core.scene.add_zone(scene.zones.id(slot), scene.zones[slot].region.clone(), scene.zones[slot].zone.clone());
        }
        for slot in scene.portal_index.overlapping(walk) {
            let PlacedPortal { portal, link: Some(link), .. } = &scene.portals[slot] else { continue };
            let (zones, door) =
                (link.sides.map(|side| Some(scene.zones.id(side))), Door { openness: 1.0, ..portal.door });
            core.scene.set_portal(scene.portals.id(slot), Portal { zones, door, ..portal.clone() });
        }
        for (bed, side) in (0..).zip(self.sides) {
            core.scene.set_bed(BedId(bed), Bed { zone: Some(scene.zones.id(side)), ..Bed::default() });
        }
        core.set_settings(Settings { cull_check_frame_interval: 0, ..core.settings() });
        core
    }
}
