//! The reverb: a feedback delay network, and the slot that filters it and returns it to a destination.

mod damping;
mod delay;
mod network;
mod slot;

pub use network::{Character, DECAY_SECONDS, LONGEST_PRE_DELAY_SECONDS};
pub(crate) use slot::ReverbSlot;
pub use slot::{Return, ReverbSend};
