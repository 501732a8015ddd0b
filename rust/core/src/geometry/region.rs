//! A zone's shapes as they stand in the world: moved, turned and scaled.

use glam::{Affine3A, Mat3A, Vec3};
use ordered_float::OrderedFloat;
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::query::PointQuery;
use parry3d::shape::Triangle;

use super::custom_shape::CustomShape;
use super::overlap::{Member, kept_shares};
use super::points::{is_usable_point, is_usable_transform};
use super::shape::{Shape, Solid, encloses, outline_area};

/// A point that is further than this outside a shape's bounds is not tested against the shape.
const BOUNDS_MARGIN_METERS: f32 = 0.1;

/// The union of a zone's usable shapes.
#[derive(Clone, Debug)]
pub struct Region {
    parts: Vec<PlacedShape>,
    custom: Option<CustomShape>,
    whole: bool,
    bounds: Option<Aabb>,
    /// The volume and the surface area are summed over the shapes, with no regard to overlap.
    volume: f32,
    surface_area: f32,
    /// The shares of the summed volume and area that are left once overlaps are counted only once.
    kept: [f32; 2],
}

#[derive(Clone, Debug)]
struct PlacedShape {
    solid: Solid,
    to_zone: Affine3A,
    to_world: Affine3A,
    to_local: Affine3A,
    bounds: Aabb,
}

impl Region {
    /// Joins shapes, each with its transform into the space that `transform` places in the world. Shapes that enclose
    /// nothing are left out.
    pub(crate) fn new(shapes: &[(Shape, Affine3A)], transform: Affine3A, custom: Option<CustomShape>) -> Self {
        let parts: Vec<_> = shapes
            .iter()
            .filter_map(|&(ref shape, to_zone)| {
                let (solid, bounds) = (Solid::of(shape)?, Aabb::new_invalid());
                Some(PlacedShape { solid, to_zone, to_world: to_zone, to_local: to_zone, bounds })
            })
            .collect();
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
        self.volume = self.parts.iter().map(PlacedShape::volume).sum();
        self.surface_area = self.parts.iter().map(PlacedShape::surface_area).sum();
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

impl PlacedShape {
    /// Returns whether the part is usable there.
    fn place(&mut self, zone_transform: Affine3A) -> bool {
        self.to_world = zone_transform * self.to_zone;
        self.to_local = self.to_world.inverse();
        self.bounds = match self.solid.curve_extent() {
            Some(extent) => {
                Aabb::from_half_extents(self.to_world.translation.into(), self.to_world.matrix3.abs() * extent)
            }
            None => Aabb::from_points(self.triangles().flat_map(|triangle| *triangle.vertices())),
        };
        is_usable_transform(self.to_world) && is_usable_point(self.bounds.extents())
    }
}

impl Member for PlacedShape {
    fn contains(&self, point: Vec3) -> bool {
        let outside = (self.bounds.mins - point).max(point - self.bounds.maxs);
        outside.max_element() <= BOUNDS_MARGIN_METERS && self.solid.contains(self.to_local.transform_point3(point))
    }

    fn triangles(&self) -> impl Iterator<Item = Triangle> {
        self.solid.triangles.iter().map(|corners| corners.map(|corner| self.to_world.transform_point3(corner)).into())
    }

    fn bounds(&self) -> Aabb {
        self.bounds
    }

    fn volume(&self) -> f32 {
        self.solid.volume * self.to_world.matrix3.determinant().abs()
    }
}

impl PlacedShape {
    fn surface_area(&self) -> f32 {
        let matrix = self.to_world.matrix3;
        let sides =
            self.solid.triangles.iter().map(|&[a, b, c]| (matrix * (b - a)).cross(matrix * (c - a)).length() / 2.0);
        let end = self.solid.ends().map_or(0.0, |(outline, _)| outline_area(outline));
        sides.sum::<f32>() + 2.0 * end * matrix.x_axis.cross(matrix.y_axis).length()
    }

    /// Works in world space: under uneven scale, the nearest face in local space is the wrong one.
    fn closest_surface_point(&self, point: Vec3) -> Vec3 {
        if keeps_angles(self.to_world.matrix3)
            && let Some(local) = self.solid.closest_on_curve(self.to_local.transform_point3(point))
        {
            return self.to_world.transform_point3(local);
        }
        let on_sides = self.triangles().map(|triangle| triangle.project_local_point(point, false).point);
        let on_ends = [-1.0, 1.0].into_iter().filter_map(|sign| {
            let (outline, half_depth) = self.solid.ends()?;
            let normal = Vec3::from(self.to_world.matrix3.x_axis.cross(self.to_world.matrix3.y_axis)).normalize();
            let origin = self.to_world.transform_point3(Vec3::Z * sign * half_depth);
            let foot = point - normal * normal.dot(point - origin);
            encloses(outline, self.to_local.transform_point3(foot).truncate()).then_some(foot)
        });
        on_sides
            .chain(on_ends)
            .filter(|surface| surface.is_finite())
            .min_by_key(|it| OrderedFloat(it.distance_squared(point)))
            .unwrap_or(point)
    }
}

fn keeps_angles(matrix: Mat3A) -> bool {
    let metric = matrix.transpose() * matrix;
    metric.abs_diff_eq(Mat3A::IDENTITY * metric.x_axis.x, 1e-4 * metric.x_axis.x)
}
