//! A copy of a world's colliders. Unlike the physics engine, it can take rays from any thread at any time.

mod body;
mod editing;
mod nearby;
mod obstacles;
mod piece;
mod rays;
mod role;
mod shared;
mod surfaces;

use arrayvec::ArrayVec;
use glam::Vec3;
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use rustc_hash::FxHashMap;
use slab::Slab;

use super::location::SURFACE_METERS;
use super::material::Material;
use crate::geometry::{SlotHit, SpatialIndex};
use crate::slots::Slot;
pub use body::{Body, BodyKind, Part, SectionId};
use editing::PlacedBody;
pub(crate) use nearby::NearbyColliders;
pub use obstacles::{Obstacles, Vehicle};
use piece::{Piece, PlacedPart};
pub use rays::{BodyId, Carriers, Hit, Navigation, PartId, RayCaster};
pub(crate) use role::Role;
pub use shared::Colliders;

/// The bounds of this many of the latest changes are kept, so that caches far from a change stay valid.
const CHANGES_KEPT: usize = 64;
/// A change further than this from the box round a line is assumed not to alter that line's detour.
const NEAR_METERS: f32 = 1.0;

/// A radio or a generator is no larger than this.
const SMALL_METERS: f32 = 1.8;

/// A passenger is no further than this outside the box round a vehicle, in the vehicle's space.
const RIDING_METERS: f32 = 0.2;

/// The bodies that do not occlude one source from one listener.
pub(crate) type Ignored = ArrayVec<BodyId, 12>;

#[derive(Clone, Default)]
pub(crate) struct ColliderSet {
    /// They are boxed, since a table of thousands would otherwise take milliseconds to grow.
    bodies: FxHashMap<BodyId, Box<PlacedBody>>,
    pieces: Slab<Piece>,
    index: SpatialIndex,
    pub revision: u64,
    /// A ring buffer of the bounds of the latest changes, indexed by revision.
    changes: ArrayVec<Aabb, CHANGES_KEPT>,
}

impl ColliderSet {
    pub(crate) fn role_of(&self, id: BodyId) -> Role {
        self.bodies.get(&id).map_or(Role::Other, |placed| placed.role)
    }

    /// Whether a body is too small to be a wall or a vehicle's hull.
    fn is_small(&self, id: BodyId) -> bool {
        self.bodies.get(&id).is_some_and(|placed| {
            placed.role == Role::Actor || placed.world_bounds().extents().max_element() <= SMALL_METERS
        })
    }

    /// The bodies that do not occlude a source from a listener: those that carry either, and the props that the source
    /// is in.
    pub(crate) fn ignored_between(&self, props: Carriers, carriers: [&Carriers; 2]) -> Ignored {
        carriers.into_iter().flat_map(|carriers| self.without_buildings(carriers)).chain(props).collect()
    }

    /// The props that a source is in, and the doors' leaves that it is on.
    pub(crate) fn props_around(&self, source: Vec3) -> Carriers {
        let holds_source = |part: &PlacedPart| match part.role {
            Role::Prop => part.shape.bounds().contains_local_point(part.to_local.transform_point3(source)),
            Role::Leaf => {
                let reach = part.to_local.matrix3.transpose().to_cols_array_2d().map(|row| Vec3::from(row).length());
                let around =
                    Aabb::from_half_extents(part.to_local.transform_point3(source), Vec3::from(reach) * SURFACE_METERS);
                part.shape.bounds().intersects(&around)
            }
            _ => false,
        };
        let mut props = Carriers::new();
        self.for_each_part_in(Aabb::from_half_extents(source, Vec3::splat(SURFACE_METERS)), |part| {
            if holds_source(&part) && !props.contains(&part.id.body) && !props.is_full() {
                props.push(part.id.body);
            }
        });
        props
    }

    /// Whether a point is in or on the box round a body.
    pub(crate) fn is_aboard(&self, id: BodyId, point: Vec3) -> bool {
        self.bodies.get(&id).is_some_and(|placed| {
            placed
                .bounds
                .loosened(RIDING_METERS)
                .contains_local_point(placed.transform.inverse().transform_point3(point))
        })
    }

    /// How many of one body's surfaces a line meets, up to a few.
    pub(crate) fn count_layers(&self, id: BodyId, from: Vec3, to: Vec3) -> usize {
        let step = (to - from).normalize_or_zero() * 0.01;
        let next = |&at: &Vec3| {
            let hit = ((to - at).dot(step) > 0.0).then(|| self.cast_at(at, to, |piece| piece.body == id))??;
            Some(hit.point + step)
        };
        std::iter::successors(next(&from), next).take(6).count()
    }

    pub(crate) fn without_buildings(&self, carriers: &Carriers) -> Carriers {
        carriers.iter().copied().filter(|&id| self.role_of(id) != Role::Building).collect()
    }

    /// Whether the bounds of every shape that is not ignored are further than `meters` from a line.
    pub(crate) fn is_all_beyond(&self, meters: f32, ends: [Vec3; 2], ignored: &[BodyId]) -> bool {
        self.index
            .near_line(ends, meters)
            .map(|slot| &self.pieces[slot])
            .all(|piece| ignored.contains(&piece.body) || !piece.is_near(ends, meters))
    }

    /// Whether anything but an actor may have changed near a line, since a revision.
    pub(crate) fn has_changed_near(&self, ends: [Vec3; 2], revision: u64) -> bool {
        let near = Aabb::from_points(ends).loosened(NEAR_METERS);
        let is_near = |revision: u64| self.changes[revision as usize % CHANGES_KEPT].intersects(&near);
        self.revision.wrapping_sub(revision) > CHANGES_KEPT as u64 || (revision..self.revision).any(is_near)
    }

    /// Visits the parts whose bounds meet a box, and perhaps a few that come close.
    fn for_each_part_in<'a>(&'a self, bounds: Aabb, mut visit: impl FnMut(PlacedPart<'a>)) {
        self.index.overlapping(bounds).for_each(|slot| self.pieces[slot].for_each_part_in(slot, bounds, &mut visit));
    }

    fn part(&self, id: PartId) -> Option<PlacedPart<'_>> {
        let slot = id.index as u32 as Slot;
        self.pieces.get(slot)?.part(slot, (id.index >> 32) as usize)
    }

    fn cast_at(&self, from: Vec3, to: Vec3, counts: impl Fn(&Piece) -> bool) -> Option<Hit> {
        let displacement = to - from;
        let first = self.index.first_along(from, displacement, self.caster(from, displacement, counts))?;
        self.hit(from, displacement, first)
    }

    /// Makes the function that casts a ray at one piece, as [`Piece::cast`] does.
    fn caster(
        &self,
        from: Vec3,
        displacement: Vec3,
        counts: impl Fn(&Piece) -> bool,
    ) -> impl Fn(Slot, f32) -> Option<(f32, (usize, Vec3))> {
        move |slot, limit| Some(&self.pieces[slot]).filter(|piece| counts(piece))?.cast(from, displacement, limit)
    }

    fn hit(&self, from: Vec3, displacement: Vec3, first: SlotHit<(usize, Vec3)>) -> Option<Hit> {
        let SlotHit { slot, share, found: (number, normal) } = first;
        let part = self.pieces[slot].part(slot, number)?;
        let normal = (part.to_local.matrix3.transpose() * normal).normalize_or(-displacement.normalize());
        Some(Hit {
            point: from + displacement * share,
            normal: normal * -normal.dot(displacement).signum(),
            part: part.id,
        })
    }
}

impl RayCaster for ColliderSet {
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        self.cast_at(from, to, |piece| !ignored.contains(&piece.body))
    }

    fn part_around(&self, point: Vec3, ignored: &[BodyId]) -> Option<PartId> {
        let mut around = None;
        self.for_each_part_in(Aabb::new(point, point), |part| {
            around = around.or_else(|| (!ignored.contains(&part.id.body) && part.holds(point)).then_some(part.id));
        });
        around
    }

    fn holds(&self, part: PartId, point: Vec3) -> bool {
        self.part(part).is_some_and(|part| part.holds(point))
    }

    fn material(&self, part: PartId) -> Material {
        self.part(part).map(|part| *part.material).unwrap_or_default()
    }
}

/// A view of the colliders whose rays pass through actors.
pub(crate) struct WithoutActors<'a>(pub &'a ColliderSet);

impl RayCaster for WithoutActors<'_> {
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        self.0.cast_at(from, to, |piece| piece.role != Role::Actor && !ignored.contains(&piece.body))
    }

    fn part_around(&self, point: Vec3, ignored: &[BodyId]) -> Option<PartId> {
        self.0.part_around(point, ignored)
    }

    fn holds(&self, part: PartId, point: Vec3) -> bool {
        self.0.holds(part, point)
    }

    fn material(&self, part: PartId) -> Material {
        self.0.material(part)
    }
}
