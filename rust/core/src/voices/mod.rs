//! Decides which sounds are heard, and turns their arrivals into smoothly changing commands for a limited number of
//! voices.
//!
//! `allocator.rs` has the rule for who gets a voice. `sounds/` applies it to point sounds, `beds/` to beds, and
//! `reverb_pool.rs` to reverbs.

mod allocator;
mod beds;
mod panning;
mod pool;
mod reverb_pool;
mod smoothing;
mod sounds;

use glam::Vec3;

use crate::settings::MAX_REVERBS;
use crate::units::Hertz;
pub(crate) use beds::{BedPlan, BedVoices};
pub use beds::{copies_interfere, start_apart};
pub use panning::Panning;
pub use reverb_pool::ReverbParams;
pub use sounds::{ArrivedSound, PlayEvent, SoundArrival, Sounds};

/// A voice's number, from 0. It is reused once the voice has stopped.
pub type VoiceId = usize;

/// How a voice should sound now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VoiceParams {
    /// Linear gain.
    pub gain: f32,
    /// The low-pass cutoff.
    pub cutoff: Hertz,
    /// A unit vector from the listener towards the sound, in world space.
    pub direction: Vec3,
    /// From 0 (a point) to 1 (all round).
    pub spread: f32,
    /// The linear gain into each reverb. `gain` and `cutoff` do not apply to these.
    pub sends: [f32; MAX_REVERBS],
    /// The low-pass cutoff of the sends.
    pub send_cutoff: Hertz,
    /// Playback speed.
    pub pitch: f32,
    /// Silent, with its playhead stopped.
    pub paused: bool,
}

/// What the host must do to a voice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VoiceCommand<Audio> {
    /// Start playing. A `Set` follows in the same tick.
    Start {
        /// The bed or the play to start.
        audio: Audio,
        /// Seconds into the audio. A bed's playhead keeps counting past the end of its loop.
        playhead: f64,
    },
    /// Change how it sounds.
    Set(VoiceParams),
    /// Stop it. A bed is silent by now, and a point sound needs a fade of a few milliseconds.
    Stop,
}

/// The smoothing speed, per second, of a voice that has been stolen or whose bed has been removed.
pub(crate) const FAST_FADE_SPEED: f32 = 40.0;

/// What the voices need to know about one tick.
#[derive(Clone, Copy)]
pub(crate) struct Tick {
    pub dt: f32,
    /// How much of a stream plays in it, at a pitch of 1.
    pub audio_seconds: f32,
    pub teleported: bool,
    pub changed_zone: bool,
}
