//! Shares out the voices: one for each bed that can have one, then the rest for extra paths.

use std::cmp::Ordering;
use std::ops::Range;

use super::BedVoices;
use crate::geometry::by_position;
use crate::paths::{Arrival, BedContext, BedPaths, fold, total};
use crate::scene::{BedId, Playback, Scene};
use crate::settings::MAX_PATHS;
use crate::slots::Slot;
use crate::units::Decibels;

/// What already has a voice counts as this much louder, so that near equals do not trade places.
const HOLD: Decibels = Decibels(2.0);
/// A path this far below its bed is not worth a voice of its own.
const NEGLIGIBLE: Decibels = Decibels(-30.0);

/// A bed's request for one voice.
#[derive(Clone, Copy)]
struct BedClaim {
    bed: Slot,
    level: Decibels,
    /// Where the bed stands in [`Budget::grants`].
    grant: usize,
}

/// A bed that gets voices, with its range of [`Budget::arrivals`].
struct Grant {
    id: BedId,
    claim: BedClaim,
    arrivals: Range<usize>,
    voices: usize,
}

#[derive(Default)]
pub(crate) struct BedPlan {
    arrivals: Vec<Arrival>,
    grants: Vec<Grant>,
    extras: Vec<BedClaim>,
}

impl BedPlan {
    /// Gives no bed a voice.
    pub fn clear(&mut self) {
        self.arrivals.clear();
        self.grants.clear();
        self.extras.clear();
    }

    pub fn plan(&mut self, context: &BedContext, paths: &BedPaths, mixer: &BedVoices) {
        let BedContext { scene, settings, .. } = context;
        self.clear();
        self.arrivals.reserve(scene.portals.len() + 2 * MAX_PATHS * scene.beds.len());
        self.grants.reserve(scene.beds.len());
        self.extras.reserve(MAX_PATHS * scene.beds.len());

        for (bed, _) in scene.beds.iter().filter(|(_, placed)| placed.bed.playback == Playback::Playing) {
            let start = self.arrivals.len();
            paths.hear(context, bed, &mut self.arrivals);
            let level = total(&self.arrivals[start..]);
            if level.is_audible() {
                let id = scene.beds.id(bed);
                let claim = BedClaim { bed, level: held(level, mixer.is_voiced(id)), grant: 0 };
                self.grants.push(Grant { id, claim, arrivals: start..self.arrivals.len(), voices: 1 });
            }
        }
        self.grants.sort_unstable_by(|a, b| precedence(scene, &a.claim, &b.claim));
        self.grants.truncate(settings.max_ambient_emitters);

        for (index, grant) in self.grants.iter().enumerate() {
            let (id, bed) = (grant.id, grant.claim.bed);
            let level = |arrival: &Arrival| held(arrival.gain, mixer.voices(id, arrival.opening));
            let arrivals = &mut self.arrivals[grant.arrivals.clone()];
            arrivals
                .sort_unstable_by(|a, b| level(b).0.total_cmp(&level(a).0).then(by_position(a.direction, b.direction)));
            let limit = scene.beds[bed].bed.max_paths.unwrap_or(settings.max_paths_per_source).clamp(1, MAX_PATHS);
            let levels = arrivals.iter().take(limit).skip(1).map(level);
            let worthwhile = levels.filter(|&level| level > grant.claim.level + NEGLIGIBLE && level.is_audible());
            self.extras.extend(worthwhile.map(|level| BedClaim { bed, level, grant: index }));
        }
        self.extras.sort_unstable_by(|a, b| precedence(scene, a, b));
        for extra in self.extras.iter().take(settings.max_ambient_emitters - self.grants.len()) {
            self.grants[extra.grant].voices += 1;
        }
        for grant in &mut self.grants {
            let kept = fold(&mut self.arrivals[grant.arrivals.clone()], grant.voices).len();
            grant.arrivals.end = grant.arrivals.start + kept;
        }
    }

    /// Goes by id, since the host may have changed the scene since the plan was made.
    pub fn granted_to(&self, bed: BedId) -> &[Arrival] {
        self.grants.iter().find(|grant| grant.id == bed).map_or(&[], |grant| &self.arrivals[grant.arrivals.clone()])
    }

    /// The beds that get voices, most deserving first, each with one arrival per voice.
    pub fn granted(&self) -> impl Iterator<Item = (Slot, &[Arrival])> {
        self.grants.iter().map(|grant| (grant.claim.bed, &self.arrivals[grant.arrivals.clone()]))
    }
}

pub(crate) fn held(level: Decibels, has_voice: bool) -> Decibels {
    if has_voice { level + HOLD } else { level }
}

fn precedence(scene: &Scene, a: &BedClaim, b: &BedClaim) -> Ordering {
    let (bed_a, bed_b) = (&scene.beds[a.bed].bed, &scene.beds[b.bed].bed);
    (bed_b.priority.cmp(&bed_a.priority))
        .then(b.level.0.total_cmp(&a.level.0))
        .then_with(|| by_position(bed_a.position, bed_b.position))
        .then_with(|| bed_a.name.cmp(&bed_b.name))
}
