//! Each room's reverb: how much of it a sound excites, and how that reaches a listener.

mod balance;
mod decay;
mod formula;
mod listener;
mod loudness;
mod room;
mod shares;
mod wet;

pub(crate) use balance::Site;
pub(crate) use decay::Decays;
pub(crate) use listener::ListenerAcoustics;
pub(crate) use loudness::RoomMix;
pub(crate) use wet::{Acoustics, ReverbSpace, Wet};
