//! How a zone describes its reverb.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::units::Decibels;

/// Where a zone's reverb comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ReverbMode {
    /// It is calculated from the zone's volume, surface, material and openings.
    #[default]
    FromShape,
    /// It is measured by bouncing rays off the colliders in the zone.
    Measured,
    /// It has this profile, at the level that the zone's shape gives.
    Custom(Profile),
    /// The zone has no reverb, and absorbs any that flows in.
    Off,
}

/// The parameters of a room's reverb.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The seconds to fall 60 dB, at 250 to 500 Hz.
    pub decay: f32,
    /// The decay time at 2 to 4 kHz, as a ratio to `decay`.
    pub high_ratio: f32,
    /// The seconds before the reverb begins.
    pub pre_delay: f32,
    /// From 0 (the first echoes are distinct) to 1 (they are a wash).
    pub diffusion: f32,
    /// From 0 (sparse, fluttering echoes) to 1 (dense ones).
    pub density: f32,
    /// Added to the level that the room's size and surfaces give.
    pub level: Decibels,
}

impl Default for Profile {
    fn default() -> Self {
        Self { decay: 1.0, high_ratio: 0.7, pre_delay: 0.01, diffusion: 0.8, density: 1.0, level: Decibels::UNITY }
    }
}

/// What rays that bounce about a place have found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RayStatistics {
    /// The mean free path: the mean metres from one surface to the next.
    pub mean_path: f32,
    /// The standard deviation of the free paths.
    pub path_deviation: f32,
    /// The share of bounces that can see where the rays began.
    pub returned: f32,
    /// The share of rays that escape.
    pub escaped: f32,
    /// The most flights that each ray makes.
    pub flights: f32,
    /// The mean absorption of the surfaces that the rays hit, in the low and the high band.
    pub absorption: [f32; 2],
    /// The mean scattering of those surfaces.
    pub scattering: f32,
}

/// The host's replacement for [`RayStatistics::profile`]. It is called only on the thread that ticks.
pub trait ReverbFormula: Send + Sync {
    /// The profile for these rays. `None` falls back on the default formula.
    fn profile(&self, rays: &RayStatistics, speed_of_sound: f32) -> Option<Profile>;
}

/// A shared [`ReverbFormula`], and the host's id for it. It is asked afresh at each solve.
#[derive(Clone)]
pub struct Formula(pub Arc<dyn ReverbFormula>, pub u64);

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Formula")
    }
}
