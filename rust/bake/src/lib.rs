//! Finds the rooms of a level, and the openings between them, from its triangles.
//!
//! [`Job::run`] takes these steps in order:
//!
//! 1. `footprint` finds where there may be air under a roof. The sparse voxel `grid` has cells only there.
//! 2. `distance_field` measures each cell's clearance, which is its distance from the nearest surface.
//! 3. `watershed` splits the air into basins, one around each local maximum of clearance.
//! 4. `region_merging` merges basins into rooms, unless a real narrowing separates them, and finds the outdoors.
//! 5. `portal_fitting` fits a rectangle to each narrowing between two rooms.
//! 6. `border_snapping` moves the borders between rooms to those rectangles.
//! 7. `shape_fitting` fits a few convex shapes to each room.
//!
//! The host uses [`fittings`] and [`matching`] afterwards, when it turns the [`Plan`] into nodes.
//!
//! Y is up, and lengths are in metres.
//!
//! Layers: limits < progress < plan < level < surfaces < grid < footprint < distance_field < region_stats <
//! watershed < region_merging < portal_fitting < border_snapping < shape_fitting < job < fittings < matching

mod border_snapping;
mod distance_field;
pub mod fittings;
mod footprint;
mod grid;
mod job;
mod level;
mod limits;
pub mod matching;
mod plan;
mod portal_fitting;
mod progress;
mod region_merging;
mod region_stats;
mod shape_fitting;
mod surfaces;
mod watershed;

pub use job::Job;
pub use level::Level;
pub use limits::{CELL_METERS, DEFAULT_CELL_METERS, MOST_CELLS, MOST_TRIANGLES, Refusal};
pub use plan::{Opening, OpeningKind, Plan, Room};
pub use progress::Progress;
