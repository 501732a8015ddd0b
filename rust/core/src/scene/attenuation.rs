//! How a point sound's level falls with distance.

use serde::{Deserialize, Serialize};

use crate::units::{Decibels, spreading};

/// The range of a sound that sets none.
const USUAL_RANGE_METERS: f32 = 25.0;

/// The shape of the falloff. The first four are Godot's attenuation models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Falloff {
    /// 6 dB for each doubling of distance, as in nature.
    Inverse,
    /// 12 dB for each doubling.
    InverseSquare,
    /// 13.9 dB for each doubling.
    Logarithmic,
    /// The level does not fall with distance.
    Disabled,
    /// Linear gains at even steps over the sound's range. It replaces the fade towards `max_distance`.
    Curve(Vec<f32>),
}

/// A point sound's level at each distance, as an `AudioStreamPlayer3D` has it.
///
/// ```
/// # use propagation_core::{Decibels, scene::{Attenuation, Falloff}};
/// let usual = Attenuation::default();
/// assert_eq!(usual.level(Decibels(-6.0), 100.0), Decibels(-26.0));
/// assert_eq!(usual.level(Decibels(-6.0), 0.0), Decibels(3.0));
///
/// let drawn = Attenuation { falloff: Falloff::Curve(vec![1.0, 0.2, 0.0]), max_distance: Some(8.0), ..usual };
/// assert_eq!(drawn.level(Decibels::UNITY, 6.0), Decibels(-20.0));
/// assert!(!drawn.level(Decibels::UNITY, 9.0).is_audible());
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attenuation {
    /// The shape of the falloff.
    pub falloff: Falloff,
    /// The distance at which Godot's models give a gain of 1.
    pub unit_size: f32,
    /// Caps volume and distance gain together.
    pub max_level: Decibels,
    /// The gain also falls linearly to nothing at this distance.
    pub max_distance: Option<f32>,
}

impl Default for Attenuation {
    fn default() -> Self {
        Self { falloff: Falloff::Inverse, unit_size: 10.0, max_level: Decibels(3.0), max_distance: None }
    }
}

impl Attenuation {
    /// The level in the open. It is never below [`Decibels::SILENT`].
    pub fn level(&self, volume: Decibels, meters: f32) -> Decibels {
        let left = self.max_distance.map_or(1.0, |range| (1.0 - meters / range).max(0.0));
        let fade = if matches!(self.falloff, Falloff::Curve(_)) { left.ceil() } else { left };
        let capped = (volume + self.gain(meters)).min(self.max_level);
        (capped + Decibels::from_amplitude(fade)).max(Decibels::SILENT)
    }

    /// What `max_level` takes from the level in the open.
    pub(crate) fn excess(&self, volume: Decibels, meters: f32) -> Decibels {
        (volume + self.gain(meters) - self.max_level).max(Decibels::UNITY)
    }

    /// The level at 1 m of an inverse-law source that would be as loud as this sound at `meters`. The reverb is
    /// proportional to it.
    pub(crate) fn level_at_source(&self, volume: Decibels, meters: f32) -> Decibels {
        self.level(volume, meters.max(1.0)) - spreading(meters)
    }

    /// The minimum of [`Self::level_at_source`] over distances up to `meters`. Limiting the reverb to this keeps it
    /// from growing as the listener backs away, except where the author has drawn a curve that rises.
    pub(crate) fn lowest_level_at_source(&self, volume: Decibels, meters: f32) -> Decibels {
        let [near, here] = [1.0, meters].map(|meters| self.level_at_source(volume, meters));
        // With each of Godot's models that level rises and then falls, so its minimum is at one end or the other.
        let Falloff::Curve(gains) = &self.falloff else { return near.min(here) };
        let (gain, cap) = (volume.amplitude(), self.max_level.amplitude());
        let amplitude_at = |meters: f32| (gain * sample(gains, meters / self.range())).min(cap);
        let step = self.range() / gains.len().saturating_sub(1).max(1) as f32;
        let corners = (1..gains.len()).map(|index| index as f32 * step).filter(|&at| 1.0 < at && at < meters);
        let (mut lowest, mut before) = (amplitude_at(1.0), amplitude_at(1.0));
        for at in corners.chain([meters.max(1.0)]) {
            let now = amplitude_at(at);
            let allowed = if before > 0.0 { lowest * (now / before).max(1.0) } else { f32::INFINITY };
            (lowest, before) = (allowed.min(now * at), now);
        }
        Decibels::from_amplitude(lowest).max(Decibels::SILENT).min(here)
    }

    /// The metres that a curve spans. The path-length occlusion model also measures detours against this.
    pub fn range(&self) -> f32 {
        self.max_distance.unwrap_or(USUAL_RANGE_METERS)
    }

    /// An upper bound on how far this falloff exceeds the inverse law, at `meters` or further. `None` if there is no
    /// such bound.
    pub(crate) fn max_gain_over_inverse(&self, meters: f32) -> Option<Decibels> {
        let is_steep = matches!(self.falloff, Falloff::Inverse | Falloff::InverseSquare | Falloff::Logarithmic);
        (is_steep && meters >= 1.0).then(|| self.gain(meters) + Decibels::from_amplitude(meters))
    }

    fn gain(&self, meters: f32) -> Decibels {
        let units = (meters / self.unit_size).max(1e-5);
        match &self.falloff {
            Falloff::Inverse => Decibels(-20.0 * units.log10()),
            Falloff::InverseSquare => Decibels(-40.0 * units.log10()),
            Falloff::Logarithmic => Decibels(-20.0 * units.ln()),
            Falloff::Disabled => Decibels::UNITY,
            Falloff::Curve(gains) => Decibels::from_amplitude(sample(gains, meters / self.range())),
        }
    }
}

fn sample(gains: &[f32], share: f32) -> f32 {
    let at = share.min(1.0) * gains.len().saturating_sub(1) as f32;
    let [from, to] = [at.floor(), at.ceil()].map(|index| gains.get(index as usize).map_or(1.0, |gain| gain.max(0.0)));
    from + (to - from) * at.fract()
}
