//! A reverb, and a small mixer that lets any number of voices share a few reverbs through sends and returns.
//!
//! The host's main thread holds the [`Mixer`], and a [`SendControl`] for each voice. For each block, the audio thread
//! runs a [`SendProcessor`] on each voice and then the [`ReturnProcessor`]. Neither of those allocates or blocks.
//!
//! Layers: block < damping < delay < low_pass < speakers < reverb < slot < mixer < send < voice

#![forbid(unsafe_code)]

mod block;
mod damping;
mod delay;
mod low_pass;
mod mixer;
mod reverb;
mod send;
mod slot;
mod speakers;
mod voice;

pub use block::{Frame, LONGEST_BLOCK, MOST_PAIRS, SpeakerPair};
pub use mixer::{MOST_SLOTS, Mixer, ReturnProcessor};
pub use reverb::{Character, DECAY_SECONDS, LONGEST_PRE_DELAY_SECONDS};
pub use send::{SendControl, SendFactory, SendProcessor, Sends};
pub use slot::{Feed, Return};
pub use speakers::Speakers;
pub use voice::{StereoVoice, StereoVoiceParams};
