//! Each room's reverb: how much of it a sound excites, and how that reaches a listener.

mod acoustics;
mod balance;
mod decay;
mod early;
mod field;
mod formula;
mod listener;
mod loudness;
mod overlay;
mod passage;
mod room;
mod sends;
mod shares;
mod wet;

pub(crate) use acoustics::Acoustics;
pub(crate) use decay::Decays;
pub(crate) use listener::ListenerAcoustics;
pub(crate) use loudness::RoomMix;
pub(crate) use room::Room;
pub(crate) use wet::{Excitation, ReverbSpace, Wet};
