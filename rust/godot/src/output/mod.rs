//! Makes the core's voice commands audible: pooled players, their buses, and the bridge to the reverb crate.
//!
//! [`Output`] does this in a game, and [`PreviewMixer`] in the editor.

mod beds;
mod bus;
mod clock;
mod effects;
mod game;
mod low_pass;
mod preview;
mod return_router;
mod reverbs;
mod sounds;
mod voice;
mod voice_pool;

pub use bus::ensure_ambience_bus;
pub use clock::Correction;
pub use game::Output;
pub use preview::PreviewMixer;
