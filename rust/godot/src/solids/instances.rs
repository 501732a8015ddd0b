//! Reads the instances of a `MultiMesh`.

use glam::{Affine3A, Mat4, Vec3};
use godot::classes::MultiMeshInstance3D;
use godot::classes::multi_mesh::TransformFormat;
use godot::prelude::*;

use super::mesh::triangles_in;
use crate::convert::{placement, to_vec3};

/// A `MultiMesh` with more triangles than this, over all its instances, is foliage and is not read.
pub const MOST_INSTANCED_TRIANGLES: usize = 500_000;
/// An instance that is smaller than this in every direction is grass or gravel, and no part of a wall.
const SMALLEST_METERS: f32 = 0.45;

/// The transforms of the visible instances that are large enough to matter, in the node's space. `None` if there are
/// too many, or if the renderer has not kept them.
pub fn instances_of(node: &Gd<MultiMeshInstance3D>) -> Option<Vec<Affine3A>> {
    let many = node.get_multimesh().filter(|many| many.get_transform_format() == TransformFormat::TRANSFORM_3D);
    let Some((mesh, many)) = many.and_then(|many| Some((many.get_mesh()?, many))) else { return Some(Vec::new()) };
    let (size, to_world) = (to_vec3(mesh.get_aabb().size), placement(node));
    let is_large = |place: &Affine3A| {
        Vec3::AXES.iter().any(|&axis| (to_world * *place).transform_vector3(axis * size).length() >= SMALLEST_METERS)
    };
    let count =
        Some(many.get_visible_instance_count()).filter(|&count| count >= 0).unwrap_or(many.get_instance_count());
    if count as usize * triangles_in(&mesh).max(1) > MOST_INSTANCED_TRIANGLES {
        return (!is_large(&Affine3A::IDENTITY)).then(Vec::new);
    }
    // Each instance has the three rows of its matrix, and then its colour and its custom data if those are in use.
    let stride = 12 + 4 * (usize::from(many.is_using_colors()) + usize::from(many.is_using_custom_data()));
    let buffer = many.get_buffer();
    let places = buffer.as_slice().get(..count as usize * stride)?.chunks_exact(stride).map(|rows| {
        let row = |number: usize| glam::Vec4::from_slice(&rows[4 * number..]);
        Affine3A::from_mat4(Mat4::from_cols(row(0), row(1), row(2), glam::Vec4::W).transpose())
    });
    Some(places.filter(is_large).collect())
}
