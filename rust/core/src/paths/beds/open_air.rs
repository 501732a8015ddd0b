//! How beds are heard in a level that has no zones.

use glam::Vec3;

use crate::paths::arrival::Arrival;
use crate::units::{Decibels, Hertz};

/// How much of the open air reaches the listener. Bounced rays measure it.
#[derive(Clone, Copy)]
pub(crate) struct OpenAir {
    pub gain: Decibels,
    pub cutoff: Hertz,
    /// The direction that it comes from. Its length is 1 for a point and 0 for all round.
    pub focus: Vec3,
}

impl OpenAir {
    /// The arrival of a bed that fills the open air. `falloff` scales its loss.
    pub(super) fn arrival(&self, falloff: f32) -> Arrival {
        let strength = falloff.min(1.0);
        Arrival {
            direction: self.focus.normalize_or(Vec3::Y),
            spread: (1.0 - self.focus.length() * strength).clamp(0.0, 1.0),
            gain: Decibels(self.gain.0 * falloff).at_most_unity(),
            cutoff: Hertz::OPEN.lerp(self.cutoff, strength),
            ..Arrival::ALL_ROUND
        }
    }
}
