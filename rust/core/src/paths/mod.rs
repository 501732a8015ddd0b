//! How sound gets from its zone to the listener, through portals.

mod arrival;
mod beds;
mod bends_and_air;
mod crossing;
mod endpoint;
mod endpoint_cache;
mod finder;
mod losses;
mod merge;
mod occlusion;
mod opening_view;
mod portal_search;
mod segments;
mod source_side;
mod taut_line;

pub use arrival::Arrival;
pub(crate) use arrival::{ArrivalKey, fold, total};
pub(crate) use beds::{BedContext, BedPaths, OpenAir};
pub(crate) use crossing::Crossing;
pub(crate) use endpoint::Endpoint;
pub(crate) use endpoint_cache::EndpointCache;
pub(crate) use finder::{EndpointPair, Path, PathFinder, PathKey, SearchFloors, Terrain, most_power};
pub use finder::{Portals, SearchRoot};
pub use losses::{Cause, Loss};
pub(crate) use merge::{best, merge, one_per_opening};
pub use occlusion::{DiffractionPoint, Occlusion};
pub(crate) use opening_view::OpeningView;
pub(crate) use segments::Segment;
pub(crate) use source_side::{aboard_vehicle, source_ends};
