//! Each room's reverb: how much of it a sound excites, and how that reaches a listener.

mod decay;
mod field;
mod formula;
mod listener;
mod loudness;
mod pool;
mod room;
mod shares;
mod wet;

pub(crate) use decay::Decays;
pub(crate) use field::Site;
pub use formula::{Formula, Profile, RayStatistics, ReverbFormula};
pub(crate) use listener::ListenerAcoustics;
pub(crate) use loudness::RoomMix;
pub use pool::{MAX_REVERBS, ReverbParams};
pub(crate) use pool::{Pool, Voicing};
pub(crate) use room::Measurement;
pub use room::ReverbMode;
pub(crate) use wet::{Acoustics, Wet};
