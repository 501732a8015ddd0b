//! How sound gets from its zone to the listener, through portals.

mod arrival;
mod beds;
mod crossing;
mod cues;
mod doorway;
mod end;
mod items;
mod known_ends;
mod leg;
mod line;
mod merge;
mod points;
mod search;
mod source;
mod spans;
mod view;
mod ways;

pub use arrival::Arrival;
pub(crate) use arrival::{ArrivalKey, fold, total};
pub(crate) use beds::{BedRoutes, Surroundings};
pub(crate) use crossing::Crossing;
pub(crate) use cues::spreading;
pub(crate) use end::End;
pub(crate) use known_ends::KnownEnds;
pub(crate) use merge::{best, merge, one_per_opening};
pub(crate) use points::{Floors, Pair, PointRoutes, Route, RouteKey, Terrain, most_power};
pub use points::{Portals, Shared};
pub(crate) use source::{aboard_vehicle, source_ends};
pub(crate) use view::View;
