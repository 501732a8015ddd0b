//! Reads the triangles of a visible mesh.
//!
//! `Mesh.get_faces()` builds a tree of them, which takes seconds for a large mesh. But it keeps that, while each reading
//! of a surface waits for the GPU. So surfaces are read only by a bake in the background, once for each mesh.

use glam::Vec3;
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, Mesh, PrimitiveMesh};
use godot::obj::IndexEnum;
use godot::prelude::*;

use crate::background::Lent;
use crate::convert::to_vec3;

/// About how many triangles a mesh has.
pub(super) fn triangles_in(mesh: &Gd<Mesh>) -> usize {
    let Ok(mesh) = mesh.clone().try_cast::<ArrayMesh>() else { return mesh.get_faces().len() / 3 };
    let corners = |number| {
        Some(mesh.surface_get_array_index_len(number))
            .filter(|&count| count > 0)
            .unwrap_or(mesh.surface_get_array_len(number))
    };
    (0..mesh.get_surface_count()).map(|number| corners(number) as usize / 3).sum()
}

pub(super) struct MeshSurface {
    vertices: Lent<PackedVector3Array>,
    /// With none, the vertices are taken in order.
    indices: Lent<PackedInt32Array>,
    is_strip: bool,
}

impl MeshSurface {
    /// The surfaces of a mesh that are made of triangles. `None` for a kind of mesh that does not tell which those are.
    pub fn all_of(mesh: &Gd<Mesh>) -> Option<Vec<Self>> {
        let of_arrays = mesh.clone().try_cast::<ArrayMesh>().ok();
        (of_arrays.is_some() || mesh.is_dynamic_class_of::<PrimitiveMesh>()).then_some(())?;
        let read = |number: i32| {
            let primitive =
                of_arrays.as_ref().map_or(PrimitiveType::TRIANGLES, |it| it.surface_get_primitive_type(number));
            let is_strip = primitive == PrimitiveType::TRIANGLE_STRIP;
            let arrays =
                (is_strip || primitive == PrimitiveType::TRIANGLES).then(|| mesh.surface_get_arrays(number))?;
            let vertices: PackedVector3Array = arrays.get(ArrayType::VERTEX.to_index())?.try_to().ok()?;
            let indices: PackedInt32Array = arrays.get(ArrayType::INDEX.to_index())?.try_to().unwrap_or_default();
            Some(Self { vertices: vertices.into(), indices: indices.into(), is_strip })
        };
        Some((0..mesh.get_surface_count()).filter_map(read).collect())
    }

    pub fn triangle_count(&self) -> usize {
        let corners = Some(self.indices.get().len()).filter(|&count| count > 0).unwrap_or(self.vertices.get().len());
        if self.is_strip { corners.saturating_sub(2) } else { corners / 3 }
    }

    /// Three corners for each triangle.
    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        let (vertices, indices) = (self.vertices.get().as_slice(), self.indices.get().as_slice());
        let places = |triangle: usize| match self.is_strip {
            true => [triangle + triangle % 2, triangle + 1 - triangle % 2, triangle + 2],
            false => [0, 1, 2].map(|corner| 3 * triangle + corner),
        };
        let corner = |place: usize| vertices.get(indices.get(place).map_or(place, |&index| index as usize)).copied();
        let triangles = (0..self.triangle_count()).filter_map(move |triangle| {
            let [a, b, c] = places(triangle).map(corner);
            Some([a?, b?, c?].map(to_vec3))
        });
        triangles.flatten()
    }
}
