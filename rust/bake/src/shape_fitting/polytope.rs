//! A convex solid, stored as the planes that bound it.

use glam::{Affine3A, Mat3, Vec3};
use propagation_core::geometry::Shape;

/// A corner that is this close to a plane counts as lying on it.
const TOLERANCE_METERS: f32 = 0.002;

/// The points on or behind a plane.
#[derive(Clone, Copy)]
pub(super) struct HalfSpace {
    pub normal: Vec3,
    pub offset: f32,
}

impl HalfSpace {
    pub fn contains(&self, point: Vec3) -> bool {
        self.normal.dot(point) <= self.offset
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.normal.abs_diff_eq(other.normal, 1e-5) && (self.offset - other.offset).abs() < 1e-4
    }
}

/// The first six planes face along +X, +Y, +Z, -X, -Y and -Z.
pub(super) struct Polytope(pub Vec<HalfSpace>);

impl Polytope {
    pub fn unbounded() -> Self {
        let normals = Vec3::AXES.into_iter().chain(Vec3::AXES.map(|axis| -axis));
        Self(normals.map(|normal| HalfSpace { normal, offset: f32::INFINITY }).collect())
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.0.iter().all(|side| side.contains(point))
    }

    /// The lowest and the highest corner of the box that the first six planes make.
    pub fn corners(&self) -> [Vec3; 2] {
        let [high, low] = [0, 3].map(|first| Vec3::from_array(std::array::from_fn(|axis| self.0[first + axis].offset)));
        [-low, high]
    }

    /// Whether its box touches another.
    pub fn may_touch(&self, [low, high]: [Vec3; 2]) -> bool {
        let own = self.corners();
        own[0].cmple(high).all() && own[1].cmpge(low).all()
    }

    pub fn cut(&mut self, cut: HalfSpace) {
        match self.0.iter_mut().find(|side| side.normal == cut.normal) {
            Some(side) => side.offset = side.offset.min(cut.offset),
            None => self.0.push(cut),
        }
    }

    /// Returns a box if only the first six planes bound the solid, and otherwise a convex hull.
    pub fn into_shape(self) -> (Shape, Affine3A) {
        let [low, high] = self.corners();
        let (center, size) = (low.midpoint(high), high - low);
        let cuts_box = |side: &HalfSpace| {
            side.normal.dot(center) + side.normal.abs().dot(size / 2.0) > side.offset + TOLERANCE_METERS
        };
        let sides: Vec<_> =
            self.0.iter().copied().take(6).chain(self.0.iter().copied().skip(6).filter(cuts_box)).collect();
        if sides.len() == 6 {
            return (Shape::Box { size }, Affine3A::from_translation(center));
        }
        let mut points: Vec<Vec3> = Vec::new();
        let triples = (0..sides.len()).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
        for [a, b, c] in triples.map(|triple| triple.map(|index| sides[index])) {
            let normals = Mat3::from_cols(a.normal, b.normal, c.normal).transpose();
            let corner = normals.inverse_or_zero() * Vec3::new(a.offset, b.offset, c.offset);
            if normals.determinant().abs() > 1e-3
                && sides.iter().all(|side| side.normal.dot(corner) <= side.offset + TOLERANCE_METERS)
                && points.iter().all(|known| known.distance(corner - center) > 5.0 * TOLERANCE_METERS)
            {
                points.push(corner - center);
            }
        }
        (Shape::Convex { points }, Affine3A::from_translation(center))
    }
}
