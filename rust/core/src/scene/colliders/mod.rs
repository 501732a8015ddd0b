//! A copy of a world's colliders. Unlike the physics engine, it can take rays from any thread at any time.

mod body;
mod nearby;
mod obstacles;
mod rays;
mod role;
mod shared;
mod surfaces;

use std::collections::BTreeMap;
use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use slab::Slab;

use super::location::SURFACE_METERS;
use super::material::Material;
use crate::geometry::{CollisionShape, SlotHit, SpatialIndex, is_usable_transform};
use crate::slots::Slot;
pub use body::{Body, BodyKind, Part};
pub(crate) use nearby::NearbyColliders;
pub use obstacles::{Obstacles, Vehicle};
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

#[derive(Clone)]
struct PlacedBody {
    body: Body,
    /// The bounds in the body's own space.
    bounds: Aabb,
    transform: Affine3A,
    role: Role,
    slots: Vec<Slot>,
}

#[derive(Clone)]
struct PlacedPart {
    body: BodyId,
    role: Role,
    shape: Arc<CollisionShape>,
    material: Material,
    to_local: Affine3A,
}

#[derive(Clone, Default)]
pub(crate) struct ColliderSet {
    bodies: BTreeMap<BodyId, PlacedBody>,
    parts: Slab<PlacedPart>,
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
            placed.role == Role::Actor
                || transformed(placed.bounds, placed.transform).extents().max_element() <= SMALL_METERS
        })
    }

    /// The bodies that do not occlude a source from a listener: those that carry either, and the props that the source
    /// is in.
    pub(crate) fn ignored_between(&self, props: Carriers, carriers: [&Carriers; 2]) -> Ignored {
        carriers.into_iter().flat_map(|carriers| self.without_buildings(carriers)).chain(props).collect()
    }

    /// The props that a source is in, and the doors' leaves that it is on.
    pub(crate) fn props_around(&self, source: Vec3) -> Carriers {
        let holds_source = |part: &&PlacedPart| match part.role {
            Role::Prop => part.shape.bounds().contains_local_point(part.to_local.transform_point3(source)),
            Role::Leaf => {
                let reach = part.to_local.matrix3.transpose().to_cols_array_2d().map(|row| Vec3::from(row).length());
                let around =
                    Aabb::from_half_extents(part.to_local.transform_point3(source), Vec3::from(reach) * SURFACE_METERS);
                part.shape.bounds().intersects(&around)
            }
            _ => false,
        };
        let near = self.index.overlapping(Aabb::from_half_extents(source, Vec3::splat(SURFACE_METERS)));
        let mut props = Carriers::new();
        for part in near.map(|slot| &self.parts[slot]).filter(holds_source) {
            if !props.contains(&part.body) && !props.is_full() {
                props.push(part.body);
            }
        }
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
            let hit = ((to - at).dot(step) > 0.0).then(|| self.cast_at(at, to, |part| part.body == id))??;
            Some(hit.point + step)
        };
        std::iter::successors(next(&from), next).take(6).count()
    }

    pub(crate) fn without_buildings(&self, carriers: &Carriers) -> Carriers {
        carriers.iter().copied().filter(|&id| self.role_of(id) != Role::Building).collect()
    }

    /// Whether the bounds of every shape that is not ignored are further than `meters` from a line.
    pub(crate) fn is_all_beyond(&self, meters: f32, ends: [Vec3; 2], ignored: &[BodyId]) -> bool {
        self.index.near_line(ends, meters).all(|slot| ignored.contains(&self.parts[slot].body))
    }

    /// Whether anything but an actor may have changed near a line, since a revision.
    pub(crate) fn has_changed_near(&self, ends: [Vec3; 2], revision: u64) -> bool {
        let near = Aabb::from_points(ends).loosened(NEAR_METERS);
        let is_near = |revision: u64| self.changes[revision as usize % CHANGES_KEPT].intersects(&near);
        self.revision.wrapping_sub(revision) > CHANGES_KEPT as u64 || (revision..self.revision).any(is_near)
    }

    fn count_change(&mut self, placed: &PlacedBody) {
        if placed.role != Role::Actor {
            let bounds = transformed(placed.bounds, placed.transform);
            match self.changes.get_mut(self.revision as usize % CHANGES_KEPT) {
                Some(oldest) => *oldest = bounds,
                None => self.changes.push(bounds),
            }
            self.revision += 1;
        }
    }

    fn insert(&mut self, id: BodyId, mut placed: PlacedBody) {
        let size = placed.bounds.extents();
        let role = Role::of(&placed.body, size * placed.transform.to_scale_rotation_translation().0.abs());
        placed.role = role;
        for Part { shape, transform, material } in &placed.body.parts {
            let (to_world, bounds) = (placed.transform * *transform, shape.bounds());
            if is_usable_transform(to_world) {
                let (shape, material, to_local) = (shape.clone(), *material, to_world.inverse());
                let slot = self.parts.insert(PlacedPart { body: id, role, shape, material, to_local });
                self.index.insert_exactly(slot, transformed(bounds, to_world));
                placed.slots.push(slot);
            }
        }
        self.count_change(&placed);
        self.bodies.insert(id, placed);
    }

    fn take(&mut self, id: BodyId) -> Option<PlacedBody> {
        let mut placed = self.bodies.remove(&id)?;
        for slot in placed.slots.drain(..) {
            self.parts.remove(slot);
            self.index.remove(slot);
        }
        self.count_change(&placed);
        Some(placed)
    }

    fn cast_at(&self, from: Vec3, to: Vec3, counts: impl Fn(&PlacedPart) -> bool) -> Option<Hit> {
        let displacement = to - from;
        Some(self.hit(
            from,
            displacement,
            self.index.first_along(from, displacement, self.caster(from, displacement, counts))?,
        ))
    }

    /// Makes the function that casts a ray at one part. That returns the share of `displacement`, up to a limit, and
    /// the normal in the part's space.
    fn caster(
        &self,
        from: Vec3,
        displacement: Vec3,
        counts: impl Fn(&PlacedPart) -> bool,
    ) -> impl Fn(Slot, f32) -> Option<(f32, Vec3)> {
        move |slot, limit| {
            let PlacedPart { shape, to_local, .. } = Some(&self.parts[slot]).filter(|part| counts(part))?;
            shape.cast(to_local.transform_point3(from), to_local.transform_vector3(displacement), limit)
        }
    }

    fn hit(&self, from: Vec3, displacement: Vec3, SlotHit { slot, share, normal }: SlotHit) -> Hit {
        let normal = (self.parts[slot].to_local.matrix3.transpose() * normal).normalize_or(-displacement.normalize());
        Hit {
            point: from + displacement * share,
            normal: normal * -normal.dot(displacement).signum(),
            part: self.id(slot),
        }
    }

    fn id(&self, slot: Slot) -> PartId {
        PartId { body: self.parts[slot].body, index: slot as u64 }
    }
}

fn transformed(bounds: Aabb, transform: Affine3A) -> Aabb {
    Aabb::from_half_extents(
        transform.transform_point3(bounds.center()),
        transform.matrix3.abs() * bounds.half_extents(),
    )
}

impl RayCaster for ColliderSet {
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        self.cast_at(from, to, |part| !ignored.contains(&part.body))
    }

    fn part_around(&self, point: Vec3, ignored: &[BodyId]) -> Option<PartId> {
        let holds = |part: &PlacedPart| {
            !ignored.contains(&part.body) && part.shape.holds(part.to_local.transform_point3(point))
        };
        self.index.overlapping(Aabb::new(point, point)).find(|&slot| holds(&self.parts[slot])).map(|slot| self.id(slot))
    }

    fn holds(&self, part: PartId, point: Vec3) -> bool {
        self.parts.get(part.index as Slot).is_some_and(|part| part.shape.holds(part.to_local.transform_point3(point)))
    }

    fn material(&self, part: PartId) -> Material {
        self.parts.get(part.index as Slot).map(|part| part.material).unwrap_or_default()
    }
}

/// A view of the colliders whose rays pass through actors.
pub(crate) struct WithoutActors<'a>(pub &'a ColliderSet);

impl RayCaster for WithoutActors<'_> {
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        self.0.cast_at(from, to, |part| part.role != Role::Actor && !ignored.contains(&part.body))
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
