//! Turns a navigation mesh's path into a detour.

use glam::Vec3;

use super::detour::Detour;
use crate::scene::Navigation;

/// The mesh is not used if an end is further than this from it, measured across the ground.
const OFF_MESH_METERS: f32 = 2.0;
/// Ends are lowered by this before the lookup, because a head is often nearer to the mesh on a table or on the storey
/// above than to the floor.
const HEAD_HEIGHT: Vec3 = Vec3::Y;
/// A mesh adds points to its path wherever the slope changes. A point that turns by less than the angle of this cosine
/// is not a corner.
const STRAIGHT_ON: f32 = 0.9998;

/// The mesh's path through `stops`, lifted from the ground to the height of its ends. `None` if it has no corner.
pub(super) fn navmesh_detour(
    navigation: &dyn Navigation,
    stops: &[Vec3],
    navmesh_points: &mut Vec<Vec3>,
) -> Option<Detour> {
    let ends = [*stops.first()?, *stops.last()?];
    navmesh_points.clear();
    for stage in stops.windows(2) {
        let start = navmesh_points.len();
        navigation.find_path(stage[0] - HEAD_HEIGHT, stage[1] - HEAD_HEIGHT, navmesh_points);
        navmesh_points.get(start)?;
    }
    navmesh_points.dedup_by(|a, b| a.abs_diff_eq(*b, 1e-3));
    let heights = [ends[0] - *navmesh_points.first()?, ends[1] - *navmesh_points.last()?];
    if !heights.iter().all(|height| height.with_y(0.0).length() <= OFF_MESH_METERS) {
        return None;
    }
    let (length, mut walked) = (navmesh_points.windows(2).map(|leg| leg[0].distance(leg[1])).sum::<f32>(), 0.0);
    let corners = navmesh_points.windows(3).filter_map(|turn| {
        walked += turn[0].distance(turn[1]);
        let is_corner = (turn[1] - turn[0]).normalize().dot((turn[2] - turn[1]).normalize()) < STRAIGHT_ON;
        is_corner.then(|| turn[1] + Vec3::Y * heights[0].lerp(heights[1], walked / length).y)
    });
    Detour::of([ends[0]].into_iter().chain(corners).chain([ends[1]])).filter(|detour| !detour.corners().is_empty())
}
