//! Helpers that `cargo xtask` and the tests share. They build the addon, find and run Godot, synthesise and measure
//! audio, and generate levels and score their bakes.
//!
//! Layers: folders < process < debian < kemar < display < engine < addon < audio < decay < synth < levels

pub mod addon;
pub mod audio;
pub mod debian;
mod decay;
mod display;
pub mod engine;
mod folders;
mod kemar;
pub mod levels;
mod process;
pub mod synth;

pub use display::{Display, has_display};
pub use folders::{cache_folder, repository};
pub use kemar::kemar_sofa;
pub use process::{Finished, cargo, run_to_end, succeed};
