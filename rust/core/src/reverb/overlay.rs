//! The reverb of open zones and of water, and what the water's surface does to the reverb of other places.

use glam::Vec3;

use super::acoustics::{Acoustics, DEEPEST_SHADOW};
use super::balance::OVERLAY_RANGE_METERS;
use super::wet::{Excitation, ReverbSpace, ReverbStrength, Wet};
use crate::paths::{Arrival, EndpointPair, Immersion, Path, WATER_SURFACE};
use crate::scene::{Medium, Presence, Scene};
use crate::slots::Slot;
use crate::units::Decibels;

/// Sound leaks from a place that has no walls, so its reverb fades beyond this many mean free paths from the source.
const BREADTH: f32 = 2.0;

impl Acoustics {
    /// How an overlay's reverb arrives at a point, leaving out any water. It also gives the overlay's nearest point.
    pub(super) fn overlay_return(&self, scene: &Scene, overlay: Slot, point: Vec3) -> Option<(Arrival, Vec3)> {
        let (room, presence) = (self.balance.room(overlay)?, scene.zones[overlay].presence_at(point));
        let fade = 1.0 - (presence.nearest.distance(point) / OVERLAY_RANGE_METERS).powi(2);
        let power = presence.power * room.reflected * fade;
        (power > 0.0).then(|| (Arrival::of_overlay(Presence { power, ..presence }), presence.nearest))
    }

    /// Adds the reverb of the overlay that a sound is in. A sound outside does not excite it, so that walking under a
    /// roof leaves the sounds round about as they were.
    pub fn add_overlay(&self, wet: &mut Wet, scene: &Scene, overlay: Slot, endpoints: EndpointPair, path: &Path) {
        let ([source, listener], placed) = (endpoints.line(), &scene.zones[overlay]);
        let Some((room, (heard, nearest))) =
            self.balance.room(overlay).zip(self.overlay_return(scene, overlay, listener))
        else {
            return;
        };
        let (share, is_shared) = (placed.overlay_membership(source).powi(2), nearest == listener);
        if is_shared {
            // Rays have measured the same place.
            wet.take(f32::INFINITY, share, |space| matches!(space, ReverbSpace::Surroundings(_)));
        }
        let nearness = (BREADTH * placed.region.mean_free_path() / source.distance(nearest)).min(1.0).powi(2);
        let power = room.response(1.0) * share * nearness;
        wet.strength.add(room, power * heard.gain.power());
        let shadow = path.occlusion.for_reverb().0.max(if is_shared { DEEPEST_SHADOW } else { Decibels::SILENT });
        let passed = (path.arrival.gain - path.occlusion.gain + shadow).at_most_unity();
        let excitation = Excitation::new(ReverbSpace::Zone(scene.zones.id(overlay)), power * passed.power(), heard);
        if endpoints.are_in_different_zones() && excitation.heard_power > wet.power() {
            wet.cutoff = wet.cutoff.min(path.arrival.cutoff);
        }
        wet.excitations[Wet::OVERLAY] = Some(excitation);
    }
}

pub(super) fn is_water(scene: &Scene, space: ReverbSpace) -> bool {
    matches!(space, ReverbSpace::Zone(id) if scene.zone(id).is_some_and(|zone| zone.medium == Medium::Water))
}

impl Wet {
    /// Takes the surface's loss from each send and each return that has to cross it.
    pub fn immerse(&mut self, scene: &Scene, Immersion { source, listener, .. }: Immersion) {
        let mut in_water = 0.0;
        for excitation in self.excitations.iter_mut().flatten() {
            let is_water = is_water(scene, excitation.space);
            if source != is_water {
                excitation.scale(WATER_SURFACE.gain, WATER_SURFACE.gain.power());
            }
            Immersion::of_ends([is_water, listener]).apply(&mut excitation.heard);
            excitation.heard_power = excitation.heard.gain.power();
            in_water += if is_water { excitation.heard_power } else { 0.0 };
        }
        match [source, listener] {
            [true, true] => self.strength = ReverbStrength { rooms: in_water, ..ReverbStrength::NONE },
            [true, false] => self.cutoff = self.cutoff.min(WATER_SURFACE.cutoff),
            _ => {}
        }
    }
}
