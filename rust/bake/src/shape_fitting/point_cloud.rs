//! Finds the points inside a convex solid, and the outermost of them, without testing each one.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::polytope::{HalfSpace, Polytope};

/// Points are grouped by cubes of this size.
const CUBE_METERS: f32 = 2.0;

pub(super) struct PointCloud {
    /// Sorted along X by their cubes.
    clusters: Vec<Cluster>,
}

/// The points in one cube, each with its index.
#[derive(Clone)]
struct Cluster {
    cube: IVec3,
    bounds: [Vec3; 2],
    points: Vec<(Vec3, u32)>,
}

impl Cluster {
    fn of(cube: IVec3, points: Vec<(Vec3, u32)>) -> Self {
        let bounds = points.iter().fold([Vec3::MAX, Vec3::MIN], |[low, high], &(at, _)| [low.min(at), high.max(at)]);
        Self { cube, bounds, points }
    }

    /// No point is further than this along a direction.
    fn reach(&self, direction: Vec3) -> f32 {
        direction.dot(Vec3::select(direction.cmpgt(Vec3::ZERO), self.bounds[1], self.bounds[0]))
    }
}

fn cube_at(point: Vec3) -> IVec3 {
    glam::Vec3A::from(point / CUBE_METERS).floor().as_ivec3()
}

impl PointCloud {
    pub fn of(points: impl Iterator<Item = Vec3>) -> Self {
        let mut cubes = FxHashMap::<_, Vec<_>>::default();
        points.zip(0..).for_each(|(point, index)| cubes.entry(cube_at(point)).or_default().push((point, index)));
        let mut clusters: Vec<_> = cubes.into_iter().map(|(cube, points)| Cluster::of(cube, points)).collect();
        clusters.sort_unstable_by_key(|cluster| cluster.cube.to_array());
        Self { clusters }
    }

    /// The points that a solid contains. They keep their indices.
    pub fn within(&self, solid: &Polytope) -> Self {
        let first = self.clusters.partition_point(|it| (it.cube.x + 1) as f32 * CUBE_METERS < -solid.0[3].offset);
        let end = self.clusters.partition_point(|it| it.cube.x as f32 * CUBE_METERS <= solid.0[0].offset);
        let part_of = |cluster: &Cluster| {
            solid.0.iter().all(|side| -cluster.reach(-side.normal) <= side.offset).then_some(())?;
            let mut cuts = solid.0.iter().filter(|side| cluster.reach(side.normal) > side.offset).peekable();
            if cuts.peek().is_none() {
                return Some(cluster.clone());
            }
            let mut points = cluster.points.clone();
            cuts.for_each(|side| points.retain(|&(point, _)| side.contains(point)));
            (!points.is_empty()).then(|| Cluster::of(cluster.cube, points))
        };
        Self { clusters: self.clusters[first..end.max(first)].iter().filter_map(part_of).collect() }
    }

    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.clusters.iter().flat_map(|cluster| &cluster.points).map(|&(_, index)| index as usize)
    }

    pub fn points(&self) -> impl Iterator<Item = Vec3> {
        self.clusters.iter().flat_map(|cluster| &cluster.points).map(|&(point, _)| point)
    }

    /// The points that a half-space does not contain.
    pub fn outside(&self, side: HalfSpace) -> impl Iterator<Item = Vec3> {
        let clusters = self.clusters.iter().filter(move |cluster| cluster.reach(side.normal) > side.offset);
        clusters.flat_map(|cluster| &cluster.points).map(|&(point, _)| point).filter(move |&at| !side.contains(at))
    }

    /// How far the furthest point lies along a direction.
    pub fn reach(&self, direction: Vec3) -> f32 {
        let mut reach = self.clusters.iter().map(|it| direction.dot(it.points[0].0)).fold(f32::MIN, f32::max);
        for cluster in &self.clusters {
            if cluster.reach(direction) > reach {
                reach = cluster.points.iter().map(|&(point, _)| direction.dot(point)).fold(reach, f32::max);
            }
        }
        reach
    }
}
