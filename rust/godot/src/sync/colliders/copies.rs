//! Keeps the core's copy of each world's colliders in step with the nodes.
//!
//! Godot reports colliders that enter or leave the tree, but not those that move or change. So bodies that are likely
//! to move are polled in every round, which is a few ticks, and the rest in rotation.

use std::collections::{BTreeMap, BTreeSet};

use glam::Affine3A;
use godot::classes::{AnimatableBody3D, CsgShape3D, RigidBody3D, SceneTree};
use godot::prelude::*;
use propagation_core::scene::{BodyId, BodyKind, Colliders, Vehicle};

use super::body::{grid_fingerprint, read};
use super::physics::FlaggedBodies;
use super::tree_watcher::TreeWatcher;
use crate::convert::{alive, from_core_id, placement, to_core_id, world_of};
use crate::round_robin::RoundRobin;
use crate::solids::ShapeCache;

const TICKS_PER_ROUND: u64 = 4;
/// In each round, this many bodies at rest have their transform polled, and this many have their shapes read again.
const TRANSFORMS_PER_ROUND: usize = 32;
const READS_PER_ROUND: usize = 2;
/// The extra reads in a round for each kind of [`FlaggedBodies`].
const STALE_READS_PER_ROUND: usize = 8;
const RELIED_ON_READS_PER_ROUND: usize = 2;
/// A body waits one more round between reads for each this many shapes that it has, since large ones are slow to read.
const PARTS_PER_ROUND: usize = 64;
/// A static body that has moved is watched for this many rounds.
const ROUNDS_WATCHED_AFTER_MOVE: u64 = 30;
const ROUNDS_PER_FINGERPRINT: u64 = 8;
const ROUNDS_PER_CLEANUP: u64 = 64;

struct TrackedBody {
    node: Gd<Node3D>,
    world: InstanceId,
    transform: Affine3A,
    next_read: u64,
    fingerprint: Option<u64>,
}

/// The motion of a vehicle: a large body that has recently moved.
struct VehicleMotion {
    /// Its transform in the last tick.
    before: Affine3A,
    /// The transform that undoes its latest step.
    step_back: Affine3A,
    /// True if it shows each step a tick late, as does a body that physics moves or that syncs to physics.
    is_late: bool,
    ticks_still: u64,
}

pub(super) struct ColliderCopies {
    tree_watcher: TreeWatcher,
    shape_cache: ShapeCache,
    pub worlds: BTreeMap<InstanceId, Colliders>,
    tracked: BTreeMap<InstanceId, TrackedBody>,
    /// The bodies that are polled in every round, each with the last round in which it is.
    moving: BTreeMap<InstanceId, u64>,
    /// Vehicles are polled in every tick, since a fast one would otherwise leave its passengers outside its walls.
    vehicles: BTreeMap<InstanceId, VehicleMotion>,
    /// New CSG nodes are read once more in the next tick, since Godot builds them at the end of the frame.
    new_csg: BTreeSet<InstanceId>,
    transform_polling: RoundRobin,
    shape_polling: RoundRobin,
    mask: u32,
    round: u64,
}

impl ColliderCopies {
    pub fn start(tree: Gd<SceneTree>, mask: u32) -> Self {
        Self {
            tree_watcher: TreeWatcher::start(tree),
            shape_cache: ShapeCache::default(),
            worlds: BTreeMap::new(),
            tracked: BTreeMap::new(),
            moving: BTreeMap::new(),
            vehicles: BTreeMap::new(),
            new_csg: BTreeSet::new(),
            transform_polling: RoundRobin::default(),
            shape_polling: RoundRobin::default(),
            mask,
            round: 0,
        }
    }

    /// Reads the bodies that have entered or left the tree, or all of them if the mask has changed.
    pub fn read_changed(&mut self, mask: u32) {
        let mut changed = self.tree_watcher.take_changed();
        if std::mem::replace(&mut self.mask, mask) != mask {
            self.tracked.values_mut().for_each(|tracked| tracked.fingerprint = None);
            changed.extend(self.tracked.keys());
        }
        for id in changed {
            self.read(id);
            self.new_csg.extend(alive::<CsgShape3D>(Some(id)).map(|_| id));
        }
    }

    /// Polls the transforms of the bodies that are likely to have moved.
    pub fn follow_movers(&mut self) {
        let round = self.round;
        self.moving.retain(|_, &mut until| until >= round);
        self.moving.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.update_transform(id));
    }

    /// Updates the transforms of a world's vehicles, and lists them for the core.
    pub fn follow_vehicles(&mut self, world: InstanceId, listed: &mut Vec<Vehicle>) {
        listed.clear();
        for (&id, motion) in &self.vehicles {
            if self.tracked.get(&id).is_some_and(|tracked| tracked.world == world) {
                let step_back = Some(motion.step_back).filter(|_| motion.is_late && motion.ticks_still == 0);
                listed.push(Vehicle { body: BodyId(to_core_id(id)), step_back });
            }
        }
        listed.iter().filter_map(|vehicle| from_core_id(vehicle.body.0)).for_each(|id| self.update_transform(id));
    }

    /// Records each vehicle's step in this tick, and forgets the vehicles that have stopped.
    fn measure_vehicle_steps(&mut self) {
        self.vehicles.retain(|id, motion| {
            let Some(tracked) = self.tracked.get(id).filter(|tracked| tracked.node.is_instance_valid()) else {
                return false;
            };
            let now = placement(&tracked.node);
            let before = std::mem::replace(&mut motion.before, now);
            motion.step_back = before * now.inverse();
            motion.ticks_still = if now == before { motion.ticks_still + 1 } else { 0 };
            motion.ticks_still <= TICKS_PER_ROUND && motion.step_back.is_finite()
        });
    }

    /// Does this tick's share of the polling. `take_flagged` is called once in each round.
    pub fn tick(&mut self, tick: u64, take_flagged: impl FnOnce() -> FlaggedBodies) {
        std::mem::take(&mut self.new_csg).into_iter().for_each(|id| self.read(id));
        self.measure_vehicle_steps();
        if std::mem::replace(&mut self.round, tick / TICKS_PER_ROUND) == self.round {
            return;
        }
        self.follow_movers();
        let FlaggedBodies { stale, relied_on } = take_flagged();
        let [mut stale, mut relied_on] = [stale, relied_on]
            .map(|bodies| bodies.into_iter().filter_map(|body| from_core_id(body.0)).collect::<Vec<_>>());
        let polled = self.transform_polling.next(&self.tracked, TRANSFORMS_PER_ROUND);
        polled.iter().chain(&stale).for_each(|&id| self.update_transform(id));
        for (due, most) in [(&mut stale, STALE_READS_PER_ROUND), (&mut relied_on, RELIED_ON_READS_PER_ROUND)] {
            due.sort_by_key(|id| self.tracked.get(id).map_or(u64::MAX, |tracked| tracked.next_read));
            due.truncate(most);
        }
        for id in stale.into_iter().chain(relied_on).chain(self.shape_polling.next(&self.tracked, READS_PER_ROUND)) {
            if self.tracked.get(&id).is_some_and(|tracked| tracked.next_read <= self.round) {
                self.read(id);
            }
        }
        if self.round.is_multiple_of(ROUNDS_PER_CLEANUP) {
            self.shape_cache.remove_unused();
            self.worlds.retain(|world, _| world.lookup_validity());
        }
    }

    fn update_transform(&mut self, id: InstanceId) {
        let Some(tracked) = self.tracked.get_mut(&id).filter(|tracked| tracked.node.is_instance_valid()) else {
            return;
        };
        let transform = placement(&tracked.node);
        if std::mem::replace(&mut tracked.transform, transform) != transform {
            let (geometry, body) = (self.worlds.entry(tracked.world).or_default(), BodyId(to_core_id(id)));
            geometry.place(body, transform);
            if geometry.could_be_a_vehicle(body) {
                self.vehicles.entry(id).or_insert_with(|| {
                    let is_late = alive::<AnimatableBody3D>(Some(id)).is_some_and(|it| it.is_sync_to_physics_enabled())
                        || alive::<RigidBody3D>(Some(id)).is_some_and(|it| !it.is_freeze_enabled());
                    VehicleMotion { before: transform, step_back: Affine3A::IDENTITY, is_late, ticks_still: 0 }
                });
            }
            let until = self.moving.entry(id).or_default();
            *until = (*until).max(self.round + ROUNDS_WATCHED_AFTER_MOVE);
        }
    }

    fn read(&mut self, id: InstanceId) {
        // The transform is compared first, since the read below overwrites it and a vehicle is detected by its moves.
        self.update_transform(id);
        let (node, body_id) = (alive::<Node3D>(Some(id)), BodyId(to_core_id(id)));
        let world = node.as_ref().and_then(world_of);
        if let Some(left) = self.tracked.get(&id).map(|tracked| tracked.world).filter(|&before| Some(before) != world) {
            self.worlds.entry(left).or_default().remove(body_id);
            self.tracked.remove(&id);
            self.moving.remove(&id);
        }
        let Some((node, world)) = node.zip(world) else { return };
        let fingerprint = grid_fingerprint(&node);
        if let Some(tracked) =
            self.tracked.get_mut(&id).filter(|tracked| fingerprint.is_some() && tracked.fingerprint == fingerprint)
        {
            tracked.next_read = self.round + ROUNDS_PER_FINGERPRINT;
            return;
        }
        let (body, transform) = (read(&node, self.mask, &mut self.shape_cache), placement(&node));
        let wait = fingerprint.map_or(1 + (body.parts.len() / PARTS_PER_ROUND) as u64, |_| ROUNDS_PER_FINGERPRINT);
        let (next_read, kind) = (self.round + wait, body.kind);
        let geometry = self.worlds.entry(world).or_default();
        if body.parts.is_empty() {
            geometry.remove(body_id)
        } else {
            geometry.set(body_id, body, transform)
        }
        self.tracked.insert(id, TrackedBody { node, world, transform, next_read, fingerprint });
        if kind != BodyKind::Static {
            self.moving.insert(id, u64::MAX);
        }
    }
}
