//! Some bodies and the index of their pieces, and how those are added, moved and removed.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::body::{Body, BodyKind, Part, SectionId};
use super::changes::RecentChanges;
use super::piece::{Content, Piece, transformed};
use super::rays::BodyId;
use super::role::Role;
use crate::geometry::{SpatialIndex, is_usable_transform};
use crate::slots::Slot;

/// The smallest body that can carry a passenger: a small lift's platform.
const SMALLEST_VEHICLE_METERS: f32 = 1.5;

#[derive(Clone, Default)]
pub(super) struct Layer {
    /// They are boxed, since a table of thousands would otherwise take milliseconds to grow.
    bodies: FxHashMap<BodyId, Box<PlacedBody>>,
    pub pieces: Slab<Piece>,
    pub index: SpatialIndex,
}

#[derive(Clone)]
pub(super) struct PlacedBody {
    /// Sorted by id.
    sections: SmallVec<[Section; 1]>,
    kind: BodyKind,
    /// The bounds in the body's own space.
    pub bounds: Aabb,
    pub transform: Affine3A,
    pub role: Role,
}

#[derive(Clone)]
struct Section {
    id: SectionId,
    parts: Arc<[Part]>,
    has_mesh: bool,
    bounds: Aabb,
    /// The slot of each piece, and its transform within the body.
    pieces: SmallVec<[(Slot, Affine3A); 1]>,
}

impl PlacedBody {
    pub fn world_bounds(&self) -> Aabb {
        transformed(self.bounds, self.transform)
    }

    pub fn could_be_a_vehicle(&self) -> bool {
        self.role != Role::Actor && self.world_bounds().extents().max_element() >= SMALLEST_VEHICLE_METERS
    }

    /// Whether one of its sections is as `body` describes it. One with no parts is one that is not there.
    pub fn has_section(&self, section: SectionId, body: &Body) -> bool {
        let is_same = |at: usize| self.kind == body.kind && *self.sections[at].parts == *body.parts;
        self.place_of(section).map_or(body.parts.is_empty(), is_same)
    }

    fn place_of(&self, section: SectionId) -> Result<usize, usize> {
        self.sections.binary_search_by_key(&section, |section| section.id)
    }

    fn find_role(&self) -> Role {
        let has_mesh = self.sections.iter().any(|section| section.has_mesh);
        let parts = self.sections.iter().map(|section| section.parts.len()).sum();
        let size = self.bounds.extents() * self.transform.to_scale_rotation_translation().0.abs();
        Role::of(self.kind, has_mesh, parts, size)
    }
}

impl Layer {
    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    pub fn body(&self, id: BodyId) -> Option<&PlacedBody> {
        self.bodies.get(&id).map(|placed| &**placed)
    }

    /// `transform` is used if the body is new.
    pub fn set_section(
        &mut self,
        id: BodyId,
        section: SectionId,
        body: Body,
        transform: Affine3A,
        changes: &mut RecentChanges,
    ) {
        let (kind, bounds) = (body.kind, Aabb::new(Vec3::ZERO, Vec3::ZERO));
        let new = || PlacedBody { sections: SmallVec::new(), kind, bounds, transform, role: Role::Other };
        let mut placed = self.bodies.remove(&id).unwrap_or_else(|| Box::new(new()));
        placed.kind = kind;
        if let Ok(at) = placed.place_of(section) {
            let old = placed.sections.remove(at);
            self.remove_pieces(&old);
            changes.count(placed.role, transformed(old.bounds, placed.transform));
        }
        let boxes = body.parts.iter().map(|part| transformed(part.shape.bounds(), part.transform));
        let added = boxes.reduce(|a, b| a.merged(&b));
        if let Some((bounds, at)) = added.zip(placed.place_of(section).err()) {
            let add = |(content, within)| {
                let slot = self.pieces.insert(Piece { body: id, role: placed.role, content, to_local: within });
                self.place_piece(slot, placed.transform * within);
                (slot, within)
            };
            let pieces = Content::of(&body.parts).into_iter().map(add).collect();
            let has_mesh = body.parts.iter().any(|part| !part.shape.is_convex());
            placed.sections.insert(at, Section { id: section, parts: body.parts.into(), has_mesh, bounds, pieces });
        }
        let Some(bounds) = placed.sections.iter().map(|section| section.bounds).reduce(|a, b| a.merged(&b)) else {
            return;
        };
        placed.bounds = bounds;
        self.update_role(&mut placed);
        added.into_iter().for_each(|added| changes.count(placed.role, transformed(added, placed.transform)));
        self.bodies.insert(id, placed);
    }

    pub fn place(&mut self, id: BodyId, transform: Affine3A, changes: &mut RecentChanges) {
        let Some(mut placed) = self.bodies.remove(&id) else { return };
        changes.count(placed.role, placed.world_bounds());
        placed.transform = transform;
        for &(slot, within) in placed.sections.iter().flat_map(|section| &section.pieces) {
            self.index.remove(slot);
            self.place_piece(slot, transform * within);
        }
        self.update_role(&mut placed);
        changes.count(placed.role, placed.world_bounds());
        self.bodies.insert(id, placed);
    }

    /// Moves a body to another layer, where no ray finds it until it is placed.
    pub fn hand_over(&mut self, id: BodyId, other: &mut Self) {
        let Some(mut placed) = self.bodies.remove(&id) else { return };
        for (slot, _) in placed.sections.iter_mut().flat_map(|section| &mut section.pieces) {
            self.index.remove(*slot);
            *slot = other.pieces.insert(self.pieces.remove(*slot));
        }
        other.bodies.insert(id, placed);
    }

    pub fn remove(&mut self, id: BodyId, changes: &mut RecentChanges) {
        let Some(placed) = self.bodies.remove(&id) else { return };
        placed.sections.iter().for_each(|section| self.remove_pieces(section));
        changes.count(placed.role, placed.world_bounds());
    }

    /// A piece whose transform is not usable stays out of the index, so that no ray finds it.
    fn place_piece(&mut self, slot: Slot, to_world: Affine3A) {
        if is_usable_transform(to_world) {
            self.pieces[slot].to_local = to_world.inverse();
            self.index.insert_exactly(slot, transformed(self.pieces[slot].content.bounds(), to_world));
        }
    }

    fn remove_pieces(&mut self, section: &Section) {
        for &(slot, _) in &section.pieces {
            self.pieces.remove(slot);
            self.index.remove(slot);
        }
    }

    fn update_role(&mut self, placed: &mut PlacedBody) {
        let role = placed.find_role();
        if std::mem::replace(&mut placed.role, role) != role {
            let pieces = placed.sections.iter().flat_map(|section| &section.pieces);
            pieces.for_each(|&(slot, _)| self.pieces[slot].role = role);
        }
    }
}
