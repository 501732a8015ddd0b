//! Gives the reasons for an answer.

use glam::Vec3;

use super::mix::SoundMix;
use super::queries::{Queries, World};
use super::query::Query;
use crate::paths::{Cause, EndpointPair, Loss, SearchRoot, Terrain, best, one_per_opening};
use crate::scene::Sound;
use crate::units::{Decibels, Hertz};

/// One route, to draw.
#[derive(Clone, Debug, PartialEq)]
pub struct DrawnPath {
    /// From the source, or the opening by which a bed leaves its zone, to the listener.
    pub points: Vec<Vec3>,
    /// What it brings, on the scale of [`Explanation::total`].
    pub level: Decibels,
}

/// How a sound reaches a listener.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// Their gains add up to `total`.
    pub losses: Vec<Loss>,
    /// Relative to a point sound at 1 m in the open, or to a bed in its own zone.
    pub total: Decibels,
    /// Where its treble ends.
    pub cutoff: Hertz,
    /// The level with the source's own volume and falloff, and with the limit on what rooms add.
    pub heard: Decibels,
    /// Where its treble ends with the source's own emission cone.
    pub heard_cutoff: Hertz,
    /// The loudest comes first.
    pub paths: Vec<DrawnPath>,
}

impl Queries {
    /// The answer for one sound, with its reasons.
    pub fn explanation(&mut self, world: World, sound: &Sound, listener: Vec3) -> Option<Explanation> {
        let query = Query::about(sound, listener);
        let heard = self.as_played(World { scene: world.scene, ..world }, sound, query.clone())?;
        let result = self.answer(World { scene: world.scene, ..world }, &query)?;
        let (([source, listener], wet), scene) = (self.answered?, world.scene);
        let terrain = Terrain { scene, active: None, settings: &world.settings };
        let pair = EndpointPair { source: &source, listener: &listener, search_root: SearchRoot::Source };
        let paths: Vec<_> = one_per_opening(self.paths.found()).copied().collect();
        let (loudest, home) = (paths.first()?, source.zone.filter(|_| world.settings.enabled));
        let zone_volume = home.map_or(Decibels::UNITY, |_| source.zone_volume(scene));
        let mut losses =
            Vec::from_iter(home.map(|zone| Loss::of(Cause::SourceZone(scene.zones.id(zone)), zone_volume)));
        losses.extend(self.paths.itemise(&terrain, pair, loudest));
        let cone = sound.cone.map(|cone| cone.cutoff(loudest.departure));
        losses.extend(cone.map(|cutoff| Loss { cause: Cause::Cone, gain: Decibels::UNITY, cutoff }));
        let others = Loss { cause: Cause::OtherPaths, gain: Decibels::UNITY, cutoff: result.cutoff };
        losses.extend((paths.len() > 1).then_some(others));
        let reverb = loudest.level().and(wet.level()) - loudest.level();
        losses.push(Loss::of(Cause::Reverb(result.decay), reverb));

        let points =
            |path| DrawnPath { points: self.paths.points(scene, pair, path), level: path.level() + zone_volume };
        let paths = paths.iter().map(points).collect();
        Some(Explanation {
            losses,
            total: result.total,
            cutoff: result.cutoff,
            heard: heard.level,
            heard_cutoff: heard.dry.cutoff,
            paths,
        })
    }

    /// The limit on what rooms add goes by the source's room, which only a search from the listener tells.
    fn as_played(&mut self, world: World, sound: &Sound, query: Query) -> Option<SoundMix> {
        self.answer(World { scene: world.scene, ..world }, &Query { search_root: SearchRoot::Listener, ..query })?;
        let (([source, _], wet), settings) = (self.answered?, &world.settings);
        let zone_volume = if settings.enabled { source.zone_volume(world.scene) } else { Decibels::UNITY };
        let paths = self.paths.found();
        Some(SoundMix::of(sound, wet, (paths, *best(paths, None, settings)?), zone_volume, settings))
    }
}
