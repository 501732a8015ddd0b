//! A looping sound that fills a zone.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::zone::ZoneId;
use crate::slots::Slot;
use crate::units::Decibels;

/// The host's id for a bed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BedId(pub u64);

/// Whether a bed's loop is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Playback {
    /// Running, with or without a voice.
    Playing,
    /// Silent, but keeping its playhead, level and voices.
    Paused,
    /// Silent or fading out, and rewound.
    Stopped,
}

/// A looping sound that fills a zone, and is heard elsewhere from the openings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bed {
    /// A name for messages. It also breaks ties when voices are allocated.
    pub name: String,
    /// The host's id for the audio. When it changes, the old voices fade and new ones start.
    pub sound: u64,
    /// Decides the zone, unless one is named.
    pub position: Vec3,
    /// The zone to fill. While that zone is not in the scene, a room around `position` can stand in for it, but the
    /// outdoors cannot.
    pub zone: Option<ZoneId>,
    /// The level in its own zone.
    pub volume: Decibels,
    /// Playback speed.
    pub pitch: f32,
    /// Scales the loss from spreading, in dB.
    pub falloff: f32,
    /// The most voices it may take. `None` follows the settings.
    pub max_paths: Option<usize>,
    /// The higher one keeps its voice when there are too few.
    pub priority: i32,
    /// Whether it is running.
    pub playback: Playback,
}

impl Default for Bed {
    fn default() -> Self {
        Self {
            name: String::new(),
            sound: 0,
            position: Vec3::ZERO,
            zone: None,
            volume: Decibels::UNITY,
            pitch: 1.0,
            falloff: 1.0,
            max_paths: None,
            priority: 0,
            playback: Playback::Playing,
        }
    }
}

/// Where a bed belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BedZone {
    Zone(Slot),
    /// The bed is in no zone, so it is heard everywhere.
    Nowhere,
    /// The zone that the bed names is not in the scene, so it is heard nowhere.
    Absent,
}

/// The place that a bed fills.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct BedHome {
    /// The room or the outdoors, where its paths begin.
    pub zone: BedZone,
    /// The overlay that it is confined to, within `zone`.
    pub overlay: Option<Slot>,
    pub is_under_water: bool,
    /// What the place adds to the bed's level.
    pub volume: Decibels,
}

impl BedHome {
    pub const ABSENT: Self =
        Self { zone: BedZone::Absent, overlay: None, is_under_water: false, volume: Decibels::UNITY };
}

pub(crate) struct PlacedBed {
    pub bed: Bed,
    pub home: BedHome,
    /// Seconds into the audio, kept while there is no voice.
    pub playhead: f64,
    /// Whether `home` must be looked up again.
    pub stale: bool,
}
