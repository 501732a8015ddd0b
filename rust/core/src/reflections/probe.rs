//! Casts the two legs of a reflection at the colliders.

use std::sync::Arc;

use glam::Vec3;

use crate::geometry::Plane;
use crate::scene::{Carriers, ColliderSet, Colliders, Hit, Ignored, Material, RayCaster, WithoutActors};

/// A surface is a part of a plane only if the cosine between their normals is at least this.
const LEAST_FACING: f32 = 0.3;

/// What the legs of a reflection have met.
pub(super) enum Met {
    /// Something that stands in front of the surface.
    Obstacle,
    Surface(Hit, Material),
    Nothing,
}

/// The colliders as one source and one listener see them.
pub(crate) struct Probe {
    colliders: Arc<ColliderSet>,
    ignored: Ignored,
    /// The source and the listener.
    pub(super) ends: [Vec3; 2],
    /// The source, moved out of any surface that it has sunk into.
    lifted_source: Vec3,
    /// Whether obstacles hide a reflection.
    is_occluded: bool,
}

impl Probe {
    pub fn new(colliders: &Colliders, ends: [Vec3; 2], carriers: [&Carriers; 2], is_occluded: bool) -> Self {
        let colliders = colliders.current();
        let ignored = colliders.ignored_between(colliders.props_around(ends[0]), carriers);
        let lifted_source = colliders.bring_to_surface(ends[0], ends[1], &ignored);
        Self { colliders, ignored, ends, lifted_source, is_occluded }
    }

    /// Looks for a surface that is within `margin` metres of a plane, at a point of that plane.
    pub(super) fn look_at(&self, point: Vec3, plane: &Plane, margin: f32) -> Met {
        let (listener, scenery) = (self.ends[1], WithoutActors(&self.colliders));
        let beyond = listener.lerp(point, 1.0 + margin / plane.height_of(listener).max(margin));
        let hit = scenery.cast(listener, beyond, &self.ignored);
        let is_in_front = |hit: Hit| plane.height_of(hit.point) > margin;
        let is_hidden_from_source = || {
            let target = hit.map_or(point, |hit| hit.point) + plane.normal * 0.01;
            let blocker = scenery.cast(self.lifted_source, target, &self.ignored);
            blocker.is_some_and(|hit| is_in_front(hit) || hit.normal.dot(plane.normal) < LEAST_FACING)
        };
        match hit {
            Some(hit) if is_in_front(hit) => {
                if self.is_occluded {
                    Met::Obstacle
                } else {
                    Met::Nothing
                }
            }
            _ if self.is_occluded && is_hidden_from_source() => Met::Obstacle,
            Some(hit) => Met::Surface(hit, scenery.material(hit.part)),
            None => Met::Nothing,
        }
    }
}
