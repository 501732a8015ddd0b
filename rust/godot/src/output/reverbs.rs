//! Runs the reverbs of every world, in one mixer on one bus.

use std::collections::BTreeMap;
use std::time::Instant;

use glam::Mat3;
use godot::classes::audio_server::PlaybackType;
use godot::classes::audio_stream_player::MixTarget;
use godot::classes::audio_stream_wav::LoopMode;
use godot::classes::{AudioServer, AudioStreamPlayer, AudioStreamWav};
use godot::prelude::*;
use propagation_core::voices::{Panning, ReverbParams, VoiceParams};
use propagation_core::{Decibels, MAX_REVERBS};
use propagation_reverb::{Feed, MOST_SLOTS, Mixer, Return, Speakers};

use super::bus::{OwnBus, Target};
use super::clock::{Correction, MixerClock};
use super::effects::{PropagationReverbEffect, Role, speaker_pairs};
use super::return_router::ReturnRouter;

const BUS: &str = "PropagationReverb";
/// Godot goes on mixing a quiet bus for this long after its last player stops.
const AWAKE_SECONDS: f32 = 2.0;

/// One of a world's reverbs, by the index that the world's core gives it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct WorldReverb {
    world: InstanceId,
    index: usize,
}

/// The slot of the mixer that one of a world's reverbs has.
struct SlotAssignment {
    slot: usize,
    /// The generations that the core and the return router last gave. A change of either empties the slot.
    core_generation: u64,
    router_generation: u64,
    /// What the slot was last set to.
    sent: Return,
}

/// Pans a voice or a return. `strength` is the sound's panning strength times the project's.
pub(super) fn speakers_for(params: &VoiceParams, head: Mat3, pairs: usize, strength: f32) -> Speakers {
    let panning = Panning::of(params, head);
    Speakers::panned(pairs, [panning.azimuth.x, panning.azimuth.z], panning.strength * strength)
}

/// Converts the core's reverb to a return. Its feed and generation are right only if the mixer's slots are the core's
/// indices.
pub(super) fn return_of(params: &ReverbParams, speakers: Speakers) -> Return {
    let &ReverbParams { character, heard: VoiceParams { gain, spread, cutoff, .. }, feed, generation } = params;
    let feed = feed.map(|(slot, gain)| Feed { slot, gain });
    Return { character, gain, speakers, width: spread.sqrt(), cutoff: cutoff.0, feed, generation }
}

pub struct Reverbs {
    pub(super) mixer: Mixer,
    bus: OwnBus,
    /// Godot does not mix a bus that nothing plays into, so this plays silence into it while a tail needs it.
    keep_alive: Gd<AudioStreamPlayer>,
    assignments: BTreeMap<WorldReverb, SlotAssignment>,
    /// The latest generation that any slot has been given.
    last_generation: u64,
    router: ReturnRouter,
    /// It counts the frames that this bus's effect has processed, since Godot runs that effect for every block.
    clock: MixerClock,
    /// The project's `3d_panning_strength`.
    strength: f32,
}

impl Reverbs {
    pub fn new(viewport: &mut Node, strength: f32) -> Self {
        let mixer = Mixer::new(AudioServer::singleton().get_mix_rate());
        let bus = OwnBus::new(BUS.into(), vec![PropagationReverbEffect::of(Role::Return(mixer.returns()))]);
        let (mut silence, mut keep_alive) = (AudioStreamWav::new_gd(), AudioStreamPlayer::new_alloc());
        silence.set_data(&PackedByteArray::from([0; 256]));
        silence.set_loop_end(128);
        silence.set_loop_mode(LoopMode::FORWARD);
        keep_alive.set_name(BUS);
        keep_alive.set_stream(&silence);
        keep_alive.set_bus(BUS);
        keep_alive.set_mix_target(MixTarget::SURROUND);
        keep_alive.set_playback_type(PlaybackType::STREAM);
        viewport.add_child(&keep_alive);
        let (assignments, router, clock) = Default::default();
        Self { mixer, bus, keep_alive, assignments, last_generation: 0, router, clock, strength }
    }

    /// Follows the mix rate, and returns how much more than this tick's `dt` Godot's mixer has played.
    pub fn follow_mixer(&mut self, dt: f32, speed_changed: Option<Instant>) -> Correction {
        let rate = AudioServer::singleton().get_mix_rate();
        self.mixer.set_rate(rate);
        self.clock.correction(self.mixer.frames_mixed(), rate, dt, speed_changed)
    }

    /// Gives a slot to each of a world's new reverbs, and frees the slots of those that have ended.
    pub fn assign_slots(&mut self, world: InstanceId, reverbs: &[Option<ReverbParams>; MAX_REVERBS]) {
        for (index, params) in reverbs.iter().enumerate() {
            match (params, self.assignments.contains_key(&WorldReverb { world, index })) {
                (Some(_), false) => {
                    let free = (0..MOST_SLOTS)
                        .find(|&slot| self.assignments.values().all(|assignment| assignment.slot != slot));
                    self.assignments.extend(free.map(|slot| {
                        (
                            WorldReverb { world, index },
                            SlotAssignment { slot, core_generation: 0, router_generation: 0, sent: Return::default() },
                        )
                    }));
                }
                (None, true) => {
                    let ended = self.assignments.remove(&WorldReverb { world, index });
                    ended.into_iter().for_each(|assignment| self.mixer.set(assignment.slot, Return::default()));
                }
                _ => {}
            }
        }
    }

    /// Maps a voice's sends from the core's indices to the mixer's slots, scaled by the faders between its bus and the
    /// return.
    pub(super) fn sends(
        &mut self,
        world: InstanceId,
        sends: &[f32; MAX_REVERBS],
        bus: &StringName,
    ) -> [f32; MOST_SLOTS] {
        let mut by_slot = [0.0; MOST_SLOTS];
        let power: f32 = sends.iter().map(|send| send * send).sum();
        if power > 0.0 {
            let gain = self.router.note_send(bus, power);
            for (&WorldReverb { index, .. }, assignment) in
                self.assignments.range(WorldReverb { world, index: 0 }..WorldReverb { world, index: MAX_REVERBS })
            {
                by_slot[assignment.slot] = sends[index] * gain;
            }
        }
        by_slot
    }

    /// Sets a world's reverbs, panned for its listener's head.
    pub fn play(&mut self, world: InstanceId, reverbs: &[Option<ReverbParams>; MAX_REVERBS], head: Mat3) {
        for (index, params) in reverbs.iter().enumerate().filter_map(|(index, params)| Some((index, params.as_ref()?)))
        {
            let feed = params.feed.and_then(|(fed, gain)| {
                Some(Feed { slot: self.assignments.get(&WorldReverb { world, index: fed })?.slot, gain })
            });
            let Some(assignment) = self.assignments.get_mut(&WorldReverb { world, index }) else { continue };
            let is_new = assignment.core_generation != params.generation
                || assignment.router_generation != self.router.generation;
            (assignment.core_generation, assignment.router_generation) = (params.generation, self.router.generation);
            self.last_generation += u64::from(is_new);
            let heard = Return {
                gain: params.heard.gain * self.router.trim(),
                feed,
                generation: if is_new { self.last_generation } else { assignment.sent.generation },
                ..return_of(params, speakers_for(&params.heard, head, speaker_pairs(), self.strength.min(1.0)))
            };
            if std::mem::replace(&mut assignment.sent, heard) != heard {
                self.mixer.set(assignment.slot, heard);
            }
        }
    }

    /// Updates the return's routing from this tick's sends, and keeps its bus awake for as long as a tail needs that.
    pub fn finish_tick(&mut self, dt: f32) {
        let longest =
            self.assignments.values().flat_map(|assignment| assignment.sent.character.decay).fold(0.0, f32::max);
        let left_after = |seconds: f32| Decibels(-60.0 * seconds / longest).power();
        let has_sent = self.router.tick(left_after(dt), self.mixer.blocks_mixed());
        let is_needed = has_sent || self.router.rings_after(left_after(AWAKE_SECONDS));
        if is_needed != self.keep_alive.is_playing() {
            self.keep_alive.set_playing(is_needed);
        }
        if self.assignments.is_empty() && self.router.bus().is_some() {
            self.router.reset();
            self.bus.end_solo();
        }
    }

    pub(super) fn repair_bus(&self) {
        if let Some(target) = self.router.bus() {
            let mut target = Target::find(target);
            target.solo = self.router.is_solo;
            if !self.bus.seems_routed_to(&target) || !self.bus.is_intact() {
                self.bus.route_to(&target);
            }
        } else {
            self.bus.ensure();
        }
    }

    pub(super) fn stop(&mut self) {
        self.keep_alive.stop();
    }
}
