//! Shapes, rectangles, spatial indexes and ray casts. Nothing here knows of zones or sounds.

mod cells;
mod collision_shape;
mod contact;
mod custom_shape;
mod index;
mod motion;
mod opening;
mod overlap;
mod placed_shape;
mod plane;
mod points;
mod polyline;
mod region;
mod shape;
mod shortlist;
mod sight;
mod view;

pub(crate) use cells::{Blend, Cells, MOST_CELLS};
pub use collision_shape::CollisionShape;
pub(crate) use contact::{CONTACT_METERS, Patch};
pub use custom_shape::{CustomGeometry, CustomShape};
pub(crate) use index::{SlotHit, SpatialIndex};
pub(crate) use motion::Motion;
pub use opening::Opening;
pub(crate) use plane::Plane;
pub use points::{WORLD_LIMIT_METERS, is_usable_point};
pub(crate) use points::{by_position, is_usable_transform};
pub(crate) use polyline::Polyline;
pub use region::Region;
pub use shape::Shape;
pub(crate) use shortlist::Shortlist;
pub(crate) use sight::beam_share;
pub(crate) use view::share_that_holds;
