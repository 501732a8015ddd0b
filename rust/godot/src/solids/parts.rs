//! The collision shapes of a physics body, in its own space.

use godot::classes::PhysicsBody3D;
use godot::prelude::*;
use propagation_core::scene::{Material, Part};

use super::shape_cache::ShapeCache;
use crate::convert::to_affine;
use crate::resources::PropagationMaterial;

/// The enabled shapes of some of a body's shape owners, leaving out those whose node `is_wanted` rejects.
pub fn parts_of_owners(
    body: &Gd<PhysicsBody3D>,
    owners: &[i32],
    material: Material,
    shape_cache: &mut ShapeCache,
    is_wanted: impl Fn(&Gd<Node>) -> bool,
) -> Vec<Part> {
    let mut parts = Vec::new();
    for owner in owners.iter().map(|&owner| owner as u32).filter(|&owner| !body.is_shape_owner_disabled(owner)) {
        let node = body.shape_owner_get_owner(owner).and_then(|node| node.try_cast().ok());
        if !node.as_ref().is_none_or(&is_wanted) {
            continue;
        }
        let material = node.and_then(|node| PropagationMaterial::named_by(&node)).unwrap_or(material);
        let place = to_affine(body.shape_owner_get_transform(owner));
        let shapes =
            (0..body.shape_owner_get_shape_count(owner)).filter_map(|index| body.shape_owner_get_shape(owner, index));
        let shapes = shapes.filter_map(|shape| shape_cache.of_shape(shape));
        parts.extend(shapes.map(|shape| shape.moved_by(place).into_part(material)));
    }
    parts
}
