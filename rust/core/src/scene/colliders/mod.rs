//! A copy of a world's colliders. Unlike the physics engine, it can take rays from any thread at any time.

mod body;
mod changes;
mod layer;
mod nearby;
mod obstacles;
mod piece;
mod rays;
mod role;
mod shared;
mod surfaces;

use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::location::SURFACE_METERS;
use super::material::Material;
use crate::geometry::{Shortlist, SlotHit};
use crate::slots::Slot;
pub use body::{Body, BodyKind, Part, SectionId};
use changes::RecentChanges;
use layer::{Layer, PlacedBody};
pub(crate) use nearby::NearbyColliders;
pub use obstacles::{Obstacles, Vehicle};
use piece::{Piece, PlacedPart};
pub use rays::{BodyId, Carriers, Hit, Navigation, PartId, RayCaster};
pub(crate) use role::Role;
pub use shared::Colliders;

/// A change further than this from the box round a line is assumed not to alter that line's detour.
const NEAR_METERS: f32 = 1.0;

/// A radio or a generator is no larger than this.
const SMALL_METERS: f32 = 1.8;

/// A passenger is no further than this outside the box round a vehicle, in the vehicle's space.
const RIDING_METERS: f32 = 0.2;

/// The bodies that do not occlude one source from one listener.
pub(crate) type Ignored = ArrayVec<BodyId, 12>;

/// The bodies, in two layers. Vehicles must move even while a worker casts rays at a snapshot, and only their own layer
/// is then copied.
#[derive(Clone, Default)]
pub(crate) struct ColliderSet {
    scenery: Arc<Layer>,
    /// The bodies that have lately moved, and are large enough to ride on.
    vehicles: Layer,
    changes: RecentChanges,
}

/// The slot by which a set knows a piece of one of its layers.
fn slot_in(layer: usize, slot: Slot) -> Slot {
    2 * slot + layer
}

impl ColliderSet {
    /// Counts the changes to anything but actors.
    pub(crate) fn revision(&self) -> u64 {
        self.changes.revision
    }

    fn layers(&self) -> impl Iterator<Item = (usize, &Layer)> {
        [&*self.scenery, &self.vehicles].into_iter().enumerate()
    }

    fn body(&self, id: BodyId) -> Option<&PlacedBody> {
        self.layers().find_map(|(_, layer)| layer.body(id))
    }

    fn piece(&self, slot: Slot) -> Option<&Piece> {
        [&*self.scenery, &self.vehicles][slot % 2].pieces.get(slot / 2)
    }

    /// The layer that holds a body, or that a new one goes to.
    fn edit(&mut self, id: BodyId) -> (&mut Layer, &mut RecentChanges) {
        let is_vehicle = self.vehicles.body(id).is_some();
        (if is_vehicle { &mut self.vehicles } else { Arc::make_mut(&mut self.scenery) }, &mut self.changes)
    }

    fn park(&mut self, id: BodyId) {
        let Some(transform) = self.vehicles.body(id).map(|placed| placed.transform) else { return };
        let scenery = Arc::make_mut(&mut self.scenery);
        self.vehicles.hand_over(id, scenery);
        scenery.place(id, transform, &mut self.changes);
    }

    fn place(&mut self, id: BodyId, transform: Affine3A) {
        if self.scenery.body(id).is_some_and(PlacedBody::could_be_a_vehicle) {
            Arc::make_mut(&mut self.scenery).hand_over(id, &mut self.vehicles);
        }
        let (layer, changes) = self.edit(id);
        layer.place(id, transform, changes);
    }

    pub(crate) fn role_of(&self, id: BodyId) -> Role {
        self.body(id).map_or(Role::Other, |placed| placed.role)
    }

    /// Whether a body is too small to be a wall or a vehicle's hull.
    fn is_small(&self, id: BodyId) -> bool {
        self.body(id).is_some_and(|placed| {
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
        self.body(id).is_some_and(|placed| {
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
        self.layers().all(|(_, layer)| {
            let mut pieces = layer.index.near_line(ends, meters).map(|slot| &layer.pieces[slot]);
            pieces.all(|piece| ignored.contains(&piece.body) || !piece.is_near(ends, meters))
        })
    }

    /// Whether anything but an actor may have changed near a line, since a revision.
    pub(crate) fn has_changed_near(&self, ends: [Vec3; 2], revision: u64) -> bool {
        self.changes.may_meet(Aabb::from_points(ends).loosened(NEAR_METERS), revision)
    }

    /// Visits the parts whose bounds meet a box, and perhaps a few that come close.
    fn for_each_part_in<'a>(&'a self, bounds: Aabb, mut visit: impl FnMut(PlacedPart<'a>)) {
        for (number, layer) in self.layers() {
            for slot in layer.index.overlapping(bounds) {
                layer.pieces[slot].for_each_part_in(slot_in(number, slot), bounds, &mut visit);
            }
        }
    }

    /// The pieces that overlap a box, as a list for fast ray casts. `None` if there are too many.
    fn shortlist(&self, place: Aabb) -> Option<Shortlist> {
        let pieces = self.layers().flat_map(|(number, layer)| {
            layer.index.bounds_overlapping(place).map(move |(slot, bounds)| (slot_in(number, slot), bounds))
        });
        Shortlist::of(place, pieces)
    }

    fn part(&self, id: PartId) -> Option<PlacedPart<'_>> {
        let slot = id.index as u32 as Slot;
        self.piece(slot)?.part(slot, (id.index >> 32) as usize)
    }

    fn cast_at(&self, from: Vec3, to: Vec3, counts: impl Fn(&Piece) -> bool) -> Option<Hit> {
        let (displacement, mut first) = (to - from, None::<SlotHit<_>>);
        let cast = self.caster(from, displacement, counts);
        for (number, layer) in self.layers().filter(|(_, layer)| !layer.is_empty()) {
            let limit = first.map_or(1.0, |hit| hit.share);
            let hit =
                layer.index.first_along(from, displacement, limit, |slot, limit| cast(slot_in(number, slot), limit));
            first = hit.map(|hit| SlotHit { slot: slot_in(number, hit.slot), ..hit }).or(first);
        }
        self.hit(from, displacement, first?)
    }

    /// Makes the function that casts a ray at one piece, as [`Piece::cast`] does.
    fn caster(
        &self,
        from: Vec3,
        displacement: Vec3,
        counts: impl Fn(&Piece) -> bool,
    ) -> impl Fn(Slot, f32) -> Option<(f32, (usize, Vec3))> {
        move |slot, limit| self.piece(slot).filter(|piece| counts(piece))?.cast(from, displacement, limit)
    }

    fn hit(&self, from: Vec3, displacement: Vec3, first: SlotHit<(usize, Vec3)>) -> Option<Hit> {
        let SlotHit { slot, share, found: (number, normal) } = first;
        let part = self.piece(slot)?.part(slot, number)?;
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
