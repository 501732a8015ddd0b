//! The head that headphones imitate: how it colours and delays the sound from each direction.
//!
//! An [`Hrtf`] is a table of levels and time differences that holds for any mix rate. It comes from the built-in table
//! or from a SOFA file. [`HeadFilters`] are made from it for one mix rate.

mod filters;
mod grid;
mod hrtf;
mod sofa;

pub(crate) use filters::{EarFilters, HeadFilters, LONGEST_ITD_SECONDS, MOST_TAPS};
pub use hrtf::Hrtf;
pub use sofa::SofaError;
