//! Finds the points inside a convex solid without testing each one.

use glam::Vec3;

use super::polytope::Polytope;

/// Points are grouped by cubes of this size.
const CUBE_METERS: f32 = 2.0;

pub(super) struct PointCloud {
    points: Vec<Vec3>,
    /// The middle of each cube, and the indices of its points.
    cubes: Vec<(Vec3, Vec<u32>)>,
}

impl PointCloud {
    pub fn of(points: Vec<Vec3>) -> Self {
        let mut cubes = rustc_hash::FxHashMap::<_, Vec<u32>>::default();
        for (index, point) in (0..).zip(&points) {
            cubes.entry((*point / CUBE_METERS).floor().as_ivec3()).or_default().push(index);
        }
        let cubes = cubes.into_iter().map(|(cube, indices)| ((cube.as_vec3() + 0.5) * CUBE_METERS, indices));
        Self { points, cubes: cubes.collect() }
    }

    /// The indices of the points that a solid contains, cube by cube.
    pub fn indices_in(&self, solid: &Polytope) -> impl Iterator<Item = usize> {
        let touches = |middle: Vec3| {
            let reach = |normal: Vec3| normal.abs().element_sum() * CUBE_METERS * 0.51;
            solid.0.iter().all(|side| side.normal.dot(middle) - reach(side.normal) <= side.offset)
        };
        let near = self.cubes.iter().filter(move |(middle, _)| touches(*middle)).flat_map(|(_, indices)| indices);
        near.map(|&index| index as usize).filter(|&index| solid.contains(self.points[index]))
    }

    pub fn points_in(&self, solid: &Polytope) -> Vec<Vec3> {
        self.indices_in(solid).map(|index| self.points[index]).collect()
    }
}
