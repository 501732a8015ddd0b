//! Adds, moves and removes the bodies of a [`ColliderSet`].

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use smallvec::SmallVec;

use super::body::{Body, BodyKind, Part, SectionId};
use super::piece::{Content, Piece, transformed};
use super::rays::BodyId;
use super::role::Role;
use super::{CHANGES_KEPT, ColliderSet};
use crate::geometry::is_usable_transform;
use crate::slots::Slot;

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

impl ColliderSet {
    /// Whether a section is as `body` describes it. One with no parts is one that is not there.
    pub(super) fn has_section(&self, id: BodyId, section: SectionId, body: &Body) -> bool {
        let found = self.bodies.get(&id).and_then(|placed| Some((placed, placed.place_of(section).ok()?)));
        found.map_or(body.parts.is_empty(), |(placed, at)| {
            placed.kind == body.kind && *placed.sections[at].parts == *body.parts
        })
    }

    /// `transform` is used if the body is new.
    pub(super) fn set_section(&mut self, id: BodyId, section: SectionId, body: Body, transform: Affine3A) {
        let (kind, bounds) = (body.kind, Aabb::new(Vec3::ZERO, Vec3::ZERO));
        let new = || PlacedBody { sections: SmallVec::new(), kind, bounds, transform, role: Role::Other };
        let mut placed = self.bodies.remove(&id).unwrap_or_else(|| Box::new(new()));
        placed.kind = kind;
        if let Ok(at) = placed.place_of(section) {
            let old = placed.sections.remove(at);
            self.remove_pieces(&old);
            self.count_change(placed.role, transformed(old.bounds, placed.transform));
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
        added.into_iter().for_each(|added| self.count_change(placed.role, transformed(added, placed.transform)));
        self.bodies.insert(id, placed);
    }

    pub(super) fn place(&mut self, id: BodyId, transform: Affine3A) {
        let Some(mut placed) = self.bodies.remove(&id) else { return };
        self.count_change(placed.role, placed.world_bounds());
        placed.transform = transform;
        for &(slot, within) in placed.sections.iter().flat_map(|section| &section.pieces) {
            self.index.remove(slot);
            self.place_piece(slot, transform * within);
        }
        self.update_role(&mut placed);
        self.count_change(placed.role, placed.world_bounds());
        self.bodies.insert(id, placed);
    }

    pub(super) fn remove(&mut self, id: BodyId) {
        let Some(placed) = self.bodies.remove(&id) else { return };
        placed.sections.iter().for_each(|section| self.remove_pieces(section));
        self.count_change(placed.role, placed.world_bounds());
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

    fn count_change(&mut self, role: Role, bounds: Aabb) {
        if role != Role::Actor {
            match self.changes.get_mut(self.revision as usize % CHANGES_KEPT) {
                Some(oldest) => *oldest = bounds,
                None => self.changes.push(bounds),
            }
            self.revision += 1;
        }
    }
}
