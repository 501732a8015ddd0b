//! A flat surface that has no edges.

use glam::Vec3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    /// Any point on it.
    pub point: Vec3,
    /// A unit vector out of its front.
    pub normal: Vec3,
}

impl Plane {
    /// How far a point is in front of it.
    pub fn height_of(&self, point: Vec3) -> f32 {
        self.normal.dot(point - self.point)
    }

    /// Where sound between two points is reflected, as by a mirror. `None` unless both are in front of it.
    pub fn mirror_point(&self, [from, to]: [Vec3; 2]) -> Option<Vec3> {
        let [near, far] = [from, to].map(|end| self.height_of(end));
        (near > 0.0 && far > 0.0).then(|| (from - self.normal * (2.0 * near)).lerp(to, near / (near + far)))
    }
}
