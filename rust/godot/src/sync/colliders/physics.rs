//! Casts rays against the physics engine.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use godot::classes::{CollisionObject3D, PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D};
use godot::meta::ref_to_arg;
use godot::prelude::*;
use propagation_core::scene::{BodyId, Hit, Material, PartId, RayCaster};

use crate::convert::{alive, from_core_id, to_vec3, to_vector3};
use crate::resources::PropagationMaterial;

/// A ray gives up after passing this many physics bodies that it ignores.
const MOST_EXCLUDED: usize = 16;
/// A tiny ray that tests whether a point is inside a collider. It is just long enough for both physics engines to
/// accept.
const POINT_RAY: Vec3 = Vec3::new(0.0, 0.002, 0.0);

/// The bodies whose copies are worth reading again soon, as the core's rays have shown.
#[derive(Default)]
pub(super) struct FlaggedBodies {
    /// A ray against the physics engine disagreed with their copies, at these points.
    pub stale: BTreeMap<BodyId, Vec3>,
    /// Their copies occlude a sound, so a mistake in one would be heard.
    pub relied_on: BTreeSet<BodyId>,
}

pub(super) struct Physics(RefCell<PhysicsState>);

struct PhysicsState {
    space: Option<Gd<PhysicsDirectSpaceState3D>>,
    query: Gd<PhysicsRayQueryParameters3D>,
    /// `query` again, in the type that `intersect_ray` takes, which saves a cast for each ray.
    argument: Option<Gd<PhysicsRayQueryParameters3D>>,
    /// The physics bodies that the query excludes. A CSG node does not expose its body's RID, so each RID is learnt
    /// from a hit.
    excluded: Vec<(BodyId, Rid)>,
    /// A cache by [`PartId`], which spares each ray a walk up the tree. [`Physics::begin`] empties it, since the game
    /// may have changed any material by then.
    materials: BTreeMap<(BodyId, u64), Material>,
    flagged: FlaggedBodies,
    keys: ResultKeys,
}

/// The keys of a ray's result, made once, since making a string for each look-up would cost more than the ray.
struct ResultKeys {
    position: Variant,
    normal: Variant,
    collider: Variant,
    rid: Variant,
    shape: Variant,
}

impl Physics {
    pub fn new() -> Self {
        let [position, normal, collider, rid, shape] =
            ["position", "normal", "collider_id", "rid", "shape"].map(|key| key.to_variant());
        let query = PhysicsRayQueryParameters3D::new_gd();
        Self(RefCell::new(PhysicsState {
            space: None,
            argument: Some(query.clone()),
            query,
            excluded: Vec::new(),
            materials: BTreeMap::default(),
            flagged: FlaggedBodies::default(),
            keys: ResultKeys { position, normal, collider, rid, shape },
        }))
    }

    /// Prepares for a batch of rays, all of which must be cast before the game's code runs again.
    pub fn begin(&self, space: Gd<PhysicsDirectSpaceState3D>, mask: u32) {
        let mut state = self.0.borrow_mut();
        state.space = Some(space);
        state.query.set_collision_mask(mask);
        state.materials.clear();
    }

    pub fn take_flagged(&self) -> FlaggedBodies {
        std::mem::take(&mut self.0.borrow_mut().flagged)
    }
}

impl PhysicsState {
    fn cast(&mut self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        if self.excluded.iter().any(|(body, _)| !ignored.contains(body)) {
            self.excluded.retain(|(body, _)| ignored.contains(body));
            self.apply_excluded();
        }
        // The handle is dereferenced once, since each dereference validates the object.
        let query = &mut *self.query;
        query.set_from(to_vector3(from));
        query.set_to(to_vector3(to));
        while self.excluded.len() <= MOST_EXCLUDED {
            let found = self.space.as_mut()?.intersect_ray(ref_to_arg(&self.argument));
            if found.is_empty() {
                break;
            }
            let ResultKeys { position, normal, collider, rid, shape } = &self.keys;
            let [collider, shape] = [collider, shape].map(|key| found.get_or_nil(key).try_to::<i64>().unwrap_or(0));
            let (body, rid) = (BodyId(collider.cast_unsigned()), found.get_or_nil(rid).try_to::<Rid>().ok()?);
            if !ignored.contains(&body) {
                let [point, normal] =
                    [position, normal].map(|key| to_vec3(found.get_or_nil(key).try_to().unwrap_or_default()));
                // The RID is part of the index, since one GridMap has many physics bodies, each with shapes counted
                // from 0.
                let part = PartId { body, index: rid.to_u64() << 32 | u64::from(shape as u32) };
                return Some(Hit { point, normal: normal * -normal.dot(to - from).signum(), part });
            }
            self.excluded.push((body, rid));
            self.apply_excluded();
        }
        None
    }

    fn apply_excluded(&mut self) {
        self.query.set_exclude(&self.excluded.iter().map(|&(_, rid)| rid).collect::<Array<Rid>>());
    }
}

impl RayCaster for Physics {
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        self.0.borrow_mut().cast(from, to, ignored)
    }

    fn part_around(&self, point: Vec3, ignored: &[BodyId]) -> Option<PartId> {
        let mut state = self.0.borrow_mut();
        state.query.set_hit_from_inside(true);
        let hit = state.cast(point, point + POINT_RAY, ignored);
        state.query.set_hit_from_inside(false);
        hit.filter(|hit| hit.normal == Vec3::ZERO).map(|hit| hit.part)
    }

    fn mark_stale(&self, body: BodyId, point: Vec3) {
        self.0.borrow_mut().flagged.stale.insert(body, point);
    }

    fn mark_relied_on(&self, body: BodyId) {
        self.0.borrow_mut().flagged.relied_on.insert(body);
    }

    fn material(&self, part: PartId) -> Material {
        let mut state = self.0.borrow_mut();
        *state.materials.entry((part.body, part.index)).or_insert_with(|| {
            let body = alive::<Node>(from_core_id(part.body.0));
            let node = body.map(|body| shape_node(&body, part.index as i32).unwrap_or(body));
            node.map(PropagationMaterial::of).unwrap_or_default()
        })
    }
}

/// The child node that holds one of a body's shapes. `None` for a shape that was added straight to the physics server.
fn shape_node(body: &Gd<Node>, shape: i32) -> Option<Gd<Node>> {
    let body = body.clone().try_cast::<CollisionObject3D>().ok()?;
    let mut shapes = 0;
    body.get_shape_owners().as_slice().iter().find(|&&owner| {
        shapes += body.shape_owner_get_shape_count(owner as u32);
        shapes > shape
    })?;
    body.shape_owner_get_owner(body.shape_find_owner(shape))?.try_cast().ok()
}
