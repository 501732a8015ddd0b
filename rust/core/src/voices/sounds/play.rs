//! One play, with or without a voice.

use super::clock::PlayClock;
use super::extras::Extras;
use super::reflections::{MixedReflections, SmoothedReflections};
use super::sends::Sends;
use crate::paths::Arrival;
use crate::scene::{HighShelf, Play, PlayId};
use crate::solver::{LateArrival, MAX_EXTRA_ARRIVALS, SoundMix};
use crate::units::Decibels;
use crate::voices::pool::VoicePool;
use crate::voices::reverb_pool::{ReverbPool, VoiceMix};
use crate::voices::smoothing::{InstantChange, Voice};
use crate::voices::{FAST_FADE_SPEED, Tick, VoiceParams};

/// A voice that is fading out is stopped at this level. The renderer fades the rest.
const FADED: Decibels = Decibels(-80.0);
/// A paused voice is kept, unless its level has changed by this much or its cutoff by an octave. It then restarts when
/// it resumes.
const OUTDATED: Decibels = Decibels(3.0);

pub(super) struct PlayState {
    pub play: Play,
    pub clock: PlayClock,
    pub voice: Option<Voice>,
    /// For how long it has been running but silent. `None` while it makes sound.
    pub idle_seconds: Option<f32>,
    /// Whether the allocator has granted it a voice in this tick.
    pub granted: bool,
    /// Whether it is one of those that get reflections, if it has been.
    pub reflects: bool,
}

/// What only a play that has a voice needs. It is kept by voice, so that the many plays without one stay small.
#[derive(Default)]
pub(super) struct Branches {
    sends: Sends,
    extras: Extras,
    reflections: SmoothedReflections,
}

impl Branches {
    /// Branches that have reached their targets, for a play with this gain of its own.
    pub fn in_place(
        sound: &SoundMix,
        mix: &VoiceMix,
        reflections: &MixedReflections,
        gain: Decibels,
        reverbs: &ReverbPool,
    ) -> Self {
        Self {
            sends: Sends::in_place(mix, gain, reverbs),
            extras: Extras::in_place(&sound.openings.extras, gain),
            reflections: SmoothedReflections::in_place(reflections, gain),
        }
    }

    fn loudest(&self) -> f32 {
        self.sends.loudest().max(self.extras.loudest()).max(self.reflections.loudest())
    }
}

/// The point sounds' voices, and the branches of each.
#[derive(Default)]
pub(super) struct SoundVoices {
    pub pool: VoicePool<PlayId>,
    branches: Vec<Branches>,
}

impl SoundVoices {
    pub fn begin_tick(&mut self, limit: usize) {
        self.pool.begin_tick(limit);
        self.branches.resize_with(limit.max(self.branches.len()), Branches::default);
    }
}

/// How a play should sound in one tick.
pub(super) struct VoiceTarget<'a> {
    /// The index of its listener, and the tick of every listener.
    pub listener: usize,
    pub ticks: &'a [Tick],
    pub mix: Option<VoiceMix>,
    pub reflections: MixedReflections,
    pub extras: [Option<LateArrival>; MAX_EXTRA_ARRIVALS],
    /// `None` while the sound has no solution, and its voice keeps the shelf that it had.
    pub shelf: Option<Option<HighShelf>>,
    pub is_audible: bool,
    pub instant_change: Option<InstantChange>,
    pub pitch: f32,
    pub paused: bool,
    pub teleported: bool,
    pub smooth_speed: f32,
    pub dt: f32,
}

impl PlayState {
    pub fn new(play: &Play) -> Self {
        Self {
            play: *play,
            clock: PlayClock::new(play),
            voice: None,
            idle_seconds: None,
            granted: false,
            reflects: false,
        }
    }

    /// Whether it has a voice, or its start is still on its way to the listener.
    pub fn is_live(&self) -> bool {
        self.voice.is_some() || self.clock.until_arrival(0.0).is_some()
    }

    /// False while it fades in from the middle of its audio. A reflection would play that edge after the fade was over.
    pub fn has_risen(&self) -> bool {
        self.voice.as_ref().map_or(self.is_live(), |voice| voice.risen() == 1.0)
    }

    pub fn set_idle(&mut self, idle: bool) {
        // A play that is idle from its start has no sound on its way to the listener.
        let at_first = if self.clock.has_begun() { 0.0 } else { f32::INFINITY };
        self.idle_seconds = idle.then(|| self.idle_seconds.unwrap_or(at_first));
    }

    /// Whether its silence has reached a listener who is `delay` seconds away, so that it does not need its voice.
    pub fn is_idle(&self, delay: f32) -> bool {
        self.idle_seconds.is_some_and(|seconds| seconds >= delay)
    }

    /// The sound's arrival, at this play's own level.
    fn arrival(&self, of_sound: Arrival) -> Arrival {
        Arrival { gain: of_sound.gain + self.play.gain, ..of_sound }
    }

    /// Takes a free voice, if there is one. A play that is heard from its start keeps its attack.
    pub fn start(
        &mut self,
        arrival: Arrival,
        listener: usize,
        branches: Branches,
        wait: f32,
        voices: &mut SoundVoices,
    ) {
        let Some(id) = voices.pool.start(self.play.id, self.clock.heard_position(), wait) else { return };
        let is_fresh = self.clock.until_arrival(0.0).is_some();
        self.clock.arrive();
        self.voice = Some(Voice::in_place(id, listener, self.arrival(arrival), is_fresh));
        voices.branches[id] = branches;
    }

    pub fn release(&mut self, voices: &mut VoicePool<PlayId>) {
        if let Some(voice) = self.voice.take() {
            voices.stop(voice.id);
        }
    }

    /// Smooths the play's voice, if it has one, for one tick towards the target.
    pub fn steer(&mut self, target: &VoiceTarget, voices: &mut SoundVoices, reverbs: &mut ReverbPool) {
        let arrival = target.mix.map(|mix| self.arrival(mix.arrival));
        let Some(voice) = &mut self.voice else { return };
        let (branches, voices) = (&mut voices.branches[voice.id], &mut voices.pool);
        let params = if target.paused {
            let is_current = |arrival: &Arrival| {
                (arrival.gain - voice.target.gain).0.abs() < OUTDATED.0
                    && (arrival.cutoff.0 / voice.target.cutoff.0).log2().abs() < 1.0
            };
            match voice.sent.filter(|_| {
                self.granted && branches.sends.are_current(reverbs) && arrival.as_ref().is_some_and(is_current)
            }) {
                Some(sent) => VoiceParams { paused: true, ..sent },
                None => return self.release(voices),
            }
        } else {
            if let Some(turn) = voice.hand_to(target.listener, target.ticks) {
                branches.extras.turn(turn);
                branches.reflections.turn(turn);
            }
            let change = target.instant_change.filter(|_| voice.sent.is_some());
            if let Some(arrival) = arrival {
                voice.retarget(arrival, change);
            }
            voice.wanted = self.granted;
            voice.crossfading |= target.teleported;
            let is_displaced = !self.granted && target.is_audible;
            let speed = if is_displaced { target.smooth_speed.max(FAST_FADE_SPEED) } else { target.smooth_speed };
            let amount = 1.0 - (-target.dt * speed).exp();
            voice.advance(amount, target.dt);
            let sent = target.mix.as_ref().filter(|_| self.granted);
            let volume_change = change.map_or(Decibels::UNITY, |change| change.volume);
            branches.sends.advance(sent, self.play.gain, volume_change, amount, reverbs);
            let extras = if self.granted { target.extras } else { Default::default() };
            branches.extras.advance(&extras, self.play.gain, volume_change, amount);
            branches.reflections.advance(&target.reflections, self.play.gain, volume_change, amount);
            if !self.granted && voice.weight.max(branches.loudest()) < FADED.amplitude() {
                return self.release(voices);
            }
            let sends = branches.sends.gains.map(|gain| gain * voice.risen());
            reverbs.add_input(&sends);
            let (extras, send_cutoff) = (branches.extras.params(voice.risen()), branches.sends.cutoff);
            let shelf = target.shelf.unwrap_or_else(|| voice.sent?.shelf);
            let reflections = branches.reflections.params(voice.risen());
            VoiceParams {
                extras,
                reflections,
                sends,
                send_cutoff,
                shelf,
                ..voice.params(1.0, target.pitch * self.play.pitch)
            }
        };
        voice.send(params, &mut voices.commands);
    }
}
