//! Spatial queries on a level's triangles, through a bounding volume hierarchy.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};
use std::ops::Range;

use glam::{EulerRot, Quat, Vec3};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::Triangle;

use crate::level::Face;

pub(crate) struct Surfaces {
    faces: Vec<Face>,
    tree: Bvh,
}

impl Surfaces {
    /// The faces must be in the order of their parts.
    pub fn of(faces: Vec<Face>) -> Self {
        let bounds = faces.iter().map(|face| Aabb::from_points(face.corners)).enumerate();
        Self { tree: Bvh::from_iter(BvhBuildStrategy::Binned, bounds), faces }
    }

    /// The same surfaces, less those of the parts that are unwanted.
    pub fn without(mut self, is_unwanted: impl Fn(usize) -> bool) -> Self {
        let count = self.faces.len();
        self.faces.retain(|face| !is_unwanted(face.part as usize));
        if self.faces.len() == count { self } else { Self::of(self.faces) }
    }

    pub fn faces(&self) -> &[Face] {
        &self.faces
    }

    pub fn into_faces(self) -> Vec<Face> {
        self.faces
    }

    pub fn of_parts(&self, parts: &Range<usize>) -> &[Face] {
        let [start, end] =
            [parts.start, parts.end].map(|part| self.faces.partition_point(|it| (it.part as usize) < part));
        &self.faces[start..end]
    }

    /// Visits the faces whose bounds intersect a box.
    pub fn in_box(&self, center: Vec3, half_size: Vec3, mut visit: impl FnMut(&Face)) {
        let bounds = Aabb::from_half_extents(center, half_size);
        self.tree.intersect_aabb(&bounds).for_each(|index| visit(&self.faces[index as usize]));
    }

    /// Visits the faces within `radius` of a point, each with the vector from the face to the point.
    pub fn around(&self, point: Vec3, radius: f32, mut visit: impl FnMut(&Face, Vec3)) {
        self.in_box(point, Vec3::splat(radius), |face| {
            let offset = face.offset_to(point);
            if offset.length() <= radius {
                visit(face, offset);
            }
        });
    }

    /// The nearest face within `radius` of a point, and the vector from the face to the point.
    pub fn nearest(&self, point: Vec3, radius: f32) -> Option<(Face, Vec3)> {
        let mut nearest: Option<(Face, Vec3)> = None;
        self.around(point, radius, |face, offset| {
            if nearest.is_none_or(|(_, best)| offset.length_squared() < best.length_squared()) {
                nearest = Some((*face, offset));
            }
        });
        nearest
    }

    /// Whether any face is within `radius` of a point.
    pub fn is_within(&self, point: Vec3, radius: f32) -> bool {
        let bounds = Aabb::from_half_extents(point, Vec3::splat(radius));
        self.tree.intersect_aabb(&bounds).any(|index| self.faces[index as usize].offset_to(point).length() <= radius)
    }

    /// Whether one part surrounds a point with the backs of its faces: a ray in any direction leaves that part more
    /// often than it enters it.
    pub fn is_inside_a_part(&self, point: Vec3) -> bool {
        // The rays are turned off the axes, so that they do not run along the edges of faces.
        let turn = Quat::from_euler(EulerRot::YXZ, 0.113, 0.071, 0.047);
        let parts_left = |direction: Vec3| {
            let (ray, mut exits) = (Ray::new(point, turn * direction), BTreeMap::<u32, i32>::new());
            for index in self.tree.leaves(|node| node.aabb().intersects_local_ray(&ray, f32::MAX)) {
                let face = &self.faces[index as usize];
                if Triangle::from(face.corners).intersects_local_ray(&ray, f32::MAX) {
                    *exits.entry(face.part).or_default() += face.normal.dot(ray.dir).signum() as i32;
                }
            }
            exits.into_iter().filter(|&(_, count)| count > 0).map(|(part, _)| part).collect::<BTreeSet<_>>()
        };
        let directions = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        directions.map(parts_left).reduce(|a, b| &a & &b).is_some_and(|parts| !parts.is_empty())
    }

    /// Casts a ray along a unit vector, and returns the distance to the first face within `limit`.
    pub fn cast(&self, from: Vec3, direction: Vec3, limit: f32) -> Option<f32> {
        self.cast_at(from, direction, limit, |_| true)
    }

    /// As [`Self::cast`], passing through the faces that do not count.
    pub fn cast_at(&self, from: Vec3, direction: Vec3, limit: f32, counts: impl Fn(&Face) -> bool) -> Option<f32> {
        self.hit(from, direction, limit, counts).map(|(_, distance)| distance)
    }

    /// As [`Self::cast_at`], with the face that is hit.
    pub fn hit(&self, from: Vec3, direction: Vec3, limit: f32, counts: impl Fn(&Face) -> bool) -> Option<(&Face, f32)> {
        let ray = Ray::new(from, direction);
        let hit = |index: u32, limit: f32| {
            let face = &self.faces[index as usize];
            Triangle::from(face.corners).cast_local_ray(&ray, limit, true).filter(|_| counts(face))
        };
        self.tree.cast_ray(&ray, limit, hit).map(|(index, distance)| (&self.faces[index as usize], distance))
    }
}

/// The rotation about Y, within ±45°, that aligns the X and Z axes with the largest number of the given unit vectors.
/// Given the normals of a room's walls, this is the orientation of the room.
pub(crate) fn dominant_yaw(directions: impl Iterator<Item = Vec3>) -> f32 {
    let wrap = |angle: f32| (angle + FRAC_PI_4).rem_euclid(FRAC_PI_2) - FRAC_PI_4;
    let yaws: Vec<_> = directions
        .filter(|direction| direction.with_y(0.0).length() > 0.9)
        .map(|direction| wrap(direction.x.atan2(direction.z)))
        .collect();
    let votes = |&yaw: &f32| yaws.iter().filter(|&&other| wrap(other - yaw).abs() < 0.005).count();
    yaws.iter().copied().step_by(yaws.len().div_ceil(50).max(1)).max_by_key(votes).unwrap_or(0.0)
}
