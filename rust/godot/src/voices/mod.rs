//! The pooled players that sound the core's voices.

mod bus;
mod looped;
mod pool;
mod voice;
mod wav;

pub use bus::{AMBIENCE_BUS, ensure_ambience_bus};
pub use looped::{Loop, Loops};
pub use pool::{Pool, Sound};
