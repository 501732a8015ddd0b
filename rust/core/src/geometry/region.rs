//! A zone's shapes as they stand in the world: moved, turned and scaled.

use glam::{Affine3A, Vec3};
use ordered_float::OrderedFloat;
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::custom_shape::CustomShape;
use super::overlap::{Member, kept_shares};
use super::placed_shape::PlacedShape;
use super::plane::Plane;
use super::points::is_usable_point;
use super::shape::Shape;

/// A face is a part of the surface where the region is this far in front of it, and not this far behind.
const SKIN_METERS: f32 = 0.05;
/// Turning a region changes its computed volume by less than this share.
const ROUNDING: f32 = 1e-5;

/// The union of a zone's usable shapes.
#[derive(Clone, Debug)]
pub struct Region {
    pub(super) parts: Vec<PlacedShape>,
    custom: Option<CustomShape>,
    whole: bool,
    bounds: Option<Aabb>,
    /// The volume and the surface area are summed over the shapes, with no regard to overlap.
    volume: f32,
    surface_area: f32,
    /// The shares of the summed volume and area that are left once overlaps are counted only once.
    kept: [f32; 2],
}

impl Region {
    /// Joins shapes, each with its transform into the space that `transform` places in the world. Shapes that enclose
    /// nothing are left out.
    pub(crate) fn new(shapes: &[(Shape, Affine3A)], transform: Affine3A, custom: Option<CustomShape>) -> Self {
        let parts: Vec<_> = shapes.iter().filter_map(|(shape, to_zone)| PlacedShape::new(shape, *to_zone)).collect();
        let whole = parts.len() == shapes.len();
        let mut region =
            Self { parts, custom: None, whole, bounds: None, volume: 0.0, surface_area: 0.0, kept: [1.0; 2] };
        region.place(transform, custom);
        region.kept = kept_shares(&region.parts);
        region
    }

    /// Moves the region without rebuilding its shapes.
    pub(crate) fn place(&mut self, transform: Affine3A, custom: Option<CustomShape>) {
        self.custom = custom;
        let count = self.parts.len();
        self.parts.retain_mut(|part| part.place(transform));
        self.whole &= self.parts.len() == count;
        self.bounds = self.parts.iter().map(PlacedShape::bounds).reduce(|a, b| a.merged(&b));
        // The area is slow to measure, and only a change of scale alters it.
        let volume = self.parts.iter().map(PlacedShape::volume).sum::<f32>();
        if (volume - self.volume).abs() > ROUNDING * volume {
            (self.volume, self.surface_area) = (volume, self.parts.iter().map(PlacedShape::surface_area).sum());
        }
    }

    /// Whether no shape had to be left out.
    pub fn is_whole(&self) -> bool {
        self.whole
    }

    /// Whether no shape is usable.
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether the point is in any shape.
    pub fn contains(&self, point: Vec3) -> bool {
        match &self.custom {
            Some(custom) => custom.0.contains(point),
            None => self.parts.iter().any(|part| part.contains(point)),
        }
    }

    /// 0 outside and at the surface, rising to 1 at `fade_meters` inside the deepest shape.
    pub fn membership(&self, point: Vec3, fade_meters: f32) -> f32 {
        if !self.contains(point) {
            0.0
        } else if fade_meters > 0.0 {
            self.closest_surface_point(point).map_or(1.0, |surface| (surface.distance(point) / fade_meters).min(1.0))
        } else {
            1.0
        }
    }

    /// The nearest point on the surface. From inside, it is on the shape that holds the point most deeply.
    pub fn closest_surface_point(&self, point: Vec3) -> Option<Vec3> {
        if let Some(custom) = &self.custom {
            return custom.0.closest_surface_point(point).filter(|&surface| is_usable_point(surface));
        }
        let on = |part: &PlacedShape| part.closest_surface_point(point);
        let distance = |surface: &Vec3| OrderedFloat(surface.distance(point));
        let deepest = self.parts.iter().filter(|part| part.contains(point)).map(on).max_by_key(distance);
        deepest.or_else(|| {
            // No shape is nearer than its bounds, so most need not be measured.
            let least = |part: &PlacedShape| distance(&point.clamp(part.bounds.mins, part.bounds.maxs));
            let first = on(self.parts.iter().min_by_key(|part| least(part))?);
            let nearer = |best: Vec3, part: &PlacedShape| match least(part) < distance(&best) {
                true => std::cmp::min_by_key(best, on(part), distance),
                false => best,
            };
            Some(if self.parts.len() == 1 { first } else { self.parts.iter().fold(first, nearer) })
        })
    }

    /// The distance to the region, which is 0 inside it.
    pub(crate) fn distance(&self, point: Vec3) -> f32 {
        if self.contains(point) {
            return 0.0;
        }
        let surface =
            self.closest_surface_point(point).or(self.bounds.map(|bounds| point.clamp(bounds.mins, bounds.maxs)));
        surface.map_or(f32::INFINITY, |surface| surface.distance(point))
    }

    /// The box around it, or `None` if it is empty.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    /// The volume in cubic metres.
    pub fn volume(&self) -> f32 {
        self.volume * self.kept[0]
    }

    pub(crate) fn surface_area(&self) -> f32 {
        self.surface_area * self.kept[1]
    }

    /// The mean distance that sound travels in it between two reflections.
    pub(crate) fn mean_free_path(&self) -> f32 {
        4.0 * self.volume().max(1e-6) / self.surface_area().max(1e-3)
    }

    /// The sides of a box that has the same volume, surface and thickness, from the shortest to the longest. A corridor
    /// that turns corners gives the box that it would be if it were straight.
    pub(crate) fn proportions(&self) -> Vec3 {
        let largest = self.parts.iter().max_by_key(|part| OrderedFloat(part.volume()));
        let volume = self.volume().max(1e-6);
        let thickness = largest.map_or(1.0, |part| part.sides().min_element()).min(volume.cbrt());
        let area = volume / thickness;
        let mean = ((self.surface_area() / 2.0 - area) / (2.0 * thickness)).max(area.sqrt());
        let length = mean + (mean * mean - area).max(0.0).sqrt();
        Vec3::new(thickness.min(area / length), thickness.max(area / length), length)
    }

    /// Visits each point of its surface that would reflect sound between two others as a mirror does. Each comes as a
    /// plane through that point, with its normal inwards.
    pub(crate) fn for_each_mirror(&self, ends: [Vec3; 2], mut visit: impl FnMut(Plane)) {
        for part in &self.parts {
            part.for_each_face(ends[0].midpoint(ends[1]), |face| {
                let Some(point) = face.mirror_point(ends) else { return };
                if part.contains(point + face.normal * SKIN_METERS) && !self.contains(point - face.normal * SKIN_METERS)
                {
                    visit(Plane { point, ..face });
                }
            });
        }
    }

    /// A point well inside it.
    pub(crate) fn middle(&self) -> Option<Vec3> {
        let largest = self.parts.iter().max_by_key(|it| OrderedFloat(it.volume()))?.bounds();
        let grid = (0..27).map(|index| Vec3::new((index % 3) as f32, (index / 3 % 3) as f32, (index / 9) as f32) - 1.0);
        let mut points =
            [Vec3::ZERO].into_iter().chain(grid).map(|step| largest.center() + largest.extents() * step / 3.0);
        points.find(|&point| self.contains(point))
    }

    /// Orders by volume, coarsely enough that rounding cannot swap two equal rooms as they turn.
    pub(crate) fn size_class(&self) -> i32 {
        (self.volume.ln() * 1000.0).round() as i32
    }
}
