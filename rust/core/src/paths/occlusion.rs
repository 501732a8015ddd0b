//! What colliders have done to a path. The `occlusion` layer measures it.

use glam::Vec3;

use super::arrival::Arrival;
use crate::units::{Decibels, Hertz};

/// What colliders do to a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occlusion {
    /// From 0 (clear) to 1 (heard only through the obstacle).
    pub amount: f32,
    /// The corner that the sound comes round, if it takes a detour.
    pub diffraction: Option<DiffractionPoint>,
    pub(crate) gain: Decibels,
    pub(crate) cutoff: Hertz,
}

impl Occlusion {
    pub(crate) const CLEAR: Self = Self { amount: 0.0, diffraction: None, gain: Decibels::UNITY, cutoff: Hertz::OPEN };

    /// Lowers an arrival's gain and cutoff, and turns it towards the diffraction point.
    pub(crate) fn apply(&self, arrival: &mut Arrival, listener: Vec3) {
        (arrival.gain, arrival.cutoff) = (arrival.gain + self.gain, arrival.cutoff.min(self.cutoff));
        if let Some(diffraction) = self.diffraction {
            let direction = (diffraction.position - listener).normalize_or(arrival.direction);
            arrival.aim_towards(&Arrival { direction, ..*arrival }, diffraction.pull);
        }
    }

    /// The gain and cutoff for the sound's reverb. The more squarely the diffraction point faces the listener, the less
    /// the reverb is occluded.
    pub(crate) fn for_reverb(&self) -> (Decibels, Hertz) {
        let share =
            self.diffraction.map_or(1.0, |diffraction| 1.0 - diffraction.pull * (1.0 - diffraction.wet_angle / 90.0));
        (Decibels(self.gain.0 * share), Hertz::OPEN.lerp(self.cutoff, share))
    }
}

/// The corner of a detour that is nearest to the listener, which the sound is heard from. Scripts know it as `gate`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiffractionPoint {
    /// Where it is.
    pub position: Vec3,
    /// The angle by which the sound turns there, from the straight line from its source: 0 to 180 degrees.
    pub dry_angle: f32,
    /// The angle between the listener and the direction that the corner faces, in degrees. A corner faces midway
    /// between its two legs.
    pub wet_angle: f32,
    /// The metres that the detour adds to the straight line.
    pub(crate) extra_path: f32,
    /// The share of the level that comes from here, and not along the straight line.
    pub(crate) pull: f32,
}
