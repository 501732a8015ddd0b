//! Finds the surface that a source lies on, or has sunk a little way into.
//!
//! A footstep, an impact or a wall fitting is seldom placed exactly on its collider.

use arrayvec::ArrayVec;
use glam::Vec3;
use ordered_float::OrderedFloat;
use parry3d::bounding_volume::Aabb;

use super::rays::BodyId;
use super::role::Role;
use super::{ColliderSet, PlacedPart};
use crate::scene::location::SURFACE_METERS;

/// The length that a diagonal ray needs to reach a surface at the greatest depth.
const REACH_METERS: f32 = 1.75 * SURFACE_METERS;
/// A source that is less deep than this is on the nearest face only, unless the wall is thinner than `LEAF_METERS`.
const SHALLOW_METERS: f32 = 0.02;
const LEAF_METERS: f32 = 0.05;
/// The same depth for a floor. It is larger, so that a footstep that has sunk a little is not heard from the ceiling
/// below.
const FOOTSTEP_METERS: f32 = 0.055;
/// A ray starts this far back, so that rounding cannot occlude a surface that the source is exactly on.
const RUN_UP_METERS: f32 = 0.002;
/// A source is moved out to this far in front of its surface.
const CLEARANCE_METERS: f32 = 0.01;
/// A triangle with a back face this close behind it is the side of a solid, rather than a thin sheet.
const THICKEST_WALL_METERS: f32 = 1.5;
/// Six rays along the axes find the faces of a shape, and eight diagonal ones find its concave corners.
const DIRECTIONS: usize = 14;

fn directions() -> impl Iterator<Item = Vec3> {
    let sign = |bit: u8, index: u8| if index >> bit & 1 == 1 { -1.0 } else { 1.0 };
    let diagonals = (0..8).map(move |index| Vec3::new(sign(0, index), sign(1, index), sign(2, index)) / 3f32.sqrt());
    [Vec3::Y, Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::NEG_Y].into_iter().chain(diagonals)
}

/// A surface near a point.
#[derive(Clone, Copy)]
struct Surface<'a> {
    part: &'a PlacedPart<'a>,
    /// Where a ray from the point met it.
    point: Vec3,
    /// The outward normal.
    normal: Vec3,
    /// How far the point is behind it. It is negative for a point in front.
    depth: f32,
    /// Whether the ray hit it from behind, on its way out of the shape.
    is_leaving: bool,
}

impl Surface<'_> {
    fn at(&self, height: f32) -> Vec3 {
        self.point + self.normal * height
    }

    /// Whether a source is on this surface too, though another is nearer.
    fn counts_beside(&self, nearest: &Self) -> bool {
        let shallow = if nearest.normal.y > 0.7 { FOOTSTEP_METERS } else { SHALLOW_METERS };
        nearest.depth >= shallow || self.depth < LEAF_METERS
    }

    /// Whether the surface bounds a solid. A point behind a thin sheet may simply be in the open air on its other side.
    fn is_of_a_solid(&self) -> bool {
        let behind = || self.part.surface_along(self.at(-CLEARANCE_METERS), -self.normal * THICKEST_WALL_METERS);
        !self.part.shape.is_triangles() || behind().is_some_and(|other| other.is_leaving)
    }
}

impl PlacedPart<'_> {
    /// Whether a point is inside the part. For a mesh, that means having back faces on two opposite sides of it.
    fn encloses(&self, point: Vec3) -> bool {
        let has_back = |displacement: Vec3| {
            self.surface_along(point, displacement * THICKEST_WALL_METERS).is_some_and(|it| it.is_leaving)
        };
        self.holds(point)
            || (self.shape.is_triangles() && Vec3::AXES.into_iter().any(|axis| has_back(axis) && has_back(-axis)))
    }

    fn surface_along(&self, point: Vec3, displacement: Vec3) -> Option<Surface<'_>> {
        let from = point - displacement.normalize() * RUN_UP_METERS;
        let [local_point, local_from] = [point, from].map(|at| self.to_local.transform_point3(at));
        let (share, normal) = self.shape.cross(
            local_from,
            self.to_local.transform_vector3(displacement),
            self.shape.holds(local_point),
        )?;
        let normal = (self.to_local.matrix3.transpose() * normal).try_normalize()?;
        let met = from + displacement * share;
        Some(Surface {
            part: self,
            point: met,
            normal,
            depth: (met - point).dot(normal),
            is_leaving: displacement.dot(normal) > 0.0,
        })
    }
}

/// The shapes within reach of a point.
struct NearbyParts<'a>(ArrayVec<PlacedPart<'a>, 16>);

impl<'a> NearbyParts<'a> {
    fn of(colliders: &'a ColliderSet, point: Vec3, ignored: &[BodyId]) -> Self {
        let mut near = ArrayVec::new();
        colliders.for_each_part_in(Aabb::from_half_extents(point, Vec3::splat(REACH_METERS)), |part| {
            let reach = || REACH_METERS * (part.to_local.matrix3.abs() * Vec3::ONE).max_element();
            let counts = part.role != Role::Actor && !ignored.contains(&part.id.body) && !near.is_full();
            if counts && part.shape.is_within(reach(), part.to_local.transform_point3(point)) {
                near.push(part);
            }
        });
        Self(near)
    }

    /// The first surface of each shape in each direction, if it is near enough to lie on.
    fn surfaces(&self, point: Vec3) -> impl Iterator<Item = Surface<'_>> {
        let of_part = move |part| {
            directions().filter_map(move |direction| PlacedPart::surface_along(part, point, direction * REACH_METERS))
        };
        self.0.iter().flat_map(of_part).filter(|surface| surface.depth.abs() <= SURFACE_METERS)
    }

    /// Moves a point along a unit vector, but no more than halfway to anything in its way.
    fn rise(&self, point: Vec3, direction: Vec3, meters: f32) -> Vec3 {
        let met = self.0.iter().filter_map(|part| part.surface_along(point, direction * REACH_METERS));
        let gaps = met.filter(|surface| !surface.is_leaving).map(|surface| (surface.point - point).dot(direction));
        point
            + direction
                * gaps.filter(|&gap| gap < meters + CLEARANCE_METERS).map(|gap| gap / 2.0).fold(meters, f32::min)
    }

    fn is_inside(&self, point: Vec3) -> bool {
        self.0.iter().any(|part| part.encloses(point)) || self.surfaces(point).any(|surface| surface.depth > 0.0)
    }

    /// The surfaces through which a point inside can reach the air, nearest first. A face between two touching shapes
    /// is not one.
    fn exits(&self, point: Vec3) -> ArrayVec<Surface<'_>, DIRECTIONS> {
        let mut leaving = self.surfaces(point).filter(|surface| surface.is_leaving).peekable();
        let is_enclosed = leaving.peek().is_some();
        let direct = leaving.filter(|surface| !self.is_inside(surface.at(CLEARANCE_METERS)));
        let mut exits: ArrayVec<_, DIRECTIONS> = direct.take(DIRECTIONS).collect();
        if is_enclosed && exits.is_empty() {
            exits.extend(directions().filter_map(|direction| self.exit_through_neighbours(point, direction)));
        }
        exits.sort_unstable_by_key(|it| OrderedFloat(it.point.distance_squared(point)));
        exits
    }

    /// Where a ray comes out after passing from shape to shape, as it must under the corner of a room made of blocks.
    fn exit_through_neighbours(&self, point: Vec3, direction: Vec3) -> Option<Surface<'_>> {
        let step = |from: Vec3| {
            let met = self.0.iter().filter_map(|part| part.surface_along(from, direction * REACH_METERS));
            let next = met
                .filter(|surface| surface.is_leaving)
                .min_by(|a, b| (a.point - b.point).dot(direction).total_cmp(&0.0))?;
            Some(Surface {
                point: next.point + direction * CLEARANCE_METERS,
                depth: (next.point - point).dot(next.normal),
                ..next
            })
        };
        let mut passed = std::iter::successors(step(point), |surface| step(surface.point)).take(4);
        passed
            .find(|surface| !self.is_inside(surface.point))
            .filter(|exit| (exit.point - point).abs().max_element() <= SURFACE_METERS + CLEARANCE_METERS)
    }
}

impl ColliderSet {
    /// Where rays from a source towards `target` start. A source in a thin wall can start from either face.
    pub(crate) fn bring_to_surface(&self, source: Vec3, target: Vec3, ignored: &[BodyId]) -> Vec3 {
        let nearby = NearbyParts::of(self, source, ignored);
        let exits = nearby.exits(source);
        let Some(nearest) = exits.first() else { return source };
        let is_facing = |exit: &&Surface| exit.normal.dot(target - exit.point) > 0.0;
        if nearest.depth < SHALLOW_METERS && is_facing(&nearest) {
            return source;
        }
        let facing = exits.iter().find(is_facing).filter(|exit| exit.counts_beside(nearest));
        facing.or_else(|| nearest.is_of_a_solid().then_some(nearest)).map_or(source, |exit| exit.at(CLEARANCE_METERS))
    }

    /// The point `height` above the surface that a source is in or near. In a thin wall there is one for each face.
    pub(crate) fn over_surfaces(&self, source: Vec3, height: f32, ignored: &[BodyId]) -> ArrayVec<Vec3, 2> {
        let nearby = NearbyParts::of(self, source, ignored);
        let (mut is_behind_any, mut before) = (false, None::<Surface>);
        for surface in nearby.surfaces(source) {
            is_behind_any |= surface.is_leaving;
            before = before.filter(|nearest| nearest.depth >= surface.depth).or(Some(surface));
        }
        if !is_behind_any {
            return before.iter().map(|it| nearby.rise(source, it.normal, (height + it.depth).max(0.0))).collect();
        }
        let exits = nearby.exits(source);
        let nearest = exits.first().filter(|exit| exit.is_of_a_solid());
        let opposite = nearest.and_then(|nearest| {
            exits.iter().find(|exit| exit.normal.dot(nearest.normal) < -0.5 && exit.counts_beside(nearest))
        });
        let lift = |exit: &Surface| nearby.rise(exit.at(CLEARANCE_METERS), exit.normal, height - CLEARANCE_METERS);
        nearest.into_iter().chain(opposite).map(lift).collect()
    }
}
