//! Spreads the point sounds' solves over the ticks, and decides when their shared portal search starts again.

use glam::Vec3;

use super::attempt::SoundContext;
use super::emitter::Emitters;
use super::{ListenerSolver, Sounds};
use crate::paths::{Endpoint, PathFinder};
use crate::scene::{Change, Scene, World};
use crate::voices::Tick;

/// The sounds are solved in a round of this many ticks, so that no one tick has to solve them all.
const TICKS_PER_ROUND: usize = 4;
/// At least this many of the sounds that have a voice are solved in each tick.
const VOICES_PER_TICK: usize = 4;
/// The steps that the search may take in one tick for sounds that can wait.
const STEPS_PER_TICK: usize = 24;
/// It gets this many more for each tick that a sound has been waiting, up to a limit.
const STEPS_PER_TICK_WAITED: usize = 6;
const MOST_STEPS_PER_TICK: usize = 600;
/// In real time, the steps that it may take for the sounds that cannot wait.
pub(super) const URGENT_STEPS_PER_TICK: usize = 1200;
/// Faint sounds are put off once a tick's solves have had this much [`PathFinder::effort`]. Each turn that one has
/// missed allows it as much again.
const FAINT_EFFORT_PER_TICK: usize = 500;
/// While the search has no steps left, a faint sound that waits for it is tried once in this many ticks.
const TICKS_PER_RETRY: usize = 8;
/// A faint sound keeps its last solution for this long before the search is hurried for its sake.
const PATIENCE_SECONDS: f32 = 2.0;
/// A search only proposes chains of portals, so it stays valid until the listener has moved this far from its root.
const RESTART_METERS: f32 = 0.5;
/// A large search is expensive to repeat, so it is kept for one tick for each so many chains that it found.
const CHAINS_PER_TICK: usize = 4;
/// Even a large search starts again once the listener has moved this far.
const FORCED_RESTART_METERS: f32 = 3.0;
/// It also starts again when a door has moved markedly on one of this many of its loudest chains.
const NEAR_CHAINS: usize = 48;
/// A door on any other chain restarts it after at most this many ticks.
const FAR_DOOR_TICKS: usize = 60;

#[derive(Default)]
pub(super) struct Scheduler {
    /// Counts the changes to the listener and the scene. A sound that was solved in this epoch is up to date.
    epoch: u64,
    /// The listener in the last tick, the scene's revision, and that of the colliders if they can make a clear line.
    last_tick: Option<(Endpoint, u64, Option<u64>)>,
    /// The scene's layout and revision when the search last started.
    searched_layout: u64,
    searched_revision: u64,
    /// The scene's revision when the last round began.
    round_revision: u64,
    ticks: usize,
    ticks_since_search: usize,
    /// Whether something has changed at a stroke, so that no sound may rest.
    has_jolted: bool,
    /// Whether the search started because a door has moved, which may make a faint sound loud.
    follows_door: bool,
    /// For how many ticks in a row a sound has been waiting for the search.
    ticks_waited: usize,
    /// Whether the trial of another listener's sound is waiting for it too.
    pub is_trial_waiting: bool,
    /// How many emitters were live in the last tick, and which of those is next.
    live_count: usize,
    next_live: usize,
    /// The next slot of the round, and how many slots it has left.
    next_slot: usize,
    slots_left: usize,
}

impl Scheduler {
    /// The steps that the search may take in this tick.
    pub fn steps(&self) -> usize {
        (STEPS_PER_TICK + STEPS_PER_TICK_WAITED * self.ticks_waited).min(MOST_STEPS_PER_TICK)
    }

    /// Moves one listener's emitters on by a tick, and solves those that cannot wait for their turn.
    pub fn solve_urgent(
        &mut self,
        emitters: &mut Emitters,
        listener: usize,
        mut context: Option<&mut SoundContext>,
        tick: Tick,
    ) {
        let now = context.as_ref().map(|context| {
            let World { scene, obstacles, .. } = context.listener.world;
            (context.listener.endpoint, scene.revision, (scene.baked_zones > 0).then(|| obstacles.colliders.revision()))
        });
        let before = std::mem::replace(&mut self.last_tick, now);
        self.epoch += u64::from(before != now);
        let solves_all = tick.teleported || tick.crossed_water || before.is_none();
        let has_jumped = tick.teleported || tick.crossed_water || before.is_some() != now.is_some();
        let has_jolted = std::mem::take(&mut self.has_jolted);
        self.ticks += 1;
        self.ticks_since_search += 1;
        self.slots_left = if solves_all { 0 } else { self.slots_left };
        for (_, emitter) in emitters.iter_mut().filter(|(_, emitter)| emitter.listener == listener) {
            emitter.begin_tick(tick.dt);
            emitter.is_contested |= !emitter.is_detached && (has_jumped || emitter.motion.teleported);
            let Some(context) = &mut context else {
                (emitter.mix, emitter.is_waiting) = (None, false);
                continue;
            };
            if has_jolted {
                emitter.seconds_rested = f32::INFINITY;
            }
            let has_moved = || emitter.motion.teleported || emitter.has_shifted(context.listener.endpoint.position);
            let is_held = emitter.is_waiting && emitter.has_attack_coming();
            if solves_all || emitter.urgent || emitter.owes_solve || is_held || (emitter.is_live() && has_moved()) {
                emitter.update(context, self.epoch, before.is_some());
                (emitter.owes_solve, emitter.turns_missed, emitter.has_had_turn) = (false, 0, true);
            }
        }
    }

    /// Solves the emitters whose turn it is. If it is recalled, the same ones have the next turn.
    pub fn solve_in_turn(&mut self, emitters: &mut Emitters, context: &mut SoundContext) {
        let (slots, count) = (emitters.slot_count().max(1), self.live_count.max(1));
        let length = slots.div_ceil(TICKS_PER_ROUND).min(self.slots_left);
        let round = Window { first: self.next_slot % slots, length, count: slots };
        let length = VOICES_PER_TICK.max(count.div_ceil(TICKS_PER_ROUND));
        let live = Window { first: self.next_live % count, length, count };
        let (listener, loudest, effort) = (context.listener, context.loudest, context.finder.effort);
        let (mut live_count, mut is_waiting) = (0, std::mem::take(&mut self.is_trial_waiting));
        for (slot, emitter) in emitters.iter_mut().filter(|(_, emitter)| emitter.listener == listener.index) {
            let is_turn = if emitter.is_live() { live.contains(live_count % count) } else { round.contains(slot) };
            live_count += usize::from(emitter.is_live());
            let is_faint = || emitter.rest_seconds(loudest) > 0.0 && !emitter.has_attack_coming();
            let is_due = match emitter.is_waiting {
                _ if emitter.has_had_turn || emitter.urgent => false,
                // Trying again measures all of its paths, which is wasted if the search then cannot go on.
                true => context.steps > 0 || !is_faint() || (self.ticks + slot).is_multiple_of(TICKS_PER_RETRY),
                false => is_turn && !emitter.is_resting(loudest, listener.endpoint.position),
            };
            let allowed = FAINT_EFFORT_PER_TICK * (1 + usize::from(emitter.turns_missed));
            if !is_due || (context.finder.effort > effort + allowed && is_faint()) {
                emitter.turns_missed = emitter.turns_missed.saturating_add(is_due.into());
            } else if context.worker.is_some() && emitter.needs_real_rays() {
                emitter.owes_solve = true;
            } else if context.may_solve(slot) {
                emitter.update(context, self.epoch, true);
                emitter.turns_missed = 0;
            } else {
                return;
            }
            let is_patient = || {
                !self.follows_door && emitter.rest_seconds(loudest) > 0.0 && emitter.seconds_rested < PATIENCE_SECONDS
            };
            is_waiting |= emitter.is_waiting && !is_patient();
        }
        self.ticks_waited = if is_waiting { self.ticks_waited + 1 } else { 0 };
        (self.live_count, self.next_live) = (live_count, live.first + live.length);
        self.next_slot = (self.next_slot + round.length) % slots;
        self.slots_left = self.slots_left.saturating_sub(round.length);
    }

    fn is_search_stale(&self, finder: &PathFinder, scene: &Scene, listener: Vec3) -> bool {
        // A search that is still under way is finished first, or the furthest sounds would never be found.
        if self.ticks_waited > 0 {
            return false;
        }
        let is_paid_for = self.ticks_since_search * CHAINS_PER_TICK >= finder.chain_count();
        let meters = if is_paid_for { RESTART_METERS } else { FORCED_RESTART_METERS };
        let chains = if is_paid_for || self.ticks_since_search >= FAR_DOOR_TICKS { usize::MAX } else { NEAR_CHAINS };
        finder.root().is_some_and(|root| root.position.distance(listener) > meters)
            || (self.searched_layout != scene.layout && chains == usize::MAX)
            || (scene.revision != self.searched_revision
                && finder.has_door_stepped(scene, self.searched_revision, chains))
    }
}

/// `length` places from `first`, in a ring of `count`.
struct Window {
    first: usize,
    length: usize,
    count: usize,
}

impl Window {
    fn contains(&self, place: usize) -> bool {
        (if place >= self.first { place - self.first } else { place + self.count - self.first }) < self.length
    }
}

impl Sounds {
    /// Starts a round that solves every sound again, because the energy balance has changed.
    pub(crate) fn invalidate_reverb(&mut self, listener: usize) {
        let slots = self.emitters.slot_count();
        let scheduler = &mut self.solver_mut(listener).scheduler;
        (scheduler.epoch, scheduler.slots_left) = (scheduler.epoch + 1, slots);
    }

    /// Starts a round after this much `change`, with a new search if the last is stale.
    pub(crate) fn begin_round(
        &mut self,
        listener: usize,
        scene: &Scene,
        position: Vec3,
        change: Change,
        culling_changed: bool,
    ) {
        let slots = self.emitters.slot_count();
        let ListenerSolver { finder, scheduler, .. } = self.solver_mut(listener);
        scheduler.slots_left = slots;
        scheduler.has_jolted |= change >= Change::Paths;
        let scene_changed = std::mem::replace(&mut scheduler.round_revision, scene.revision) != scene.revision;
        finder.follow_root_zone(scene);
        let is_stale = culling_changed || scheduler.is_search_stale(finder, scene, position);
        if is_stale {
            scheduler.follows_door = finder.has_door_stepped(scene, scheduler.searched_revision, usize::MAX);
            finder.invalidate();
            (scheduler.searched_layout, scheduler.searched_revision) = (scene.layout, scene.revision);
            scheduler.ticks_since_search = 0;
        }
        scheduler.epoch += u64::from(is_stale || scene_changed || scene.has_custom_shape());
    }
}
