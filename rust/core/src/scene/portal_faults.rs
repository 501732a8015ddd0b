//! Mistakes in how a portal is placed.

use glam::Vec3;

use super::portal::PortalId;
use super::zone::{Zone, ZoneId};
use super::{PlacedZone, Scene};
use crate::geometry::Opening;
use crate::slots::Slot;

/// A listener needs this much of the portal's box inside each zone to pass without a gap.
const MIN_OVERLAP_METERS: f32 = 0.05;
const STEP_METERS: f32 = 0.002;
const MAX_STEPS: f32 = 1000.0;

/// Why a portal will not carry sound as its author meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortalFault {
    /// One side leads to no zone.
    MissingZone,
    /// Both sides lead to this zone.
    SameZone(ZoneId),
    /// It names this zone, which has no walls to make an opening in.
    NoWalls(ZoneId),
    /// The box reaches less than 5 cm into this zone.
    ShallowOverlap(ZoneId),
    /// The zones meet along the box's X or Y axis, and not its Z axis.
    WrongAxis,
}

impl Scene {
    /// What is wrong with the way a portal is placed.
    pub fn portal_faults(&self, id: PortalId) -> Vec<PortalFault> {
        let Some(placed) = self.portals.get(id) else { return Vec::new() };
        let opening = &placed.opening;
        if let [Some(a), Some(b)] = placed.portal.zones
            && a == b
        {
            return vec![PortalFault::SameZone(a)];
        }
        if let Some(&id) = placed.portal.zones.iter().flatten().find(|&&id| self.zone(id).is_some_and(Zone::is_overlay))
        {
            return vec![PortalFault::NoWalls(id)];
        }
        let ends = |axis: usize| {
            [-1.0, 1.0].map(|sign| self.probe(opening.center, sign * opening.axes[axis], opening.half_size[axis]))
        };
        let crosses = |axis: usize| {
            let [from, to] = ends(axis);
            let mut named = placed.portal.zones.iter().flatten().filter_map(|&id| self.named_zone(id));
            from != to && named.all(|zone| [from, to].contains(&Some(zone)))
        };
        // Any box that touches the floor has a zone at one end of its upright axis and none at the other.
        let crosses_between_zones = |axis: usize| crosses(axis) && !ends(axis).contains(&None);
        if !crosses(2) && (crosses_between_zones(0) || crosses_between_zones(1)) {
            return vec![PortalFault::WrongAxis];
        }
        let [Some(back), Some(front)] = self.sides_of(placed).0 else {
            return vec![PortalFault::MissingZone];
        };
        if back == front {
            return vec![PortalFault::SameZone(self.zones.id(back))];
        }
        let mut faults: Vec<_> = [(back, front), (front, back)]
            .into_iter()
            .filter(|&(zone, other)| !self.overlaps_enough(opening, zone, other))
            .map(|(zone, _)| PortalFault::ShallowOverlap(self.zones.id(zone)))
            .collect();
        if faults.is_empty() && ends(2)[0] == ends(2)[1] {
            faults.push(PortalFault::WrongAxis);
        }
        faults
    }

    /// Measures along lines through the opening, since bounding boxes mislead in a rotated room.
    fn overlaps_enough(&self, opening: &Opening, slot: Slot, other: Slot) -> bool {
        let PlacedZone { zone, region, .. } = &self.zones[slot];
        let inside = |point: Vec3| {
            if zone.outdoors { !self.zones[other].region.contains(point) } else { region.contains(point) }
        };
        let depth = 2.0 * opening.half_size.z;
        let steps = (depth / STEP_METERS).ceil().min(MAX_STEPS);
        let needed = (MIN_OVERLAP_METERS / depth * steps - 0.5).ceil().max(1.0) as usize;
        [(0.0, 0.0), (-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)].into_iter().any(|(x, y)| {
            let along = |step: usize| Vec3::new(x, y, 2.0 * (step as f32 + 0.5) / steps - 1.0);
            let points = (0..steps as usize).map(|step| opening.to_world(along(step) * opening.half_size));
            points.filter(|&point| inside(point)).nth(needed - 1).is_some()
        })
    }
}
