//! Finds the items near a point or along a ray without visiting the rest.

use glam::{Vec3, Vec3A};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhNode};

use crate::slots::Slot;

/// Bounds are stored with this margin, so that a moving item seldom has to be reinserted.
const SLACK_METERS: f32 = 0.5;
/// A margin that makes a ray along the face of a box count as hitting it.
pub(super) const GRAZE_METERS: f32 = 1e-5;
/// Replaces the infinite reciprocal of a ray that does not move along an axis, which would give NaN on a box's face.
pub(super) const STEEPEST: Vec3A = Vec3A::splat(1e20);

/// Where a ray first meets one item of an index.
#[derive(Clone, Copy)]
pub(crate) struct SlotHit<T> {
    pub slot: Slot,
    /// The share of the ray's length that lies before the hit.
    pub share: f32,
    /// What else the item's own test found.
    pub found: T,
}

/// A bounding volume hierarchy over the slots of a table.
#[derive(Clone, Default)]
pub(crate) struct SpatialIndex(Bvh);

impl SpatialIndex {
    /// An index whose slots are the places in a list. It is far quicker to build than by inserting them.
    pub fn of(bounds: &[Aabb]) -> Self {
        Self(Bvh::from_leaves(BvhBuildStrategy::Binned, bounds))
    }

    /// Adds a slot, or moves it.
    pub fn insert(&mut self, slot: Slot, bounds: Aabb) {
        let _ = self.0.reinsert_or_update_with_change_detection(bounds, slot as u32, SLACK_METERS);
    }

    /// Adds a slot with no margin, because larger bounds would make ray casts slower.
    pub fn insert_exactly(&mut self, slot: Slot, bounds: Aabb) {
        self.0.insert(bounds, slot as u32);
    }

    /// The first item that a segment hits before the share `limit` of `displacement`. `cast` tests one slot: given a
    /// limit, it returns the share at which the item is hit, and what it found there.
    pub fn first_along<T: Copy>(
        &self,
        from: Vec3,
        displacement: Vec3,
        limit: f32,
        cast: impl Fn(Slot, f32) -> Option<(f32, T)>,
    ) -> Option<SlotHit<T>> {
        let ray = BoundsRay::new(from, displacement, GRAZE_METERS);
        let entry = |node: &BvhNode, limit: f32| ray.entry(node, limit).unwrap_or(f32::MAX);
        let found = self.0.find_best(limit, entry, |leaf, limit| cast(leaf as Slot, limit));
        found.map(|(leaf, (share, found))| SlotHit { slot: leaf as Slot, share, found })
    }

    /// Every slot whose bounds come this near a line, along each axis.
    pub fn near_line(&self, [from, to]: [Vec3; 2], meters: f32) -> impl Iterator<Item = Slot> {
        let ray = BoundsRay::new(from, to - from, meters);
        self.0.leaves(move |node| ray.entry(node, 1.0).is_some()).map(|leaf| leaf as Slot)
    }

    /// The slots that a ray within a box may meet, with their bounds.
    pub fn bounds_overlapping(&self, place: Aabb) -> impl Iterator<Item = (Slot, Aabb)> {
        let with_bounds = |slot: Slot| Some((slot, self.0.leaf_node(slot as u32)?.aabb()));
        self.overlapping(place.loosened(GRAZE_METERS)).filter_map(with_bounds)
    }

    pub fn remove(&mut self, slot: Slot) {
        self.0.remove(slot as u32);
    }

    /// Every slot whose bounds meet these, and perhaps a few that come close.
    pub fn overlapping(&self, bounds: Aabb) -> impl Iterator<Item = Slot> {
        let [mins, maxs] = [bounds.mins, bounds.maxs].map(Vec3A::from);
        let meets = move |node: &BvhNode| (maxs.cmpge(node.mins().into()) & mins.cmple(node.maxs().into())).all();
        self.0.leaves(meets).map(|leaf| leaf as Slot)
    }
}

/// A ray prepared for testing against boxes. Parry's own test divides and branches on each axis, and is three times
/// slower.
#[derive(Clone, Copy)]
struct BoundsRay {
    from: Vec3A,
    per_meter: Vec3A,
    /// Bounds count as this much larger.
    margin: f32,
}

impl BoundsRay {
    fn new(from: Vec3, displacement: Vec3, margin: f32) -> Self {
        Self { from: from.into(), per_meter: Vec3A::from(displacement).recip().clamp(-STEEPEST, STEEPEST), margin }
    }

    /// The share of the ray at which it enters a node's bounds, if that is within `limit`.
    fn entry(&self, node: &BvhNode, limit: f32) -> Option<f32> {
        let low = (Vec3A::from(node.mins()) - self.from - self.margin) * self.per_meter;
        let high = (Vec3A::from(node.maxs()) - self.from + self.margin) * self.per_meter;
        let entry = low.min(high).max(Vec3A::ZERO).max_element();
        (entry <= low.max(high).min(Vec3A::splat(limit)).min_element()).then_some(entry)
    }
}
