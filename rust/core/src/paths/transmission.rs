//! What doors and walls let through: the reason that a sound behind one is quieter and muffled.

use crate::scene::{PlacedPortal, Scene};
use crate::slots::Slot;
use crate::units::{Decibels, Hertz};

/// A gain and a low-pass cutoff that a door or a wall applies to a path.
#[derive(Clone, Copy)]
pub(super) struct Transmission {
    pub gain: Decibels,
    pub cutoff: Hertz,
}

impl Transmission {
    /// What a portal's door lets through now, as [`crate::scene::Door`] works it out from its openness. `share` is
    /// less than 1 when an endpoint stands in the doorway, so that only a part of the door lies between the two.
    pub fn of_door(portal: &PlacedPortal, share: f32) -> Self {
        if share > 0.0 {
            Self { gain: Decibels(portal.gain.0 * share), cutoff: Hertz::OPEN.lerp(portal.cutoff, share) }
        } else {
            Self { gain: Decibels::UNITY, cutoff: Hertz::OPEN }
        }
    }

    /// What the wall between two zones lets through. `None` if neither zone has walls that transmit.
    pub fn of_wall(scene: &Scene, zones: [Slot; 2]) -> Option<Self> {
        let thin = zones.into_iter().map(|zone| &scene.zones[zone].zone).filter(|zone| zone.wall_transmission > 0.0);
        let walls =
            thin.map(|zone| Self { gain: Decibels::from_amplitude(zone.wall_transmission), cutoff: zone.wall_cutoff });
        walls.reduce(|a, b| Self { gain: a.gain.min(b.gain), cutoff: a.cutoff.min(b.cutoff) })
    }
}
