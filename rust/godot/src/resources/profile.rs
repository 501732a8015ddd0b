//! `PropagationReverbProfile`.

use godot::prelude::*;
use propagation_core::scene::Profile;
use propagation_render::{DECAY_SECONDS, LONGEST_PRE_DELAY_SECONDS};

use super::exact;
use crate::convert::to_level;
use crate::input::Subject;

/// Louder than this, a reverb would drown the mix.
const LOUDEST_DB: f64 = 24.0;

/// The settings of a room's reverb.
///
/// Give one to an `AudioZone3D` whose `reverb_mode` is Custom, or return one from a `PropagationReverbFormula`. There
/// are presets in `res://addons/audio_propagation/reverbs/`.
#[derive(GodotClass)]
#[class(tool, base = Resource)]
pub struct PropagationReverbProfile {
    /// The seconds that the tail takes to fall 60 dB, at 250 to 500 Hz. It does not change the level.
    #[export(range = (0.15, 15.0, 0.01, exp, suffix = "s"))]
    #[var(set)]
    decay_time: f64,
    /// The decay time at 2 to 4 kHz, as a multiple of `decay_time`. Below 1, the tail grows duller as it fades.
    #[export(range = (0.05, 2.0, 0.01))]
    #[var(set)]
    high_frequency_ratio: f64,
    /// The seconds between a sound and the start of its tail.
    #[export(range = (0.0, 0.5, 0.001, suffix = "s"))]
    #[var(set)]
    pre_delay: f64,
    /// How smooth the first echoes are, from 0 (distinct) to 1 (a wash).
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    diffusion: f64,
    /// How closely the echoes follow each other, from 0 (sparse and fluttering) to 1 (dense).
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    density: f64,
    /// Added to the level that the room's size and material give.
    #[export(range = (-40.0, 24.0, 0.1, or_less, suffix = "dB"))]
    #[var(set)]
    level_db: f64,
    base: Base<Resource>,
}

#[godot_api]
impl IResource for PropagationReverbProfile {
    fn init(base: Base<Resource>) -> Self {
        Self::with(Profile::default(), base)
    }
}

#[godot_api]
impl PropagationReverbProfile {
    #[func]
    fn set_decay_time(&mut self, value: f64) {
        let range = exact(*DECAY_SECONDS.start())..=exact(*DECAY_SECONDS.end());
        self.subject().set("decay_time", &mut self.decay_time, value, range);
    }

    #[func]
    fn set_high_frequency_ratio(&mut self, value: f64) {
        self.subject().set("high_frequency_ratio", &mut self.high_frequency_ratio, value, 0.05..=2.0);
    }

    #[func]
    fn set_pre_delay(&mut self, value: f64) {
        self.subject().set("pre_delay", &mut self.pre_delay, value, 0.0..=LONGEST_PRE_DELAY_SECONDS.into());
    }

    #[func]
    fn set_diffusion(&mut self, value: f64) {
        self.subject().set("diffusion", &mut self.diffusion, value, 0.0..=1.0);
    }

    #[func]
    fn set_density(&mut self, value: f64) {
        self.subject().set("density", &mut self.density, value, 0.0..=1.0);
    }

    #[func]
    fn set_level_db(&mut self, value: f64) {
        self.subject().set_level_up_to("level_db", &mut self.level_db, value, LOUDEST_DB);
    }
}

impl PropagationReverbProfile {
    fn subject(&self) -> Subject {
        Subject::Resource(self.base().clone())
    }

    fn with(profile: Profile, base: Base<Resource>) -> Self {
        Self {
            decay_time: exact(profile.decay),
            high_frequency_ratio: exact(profile.high_ratio),
            pre_delay: exact(profile.pre_delay),
            diffusion: exact(profile.diffusion),
            density: exact(profile.density),
            level_db: exact(profile.level.0),
            base,
        }
    }

    pub fn of(profile: Profile) -> Gd<Self> {
        Gd::from_init_fn(|base| Self::with(profile, base))
    }

    pub fn declare(&self) -> Profile {
        Profile {
            decay: self.decay_time as f32,
            high_ratio: self.high_frequency_ratio as f32,
            pre_delay: self.pre_delay as f32,
            diffusion: self.diffusion as f32,
            density: self.density as f32,
            level: to_level(self.level_db),
        }
    }
}
