//! One of a zone's shapes, as it stands in the world.

use glam::{Affine3A, Mat3A, Vec3};
use ordered_float::OrderedFloat;
use parry3d::bounding_volume::Aabb;
use parry3d::query::PointQuery;
use parry3d::shape::Triangle;

use super::overlap::Member;
use super::plane::Plane;
use super::points::{is_usable_point, is_usable_transform};
use super::shape::{Shape, Solid, encloses, outline_area};

/// A point that is further than this outside a shape's bounds is not tested against the shape.
const BOUNDS_MARGIN_METERS: f32 = 0.1;

#[derive(Clone, Debug)]
pub(super) struct PlacedShape {
    solid: Solid,
    to_zone: Affine3A,
    to_world: Affine3A,
    to_local: Affine3A,
    pub bounds: Aabb,
}

impl PlacedShape {
    /// `None` if the shape encloses nothing. It has no bounds until it is placed.
    pub fn new(shape: &Shape, to_zone: Affine3A) -> Option<Self> {
        let (solid, bounds) = (Solid::of(shape)?, Aabb::new_invalid());
        Some(Self { solid, to_zone, to_world: to_zone, to_local: to_zone, bounds })
    }

    /// Returns whether the part is usable there.
    pub fn place(&mut self, zone_transform: Affine3A) -> bool {
        self.to_world = zone_transform * self.to_zone;
        self.to_local = self.to_world.inverse();
        self.bounds = match self.solid.extent_by_formula() {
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
    pub fn surface_area(&self) -> f32 {
        let matrix = self.to_world.matrix3;
        let sides =
            self.solid.triangles.iter().map(|&[a, b, c]| (matrix * (b - a)).cross(matrix * (c - a)).length() / 2.0);
        let end = self.solid.ends().map_or(0.0, |(outline, _)| outline_area(outline));
        sides.sum::<f32>() + 2.0 * end * matrix.x_axis.cross(matrix.y_axis).length()
    }

    pub fn is_convex(&self) -> bool {
        self.solid.ends().is_none()
    }

    /// The lengths in the world of the sides of the box round it, in its own space.
    pub fn sides(&self) -> Vec3 {
        let matrix = self.to_world.matrix3;
        self.solid.bounds.extents() * Vec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length())
    }

    /// The point that is at these shares of the way along the sides of that box.
    pub fn point_at(&self, shares: Vec3) -> Vec3 {
        self.to_world.transform_point3(self.solid.bounds.mins + self.solid.bounds.extents() * shares)
    }

    /// Visits each stretch of a line that is inside it, as the shares of the line at which that starts and ends.
    pub fn for_each_span(&self, line: [Vec3; 2], visit: impl FnMut([f32; 2])) {
        self.solid.for_each_span(line.map(|end| self.to_local.transform_point3(end)), visit);
    }

    /// Visits the planes of its faces. A curved side gives the two that touch it in line with `near`.
    pub fn for_each_face(&self, near: Vec3, mut visit: impl FnMut(Plane)) {
        self.solid.for_each_face(self.to_local.transform_point3(near), |plane| {
            let normal = self.to_local.matrix3.transpose() * plane.truncate();
            let point = self.to_world.transform_point3(plane.truncate() * -plane.w);
            visit(Plane { point, normal: -normal.normalize_or_zero() });
        });
    }

    /// Works in world space: under uneven scale, the nearest face in local space is the wrong one.
    pub fn closest_surface_point(&self, point: Vec3) -> Vec3 {
        if keeps_angles(self.to_world.matrix3)
            && let Some(local) = self.solid.closest_by_formula(self.to_local.transform_point3(point))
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
