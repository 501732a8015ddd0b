//! What a surface does to sound.

use serde::{Deserialize, Serialize};

use crate::units::{Decibels, Hertz};

/// A surface, and the obstacle behind it. The default is a light wall in a furnished room.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    /// The share of power that a reflection loses, at 250 to 500 Hz and at 2 to 4 kHz.
    pub absorption: [f32; 2],
    /// The share of reflections that leave in any direction, and not as from a mirror.
    pub scattering: f32,
    /// The linear gain of the bass that passes through.
    pub transmission: f32,
    /// The cutoff of what passes through.
    pub cutoff: Hertz,
}

impl Default for Material {
    fn default() -> Self {
        Self { absorption: [0.2, 0.3], scattering: 0.3, transmission: 0.1, cutoff: Hertz::MUFFLED }
    }
}

impl Material {
    /// The mean absorption and scattering of a room that is lined with these shares of materials.
    pub fn lining(shares: impl Iterator<Item = (Self, f32)> + Clone) -> Self {
        let whole: f32 = shares.clone().map(|(_, share)| share).sum();
        let mean =
            |value: fn(Self) -> f32| shares.clone().map(|(material, share)| value(material) * share / whole).sum();
        let absorption = [mean(|material| material.absorption[0]), mean(|material| material.absorption[1])];
        Self { absorption, scattering: mean(|material| material.scattering), ..Self::default() }
    }

    /// The transmission as a level. It is kept finite, so that it can be scaled by an amount of occlusion.
    pub(crate) fn gain(&self) -> Decibels {
        Decibels::from_amplitude(self.transmission).max(Decibels::INAUDIBLE)
    }

    /// Whichever of the two materials transmits less.
    pub(crate) fn denser(self, other: Self) -> Self {
        if other.transmission < self.transmission { other } else { self }
    }
}
