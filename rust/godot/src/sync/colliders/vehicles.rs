//! Follows vehicles: large bodies that have recently moved.

use std::collections::BTreeMap;

use glam::Affine3A;
use godot::classes::{AnimatableBody3D, RigidBody3D};
use godot::prelude::*;
use propagation_core::scene::{BodyId, Vehicle};

use crate::convert::{alive, placement, to_core_id};

/// A body is a vehicle until it has been still for this many ticks.
const STILL_TICKS: u64 = 4;

struct VehicleMotion {
    /// Its transform in the last tick.
    before: Affine3A,
    /// The transform that undoes its latest step.
    step_back: Affine3A,
    /// True if it shows each step a tick late, as does a body that physics moves or that syncs to physics.
    is_late: bool,
    ticks_still: u64,
}

#[derive(Default)]
pub(super) struct Vehicles(BTreeMap<InstanceId, VehicleMotion>);

impl Vehicles {
    /// Adds a body, unless it is here already.
    pub fn include(&mut self, id: InstanceId, transform: Affine3A) {
        self.0.entry(id).or_insert_with(|| {
            let is_late = alive::<AnimatableBody3D>(Some(id)).is_some_and(|it| it.is_sync_to_physics_enabled())
                || alive::<RigidBody3D>(Some(id)).is_some_and(|it| !it.is_freeze_enabled());
            VehicleMotion { before: transform, step_back: Affine3A::IDENTITY, is_late, ticks_still: 0 }
        });
    }

    /// Records each one's step in this tick, and forgets those that have stopped or for which there is no node.
    pub fn measure_steps<'a>(&mut self, node_of: impl Fn(InstanceId) -> Option<&'a Gd<Node3D>>) {
        self.0.retain(|&id, motion| {
            let Some(now) = node_of(id).map(|node| placement(node)) else { return false };
            let before = std::mem::replace(&mut motion.before, now);
            motion.step_back = before * now.inverse();
            motion.ticks_still = if now == before { motion.ticks_still + 1 } else { 0 };
            motion.ticks_still <= STILL_TICKS && motion.step_back.is_finite()
        });
    }

    /// Each one, as the core needs it.
    pub fn iter(&self) -> impl Iterator<Item = (InstanceId, Vehicle)> {
        self.0.iter().map(|(&id, motion)| {
            let step_back = Some(motion.step_back).filter(|_| motion.is_late && motion.ticks_still == 0);
            (id, Vehicle { body: BodyId(to_core_id(id)), step_back })
        })
    }
}
