//! What the host asks of a voice.

use arrayvec::ArrayVec;
use glam::{Mat3, Vec3};

use crate::panner::Placement;
use crate::reverb::ReverbSend;
use crate::shelf::HighShelf;

/// The most directions that one voice is heard from.
pub const MOST_ARRIVALS: usize = 3;
/// The most reflections of one voice, those that are fading out included.
pub const MOST_REFLECTIONS: usize = 8;
/// The most reverbs that one voice sends to.
pub const MOST_SENDS: usize = 16;

/// A voice's dry sound from one direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrival {
    /// The linear gain.
    pub gain: f32,
    /// The low-pass cutoff, in hertz.
    pub cutoff: f32,
    /// Where it is heard from.
    pub placement: Placement,
    /// Seconds that are added to the voice's own delay.
    pub delay: f32,
}

/// A late copy of a voice, from one surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reflection {
    /// The linear gain of the bass.
    pub gain: f32,
    /// The linear gain of the treble, relative to the bass.
    pub treble: f32,
    /// A unit vector from the listener towards the surface, in the world's space.
    pub direction: Vec3,
    /// The seconds by which it is later than the first arrival.
    pub delay: f32,
}

/// Who hears a voice's reflections.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hearer {
    /// The host's name for the listener. See [`crate::Control::turn_head`].
    pub id: u64,
    /// The unit axes of the listener's head, in the world's space.
    pub head: Mat3,
    /// As [`Placement::strength`].
    pub strength: f32,
}

/// How a voice is heard.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VoiceMix {
    /// An arrival that appears starts at its gain at once, so that it keeps its attack. One that goes fades out.
    pub arrivals: [Option<Arrival>; MOST_ARRIVALS],
    /// These are taken from the first arrival, before its filter and its gain.
    pub sends: ArrayVec<ReverbSend, MOST_SENDS>,
    /// These are taken from there too. They go on after the voice has been stopped, until they have all arrived.
    pub reflections: [Option<Reflection>; MOST_REFLECTIONS],
    /// Who hears the reflections.
    pub hearer: Hearer,
    /// The low-pass cutoff of the sends, in hertz.
    pub send_cutoff: f32,
    /// Filters the input, and so all the arrivals and sends.
    pub shelf: Option<HighShelf>,
}

/// How a voice plays. With no arrivals it is silent, but its input is still pulled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VoiceSettings {
    /// The playback speed.
    pub pitch: f32,
    /// While it is paused, neither its input nor its delay line moves.
    pub paused: bool,
    /// The seconds by which its input is delayed. A change crossfades, and never bends the pitch.
    pub delay: f32,
    /// The destination that its dry sound is mixed into.
    pub destination: usize,
    /// Its arrivals and sends.
    pub mix: VoiceMix,
}
