//! Clips a convex solid down to a room's air, along the room's walls where possible.

use glam::{Quat, Vec3};
use ordered_float::OrderedFloat;

use super::point_cloud::PointCloud;
use super::polytope::{HalfSpace, Polytope};
use crate::surfaces::Surfaces;

const MOST_SIDES: usize = 40;

/// A plane to clip by.
struct Cut {
    plane: HalfSpace,
    /// Multiplies the cut's score, to favour the planes that give simple shapes.
    weight: f32,
}

/// Points and planes are in the room's local space, which `rotation` and `center` define.
pub(super) struct Clipper<'a> {
    pub surfaces: &'a Surfaces,
    pub cell: f32,
    pub rotation: Quat,
    pub center: Vec3,
}

impl Clipper<'_> {
    pub fn to_local(&self, point: Vec3) -> Vec3 {
        self.rotation.inverse() * (point - self.center)
    }

    fn to_level(&self, point: Vec3) -> Vec3 {
        self.center + self.rotation * point
    }

    /// Converts a plane in the level's space to a local half-space, on the side that `offset` points to.
    pub fn side_of(&self, point: Vec3, normal: Vec3, offset: Vec3) -> HalfSpace {
        let normal = self.rotation.inverse() * normal * -normal.dot(offset).signum();
        HalfSpace { normal, offset: normal.dot(self.to_local(point)) }
    }

    /// Clips `piece` until it contains no `foreign` point, starting with those nearest to `seed`. Each cut uses the
    /// plane that keeps the most `wanted` points.
    pub fn clip(&self, mut piece: Polytope, seed: Vec3, mut foreign: Vec<Vec3>, mut wanted: Vec<Vec3>) -> Polytope {
        // The bits of floats that are not negative are in the same order as their values, and compare faster.
        while let Some(&nearest) = foreign.iter().min_by_key(|point| point.distance_squared(seed).to_bits()) {
            let point = self.to_level(nearest);
            let depth = self.surfaces.nearest(point, 1.0 + self.cell).map_or(0.0, |(_, offset)| offset.length());
            // For a point deep inside a solid, the cut is moved back towards the surface of that solid.
            let gap = if depth > 2.0 * self.cell { depth.min(seed.distance(nearest) / 2.0) } else { self.cell / 2.0 };
            let before = |normal: Vec3| HalfSpace { normal, offset: normal.dot(nearest) - gap };
            // Cuts along walls are preferred, and so are cuts along the room's axes, which keep the shape a box.
            let mut cuts: Vec<_> =
                piece.0[..6].iter().map(|side| Cut { plane: before(side.normal), weight: 1.3 }).collect();
            self.surfaces.around(
                point,
                (2.0 * depth + self.cell).clamp(2.0 * self.cell, 1.0 + 2.0 * self.cell),
                |face, offset| {
                    let height = face.normal.dot(offset);
                    let normal = self.rotation.inverse() * face.normal * height.signum();
                    let known = piece.0.iter().position(|side| side.normal.dot(normal) > 0.9999);
                    let normal = known.map_or(normal, |side| piece.0[side].normal);
                    let weight = if known.is_some_and(|side| side < 6) { 1.5 } else { 1.4 };
                    let plane = HalfSpace { normal, offset: normal.dot(nearest) - height.abs() };
                    if !cuts[6..].iter().any(|cut| cut.plane.is_like(&plane)) {
                        cuts.push(Cut { plane, weight });
                    }
                },
            );
            cuts.retain(|Cut { plane, .. }| {
                plane.contains(seed) && plane.offset < plane.normal.dot(nearest) - self.cell / 4.0
            });
            cuts.push(Cut { plane: before((nearest - seed).normalize()), weight: 1.0 });
            let score = |cut: &Cut| {
                OrderedFloat(cut.weight * (1 + wanted.iter().filter(|&&at| cut.plane.contains(at)).count()) as f32)
            };
            let Some(Cut { plane, .. }) = cuts.into_iter().max_by_key(score) else { break };
            piece.cut(plane);
            foreign.retain(|&point| plane.contains(point));
            wanted.retain(|&point| plane.contains(point));
        }
        piece
    }

    /// Moves each side of `piece` in to the room's air, or to the surface just beyond the air. It also adds as sides
    /// those slanted `walls` that cut off none of the air.
    pub fn shrink(&self, piece: &mut Polytope, own: &PointCloud, walls: &[HalfSpace]) {
        let inside = own.within(piece);
        for wall in walls {
            let is_new = piece.0.len() < MOST_SIDES && piece.0.iter().all(|side| side.normal.dot(wall.normal) < 0.999);
            if is_new && inside.outside(*wall).next().is_none() {
                piece.cut(*wall);
            }
        }
        for side in &mut piece.0 {
            let furthest = inside.reach(side.normal);
            let outer: Vec<_> = inside.outside(HalfSpace { offset: furthest - self.cell / 2.0, ..*side }).collect();
            let rays = outer.iter().step_by(outer.len().div_ceil(15).max(1));
            let hit = |&point: &Vec3| {
                Some(
                    side.normal.dot(point)
                        + self.surfaces.cast(self.to_level(point), self.rotation * side.normal, 2.5 * self.cell)?,
                )
            };
            let mut walls: Vec<_> = rays.filter_map(hit).collect();
            walls.sort_by(f32::total_cmp);
            let wall = walls.get(walls.len() / 2).copied().unwrap_or(furthest + self.cell / 2.0);
            side.offset = side.offset.min(wall.max(furthest + self.cell / 4.0));
        }
    }
}
