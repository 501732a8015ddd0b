//! One play, with or without a voice.

use super::clock::PlayClock;
use super::sends::Sends;
use crate::paths::Arrival;
use crate::scene::Play;
use crate::units::Decibels;
use crate::voices::pool::VoicePool;
use crate::voices::reverb_pool::{ReverbPool, VoiceMix};
use crate::voices::smoothing::{InstantChange, Voice};
use crate::voices::{HURRIED_SPEED, VoiceCommand, VoiceParams};

/// A voice that is fading out is stopped at this level. Godot fades the rest.
const FADED: Decibels = Decibels(-80.0);
/// A paused voice resumes where it was, unless what is heard has changed by this much or by an octave.
const OUTDATED: Decibels = Decibels(3.0);

pub(super) struct PlayState {
    pub play: Play,
    pub clock: PlayClock,
    pub voice: Option<Voice>,
    sends: Sends,
    /// It is running, but has nothing to sound.
    pub idle: bool,
    /// The budget has a voice for it in this tick.
    pub granted: bool,
}

/// How a play should sound in one tick.
pub(super) struct VoiceTarget {
    pub mix: Option<VoiceMix>,
    pub is_audible: bool,
    pub shift: Option<InstantChange>,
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

    /// The sound's arrival, at this play's own level.
    fn arrival(&self, of_sound: Arrival) -> Arrival {
        Arrival { gain: of_sound.gain + self.play.gain, ..of_sound }
    }

    /// Takes a free voice, if there is one. A play that is heard from its start keeps its attack.
    pub fn start(&mut self, mix: &VoiceMix, (voices, pool): (&mut VoicePool, &ReverbPool)) -> bool {
        let Some(id) = voices.take() else { return false };
        let is_fresh = self.clock.until_arrival(0.0).is_some();
        self.clock.arrive();
        self.voice = Some(Voice::in_place(id, self.arrival(mix.arrival), is_fresh));
        self.sends = Sends::in_place(mix, self.play.gain, pool);
        voices.commands.push((id, VoiceCommand::Start { audio: self.play.id, playhead: self.clock.heard_position() }));
        true
    }

    pub fn release(&mut self, voices: &mut VoicePool) {
        if let Some(voice) = self.voice.take() {
            voices.release(voice.id);
        }
    }

    /// Brings its voice, if it has one, a tick closer to the aim.
    pub fn steer(&mut self, aim: &VoiceTarget, voices: &mut VoicePool, pool: &mut ReverbPool) {
        let target = aim.mix.map(|mix| self.arrival(mix.arrival));
        let Some(voice) = &mut self.voice else { return };
        let params = if aim.paused {
            let is_current = |target: &Arrival| {
                (target.gain - voice.target.gain).0.abs() < OUTDATED.0
                    && (target.cutoff.0 / voice.target.cutoff.0).log2().abs() < 1.0
            };
            match voice
                .sent
                .filter(|_| self.granted && self.sends.are_current(pool) && target.as_ref().is_some_and(is_current))
            {
                Some(sent) => VoiceParams { paused: true, ..sent },
                None => return self.release(voices),
            }
        } else {
            let shift = aim.shift.filter(|_| voice.sent.is_some());
            if let Some(target) = target {
                voice.retarget(target, shift);
            }
            voice.wanted = self.granted;
            voice.crossfading |= aim.teleported;
            let is_displaced = !self.granted && aim.is_audible;
            let speed = if is_displaced { aim.smooth_speed.max(HURRIED_SPEED) } else { aim.smooth_speed };
            let amount = 1.0 - (-aim.dt * speed).exp();
            voice.advance(amount, aim.dt);
            let sent = aim.mix.as_ref().filter(|_| self.granted).map(|mix| (mix, self.play.gain));
            self.sends.advance(sent, shift.map_or(Decibels::UNITY, |shift| shift.volume), amount, pool);
            if !self.granted && voice.weight.max(self.sends.loudest()) < FADED.amplitude() {
                return self.release(voices);
            }
            let sends = self.sends.gains.map(|gain| gain * voice.risen());
            pool.take(&sends);
            VoiceParams { sends, send_cutoff: self.sends.cutoff, ..voice.params(1.0, aim.pitch * self.play.pitch) }
        };
        voice.send(params, &mut voices.commands);
    }
}
