//! The colliders near one line, which speed up the hundred or so rays that search for a detour round one obstacle.

use glam::Vec3;
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::ColliderSet;
use super::rays::{BodyId, Hit, PartId, RayCaster};
use crate::geometry::Shortlist;
use crate::scene::material::Material;

/// Most of those rays stay within this distance of the box round the line.
const MARGIN_METERS: f32 = 1.5;

pub(crate) struct NearbyColliders<'a> {
    colliders: &'a ColliderSet,
    parts: Shortlist,
}

impl<'a> NearbyColliders<'a> {
    /// `None` if there are too many shapes nearby for a flat list to help.
    pub fn of(colliders: &'a ColliderSet, ends: [Vec3; 2]) -> Option<Self> {
        Some(Self { colliders, parts: colliders.shortlist(Aabb::from_points(ends).loosened(MARGIN_METERS))? })
    }
}

impl RayCaster for NearbyColliders<'_> {
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        if !self.parts.covers([from, to]) {
            return self.colliders.cast(from, to, ignored);
        }
        let cast = self.colliders.caster(from, to - from, |piece| !ignored.contains(&piece.body));
        self.colliders.hit(from, to - from, self.parts.first_along(from, to - from, cast)?)
    }

    fn part_around(&self, point: Vec3, ignored: &[BodyId]) -> Option<PartId> {
        self.colliders.part_around(point, ignored)
    }

    fn holds(&self, part: PartId, point: Vec3) -> bool {
        self.colliders.holds(part, point)
    }

    fn material(&self, part: PartId) -> Material {
        self.colliders.material(part)
    }
}
