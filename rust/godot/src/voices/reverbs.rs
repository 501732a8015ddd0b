//! Carries out what every world asks of its reverbs, on one desk and one bus.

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
use propagation_reverb::{Desk, MOST_SLOTS, Return, Speakers};

use super::bus::{OwnBus, Target};
use super::clock::{Correction, MixerClock};
use super::effects::{PropagationReverbEffect, Role, speaker_pairs};
use super::junction::Junction;

const BUS: &str = "PropagationReverb";
/// Godot goes on mixing a quiet bus for this long after its last player stops.
const AWAKE_SECONDS: f32 = 2.0;

/// One of a world's reverbs, and its place on the desk.
struct Lease {
    slot: usize,
    /// The core's and the junction's.
    tenancy: [u64; 2],
    sent: Return,
}

/// `strength` is the whole of Godot's panning strength.
pub(super) fn speakers_for(params: &VoiceParams, head: Mat3, pairs: usize, strength: f32) -> Speakers {
    let panning = Panning::of(params, head);
    Speakers::panned(pairs, [panning.azimuth.x, panning.azimuth.z], panning.strength * strength)
}

/// A reverb as it is on a desk whose slots are the core's.
pub(super) fn return_of(params: &ReverbParams, speakers: Speakers) -> Return {
    let &ReverbParams { character, heard: VoiceParams { gain, spread, cutoff, .. }, feed, generation: tenancy } =
        params;
    Return { character, gain, speakers, width: spread.sqrt(), cutoff: cutoff.0, feed, tenancy }
}

pub struct Reverbs {
    pub(super) desk: Desk,
    bus: OwnBus,
    /// Godot does not mix a bus that nothing plays into, so this plays silence into it while a tail needs it.
    waker: Gd<AudioStreamPlayer>,
    leases: BTreeMap<(InstanceId, usize), Lease>,
    tenancies: u64,
    junction: Junction,
    /// It counts on the effect of this bus, which Godot runs for every block.
    clock: MixerClock,
    /// The project's `3d_panning_strength`.
    strength: f32,
}

impl Reverbs {
    pub fn new(stage: &mut Node, strength: f32) -> Self {
        let desk = Desk::new(AudioServer::singleton().get_mix_rate());
        let bus = OwnBus::new(BUS.into(), vec![PropagationReverbEffect::of(Role::Return(desk.returns()))]);
        let (mut silence, mut waker) = (AudioStreamWav::new_gd(), AudioStreamPlayer::new_alloc());
        silence.set_data(&PackedByteArray::from([0; 256]));
        silence.set_loop_end(128);
        silence.set_loop_mode(LoopMode::FORWARD);
        waker.set_name(BUS);
        waker.set_stream(&silence);
        waker.set_bus(BUS);
        waker.set_mix_target(MixTarget::SURROUND);
        waker.set_playback_type(PlaybackType::STREAM);
        stage.add_child(&waker);
        let (leases, junction, clock) = Default::default();
        Self { desk, bus, waker, leases, tenancies: 0, junction, clock, strength }
    }

    /// Takes up the mix rate. Returns what the mixer has played beyond this tick's `dt`.
    pub fn follow_mixer(&mut self, dt: f32, pace_changed: Option<Instant>) -> Correction {
        let rate = AudioServer::singleton().get_mix_rate();
        self.desk.set_rate(rate);
        self.clock.correction(self.desk.frames_mixed(), rate, dt, pace_changed)
    }

    /// Finds room on the desk for a world's reverbs.
    pub fn lease(&mut self, world: InstanceId, reverbs: &[Option<ReverbParams>; MAX_REVERBS]) {
        for (index, params) in reverbs.iter().enumerate() {
            match (params, self.leases.contains_key(&(world, index))) {
                (Some(_), false) => {
                    let free = (0..MOST_SLOTS).find(|&slot| self.leases.values().all(|lease| lease.slot != slot));
                    self.leases.extend(
                        free.map(|slot| ((world, index), Lease { slot, tenancy: [0; 2], sent: Return::default() })),
                    );
                }
                (None, true) => {
                    let ended = self.leases.remove(&(world, index));
                    ended.into_iter().for_each(|lease| self.desk.set(lease.slot, Return::default()));
                }
                _ => {}
            }
        }
    }

    /// A voice's sends, by the slots of the desk, and as the bus that it plays on lets them through.
    pub(super) fn sends(
        &mut self,
        world: InstanceId,
        sends: &[f32; MAX_REVERBS],
        bus: &StringName,
    ) -> [f32; MOST_SLOTS] {
        let mut by_slot = [0.0; MOST_SLOTS];
        let power: f32 = sends.iter().map(|send| send * send).sum();
        if power > 0.0 {
            let gain = self.junction.admit(bus, power);
            for (&(_, index), lease) in self.leases.range((world, 0)..(world, MAX_REVERBS)) {
                by_slot[lease.slot] = sends[index] * gain;
            }
        }
        by_slot
    }

    /// Sets a world's reverbs, panned for its listener's head.
    pub fn play(&mut self, world: InstanceId, reverbs: &[Option<ReverbParams>; MAX_REVERBS], head: Mat3) {
        for (index, params) in reverbs.iter().enumerate().filter_map(|(index, params)| Some((index, params.as_ref()?)))
        {
            let feed = params.feed.and_then(|(fed, gain)| Some((self.leases.get(&(world, fed))?.slot, gain)));
            let Some(lease) = self.leases.get_mut(&(world, index)) else { continue };
            let is_new =
                std::mem::replace(&mut lease.tenancy, [params.generation, self.junction.tenancy]) != lease.tenancy;
            self.tenancies += u64::from(is_new);
            let heard = Return {
                gain: params.heard.gain * self.junction.trim(),
                feed,
                tenancy: if is_new { self.tenancies } else { lease.sent.tenancy },
                ..return_of(params, speakers_for(&params.heard, head, speaker_pairs(), self.strength.min(1.0)))
            };
            if std::mem::replace(&mut lease.sent, heard) != heard {
                self.desk.set(lease.slot, heard);
            }
        }
    }

    /// Follows what every world has sent in this tick.
    pub fn finish_tick(&mut self, dt: f32) {
        let longest = self.leases.values().flat_map(|lease| lease.sent.character.decay).fold(0.0, f32::max);
        let left_after = |seconds: f32| Decibels(-60.0 * seconds / longest).power();
        let has_sent = self.junction.tick(left_after(dt), self.desk.blocks_mixed());
        let is_needed = has_sent || self.junction.rings_after(left_after(AWAKE_SECONDS));
        if is_needed != self.waker.is_playing() {
            self.waker.set_playing(is_needed);
        }
        if self.leases.is_empty() && self.junction.bus().is_some() {
            self.junction.reset();
            self.bus.end_solo();
        }
    }

    pub(super) fn repair_bus(&self) {
        if let Some(target) = self.junction.bus() {
            let mut target = Target::find(target);
            target.solo = self.junction.is_solo;
            if !self.bus.seems_routed_to(&target) || !self.bus.is_intact() {
                self.bus.route_to(&target);
            }
        } else {
            self.bus.ensure();
        }
    }

    pub(super) fn stop(&mut self) {
        self.waker.stop();
    }
}
