//! Reads the colliders and meshes of nodes as the core's shapes, for occlusion, door leaves and the baker.

mod instances;
mod original;
mod parts;
mod reader;
mod shape_cache;

pub use instances::{MOST_INSTANCED_TRIANGLES, instances_of};
pub use parts::{GridItems, parts_of_owners};
pub use reader::{GeometrySource, SolidReader, family_of};
pub use shape_cache::{ShapeCache, convex_shape};
