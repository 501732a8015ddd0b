//! The host's handle on the copy of the colliders.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use glam::Affine3A;
use parry3d::bounding_volume::Aabb;

use super::ColliderSet;
use super::body::{Body, SectionId};
use super::layer::PlacedBody;
use super::rays::BodyId;
use super::role::Role;

/// A move smaller than this is ignored, such as that of a rigid body which is settling.
const JITTER: f32 = 0.002;

/// A handle on the copy of the colliders. Clones of the handle share one copy.
#[derive(Clone, Default)]
pub struct Colliders(Rc<RefCell<Arc<ColliderSet>>>);

impl Colliders {
    /// Adds, updates or, if it has no parts, removes one section of a body, and moves the body. Returns whether the
    /// section has changed.
    pub fn set(&self, id: BodyId, section: SectionId, body: Body, transform: Affine3A) -> bool {
        let has_changed =
            !self.0.borrow().body(id).map_or(body.parts.is_empty(), |placed| placed.has_section(section, &body));
        if has_changed {
            self.change(|colliders| {
                let (layer, changes) = colliders.edit(id);
                layer.set_section(id, section, body, transform, changes);
            });
        }
        self.place(id, transform);
        has_changed
    }

    /// Moves a body, if it is there.
    pub fn place(&self, id: BodyId, transform: Affine3A) {
        if self.0.borrow().body(id).is_some_and(|placed| !placed.transform.abs_diff_eq(transform, JITTER)) {
            self.change(|colliders| colliders.place(id, transform));
        }
    }

    /// Says that a body has stopped moving. A vehicle then counts as scenery again.
    pub fn park(&self, id: BodyId) {
        if self.0.borrow().vehicles.body(id).is_some() {
            self.change(|colliders| colliders.park(id));
        }
    }

    /// Removes a body, if it is there.
    pub fn remove(&self, id: BodyId) {
        if self.0.borrow().body(id).is_some() {
            self.change(|colliders| {
                let (layer, changes) = colliders.edit(id);
                layer.remove(id, changes);
            });
        }
    }

    /// Whether it has no bodies.
    pub fn is_empty(&self) -> bool {
        self.0.borrow().layers().all(|(_, layer)| layer.is_empty())
    }

    /// Whether a worker thread is casting rays at it. A change to anything but a vehicle would then have to copy it whole.
    pub fn is_lent(&self) -> bool {
        let colliders = self.0.borrow();
        Arc::strong_count(&colliders).max(Arc::strong_count(&colliders.scenery)) > 1
    }

    /// A snapshot of the bodies, which later changes do not affect.
    pub(crate) fn current(&self) -> Arc<ColliderSet> {
        self.0.borrow().clone()
    }

    /// A handle on a snapshot, for another thread.
    pub(crate) fn of(snapshot: Arc<ColliderSet>) -> Self {
        Self(Rc::new(RefCell::new(snapshot)))
    }

    /// Puts another snapshot in the place of this handle's.
    pub(crate) fn swap(&self, snapshot: &mut Arc<ColliderSet>) {
        std::mem::swap(&mut *self.0.borrow_mut(), snapshot);
    }

    /// Counts the changes to anything but actors.
    pub fn revision(&self) -> u64 {
        self.0.borrow().revision()
    }

    /// Whether anything but an actor may have changed in or beside a box, since a revision.
    pub(crate) fn has_changed_near(&self, bounds: Aabb, revision: u64) -> bool {
        self.0.borrow().has_changed_near([bounds.mins, bounds.maxs], revision)
    }

    /// Whether a body has lately moved and is large enough to ride on, and so must be followed in every tick while it moves.
    pub fn is_vehicle(&self, id: BodyId) -> bool {
        self.0.borrow().vehicles.body(id).is_some_and(PlacedBody::could_be_a_vehicle)
    }

    /// Whether a body is a door's leaf, on which nobody rides.
    pub fn is_leaf(&self, id: BodyId) -> bool {
        self.0.borrow().role_of(id) == Role::Leaf
    }

    fn change<T>(&self, change: impl FnOnce(&mut ColliderSet) -> T) {
        change(Arc::make_mut(&mut self.0.borrow_mut()));
    }
}
