//! Searches along an obstacle's face for its edge.
//!
//! Bounced rays find an edge only by luck, and need a floor to bounce on. This finds the edge of a crate, a pillar or a
//! wall every time, so that occlusion rises smoothly from zero as a sound moves behind one.

use glam::{Vec2, Vec3};

use super::detour::Detour;
use super::line_of_sight::LineOfSight;
use crate::scene::Hit;

/// The distances along the face at which a detour is tried.
const REACHES_METERS: [f32; 6] = [0.25, 0.6, 1.4, 3.0, 6.0, 12.0];
/// The distances from the middle of the line at which a corner is tried, when no edge has been found.
const SIDESTEPS_METERS: [f32; 5] = [0.4, 0.8, 1.3, 2.0, 3.0];
/// Detours are tried this far off any surface.
const CLEARANCE_METERS: f32 = 0.05;

/// The unit vectors along a face: to either side, and then over and under.
pub(super) fn tangents(face: &Hit) -> [Vec3; 4] {
    let side = face.normal.cross(Vec3::Y).normalize_or(Vec3::X);
    let over = side.cross(face.normal).normalize_or(Vec3::Y);
    [side, -side, over, -over]
}

/// The detour past the edge in the direction of `tangent`, unless it would add more than `limit` metres. `faces` are
/// where the straight line enters and leaves the obstacle.
pub(super) fn detour_past(sight: &LineOfSight, faces: &[Hit; 2], tangent: Vec3, limit: f32) -> Option<Detour> {
    let [source, listener] = sight.ends;
    let [front, back] = faces.map(|face| face.point + face.normal * CLEARANCE_METERS);
    let (mut shut_at, mut free_distance) = (0.0, None);
    for reach in REACHES_METERS {
        // The edge lies beyond the last try, so the detour past it is at least as long as one through that point.
        let least = Detour::of([source, front.midpoint(back) + tangent * shut_at, listener])?;
        if least.extra_meters() >= limit {
            break;
        }
        let furthest = REACHES_METERS[REACHES_METERS.len() - 1];
        let reach = reach.min(
            *free_distance.get_or_insert_with(|| sight.free_distance(front, tangent, furthest)) - CLEARANCE_METERS,
        );
        if reach <= shut_at {
            break;
        }
        let [near, far] = [front, back].map(|point| point + tangent * reach);
        if sight.is_clear(near, far) && sight.is_clear(far, listener) && sight.is_clear(source, near) {
            let mut detour = Detour::of([source, near, far, listener])?;
            detour.tighten(sight);
            detour.cut_corners(sight);
            return Some(detour);
        }
        shut_at = reach;
    }
    None
}

/// A detour with one corner, for obstacles that have no single face to search along, such as a row of pillars or a rise
/// in the ground.
pub(super) fn detour_among(sight: &LineOfSight) -> Option<Detour> {
    let [source, listener] = sight.ends;
    let sidesteps =
        SIDESTEPS_METERS.into_iter().flat_map(|meters| [Vec2::X, Vec2::NEG_X, Vec2::Y].map(|side| side * meters));
    let mut corners = sidesteps.map(|sidestep| source.midpoint(listener) + sight.across(sidestep));
    let corner = corners.find(|&corner| sight.is_clear(source, corner) && sight.is_clear(corner, listener))?;
    let mut detour = Detour::of([source, corner, listener])?;
    detour.tighten(sight);
    Some(detour)
}
