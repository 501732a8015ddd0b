//! Gives each room's reverb a slot of the renderer for every destination that rings in it.

use std::collections::BTreeMap;

use arrayvec::ArrayVec;
use glam::Mat3;
use godot::prelude::*;
use propagation_core::MAX_REVERBS;
use propagation_core::voices::ReverbParams;
use propagation_render::{Control, MOST_SENDS, MOST_SLOTS, Placement, Return, ReverbSend};

/// One of a world's reverbs, by the index that the world's core gives it, on one destination.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReverbKey {
    world: InstanceId,
    room: usize,
    destination: usize,
}

struct SlotAssignment {
    slot: usize,
    /// The generation that the core last gave the reverb, and the one that the slot was then given.
    core_generation: u64,
    generation: u64,
}

#[derive(Default)]
pub(super) struct Reverbs {
    assignments: BTreeMap<ReverbKey, SlotAssignment>,
    /// The latest generation that any slot has been given.
    last_generation: u64,
    /// Scratch space for the keys of one world.
    keys: Vec<ReverbKey>,
}

impl Reverbs {
    /// Maps a voice's sends from the core's indices to the slots of its destination.
    pub fn sends(
        &mut self,
        world: InstanceId,
        destination: usize,
        gains: &[f32; MAX_REVERBS],
    ) -> ArrayVec<ReverbSend, MOST_SENDS> {
        let sent = gains.iter().enumerate().filter(|&(_, &gain)| gain > 0.0);
        sent.filter_map(|(room, &gain)| self.send_to(ReverbKey { world, room, destination }, gain)).collect()
    }

    /// `None` if the reverb has no slot yet, and none is free.
    fn send_to(&mut self, key: ReverbKey, gain: f32) -> Option<ReverbSend> {
        if let Some(&SlotAssignment { slot, .. }) = self.assignments.get(&key) {
            return Some(ReverbSend { slot, gain });
        }
        let slot = (0..MOST_SLOTS).find(|&slot| self.assignments.values().all(|assignment| assignment.slot != slot))?;
        self.assignments.insert(key, SlotAssignment { slot, core_generation: 0, generation: 0 });
        Some(ReverbSend { slot, gain })
    }

    /// Sets a world's reverbs as their listeners' heads hear them, with a linear `volume` on top, and frees those that
    /// have ended.
    pub fn play(
        &mut self,
        world: InstanceId,
        rooms: &[Option<ReverbParams>; MAX_REVERBS],
        heads: &[Mat3],
        volume: f32,
        control: &mut Control,
    ) {
        self.release(control, |key| key.world == world && rooms[key.room].is_none());
        let mut keys = std::mem::take(&mut self.keys);
        keys.extend(self.assignments.keys().filter(|key| key.world == world));
        while let Some(key) = keys.pop() {
            let Some(ReverbParams { character, heard, feed, generation }) = rooms[key.room] else { continue };
            let feed = feed.filter(|&(_, gain)| gain > 0.0).and_then(|(room, gain)| {
                let fed = ReverbKey { room, ..key };
                keys.extend((!self.assignments.contains_key(&fed)).then_some(fed));
                self.send_to(fed, gain)
            });
            let Some(assignment) = self.assignments.get_mut(&key) else { continue };
            if std::mem::replace(&mut assignment.core_generation, generation) != generation {
                self.last_generation += 1;
                assignment.generation = self.last_generation;
            }
            let wanted = Return {
                character,
                destination: key.destination,
                gain: heard.gain * volume,
                placement: Placement { focus: heads[heard.listener].transpose() * heard.focus(), strength: 1.0 },
                cutoff: heard.cutoff.0,
                feed,
                generation: assignment.generation,
            };
            control.set_reverb(assignment.slot, wanted);
        }
        self.keys = keys;
    }

    /// Frees the slots of the destinations that are no longer awake.
    pub fn release_asleep(&mut self, control: &mut Control, is_awake: impl Fn(usize) -> bool) {
        self.release(control, |key| !is_awake(key.destination));
    }

    fn release(&mut self, control: &mut Control, has_ended: impl Fn(&ReverbKey) -> bool) {
        for (_, assignment) in self.assignments.extract_if(.., |key, _| has_ended(key)) {
            control.set_reverb(assignment.slot, Return::default());
        }
    }
}
