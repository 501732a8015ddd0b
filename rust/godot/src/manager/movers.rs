//! Follows playing sounds that move, without reading the rest of their nodes again.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use propagation_core::geometry::is_usable_point;
use propagation_core::scene::SoundId;

use super::world::World;
use crate::changes;
use crate::convert::{placement, to_core_id};

struct Known {
    node: Gd<Node3D>,
    world: InstanceId,
    placement: Affine3A,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Tick,
    /// A sound that has not moved yet may still do so before the tick.
    Question,
}

#[derive(Default)]
pub(super) struct Movers {
    known: BTreeMap<InstanceId, Known>,
    /// Godot reports a move by a parent a tick late, so what has just moved is looked at again.
    moving: Vec<InstanceId>,
}

impl Movers {
    /// Takes note of a sound that has just been read.
    pub fn note(&mut self, node: &Gd<Node3D>, world: InstanceId, placement: Affine3A) {
        let before = self.known.insert(node.instance_id(), Known { node: node.clone(), world, placement });
        if before.is_some_and(|before| before.placement != placement) {
            self.moving.push(node.instance_id());
        }
    }

    pub fn remove(&mut self, id: InstanceId) {
        self.known.remove(&id);
    }

    /// Moves the sounds in their worlds. Returns those that must be read, to say what is wrong with them.
    pub fn follow(&mut self, worlds: &mut BTreeMap<InstanceId, World>, occasion: Occasion) -> Vec<InstanceId> {
        let mut unusable = Vec::new();
        changes::take_moves(&mut self.moving);
        self.moving.sort_unstable();
        self.moving.dedup();
        self.moving.retain(|&id| {
            let Some(known) = self.known.get_mut(&id).filter(|known| known.node.is_instance_valid()) else {
                return false;
            };
            let now = placement(&known.node);
            if !now.is_finite() || !is_usable_point(now.translation.into()) {
                unusable.push(id);
                return false;
            }
            let has_moved = std::mem::replace(&mut known.placement, now) != now;
            if let Some(world) = worlds.get_mut(&known.world).filter(|_| has_moved) {
                let forward = -Vec3::from(now.z_axis).normalize_or(Vec3::Z);
                world.core.sounds.place(SoundId(to_core_id(id)), now.translation.into(), forward);
            }
            has_moved || occasion == Occasion::Question
        });
        unusable
    }
}
