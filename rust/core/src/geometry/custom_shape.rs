//! Zone shapes that the host defines, such as those of a script.

use std::fmt;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::points::is_usable_point;
use super::shape::Shape;

/// A custom shape is sized by asking for its nearest surface point from this far away.
const SIZING_DISTANCE_METERS: f32 = 2000.0;
/// The size given to a custom shape that cannot say where its surface is.
const ORDINARY_ROOM: Vec3 = Vec3::new(6.0, 3.0, 6.0);

/// The two methods that define a shape, in world space. They are called only on the thread that ticks.
pub trait CustomGeometry: Send + Sync {
    /// Whether the point is inside.
    fn contains(&self, point: Vec3) -> bool;
    /// The nearest point on the surface, if the shape can tell.
    fn closest_surface_point(&self, point: Vec3) -> Option<Vec3>;
}

/// A shared [`CustomGeometry`]. Its answers are never cached, so any two compare as equal.
#[derive(Clone)]
pub struct CustomShape(pub Arc<dyn CustomGeometry>);

impl CustomShape {
    /// A box of about the same size, in the space of a zone at `transform`.
    pub fn stand_in(&self, transform: Affine3A) -> (Shape, Affine3A) {
        let to_local = transform.inverse();
        let reach = |direction: Vec3| {
            let far = transform.transform_point3(direction * SIZING_DISTANCE_METERS);
            self.0.closest_surface_point(far).map_or(Vec3::NAN, |point| to_local.transform_point3(point))
        };
        let corner = |sign: f32| Vec3::from_array([0, 1, 2].map(|axis| reach(sign * Vec3::AXES[axis])[axis]));
        // Rounding keeps the box the same while the zone moves.
        let [low, high] = [-1.0, 1.0].map(|sign| (corner(sign) * 16.0).round() / 16.0);
        if is_usable_point(high - low) && low.cmplt(high).all() {
            (Shape::Box { size: high - low }, Affine3A::from_translation(low.midpoint(high)))
        } else {
            (Shape::Box { size: ORDINARY_ROOM }, Affine3A::IDENTITY)
        }
    }
}

impl PartialEq for CustomShape {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for CustomShape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("CustomShape")
    }
}
