//! Everything in this crate that runs on the audio thread. None of it blocks or logs, and only pulling a stream
//! allocates.
//!
//! In each block, Godot runs the effects of its buses from the last bus to the first. `effect.rs` reads the renderer's
//! mix on each helper bus, and ends the block on the clock's bus, which was made before them all.

mod effect;
mod input;
mod low_pass;
mod method;
mod shared;

pub(super) use effect::{EffectRole, PropagationReverbEffect};
pub(super) use input::PlaybackInput;
pub(super) use low_pass::LowPass;
pub(super) use shared::SharedRenderer;
