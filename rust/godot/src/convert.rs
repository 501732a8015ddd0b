//! Conversions between Godot's types and the core's.

use glam::{Affine3A, Mat3, Vec3};
use godot::prelude::*;
use propagation_core::Decibels;

pub fn to_vec3(vector: Vector3) -> Vec3 {
    Vec3::from_array(vector.to_array())
}

pub fn to_vector3(vector: Vec3) -> Vector3 {
    Vector3::from_array(vector.to_array())
}

pub fn to_affine(transform: Transform3D) -> Affine3A {
    let [x, y, z] = transform.basis.to_cols().map(|column| to_vec3(column).into());
    Affine3A::from_cols(x, y, z, to_vec3(transform.origin).into())
}

pub fn to_transform(affine: Affine3A) -> Transform3D {
    let [x, y, z, origin] = affine.to_cols_array_2d().map(Vector3::from_array);
    Transform3D::from_cols(x, y, z, origin)
}

/// A node's global transform, or its own while it is outside the tree.
pub fn placement(node: &Node3D) -> Affine3A {
    to_affine(if node.is_inside_tree() { node.get_global_transform() } else { node.get_transform() })
}

/// A listening node's unit axes and its position. The axes stay mirrored under a negative scale, as Godot's players
/// have them. Those of a flat or non-finite transform are the world's.
pub fn head_of(node: &Node3D) -> (Mat3, Vec3) {
    let transform = placement(node);
    let Mat3 { x_axis, y_axis, z_axis } = transform.matrix3.into();
    let axes = x_axis.try_normalize().and_then(|right| {
        let up = y_axis.reject_from_normalized(right).try_normalize()?;
        let back = z_axis.reject_from_normalized(right).reject_from_normalized(up).try_normalize()?;
        Some(Mat3::from_cols(right, up, back))
    });
    (axes.unwrap_or(Mat3::IDENTITY), transform.translation.into())
}

/// The world that a node is in, if it is in the tree.
pub fn world_of(node: &Gd<Node3D>) -> Option<InstanceId> {
    Some(node.is_inside_tree().then(|| node.get_world_3d())??.instance_id())
}

/// The core knows each node by its instance id.
pub fn to_core_id(id: InstanceId) -> u64 {
    id.to_i64().cast_unsigned()
}

pub fn from_core_id(id: u64) -> Option<InstanceId> {
    InstanceId::try_from_i64(id.cast_signed())
}

/// The object with this id, unless it has been freed. Nodes refer to each other by id, so that a freed one reads as
/// empty.
pub fn alive<T: GodotClass>(id: Option<InstanceId>) -> Option<Gd<T>> {
    Gd::try_from_instance_id(id?).ok()
}

/// Clamps minus infinity to the core's finite silence, since a snapshot's JSON cannot hold an infinity.
pub fn to_level(decibels: f64) -> Decibels {
    Decibels(decibels as f32).max(Decibels::SILENT)
}

/// An infinite activation radius becomes `None`, which is no limit.
pub fn to_radius(meters: f64) -> Option<f32> {
    (meters < f64::from(f32::MAX)).then_some(meters.max(0.0) as f32)
}
