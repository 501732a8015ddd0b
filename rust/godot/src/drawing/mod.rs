//! Lines that are drawn through walls, for `debug_draw`, `show_zones` and the gizmos.

mod labels;
mod lines;
mod outline;

pub use labels::Labels;
pub use lines::{Instance, LineMesh, see_through_material};
pub use outline::{Outline, color_of, edges_of, edges_of_emitter, rectangle_of};
