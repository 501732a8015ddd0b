//! Classifies a body by its kind and size, to decide which sounds it occludes.

use std::ops::RangeInclusive;

use glam::Vec3;

use super::body::BodyKind;

/// A character that is wider than this is a vehicle or a crate.
const WIDEST_ACTOR_METERS: f32 = 1.5;
/// A mesh up to this size is a prop, such as a radio, rather than a room.
const LARGEST_PROP_METERS: f32 = 2.0;
/// A moving body that is no thicker than this, handles included, and of a door's height and width is a door's leaf.
const THICKEST_LEAF_METERS: f32 = 0.25;
const LEAF_HEIGHTS_METERS: RangeInclusive<f32> = 1.5..=4.0;
const WIDEST_LEAF_METERS: f32 = 3.0;
/// A static body of at least this size has room for a listener, unless it is one convex shape.
const SMALLEST_BUILDING: Vec3 = Vec3::new(4.0, 2.0, 4.0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A small character. It is always on the move, so detours pass through it and its moves invalidate no cache.
    Actor,
    /// A small mesh, which does not occlude a sound that is inside it.
    Prop,
    /// A door's leaf, which does not occlude a sound that is on it.
    Leaf,
    /// A hollow static body. It occludes even the sounds that are attached to it.
    Building,
    Other,
}

impl Role {
    pub(crate) fn of(kind: BodyKind, has_mesh: bool, parts: usize, size: Vec3) -> Self {
        let is_hollow = has_mesh || parts > 1;
        let is_door_sized = size.x.min(size.z) <= THICKEST_LEAF_METERS
            && size.x.max(size.z) <= WIDEST_LEAF_METERS
            && LEAF_HEIGHTS_METERS.contains(&size.y);
        match kind {
            BodyKind::Character if size.x.max(size.z) <= WIDEST_ACTOR_METERS => Self::Actor,
            BodyKind::Moving if is_door_sized => Self::Leaf,
            _ if has_mesh && size.max_element() <= LARGEST_PROP_METERS => Self::Prop,
            BodyKind::Static if is_hollow && size.cmpge(SMALLEST_BUILDING).all() => Self::Building,
            _ => Self::Other,
        }
    }
}
