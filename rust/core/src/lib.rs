//! The acoustic model of Audio Propagation, free of any engine.
//!
//! A host describes its level in a [`Scene`] and ticks a [`Propagator`], which [`locate`]s the
//! listener, [`route`]s each sound to it as a few arrivals, [`shade`]s those by what stands in their way, lets the
//! rooms [`reverberate`], and answers with [`voice`] commands.

#![forbid(unsafe_code)]

mod hash;
mod hearing;
pub mod inspect;
mod limits;
pub mod locate;
mod propagator;
pub mod reverberate;
pub mod route;
pub mod scene;
mod settings;
pub mod shade;
mod snapshot;
mod units;
pub mod voice;

pub use hearing::{Hearer, Question, Reception};
pub use limits::{Full, Limited};
pub use propagator::{Propagator, Stats};
pub use scene::Scene;
pub use settings::{MAX_PATHS, Settings};
pub use snapshot::Snapshot;
pub use units::{Decibels, Hertz};
