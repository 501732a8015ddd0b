//! Casts nine parallel rays to measure how much of a line is blocked, and by what material.

use std::f32::consts::FRAC_PI_4;

use glam::{Vec2, Vec3};

use super::line_of_sight::LineOfSight;
use super::ray_log::DebugLineKind;
use crate::scene::Material;
use crate::units::{Decibels, Hertz};

/// The eight rays round the middle one are about a body's width apart.
const RADIUS_METERS: f32 = 0.4;
/// The ring is turned by this angle, so that an upright or level edge meets one ray at a time.
const TWIST: f32 = 0.25;

#[derive(Clone, Copy)]
pub(super) struct Coverage {
    pub share: f32,
    /// The gain of transmission through the obstacle, which is all that is left if there is no detour.
    pub gain: Decibels,
    pub cutoff: Hertz,
}

impl Coverage {
    /// Casts the rays. One that would start or end inside a wall or a floor is left out.
    pub fn of(sight: &LineOfSight) -> Self {
        let ring = (0..8).map(|index| sight.across(Vec2::from_angle(TWIST + index as f32 * FRAC_PI_4)) * RADIUS_METERS);
        let (mut counted, mut blocked, mut gain, mut octaves) = (0.0, 0.0, 0.0, 0.0);
        for offset in [Vec3::ZERO].into_iter().chain(ring.filter(|&offset| sight.has_room_for(offset))) {
            let [start, goal] = sight.as_cast(sight.ends.map(|end| end + offset));
            let mut layers = sight.layers(start, goal).peekable();
            match layers.peek() {
                Some(first) => sight.log.draw(DebugLineKind::Blocked, [start, first.point]),
                None => sight.log.draw(DebugLineKind::Clear, [start, goal]),
            }
            counted += 1.0;
            if let Some(densest) = layers.map(|hit| sight.material(&hit)).reduce(Material::denser) {
                blocked += 1.0;
                (gain, octaves) = (gain + densest.gain().0, octaves + densest.cutoff.0.log2());
            }
        }
        let mean = |sum: f32| sum / f32::max(blocked, 1.0);
        Self { share: blocked / counted, gain: Decibels(mean(gain)), cutoff: Hertz(mean(octaves).exp2()) }
    }
}
