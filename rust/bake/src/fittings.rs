//! Recognises the window panes and door leaves that belong in an opening.

use glam::{Vec2, Vec3};
use ordered_float::OrderedFloat;
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::Triangle;

use crate::plan::Opening;
use crate::slab::Slab;

/// An open leaf stays this close to its opening, whether it swings, slides or rises.
const BESIDE_METERS: f32 = 0.35;
/// The share of an opening that one leaf or pane may fill. A divided window has many.
const LEAST_FILLED: f32 = 0.05;
/// The range of a leaf's width and height, as multiples of its opening's. It allows for double doors and sashes.
const SIZE_RATIOS: [f32; 2] = [0.2, 1.5];
/// The least area of an open leaf, as a share of its opening's.
const LEAST_AREA: f32 = 0.2;
const THIN_METERS: f32 = 0.25;

/// An object that may be a door leaf or a window pane.
pub struct Fitting {
    faces: Vec<[Vec3; 3]>,
    bounds: Aabb,
    slab: Option<Slab>,
}

impl Fitting {
    /// Returns `None` if there are no faces.
    pub fn new(faces: Vec<[Vec3; 3]>) -> Option<Self> {
        let bounds = (!faces.is_empty()).then(|| Aabb::from_points(faces.as_flattened().iter().copied()))?;
        Some(Self { slab: Slab::around(&faces), faces, bounds })
    }

    /// The fraction of an opening that the object blocks.
    pub fn share_filled(&self, opening: &Opening) -> f32 {
        let (size, through) = (opening.portal_size(), opening.rotation * Vec3::Z);
        let is_blocked = |&index: &usize| {
            let across = (Vec2::new((index % 6) as f32, (index / 6) as f32) + 0.5) / 6.0 - 0.5;
            let ray = Ray::new(opening.center + opening.rotation * (across.extend(-0.5) * size), through);
            self.faces.iter().any(|&face| Triangle::from(face).intersects_local_ray(&ray, size.z))
        };
        if self.is_at(opening) { (0..36).filter(is_blocked).count() as f32 / 36.0 } else { 0.0 }
    }

    /// Whether the object is flat, and either stands in the opening or stands beside it and has the size to shut it. A
    /// crate in a doorway is too thick.
    pub fn is_leaf_of(&self, opening: &Opening) -> bool {
        self.slab.is_some_and(|slab| {
            let sorted = |size: Vec3| Vec2::new(size.x.min(size.y), size.x.max(size.y));
            let ratios = sorted(slab.size) / sorted(opening.size);
            let fits = ratios.min_element() >= SIZE_RATIOS[0] && ratios.element_product() >= LEAST_AREA;
            ratios.max_element() <= SIZE_RATIOS[1] && fits && self.is_at(opening)
                || self.share_filled(opening) >= LEAST_FILLED
        })
    }

    /// The opening that the object fills most, or else the nearest that it is at.
    pub fn best_of<'a>(&self, openings: &'a [Opening]) -> Option<&'a Opening> {
        let rank = |it: &&Opening| [self.share_filled(it), -it.center.distance(self.bounds.center())].map(OrderedFloat);
        openings.iter().filter(|opening| self.is_at(opening)).max_by_key(rank)
    }

    /// Whether the object is flat, and thinner than a person or a piece of furniture.
    pub fn is_thin(&self) -> bool {
        self.slab.is_some_and(|slab| slab.size.z <= THIN_METERS)
    }

    /// Whether the object is in an opening or next to it, whatever its shape.
    pub fn is_at(&self, opening: &Opening) -> bool {
        let reach = opening.size / 2.0 + BESIDE_METERS;
        self.bounds.intersects(&Aabb::from_half_extents(opening.center, Vec3::splat(reach.length())))
            && Aabb::from_points(self.faces.as_flattened().iter().map(|&corner| opening.to_local(corner)))
                .intersects(&Aabb::from_half_extents(Vec3::ZERO, reach))
    }
}
