//! Notices a level that is not in metres, from the heights of its ceilings.

use glam::Vec3;

use crate::plan::Plan;
use crate::surfaces::Surfaces;

/// The height is measured under about this many faces of ceiling.
const SAMPLES: usize = 400;
/// Ceilings are odd if three quarters of their area is lower than the first height, or higher than the second.
const USUAL_METERS: [f32; 2] = [1.0, 12.0];
/// A level in metres, however grand, has an opening that is no higher than this.
const DOOR_METERS: f32 = 3.5;

/// The median height from floor to ceiling, if it is odd.
pub(crate) fn odd_headroom(surfaces: &Surfaces) -> Option<f32> {
    let ceilings = || surfaces.faces().iter().filter(|face| face.normal.y < -0.9);
    let measured = ceilings().step_by(ceilings().count().div_ceil(SAMPLES).max(1)).filter_map(|ceiling| {
        let (middle, drop) = (ceiling.corners.iter().sum::<Vec3>() / 3.0, 1e-3 * ceiling.area().sqrt().min(1.0));
        let (floor, height) = surfaces.hit(middle - Vec3::Y * drop, Vec3::NEG_Y, f32::MAX, |_| true)?;
        (floor.normal.y > 0.0).then_some((height + drop, ceiling.area()))
    });
    let mut heights: Vec<_> = measured.collect();
    heights.sort_by(|a, b| a.0.total_cmp(&b.0));
    let whole: f32 = heights.iter().map(|&(_, area)| area).sum();
    let quantile = |share: f32| {
        let mut left = share * whole;
        heights.iter().find_map(|&(height, area)| {
            left -= area;
            (left <= 0.0).then_some(height)
        })
    };
    quantile(0.5).filter(|_| quantile(0.75) < Some(USUAL_METERS[0]) || quantile(0.25) > Some(USUAL_METERS[1]))
}

/// As [`odd_headroom`], unless the plan shows that the level is of a human size after all.
pub(crate) fn odd_headroom_of(plan: &Plan, surfaces: &Surfaces) -> Option<f32> {
    let has_door = plan.openings.iter().any(|opening| opening.size.y <= DOOR_METERS);
    odd_headroom(surfaces).filter(|&meters| plan.rooms.is_empty() || (meters > USUAL_METERS[1] && !has_door))
}
