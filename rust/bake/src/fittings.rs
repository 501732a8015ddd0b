//! Recognises the window pane or door leaf that belongs in an opening.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{Vec2, Vec3};
use ordered_float::OrderedFloat;
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::Triangle;

use crate::plan::Opening;

/// The maximum thickness of a door leaf, including its handles.
const THICKEST_LEAF_METERS: f32 = 0.4;
/// The maximum distance of a hinge from the side of its opening, and from the edge of its leaf.
const HINGE_METERS: f32 = 0.3;
/// The fraction of an opening that a leaf must fill. It is under a half, to allow for one leaf of a double door.
const LEAST_FILLED: f32 = 0.35;

/// An object that may be a door leaf or a window pane. The host leaves it out of the bake, so that the opening behind
/// it is found.
pub struct Fitting {
    faces: Vec<[Vec3; 3]>,
    bounds: Aabb,
}

/// The rotations about a vertical hinge that shut and open a leaf, relative to its current pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Swing {
    /// The rotation that shuts the leaf, in radians.
    pub to_shut: f32,
    /// The rotation that opens the leaf, in radians.
    pub to_open: f32,
}

impl Swing {
    /// The swing of a leaf that is currently shut.
    pub const FROM_SHUT: Self = Self { to_shut: 0.0, to_open: FRAC_PI_2 };
}

impl Fitting {
    /// Returns `None` if there are no faces.
    pub fn new(faces: Vec<[Vec3; 3]>) -> Option<Self> {
        let bounds = (!faces.is_empty()).then(|| Aabb::from_points(faces.as_flattened().iter().copied()))?;
        Some(Self { faces, bounds })
    }

    /// The fraction of an opening that the object blocks, or `None` if that is too little for a door leaf.
    pub fn share_filled(&self, opening: &Opening) -> Option<f32> {
        let (size, through) = (opening.portal_size(), opening.rotation * Vec3::Z);
        let is_blocked = |&index: &usize| {
            let across = (Vec2::new((index % 6) as f32, (index / 6) as f32) + 0.5) / 6.0 - 0.5;
            let ray = Ray::new(opening.center + opening.rotation * (across.extend(-0.5) * size), through);
            self.faces.iter().any(|&face| Triangle::from(face).intersects_local_ray(&ray, size.z))
        };
        let share = self.is_near(opening).then(|| (0..36).filter(is_blocked).count() as f32 / 36.0);
        share.filter(|&share| share >= LEAST_FILLED)
    }

    /// Whether the object is thin and blocks the opening in its current pose. A crate in a doorway is too thick.
    pub fn is_shut_leaf(&self, opening: &Opening) -> bool {
        self.share_filled(opening).is_some() && {
            let [low, high] = self.span(opening.rotation * Vec3::Z, opening.center);
            high - low <= THICKEST_LEAF_METERS
        }
    }

    /// How the object swings. Returns `None` unless it is an upright leaf with one edge at `hinge`, and the hinge is at
    /// a side of the opening.
    pub fn swing(&self, hinge: Vec3, opening: &Opening) -> Option<Swing> {
        let (local, across) = (opening.to_local(hinge), opening.rotation * Vec3::X);
        let from_jamb =
            Vec2::new(local.x.abs() - opening.size.x / 2.0, (local.z.abs() - opening.size.z / 2.0).max(0.0));
        if !self.is_near(opening) || from_jamb.length() > HINGE_METERS || (opening.rotation * Vec3::Y).y < 0.98 {
            return None;
        }
        let shut = across * -local.x.signum();
        let turned = |degrees: i32| (degrees as f32).to_radians();
        let along = |degrees: i32| glam::Quat::from_rotation_y(turned(degrees)) * shut;
        let thickness = |degrees: i32| {
            let [low, high] = self.span(along(degrees).cross(Vec3::Y), hinge);
            high - low
        };
        let flat = (-90..90).min_by_key(|&degrees| OrderedFloat(thickness(degrees)))?;
        let points_away = along(flat).dot(self.bounds.center() - hinge) < 0.0;
        let angle = if points_away { flat - 180 * flat.signum() } else { flat };
        let ([edge, width], [bottom, top]) = (self.span(along(angle), hinge), self.span(Vec3::Y, opening.center));
        let half = opening.size.y / 2.0;
        let fits = thickness(flat) <= THICKEST_LEAF_METERS
            && edge.abs() <= HINGE_METERS
            && (LEAST_FILLED..1.4).contains(&(width / opening.size.x))
            && top.min(half) - bottom.max(-half) > half;
        let to_shut = -turned(angle);
        fits.then_some(Swing { to_shut, to_open: if to_shut.abs() > FRAC_PI_4 { 0.0 } else { to_shut + FRAC_PI_2 } })
    }

    fn is_near(&self, opening: &Opening) -> bool {
        self.bounds
            .intersects(&Aabb::from_half_extents(opening.center, Vec3::splat(opening.portal_size().length() / 2.0)))
    }

    /// The lowest and highest coordinate of the object along a direction, measured from the point `from`.
    fn span(&self, direction: Vec3, from: Vec3) -> [f32; 2] {
        let depths = self.faces.as_flattened().iter().map(|&corner| direction.dot(corner - from));
        depths.fold([f32::MAX, f32::MIN], |[low, high], depth| [low.min(depth), high.max(depth)])
    }
}
