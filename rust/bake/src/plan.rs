//! What comes out of a bake.

use glam::{Affine3A, Quat, Vec3};
use propagation_core::geometry::Shape;

/// A level's rooms and openings, in an order that depends only on where they are.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// From the lowest floor up, then along Z and X.
    pub rooms: Vec<Room>,
    /// By their rooms.
    pub openings: Vec<Opening>,
}

/// A body of air under a roof.
#[derive(Clone, Debug, PartialEq)]
pub struct Room {
    /// Its origin is the middle of the room's widest part, and its axes follow the walls.
    pub transform: Affine3A,
    /// Boxes and convex hulls, each with its place within that. They may overlap.
    pub shapes: Vec<(Shape, Affine3A)>,
    /// The height of its lowest point.
    pub floor: f32,
    /// Whether it is long for its width.
    pub is_corridor: bool,
    /// The parts of the level that line it, each with its share of the surface.
    pub lining: Vec<(usize, f32)>,
}

/// A narrowing between two rooms, or a room and the outdoors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    /// The middle of its rectangle.
    pub center: Vec3,
    /// X and Y lie in the rectangle, with Y up unless it is level.
    pub rotation: Quat,
    /// Its width and height, and about the thickness of its wall.
    pub size: Vec3,
    /// The indices of the rooms on its -Z and +Z sides. `None` is the outdoors.
    pub rooms: [Option<usize>; 2],
    /// What it looks like.
    pub kind: OpeningKind,
}

/// What an opening looks like, to name it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpeningKind {
    /// It reaches the floor.
    Door,
    /// It reaches the floor, and is wider than a door.
    Arch,
    /// It is in a wall, above the floor.
    Window,
    /// It is level, and leads outdoors.
    Skylight,
    /// It is level, and joins two rooms.
    Stairwell,
}

impl Opening {
    /// A portal reaches this far past each face of the wall.
    const BLEND_METERS: f32 = 0.4;

    /// The size of a portal's box that spans it and reaches into both sides.
    pub fn portal_size(&self) -> Vec3 {
        self.size + Vec3::Z * 2.0 * Self::BLEND_METERS
    }

    /// A point in its own axes.
    pub fn to_local(&self, point: Vec3) -> Vec3 {
        self.rotation.inverse() * (point - self.center)
    }
}

impl Plan {
    pub(crate) fn sorted(rooms: Vec<Room>, mut openings: Vec<Opening>) -> Self {
        let place = |point: Vec3| [point.y, point.z, point.x].map(|meters| meters.round() as i32);
        let mut rooms: Vec<_> = rooms.into_iter().enumerate().collect();
        rooms.sort_by_key(|(_, room)| place(Vec3::from(room.transform.translation).with_y(room.floor / 2.0)));
        let mut indices = vec![0; rooms.len()];
        rooms.iter().enumerate().for_each(|(index, &(before, _))| indices[before] = index);
        openings
            .iter_mut()
            .for_each(|opening| opening.rooms = opening.rooms.map(|room| room.map(|room| indices[room])));
        openings.sort_by_key(|opening| (opening.rooms.into_iter().flatten().min(), place(opening.center)));
        Self { rooms: rooms.into_iter().map(|(_, room)| room).collect(), openings }
    }
}
