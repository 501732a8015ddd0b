//! The two ways in which reverb gets from one room to another.

use std::f32::consts::TAU;

use glam::Vec3;

use crate::geometry::Patch;
use crate::paths::{Crossing, Endpoint, OpeningView};
use crate::scene::Scene;

#[derive(Clone, Copy)]
pub(super) enum Passage {
    Portal(Crossing),
    /// A wall that transmits, or a further piece of a long portal.
    Surface(Patch),
}

impl Passage {
    pub fn center(self, scene: &Scene) -> Vec3 {
        match self {
            Self::Portal(crossing) => scene.portals[crossing.portal()].opening.center,
            Self::Surface(wall) => wall.center,
        }
    }

    pub fn nearest_point(self, scene: &Scene, point: Vec3) -> Vec3 {
        match self {
            Self::Portal(crossing) => scene.portals[crossing.portal()].opening.nearest_point(point),
            Self::Surface(wall) => wall.center,
        }
    }

    pub fn crossing(self) -> Option<Crossing> {
        if let Self::Portal(crossing) = self { Some(crossing) } else { None }
    }

    /// The direction to it from an endpoint. Its length falls from 1 to 0 as the passage fills the view.
    pub fn focus_from(self, scene: &Scene, endpoint: &Endpoint) -> Vec3 {
        match self {
            Self::Portal(crossing) => {
                let in_doorway = endpoint.doorway.is_some_and(|doorway| doorway.portal == crossing.portal());
                let opening = &scene.portals[crossing.portal()].opening;
                let view = OpeningView::of(opening, crossing, endpoint.position, in_doorway);
                view.direction() * (1.0 - view.spread())
            }
            Self::Surface(Patch { area, center, .. }) => {
                let offset = center - endpoint.position;
                // A whole wall fills half of all directions, even for a listener who leans on it.
                offset.normalize_or_zero() * (1.0 - 0.5 * coverage(area, offset.length_squared()))
            }
        }
    }
}

/// The share of a hemisphere that a surface fills, when it faces a point at some distance.
pub(super) fn coverage(area: f32, square_meters: f32) -> f32 {
    area / (area + TAU * square_meters).max(f32::MIN_POSITIVE)
}
