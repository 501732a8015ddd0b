//! Finds the rooms of a level, and the openings between them, from its triangles.
//!
//! [`Level::read`] copies the triangles, and [`Level::add_lids`] gives ceilings to open-topped rooms. [`Job::run`]
//! leaves out the doors and panes that `leaf_finding` finds, and then takes these steps in order:
//!
//! 1. `footprint` finds where there may be air under a roof. The sparse voxel `grid` has cells only there.
//! 2. `distance_field` measures each cell's clearance, which is its distance from the nearest surface.
//! 3. `watershed` splits the air into basins, one around each local maximum of clearance.
//! 4. `region_merging` merges basins into rooms, unless a real narrowing separates them, and finds the outdoors.
//! 5. `portal_fitting` fits a rectangle to each narrowing between two rooms.
//! 6. `border_snapping` moves the borders between rooms to those rectangles, and `door_cutting` adds one at each door
//!    that has none. `room_merging` removes those that are too ragged to be openings.
//! 7. `shape_fitting` fits a few convex shapes to each room.
//! 8. `portal_checks` reshapes the openings that Check Level finds fault with. `sight_lines` looks for points in plain
//!    sight that cannot hear each other, and `mending` joins them. Steps 7 and 8 repeat until little is left to mend.
//! 9. `shelters` finds the roofed places and the courtyards among what is left outdoors.
//!
//! The host uses [`fittings`] and [`matching`] afterwards, when it turns the [`Plan`] into nodes.
//!
//! Y is up, and lengths are in metres.
//!
//! Layers: limits < progress < threads < plan < level < reading < surfaces < scale < lids < slab < leaf_finding < grid
//! < footprint < packed_face < distance_field < region_stats < watershed < region_merging < portal_fitting <
//! border_snapping < door_cutting < room_merging < shape_fitting < model < portal_checks < sight_lines < mending <
//! shelters < job < fittings < matching

mod border_snapping;
mod distance_field;
mod door_cutting;
pub mod fittings;
mod footprint;
mod grid;
mod job;
mod leaf_finding;
mod level;
mod lids;
mod limits;
pub mod matching;
mod mending;
mod model;
mod packed_face;
mod plan;
mod portal_checks;
mod portal_fitting;
mod progress;
mod reading;
mod region_merging;
mod region_stats;
mod room_merging;
mod scale;
mod shape_fitting;
mod shelters;
mod sight_lines;
mod slab;
mod surfaces;
mod threads;
mod watershed;

pub use job::Job;
pub use level::{Level, LooseObject, REACH_METERS};
pub use limits::{CELL_METERS, DEFAULT_CELL_METERS, MOST_CELLS, MOST_TRIANGLES, Refusal};
pub use plan::{Opening, OpeningKind, Plan, Room, Shelter, WallSample};
pub use progress::Progress;
