//! Makes the solver's requests for what the player hears.

use glam::Vec3;

use super::lazy_reverb::ReverbInput;
use super::{Caches, Request, solve};
use crate::occlusion::PathOcclusions;
use crate::paths::{Endpoint, EndpointPair, MidAir, PathFinder, SearchFloors, SearchRoot, source_endpoints};
use crate::reverb::Acoustics;
use crate::scene::{Carriers, Holders, Location, Sound, World};
use crate::units::Decibels;

/// A sound that is attached to the listener counts as carried by it within this distance.
const CARRYING_METERS: f32 = 2.0;

/// One of the players' listeners, in one tick.
pub(crate) struct Listener<'a> {
    /// Its index among the world's listeners. The main one has 0.
    pub index: usize,
    pub world: World<'a>,
    pub endpoint: Endpoint,
    /// Its velocity for Doppler: zero if listener Doppler is off, and `None` until it has been seen to move.
    pub velocity: Option<Vec3>,
    pub carriers: &'a Carriers,
    pub holders: &'a Holders,
    /// The energy balance, solved from the listener.
    pub acoustics: &'a Acoustics,
}

impl Listener<'_> {
    /// Whether a sound is the listener's own, such as a gun. Such a sound is in the listener's room and is never
    /// occluded, even when it pokes through a wall.
    pub fn carries(&self, sound: &Sound) -> bool {
        sound.holders.iter().any(|holder| self.holders.contains(holder))
            && sound.position.distance(self.endpoint.position) <= CARRYING_METERS
    }

    /// Whether colliders can occlude a sound for this listener.
    pub fn can_occlude(&self, sound: &Sound) -> bool {
        let settings = self.world.settings;
        sound.propagated && sound.occluded && settings.enabled && settings.direct_line_of_sight && !self.carries(sound)
    }

    /// The endpoint that a sound at `location` is heard from. On a shut door or in a thin wall, that is its louder
    /// side.
    pub fn endpoint_of(
        &self,
        sound: &Sound,
        location: &Location,
        mid_air: &MidAir,
        finder: &mut PathFinder,
    ) -> Endpoint {
        if self.carries(sound) {
            return Endpoint { position: location.position, ..self.endpoint };
        }
        let sides = source_endpoints(Endpoint::of(location, self.world.scene), &self.world, &sound.carriers, mid_air);
        let &[back, front] = sides.as_slice() else { return sides[0] };
        let mut total_from = |source: &Endpoint| {
            let caches = Caches { finder, occlusions: &mut PathOcclusions::default(), tracer: None };
            let solution = solve(&self.request(sound, source), &SearchFloors::LOUDEST_ONLY, caches);
            solution.map_or(Decibels::SILENT, |solution| solution.total())
        };
        if total_from(&back) >= total_from(&front) { back } else { front }
    }

    /// The request for a sound at `source`. All of them share one search and one energy balance, from the listener.
    pub fn request<'a>(&'a self, sound: &'a Sound, source: &'a Endpoint) -> Request<'a, 'a> {
        let World { scene, settings, .. } = self.world;
        // A carried sound may be beyond a wall, so it excites the room from where the listener is.
        let far = if self.carries(sound) { &self.endpoint } else { source };
        Request {
            world: self.world,
            endpoints: EndpointPair { source, listener: &self.endpoint, search_root: SearchRoot::Listener },
            propagated: sound.propagated,
            zone_volume: if sound.propagated && settings.enabled { far.zone_volume(scene) } else { Decibels::UNITY },
            reverb: sound.has_reverb(settings).then_some(ReverbInput { acoustics: self.acoustics, far }),
            carriers: [&sound.carriers, self.carriers],
            range: sound.attenuation.range(),
            previous_best: None,
        }
    }
}
