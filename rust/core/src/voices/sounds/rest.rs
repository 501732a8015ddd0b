//! Lets a faint sound keep its last solution for longer, since nobody can hear that it is late.

use glam::Vec3;

use super::emitter::Emitter;
use crate::units::Decibels;

/// Sounds are compared with the loudest voice, or with this level if that is higher.
const QUIETEST_REFERENCE: Decibels = Decibels(-20.0);
/// Pairs of how far below that a sound is, and the seconds that it may then rest.
const RESTS: [(Decibels, f32); 3] = [(Decibels(-45.0), 0.52), (Decibels(-30.0), 0.26), (Decibels(-15.0), 0.12)];
/// The same for a sound that is too faint to have a solution.
const UNHEARD_SECONDS: f32 = 0.26;
/// No sound rests once it has moved, relative to the listener, by this share of its distance.
const LARGEST_SHIFT: f32 = 0.1;

/// The seconds that a sound at `level` may rest. It is 0 for one that is not faint.
pub(super) fn rest_seconds(level: Decibels, loudest: Decibels) -> f32 {
    let relative = level - loudest.max(QUIETEST_REFERENCE);
    RESTS.into_iter().find(|&(below, _)| relative < below).map_or(0.0, |(_, seconds)| seconds)
}

impl Emitter {
    /// How long its solution holds. That goes by its level with no occlusion, which it may regain at any moment.
    pub fn rest_seconds(&self, loudest: Decibels) -> f32 {
        match self.mix.as_ref().zip(self.loudest_play()) {
            Some((mix, gain)) => rest_seconds(mix.unoccluded + gain, loudest),
            None => UNHEARD_SECONDS,
        }
    }

    /// Whether it can let its turn pass.
    pub fn is_resting(&self, loudest: Decibels, listener: Vec3) -> bool {
        self.seconds_rested < self.rest_seconds(loudest) && !self.has_shifted_by(LARGEST_SHIFT, listener)
    }
}
