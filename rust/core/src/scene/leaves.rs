//! Measures how open a door is from the shapes of its leaves, whichever way they move.

use glam::{Affine3A, Vec2};

use super::colliders::Part;

/// The rays form a Fibonacci lattice. No two share a row or a column, so a sliding leaf uncovers them one at a time.
const RAYS: usize = 144;
const RAY_STRIDE: usize = 89;
/// The rim of an opening is not measured, since a leaf never quite touches its frame. It is this wide, or this share of
/// a small opening.
const RIM_METERS: f32 = 0.05;
const RIM_SHARE: f32 = 0.1;
/// A door counts as shut with this share of it uncovered, and as open with this share covered.
const SLACK: f32 = 0.04;

/// How open a portal is, from 0 to 1: the share of the straight lines through its box that no leaf blocks. `portal`
/// maps a unit cube onto that box, in the space that the leaves' transforms lead to.
///
/// ```
/// # use glam::{Affine3A, Vec3};
/// # use propagation_core::geometry::{CollisionShape, Shape};
/// # use propagation_core::scene::{Material, Part, gap_left_by};
/// let shape = std::sync::Arc::new(CollisionShape::convex(Shape::Box { size: Vec3::new(0.96, 1.96, 0.05) }).unwrap());
/// let gap = |transform| {
///     let leaf = Part { shape: shape.clone(), transform, material: Material::default() };
///     gap_left_by(&[leaf], Affine3A::from_scale(Vec3::new(1.0, 2.0, 1.0)))
/// };
/// assert_eq!(gap(Affine3A::IDENTITY), 0.0);
/// assert!((gap(Affine3A::from_translation(Vec3::X * 0.48)) - 0.5).abs() < 0.02);
/// assert_eq!(gap(Affine3A::from_translation(Vec3::Y * 2.0)), 1.0);
/// ```
pub fn gap_left_by(leaves: &[Part], portal: Affine3A) -> f32 {
    let size = Vec2::new(portal.x_axis.length(), portal.y_axis.length());
    let measured = 1.0 - 2.0 * (RIM_METERS / size).min(Vec2::splat(RIM_SHARE));
    let mut is_blocked = [false; RAYS];
    for leaf in leaves {
        let to_leaf = leaf.transform.inverse() * portal;
        // A leaf that is scaled to nothing covers nothing.
        if !to_leaf.is_finite() {
            continue;
        }
        for (ray, is_blocked) in is_blocked.iter_mut().enumerate().filter(|(_, is_blocked)| !**is_blocked) {
            let across = (Vec2::new(ray as f32, (ray * RAY_STRIDE % RAYS) as f32) + 0.5) / RAYS as f32 - 0.5;
            let from = to_leaf.transform_point3((across * measured).extend(-0.5));
            *is_blocked = leaf.shape.cross(from, to_leaf.z_axis.into(), false).is_some();
        }
    }
    let gap = is_blocked.iter().filter(|&&is_blocked| !is_blocked).count() as f32 / RAYS as f32;
    ((gap - SLACK) / (1.0 - 2.0 * SLACK)).clamp(0.0, 1.0)
}
