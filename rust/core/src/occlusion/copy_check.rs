//! Decides whether the copy of the colliders can stand in for the real ones along a line.
//!
//! A ray in the physics engine costs as much as several in the copy, but the copy may lag, and it lacks bodies that
//! have no node. So each line gets one real ray, and the copy is used for the other rays if it agrees with that one.

use glam::Vec3;

use crate::scene::{BodyId, ColliderSet, Hit, RayCaster, Vehicle};

/// Physics engines round the corners of shapes by about this much.
const TOLERANCE_METERS: f32 = 0.03;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ColliderCopyCheck {
    /// Both the copy and the physics engine find the line clear.
    Clear,
    /// Both hit the same surface.
    Blocked,
    Differs,
}

impl ColliderCopyCheck {
    /// Compares the copy with `real`, which is what the physics engine's ray hit.
    pub fn of(
        live: &dyn RayCaster,
        real: Option<Hit>,
        copy: &ColliderSet,
        [from, to]: [Vec3; 2],
        ignored: &[BodyId],
        vehicles: &[Vehicle],
    ) -> Self {
        let copied = copy.cast(from, to, ignored);
        // The physics engine may see a mesh from its front alone, and the copy sees both sides.
        let from_behind = || {
            let (point, step) = (copied?.point, (to - from).normalize_or_zero() * TOLERANCE_METERS);
            live.cast(point + step, point - step, ignored)
        };
        match (real.or_else(from_behind), copied) {
            (None, None) => Self::Clear,
            (Some(real), Some(copied))
                if real.part.body == copied.part.body
                    && real.point.distance(copied.point) < TOLERANCE_METERS
                    && live.material(real.part) == copy.material(copied.part) =>
            {
                live.mark_relied_on(real.part.body);
                Self::Blocked
            }
            (real, copied) => {
                let bodies = || real.into_iter().chain(copied).map(|hit| hit.part.body);
                real.into_iter().chain(copied).for_each(|hit| live.mark_stale(hit.part.body, hit.point));
                // The physics engine has a vehicle where it was a tick ago, so for a vehicle the copy is the more
                // accurate.
                match bodies().any(|body| vehicles.iter().any(|vehicle| vehicle.body == body)) {
                    true if copied.is_some() => Self::Blocked,
                    true => Self::Clear,
                    false => Self::Differs,
                }
            }
        }
    }
}
