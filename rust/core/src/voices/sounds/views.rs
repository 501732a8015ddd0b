//! What the debug views and the visualiser see of the sounds.

use glam::Vec3;

use super::Sounds;
use super::play::PlayState;
use super::update::Listener;
use crate::occlusion::OcclusionTracer;
use crate::paths::{Arrival, EndpointPair, Occlusion, PathFinder, SearchRoot, best, one_per_opening};
use crate::scene::{Carriers, PlayId, PortalId, SoundId};
use crate::solver::arrival_by;
use crate::units::Decibels;

/// One route of a point sound, for people to look at.
#[derive(Clone, Debug, PartialEq)]
pub struct SoundArrival {
    /// How it arrives.
    pub arrival: Arrival,
    /// Its portals, from the source.
    pub portals: Vec<PortalId>,
    /// Its corners, from the source to the listener.
    pub points: Vec<Vec3>,
    /// What colliders have done to it.
    pub occlusion: Occlusion,
}

/// A point sound as it arrives at the listener.
#[derive(Clone, Debug)]
pub struct ArrivedSound {
    /// The sound.
    pub sound: SoundId,
    /// Its latest play that has arrived.
    pub play: PlayId,
    /// Where it is made.
    pub position: Vec3,
    /// A unit vector from the listener towards where it is heard from.
    pub direction: Vec3,
    /// How loud it arrives, reverb included.
    pub level: Decibels,
    pub(crate) carriers: Carriers,
}

impl Sounds {
    /// Where each sound is, and whether it has a voice.
    pub(crate) fn places(&self) -> impl Iterator<Item = (SoundId, Vec3, bool)> {
        let sounds = self.emitters.iter().filter(|(_, emitter)| !emitter.is_detached);
        sounds.filter_map(|(slot, emitter)| Some((self.emitters.id(slot).0, emitter.position()?, emitter.has_voice())))
    }

    /// The sounds that have arrived at the listener, whether or not they have a voice.
    pub(crate) fn arrived_sounds(&self) -> impl Iterator<Item = ArrivedSound> {
        self.emitters.iter().filter_map(|(slot, emitter)| {
            let heard = emitter.heard.as_ref().filter(|_| !emitter.sound.paused)?;
            let arrived = |playing: &&PlayState| playing.clock.until_arrival(0.0).is_none() && !playing.idle;
            let PlayState { play, .. } = emitter.plays.iter().rfind(arrived)?;
            Some(ArrivedSound {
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
    pub(crate) fn repeat_rays(&self, ear: &Listener, paths: &mut PathFinder, tracer: &mut OcclusionTracer) {
        for (_, emitter) in self.emitters.iter().filter(|(_, emitter)| emitter.has_voice()) {
            emitter.repeat_rays(ear, paths, tracer);
        }
    }

    /// The best route, and then the loudest by way of each other opening.
    pub(crate) fn arrivals(&self, id: SoundId, ear: &Listener, paths: &mut PathFinder) -> Option<Vec<SoundArrival>> {
        let (emitter, scene) = (self.emitters.get((id, None))?, ear.terrain.scene);
        let end = emitter.end_now(ear, paths)?;
        emitter.find(ear, &end, paths, Decibels::INAUDIBLE, Decibels::SILENT);
        paths.occlude(|path| emitter.occlusion.occlusions.of(path), ear.end.position);
        let best = best(paths.found(), emitter.previous_path(), ear.terrain.settings)?;
        let others = one_per_opening(paths.found()).filter(|other| other.arrival.opening != best.arrival.opening);
        let chosen: Vec<_> = std::iter::once(best).chain(others).copied().collect();
        let pair = EndpointPair { source: &end, listener: &ear.end, search_root: SearchRoot::Listener };
        let trim = emitter.zone_volume(ear, &end) + emitter.heard.map_or(Decibels::UNITY, |heard| heard.room_cut);
        let described = chosen.iter().map(|path| SoundArrival {
            arrival: Arrival { length: path.distance(), ..arrival_by(&emitter.sound, path, trim) },
            portals: paths.portals(scene, path, SearchRoot::Listener).into_vec(),
            points: paths.points(scene, pair, path),
            occlusion: path.occlusion,
        });
        Some(described.filter(|described| described.arrival.gain.is_audible()).collect())
    }
}
