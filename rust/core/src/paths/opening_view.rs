//! An opening as it looks from a point in the zone beyond it.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::crossing::Crossing;
use crate::geometry::Opening;

/// The share of an opening's on-axis power that bends along and behind its wall. Without it, the
/// outdoors would fall dead at the plane of each window.
const DIFFRACTED_SHARE: f32 = 0.1;
/// From this many times its own size away, an opening is treated as a point.
const FAR: f32 = 8.0;

pub(crate) struct OpeningView<'a> {
    opening: &'a Opening,
    heading: f32,
    point: Vec3,
    /// The point's projection onto the opening's plane. `height` is its distance in front of that plane.
    foot: Vec2,
    height: f32,
    /// The opening's solid angle, as a share of a hemisphere.
    in_view: f32,
}

impl<'a> OpeningView<'a> {
    /// A point `in_doorway` may not be through it yet, and counts as standing in its plane.
    pub fn of(opening: &'a Opening, crossing: Crossing, point: Vec3, in_doorway: bool) -> Self {
        let (local, heading) = (opening.to_local(point), crossing.heading());
        let (foot, height) = (local.truncate(), local.z * heading);
        let height = if in_doorway { height.max(0.0) } else { height };
        let solid_angle = match local.length() {
            _ if height < 0.0 => 0.0,
            meters if meters > 2.0 * FAR * opening.half_size.truncate().max_element() => {
                opening.area() * height / meters.powi(3)
            }
            _ => opening.solid_angle(foot, height),
        };
        Self { opening, heading, point, foot, height, in_view: solid_angle / TAU }
    }

    /// The share of the diffuse sound beyond the opening that reaches the point. It is 1 within the opening.
    pub fn coverage(&self) -> f32 {
        let area = self.opening.area();
        self.in_view.max(DIFFRACTED_SHARE * area / (area + TAU * self.point.distance_squared(self.opening.center)))
    }

    /// The distance to the opening's rectangle.
    pub fn distance(&self) -> f32 {
        let half = self.opening.half_size.truncate();
        (self.foot - self.foot.clamp(-half, half)).extend(self.height).length()
    }

    /// From afar an opening is heard at its centre; from close by, at its nearest part.
    pub fn direction(&self) -> Vec3 {
        let core = (self.opening.half_size.truncate() - self.height.abs()).max(Vec2::ZERO);
        let aim = self.opening.to_world(self.foot.clamp(-core, core).extend(0.0));
        (aim - self.point).normalize_or(-self.heading * self.opening.axes[2])
    }

    /// 0 for a distant opening, and 1 within it. It is squared so that even a glass wall stays directional until the
    /// listener is right at it.
    pub fn spread(&self) -> f32 {
        (self.in_view * self.in_view).min(1.0)
    }
}
