//! Decides which sounds are heard, and turns their arrivals into smoothly changing commands for a limited number of
//! voices.
//!
//! `allocator.rs` has the rule for who gets a voice. `sounds/` applies it to point sounds, `beds/` to beds, and
//! `reverb_pool.rs` to reverbs.

mod allocator;
mod beds;
mod panning;
mod pool;
mod reverb_demand;
mod reverb_pool;
mod smoothing;
mod sounds;

use glam::{Mat3, Vec3};
use propagation_render::{MOST_REFLECTIONS, Reflection};

use crate::scene::HighShelf;
use crate::settings::MAX_REVERBS;
use crate::solver::MAX_EXTRA_ARRIVALS;
use crate::units::{Decibels, Hertz};
pub(crate) use beds::{BedPlan, BedVoices};
pub use beds::{copies_interfere, start_apart};
pub use panning::Panning;
pub use reverb_pool::ReverbParams;
pub(crate) use sounds::ListenerTick;
pub use sounds::{ArrivedSound, PlayEvent, SoundArrival, Sounds};

/// A voice's number, from 0. It is reused once the voice has stopped.
pub type VoiceId = usize;

/// How a voice should sound now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VoiceParams {
    /// The index of the listener whose head its directions are to be placed round.
    pub listener: usize,
    /// Linear gain.
    pub gain: f32,
    /// The low-pass cutoff.
    pub cutoff: Hertz,
    /// A unit vector from the listener towards the sound, in world space.
    pub direction: Vec3,
    /// From 0 (a point) to 1 (all round).
    pub spread: f32,
    /// Further openings that a point sound is heard from.
    pub extras: [Option<ExtraArrival>; MAX_EXTRA_ARRIVALS],
    /// A point sound's first reflections. `gain` and `cutoff` do not apply to these.
    pub reflections: [Option<Reflection>; MOST_REFLECTIONS],
    /// The linear gain into each reverb. `gain` and `cutoff` do not apply to these.
    pub sends: [f32; MAX_REVERBS],
    /// The low-pass cutoff of the sends.
    pub send_cutoff: Hertz,
    /// A point sound's distance filter, which applies to the sends too.
    pub shelf: Option<HighShelf>,
    /// Playback speed.
    pub pitch: f32,
    /// Silent, with its playhead stopped.
    pub paused: bool,
}

impl VoiceParams {
    /// The direction, shortened by the spread: its length is 1 for a point and 0 for all round.
    pub fn focus(&self) -> Vec3 {
        self.direction * (1.0 - self.spread)
    }
}

/// A voice's dry sound from another opening than its main one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ExtraArrival {
    /// Linear gain.
    pub gain: f32,
    /// The low-pass cutoff.
    pub cutoff: Hertz,
    /// As [`VoiceParams::focus`].
    pub focus: Vec3,
    /// The seconds by which it is later than the main arrival.
    pub delay: f32,
}

/// What the host must do to a voice.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "the largest is the commonest, and a box would allocate in every tick")]
pub enum VoiceCommand<Audio> {
    /// Start playing. A `Set` follows in the same tick.
    Start {
        /// The bed or the play to start.
        audio: Audio,
        /// Seconds into the audio. A bed's playhead keeps counting past the end of its loop.
        playhead: f64,
        /// The seconds after this tick at which it starts, which are less than a tick. The `Stop` at its end waits as
        /// long.
        wait: f32,
    },
    /// Change how it sounds.
    Set(VoiceParams),
    /// Stop it. A bed is silent by now, and a point sound needs a fade of a few milliseconds.
    Stop,
}

/// The smoothing speed, per second, of a voice that has been stolen or whose bed has been removed.
pub(crate) const FAST_FADE_SPEED: f32 = 40.0;

/// Crossing the water's surface is sudden, so for this long afterwards levels are smoothed at this speed.
pub(crate) const SPLASH_SECONDS: f32 = 0.15;
pub(crate) const SPLASH_SPEED: f32 = 60.0;

/// A sound, a bed or a reverb passes to another listener only if that one hears it this much louder.
pub(crate) const HANDOVER_MARGIN: Decibels = Decibels(0.9);

/// What the voices need to know about one tick of one listener.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tick {
    pub dt: f32,
    /// How much of a stream plays in it, at a pitch of 1.
    pub audio_seconds: f32,
    /// The listener's axes.
    pub head: Mat3,
    pub teleported: bool,
    pub changed_zone: bool,
    /// Whether the listener has just dived or surfaced.
    pub crossed_water: bool,
    /// The smoothing speed, which is higher for a moment after that.
    pub smooth_speed: f32,
}

impl Tick {
    /// Turns a direction that this listener hears into the one that is on the same side for another.
    pub fn turn_to(&self, other: &Self) -> Mat3 {
        other.head * self.head.transpose()
    }
}
