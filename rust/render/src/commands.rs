//! What passes between the main thread and the audio thread.
//!
//! A command that brings memory swaps it for what it replaces. The batch then goes back to the main thread, which frees
//! that.

use std::sync::atomic::AtomicU64;

use crate::delay_line::DelayLine;
use crate::destinations::Destination;
use crate::head::HeadFilters;
use crate::insert::Insert;
use crate::panner::Placement;
use crate::reverb::{Return, ReverbSlot};
use crate::voice::{Voice, VoiceSettings};

/// The most reverbs, over all destinations.
pub const MOST_SLOTS: usize = 128;
/// The most inserts.
pub const MOST_INSERTS: usize = 256;

#[expect(clippy::large_enum_variant, reason = "the largest is the commonest, and a box would allocate in every tick")]
pub(crate) enum Command {
    /// A longer table for the voices, with every place empty.
    GrowVoices(Vec<Option<Box<Voice>>>),
    /// Puts a voice in a place, to start at this time of the host's.
    Start {
        index: usize,
        voice: Option<Box<Voice>>,
        seconds: f64,
    },
    Set {
        index: usize,
        settings: VoiceSettings,
    },
    SwapLine {
        index: usize,
        line: Option<DelayLine>,
    },
    SwapReflectionLine {
        index: usize,
        line: Option<DelayLine>,
    },
    Stop {
        index: usize,
        seconds: f64,
    },
    /// Takes out a voice that has stopped.
    Remove {
        index: usize,
        voice: Option<Box<Voice>>,
    },
    SwapReverb {
        index: usize,
        slot: Option<Box<ReverbSlot>>,
    },
    SetReverb {
        index: usize,
        wanted: Return,
    },
    SwapInsert {
        index: usize,
        insert: Option<Box<Insert>>,
    },
    PlaceInsert {
        index: usize,
        placement: Placement,
    },
    AddDestination(Option<Box<Destination>>),
    SwapHead(Option<Box<HeadFilters>>),
}

/// The output that the host has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Format {
    pub rate: f32,
    pub is_binaural: bool,
}

/// The commands of one tick, or of several if the audio thread has fallen far behind.
pub(crate) struct Batch {
    /// The host's time at the latest of those ticks.
    pub seconds: f64,
    pub format: Format,
    pub commands: Vec<Command>,
}

/// What the audio thread reports.
#[derive(Default)]
pub(crate) struct Meters {
    pub frames: AtomicU64,
    /// A bit for each destination that had anything mixed into it in the last block.
    pub sounding: AtomicU64,
    /// A bit for each destination with a reverb whose tail will last for two more seconds.
    pub ringing: AtomicU64,
}
