//! The data of a shape that has many points, which is slow to convert.

use godot::prelude::*;
use propagation_core::geometry::{CollisionShape, Shape};

use super::mesh::MeshSurface;
use crate::background::Lent;
use crate::convert::to_vec3;

/// Godot's packed arrays are copy-on-write, so an array held here has the same address as the shape's until the shape
/// is edited.
pub(super) enum Original {
    Hull(Lent<PackedVector3Array>),
    Faces(Lent<PackedVector3Array>),
    Surfaces(Vec<MeshSurface>),
    Heights { width: i32, heights: Lent<PackedFloat32Array> },
}

impl Original {
    pub fn point_count(&self) -> usize {
        match self {
            Self::Hull(points) | Self::Faces(points) => points.get().len(),
            Self::Surfaces(surfaces) => surfaces.iter().map(|surface| 3 * surface.triangle_count()).sum(),
            Self::Heights { heights, .. } => heights.get().len(),
        }
    }

    pub fn convert(&self) -> Option<CollisionShape> {
        let list = |points: &Lent<PackedVector3Array>| points.get().as_slice().iter().copied().map(to_vec3).collect();
        match self {
            Self::Hull(points) => CollisionShape::convex(Shape::Convex { points: list(points) }),
            Self::Faces(corners) => CollisionShape::triangles(list(corners)),
            Self::Surfaces(all) => CollisionShape::triangles(all.iter().flat_map(MeshSurface::corners).collect()),
            Self::Heights { width, heights } => CollisionShape::heights(*width as usize, heights.get().as_slice()),
        }
    }

    /// Whether the shape has not been edited between the two.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Hull(a), Self::Hull(b)) | (Self::Faces(a), Self::Faces(b)) => {
                std::ptr::eq(a.get().as_slice(), b.get().as_slice())
            }
            (Self::Heights { width: x, heights: a }, Self::Heights { width: y, heights: b }) => {
                x == y && std::ptr::eq(a.get().as_slice(), b.get().as_slice())
            }
            _ => false,
        }
    }
}
