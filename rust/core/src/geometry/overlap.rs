//! Estimates by sampling how much volume and surface is left when overlapping shapes are joined.

use glam::{Vec2, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::shape::Triangle;

/// The number of samples for each shape.
const SAMPLES: usize = 256;
/// Shapes that come this close share a face.
pub(super) const TOUCHING_METERS: f32 = 0.02;

/// One shape of a union, in world space.
pub(super) trait Member {
    fn contains(&self, point: Vec3) -> bool;
    fn bounds(&self) -> Aabb;
    fn triangles(&self) -> impl Iterator<Item = Triangle>;
    fn volume(&self) -> f32;
}

/// The union's volume and surface area, each as a share of the sum over its members.
pub(super) fn kept_shares(members: &[impl Member]) -> [f32; 2] {
    if members.len() < 2 {
        return [1.0; 2];
    }
    let (mut volume, mut surface) = (Mean::default(), Mean::default());
    for member in members {
        let (bounds, mut own) = (member.bounds(), Mean::default());
        let reach = bounds.loosened(2.0 * TOUCHING_METERS);
        let near: Vec<_> = members.iter().filter(|other| other.bounds().intersects(&reach)).collect();
        let holders = |point: Vec3| near.iter().filter(|other| other.contains(point)).count() as f32;
        let points = (0..SAMPLES).map(|index| bounds.mins + bounds.extents() * in_cube(index));
        points.filter(|&point| member.contains(point)).for_each(|point| own.add(holders(point).recip(), 1.0));
        volume.add(own.get(), member.volume());

        let whole: f32 = member.triangles().map(|triangle| triangle.area()).sum();
        for triangle in member.triangles() {
            let count = (SAMPLES as f32 * triangle.area() / whole).ceil();
            let step = triangle.normal().unwrap_or_default() * TOUCHING_METERS;
            for point in (0..count as usize).map(|index| in_triangle(&triangle, in_cube(index).truncate())) {
                // A face that several shapes have in common counts once, and one with the zone on both sides not at
                // all.
                let sides = [holders(point + step), holders(point - step)];
                let counts = if sides[0].min(sides[1]) > 0.0 { 0.0 } else { sides[0].max(sides[1]).max(1.0).recip() };
                surface.add(counts, triangle.area() / count);
            }
        }
    }
    [volume.get(), surface.get()]
}

#[derive(Default)]
struct Mean {
    sum: f32,
    weight: f32,
}

impl Mean {
    fn add(&mut self, value: f32, weight: f32) {
        (self.sum, self.weight) = (self.sum + value * weight, self.weight + weight);
    }

    fn get(&self) -> f32 {
        if self.weight > 0.0 { self.sum / self.weight } else { 1.0 }
    }
}

/// A sequence that fills the unit cube evenly, from the powers of the root of x⁴ = x + 1.
pub(super) fn in_cube(index: usize) -> Vec3 {
    (Vec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * index as f32 + 0.4).fract()
}

pub(super) fn in_triangle(triangle: &Triangle, square: Vec2) -> Vec3 {
    let shares = if square.element_sum() > 1.0 { 1.0 - square } else { square };
    triangle.a + (triangle.b - triangle.a) * shares.x + (triangle.c - triangle.a) * shares.y
}
