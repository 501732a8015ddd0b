//! Where the colliders have lately changed, so that caches far from a change stay valid.

use arrayvec::ArrayVec;
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::role::Role;

const CHANGES_KEPT: usize = 64;

#[derive(Clone, Default)]
pub(super) struct RecentChanges {
    pub revision: u64,
    /// A ring buffer of the bounds of the latest changes, indexed by revision.
    bounds: ArrayVec<Aabb, CHANGES_KEPT>,
}

impl RecentChanges {
    /// Counts a change to a body, unless that is an actor.
    pub fn count(&mut self, role: Role, bounds: Aabb) {
        if role != Role::Actor {
            match self.bounds.get_mut(self.revision as usize % CHANGES_KEPT) {
                Some(oldest) => *oldest = bounds,
                None => self.bounds.push(bounds),
            }
            self.revision += 1;
        }
    }

    /// Whether a change since a revision may meet a box.
    pub fn may_meet(&self, place: Aabb, revision: u64) -> bool {
        let meets = |revision: u64| self.bounds[revision as usize % CHANGES_KEPT].intersects(&place);
        self.revision.wrapping_sub(revision) > CHANGES_KEPT as u64 || (revision..self.revision).any(meets)
    }
}
