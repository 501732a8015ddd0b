//! A face in a SIMD layout, for computing many distances quickly.

use glam::{Mat3A, Vec3, Vec3A, Vec4};

use crate::level::Face;

/// The X, Y and Z coordinates of four points.
pub(crate) type Quad = [Vec4; 3];

/// Each column of a matrix holds one coordinate of all three edges.
pub(crate) struct PackedFace {
    starts: Mat3A,
    edges: Mat3A,
    outwards: Mat3A,
    inverse_lengths: Vec3A,
    normal: Vec3,
}

/// One edge's vector from such a matrix, repeated for four points.
#[inline(always)]
fn splat(lanes: &Mat3A, edge: usize) -> Quad {
    [Vec4::splat(lanes.x_axis[edge]), Vec4::splat(lanes.y_axis[edge]), Vec4::splat(lanes.z_axis[edge])]
}

#[inline(always)]
fn minus(a: Quad, b: Quad) -> Quad {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
fn dot(a: Quad, b: Quad) -> Vec4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl PackedFace {
    pub fn of(&Face { corners: [a, b, c], normal, .. }: &Face) -> Self {
        let (edges, lanes) =
            ([b - a, c - b, a - c], |[a, b, c]: [Vec3; 3]| Mat3A::from_cols(a.into(), b.into(), c.into()).transpose());
        Self {
            starts: lanes([a, b, c]),
            edges: lanes(edges),
            outwards: lanes(edges.map(|edge| edge.cross(normal))),
            inverse_lengths: Vec3A::from_array(edges.map(Vec3::length_squared)).recip(),
            normal,
        }
    }

    /// The square of the length of [`Face::offset_to`].
    #[inline]
    pub fn square_distance(&self, point: Vec3) -> f32 {
        let (x, y, z) = (point.x - self.starts.x_axis, point.y - self.starts.y_axis, point.z - self.starts.z_axis);
        let dot = |lanes: &Mat3A| x * lanes.x_axis + y * lanes.y_axis + z * lanes.z_axis;
        let along = (dot(&self.edges) * self.inverse_lengths).max(Vec3A::ZERO).min(Vec3A::ONE);
        let (dx, dy, dz) =
            (x - along * self.edges.x_axis, y - along * self.edges.y_axis, z - along * self.edges.z_axis);
        if dot(&self.outwards).cmple(Vec3A::ZERO).all() {
            self.normal.dot(Vec3::new(x.x, y.x, z.x)).powi(2)
        } else {
            (dx * dx + dy * dy + dz * dz).min_element()
        }
    }

    /// The signed distances of four points from the face's plane.
    #[inline(always)]
    pub fn heights(&self, points: Quad) -> Vec4 {
        let [x, y, z] = minus(points, splat(&self.starts, 0));
        x * self.normal.x + y * self.normal.y + z * self.normal.z
    }

    /// As [`Self::square_distance`], for four points whose [`Self::heights`] are known.
    #[inline(always)]
    pub fn square_distances(&self, points: Quad, heights: Vec4) -> Vec4 {
        let (mut outside, mut to_edges) = (Vec4::NEG_INFINITY, Vec4::INFINITY);
        for edge in 0..3 {
            let (offset, vector) = (minus(points, splat(&self.starts, edge)), splat(&self.edges, edge));
            let past = dot(offset, splat(&self.outwards, edge));
            // The nearest point is on an edge only for a point that lies outside that edge.
            if past.cmpgt(Vec4::ZERO).any() {
                let along = (dot(offset, vector) * self.inverse_lengths[edge]).max(Vec4::ZERO).min(Vec4::ONE);
                let gap = minus(offset, [vector[0] * along, vector[1] * along, vector[2] * along]);
                (outside, to_edges) = (outside.max(past), to_edges.min(dot(gap, gap)));
            }
        }
        Vec4::select(outside.cmpgt(Vec4::ZERO), to_edges, heights * heights)
    }
}
