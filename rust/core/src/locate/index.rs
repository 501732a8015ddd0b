//! Finds the zones or portals near a point without visiting the rest.

use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::partitioning::Bvh;

use crate::scene::Slot;

/// Bounds are stored this much too large, so that a moving item is seldom filed again.
const SLACK_METERS: f32 = 0.5;

#[derive(Default)]
pub(crate) struct SpatialIndex(Bvh);

impl SpatialIndex {
    /// Adds a slot, or moves it.
    pub fn insert(&mut self, slot: Slot, bounds: Aabb) {
        let _ = self.0.reinsert_or_update_with_change_detection(bounds, slot as u32, SLACK_METERS);
    }

    pub fn remove(&mut self, slot: Slot) {
        self.0.remove(slot as u32);
    }

    /// Every slot whose bounds meet these, and perhaps a few that come close.
    pub fn overlapping(&self, bounds: Aabb) -> impl Iterator<Item = Slot> {
        self.0.leaves(move |node| node.aabb().intersects(&bounds)).map(|leaf| leaf as Slot)
    }
}
