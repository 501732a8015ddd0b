//! Keeps each world's copy of its colliders in step with the nodes.
//!
//! Godot tells of colliders that come and go, but not of those that move or change. So what is likely to is looked at
//! often, and the rest in turn.

use std::collections::{BTreeMap, BTreeSet};

use glam::Affine3A;
use godot::classes::{AnimatableBody3D, CsgShape3D, RigidBody3D, SceneTree};
use godot::prelude::*;
use propagation_core::scene::{BodyId, BodyKind, Colliders, Vehicle};

use super::body::{grid_fingerprint, read};
use super::forms::Forms;
use super::watch::Watch;
use crate::convert::{alive, from_core_id, placement, to_core_id, world_of};
use crate::turn::Turn;

const TICKS_PER_ROUND: u64 = 4;
/// Of the bodies that are at rest, this many have their place checked in a round, and this many their shapes.
const PLACES_PER_ROUND: usize = 32;
const READS_PER_ROUND: usize = 2;
/// This many more are read of those that a ray has shown to differ from their copy, and of those that hide a sound.
const SUSPECTS_PER_ROUND: [usize; 2] = [8, 2];
/// A large body waits one round between reads for every so many shapes.
const PARTS_PER_ROUND: usize = 64;
/// A static body that has moved is watched for this many rounds.
const RESTLESS_ROUNDS: u64 = 30;
const ROUNDS_PER_FINGERPRINT: u64 = 8;
const ROUNDS_PER_TIDY: u64 = 64;

struct Known {
    node: Gd<Node3D>,
    world: InstanceId,
    transform: Affine3A,
    next_read: u64,
    fingerprint: Option<u32>,
}

/// A large body that has lately moved.
struct Ride {
    /// Where it was in the last tick.
    before: Affine3A,
    /// Undoes the step that it took in that tick.
    step_back: Affine3A,
    /// A body that physics moves, or that syncs to physics, shows each step only in the next tick.
    is_late: bool,
    ticks_still: u64,
}

pub(super) struct Copies {
    watch: Watch,
    forms: Forms,
    pub worlds: BTreeMap<InstanceId, Colliders>,
    known: BTreeMap<InstanceId, Known>,
    /// Each with the round until which it is watched.
    restless: BTreeMap<InstanceId, u64>,
    /// These are followed in every tick, since a fast one would otherwise leave its passengers outside its walls.
    vehicles: BTreeMap<InstanceId, Ride>,
    /// CSG is built at the end of the frame, so what has just come is read once more.
    newcomers: BTreeSet<InstanceId>,
    places_turn: Turn,
    reads_turn: Turn,
    mask: u32,
    round: u64,
}

impl Copies {
    pub fn start(tree: Gd<SceneTree>, mask: u32) -> Self {
        Self {
            watch: Watch::start(tree),
            forms: Forms::default(),
            worlds: BTreeMap::new(),
            known: BTreeMap::new(),
            restless: BTreeMap::new(),
            vehicles: BTreeMap::new(),
            newcomers: BTreeSet::new(),
            places_turn: Turn::default(),
            reads_turn: Turn::default(),
            mask,
            round: 0,
        }
    }

    /// Takes up the colliders that have come or gone.
    pub fn catch_up(&mut self, mask: u32) {
        let mut changed = self.watch.take_changed();
        if std::mem::replace(&mut self.mask, mask) != mask {
            self.known.values_mut().for_each(|known| known.fingerprint = None);
            changed.extend(self.known.keys());
        }
        for id in changed {
            self.read(id);
            self.newcomers.extend(alive::<CsgShape3D>(Some(id)).map(|_| id));
        }
    }

    /// Follows the bodies that are likely to have moved.
    pub fn follow_movers(&mut self) {
        let round = self.round;
        self.restless.retain(|_, &mut until| until >= round);
        self.restless.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.place(id));
    }

    /// Brings a world's vehicles to where their nodes are now, and lists them.
    pub fn follow_vehicles(&mut self, world: InstanceId, listed: &mut Vec<Vehicle>) {
        listed.clear();
        for (&id, ride) in &self.vehicles {
            if self.known.get(&id).is_some_and(|known| known.world == world) {
                let step_back = Some(ride.step_back).filter(|_| ride.is_late && ride.ticks_still == 0);
                listed.push(Vehicle { body: BodyId(to_core_id(id)), step_back });
            }
        }
        listed.iter().filter_map(|vehicle| from_core_id(vehicle.body.0)).for_each(|id| self.place(id));
    }

    /// Notes the step that each vehicle has taken in this tick, and lets go of those that have stopped.
    fn time_vehicles(&mut self) {
        self.vehicles.retain(|id, ride| {
            let Some(known) = self.known.get(id).filter(|known| known.node.is_instance_valid()) else { return false };
            let now = placement(&known.node);
            let before = std::mem::replace(&mut ride.before, now);
            ride.step_back = before * now.inverse();
            ride.ticks_still = if now == before { ride.ticks_still + 1 } else { 0 };
            ride.ticks_still <= TICKS_PER_ROUND && ride.step_back.is_finite()
        });
    }

    /// `suspects` gives the bodies that rays have lately shown to differ from their copy, and to hide a sound.
    pub fn tick(&mut self, tick: u64, suspects: impl FnOnce() -> [Vec<InstanceId>; 2]) {
        std::mem::take(&mut self.newcomers).into_iter().for_each(|id| self.read(id));
        self.time_vehicles();
        if std::mem::replace(&mut self.round, tick / TICKS_PER_ROUND) == self.round {
            return;
        }
        self.follow_movers();
        let mut suspects = suspects();
        let in_turn = self.places_turn.next(&self.known, PLACES_PER_ROUND);
        in_turn.iter().chain(&suspects[0]).for_each(|&id| self.place(id));
        for (due, most) in suspects.iter_mut().zip(SUSPECTS_PER_ROUND) {
            due.sort_by_key(|id| self.known.get(id).map_or(u64::MAX, |known| known.next_read));
            due.truncate(most);
        }
        for id in suspects.into_iter().flatten().chain(self.reads_turn.next(&self.known, READS_PER_ROUND)) {
            if self.known.get(&id).is_some_and(|known| known.next_read <= self.round) {
                self.read(id);
            }
        }
        if self.round.is_multiple_of(ROUNDS_PER_TIDY) {
            self.forms.tidy();
            self.worlds.retain(|world, _| world.lookup_validity());
        }
    }

    fn place(&mut self, id: InstanceId) {
        let Some(known) = self.known.get_mut(&id).filter(|known| known.node.is_instance_valid()) else { return };
        let transform = placement(&known.node);
        if std::mem::replace(&mut known.transform, transform) != transform {
            let (geometry, body) = (self.worlds.entry(known.world).or_default(), BodyId(to_core_id(id)));
            geometry.place(body, transform);
            if geometry.could_be_a_vehicle(body) {
                self.vehicles.entry(id).or_insert_with(|| {
                    let is_late = alive::<AnimatableBody3D>(Some(id)).is_some_and(|it| it.is_sync_to_physics_enabled())
                        || alive::<RigidBody3D>(Some(id)).is_some_and(|it| !it.is_freeze_enabled());
                    Ride { before: transform, step_back: Affine3A::IDENTITY, is_late, ticks_still: 0 }
                });
            }
            let until = self.restless.entry(id).or_default();
            *until = (*until).max(self.round + RESTLESS_ROUNDS);
        }
    }

    fn read(&mut self, id: InstanceId) {
        // Otherwise a move would go unnoticed, and a vehicle would not be known for one.
        self.place(id);
        let (node, body_id) = (alive::<Node3D>(Some(id)), BodyId(to_core_id(id)));
        let world = node.as_ref().and_then(world_of);
        if let Some(left) = self.known.get(&id).map(|known| known.world).filter(|&before| Some(before) != world) {
            self.worlds.entry(left).or_default().remove(body_id);
            self.known.remove(&id);
            self.restless.remove(&id);
        }
        let Some((node, world)) = node.zip(world) else { return };
        let fingerprint = grid_fingerprint(&node);
        if let Some(known) =
            self.known.get_mut(&id).filter(|known| fingerprint.is_some() && known.fingerprint == fingerprint)
        {
            known.next_read = self.round + ROUNDS_PER_FINGERPRINT;
            return;
        }
        let (body, transform) = (read(&node, self.mask, &mut self.forms), placement(&node));
        let wait = fingerprint.map_or(1 + (body.parts.len() / PARTS_PER_ROUND) as u64, |_| ROUNDS_PER_FINGERPRINT);
        let (next_read, kind) = (self.round + wait, body.kind);
        let geometry = self.worlds.entry(world).or_default();
        if body.parts.is_empty() {
            geometry.remove(body_id)
        } else {
            geometry.set(body_id, body, transform)
        }
        self.known.insert(id, Known { node, world, transform, next_read, fingerprint });
        if kind != BodyKind::Static {
            self.restless.insert(id, u64::MAX);
        }
    }
}
