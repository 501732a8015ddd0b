//! Decides which sounds are looked at in each tick, and when the search begins again.

use glam::Vec3;

use super::Sounds;
use super::update::{Listener, Occasion};
use crate::paths::Endpoint;
use crate::scene::Scene;
use crate::voices::Tick;

/// Sounds without a voice are looked at over this many ticks after each solve, so that no tick takes them all.
const TICKS_PER_ROUND: usize = 4;
/// So are those with one, if there are more than this many.
const VOICES_PER_TICK: usize = 4;
/// A search takes this many steps in a tick for sounds that can wait, and more the longer they have.
const STEPS_PER_TICK: usize = 48;
const STEPS_PER_TICK_WAITED: usize = 2;
/// A search only proposes rows of portals, so it serves until the listener is this far from where it began.
const STRAY_METERS: f32 = 0.5;
/// A long one is kept for a tick for every so many ways that it found,
const CHAINS_PER_TICK: usize = 4;
/// unless the listener is this far away, or a door on one of this many of its loudest ways has taken a step.
const FURTHEST_METERS: f32 = 3.0;
const NEAR_CHAINS: usize = 48;
/// A step of any other door waits this long at most.
const FAR_DOOR_TICKS: usize = 60;

#[derive(Default)]
pub(super) struct Scheduler {
    /// Counts the changes to the listener and the scene.
    epoch: u64,
    /// The listener and the scene's revision in the last tick.
    seen: Option<(Endpoint, u64)>,
    /// The scene's layout and revision when the search was last begun again, and its revision at the last solve.
    searched: (u64, u64),
    solved_revision: u64,
    ticks_since_search: usize,
    /// For how many ticks in a row a sound has been waiting for the search.
    ticks_waited: usize,
    /// How many were live in the last tick, and the next of those to look at.
    live_count: usize,
    live_turn: usize,
    /// The next slot to look at, and how many of the round are left.
    turn: usize,
    left: usize,
}

impl Scheduler {
    /// The steps that the search may take in this tick.
    pub fn steps(&self) -> usize {
        STEPS_PER_TICK + STEPS_PER_TICK_WAITED * self.ticks_waited
    }
}

impl Sounds {
    /// Has every sound's reverb found again, as its turn comes.
    pub(crate) fn outdate_reverb(&mut self) {
        (self.turns.epoch, self.turns.left) = (self.turns.epoch + 1, self.emitters.slot_count());
    }

    /// Has every sound looked at over the next few ticks, with a new search if the last is out of date.
    pub(crate) fn solve(&mut self, scene: &Scene, listener: Vec3, culling_changed: bool) {
        self.turns.left = self.emitters.slot_count();
        let is_paid_for = self.turns.ticks_since_search * CHAINS_PER_TICK >= self.paths.chain_count();
        let meters = if is_paid_for { STRAY_METERS } else { FURTHEST_METERS };
        let chains =
            if is_paid_for || self.turns.ticks_since_search >= FAR_DOOR_TICKS { usize::MAX } else { NEAR_CHAINS };
        let has_strayed = self.paths.root().is_some_and(|root| root.position.distance(listener) > meters);
        let scene_changed = std::mem::replace(&mut self.turns.solved_revision, scene.revision) != scene.revision;
        // One that is still under way is finished first, or the furthest sounds would never be found.
        let has_doors = scene.revision != self.turns.searched.1;
        let is_old = || has_strayed || (has_doors && self.paths.has_door_stepped(scene, self.turns.searched.1, chains));
        let is_outdated =
            culling_changed || self.turns.searched.0 != scene.layout || (self.turns.ticks_waited == 0 && is_old());
        if is_outdated {
            self.paths.outdate();
            (self.turns.searched, self.turns.ticks_since_search) = ((scene.layout, scene.revision), 0);
        }
        self.turns.epoch += u64::from(is_outdated || scene_changed || scene.has_custom_shape());
    }

    pub(super) fn listen(&mut self, ear: Option<&Listener>, steps: &mut Option<usize>, tick: Tick) {
        let seen = ear.map(|ear| (ear.end, ear.terrain.scene.revision));
        let before = std::mem::replace(&mut self.turns.seen, seen);
        self.turns.epoch += u64::from(before != seen);
        // After a teleport the last tick's levels say nothing.
        let bar = ear.filter(|_| !tick.teleported).and_then(|ear| self.claims.bar(ear.terrain.settings));
        let occasion = Occasion { epoch: self.turns.epoch, bar, tick };
        let slots = self.emitters.slot_count().max(1);
        let turns = if tick.teleported || before.is_none() {
            slots
        } else {
            slots.div_ceil(TICKS_PER_ROUND).min(self.turns.left)
        };
        let live_count = self.turns.live_count.max(1);
        let live_turns = VOICES_PER_TICK.max(live_count.div_ceil(TICKS_PER_ROUND));
        let is_in_turn = |place: usize, first: usize, count: usize, turns: usize| {
            (if place >= first { place - first } else { place + count - first }) < turns
        };
        let (first, first_live, mut is_waiting) = (self.turns.turn % slots, self.turns.live_turn % live_count, false);
        self.turns.live_count = 0;
        for (slot, emitter) in self.emitters.iter_mut() {
            emitter.begin_tick(tick.dt);
            let Some(ear) = ear else {
                (emitter.heard, emitter.is_waiting) = (None, false);
                continue;
            };
            let is_due = if emitter.is_live() && turns < slots {
                self.turns.live_count += 1;
                is_in_turn((self.turns.live_count - 1) % live_count, first_live, live_count, live_turns)
                    || emitter.motion.teleported
                    || emitter.has_shifted(ear.end.position)
            } else {
                is_in_turn(slot, first, slots, turns)
            };
            if is_due || emitter.urgent || emitter.is_waiting {
                let steps = if before.is_some() { &mut *steps } else { &mut None };
                emitter.listen(ear, (&mut self.paths, steps), occasion);
                is_waiting |= emitter.is_waiting;
            }
        }
        self.turns.ticks_waited = if is_waiting { self.turns.ticks_waited + 1 } else { 0 };
        self.turns.ticks_since_search += 1;
        self.turns.live_turn = first_live + live_turns;
        (self.turns.turn, self.turns.left) = ((self.turns.turn + turns) % slots, self.turns.left.saturating_sub(turns));
    }
}
