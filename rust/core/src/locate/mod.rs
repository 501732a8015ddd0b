//! Which zone a point is in, and which part of the level is near enough to matter.

mod active;
mod custom;
mod index;
mod motion;
mod opening;
mod overlap;
mod region;
mod shape;
mod shortlist;
mod stance;

use std::cmp::Ordering;

use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::Aabb;

pub(crate) use active::ActiveSet;
pub use custom::{CustomGeometry, CustomShape};
pub(crate) use index::SpatialIndex;
pub(crate) use motion::Motion;
pub use opening::Opening;
pub use region::Region;
pub use shape::Shape;
pub(crate) use shortlist::Shortlist;
pub(crate) use stance::{SURFACE_METERS, Stance};

use crate::scene::{Scene, Slot, ZoneId};

/// No position or size may pass this. Areas and volumes then stay well within `f32`.
pub const WORLD_LIMIT_METERS: f32 = 1.0e7;

/// Whether a position is finite and within [`WORLD_LIMIT_METERS`].
pub fn is_usable_point(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(WORLD_LIMIT_METERS)).all()
}

pub(crate) fn is_usable_transform(transform: Affine3A) -> bool {
    transform.to_cols_array_2d().into_iter().all(|column| is_usable_point(column.into()))
        && transform.matrix3.determinant().abs() > 1e-12
}

/// Breaks ties, so that no answer depends on the order in which things were added.
pub(crate) fn by_position(a: Vec3, b: Vec3) -> Ordering {
    a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z))
}

impl Scene {
    /// The zone that holds a point: the higher priority, then the smaller, then the outdoors.
    pub fn zone_at(&self, point: Vec3) -> Option<ZoneId> {
        is_usable_point(point).then(|| self.slot_at(point)).flatten().map(|slot| self.zones.id(slot))
    }

    /// As [`Self::zone_at`], for a point sound, which may also lie in a doorway or on a room's surface.
    pub fn zone_of_sound(&mut self, point: Vec3) -> Option<ZoneId> {
        self.settle();
        let stance = is_usable_point(point).then(|| Stance::find_resting(self, point))?;
        stance.zone.map(|slot| self.zones.id(slot))
    }

    pub(crate) fn slot_at(&self, point: Vec3) -> Option<Slot> {
        self.room_at(point).or_else(|| self.outdoors())
    }

    /// As [`Self::slot_at`], leaving out the outdoors.
    pub(crate) fn room_at(&self, point: Vec3) -> Option<Slot> {
        self.zone_index
            .overlapping(Aabb::new(point, point))
            .chain(self.unbounded_zones.iter().copied())
            .filter(|&slot| !self.zones[slot].zone.outdoors && self.zones[slot].region.contains(point))
            .min_by(|&a, &b| self.precedence(a, b))
    }

    pub(crate) fn outdoors(&self) -> Option<Slot> {
        let outdoors = self.unbounded_zones.iter().copied().filter(|&slot| self.zones[slot].zone.outdoors);
        outdoors.min_by(|&a, &b| self.precedence(a, b))
    }

    /// `Less` when `a` wins the air that both zones cover.
    fn precedence(&self, a: Slot, b: Slot) -> Ordering {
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
