//! Keeps the core's copy of each world's colliders in step with the nodes.
//!
//! Godot reports colliders that enter or leave the tree, but not those that move or change. So bodies that have
//! just moved are polled in every round, which is a few ticks, and the rest in rotation.

use std::collections::BTreeMap;

use glam::Vec3;
use godot::classes::SceneTree;
use godot::prelude::*;
use propagation_core::scene::{BodyId, Colliders, Vehicle};

use super::grid;
use super::physics::FlaggedBodies;
use super::reader::BodyReader;
use super::vehicles::Vehicles;
use crate::background::is_real_time;
use crate::convert::{from_core_id, placement, to_core_id};
use crate::round_robin::RoundRobin;

/// How much may be read in one tick, in about microseconds.
const BUDGET: usize = 1200;
const TICKS_PER_ROUND: u64 = 4;
/// In each round, the transforms of this many bodies that have just moved are polled. So are those of an eighth of the
/// bodies that are not static, within these limits.
const MOVING_PER_ROUND: usize = 512;
const MOVABLE_PER_ROUND: [usize; 2] = [24, 256];
/// This many bodies of any kind have their transform polled, and this many have their shapes read again.
const TRANSFORMS_PER_ROUND: usize = 16;
const READS_PER_ROUND: usize = 2;
/// The extra reads in a round for each kind of [`FlaggedBodies`].
const STALE_READS_PER_ROUND: usize = 8;
const RELIED_ON_READS_PER_ROUND: usize = 2;
/// A body that has moved is watched for this many rounds.
const ROUNDS_WATCHED_AFTER_MOVE: u64 = 30;
const ROUNDS_PER_GRID_POLL: u64 = 8;
const MOST_ROUNDS_LENT: u64 = 3;
const ROUNDS_PER_CLEANUP: u64 = 64;

pub(super) struct ColliderCopies {
    pub reader: BodyReader,
    /// The bodies that are polled in every round, each with the last round in which it is.
    moving: BTreeMap<InstanceId, u64>,
    /// The bodies that are not static.
    movable: BTreeMap<InstanceId, ()>,
    /// Vehicles are polled in every tick, since a fast one would otherwise leave its passengers outside its walls.
    vehicles: Vehicles,
    /// The large grids, each with the number of times that it has been polled.
    large_grids: BTreeMap<InstanceId, usize>,
    /// Where each world's main listener is.
    pub listeners: BTreeMap<InstanceId, Vec3>,
    moving_polling: RoundRobin,
    movable_polling: RoundRobin,
    transform_polling: RoundRobin,
    shape_polling: RoundRobin,
    grid_polling: RoundRobin,
    round: u64,
}

impl ColliderCopies {
    pub fn start(tree: Gd<SceneTree>, mask: u32) -> Self {
        Self {
            reader: BodyReader::start(tree, mask, budget()),
            moving: BTreeMap::new(),
            vehicles: Vehicles::default(),
            large_grids: BTreeMap::new(),
            listeners: BTreeMap::new(),
            movable: BTreeMap::new(),
            moving_polling: RoundRobin::default(),
            movable_polling: RoundRobin::default(),
            transform_polling: RoundRobin::default(),
            shape_polling: RoundRobin::default(),
            grid_polling: RoundRobin::default(),
            round: 0,
        }
    }

    /// Whether changes should wait, because a worker is still casting rays at a copy. Vehicles need not, and
    /// nothing waits for long.
    pub fn is_lent(&self, tick: u64) -> bool {
        let can_wait = tick / TICKS_PER_ROUND <= self.round + MOST_ROUNDS_LENT;
        is_real_time() && can_wait && self.reader.worlds.values().any(Colliders::is_lent)
    }

    /// Polls the transforms of all the bodies that are likely to have moved.
    pub fn follow_movers(&mut self) {
        self.poll_movers(usize::MAX, usize::MAX);
    }

    fn poll_movers(&mut self, moving: usize, movable: usize) {
        self.movable.extend(self.reader.new_movers.drain(..).map(|id| (id, ())));
        for (id, _) in self.moving.extract_if(.., |_, &mut until| until < self.round) {
            let colliders = self.reader.tracked.get(&id).and_then(|tracked| self.reader.worlds.get(&tracked.world));
            colliders.into_iter().for_each(|colliders| colliders.park(BodyId(to_core_id(id))));
        }
        let mut polled = self.movable_polling.next(&self.movable, movable);
        polled.retain(|id| !self.moving.contains_key(id));
        for id in polled.into_iter().chain(self.moving_polling.next(&self.moving, moving)) {
            if !self.reader.tracked.contains_key(&id) {
                self.movable.remove(&id);
            }
            self.update_transform(id);
        }
    }

    /// Records each vehicle's step in this tick.
    pub fn measure_vehicles(&mut self) {
        let tracked = &self.reader.tracked;
        self.vehicles.measure_steps(|id| Some(&tracked.get(&id)?.node).filter(|node| node.is_instance_valid()));
    }

    /// Updates the transforms of a world's vehicles, and lists them for the core.
    pub fn follow_vehicles(&mut self, world: InstanceId, listed: &mut Vec<Vehicle>) {
        let is_here = |id: &InstanceId| self.reader.tracked.get(id).is_some_and(|tracked| tracked.world == world);
        listed.clear();
        listed.extend(self.vehicles.iter().filter(|(id, _)| is_here(id)).map(|(_, vehicle)| vehicle));
        listed.iter().filter_map(|vehicle| from_core_id(vehicle.body.0)).for_each(|id| self.update_transform(id));
    }

    /// Does this tick's share of the polling. `take_flagged` is called once in each round.
    pub fn tick(&mut self, tick: u64, take_flagged: impl FnOnce() -> FlaggedBodies) {
        self.reader.begin_tick(budget());
        if std::mem::replace(&mut self.round, tick / TICKS_PER_ROUND) == self.round {
            return;
        }
        self.poll_movers(MOVING_PER_ROUND, (self.movable.len() / 8).clamp(MOVABLE_PER_ROUND[0], MOVABLE_PER_ROUND[1]));
        let FlaggedBodies { stale, relied_on } = take_flagged();
        for (id, point) in stale.iter().filter_map(|(body, &point)| Some((from_core_id(body.0)?, point))) {
            let grid =
                self.reader.tracked.get(&id).filter(|it| it.node.is_instance_valid()).and_then(|it| it.grid.as_ref());
            let chunks = grid.filter(|grid| grid.is_large()).map(|grid| grid::around(grid.chunk_at(point)));
            self.reader.suspect.extend(chunks.into_iter().flatten().map(|chunk| (id, chunk)));
        }
        let [mut stale, mut relied_on] = [stale.into_keys().collect(), relied_on]
            .map(|bodies| bodies.into_iter().filter_map(|body| from_core_id(body.0)).collect::<Vec<_>>());
        let polled = self.transform_polling.next(&self.reader.tracked, TRANSFORMS_PER_ROUND);
        polled.iter().chain(&stale).for_each(|&id| self.update_transform(id));
        for (due, most) in [(&mut stale, STALE_READS_PER_ROUND), (&mut relied_on, RELIED_ON_READS_PER_ROUND)] {
            due.sort_by_key(|id| self.reader.tracked.get(id).map_or(u64::MAX, |tracked| tracked.next_poll));
            due.truncate(most);
        }
        let in_turn = self.shape_polling.next(&self.reader.tracked, READS_PER_ROUND);
        stale.into_iter().chain(relied_on).chain(in_turn).for_each(|id| self.poll(id));
        self.poll_large_grid();
        if self.round.is_multiple_of(ROUNDS_PER_CLEANUP) {
            self.reader.clean_up();
            self.listeners.retain(|world, _| world.lookup_validity());
        }
    }

    fn poll(&mut self, id: InstanceId) {
        if let Some(tracked) = self.reader.tracked.get_mut(&id).filter(|tracked| tracked.next_poll <= self.round) {
            tracked.next_poll = self.round + if tracked.grid.is_some() { ROUNDS_PER_GRID_POLL } else { 1 };
            self.update_transform(id);
            self.reader.poll(id);
        }
    }

    /// Polls three chunks of one large grid: two of those round the listener, and one at or beside the next in
    /// rotation.
    fn poll_large_grid(&mut self) {
        self.large_grids.extend(self.reader.new_large_grids.drain(..).map(|id| (id, 0)));
        let Some(id) = self.grid_polling.next(&self.large_grids, 1).pop() else { return };
        let Some(tracked) = self.reader.tracked.get_mut(&id).filter(|tracked| tracked.node.is_instance_valid()) else {
            self.large_grids.remove(&id);
            return;
        };
        let turn = *self.large_grids.entry(id).and_modify(|turn| *turn += 1).or_default();
        let home = tracked.grid.as_ref().zip(self.listeners.get(&tracked.world)).map(|(grid, &at)| grid.chunk_at(at));
        let near = home.into_iter().flat_map(|home| grid::around(home).cycle().skip(2 * turn % 27).take(2));
        let next = tracked.next_section();
        let far = if turn.is_multiple_of(2) { next } else { next.and_then(|it| grid::around(it).nth(turn % 27)) };
        near.chain(far).for_each(|chunk| self.reader.poll_chunk(id, chunk));
    }

    fn update_transform(&mut self, id: InstanceId) {
        let Some(tracked) = self.reader.tracked.get_mut(&id).filter(|tracked| tracked.node.is_instance_valid()) else {
            return;
        };
        let transform = placement(&tracked.node);
        if std::mem::replace(&mut tracked.transform, transform) != transform {
            let (colliders, body) = (self.reader.worlds.entry(tracked.world).or_default(), BodyId(to_core_id(id)));
            colliders.place(body, transform);
            if colliders.is_vehicle(body) {
                self.vehicles.include(id, transform);
            }
            self.moving.insert(id, self.round + ROUNDS_WATCHED_AFTER_MOVE);
        }
    }
}

/// Where workers are waited for, there is no hurry to end a tick either.
fn budget() -> usize {
    if is_real_time() { BUDGET } else { usize::MAX }
}
