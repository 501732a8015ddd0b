//! What the listener hears of one point sound.

use glam::Vec3;
use propagation_core::scene::{Attenuation, Extent, Sound};
use propagation_core::voices::{ReverbParams, VoiceCommand, VoiceParams};
use propagation_core::{Decibels, Propagator, Settings};

use crate::level::{DT, sound};

/// A sound with a `unit_size` of 1 m. In [`Mix::physical`] it plays at the level that a query reports.
pub fn plain(id: u64, position: Vec3, extent: Extent) -> Sound {
    Sound { attenuation: Attenuation { unit_size: 1.0, ..Attenuation::default() }, ..sound(id, position, extent) }
}

/// A propagator that plays one point sound, with the latest parameters of its voice.
pub struct Mix {
    pub core: Propagator,
    pub voice: Option<VoiceParams>,
}

impl Mix {
    pub fn of(core: Propagator) -> Self {
        Self { core, voice: None }
    }

    /// Turns off the limit on how much a room's reverb may add to a sound's level.
    pub fn physical(mut core: Propagator) -> Self {
        core.set_settings(Settings { max_room_gain: None, ..core.settings() });
        Self::of(core)
    }

    pub fn run(&mut self, listener: Vec3, ticks: usize) {
        for _ in 0..ticks {
            self.core.tick(Some(listener), DT);
            for (_, command) in self.core.sounds.commands() {
                self.voice = if let VoiceCommand::Set(params) = command { Some(*params) } else { None };
            }
        }
    }

    pub fn reverbs(&self) -> Vec<ReverbParams> {
        self.core.sounds.reverbs().iter().flatten().copied().collect()
    }

    /// The level at which steady noise would be heard, dry and reverb together.
    pub fn steady_db(&self) -> f32 {
        Decibels::from_power(steady_power(&self.voice.unwrap(), self.core.sounds.reverbs())).0
    }
}

/// The power of steady noise on a voice, plus that of its reverb returns. Each reverb is taken to have unity gain.
pub fn steady_power(voice: &VoiceParams, reverbs: &[Option<ReverbParams>]) -> f32 {
    let returned = |reverb: &ReverbParams| {
        let fed = reverb.feed.map_or(0.0, |(index, gain)| gain * reverbs[index].unwrap().heard.gain);
        reverb.heard.gain.powi(2) + fed.powi(2)
    };
    let wet = voice.sends.iter().zip(reverbs).map(|(send, reverb)| send * send * reverb.as_ref().map_or(0.0, returned));
    let extras = voice.extras.iter().flatten().map(|extra| extra.gain.powi(2));
    let reflections = voice.reflections.iter().flatten().map(|reflection| reflection.gain.powi(2));
    voice.gain.powi(2) + extras.chain(reflections).sum::<f32>() + wet.sum::<f32>()
}
