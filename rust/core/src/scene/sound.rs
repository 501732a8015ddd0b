//! A sound that comes from a point, or from a shape.

use std::borrow::Cow;

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::attenuation::Attenuation;
use super::colliders::Carriers;
use super::emitter_shape::EmitterShape;
use crate::settings::Settings;
use crate::units::{Decibels, Hertz};

/// The host's id for a point sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SoundId(pub u64);

/// The host's id for a [`Play`]. No two plays ever share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PlayId(pub u64);

/// The host's names for the cameras, listeners and characters that a sound or a listener is attached to.
pub type Holders = ArrayVec<u64, 6>;

/// A source at a point, and what it is playing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sound {
    /// A name for messages.
    pub name: String,
    /// Where it is. At an unusable position it is silent, but its playheads keep moving.
    pub position: Vec3,
    /// What it runs along or fills, in place of `position`. With `None` it is a point.
    #[serde(default)]
    pub shape: Option<EmitterShape>,
    /// Its level before distance and losses.
    pub volume: Decibels,
    /// Playback speed.
    pub pitch: f32,
    /// How its level falls with the length of its path.
    pub attenuation: Attenuation,
    /// Its emission cone. With `None` it sounds the same in every direction.
    pub cone: Option<Cone>,
    /// Godot's own loss of treble with distance, which takes the place of air absorption.
    #[serde(default)]
    pub distance_filter: Option<DistanceFilter>,
    /// The higher one keeps its voice when there are too few.
    pub priority: i32,
    /// When false, it is heard as in the open.
    #[serde(rename = "routed")]
    pub propagated: bool,
    /// Whether colliders occlude it, if it is propagated.
    #[serde(default = "usually")]
    pub occluded: bool,
    /// Whether it has reverb, if it is propagated.
    #[serde(default = "usually")]
    pub reverberant: bool,
    /// Added to the reverb that the listener hears of it.
    #[serde(default)]
    pub reverb_send: Decibels,
    /// The bodies that it is carried by.
    #[serde(skip)]
    pub carriers: Carriers,
    /// The nodes that it is attached to. If a nearby listener shares one, the sound is that listener's own.
    #[serde(default)]
    pub holders: Holders,
    /// Whether its starts and stops travel at the speed of sound.
    pub delayed: bool,
    /// Whether motion along its path shifts its pitch.
    pub doppler: bool,
    /// Silent, with its playheads stopped.
    pub paused: bool,
    /// What it is playing. Adding a play to this list starts it, and removing one stops it.
    pub plays: Vec<Play>,
}

impl Sound {
    /// The part of it that is nearest to a point.
    pub(crate) fn nearest(&self, to: Vec3) -> Vec3 {
        self.shape.as_ref().map_or(self.position, |shape| shape.nearest(to))
    }

    /// Whether it has any reverb.
    pub(crate) fn has_reverb(&self, settings: &Settings) -> bool {
        self.propagated && self.reverberant && settings.enabled
    }

    /// The settings that it is played with. Its distance filter stands for the air, so it must not lose treble twice.
    pub(crate) fn playback_settings<'a>(&self, settings: &'a Settings) -> Cow<'a, Settings> {
        match self.distance_filter {
            Some(_) => Cow::Owned(Settings { air_absorption: 0.0, ..*settings }),
            None => Cow::Borrowed(settings),
        }
    }

    /// Its cone, unless that acts through the distance filter.
    pub(crate) fn low_pass_cone(&self) -> Option<Cone> {
        self.cone.filter(|_| self.distance_filter.is_none())
    }

    /// What its distance filter and its cone do to sound that has this level in the open, and leaves along a unit
    /// vector. As in Godot, the shelf deepens as the level falls, whether that is due to distance or to volume.
    pub(crate) fn shelf(&self, open_level: Decibels, departure: Vec3) -> Option<HighShelf> {
        let DistanceFilter { cutoff, depth } = self.distance_filter?;
        let from_cone = self.cone.filter(|cone| !cone.contains(departure)).map_or(Decibels::UNITY, |cone| cone.treble);
        Some(HighShelf { cutoff, gain: Decibels((1.0 - open_level.amplitude().min(1.0)) * depth.0) + from_cone })
    }
}

fn usually() -> bool {
    true
}

impl Default for Sound {
    fn default() -> Self {
        Self {
            name: String::new(),
            position: Vec3::ZERO,
            shape: None,
            volume: Decibels::UNITY,
            pitch: 1.0,
            attenuation: Attenuation::default(),
            cone: None,
            distance_filter: None,
            priority: 0,
            propagated: true,
            occluded: true,
            reverberant: true,
            reverb_send: Decibels::UNITY,
            carriers: Carriers::new(),
            holders: Holders::new(),
            delayed: true,
            doppler: false,
            paused: false,
            plays: Vec::new(),
        }
    }
}

/// One run through a sound's audio. A polyphonic sound has several at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Play {
    /// Its id.
    pub id: PlayId,
    /// Seconds into the audio at which it starts.
    pub from: f64,
    /// How long the audio is.
    pub extent: Extent,
    /// Scales the sound's pitch.
    pub pitch: f32,
    /// Added to the sound's level.
    pub gain: Decibels,
    /// The host plays it, and its voice delays what it captures. So it needs the voice from its very start, and only
    /// the host can end it.
    #[serde(default)]
    pub is_captured: bool,
}

/// How long a piece of audio is, in seconds.
///
/// ```
/// # use propagation_core::scene::Extent;
/// let with_intro = Extent::Loop { from: 1.0, to: 3.0 };
/// assert_eq!([0.5, 2.5, 3.5].map(|played| with_intro.position(played)), [0.5, 2.5, 1.5]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Extent {
    /// It ends after this long.
    Once(f64),
    /// It loops for ever.
    Loop {
        /// The start of the loop.
        from: f64,
        /// The end of the loop, which is after `from`.
        to: f64,
    },
    /// Only the host can tell when it ends.
    Unknown,
}

impl Extent {
    /// Where in the audio it is after this much has been played.
    pub fn position(self, played: f64) -> f64 {
        match self {
            Self::Once(length) => played.min(length),
            Self::Loop { from, to } if played >= to => from + (played - from) % (to - from),
            Self::Loop { .. } | Self::Unknown => played,
        }
    }

    pub(crate) fn is_over(self, played: f64) -> bool {
        matches!(self, Self::Once(length) if played >= length)
    }
}

/// The `attenuation_filter_` properties of an `AudioStreamPlayer3D`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DistanceFilter {
    /// The cutoff of its shelf.
    pub cutoff: Hertz,
    /// The gain of its shelf once the sound has faded to nothing.
    pub depth: Decibels,
}

/// What a [`DistanceFilter`] does to a sound now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HighShelf {
    /// The frequency at which it has half of its effect.
    pub cutoff: Hertz,
    /// The gain at the cutoff. Far above it, the treble loses twice this many decibels.
    pub gain: Decibels,
}

/// A source that is duller from the side and from behind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cone {
    /// The unit vector that it faces along.
    pub forward: Vec3,
    /// From `forward` to the edge, in radians.
    pub angle: f32,
    /// Godot's `emission_angle_filter_attenuation_db`. Godot's filter takes twice this many decibels from the treble.
    pub treble: Decibels,
}

impl Cone {
    fn contains(&self, departure: Vec3) -> bool {
        self.forward.dot(departure) >= self.angle.cos()
    }

    /// The cutoff of sound that leaves along a unit vector. At 10 kHz it takes what Godot's filter does.
    pub(crate) fn cutoff(&self, departure: Vec3) -> Hertz {
        if self.contains(departure) {
            return Hertz::OPEN;
        }
        let loss = Decibels(-2.0 * self.treble.0).power() - 1.0;
        Hertz((10_000.0 / loss.max(0.0).powf(0.25)).clamp(Hertz::LOWEST.0, Hertz::OPEN.0))
    }
}
