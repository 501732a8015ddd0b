//! Which positions are usable, and an order for them.

use std::cmp::Ordering;

use glam::{Affine3A, Vec3};

/// No position or size may pass this. Areas and volumes then stay well within `f32`.
pub const WORLD_LIMIT_METERS: f32 = 1.0e7;

/// Whether a position is finite and within [`WORLD_LIMIT_METERS`].
pub fn is_usable_point(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(WORLD_LIMIT_METERS)).all()
}

pub(crate) fn is_usable_transform(transform: Affine3A) -> bool {
    transform.to_cols_array_2d().into_iter().all(|column| is_usable_point(column.into()))
        && transform.matrix3.determinant().abs() > 1e-12
}

/// Breaks ties, so that no answer depends on the order in which things were added.
pub(crate) fn by_position(a: Vec3, b: Vec3) -> Ordering {
    a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z))
}
