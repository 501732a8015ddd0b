//! Makes the core's voice commands audible. Point sounds and reverbs go through the renderer, and beds through pooled
//! players.
//!
//! [`Output`] does this in a game, and [`Preview`] in the editor. Both drive the renderer through a `Mixer`. The code
//! that runs on the audio thread is in `audio_thread`.

mod audio_thread;
mod bed_voice;
mod beds;
mod bus;
mod capture_buses;
mod captured_voice;
mod clock;
mod destinations;
mod game;
mod headphones;
mod mixer;
mod outlet;
mod preview;
mod reverbs;
mod sounds;

pub use bus::ensure_ambience_bus;
pub use clock::Correction;
pub use game::Output;
pub use headphones::Headphones;
pub use mixer::MixSettings;
pub use preview::Preview;
