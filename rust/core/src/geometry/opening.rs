//! A portal's box: a rectangle that sound passes, and a depth over which its sides blend.

use glam::{Affine3A, DVec2, Mat3, Mat3A, Vec2, Vec3, Vec3A};
use parry3d::bounding_volume::Aabb;

use super::contact::Patch;
use super::points::is_usable_transform;

/// A portal's box, with square corners.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    pub(crate) center: Vec3,
    /// Unit vectors: across, up and through the opening.
    pub(crate) axes: [Vec3; 3],
    pub(crate) half_size: Vec3,
    /// The same centre and axes laid out for SIMD, because path finding mostly converts points to and from this space.
    pub(crate) frame: Frame,
}

/// An opening's own space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    center: Vec3A,
    axes: Mat3A,
    inverse: Mat3A,
}

impl Frame {
    pub fn local(&self, point: Vec3A) -> Vec3A {
        self.inverse * (point - self.center)
    }

    pub fn global(&self, local: Vec3A) -> Vec3A {
        self.center + self.axes.x_axis * local.x + self.axes.y_axis * local.y + self.axes.z_axis * local.z
    }
}

impl Opening {
    /// The box that a transform makes of a unit cube, or `None` if that is flat or not finite.
    pub fn of(transform: Affine3A) -> Option<Self> {
        if !is_usable_transform(transform) {
            return None;
        }
        let Mat3 { x_axis, y_axis, z_axis } = transform.matrix3.into();
        let across = x_axis.try_normalize()?;
        let up = y_axis.reject_from_normalized(across).try_normalize()?;
        let through = across.cross(up) * across.cross(up).dot(z_axis).signum();
        let axes = Mat3A::from(Mat3::from_cols(across, up, through));
        Some(Self {
            frame: Frame { center: transform.translation, axes, inverse: axes.transpose() },
            center: transform.translation.into(),
            axes: [across, up, through],
            half_size: Vec3::new(x_axis.dot(across), y_axis.dot(up), z_axis.dot(through)) / 2.0,
        })
    }

    pub(crate) fn to_local(self, point: Vec3) -> Vec3 {
        self.frame.local(point.into()).into()
    }

    pub(crate) fn to_world(self, local: Vec3) -> Vec3 {
        self.frame.global(local.into()).into()
    }

    pub(crate) fn area(&self) -> f32 {
        4.0 * self.half_size.x * self.half_size.y
    }

    pub(crate) fn patch(&self) -> Patch {
        let longer = usize::from(self.half_size.y > self.half_size.x);
        Patch { area: self.area(), center: self.center, reach: self.axes[longer] * self.half_size[longer] }
    }

    pub(crate) fn bounds(&self) -> Aabb {
        let [x, y, z] = self.axes;
        Aabb::from_half_extents(self.center, Mat3::from_cols(x, y, z).abs() * self.half_size)
    }

    /// The nearest point of the rectangle.
    pub(crate) fn nearest_point(&self, point: Vec3) -> Vec3 {
        let half = self.half_size.with_z(0.0);
        self.to_world(self.to_local(point).clamp(-half, half))
    }

    /// The distance to the box. 0 inside it.
    pub(crate) fn distance(&self, point: Vec3) -> f32 {
        (self.to_local(point).abs() - self.half_size).max(Vec3::ZERO).length()
    }

    /// The solid angle of the rectangle, from `height` above the point `foot` of its plane.
    pub(crate) fn solid_angle(&self, foot: Vec2, height: f32) -> f32 {
        // Far away the four terms all but cancel, which takes more digits than `f32` has.
        let height = f64::from(height.max(1e-6));
        // Each corner's term is the angle of one of these vectors. Rotating one by another adds the angles, which saves
        // three arctangents.
        let corner = |x: f64, y: f64| DVec2::new(height * (x * x + y * y + height * height).sqrt(), x * y);
        let (foot, half) = (foot.as_dvec2(), self.half_size.truncate().as_dvec2());
        let (low, high) = (-half - foot, half - foot);
        let halves = [
            corner(high.x, high.y).rotate(corner(-low.x, high.y)),
            corner(low.x, low.y).rotate(corner(-high.x, low.y)),
        ];
        let angle = angle_of(halves[0].rotate(halves[1]));
        // The true angle exceeds a half turn, and so wraps to a negative one, only when seen from in front of the
        // rectangle.
        if angle < 0.0 && foot.abs().cmplt(half).all() { angle + std::f32::consts::TAU } else { angle.abs() }
    }
}

/// Most openings look small, and there a Padé approximant is right to a millionth in a fraction of the time.
fn angle_of(turn: DVec2) -> f32 {
    if turn.y.abs() >= 0.5 * turn.x {
        return (turn / turn.abs().max_element()).as_vec2().to_angle();
    }
    let tangent = turn.y / turn.x;
    let squared = tangent * tangent;
    (tangent * (945.0 + squared * (735.0 + 64.0 * squared)) / (945.0 + squared * (1050.0 + 225.0 * squared))) as f32
}
