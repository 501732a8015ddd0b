//! The pooled players that sound the core's voices.

mod beds;
mod bus;
mod clock;
mod effects;
mod junction;
mod live;
mod looped;
mod low_pass;
mod parts;
mod player;
mod pool;
mod preview;
mod rack;
mod randomizer;
mod reverbs;
mod sounds;
mod track;
mod voice;
mod wav;

pub use beds::BedAudio;
pub use bus::{AMBIENCE_BUS, ensure_ambience_bus, warn_if_no_bus};
pub use clock::Correction;
pub use looped::{Loop, Loops};
pub use pool::Pool;
pub use preview::Preview;
pub use sounds::PlayAudio;
pub use track::{Parameters, Track};
