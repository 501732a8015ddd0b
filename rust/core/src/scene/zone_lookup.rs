//! Finds which zone a point is in.

use std::cmp::Ordering;

use glam::Vec3;
use parry3d::bounding_volume::Aabb;

use super::Scene;
use super::location::Location;
use super::zone::ZoneId;
use crate::geometry::{Region, by_position, is_usable_point};
use crate::slots::Slot;

impl Scene {
    /// The room that a point is in. That is never the outdoors, nor an overlay.
    pub fn room_around(&self, point: Vec3) -> Option<ZoneId> {
        is_usable_point(point).then(|| self.room_at(point))?.map(|slot| self.zones.id(slot))
    }

    /// The zone that holds a point: the higher priority, then the smaller, then the outdoors.
    pub fn zone_at(&self, point: Vec3) -> Option<ZoneId> {
        let slot = is_usable_point(point).then(|| self.overlay_at(point).or_else(|| self.slot_at(point)))?;
        slot.map(|slot| self.zones.id(slot))
    }

    /// As [`Self::zone_at`], for a point sound, which may also lie in a doorway or on a room's surface.
    pub fn zone_of_sound(&mut self, point: Vec3) -> Option<ZoneId> {
        self.settle();
        let location = is_usable_point(point).then(|| Location::find_resting(self, point))?;
        self.overlay_at(point).or(location.zone).map(|slot| self.zones.id(slot))
    }

    /// How many zones paths can run through: the rooms and the outdoors.
    pub(crate) fn room_count(&self) -> usize {
        self.zones.len() - self.overlay_zones
    }

    /// As [`Self::zone_at`], leaving out the overlays.
    pub(crate) fn slot_at(&self, point: Vec3) -> Option<Slot> {
        self.room_at(point).or_else(|| self.outdoors())
    }

    /// As [`Self::slot_at`], leaving out the outdoors.
    pub(crate) fn room_at(&self, point: Vec3) -> Option<Slot> {
        self.zone_index
            .overlapping(Aabb::new(point, point))
            .chain(self.unbounded_zones.iter().copied().filter(|&slot| !self.zones[slot].zone.is_overlay()))
            .filter(|&slot| !self.zones[slot].zone.outdoors && self.zones[slot].region.contains(point))
            .min_by(|&a, &b| self.precedence(a, b))
    }

    pub(crate) fn outdoors(&self) -> Option<Slot> {
        let outdoors = self.unbounded_zones.iter().copied().filter(|&slot| self.zones[slot].zone.outdoors);
        outdoors.min_by(|&a, &b| self.precedence(a, b))
    }

    /// Orders two overlapping zones, with the winner as `Less`.
    pub(super) fn precedence(&self, a: Slot, b: Slot) -> Ordering {
        let (a, b) = (&self.zones[a], &self.zones[b]);
        let center = |region: &Region| region.bounds().map_or(Vec3::ZERO, |bounds| bounds.center());
        a.zone
            .outdoors
            .cmp(&b.zone.outdoors)
            .then(b.zone.priority.cmp(&a.zone.priority))
            .then_with(|| a.region.size_class().cmp(&b.region.size_class()))
            .then_with(|| by_position(center(&a.region), center(&b.region)))
            .then_with(|| a.zone.name.cmp(&b.zone.name))
    }
}
