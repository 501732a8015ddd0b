//! The cells of a `GridMap`, and their colliders or meshes in its own space.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::IVec3;
use godot::classes::{GridMap, MeshLibrary, Shape3D};
use godot::prelude::*;
use propagation_core::scene::{Material, Part};

use super::shape_cache::{PlacedShape, ShapeCache};
use crate::convert::to_affine;

/// The cells as a scene stores them, which is the quickest way to list them. Each has three numbers, of which the first
/// two hold its place.
pub struct GridCells(PackedInt32Array);

impl GridCells {
    pub fn of(grid: &GridMap) -> Self {
        let data = grid.get("data").try_to::<VarDictionary>().ok();
        // A variable of the grid's script may have the same name.
        let listed = || {
            let pack = |cell: Vector3i| {
                [
                    cell.x & 0xffff | cell.y << 16,
                    cell.z,
                    grid.get_cell_item(cell) | grid.get_cell_item_orientation(cell) << 16,
                ]
            };
            grid.get_used_cells().iter_shared().flat_map(pack).collect()
        };
        Self(data.and_then(|data| data.get("cells")?.try_to().ok()).unwrap_or_else(listed))
    }

    pub fn count(&self) -> usize {
        self.0.len() / 3
    }

    /// It changes with any cell's place, item or orientation.
    pub fn hash(&self) -> u32 {
        self.0.to_variant().hash_u32()
    }

    /// The places of those in a range of the list, which may reach past its end.
    pub fn places(&self, range: Range<usize>) -> impl Iterator<Item = IVec3> {
        let cells = self.0.as_slice().as_chunks::<3>().0.iter().skip(range.start).take(range.len());
        cells.map(|cell| [cell[0], cell[0] >> 16, cell[1]].map(|bits| i32::from(bits as i16)).into())
    }
}

/// The shapes of the items in one `GridMap`'s library, each read when a cell first needs it.
pub struct GridItems {
    shapes: BTreeMap<i32, Vec<PlacedShape>>,
    read: fn(&MeshLibrary, i32, &mut ShapeCache) -> Vec<PlacedShape>,
}

impl GridItems {
    pub fn colliders() -> Self {
        Self { shapes: BTreeMap::new(), read: colliders_of_item }
    }

    pub fn meshes() -> Self {
        Self { shapes: BTreeMap::new(), read: mesh_of_item }
    }

    /// The parts in some cells, which may be empty.
    pub fn parts_of(
        &mut self,
        grid: &GridMap,
        cells: impl Iterator<Item = IVec3>,
        material: Material,
        shape_cache: &mut ShapeCache,
    ) -> Vec<Part> {
        let Some(library) = grid.get_mesh_library() else { return Vec::new() };
        let (mut parts, scale, awaited) =
            (Vec::new(), Vector3::splat(grid.get_cell_scale()), shape_cache.awaited.len());
        let cells = cells.map(|cell| Vector3i::from_array(cell.into()));
        for (cell, item) in cells.map(|cell| (cell, grid.get_cell_item(cell))).filter(|&(_, item)| item >= 0) {
            let basis = grid.get_cell_item_basis(cell).scaled(scale);
            let place = to_affine(Transform3D::new(basis, grid.map_to_local(cell)));
            let mut read = || library.get_item_list().contains(item).then(|| (self.read)(&library, item, shape_cache));
            let shapes = self.shapes.entry(item).or_insert_with(|| read().unwrap_or_default());
            parts.extend(shapes.iter().map(|shape| shape.clone().moved_by(place).into_part(material)));
        }
        // An item may lack a shape that the worker has yet to prepare.
        if shape_cache.awaited.len() > awaited {
            self.shapes.clear();
        }
        parts
    }
}

fn colliders_of_item(library: &MeshLibrary, item: i32, shape_cache: &mut ShapeCache) -> Vec<PlacedShape> {
    let listed: Vec<_> = library.get_item_shapes(item).iter_shared().collect();
    let placed = listed.chunks_exact(2).filter_map(|pair| {
        let shape = shape_cache.of_shape(pair[0].try_to::<Gd<Shape3D>>().ok()?)?;
        Some(shape.moved_by(to_affine(pair[1].try_to().ok()?)))
    });
    placed.collect()
}

fn mesh_of_item(library: &MeshLibrary, item: i32, shape_cache: &mut ShapeCache) -> Vec<PlacedShape> {
    let shape = library.get_item_mesh(item).and_then(|mesh| shape_cache.of_mesh(&mesh));
    Vec::from_iter(shape.map(|shape| shape.moved_by(to_affine(library.get_item_mesh_transform(item)))))
}
