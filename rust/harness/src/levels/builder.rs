//! Builds a level from boxes, as parts that touch and overlap.

use glam::{Affine3A, Quat, Vec2, Vec3};
use propagation_bake::Level;

/// A triangle whose corners run anticlockwise as seen from outside.
pub type Triangle = [Vec3; 3];

/// A rectangular hole in a wall or a slab, given by its minimum and maximum corners.
pub type Hole = [Vec2; 2];

/// The triangles of a box. A box with no thickness becomes a single one-sided face.
pub fn cuboid(low: Vec3, high: Vec3) -> Vec<Triangle> {
    let mut triangles = Vec::new();
    for axis in 0..3 {
        let [u, v] = [1, 2].map(|step| Vec3::AXES[(axis + step) % 3] * (high - low));
        let far = low + Vec3::AXES[axis] * (high - low);
        triangles.extend([[far, far + u, far + u + v], [far, far + u + v, far + v]]);
        if far != low {
            triangles.extend([[low, low + u + v, low + u], [low, low + v, low + u + v]]);
        }
    }
    triangles
}

/// A level under construction.
#[derive(Clone, Default)]
pub struct LevelBuilder {
    /// The triangles of each object in the level.
    pub parts: Vec<Vec<Triangle>>,
}

impl LevelBuilder {
    /// Adds a box between two corners.
    pub fn block(&mut self, low: impl Into<Vec3>, high: impl Into<Vec3>) {
        self.parts.push(cuboid(low.into(), high.into()));
    }

    /// Adds an upright wall between two points of a floor. Its holes are measured along it and up from the floor.
    pub fn wall(&mut self, [from, to]: [Vec3; 2], height: f32, thickness: f32, holes: &[Hole]) {
        let turn = Quat::from_rotation_y((from.z - to.z).atan2(to.x - from.x));
        let place = Affine3A::from_rotation_translation(turn, from);
        self.panel(place, Vec2::new(from.distance(to), height), thickness, holes);
    }

    /// Adds a horizontal slab whose top has its minimum corner at `low`. Its holes are measured in X and Z from there.
    pub fn slab(&mut self, low: Vec3, size: Vec2, thickness: f32, holes: &[Hole]) {
        let turn = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
        self.panel(Affine3A::from_rotation_translation(turn, low - Vec3::Y * thickness / 2.0), size, thickness, holes);
    }

    fn panel(&mut self, place: Affine3A, size: Vec2, thickness: f32, holes: &[Hole]) {
        let mut cuts: Vec<_> = holes.iter().flat_map(|hole| [hole[0].x, hole[1].x]).chain([0.0, size.x]).collect();
        cuts.sort_by(f32::total_cmp);
        for strip in cuts.windows(2).filter(|strip| strip[1] > strip[0]) {
            let through = holes.iter().filter(|hole| hole[0].x < strip[1] && hole[1].x > strip[0]);
            let mut ends: Vec<_> = through.flat_map(|hole| [hole[0].y, hole[1].y]).chain([0.0, size.y]).collect();
            ends.sort_by(f32::total_cmp);
            for span in ends.chunks_exact(2).filter(|span| span[1] > span[0]) {
                let faces = cuboid(
                    Vec3::new(strip[0], span[0], -thickness / 2.0),
                    Vec3::new(strip[1], span[1], thickness / 2.0),
                );
                self.parts
                    .push(faces.into_iter().map(|face| face.map(|corner| place.transform_point3(corner))).collect());
            }
        }
    }

    /// Applies a transform to the whole level.
    pub fn moved(mut self, transform: Affine3A) -> Self {
        self.parts.iter_mut().flatten().flatten().for_each(|corner| *corner = transform.transform_point3(*corner));
        self
    }

    /// Converts the level to the baker's input.
    ///
    /// # Panics
    ///
    /// If it has too many triangles.
    pub fn level(&self) -> Level {
        Level::read(self.parts.len(), |part| self.parts[part].iter().copied()).expect("the level is too detailed")
    }
}
