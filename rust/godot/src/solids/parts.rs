//! The collision shapes of a physics body or a `GridMap`, in its own space.

use std::collections::BTreeMap;

use godot::classes::{GridMap, MeshLibrary, PhysicsBody3D, Shape3D};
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
    parts_of_owners(body, body.get_shape_owners().as_slice(), material, shape_cache, is_wanted)
}

/// The same for some of a body's shape owners.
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

pub fn parts_of_grid(grid: &Gd<GridMap>, material: Material, shape_cache: &mut ShapeCache) -> Vec<Part> {
    GridItems::default().parts_of(grid, grid.get_used_cells().iter_shared(), material, shape_cache)
}

/// The shapes of the items in one `GridMap`'s library, each read when a cell first needs it.
#[derive(Default)]
pub struct GridItems(BTreeMap<i32, Vec<PlacedShape>>);

impl GridItems {
    /// The parts in some cells, which may be empty.
    pub fn parts_of(
        &mut self,
        grid: &GridMap,
        cells: impl Iterator<Item = Vector3i>,
        material: Material,
        shape_cache: &mut ShapeCache,
    ) -> Vec<Part> {
        let Some(library) = grid.get_mesh_library() else { return Vec::new() };
        let (mut parts, scale, awaited) =
            (Vec::new(), Vector3::splat(grid.get_cell_scale()), shape_cache.awaited.len());
        for (cell, item) in cells.map(|cell| (cell, grid.get_cell_item(cell))).filter(|&(_, item)| item >= 0) {
            let basis = grid.get_cell_item_basis(cell).scaled(scale);
            let place = to_affine(Transform3D::new(basis, grid.map_to_local(cell)));
            let shapes = self.0.entry(item).or_insert_with(|| shapes_of_item(&library, item, shape_cache));
            parts.extend(shapes.iter().map(|shape| shape.clone().moved_by(place).into_part(material)));
        }
        // An item may lack a shape that the worker has yet to prepare.
        if shape_cache.awaited.len() > awaited {
            self.0.clear();
        }
        parts
    }
}

fn shapes_of_item(library: &MeshLibrary, item: i32, shape_cache: &mut ShapeCache) -> Vec<PlacedShape> {
    if !library.get_item_list().contains(item) {
        return Vec::new();
    }
    let listed: Vec<_> = library.get_item_shapes(item).iter_shared().collect();
    let placed = listed.chunks_exact(2).filter_map(|pair| {
        let shape = shape_cache.of_shape(pair[0].try_to::<Gd<Shape3D>>().ok()?)?;
        Some(shape.moved_by(to_affine(pair[1].try_to().ok()?)))
    });
    placed.collect()
}
