//! Shows people what the solver finds: why a sound is as it is, where it is loud, and what is wrong with a level.

mod debug_lines;
mod explain;
mod heat_map;
mod level_faults;
mod shown_sounds;

pub use explain::{Inspector, Silence, Source};
pub use heat_map::HeatMap;
pub use level_faults::{LevelFault, level_fault_of, level_faults};
pub use shown_sounds::{Dot, ShownSound, ShownSounds, edge_point};
