//! Finds the diffraction point of a detour: the corner that an occluded sound is heard from.

use std::f32::consts::PI;

use glam::Vec3;

use super::detour::Detour;
use crate::paths::DiffractionPoint;

/// The diffraction point's pull fades out over this last part of the range of occlusion, so that it does not vanish
/// with a jump.
const FADING_AMOUNT: f32 = 0.2;

impl DiffractionPoint {
    /// The diffraction point of a detour with this amount of occlusion. `None` if the detour has no corner.
    pub(super) fn of(detour: &Detour, amount: f32) -> Option<Self> {
        let (&source, &[.., before, position, listener]) = (detour.points().first()?, detour.points()) else {
            return None;
        };
        let angle = |incoming: Vec3| {
            let outgoing = listener - position;
            incoming.cross(outgoing).length().atan2(incoming.dot(outgoing))
        };
        let dry = angle(position - source);
        Some(Self {
            position,
            dry_angle: dry.to_degrees(),
            wet_angle: angle(position - before).to_degrees() / 2.0,
            extra_path: detour.length() - source.distance(listener),
            pull: (1.0 - (1.0 - dry / PI).powi(4)) * ((1.0 - amount) / FADING_AMOUNT).min(1.0),
        })
    }
}
