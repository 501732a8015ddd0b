//! Reads the triangles of a visible mesh.
//!
//! `Mesh.get_faces()` builds a tree of them, which takes seconds for a large mesh. But it keeps that, while each reading
//! of a surface waits for the GPU. So surfaces are read only by a bake in the background, once for each mesh.

use glam::Vec3;
use godot::classes::rendering_server::{ArrayFormat, PrimitiveType};
use godot::classes::{ArrayMesh, Mesh, RenderingServer};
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

/// A surface as the renderer stores it. Godot's own decoding of that would take the main thread's time.
pub(super) struct MeshSurface {
    /// It begins with the positions.
    vertex_data: Lent<PackedByteArray>,
    /// If the positions are compressed, the box of which they are shares.
    compressed_in: Option<Aabb>,
    /// With none, the vertices are taken in order.
    index_data: Lent<PackedByteArray>,
    corner_count: usize,
    is_strip: bool,
}

impl MeshSurface {
    /// The surfaces of a mesh that are made of triangles. `None` if the renderer does not have the mesh.
    pub fn all_of(mesh: &Gd<Mesh>) -> Option<Vec<Self>> {
        let (rid, server) = (Some(mesh.get_rid()).filter(|rid| rid.is_valid())?, RenderingServer::singleton());
        let read = |number| Self::of(&server.clone().mesh_get_surface(rid, number).upcast_any_dictionary());
        Some((0..server.mesh_get_surface_count(rid)).filter_map(read).collect())
    }

    fn of(stored: &AnyDictionary) -> Option<Self> {
        // Godot puts this list into itself, so that it would never be freed.
        stored.get("lods").and_then(|lods| lods.try_to::<VarArray>().ok()).iter_mut().for_each(|lods| lods.clear());
        let number = |key: &str| stored.get(key)?.try_to::<i64>().ok();
        let bytes = |key: &str| stored.get(key).and_then(|it| it.try_to::<PackedByteArray>().ok()).unwrap_or_default();
        let (primitive, format) = (PrimitiveType::try_from_ord(number("primitive")? as i32)?, number("format")? as u64);
        let has = |flag: ArrayFormat| format & flag.ord() != 0;
        let is_strip = primitive == PrimitiveType::TRIANGLE_STRIP;
        ((is_strip || primitive == PrimitiveType::TRIANGLES) && !has(ArrayFormat::FLAG_USE_2D_VERTICES)).then_some(
            Self {
                vertex_data: bytes("vertex_data").into(),
                compressed_in: stored.get("aabb")?.try_to().ok().filter(|_| has(ArrayFormat::FLAG_COMPRESS_ATTRIBUTES)),
                index_data: bytes("index_data").into(),
                corner_count: number("index_count").or(number("vertex_count"))? as usize,
                is_strip,
            },
        )
    }

    pub fn triangle_count(&self) -> usize {
        if self.is_strip { self.corner_count.saturating_sub(2) } else { self.corner_count / 3 }
    }

    /// Three corners for each triangle.
    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        let (vertices, indices) = (self.vertex_data.get().as_slice(), self.index_data.get().as_slice());
        let places = |triangle: usize| match self.is_strip {
            true => [triangle + triangle % 2, triangle + 1 - triangle % 2, triangle + 2],
            false => [0, 1, 2].map(|corner| 3 * triangle + corner),
        };
        let vertex_at = |place: usize| match indices.len() / self.corner_count {
            2 => u16::from_le_bytes(indices.as_chunks().0[place]).into(),
            4 => u32::from_le_bytes(indices.as_chunks().0[place]) as usize,
            _ => place,
        };
        let position = |vertex: usize| match self.compressed_in {
            Some(Aabb { position, size }) => {
                let words = vertices.as_chunks::<2>().0.get(4 * vertex..)?.first_chunk::<3>()?;
                let shares = words.map(|word| f32::from(u16::from_le_bytes(word)) / f32::from(u16::MAX));
                Some(to_vec3(position) + to_vec3(size) * Vec3::from(shares))
            }
            None => Some(vertices.as_chunks().0.get(3 * vertex..)?.first_chunk::<3>()?.map(f32::from_le_bytes).into()),
        };
        let triangles = (0..self.triangle_count()).filter_map(move |triangle| {
            let [a, b, c] = places(triangle).map(vertex_at).map(position);
            Some([a?, b?, c?])
        });
        triangles.flatten()
    }
}
