//! The acoustic model of Audio Propagation, free of any engine.
//!
//! A host describes its level in a [`Scene`] and ticks a [`Propagator`], which answers with commands for voices.
//! `ARCHITECTURE.md`, in the root of the repository, follows one tick through the layers.
//!
//! Layers: units < settings < slots < buffers < ranking < geometry < scene < paths < occlusion < reflections <
//! reverb < solver < voices < engine < snapshot < inspect

#![forbid(unsafe_code)]

mod buffers;
mod engine;
pub mod geometry;
pub mod inspect;
pub mod occlusion;
pub mod paths;
mod ranking;
mod reflections;
mod reverb;
pub mod scene;
mod settings;
mod slots;
mod snapshot;
pub mod solver;
mod units;
pub mod voices;

pub use engine::{AheadSolver, Foresight, Full, Limited, ListenerPose, Propagator, SolveAhead, Stats};
pub use scene::Scene;
pub use settings::{MAX_LISTENERS, MAX_PATHS, MAX_REVERBS, OcclusionModel, Settings};
pub use snapshot::Snapshot;
pub use units::{Decibels, Hertz};
