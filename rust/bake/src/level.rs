//! The input of a bake.

use std::ops::Range;

use glam::Vec3;

/// Triangles further than this from the origin are ignored, because `f32` is too coarse there to tell the two sides of
/// a thin wall apart.
pub const REACH_METERS: f32 = 100_000.0;
/// The part of the faces that the baker adds, as the ceilings of open-topped rooms.
pub(crate) const LID: u32 = u32::MAX;

/// A level's triangles, in parts that may touch, overlap or leave cracks.
#[derive(Clone, Default)]
pub struct Level {
    /// In the order of their parts.
    pub(crate) faces: Vec<Face>,
    /// The parts that form separate objects, in the order of their parts.
    pub loose_objects: Vec<LooseObject>,
    /// The triangles of each object that is not among the parts because it moves, and that may be a door.
    pub moving_objects: Vec<Vec<[Vec3; 3]>>,
}

/// A separate object of a level, which may turn out to be a door leaf or a window pane.
#[derive(Clone)]
pub struct LooseObject {
    /// The numbers of its parts.
    pub parts: Range<usize>,
    /// Whether there is a sign that the game moves it.
    pub can_move: bool,
}

/// A triangle, with the number of the part that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Face {
    pub corners: [Vec3; 3],
    pub normal: Vec3,
    pub part: u32,
}

impl Face {
    /// `None` if the triangle is degenerate, not finite or too far away.
    pub fn new(corners: [Vec3; 3], part: u32) -> Option<Self> {
        let [a, b, c] = corners;
        let across = (b - a).cross(c - a);
        let is_near = corners.iter().all(|corner| corner.abs().cmple(Vec3::splat(REACH_METERS)).all());
        (is_near && across.length() > 1e-8).then(|| Self { corners, normal: across.normalize(), part })
    }

    pub fn area(&self) -> f32 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a).length() / 2.0
    }

    pub fn bounds(&self) -> [Vec3; 2] {
        let [a, b, c] = self.corners;
        [a.min(b).min(c), a.max(b).max(c)]
    }

    pub fn scaled(&self, scale: Vec3) -> Self {
        Self { corners: self.corners.map(|corner| corner * scale), normal: (self.normal / scale).normalize(), ..*self }
    }

    /// The vector from the nearest point of the triangle to `point`.
    pub fn offset_to(&self, point: Vec3) -> Vec3 {
        let [a, b, c] = self.corners;
        let mut nearest = (f32::INFINITY, self.normal * self.normal.dot(point - a));
        for (start, end) in [(a, b), (b, c), (c, a)] {
            let (edge, offset) = (end - start, point - start);
            if edge.cross(offset).dot(self.normal) < 0.0 {
                let offset = offset - edge * (offset.dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
                if offset.length_squared() < nearest.0 {
                    nearest = (offset.length_squared(), offset);
                }
            }
        }
        nearest.1
    }
}
