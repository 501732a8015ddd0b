//! Reads the colliders and meshes of nodes as the core's shapes, for occlusion, door leaves and the baker.

mod grid;
mod instances;
mod mesh;
mod original;
mod parts;
mod reader;
mod shape_cache;

pub use grid::{GridCells, GridItems};
pub use instances::{MOST_INSTANCED_TRIANGLES, instances_of};
pub use parts::parts_of_owners;
pub use reader::{GeometrySource, Selection, SolidReader, family_of};
pub use shape_cache::{ShapeCache, convex_shape};
