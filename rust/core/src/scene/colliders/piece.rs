//! The leaves of the colliders' index. Each is one part, or a cluster of parts that has an index of its own.
//!
//! A cluster moves as one, so a ship's hull or a `GridMap` is as cheap to move as a few boxes.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::body::Part;
use super::rays::{BodyId, PartId};
use super::role::Role;
use crate::geometry::{CollisionShape, SpatialIndex, is_usable_transform};
use crate::scene::material::Material;
use crate::slots::Slot;

/// More parts than this are made into a cluster.
const MOST_LOOSE_PARTS: usize = 12;

#[derive(Clone)]
pub(super) enum Content {
    Part(Arc<CollisionShape>, Material),
    Cluster(Arc<Cluster>),
}

pub(super) struct Cluster {
    /// Each part, with the transform from the body's space to its own.
    parts: Vec<(Part, Affine3A)>,
    index: SpatialIndex,
    bounds: Aabb,
}

impl Content {
    /// The pieces that some parts make, each with its transform within their body.
    pub fn of(parts: &[Part]) -> Vec<(Self, Affine3A)> {
        if parts.len() <= MOST_LOOSE_PARTS {
            return parts.iter().map(|part| (Self::Part(part.shape.clone(), part.material), part.transform)).collect();
        }
        let usable = parts.iter().filter(|part| is_usable_transform(part.transform));
        let parts: Vec<_> = usable.map(|part| (part.clone(), part.transform.inverse())).collect();
        let boxes: Vec<_> = parts.iter().map(|(part, _)| transformed(part.shape.bounds(), part.transform)).collect();
        let Some(bounds) = boxes.iter().copied().reduce(|a, b| a.merged(&b)) else { return Vec::new() };
        vec![(Self::Cluster(Arc::new(Cluster { parts, index: SpatialIndex::of(&boxes), bounds })), Affine3A::IDENTITY)]
    }

    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Part(shape, _) => shape.bounds(),
            Self::Cluster(cluster) => cluster.bounds,
        }
    }
}

#[derive(Clone)]
pub(super) struct Piece {
    pub body: BodyId,
    pub role: Role,
    pub content: Content,
    /// From the world's space to its own.
    pub to_local: Affine3A,
}

/// One part of a body, where it is in the world.
#[derive(Clone, Copy)]
pub(super) struct PlacedPart<'a> {
    pub id: PartId,
    pub role: Role,
    pub shape: &'a CollisionShape,
    pub material: &'a Material,
    pub to_local: Affine3A,
}

impl PlacedPart<'_> {
    pub fn holds(&self, point: Vec3) -> bool {
        self.shape.holds(self.to_local.transform_point3(point))
    }
}

impl Piece {
    /// One of its parts. `slot` is the piece's own.
    #[inline]
    pub fn part(&self, slot: Slot, number: usize) -> Option<PlacedPart<'_>> {
        let (shape, material, to_local) = match &self.content {
            Content::Part(shape, material) => (shape, material, self.to_local),
            Content::Cluster(cluster) => {
                let (part, to_part) = cluster.parts.get(number)?;
                (&part.shape, &part.material, *to_part * self.to_local)
            }
        };
        let id = PartId { body: self.body, index: (number as u64) << 32 | slot as u64 };
        Some(PlacedPart { id, role: self.role, shape, material, to_local })
    }

    /// Visits the parts that may meet a box which the piece meets.
    pub fn for_each_part_in<'a>(&'a self, slot: Slot, bounds: Aabb, visit: &mut impl FnMut(PlacedPart<'a>)) {
        match &self.content {
            Content::Part(..) => self.part(slot, 0).into_iter().for_each(visit),
            Content::Cluster(cluster) => {
                let numbers = cluster.index.overlapping(transformed(bounds, self.to_local));
                numbers.filter_map(|number| self.part(slot, number)).for_each(visit);
            }
        }
    }

    /// Whether the bounds of one of its parts may come this near a line, given that its own do.
    pub fn is_near(&self, ends: [Vec3; 2], meters: f32) -> bool {
        let Content::Cluster(cluster) = &self.content else { return true };
        let reach = (self.to_local.matrix3.abs() * Vec3::splat(meters)).max_element();
        cluster.index.near_line(ends.map(|end| self.to_local.transform_point3(end)), reach).next().is_some()
    }

    /// Returns the share of `displacement` at which a ray hits, up to `limit`, with the number of the part and the
    /// normal in that part's space.
    #[inline]
    pub fn cast(&self, from: Vec3, displacement: Vec3, limit: f32) -> Option<(f32, (usize, Vec3))> {
        let (from, displacement) =
            (self.to_local.transform_point3(from), self.to_local.transform_vector3(displacement));
        match &self.content {
            Content::Part(shape, _) => {
                shape.cast(from, displacement, limit).map(|(share, normal)| (share, (0, normal)))
            }
            Content::Cluster(cluster) => cluster.cast(from, displacement, limit),
        }
    }
}

impl Cluster {
    #[inline(never)]
    fn cast(&self, from: Vec3, displacement: Vec3, limit: f32) -> Option<(f32, (usize, Vec3))> {
        let cast = |number: Slot, nearest: f32| {
            let (part, to_part) = &self.parts[number];
            part.shape.cast(to_part.transform_point3(from), to_part.transform_vector3(displacement), nearest)
        };
        self.index.first_along(from, displacement, limit, cast).map(|hit| (hit.share, (hit.slot, hit.found)))
    }
}

/// The box round a box that has been transformed.
pub(super) fn transformed(bounds: Aabb, transform: Affine3A) -> Aabb {
    Aabb::from_half_extents(
        transform.transform_point3(bounds.center()),
        transform.matrix3.abs() * bounds.half_extents(),
    )
}
