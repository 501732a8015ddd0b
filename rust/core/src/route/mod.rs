//! How sound gets from its zone to the listener, through portals.

mod arrival;
mod beds;
mod crossing;
mod doorway;
mod leg;
mod search;

pub use arrival::Arrival;
pub(crate) use arrival::{ArrivalKey, fold, total};
pub(crate) use beds::{BedRoutes, Surroundings};
