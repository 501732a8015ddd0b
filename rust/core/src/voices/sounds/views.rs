//! What the debug views and the visualiser see of the sounds.

use glam::Vec3;

use super::Sounds;
use super::emitter::Emitter;
use super::play::PlayState;
use crate::occlusion::OcclusionTracer;
use crate::paths::{Arrival, Occlusion, PathFinder, SearchFloors, one_per_opening};
use crate::scene::{Carriers, Location, PlayId, PortalId, SoundId, World};
use crate::solver::{Caches, Listener, Request, Solution, Width, arrival_by, solve};
use crate::units::Decibels;

/// One path of a point sound, for people to look at.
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
    /// The index of the listener that it is rendered for.
    pub(crate) listener: usize,
}

impl Sounds {
    /// Where each sound is, and whether it has a voice.
    pub(crate) fn places(&self) -> impl Iterator<Item = (SoundId, Vec3, bool)> {
        let sounds = self.emitters.iter().filter(|(_, emitter)| !emitter.is_detached);
        sounds
            .filter_map(|(slot, emitter)| Some((self.emitters.id(slot).0, emitter.heard_from()?, emitter.has_voice())))
    }

    /// The index of the listener that a sound is rendered for.
    pub(crate) fn listener_of(&self, id: SoundId) -> Option<usize> {
        Some(self.emitters.get((id, None))?.listener)
    }

    /// The sounds that have arrived at the listener, whether or not they have a voice.
    pub(crate) fn arrived_sounds(&self) -> impl Iterator<Item = ArrivedSound> {
        self.emitters.iter().filter_map(|(slot, emitter)| {
            let mix = emitter.mix.as_ref().filter(|_| !emitter.sound.paused)?;
            let arrived =
                |playing: &&PlayState| playing.clock.until_arrival(0.0).is_none() && playing.idle_seconds.is_none();
            let PlayState { play, .. } = emitter.plays.iter().rfind(arrived)?;
            Some(ArrivedSound {
                sound: self.emitters.id(slot).0,
                play: play.id,
                position: emitter.heard_from()?,
                listener: emitter.listener,
                direction: mix.openings.main.direction,
                level: mix.level + play.gain,
                carriers: emitter.sound.carriers.clone(),
            })
        })
    }

    /// Casts the rays of the sounds that have a voice again, for `tracer` to record.
    pub(crate) fn repeat_rays(&self, listener: &Listener, finder: &mut PathFinder, tracer: &mut OcclusionTracer) {
        for (_, emitter) in self.emitters.iter() {
            if emitter.listener == listener.index && emitter.has_voice() && listener.can_occlude(&emitter.sound) {
                emitter.inspect(listener, finder, Some(tracer), |_| ());
            }
        }
    }

    /// A sound's best path, and then the loudest through each other opening.
    pub(crate) fn arrivals(
        &self,
        id: SoundId,
        listener: &Listener,
        finder: &mut PathFinder,
    ) -> Option<Vec<SoundArrival>> {
        let emitter = self.emitters.get((id, None))?;
        emitter.inspect(listener, finder, None, |mut solution| {
            let best = solution.best;
            let others =
                one_per_opening(solution.paths()).filter(|other| other.arrival.opening != best.arrival.opening);
            let paths: Vec<_> = std::iter::once(best).chain(others.copied()).collect();
            let trim = emitter.mix.map_or(solution.zone_volume, |mix| mix.dry_trim);
            let (shape, at) = (emitter.sound.shape.as_ref(), listener.endpoint.position);
            let width = shape.map(|shape| Width::of(shape, at, shape.nearest(at), best.level()));
            let widened = |mut arrival| {
                width.iter().for_each(|width| width.apply(&mut arrival));
                arrival
            };
            let described = paths.iter().map(|path| SoundArrival {
                arrival: Arrival { length: path.distance(), ..widened(arrival_by(&emitter.sound, path, trim)) },
                portals: solution.portals(path).into_vec(),
                points: solution.points(path),
                occlusion: path.occlusion,
            });
            described.filter(|described| described.arrival.gain.is_audible()).collect()
        })
    }
}

impl Emitter {
    /// Solves for every audible dry path, in the scene as it is now, and keeps nothing of the answer.
    fn inspect<T>(
        &self,
        listener: &Listener,
        finder: &mut PathFinder,
        tracer: Option<&mut OcclusionTracer>,
        read: impl FnOnce(Solution) -> T,
    ) -> Option<T> {
        let location = Location::find_resting(listener.world.scene, self.heard_from()?);
        let source = listener.endpoint_of(&self.sound, &location, &self.mid_air.clone(), finder);
        let world = World { settings: &self.sound.playback_settings(listener.world.settings), ..listener.world };
        let request = Request {
            world,
            reverb: None,
            previous_best: self.previous_best(),
            ..listener.request(&self.sound, &source)
        };
        let caches = Caches { finder, occlusions: &mut self.occlusion.paths.clone(), tracer };
        solve(&request, &SearchFloors::AUDIBLE, caches).map(read)
    }
}
