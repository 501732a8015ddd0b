//! The solver's answer, and the ways to read it.

use glam::Vec3;

use crate::paths::{Arrival, Cause, EndpointPair, Immersion, Loss, Path, PathFinder, Portals, merge, one_per_opening};
use crate::reverb::Wet;
use crate::scene::{Cone, World};
use crate::units::Decibels;

/// How one sound reaches one listener. Levels are relative to the sound at 1 m in the open.
pub(crate) struct Solution<'a> {
    pub(super) world: World<'a>,
    pub(super) endpoints: EndpointPair<'a>,
    /// Holds the paths until the next solve.
    pub(super) finder: &'a mut PathFinder,
    /// The path that gives the sound its delay and its Doppler shift.
    pub best: Path,
    pub reverb: Wet,
    /// What the source's zone adds. It is not included in the paths or the reverb.
    pub zone_volume: Decibels,
    pub immersion: Immersion,
}

impl Solution<'_> {
    /// The paths, loudest first. There are none if only the reverb arrives.
    pub fn paths(&self) -> &[Path] {
        self.finder.found()
    }

    /// The mean speed of sound along the paths.
    pub fn speed(&self) -> f32 {
        self.immersion.speed(self.world.settings.speed_of_sound)
    }

    /// All the paths as one arrival, with distance taken as it is in nature.
    pub fn dry(&self) -> Option<Arrival> {
        merge(one_per_opening(self.paths()).map(|path| Arrival { gain: path.level(), ..path.arrival }))
    }

    /// The level of the dry sound and the reverb together, with the zone's volume.
    pub fn total(&self) -> Decibels {
        self.paths().first().map_or(Decibels::SILENT, Path::level).and(self.reverb.level()) + self.zone_volume
    }

    /// The portals that one of the paths crosses, from the source.
    pub fn portals(&self, path: &Path) -> Portals {
        self.finder.portals(self.world.scene, path, self.endpoints.search_root)
    }

    /// The corners of one of the paths, from the source to the listener.
    pub fn points(&mut self, path: &Path) -> Vec<Vec3> {
        self.finder.points(self.world.scene, self.endpoints, path)
    }

    /// Itemises [`Self::total`]: the gains add up to it. `cone` is the source's, and `decay` the reverb's time.
    pub fn losses(&mut self, cone: Option<Cone>, decay: f32) -> Vec<Loss> {
        let (Some(&loudest), Some(dry)) = (self.paths().first(), self.dry()) else {
            return vec![Loss { cause: Cause::Reverb(decay), gain: self.total(), cutoff: self.best.arrival.cutoff }];
        };
        let World { scene, settings, .. } = self.world;
        let zone = scene.overlay_at(self.endpoints.source.position).or(self.endpoints.source.zone);
        let zone = zone.filter(|_| settings.enabled).map(|zone| scene.zones.id(zone));
        let mut losses = Vec::from_iter(zone.map(|zone| Loss::of(Cause::SourceZone(zone), self.zone_volume)));
        losses.extend(self.finder.itemise(&self.world, self.endpoints, &loudest));
        losses.extend(Loss::of_water(self.immersion));
        let filter = |cause, cutoff| Loss { cause, gain: Decibels::UNITY, cutoff };
        losses.extend(cone.map(|cone| filter(Cause::Cone, cone.cutoff(loudest.departure))));
        losses.extend((one_per_opening(self.paths()).count() > 1).then_some(filter(Cause::OtherPaths, dry.cutoff)));
        losses.push(Loss::of(Cause::Reverb(decay), loudest.level().and(self.reverb.level()) - loudest.level()));
        losses
    }
}
