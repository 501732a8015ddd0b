//! The copy of the colliders, made quicker for the hundred or so rays that look for a way round one obstacle.

use glam::Vec3;
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::Solids;
use crate::locate::Shortlist;
use crate::shade::{BodyId, Hit, Material, PartId, Rays};

/// Most of those rays stay this near the box round the line.
const MARGIN_METERS: f32 = 1.5;

pub(in crate::shade) struct Vicinity<'a> {
    solids: &'a Solids,
    parts: Shortlist,
}

impl<'a> Vicinity<'a> {
    /// `None` where there are too many shapes for it to help.
    pub fn of(solids: &'a Solids, ends: [Vec3; 2]) -> Option<Self> {
        Some(Self { solids, parts: solids.index.shortlist(Aabb::from_points(ends).loosened(MARGIN_METERS))? })
    }
}

impl Rays for Vicinity<'_> {
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        if !self.parts.covers([from, to]) {
            return self.solids.cast(from, to, ignored);
        }
        let cast = self.solids.caster(from, to - from, |part| !ignored.contains(&part.body));
        Some(self.solids.hit(from, to - from, self.parts.first_along(from, to - from, cast)?))
    }

    fn part_around(&self, point: Vec3, ignored: &[BodyId]) -> Option<PartId> {
        self.solids.part_around(point, ignored)
    }

    fn material(&self, part: PartId) -> Material {
        self.solids.material(part)
    }
}
