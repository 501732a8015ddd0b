//! A short flat list of the items in one box, which is faster than the index when many rays are cast there.

use glam::{Vec3, Vec4};
use parry3d::bounding_volume::Aabb;

use super::index::{GRAZE_METERS, STEEPEST, SlotHit};
use crate::slots::Slot;

/// With more items than this, testing them all is no faster than the index.
const MAX_ITEMS: usize = 32;
const LANES: usize = 4;

/// The bounds of four items, by axis.
#[derive(Clone, Copy, Default)]
struct BoundsLanes {
    mins: [Vec4; 3],
    maxs: [Vec4; 3],
}

/// Tests a ray against every item, four at once. This avoids a tree's branches, which the CPU cannot predict.
pub(crate) struct Shortlist {
    place: Aabb,
    groups: [BoundsLanes; MAX_ITEMS / LANES],
    slots: [Slot; MAX_ITEMS],
    count: usize,
}

impl Shortlist {
    /// Lists `items`, which must be all that overlap `place`. `None` if there are too many.
    pub fn of(place: Aabb, items: impl Iterator<Item = (Slot, Aabb)>) -> Option<Self> {
        let mut list = Self { place, groups: Default::default(), slots: [0; MAX_ITEMS], count: 0 };
        for (slot, bounds) in items {
            let (group, lane) = (list.groups.get_mut(list.count / LANES)?, list.count % LANES);
            for axis in 0..3 {
                (group.mins[axis][lane], group.maxs[axis][lane]) = (bounds.mins[axis], bounds.maxs[axis]);
            }
            list.slots[list.count] = slot;
            list.count += 1;
        }
        Some(list)
    }

    /// Whether a line lies wholly within the listed box.
    pub fn covers(&self, [from, to]: [Vec3; 2]) -> bool {
        (from.min(to).cmpge(self.place.mins) & from.max(to).cmple(self.place.maxs)).all()
    }

    /// As [`super::SpatialIndex::first_along`], for a line that it covers.
    pub fn first_along<T>(
        &self,
        from: Vec3,
        displacement: Vec3,
        cast: impl Fn(Slot, f32) -> Option<(f32, T)>,
    ) -> Option<SlotHit<T>> {
        let (mut met, mut first, mut limit) = (self.met_by(from, displacement), None, 1.0);
        while met != 0 {
            let slot = self.slots[met.trailing_zeros() as usize];
            met &= met - 1;
            if let Some((share, found)) = cast(slot, limit).filter(|&(share, _)| share < limit) {
                (limit, first) = (share, Some(SlotHit { slot, share, found }));
            }
        }
        first
    }

    /// A bit for each item whose bounds the ray meets.
    fn met_by(&self, from: Vec3, displacement: Vec3) -> u64 {
        let per_meter = displacement.recip().clamp(Vec3::from(-STEEPEST), STEEPEST.into());
        let mut met = 0;
        for (index, group) in self.groups[..self.count.div_ceil(LANES)].iter().enumerate() {
            let (mut entry, mut exit) = (Vec4::ZERO, Vec4::ONE);
            for axis in 0..3 {
                let low = (group.mins[axis] - from[axis] - GRAZE_METERS) * per_meter[axis];
                let high = (group.maxs[axis] - from[axis] + GRAZE_METERS) * per_meter[axis];
                (entry, exit) = (entry.max(low.min(high)), exit.min(low.max(high)));
            }
            met |= u64::from(entry.cmple(exit).bitmask()) << (LANES * index);
        }
        met & ((1 << self.count) - 1)
    }
}
