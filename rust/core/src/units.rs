//! Levels and frequencies, as types, so that a gain is never mistaken for a level.

use std::f64::consts::{LOG2_10, LOG10_E};
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

/// A change of level. Losses are negative.
///
/// ```
/// # use propagation_core::Decibels;
/// assert_eq!(Decibels::from_amplitude(0.1), Decibels(-20.0));
/// assert!(!Decibels::from_amplitude(0.0).is_audible());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Decibels(pub f32);

impl Decibels {
    /// No change.
    pub const UNITY: Self = Self(0.0);
    /// The level at which searches stop and voices are released.
    pub const INAUDIBLE: Self = Self(-100.0);
    /// No sound at all. It is finite, so that it can be subtracted and saved.
    pub const SILENT: Self = Self(-200.0);

    /// The level of a linear gain.
    pub fn from_amplitude(amplitude: f32) -> Self {
        Self(2.0 * Self::from_power(amplitude).0)
    }

    /// The level of a ratio of powers.
    pub fn from_power(power: f32) -> Self {
        // The natural logarithm of an `f64` is quicker than `log10`, and just as accurate.
        Self((f64::from(power).ln() * (10.0 * LOG10_E)) as f32)
    }

    /// The linear gain.
    pub fn amplitude(self) -> f32 {
        Self(self.0 / 2.0).power()
    }

    /// The ratio of powers.
    pub fn power(self) -> f32 {
        if self == Self::UNITY { 1.0 } else { (f64::from(self.0) * (LOG2_10 / 10.0)).exp2() as f32 }
    }

    /// Whether this is above [`Self::INAUDIBLE`].
    pub fn is_audible(self) -> bool {
        self > Self::INAUDIBLE
    }

    /// The quieter of two levels.
    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    /// The louder of two levels.
    pub fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// The level of two sounds added as powers.
    pub fn and(self, other: Self) -> Self {
        let (louder, quieter) = (self.max(other), self.min(other));
        louder + Self::from_power(1.0 + (quieter.max(Self::SILENT) - louder.max(Self::SILENT)).power())
    }

    /// This level, or unity if it would amplify.
    pub fn at_most_unity(self) -> Self {
        Self(self.0.min(0.0))
    }
}

impl Add for Decibels {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Decibels {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

/// A low-pass cutoff.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Hertz(pub f32);

impl Hertz {
    /// No audible filtering.
    pub const OPEN: Self = Self(22_000.0);
    /// The bottom of hearing.
    pub const LOWEST: Self = Self(20.0);
    /// The default cutoff of a shut door or a wall.
    pub const MUFFLED: Self = Self(500.0);

    /// Interpolates in log frequency, which the ear hears as an even sweep.
    ///
    /// ```
    /// # use propagation_core::Hertz;
    /// assert_eq!(Hertz(500.0).lerp(Hertz(2000.0), 0.5), Hertz(1000.0));
    /// ```
    pub fn lerp(self, to: Self, amount: f32) -> Self {
        if amount == 1.0 || self == to { to } else { Self(self.0 * (to.0 / self.0).powf(amount)) }
    }

    /// The darker of two cutoffs.
    pub fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }
}

/// The inverse law: the level of a point source in the open, relative to 1 m. It rises no further within 1 m.
pub(crate) fn spreading(meters: f32) -> Decibels {
    Decibels::from_amplitude(meters.max(1.0).recip())
}
