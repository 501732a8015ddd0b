//! Tells what a bake made apart from what the user has placed or changed since.
//!
//! A bake stores a checksum of each thing that it set in the node's hidden metadata. Saved scenes contain these, so
//! neither the keys nor the sum may change.

use glam::Affine3A;
use godot::prelude::*;
use propagation_core::geometry::Shape;

use super::edits::Edits;
use crate::convert::to_affine;
use crate::nodes::shapes_of;

/// The metadata key for the checksum of a node's transform and shapes.
pub(super) const SHAPE: &str = "_baked_shape";
/// The metadata key for the checksum of a zone's material, or of what a shut portal lets through.
pub(super) const MATERIAL: &str = "_baked_material";
/// The metadata key that marks a door source as made by a bake.
pub(super) const DOOR: &str = "_baked_door";

/// A weighted sum of some numbers. It is compared with a tolerance, since saving a scene as text rounds them.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Checksum {
    sum: f64,
    size: f64,
}

impl Checksum {
    pub fn of(numbers: impl IntoIterator<Item = f32>) -> Self {
        let terms = (0..)
            .zip(numbers)
            .map(|(index, number)| f64::from(number) * (1.0 + (f64::from(index) * 0.618_034).fract()));
        terms.fold(Self { sum: 0.0, size: 0.0 }, |Self { sum, size }, term| Self {
            sum: sum + term,
            size: size + term.abs(),
        })
    }

    pub fn of_shapes(transform: Affine3A, shapes: &[(Shape, Affine3A)]) -> Self {
        let numbers = |(shape, place): &(Shape, Affine3A)| {
            let own = match shape {
                Shape::Box { size } => size.to_array().to_vec(),
                Shape::Convex { points } => points.iter().flat_map(|point| point.to_array()).collect(),
                _ => Vec::new(),
            };
            own.into_iter().chain(place.to_cols_array())
        };
        Self::of(transform.to_cols_array().into_iter().chain(shapes.iter().flat_map(numbers)))
    }

    pub fn of_area(area: &Gd<Node3D>) -> Self {
        let shapes: Vec<_> = shapes_of(area).into_iter().filter_map(|(shape, place)| Some((shape?, place))).collect();
        Self::of_shapes(to_affine(area.get_transform()), &shapes)
    }

    /// Whether a node stores this checksum under the key `mark`. `None` if it stores none there.
    pub fn is_marked_on(self, node: &Gd<Node>, mark: &str) -> Option<bool> {
        let sum = node.has_meta(mark).then(|| node.get_meta(mark))?.try_to_relaxed::<f64>().ok()?;
        Some((sum - self.sum).abs() <= 0.001 + 5e-6 * self.size)
    }

    pub fn mark(self, node: &Gd<Node>, mark: &str, edits: &mut Edits) {
        edits.set(node, &format!("metadata/{mark}"), (self.sum * 1e4).round() / 1e4);
    }
}

/// Whether a bake made a zone or a portal, and it has not been moved or reshaped since.
pub(super) fn is_baked(area: &Gd<Node3D>) -> bool {
    Checksum::of_area(area).is_marked_on(&area.clone().upcast(), SHAPE) == Some(true)
}
