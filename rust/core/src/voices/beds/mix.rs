//! The voices of one bed.

use ordered_float::OrderedFloat;
use smallvec::SmallVec;

use crate::paths::{Arrival, total};
use crate::scene::{Bed, BedId};
use crate::settings::MAX_PATHS;
use crate::units::Decibels;
use crate::voices::smoothing::{Voice, approach};
use crate::voices::{Tick, VoiceCommand, VoiceId, VoiceParams};

/// A voice that has faded this far below the rest of its bed is cut to silence.
const MASKED: Decibels = Decibels(-60.0);

type Commands = Vec<(VoiceId, VoiceCommand<BedId>)>;

pub(super) struct BedMix {
    pub bed: BedId,
    pub sound: u64,
    pub pitch: f32,
    /// The index of the listener that it is rendered for.
    pub listener: usize,
    pub voices: SmallVec<[Voice; MAX_PATHS]>,
    /// The combined gain of the voices. Smoothing it separately from their weights makes every crossfade equal-power.
    gain: f32,
    target_gain: f32,
}

impl BedMix {
    pub fn new(id: BedId, bed: &Bed, listener: usize, arrivals: &[Arrival]) -> Self {
        let target_gain = total(arrivals).amplitude();
        Self { bed: id, sound: bed.sound, pitch: bed.pitch, listener, voices: SmallVec::new(), gain: 0.0, target_gain }
    }

    /// Sets every voice fading out, unless [`Self::retarget`] follows.
    pub fn release(&mut self) {
        self.target_gain = 0.0;
        self.voices.iter_mut().for_each(|voice| voice.wanted = false);
    }

    /// See [`Voice::hand_to`].
    pub fn hand_to(&mut self, listener: usize, ticks: &[Tick]) {
        self.listener = listener;
        for voice in &mut self.voices {
            voice.hand_to(listener, ticks);
        }
    }

    /// Each voice keeps its opening if it can. A new opening takes over the loudest voice that is
    /// left, so that a change of room or path never restarts the loop.
    pub fn retarget(&mut self, arrivals: &[Arrival]) {
        self.target_gain = total(arrivals).amplitude();
        for arrival in arrivals {
            if let Some(voice) = self.voices.iter_mut().find(|voice| voice.target.opening == arrival.opening) {
                (voice.target, voice.wanted) = (*arrival, true);
            }
        }
        for arrival in arrivals {
            if !self.carries(arrival)
                && let Some(voice) =
                    self.voices.iter_mut().filter(|voice| !voice.wanted).max_by_key(|it| OrderedFloat(it.weight))
            {
                (voice.target, voice.wanted) = (*arrival, true);
            }
        }
    }

    pub fn carries(&self, arrival: &Arrival) -> bool {
        self.voices.iter().any(|voice| voice.wanted && voice.target.opening == arrival.opening)
    }

    /// Smooths for one tick at `speed`. Whatever is fading out goes at `hurry`, if that is faster.
    pub fn advance(&mut self, speed: f32, hurry: f32, tick: Tick, commands: &mut Commands) {
        let amount = |wanted: bool| 1.0 - (-tick.dt * if wanted { speed } else { speed.max(hurry) }).exp();
        self.gain = approach(self.gain, self.target_gain, amount(self.target_gain > 0.0));
        let silence = Decibels::INAUDIBLE.amplitude().max(self.gain * MASKED.amplitude());
        for voice in &mut self.voices {
            voice.crossfading |= tick.teleported;
            voice.advance(amount(voice.wanted), tick.dt);
            if !voice.wanted && voice.weight < silence {
                voice.weight = 0.0;
                voice.finished = voice.sent.is_none_or(|sent| sent.gain == 0.0);
            }
        }
        let joint_weight = self.voices.iter().map(|voice| voice.weight * voice.weight).sum::<f32>().sqrt();
        let scale = if joint_weight > 0.0 { self.gain / joint_weight } else { 0.0 };
        for voice in &mut self.voices {
            voice.send(voice.params(scale, self.pitch), commands);
        }
    }

    pub fn pause(&mut self, commands: &mut Commands) {
        for voice in &mut self.voices {
            if let Some(sent) = voice.sent {
                voice.send(VoiceParams { paused: true, ..sent }, commands);
            }
        }
    }

    pub fn is_paused(&self) -> bool {
        self.voices.iter().any(|voice| voice.sent.is_some_and(|sent| sent.paused))
    }

    pub fn finish(&mut self) {
        self.voices.iter_mut().for_each(|voice| voice.finished = true);
    }
}
