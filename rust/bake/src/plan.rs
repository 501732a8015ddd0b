//! The output of a bake.

use glam::{Affine3A, Quat, Vec3};
use propagation_core::geometry::Shape;

/// A level's rooms and openings, in an order that depends only on where they are.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// Sorted from the lowest floor up, then along Z, then along X.
    pub rooms: Vec<Room>,
    /// Sorted by the lower index of their two rooms, then by position.
    pub openings: Vec<Opening>,
    /// Sorted from the largest down.
    pub shelters: Vec<Shelter>,
    /// The indices of the level's loose objects that look like door leaves or window panes.
    pub leaves: Vec<usize>,
    /// The usual height from floor to ceiling, if it suggests that the level is not in metres.
    pub odd_headroom: Option<f32>,
}

/// A body of air under a roof.
#[derive(Clone, Debug, PartialEq)]
pub struct Room {
    /// The origin is the middle of the room's widest part, and the axes follow its walls.
    pub transform: Affine3A,
    /// Boxes and convex hulls, each with a transform relative to the room's. They may overlap.
    pub shapes: Vec<(Shape, Affine3A)>,
    /// The height of its lowest point.
    pub floor: f32,
    /// Whether the room is much longer than it is wide.
    pub is_corridor: bool,
    /// The parts of the level that form the room's walls, floor and ceiling. Each comes with the fraction of the room's
    /// surface that it covers.
    pub lining: Vec<(usize, f32)>,
    /// Whether the baker supplied some of its ceiling, because the room is open-topped.
    pub has_lid: bool,
    /// Places spread evenly over the walls that have another room or the outdoors behind them.
    pub walls: Vec<WallSample>,
}

/// A part of the outdoors that rings: a roofed place that is open at the sides, or a courtyard.
#[derive(Clone, Debug, PartialEq)]
pub struct Shelter {
    /// The origin is at the height of an ear, near its middle.
    pub transform: Affine3A,
    /// Convex hulls, each with a transform relative to the shelter's. They may reach into walls and rooms.
    pub shapes: Vec<(Shape, Affine3A)>,
    /// False for a courtyard.
    pub is_roofed: bool,
}

/// One place on a room's wall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WallSample {
    /// The part that the wall belongs to.
    pub part: usize,
    /// In metres. `None` if the wall has only one side.
    pub thickness: Option<f32>,
}

/// A narrowing between two rooms, or a room and the outdoors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    /// The middle of its rectangle.
    pub center: Vec3,
    /// Local X and Y lie in the rectangle, and Z leads through it. Y is up unless the opening is horizontal.
    pub rotation: Quat,
    /// Its width, its height, and the approximate thickness of its wall.
    pub size: Vec3,
    /// The indices of the rooms on its -Z and +Z sides. `None` is the outdoors.
    pub rooms: [Option<usize>; 2],
    /// What it looks like.
    pub kind: OpeningKind,
}

/// What an opening looks like. The host names the portal after this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpeningKind {
    /// An opening in a wall that reaches the floor.
    Door,
    /// An opening that reaches the floor, and is wider than a door.
    Arch,
    /// An opening in a wall, above the floor.
    Window,
    /// A horizontal opening that leads outdoors.
    Skylight,
    /// A horizontal opening between two rooms.
    Stairwell,
}

impl Opening {
    /// A portal reaches this far past each face of the wall.
    const BLEND_METERS: f32 = 0.4;

    /// The size of the portal's box, which spans the opening and reaches into the air on both sides.
    pub fn portal_size(&self) -> Vec3 {
        self.size + Vec3::Z * 2.0 * Self::BLEND_METERS
    }

    /// Converts a point from the level's space to the opening's.
    pub fn to_local(&self, point: Vec3) -> Vec3 {
        self.rotation.inverse() * (point - self.center)
    }

    /// The distance from a point to the opening's box, which is 0 inside it.
    pub(crate) fn distance_to(&self, point: Vec3) -> f32 {
        (self.to_local(point).abs() - self.size / 2.0).max(Vec3::ZERO).length()
    }

    /// Whether either opening's middle is in the other's portal.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        [(self, other), (other, self)]
            .iter()
            .any(|(a, b)| a.to_local(b.center).abs().cmple(a.portal_size() / 2.0).all())
    }

    /// Maps a unit cube onto the portal's box.
    pub fn portal_transform(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.portal_size(), self.rotation, self.center)
    }

    /// The grid's labels for its two sides.
    pub(crate) fn labels(&self) -> [u32; 2] {
        self.rooms.map(|room| room.map_or(0, |room| room as u32 + 1))
    }

    pub(crate) fn area(&self) -> f32 {
        self.size.x * self.size.y
    }
}

impl Plan {
    pub(crate) fn sorted(rooms: Vec<Room>, mut openings: Vec<Opening>, leaves: Vec<usize>) -> Self {
        let place = |point: Vec3| [point.y, point.z, point.x].map(|meters| meters.round() as i32);
        let mut rooms: Vec<_> = rooms.into_iter().enumerate().collect();
        rooms.sort_by_key(|(_, room)| place(Vec3::from(room.transform.translation).with_y(room.floor / 2.0)));
        let mut indices = vec![0; rooms.len()];
        rooms.iter().enumerate().for_each(|(index, &(before, _))| indices[before] = index);
        openings
            .iter_mut()
            .for_each(|opening| opening.rooms = opening.rooms.map(|room| room.map(|room| indices[room])));
        openings.sort_by_key(|opening| (opening.rooms.into_iter().flatten().min(), place(opening.center)));
        Self {
            rooms: rooms.into_iter().map(|(_, room)| room).collect(),
            openings,
            shelters: Vec::new(),
            leaves,
            odd_headroom: None,
        }
    }
}
