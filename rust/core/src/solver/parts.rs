//! A sound with extent is solved as a few points, its parts, and is as loud as the loudest of them.

use arrayvec::ArrayVec;
use glam::Vec3;

use crate::paths::{Arrival, Crossing, Endpoint};
use crate::ranking::keep_highest;
use crate::scene::{EmitterShape, Scene};
use crate::units::{Decibels, spreading};

/// The nearest part, four flanks, and the parts that lie beyond this many openings.
pub(crate) const MOST_PARTS: usize = 5 + MOST_OPENINGS;
const MOST_OPENINGS: usize = 3;
/// Two parts count as one if they are closer together than this share of their distance.
const SAME_PART: f32 = 0.1;
/// The other parts are not tried while the nearest loses less than this on its way.
const UNHINDERED: Decibels = Decibels(-0.1);

/// Whether the nearest part arrives so plainly that no other can add to it.
pub(crate) fn is_in_plain_view(nearest: &Arrival) -> bool {
    nearest.opening.is_none() && nearest.gain > UNHINDERED
}

/// The parts to try besides the `nearest`. Each has a number from 1, which it keeps as the listener moves.
pub(crate) fn other_parts(
    shape: &EmitterShape,
    scene: &Scene,
    listener: &Endpoint,
    nearest: Vec3,
) -> ArrayVec<(usize, Vec3), MOST_PARTS> {
    let beyond = openings(scene, listener, nearest).into_iter().map(|(center, _)| {
        // Each round moves along the line of sight through the opening, towards where that line meets the shape.
        let way = (center - listener.position).normalize_or_zero();
        (0..3).fold(shape.nearest(center), |part, _| shape.nearest(center + way * part.distance(center)))
    });
    let (mut parts, apart) = (ArrayVec::new(), SAME_PART * nearest.distance(listener.position));
    for (number, part) in (1..).zip(shape.flanks(listener.position, nearest).into_iter().chain(beyond)) {
        if parts.iter().map(|&(_, other)| other).chain([nearest]).all(|other: Vec3| other.distance(part) > apart) {
            parts.push((number, part));
        }
    }
    parts
}

/// The middles of the most promising openings of the listener's room, or else of the room that the sound is in.
fn openings(scene: &Scene, listener: &Endpoint, nearest: Vec3) -> ArrayVec<(Vec3, f32), MOST_OPENINGS> {
    let room = listener.zone.filter(|&zone| !scene.zones[zone].zone.outdoors).or_else(|| scene.room_at(nearest));
    let mut best = ArrayVec::new();
    for crossing in room.into_iter().flat_map(|room| Crossing::all_into(scene, None, room)) {
        let placed = &scene.portals[crossing.portal()];
        let center = placed.opening.center;
        let promise = placed.gain + spreading(listener.position.distance(center) + center.distance(nearest));
        keep_highest(&mut best, (center, promise.0), |&(_, promise)| promise);
    }
    best
}

/// How wide a sound with extent is for one listener.
pub(crate) struct Width {
    focus: Vec3,
    /// The share of the amplitude that the loudest part has, of what the nearest would have in the open.
    in_view: f32,
}

impl Width {
    /// `level` is that of the loudest part's dry sound, relative to 1 m.
    pub fn of(shape: &EmitterShape, listener: Vec3, nearest: Vec3, level: Decibels) -> Self {
        let in_view = (level - spreading(nearest.distance(listener))).amplitude().min(1.0);
        Self { focus: shape.focus_from(listener), in_view }
    }

    /// Widens the arrival of the loudest part. The more of the sound is hidden, the more it keeps that part's
    /// direction. Through an opening it comes from the opening.
    pub fn apply(&self, arrival: &mut Arrival) {
        if arrival.opening.is_none() {
            let focus = (arrival.direction * self.focus.length()).lerp(self.focus, self.in_view);
            arrival.set_focus(focus * (1.0 - arrival.spread));
        }
    }
}
