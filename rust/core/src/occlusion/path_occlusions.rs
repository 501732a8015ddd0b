//! What rays last found along the routes of one sound.

use arrayvec::ArrayVec;

use super::rules;
use super::tracer::{OcclusionRequest, OcclusionTracer};
use crate::paths::{ArrivalKey, EndpointPair, Occlusion, Path, PathFinder, Terrain, one_per_opening};
use crate::scene::Obstacles;
use crate::units::Decibels;

/// The loudest routes get rays of their own, and the rest are taken to be as occluded as the worst of those.
const MOST_PATHS: usize = 3;

/// While the loudest is clear, one that is this far below it gets none either.
const MASKED: Decibels = Decibels(-8.0);

/// By the opening that each route is heard from.
#[derive(Clone, Default)]
pub(crate) struct PathOcclusions(ArrayVec<(ArrivalKey, Occlusion), MOST_PATHS>);

impl PathOcclusions {
    /// Casts rays along the routes that the last question found, which must not have been shaded yet.
    pub fn measure(
        &mut self,
        tracer: &mut OcclusionTracer,
        (obstacles, terrain): (&Obstacles, &Terrain),
        (paths, pair): (&mut PathFinder, EndpointPair),
        request: OcclusionRequest,
    ) {
        let (before, context) = (std::mem::take(self), tracer.context(request, obstacles, terrain.settings));
        let loudest: ArrayVec<Path, MOST_PATHS> = loudest(paths.found()).copied().collect();
        for path in &loudest {
            if !self.wants(path, &loudest[0]) {
                break;
            }
            let kept = before.own(path).and_then(|occlusion| occlusion.diffraction);
            let mut occlusion = Occlusion::CLEAR;
            paths.for_each_segment(terrain.scene, pair, path, |segment| {
                let leg = segment.map(|segment| tracer.measure(&context, &segment, kept));
                occlusion = occlusion.followed_by(leg.unwrap_or(Occlusion::CLEAR));
            });
            self.0.push((path.arrival.opening, occlusion));
        }
    }

    /// Whether the loudest of these routes have all had their rays.
    pub fn are_measured_for(&self, paths: &[Path]) -> bool {
        let Some(first) = loudest(paths).next() else { return true };
        loudest(paths).all(|path| self.own(path).is_some() || !self.wants(path, first))
    }

    fn wants(&self, path: &Path, loudest: &Path) -> bool {
        path.level() > loudest.level() + MASKED || self.own(loudest).is_none_or(|occlusion| occlusion.amount > 0.0)
    }

    pub fn of(&self, path: &Path) -> Occlusion {
        let worst = || self.0.iter().map(|&(_, occlusion)| occlusion).min_by(|a, b| a.gain.0.total_cmp(&b.gain.0));
        let occlusion = self.own(path).or_else(|| Some(Occlusion { diffraction: None, ..worst()? }));
        occlusion.filter(|_| !path.is_through_wall).unwrap_or(Occlusion::CLEAR)
    }

    fn own(&self, path: &Path) -> Option<Occlusion> {
        self.0.iter().find(|&&(opening, _)| opening == path.arrival.opening).map(|&(_, occlusion)| occlusion)
    }
}

/// A wall between two zones is already in its route's numbers.
fn loudest(paths: &[Path]) -> impl Iterator<Item = &Path> {
    one_per_opening(paths).filter(|path| !path.is_through_wall).take(MOST_PATHS)
}

impl Occlusion {
    /// A route is as occluded as its worst leg, and is heard from the gate of its last.
    fn followed_by(self, leg: Self) -> Self {
        Self {
            amount: rules::through([self.amount, leg.amount], 0.0),
            diffraction: leg.diffraction,
            gain: self.gain.min(leg.gain),
            cutoff: self.cutoff.min(leg.cutoff),
        }
    }
}
