//! The collision shapes of a physics body or a `GridMap`, in its own space.

use std::collections::BTreeMap;

use godot::classes::{GridMap, PhysicsBody3D, Shape3D};
use godot::prelude::*;
use propagation_core::scene::{Material, Part};

use super::shape_cache::{PlacedShape, ShapeCache};
use crate::convert::to_affine;
use crate::resources::PropagationMaterial;

/// A body's enabled shapes, leaving out those whose node `is_wanted` rejects.
pub fn parts_of_body(
    body: &Gd<PhysicsBody3D>,
    material: Material,
    shape_cache: &mut ShapeCache,
    is_wanted: impl Fn(&Gd<Node>) -> bool,
) -> Vec<Part> {
    let mut parts = Vec::new();
    let owners = body.get_shape_owners();
    for owner in
        owners.as_slice().iter().map(|&owner| owner as u32).filter(|&owner| !body.is_shape_owner_disabled(owner))
    {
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

pub fn parts_of_grid(grid: &Gd<GridMap>, material: Material, shape_cache: &mut ShapeCache) -> Vec<Part> {
    let Some(library) = grid.get_mesh_library() else { return Vec::new() };
    let mut items = BTreeMap::<i32, Vec<PlacedShape>>::new();
    for &item in library.get_item_list().as_slice() {
        let listed: Vec<_> = library.get_item_shapes(item).iter_shared().collect();
        let placed = listed.chunks_exact(2).filter_map(|pair| {
            let shape = shape_cache.of_shape(pair[0].try_to::<Gd<Shape3D>>().ok()?)?;
            Some(shape.moved_by(to_affine(pair[1].try_to().ok()?)))
        });
        items.insert(item, placed.collect());
    }
    let (mut parts, scale) = (Vec::new(), Vector3::splat(grid.get_cell_scale()));
    for cell in grid.get_used_cells().iter_shared() {
        let place = to_affine(Transform3D::new(grid.get_cell_item_basis(cell).scaled(scale), grid.map_to_local(cell)));
        let shapes = items.get(&grid.get_cell_item(cell)).into_iter().flatten();
        parts.extend(shapes.map(|shape| shape.clone().moved_by(place).into_part(material)));
    }
    parts
}
