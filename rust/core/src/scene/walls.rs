//! Finds the walls that neighbouring rooms share, through which one's reverb reaches the other.

use glam::Affine3A;
use parry3d::bounding_volume::BoundingVolume;

use super::{Change, Scene};
use crate::geometry::{CONTACT_METERS, Patch};
use crate::slots::Slot;

/// The wall between two zones. It is stale when either is reshaped, or they move relative to each other.
#[derive(Clone, Copy)]
pub(super) struct SharedWall {
    /// It is in the space of the zone with the lower slot. Its area is 0 if the zones only come close.
    patch: Patch,
    /// The other zone's transform in that space, and each zone's `reshaped`.
    relative: Affine3A,
    reshaped: [u64; 2],
}

impl Scene {
    /// How many pairs of zones may share a wall that transmits.
    pub(crate) fn wall_count(&self) -> usize {
        self.walls.edge_count()
    }

    /// Each neighbour that a zone may share such a wall with, and that wall.
    pub(crate) fn walls_of(&self, zone: Slot) -> impl Iterator<Item = (Slot, Patch)> {
        self.walls.edges(zone).map(move |(_, other, &SharedWall { patch, .. })| {
            (other, patch.transformed(self.zones[zone.min(other)].zone.transform))
        })
    }

    pub(super) fn find_stale_walls(&mut self) {
        if self.transmitting_zones + self.wall_count() == 0 {
            return;
        }
        let mut has_changed = false;
        for slot in 0..self.zones.slot_count() {
            if self.zones.contains_slot(slot) && std::mem::take(&mut self.zones[slot].has_stale_walls) {
                has_changed |= self.find_walls(slot);
            }
        }
        if has_changed {
            self.note(Change::Motion);
        }
    }

    /// Returns whether any of the zone's walls has changed.
    fn find_walls(&mut self, slot: Slot) -> bool {
        let Self { zones, zone_index, walls, .. } = self;
        let reach = |slot: Slot| {
            let placed = Some(&zones[slot]).filter(|placed| placed.zone.has_walls())?;
            Some(placed.region.bounds()?.loosened(CONTACT_METERS / 2.0))
        };
        let is_neighbour = |other: Slot| {
            let transmits = [slot, other].into_iter().any(|zone| zones[zone].zone.wall_transmission > 0.0);
            other != slot && transmits && reach(slot).zip(reach(other)).is_some_and(|(a, b)| a.intersects(&b))
        };
        let mut has_changed = false;
        while let Some(former) = walls.neighbors(slot).find(|&other| !is_neighbour(other)) {
            has_changed |= walls.remove_edge(slot, former).is_some();
        }
        let near = reach(slot).into_iter().flat_map(|reach| zone_index.overlapping(reach.loosened(CONTACT_METERS)));
        for other in near.filter(|&other| is_neighbour(other)) {
            let [first, second] = [slot.min(other), slot.max(other)].map(|zone| &zones[zone]);
            let to_first = first.zone.transform.inverse();
            let (relative, reshaped) = (to_first * second.zone.transform, [first.reshaped, second.reshaped]);
            let is_current = |wall: &SharedWall| wall.reshaped == reshaped && wall.relative.abs_diff_eq(relative, 0.01);
            if !walls.edge_weight(slot, other).is_some_and(is_current) {
                let patch = first.region.contact_with(&second.region).transformed(to_first);
                walls.add_edge(slot, other, SharedWall { patch, relative, reshaped });
                has_changed = true;
            }
        }
        has_changed
    }
}
