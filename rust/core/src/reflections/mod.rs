//! The first reflections of one sound, each with its own path. They come from the faces of a room's shapes, or else
//! from the colliders round the listener.

mod probe;
mod reflectors;
mod room;

use arrayvec::ArrayVec;
use glam::Vec3;

pub(crate) use probe::Probe;
pub(crate) use reflectors::Reflectors;
pub(crate) use room::in_room;

/// The most reflections that a sound has: enough for the six sides of a room.
const MOST_FOUND: usize = 6;

/// Sound that reaches the listener by way of one surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reflection {
    /// A unit vector out of the surface.
    pub normal: Vec3,
    /// Unit vectors towards the surface, from the source and from the listener.
    pub departure: Vec3,
    pub direction: Vec3,
    /// The metres from the source to the listener by way of the surface.
    pub length: f32,
    /// Its power in the bass and in the treble, relative to the sound at 1 m.
    pub powers: [f32; 2],
    /// Whether it is heard on top of the reverb. If not, the reverb's level has already counted it.
    pub is_echo: bool,
}

/// A sound's reflections, loudest first.
pub(crate) type Reflections = ArrayVec<Reflection, MOST_FOUND>;

impl Reflection {
    /// The reflection at a point that passes on these shares of the bass and of the treble.
    fn at(point: Vec3, normal: Vec3, [source, listener]: [Vec3; 2], shares: [f32; 2]) -> Self {
        let length = source.distance(point) + point.distance(listener);
        let [departure, direction] = [source, listener].map(|end| (point - end).normalize_or(-normal));
        let powers = shares.map(|share| share / length.max(1.0).powi(2));
        Self { normal, departure, direction, length, powers, is_echo: false }
    }

    /// Whether two have come off the same piece of surface.
    fn coincides_with(&self, other: &Self) -> bool {
        self.direction.dot(other.direction) > 0.99 && (self.length - other.length).abs() < 1.0
    }
}
