//! What water does to sound that enters it, leaves it or travels in it.

use glam::Vec3;

use super::arrival::Arrival;
use super::transmission::Transmission;
use crate::geometry::share_that_holds;
use crate::scene::Scene;
use crate::units::{Decibels, Hertz};

/// The speed of sound in water, in metres per second.
pub(crate) const WATER_SPEED: f32 = 1480.0;
/// Water's impedance is 3,600 times that of air, so a thousandth of the power crosses between them.
pub(crate) const WATER_SURFACE: Transmission = Transmission { gain: Decibels(-30.0), cutoff: Hertz(800.0) };
/// Under water a sound keeps this share of its direction, since it takes a quarter of the time from ear to ear.
const KEPT_FOCUS: f32 = 0.25;
/// A line between two points under water is checked for air at this many places.
const CHECKS: usize = 8;

/// Which ends of a sound's way are under water.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Immersion {
    pub source: bool,
    pub listener: bool,
    /// How many surfaces the sound crosses.
    pub surfaces: u8,
    /// The share of its way that is under water.
    share: f32,
}

impl Immersion {
    #[inline]
    pub fn between(scene: &Scene, [from, to]: [Vec3; 2]) -> Self {
        let is_wet = |point| scene.is_under_water(point);
        let ends = Self::of_ends([from, to].map(is_wet));
        match [ends.source, ends.listener] {
            [false, false] => ends,
            [true, false] => Self { share: share_that_holds([from, to], is_wet), ..ends },
            [false, true] => Self { share: share_that_holds([to, from], is_wet), ..ends },
            [true, true] => {
                let places = (0..CHECKS).map(|step| from.lerp(to, (step as f32 + 0.5) / CHECKS as f32));
                let wet = places.filter(|&place| is_wet(place)).count();
                // Round a bend in one body of water, the straight line leaves it but the sound need not.
                let is_one_body = wet == CHECKS || scene.overlay_at(from) == scene.overlay_at(to);
                if is_one_body { ends } else { Self { surfaces: 2, share: wet as f32 / CHECKS as f32, ..ends } }
            }
        }
    }

    /// For a source and a listener that share any water which both are in.
    pub fn of_ends([source, listener]: [bool; 2]) -> Self {
        Self { source, listener, surfaces: (source != listener).into(), share: (source && listener).into() }
    }

    pub fn is_dry(self) -> bool {
        !self.source && !self.listener
    }

    /// The mean speed of sound along the way, given that in air.
    pub fn speed(self, in_air: f32) -> f32 {
        if self.is_dry() { in_air } else { (self.share / WATER_SPEED + (1.0 - self.share) / in_air).recip() }
    }

    /// What the surfaces let through. `None` if none is crossed.
    pub fn transmission(self) -> Option<Transmission> {
        let gain = Decibels(WATER_SURFACE.gain.0 * f32::from(self.surfaces));
        (self.surfaces > 0).then_some(Transmission { gain, ..WATER_SURFACE })
    }

    pub fn apply(self, arrival: &mut Arrival) {
        if let Some(Transmission { gain, cutoff }) = self.transmission() {
            (arrival.gain, arrival.cutoff) = (arrival.gain + gain, arrival.cutoff.min(cutoff));
        }
        if self.listener {
            arrival.spread = 1.0 - (1.0 - arrival.spread) * KEPT_FOCUS;
        }
    }
}
