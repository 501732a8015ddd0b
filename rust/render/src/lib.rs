//! Mixes voices and reverbs for speakers or headphones. It knows nothing of an engine or of a level.
//!
//! ```text
//! input ──► delay line ──► each arrival: filter, gain, speakers or HRTF ──► destination
//!                     ├──► each reflection: delay, tone, gain, pan ──────────────┤
//!                     └──► send ──► a reverb that returns to the same destination ──┘
//! ```
//!
//! The host's main thread holds the [`Control`], and its audio thread holds the [`Renderer`]. The renderer never
//! allocates, frees or blocks: whatever it needs is made by the control, and goes back there to be dropped.
//!
//! Layers: block < file < low_pass < shelf < delay_line < speakers < head < binaural < panner < virtual_speakers <
//! destinations < reverb < insert < input < voice < timeline < commands < capture < renderer < control

#![forbid(unsafe_code)]

mod binaural;
mod block;
mod capture;
mod commands;
mod control;
mod delay_line;
mod destinations;
mod file;
mod head;
mod input;
mod insert;
mod low_pass;
mod panner;
mod renderer;
mod reverb;
mod shelf;
mod speakers;
mod timeline;
mod virtual_speakers;
mod voice;

pub use block::{BLOCK, Frame, MOST_PAIRS};
pub use capture::Capture;
pub use commands::{MOST_INSERTS, MOST_SLOTS};
pub use control::{Control, VoiceHandle};
pub use destinations::MOST_DESTINATIONS;
pub use file::{Encoding, LoopCursor, Samples};
pub use head::{Hrtf, SofaError};
pub use input::{Input, VoiceStatus};
pub use panner::Placement;
pub use renderer::Renderer;
pub use reverb::{Character, DECAY_SECONDS, LONGEST_PRE_DELAY_SECONDS, Return, ReverbSend};
pub use shelf::HighShelf;
pub use speakers::PanLaw;
pub use voice::{Arrival, Hearer, MOST_ARRIVALS, MOST_REFLECTIONS, MOST_SENDS, Reflection, VoiceMix, VoiceSettings};
