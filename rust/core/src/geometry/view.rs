//! How a region that has no walls appears from a point: how large it looks from outside, and how deep in it one is.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use glam::Vec3;

use super::region::Region;

const SIDEWAYS: [Vec3; 4] =
    [Vec3::X, Vec3::Z, Vec3::new(FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2), Vec3::new(FRAC_1_SQRT_2, 0.0, -FRAC_1_SQRT_2)];
const BISECTIONS: usize = 8;

/// A region, seen from outside.
pub(crate) struct View {
    pub nearest: Vec3,
    /// A unit vector towards it.
    pub direction: Vec3,
    /// The share of a hemisphere that it fills, which is 1 at its surface.
    pub coverage: f32,
}

/// How deep a point is in a fade that runs in from a region's sides.
pub(crate) struct Depth {
    /// From 0 at the side to 1 where the fade ends.
    pub share: f32,
    /// Points away from the sides that are near. Its length falls from 1 to 0 through the fade.
    pub inwards: Vec3,
}

/// The share of a line, from its start, for which `holds` is true. It must be true at the start and false at the end.
pub(crate) fn share_that_holds([from, to]: [Vec3; 2], holds: impl Fn(Vec3) -> bool) -> f32 {
    let halve = |[low, high]: [f32; 2], _| match low.midpoint(high) {
        middle if holds(from.lerp(to, middle)) => [middle, high],
        middle => [low, middle],
    };
    (0..BISECTIONS).fold([0.0, 1.0], halve)[0]
}

impl Region {
    /// It is taken to look like a rectangle that is as wide and as high as its bounds. `None` if it is empty.
    pub(crate) fn view_from(&self, point: Vec3) -> Option<View> {
        let (bounds, nearest) = (self.bounds()?, self.closest_surface_point(point)?);
        let direction =
            (nearest - point).try_normalize().unwrap_or((bounds.center() - point).normalize_or(Vec3::NEG_Y));
        let across = direction.cross(Vec3::Y).normalize_or(Vec3::X);
        let sine = |axis: Vec3| {
            let half = (bounds.half_extents() * axis).length();
            half / half.hypot(nearest.distance(point))
        };
        let coverage = FRAC_2_PI * (sine(across) * sine(across.cross(direction))).min(1.0).asin();
        Some(View { nearest, direction, coverage })
    }

    /// For a point that is inside. The seams between its shapes do not count as sides.
    pub(crate) fn depth_from_sides(&self, point: Vec3, fade_meters: f32) -> Depth {
        let mut depth = Depth { share: 1.0, inwards: Vec3::ZERO };
        for way in SIDEWAYS.into_iter().flat_map(|way| [way, -way]).filter(|_| fade_meters > 0.0) {
            let end = point + way * fade_meters;
            if !self.contains(end) {
                let share = share_that_holds([point, end], |at| self.contains(at));
                depth = Depth { share: depth.share.min(share), inwards: depth.inwards - way * (1.0 - share) };
            }
        }
        Depth { inwards: depth.inwards.clamp_length_max(1.0), ..depth }
    }
}
