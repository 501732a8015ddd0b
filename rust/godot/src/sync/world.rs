//! What one `World3D` holds.

use propagation_core::Propagator;

use super::noises::NoiseQueue;
use super::sensors::Sensors;
use super::sounds::PointSounds;

/// Each `World3D` has a core of its own, so sound never passes between worlds.
#[derive(Default)]
pub struct World {
    pub core: Propagator,
    pub sounds: PointSounds,
    pub sensors: Sensors,
    pub noises: NoiseQueue,
}

impl World {
    pub fn is_in_use(&self) -> bool {
        let stats = self.core.stats();
        stats.zones + stats.portals + stats.sources + stats.sounds + stats.voices + stats.reverbs + self.sensors.0.len()
            > 0
            || self.core.sounds.are_echoing()
    }

    /// Whether anything here needs the colliders.
    pub fn casts_rays(&self) -> bool {
        let stats = self.core.stats();
        stats.sounds + stats.reverbs > 0
            || (stats.sources > 0 && stats.zones == 0)
            || !self.sounds.pending_noises.is_empty()
            || !self.noises.batches.is_empty()
    }
}
