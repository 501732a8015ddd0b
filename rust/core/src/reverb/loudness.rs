//! Keeps a sound in a room near the level that its author gave it.
//!
//! A real room is 10 to 20 dB louder than the open air a few metres from a source. A designer who has set a volume and
//! a falloff has already said how loud the sound is there, so the listener gets only a few of those decibels.

use super::wet::ReverbStrength;
use crate::scene::Sound;
use crate::settings::Settings;
use crate::units::Decibels;

/// The limit leaves the dry sound at least this share of its power (6 dB down), so that its attack and direction stay
/// clear.
const MIN_DRY_POWER: f32 = 0.25;

/// How the listener's mix of one sound differs from the physics.
#[derive(Clone, Copy)]
pub(crate) struct RoomMix {
    /// Added to the level that the sound's own distance curve gives the dry sound.
    pub dry: Decibels,
    /// Added to the reverb of a sound of 0 dB at 1 m.
    pub reverb: Decibels,
    /// How much this raises the dry sound over the reverb.
    pub clarity: Decibels,
}

impl RoomMix {
    /// The mix depends on the path's length and on the room, but not on the path's losses. Limiting the level that
    /// arrives would undo a part of what a door or an obstacle takes.
    pub fn of(sound: &Sound, strength: ReverbStrength, meters: f32, settings: &Settings) -> Self {
        let Sound { attenuation, volume, reverb_send, .. } = sound;
        let at_source = attenuation.level_at_source(*volume, meters);
        let (dry, reverb) = match settings.max_room_gain {
            _ if strength.total() == 0.0 => (Decibels::UNITY, Decibels::UNITY),
            Some(limit) => limited(sound, strength, meters, limit),
            None => {
                // `max_db` still caps the reverb, unless the sound's level at 1 m would make that louder.
                let cap = attenuation.max_level - Decibels::from_power(strength.total());
                (Decibels::UNITY, (attenuation.level(*volume, 1.0).max(cap) - at_source).at_most_unity())
            }
        };
        Self { dry, reverb: at_source + reverb + *reverb_send, clarity: dry - reverb - *reverb_send }
    }
}

/// What the limit takes from the dry sound, and from the reverb.
fn limited(sound: &Sound, strength: ReverbStrength, meters: f32, limit: Decibels) -> (Decibels, Decibels) {
    let Sound { attenuation, volume, reverb_send, .. } = sound;
    // All of these are powers, relative to that of the distance curve.
    let curve = attenuation.level(*volume, meters);
    let [source, lowest_source] =
        [attenuation.level_at_source(*volume, meters), attenuation.lowest_level_at_source(*volume, meters)]
            .map(|level| (level - curve).power());
    let reverb = source * strength.total();
    let added = (lowest_source * strength.rooms + source * strength.open_air).min(limit.power() - 1.0);
    // Both are turned down alike for as long as they can be, since their ratio tells distance indoors.
    let alike = (1.0 + added) / (1.0 + reverb);
    let reverb_share = if alike >= MIN_DRY_POWER { alike } else { (1.0 + added - MIN_DRY_POWER) / reverb };
    // The dry sound gives up no more than the reverb makes up, so that a low send does not leave the total under the
    // distance curve.
    let dry_share = alike.max(MIN_DRY_POWER).max(1.0 - reverb_share * reverb * reverb_send.power());
    (Decibels::from_power(dry_share), Decibels::from_power(reverb_share))
}
