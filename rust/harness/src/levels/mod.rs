//! Generates levels whose true rooms and openings are known, and scores how well a bake finds them.

mod builder;
mod generator;
mod plain_sight;
mod score;

pub use builder::{Hole, LevelBuilder, Triangle, cuboid};
pub use generator::{Building, Style, grid_of_rooms, random_building};
pub use plain_sight::PlainSight;
pub use score::{Score, TrueOpening, TrueRoom, Truth};
