//! What the debug views and the visualiser see of the sounds.

use glam::Vec3;

use super::heard::arrival_by;
use super::playing::Playing;
use super::{Ear, Sounds};
use crate::Decibels;
use crate::inspect::Sighting;
use crate::route::{Arrival, Pair, PointRoutes, Shared, best, one_per_opening};
use crate::scene::{PortalId, SoundId};
use crate::shade::{Probe, Shade};

/// One route of a point sound, for people to look at.
#[derive(Clone, Debug, PartialEq)]
pub struct SoundArrival {
    /// How it arrives.
    pub arrival: Arrival,
    /// Its portals, from the source.
    pub portals: Vec<PortalId>,
    /// Its corners, from the source to the listener.
    pub trail: Vec<Vec3>,
    /// What colliders have done to it.
    pub shade: Shade,
}

impl Sounds {
    /// Where each sound is, and whether it has a voice.
    pub(crate) fn places(&self) -> impl Iterator<Item = (SoundId, Vec3, bool)> {
        let sounds = self.emitters.iter().filter(|(_, emitter)| !emitter.is_tail);
        sounds.filter_map(|(slot, emitter)| Some((self.emitters.id(slot).0, emitter.position()?, emitter.has_voice())))
    }

    /// The sounds that have arrived at the listener, whether or not they have a voice.
    pub(crate) fn sightings(&self) -> impl Iterator<Item = Sighting> {
        self.emitters.iter().filter_map(|(slot, emitter)| {
            let heard = emitter.heard.as_ref().filter(|_| !emitter.sound.paused)?;
            let arrived = |playing: &&Playing| playing.clock.until_arrival(0.0).is_none() && !playing.idle;
            let Playing { play, .. } = emitter.plays.iter().rfind(arrived)?;
            Some(Sighting {
                sound: self.emitters.id(slot).0,
                play: play.id,
                position: emitter.position()?,
                direction: heard.dry.direction,
                level: heard.level + play.gain,
                carriers: emitter.sound.carriers.clone(),
            })
        })
    }

    /// Casts the rays of the sounds that have a voice again.
    pub(crate) fn repeat_rays(&self, ear: &Ear, routes: &mut PointRoutes, probe: &mut Probe) {
        for (_, emitter) in self.emitters.iter().filter(|(_, emitter)| emitter.has_voice()) {
            emitter.repeat_rays(ear, routes, probe);
        }
    }

    /// The best route, and then the loudest by way of each other opening.
    pub(crate) fn arrivals(&self, id: SoundId, ear: &Ear, routes: &mut PointRoutes) -> Option<Vec<SoundArrival>> {
        let (emitter, scene) = (self.emitters.get((id, None))?, ear.terrain.scene);
        let end = emitter.end_now(ear, routes)?;
        emitter.find(ear, &end, routes, Decibels::INAUDIBLE, Decibels::SILENT);
        routes.shade(&emitter.shading.shades, ear.end.position);
        let best = best(routes.found(), emitter.kept_route(), ear.terrain.settings)?;
        let others = one_per_opening(routes.found()).filter(|other| other.arrival.opening != best.arrival.opening);
        let chosen: Vec<_> = std::iter::once(best).chain(others).copied().collect();
        let pair = Pair { source: &end, listener: &ear.end, shared: Shared::Listener };
        let trim = emitter.zone_volume(ear, &end) + emitter.heard.map_or(Decibels::UNITY, |heard| heard.room_cut);
        let described = chosen.iter().map(|route| SoundArrival {
            arrival: Arrival { length: route.distance(), ..arrival_by(&emitter.sound, route, trim) },
            portals: routes.portals(scene, route, Shared::Listener).into_vec(),
            trail: routes.trail(scene, pair, route),
            shade: route.shade,
        });
        Some(described.filter(|described| described.arrival.gain.is_audible()).collect())
    }
}
