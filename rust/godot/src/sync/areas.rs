//! Finds the zones and portals that may have changed without a notification.

use std::collections::{BTreeMap, BTreeSet};

use glam::Affine3A;
use godot::prelude::*;

use crate::convert::{alive, placement};
use crate::round_robin::RoundRobin;

/// Shapes and curves change without notifying their area, so this many areas are polled at each solve.
const AREAS_PER_SOLVE: usize = 4;

/// The areas that share a parent. Checking that one parent spares each query an engine call per area.
#[derive(Default)]
struct Siblings {
    areas: BTreeSet<InstanceId>,
    /// The parent's transform at the last check. It is cleared when an area is added or moves.
    placement: Option<Affine3A>,
}

#[derive(Default)]
pub(super) struct Areas {
    /// Each area's parent, if that is a `Node3D` and so can move it.
    parents: BTreeMap<InstanceId, Option<InstanceId>>,
    by_parent: BTreeMap<InstanceId, Siblings>,
    round_robin: RoundRobin,
}

impl Areas {
    /// Records an area that has just been read.
    pub fn insert(&mut self, area: &Gd<Node3D>, has_moved: bool) {
        let (id, parent) = (area.instance_id(), area.get_parent_node_3d().map(|parent| parent.instance_id()));
        if !has_moved && self.parents.get(&id) == Some(&parent) {
            return;
        }
        self.remove(id);
        self.parents.insert(id, parent);
        if let Some(siblings) = parent.map(|parent| self.by_parent.entry(parent).or_default()) {
            siblings.areas.insert(id);
            siblings.placement = None;
        }
    }

    /// Says that a node has been moved without being read. It does nothing unless that is an area.
    pub fn note_move(&mut self, id: InstanceId) {
        if let Some(siblings) =
            self.parents.get(&id).copied().flatten().and_then(|parent| self.by_parent.get_mut(&parent))
        {
            siblings.placement = None;
        }
    }

    pub fn remove(&mut self, id: InstanceId) {
        let Some(parent) = self.parents.remove(&id).flatten() else { return };
        let siblings = self.by_parent.entry(parent).or_default();
        siblings.areas.remove(&id);
        if siblings.areas.is_empty() {
            self.by_parent.remove(&parent);
        }
    }

    pub fn next_to_poll(&mut self) -> Vec<InstanceId> {
        self.round_robin.next(&self.parents, AREAS_PER_SOLVE)
    }

    /// The areas whose parent may have moved since the last call. Godot reports an area's own move at once, but a
    /// parent's late.
    pub fn with_moved_parent(&mut self) -> Vec<InstanceId> {
        let mut areas = Vec::new();
        for (&parent, siblings) in &mut self.by_parent {
            let now = alive::<Node3D>(Some(parent)).map(|parent| placement(&parent));
            if std::mem::replace(&mut siblings.placement, now) != now {
                areas.extend(&siblings.areas);
            }
        }
        areas
    }
}
