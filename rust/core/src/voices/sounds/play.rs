//! One play, with or without a voice.

use super::clock::PlayClock;
use super::sends::Sends;
use crate::paths::Arrival;
use crate::scene::{Play, PlayId};
use crate::solver::SoundMix;
use crate::units::Decibels;
use crate::voices::pool::VoicePool;
use crate::voices::reverb_pool::{ReverbPool, VoiceMix};
use crate::voices::smoothing::{InstantChange, Voice};
use crate::voices::{FAST_FADE_SPEED, VoiceParams};

/// A voice that is fading out is stopped at this level. Godot fades the rest.
const FADED: Decibels = Decibels(-80.0);
/// A paused voice is kept, unless its level has changed by this much or its cutoff by an octave. It then restarts when
/// it resumes.
const OUTDATED: Decibels = Decibels(3.0);

pub(super) struct PlayState {
    pub play: Play,
    pub clock: PlayClock,
    pub voice: Option<Voice>,
    sends: Sends,
    /// Whether it is running but silent, and so does not need its voice.
    pub idle: bool,
    /// Whether the allocator has granted it a voice in this tick.
    pub granted: bool,
}

/// How a play should sound in one tick.
pub(super) struct VoiceTarget {
    pub mix: Option<VoiceMix>,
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
            sends: Sends::default(),
            idle: false,
            granted: false,
        }
    }

    /// Whether it has a voice, or its start is still on its way to the listener.
    pub fn is_live(&self) -> bool {
        self.voice.is_some() || self.clock.until_arrival(0.0).is_some()
    }

    /// The sound's arrival, at this play's own level.
    fn arrival(&self, of_sound: Arrival) -> Arrival {
        Arrival { gain: of_sound.gain + self.play.gain, ..of_sound }
    }

    /// Takes a free voice, if there is one. A play that is heard from its start keeps its attack.
    pub fn start(&mut self, sound: &SoundMix, voices: &mut VoicePool<PlayId>, reverbs: &ReverbPool) -> bool {
        let Some(id) = voices.start(self.play.id, self.clock.heard_position()) else { return false };
        let mix = &reverbs.mix(sound.dry, &sound.wet);
        let is_fresh = self.clock.until_arrival(0.0).is_some();
        self.clock.arrive();
        self.voice = Some(Voice::in_place(id, self.arrival(mix.arrival), is_fresh));
        self.sends = Sends::in_place(mix, self.play.gain, reverbs);
        true
    }

    pub fn release(&mut self, voices: &mut VoicePool<PlayId>) {
        if let Some(voice) = self.voice.take() {
            voices.stop(voice.id);
        }
    }

    /// Smooths the play's voice, if it has one, for one tick towards the target.
    pub fn steer(&mut self, target: &VoiceTarget, voices: &mut VoicePool<PlayId>, reverbs: &mut ReverbPool) {
        let arrival = target.mix.map(|mix| self.arrival(mix.arrival));
        let Some(voice) = &mut self.voice else { return };
        let params = if target.paused {
            let is_current = |arrival: &Arrival| {
                (arrival.gain - voice.target.gain).0.abs() < OUTDATED.0
                    && (arrival.cutoff.0 / voice.target.cutoff.0).log2().abs() < 1.0
            };
            match voice
                .sent
                .filter(|_| self.granted && self.sends.are_current(reverbs) && arrival.as_ref().is_some_and(is_current))
            {
                Some(sent) => VoiceParams { paused: true, ..sent },
                None => return self.release(voices),
            }
        } else {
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
            self.sends.advance(sent, self.play.gain, volume_change, amount, reverbs);
            if !self.granted && voice.weight.max(self.sends.loudest()) < FADED.amplitude() {
                return self.release(voices);
            }
            let sends = self.sends.gains.map(|gain| gain * voice.risen());
            reverbs.add_input(&sends);
            VoiceParams { sends, send_cutoff: self.sends.cutoff, ..voice.params(1.0, target.pitch * self.play.pitch) }
        };
        voice.send(params, &mut voices.commands);
    }
}
