//! What colliders have done to a path. The `occlusion` layer measures it.

use glam::Vec3;

use super::arrival::Arrival;
use crate::units::{Decibels, Hertz};

/// What colliders do to a route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occlusion {
    /// From 0 (clear) to 1 (as through the obstacle).
    pub amount: f32,
    /// Where the sound comes round, if it does.
    pub diffraction: Option<DiffractionPoint>,
    pub(crate) gain: Decibels,
    pub(crate) cutoff: Hertz,
}

impl Occlusion {
    pub(crate) const CLEAR: Self = Self { amount: 0.0, diffraction: None, gain: Decibels::UNITY, cutoff: Hertz::OPEN };

    /// What is left of an arrival.
    pub(crate) fn apply(&self, arrival: &mut Arrival, listener: Vec3) {
        (arrival.gain, arrival.cutoff) = (arrival.gain + self.gain, arrival.cutoff.min(self.cutoff));
        if let Some(diffraction) = self.diffraction {
            let direction = (diffraction.position - listener).normalize_or(arrival.direction);
            arrival.aim_towards(&Arrival { direction, ..*arrival }, diffraction.pull);
        }
    }

    /// What is left of the sound's reverb. That gets round a gate more easily, the more squarely the gate faces one.
    pub(crate) fn for_reverb(&self) -> (Decibels, Hertz) {
        let share =
            self.diffraction.map_or(1.0, |diffraction| 1.0 - diffraction.pull * (1.0 - diffraction.wet_angle / 90.0));
        (Decibels(self.gain.0 * share), Hertz::OPEN.lerp(self.cutoff, share))
    }
}

/// The corner of a way round that is nearest to the listener.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiffractionPoint {
    /// Where it is.
    pub position: Vec3,
    /// How far the sound turns there, from the line that leads from its source: 0 to 180 degrees.
    pub dry_angle: f32,
    /// How far the listener is from the way that the gate faces, in degrees. A corner faces between its two legs.
    pub wet_angle: f32,
    /// The metres that the way adds to the straight line.
    pub(crate) extra_path: f32,
    /// The share of the level that comes from here, and not along the straight line.
    pub(crate) pull: f32,
}
