//! The default formula from ray statistics to a reverb profile.

use propagation_render::{Character, DECAY_SECONDS, LONGEST_PRE_DELAY_SECONDS};

use crate::scene::{Profile, RayStatistics};
use crate::units::Decibels;

/// The natural logarithm of 60 dB, as a ratio of powers.
pub(crate) const SIXTY_DB: f32 = 13.815_511;
/// The share of the treble's power that a metre of air takes, at 2 to 4 kHz.
const AIR_LOSS_PER_METER: f32 = 0.0031;
/// Absorption is capped at this, because a room that absorbed everything would have no decay time.
const MAX_ABSORPTION: f32 = 0.99;

impl Profile {
    /// Far echoes from ground, trees and houses.
    pub(crate) const OPEN_AIR: Self =
        Self { decay: 1.6, high_ratio: 0.4, pre_delay: 0.06, diffusion: 0.5, density: 0.6, level: Decibels::UNITY };

    pub(crate) fn character(&self) -> Character {
        let &Self { decay, high_ratio, pre_delay, diffusion, density, .. } = self;
        Character { decay: [decay, decay * high_ratio], pre_delay, diffusion, density }
    }
}

impl RayStatistics {
    /// The share of power that a flight loses in each band, with what escapes counted as absorbed.
    pub(crate) fn loss_per_flight(&self) -> [f32; 2] {
        let stays = (1.0 - self.escaped).max(0.0).powf(self.flights.max(1.0).recip());
        self.absorption.map(|absorption| (1.0 - stays * (1.0 - absorption)).min(MAX_ABSORPTION))
    }

    /// The default formula. Its decay time is Eyring's.
    ///
    /// ```
    /// # use propagation_core::scene::RayStatistics;
    /// // A 6 x 3 x 6 m room has a mean free path of 4 V / S = 3 m.
    /// let room = RayStatistics { mean_path: 3.0, absorption: [0.2; 2], scattering: 0.5, ..RayStatistics::default() };
    /// let eyring = 0.1611 * 108.0 / (-144.0 * 0.8f32.ln());
    /// assert!((room.profile(343.0).decay - eyring).abs() < 1e-3);
    /// assert_eq!(RayStatistics { escaped: 0.5, ..room }.profile(343.0).diffusion, 1.0 - 0.4 * 0.5 - 0.5 * 0.5);
    /// ```
    pub fn profile(&self, speed_of_sound: f32) -> Profile {
        let path = self.mean_path.max(0.01);
        let [bass, treble] = self.loss_per_flight().map(|loss| exponent(loss) / path);
        let [decay, treble_decay] =
            [bass, treble + AIR_LOSS_PER_METER].map(|per_meter| decay_of(per_meter, speed_of_sound));
        Profile {
            decay,
            high_ratio: (treble_decay / decay).clamp(0.05, 2.0),
            pre_delay: (0.5 * path / speed_of_sound).min(LONGEST_PRE_DELAY_SECONDS),
            diffusion: (1.0 - 0.4 * (1.0 - self.scattering) - 0.5 * self.escaped).clamp(0.0, 1.0),
            // Echoes flutter when the flights are all of one length, or when few rays stay in an open place.
            density: ((0.5 + self.path_deviation / path).min(1.0) - 0.5 * self.escaped).clamp(0.0, 1.0),
            // A lone floor or wall gives an echo, and no reverb.
            level: Decibels::from_power((1.0 - self.escaped * self.escaped).max(0.0)).max(Decibels::SILENT),
        }
    }
}

/// Eyring's absorption exponent.
pub(crate) fn exponent(absorption: f32) -> f32 {
    -(1.0 - absorption.clamp(1e-4, MAX_ABSORPTION)).ln()
}

/// The seconds to fall 60 dB, for sound that loses this share of its power in a metre.
pub(crate) fn decay_of(loss_per_meter: f32, speed_of_sound: f32) -> f32 {
    (SIXTY_DB / (speed_of_sound * loss_per_meter)).clamp(*DECAY_SECONDS.start(), *DECAY_SECONDS.end())
}
