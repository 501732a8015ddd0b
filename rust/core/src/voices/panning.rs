//! Converts a direction and a spread for a panner that knows only azimuth, as Godot's does.

use glam::{Mat3, Vec3};

use super::VoiceParams;

/// Where to put a voice around a listener who faces -Z.
///
/// Such a panner throws a sound fully to one side even when it is all but overhead, so the
/// strength falls with elevation as well as with spread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Panning {
    /// A horizontal unit vector.
    pub azimuth: Vec3,
    /// From 0 (centred) to 1 (as a point source).
    pub strength: f32,
}

impl Panning {
    /// The panning of a voice for a head with these unit axes, which may be mirrored.
    pub fn of(params: &VoiceParams, head: Mat3) -> Self {
        let level = (head.transpose() * params.direction).with_y(0.0);
        Self { azimuth: level.normalize_or(Vec3::NEG_Z), strength: (level.length() * (1.0 - params.spread)).min(1.0) }
    }
}
