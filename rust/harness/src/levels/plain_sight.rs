//! Measures a bake with no knowledge of its rooms: how often it cuts off two points that can see each other, and what
//! Check Level finds in it. The points are chosen differently from those of the baker's own check.

use glam::Vec3;
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::query::{PointQuery, Ray, RayCast};
use parry3d::shape::{TriMesh, Triangle};
use propagation_bake::Plan;
use propagation_core::Decibels;
use propagation_core::inspect::{LevelFault, level_faults};
use propagation_core::scene::PortalId;
use propagation_core::solver::Query;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::LevelBuilder;

const POINTS: usize = 1500;
const PAIRS: usize = 10_000;
/// Points lie this far above a floor, and no nearer than this to any surface.
const HEIGHT_METERS: std::ops::Range<f32> = 0.5..2.0;
const CLEARANCE_METERS: f32 = 0.3;
/// Points lie at most this far outside the box round all the rooms.
const SURROUNDINGS_METERS: f32 = 5.0;
const MOST_LOSS: Decibels = Decibels(-6.0);

/// What the zones and portals of a bake do to sound, with no help from colliders.
#[derive(Debug)]
pub struct PlainSight {
    /// The number of pairs of points that can see each other.
    pub pairs: usize,
    /// The number of those whose dry sound loses more than 6 dB, beyond its loss to distance.
    pub cut_off: usize,
    /// The number of portals that Check Level finds fault with.
    pub faults: usize,
}

impl PlainSight {
    /// Measures the bake of a level.
    pub fn of(plan: &Plan, level: &LevelBuilder) -> Self {
        let corners = level.parts.concat().concat();
        let indices = (0..corners.len() as u32 / 3).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect();
        let (mut core, mut random) = (plan.model(), Pcg32::seed_from_u64(1));
        let is_placed_well = |id: &u64| core.scene.portal_faults(PortalId(*id)).is_empty();
        let faults = plan.openings.len() - (0..plan.openings.len() as u64).filter(is_placed_well).count()
            + level_faults(&mut core.scene).iter().filter(|it| !matches!(it, LevelFault::Sealed(_))).count();
        let mut result = Self { pairs: 0, cut_off: 0, faults };
        let bounds = plan.rooms.iter().filter_map(|room| room.region().bounds()).reduce(|a, b| a.merged(&b));
        let (Ok(mesh), Some(bounds)) = (TriMesh::new(corners, indices), bounds) else { return result };
        let tries =
            (0..200 * POINTS).filter_map(|_| point_in(&mesh, bounds.loosened(SURROUNDINGS_METERS), &mut random));
        let points: Vec<_> = tries.take(POINTS).collect();
        for _ in 0..if points.is_empty() { 0 } else { 50 * PAIRS } {
            let [from, to] = [(); 2].map(|()| points[random.random_range(0..points.len())]);
            if result.pairs < PAIRS && from != to && !mesh.intersects_local_ray(&Ray::new(from, to - from), 1.0) {
                let floor = MOST_LOSS - Decibels::from_amplitude(from.distance(to).max(1.0));
                let query = Query { floor, occluded: false, reverberant: false, ..Query::between(from, to) };
                result.pairs += 1;
                result.cut_off += usize::from(core.query(&query).is_none());
            }
        }
        result
    }

    /// The percentage of the pairs that are cut off. It is NaN if there are none.
    pub fn percent(&self) -> f32 {
        100.0 * self.cut_off as f32 / self.pairs as f32
    }
}

/// A point in the air above a floor, if the place that is tried has one.
fn point_in(mesh: &TriMesh, bounds: Aabb, random: &mut Pcg32) -> Option<Vec3> {
    let cast = |from: Vec3, direction: Vec3| {
        let ray = Ray::new(from, direction);
        let hit = |index: u32, limit: f32| mesh.triangle(index).cast_local_ray(&ray, limit, true);
        let (index, distance) = mesh.bvh().cast_ray(&ray, f32::MAX, hit)?;
        Some((distance, Triangle::scaled_normal(&mesh.triangle(index)).dot(direction) < 0.0))
    };
    let above = bounds.mins + bounds.extents() * Vec3::new(random.random(), random.random(), random.random());
    let (depth, is_floor) = cast(above, Vec3::NEG_Y)?;
    let point = above + Vec3::Y * (random.random_range(HEIGHT_METERS) - depth);
    let is_in_air = is_floor
        && cast(point, Vec3::NEG_Y).is_some_and(|(_, is_front)| is_front)
        && cast(point, Vec3::Y).is_none_or(|(_, is_front)| is_front)
        && mesh.project_local_point_with_max_dist(point, false, CLEARANCE_METERS).is_none();
    is_in_air.then_some(point)
}
