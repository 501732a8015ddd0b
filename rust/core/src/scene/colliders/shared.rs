//! The host's handle on the copy of the colliders.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::body::Body;
use super::rays::BodyId;
use super::role::Role;
use super::{ColliderSet, PlacedBody, transformed};

/// A move smaller than this is ignored, such as that of a rigid body which is settling.
const JITTER: f32 = 0.002;
/// The smallest body that can carry a passenger: a small lift's platform.
const SMALLEST_VEHICLE_METERS: f32 = 1.5;

/// A handle on the copy of the colliders. Clones of the handle share one copy.
#[derive(Clone, Default)]
pub struct Colliders(Rc<RefCell<Arc<ColliderSet>>>);

impl Colliders {
    /// Adds or updates a body. Setting it again as it is changes nothing.
    pub fn set(&self, id: BodyId, body: Body, transform: Affine3A) {
        if self.0.borrow().bodies.get(&id).is_none_or(|placed| placed.body != body) {
            self.remove(id);
            let bounds = body.parts.iter().map(|part| transformed(part.shape.bounds(), part.transform));
            let bounds = bounds.reduce(|a, b| a.merged(&b)).unwrap_or(Aabb::new(Vec3::ZERO, Vec3::ZERO));
            self.change(|colliders| {
                colliders.insert(id, PlacedBody { body, bounds, transform, role: Role::Other, slots: Vec::new() })
            });
        }
        self.place(id, transform);
    }

    /// Moves a body, if it is there.
    pub fn place(&self, id: BodyId, transform: Affine3A) {
        if self.0.borrow().bodies.get(&id).is_some_and(|placed| !placed.transform.abs_diff_eq(transform, JITTER)) {
            self.change(|colliders| {
                colliders.take(id).map(|placed| colliders.insert(id, PlacedBody { transform, ..placed }))
            });
        }
    }

    /// Removes a body, if it is there.
    pub fn remove(&self, id: BodyId) {
        if self.0.borrow().bodies.contains_key(&id) {
            self.change(|colliders| colliders.take(id));
        }
    }

    /// Whether it has no bodies.
    pub fn is_empty(&self) -> bool {
        self.0.borrow().bodies.is_empty()
    }

    /// A snapshot of the bodies, which later changes do not affect.
    pub(crate) fn current(&self) -> Arc<ColliderSet> {
        self.0.borrow().clone()
    }

    /// Counts the changes to anything but actors.
    pub fn revision(&self) -> u64 {
        self.0.borrow().revision
    }

    /// Whether anything but an actor may have changed in or beside a box, since a revision.
    pub(crate) fn has_changed_near(&self, bounds: Aabb, revision: u64) -> bool {
        self.0.borrow().has_changed_near([bounds.mins, bounds.maxs], revision)
    }

    /// Whether a body is large enough to ride on, and so must be followed in every tick while it moves.
    pub fn could_be_a_vehicle(&self, id: BodyId) -> bool {
        self.0.borrow().bodies.get(&id).is_some_and(|placed| {
            let size = transformed(placed.bounds, placed.transform).extents();
            placed.role != Role::Actor && size.max_element() >= SMALLEST_VEHICLE_METERS
        })
    }

    fn change<T>(&self, change: impl FnOnce(&mut ColliderSet) -> T) {
        change(Arc::make_mut(&mut self.0.borrow_mut()));
    }
}
