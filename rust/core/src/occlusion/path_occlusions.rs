//! Measures the occlusion of one sound's loudest paths, and applies it to all of them.

use arrayvec::ArrayVec;
use glam::Vec3;
use ordered_float::OrderedFloat;

use super::rules;
use super::tracer::{OcclusionRequest, OcclusionTracer, RayContext};
use crate::paths::{ArrivalKey, Occlusion, Path, PathFinder, one_per_opening};
use crate::units::Decibels;

/// This many of the loudest paths get rays of their own. The rest are assumed to be as occluded as the worst of those.
const MAX_MEASURED_PATHS: usize = 3;

/// While the loudest path is clear, a path that is this far below it gets no rays.
const MASKED: Decibels = Decibels(-8.0);

/// The last measured occlusion of each of a sound's loudest paths. The ray budget decides when it is measured again.
#[derive(Clone, Default)]
pub(crate) struct PathOcclusions {
    /// Keyed by the opening that each path arrives through.
    measured: ArrayVec<(ArrivalKey, Occlusion), MAX_MEASURED_PATHS>,
    /// Whether the last [`Self::apply`] met a loud path that has had no rays yet.
    pub has_unmeasured_path: bool,
}

impl PathOcclusions {
    /// Casts rays along the paths that `finder` has just found. Call it before [`Self::apply`].
    pub fn measure(&mut self, tracer: &mut OcclusionTracer, finder: &mut PathFinder, request: OcclusionRequest) {
        let (before, context) = (std::mem::take(self), RayContext::new(request));
        let loudest: ArrayVec<Path, MAX_MEASURED_PATHS> = loudest(finder.found()).copied().collect();
        for path in &loudest {
            if !self.wants(path, &loudest[0]) {
                break;
            }
            let kept = before.own(path).and_then(|occlusion| occlusion.diffraction);
            let mut occlusion = Occlusion::CLEAR;
            finder.for_each_segment(request.world.scene, request.endpoints, path, |segment| {
                let leg = segment.map(|segment| tracer.measure(&context, &segment, kept));
                occlusion = occlusion.followed_by(leg.unwrap_or(Occlusion::CLEAR));
            });
            self.measured.push((path.arrival.opening, occlusion));
        }
    }

    /// Takes the measured occlusion off the paths that `finder` has just found.
    pub fn apply(&mut self, finder: &mut PathFinder, listener: Vec3) {
        let first = loudest(finder.found()).next();
        let is_missing = |path: &Path| self.own(path).is_none() && first.is_some_and(|first| self.wants(path, first));
        self.has_unmeasured_path = loudest(finder.found()).any(is_missing);
        if !self.measured.is_empty() {
            finder.occlude(|path| self.of(path), listener);
        }
    }

    /// Whether a path is worth rays of its own.
    fn wants(&self, path: &Path, loudest: &Path) -> bool {
        path.level() > loudest.level() + MASKED || self.own(loudest).is_none_or(|occlusion| occlusion.amount > 0.0)
    }

    fn of(&self, path: &Path) -> Occlusion {
        let worst = || self.measured.iter().map(|&(_, occlusion)| occlusion).min_by_key(|it| OrderedFloat(it.gain.0));
        let occlusion = self.own(path).or_else(|| Some(Occlusion { diffraction: None, ..worst()? }));
        occlusion.filter(|_| !path.is_through_wall).unwrap_or(Occlusion::CLEAR)
    }

    fn own(&self, path: &Path) -> Option<Occlusion> {
        self.measured.iter().find(|&&(opening, _)| opening == path.arrival.opening).map(|&(_, occlusion)| occlusion)
    }
}

/// The paths that may get rays. One through a wall gets none, because its gain already includes the wall.
fn loudest(paths: &[Path]) -> impl Iterator<Item = &Path> {
    one_per_opening(paths).filter(|path| !path.is_through_wall).take(MAX_MEASURED_PATHS)
}

impl Occlusion {
    /// Adds the next segment. A path is as occluded as its worst segment, and is heard from the diffraction point of
    /// its last.
    fn followed_by(self, leg: Self) -> Self {
        Self {
            amount: rules::through([self.amount, leg.amount], 0.0),
            diffraction: leg.diffraction,
            gain: self.gain.min(leg.gain),
            cutoff: self.cutoff.min(leg.cutoff),
        }
    }
}
