//! The panning laws for stereo, 3.1, 5.1 and 7.1.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI, TAU};

use glam::Vec2;

use crate::block::{MOST_CHANNELS, MOST_PAIRS};

pub(crate) const CENTER: usize = 2;
pub(crate) const SUBWOOFER: usize = 3;
/// Each channel in Godot's order, with the degrees to the right of ahead at which Godot takes its speaker to stand.
const SPEAKERS: [(usize, f32); 7] =
    [(0, -45.0), (1, 45.0), (CENTER, 0.0), (4, -135.0), (5, 135.0), (6, -90.0), (7, 90.0)];
/// In surround, a sound is a point between two speakers from this strength up. It is Godot's default strength.
const POINT_STRENGTH: f32 = 0.5;
/// A greater strength would barely pan harder, and could take SPCAP's powers out of range.
const HARDEST_STRENGTH: f32 = 12.0;

/// A linear gain for each channel. Apart from the subwoofer's, their squares add up to 1.
pub(crate) type SpeakerGains = [f32; MOST_CHANNELS];

/// How Godot pans its players. It changed with godotengine/godot#104853.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PanLaw {
    /// From Godot 4.5: in stereo, the power moves with the sine of the azimuth.
    Sine,
    /// In Godot 4.4: the law for surround (SPCAP) serves for stereo too, and weights the speakers differently.
    Spcap,
}

impl PanLaw {
    /// The gain that restores a sound's level from the front pair, after Godot has centred it over this many pairs.
    pub(crate) fn centre_makeup(self, pairs: usize) -> f32 {
        // The share of the power in each front speaker. In surround it follows from SPCAP at a tightness of 0.
        let shares: [f32; MOST_PAIRS] = match self {
            Self::Sine => [0.5, 0.3628, 0.1553, 0.1197],
            Self::Spcap => [0.5, 0.3928, 0.1524, 0.1211],
        };
        shares[pairs.clamp(1, MOST_PAIRS) - 1].sqrt().recip()
    }

    /// The left and the right gain in stereo. `level` is the horizontal part of a sound's focus, to the right and forwards.
    pub(crate) fn stereo(self, level: Vec2, strength: f32) -> [f32; 2] {
        let powers = match self {
            Self::Sine => {
                let strength = level.length().min(1.0) * strength.min(1.0);
                let right = (lean(strength) * level.normalize_or(Vec2::Y).x).clamp(-1.0, 1.0);
                [1.0 - right, 1.0 + right]
            }
            Self::Spcap => [-level.x, level.x].map(|outwards| {
                let nearness = (1.0 + (outwards + level.y) * FRAC_1_SQRT_2).max(0.0);
                nearness.powf(4.0 * strength.min(HARDEST_STRENGTH))
            }),
        };
        powers.map(|power| (power / (powers[0] + powers[1])).sqrt())
    }
}

/// The share of the power that moves to one side when the sound is straight out on that side.
fn lean(strength: f32) -> f32 {
    let blur = (1.0 - strength).powi(2);
    (1.0 - blur) / (1.0 + blur)
}

/// Where to pan a sound.
#[derive(Clone, Copy)]
pub(crate) struct Pan {
    /// A horizontal unit vector, to the right and forwards.
    pub azimuth: Vec2,
    /// From 0, which is centred, to 1.
    pub strength: f32,
    /// The left and the right gain of Godot's stereo law.
    pub stereo: [f32; 2],
    /// How many pairs of channels there are.
    pub pairs: usize,
}

impl Pan {
    /// The gains of a dry sound. As with Godot's players, the subwoofer gets all of it.
    pub fn dry(self) -> SpeakerGains {
        if self.pairs == 1 {
            return self.in_stereo();
        }
        let (focus, mut powers) = ((self.strength / POINT_STRENGTH).min(1.0), [0.0; MOST_CHANNELS]);
        let even_share = (1.0 - focus) / self.speakers().len() as f32;
        self.speakers().iter().for_each(|&(channel, _)| powers[channel] = even_share);
        self.nearest_two().into_iter().for_each(|(channel, share)| powers[channel] += focus * share);
        powers[SUBWOOFER] = 1.0;
        powers.map(f32::sqrt)
    }

    /// The gains of a reverb's tail, which leans to one side but keeps to no one speaker.
    pub fn tail(self) -> SpeakerGains {
        if self.pairs == 1 {
            return self.in_stereo();
        }
        let mut powers = [0.0; MOST_CHANNELS];
        // With no speakers behind, a tail from there is played from the same side in front.
        let azimuth = if self.pairs == 2 { self.azimuth.with_y(self.azimuth.y.abs()) } else { self.azimuth };
        for &(channel, degrees) in self.speakers() {
            let place = Vec2::from(degrees.to_radians().sin_cos());
            // The centre stands between two near neighbours, so a full share would pull the tail forwards.
            let weight = if channel == CENTER { 0.5 } else { 1.0 };
            powers[channel] = weight * (1.0 + lean(self.strength) * place.dot(azimuth)).powi(2);
        }
        let total: f32 = powers.iter().sum();
        powers.map(|power| (power / total).sqrt())
    }

    fn in_stereo(self) -> SpeakerGains {
        std::array::from_fn(|channel| self.stereo.get(channel).copied().unwrap_or(0.0))
    }

    fn speakers(self) -> &'static [(usize, f32)] {
        &SPEAKERS[..2 * self.pairs - 1]
    }

    /// The speaker on each side of the sound, with its share of the power.
    fn nearest_two(self) -> [(usize, f32); 2] {
        let angle = if self.pairs == 2 {
            self.azimuth.x.atan2(self.azimuth.y.abs()).clamp(-PI / 4.0, PI / 4.0)
        } else {
            self.azimuth.x.atan2(self.azimuth.y)
        };
        let [(left, to_left), (right, to_right)] = [-1.0, 1.0].map(|turn: f32| {
            let away = |degrees: f32| (turn * (degrees.to_radians() - angle)).rem_euclid(TAU);
            let speakers = self.speakers().iter().map(|&(channel, degrees)| (channel, away(degrees)));
            speakers.min_by(|a, b| a.1.total_cmp(&b.1)).expect("every layout has speakers")
        });
        let to_the_right = (FRAC_PI_2 * to_left / (to_left + to_right).max(f32::EPSILON)).sin().powi(2);
        [(left, 1.0 - to_the_right), (right, to_the_right)]
    }
}
