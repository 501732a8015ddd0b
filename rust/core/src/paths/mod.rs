//! How sound travels through portals. `finder.rs` finds the paths of point sounds, and `beds/` those of beds.

mod arrival;
mod beds;
mod bends_and_air;
mod clear_line;
mod crossing;
mod endpoint;
mod finder;
mod losses;
mod merge;
mod occlusion;
mod opening_view;
mod path;
mod portal_search;
mod segments;
mod source_side;
mod taut_line;
mod transmission;
mod water;

pub use arrival::Arrival;
pub(crate) use arrival::{ArrivalKey, fold, total};
pub(crate) use beds::{BedContext, BedPaths, OpenAir};
pub(crate) use crossing::Crossing;
pub use endpoint::SearchRoot;
pub(crate) use endpoint::{Endpoint, EndpointPair};
pub(crate) use finder::{PathFinder, SearchFloors, max_dry_power};
pub use losses::{Cause, Loss};
pub(crate) use merge::{best_path, merge, one_per_opening};
pub use occlusion::{DiffractionPoint, Occlusion};
pub(crate) use opening_view::OpeningView;
pub use path::Portals;
pub(crate) use path::{Path, PathKey};
pub(crate) use segments::Segment;
pub(crate) use source_side::{MidAir, find_listener, source_endpoints};
pub(crate) use transmission::Transmission;
pub(crate) use water::{Immersion, WATER_SPEED, WATER_SURFACE};
