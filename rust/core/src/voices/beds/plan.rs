//! Offers the beds to the voice allocator: one voice for each bed first, then the rest for further openings.

use std::cmp::Ordering;
use std::ops::Range;

use super::BedVoices;
use crate::geometry::by_position;
use crate::paths::{Arrival, BedContext, BedPaths, fold, total};
use crate::scene::{BedId, Playback, Scene, World};
use crate::settings::MAX_PATHS;
use crate::slots::Slot;
use crate::units::Decibels;
use crate::voices::allocator::{Allocator, Rank, with_hysteresis};

/// An arrival this far below the whole of its bed is not worth a voice of its own.
const NEGLIGIBLE: Decibels = Decibels(-30.0);

/// A bed that competes for its first voice.
struct BedCandidate {
    id: BedId,
    slot: Slot,
    /// Its range of [`BedPlan::arrivals`].
    arrivals: Range<usize>,
    voices: usize,
}

/// Which arrivals of which beds should have a voice.
#[derive(Default)]
pub(crate) struct BedPlan {
    arrivals: Vec<Arrival>,
    beds: Allocator<BedCandidate>,
    /// Candidates for further voices, each as an index into the granted `beds`.
    extras: Allocator<usize>,
}

impl BedPlan {
    /// Gives no bed a voice.
    pub fn clear(&mut self) {
        self.beds.begin(0);
    }

    pub fn update(&mut self, context: &BedContext, paths: &BedPaths, voices: &BedVoices) {
        self.grant_first_voices(context, paths, voices);
        self.grant_extra_voices(&context.world, voices);
        for (_, bed) in self.beds.granted_mut() {
            let kept = fold(&mut self.arrivals[bed.arrivals.clone()], bed.voices).len();
            bed.arrivals.end = bed.arrivals.start + kept;
        }
    }

    fn grant_first_voices(&mut self, context: &BedContext, paths: &BedPaths, voices: &BedVoices) {
        let World { scene, settings, .. } = context.world;
        self.arrivals.clear();
        self.arrivals.reserve(scene.portals.len() + 2 * MAX_PATHS * scene.beds.len());
        self.beds.begin(scene.beds.len());
        for (slot, placed) in scene.beds.iter().filter(|(_, placed)| placed.bed.playback == Playback::Playing) {
            let (id, start) = (scene.beds.id(slot), self.arrivals.len());
            paths.append_arrivals(context, slot, &mut self.arrivals);
            let level = total(&self.arrivals[start..]);
            if level.is_audible() {
                let rank = Rank::new(placed.bed.priority, with_hysteresis(level, voices.is_voiced(id)));
                self.beds.offer(rank, BedCandidate { id, slot, arrivals: start..self.arrivals.len(), voices: 1 });
            }
        }
        self.beds.grant(settings.max_ambient_emitters, |a, b| tie_break(scene, a, b));
    }

    fn grant_extra_voices(&mut self, &World { scene, settings, .. }: &World, voices: &BedVoices) {
        let beds = self.beds.granted_mut();
        self.extras.begin(MAX_PATHS * scene.beds.len());
        for (index, (rank, bed)) in beds.iter().enumerate() {
            let level =
                |arrival: &Arrival| with_hysteresis(arrival.gain, voices.is_voiced_from(bed.id, arrival.opening));
            let arrivals = &mut self.arrivals[bed.arrivals.clone()];
            arrivals
                .sort_unstable_by(|a, b| level(b).0.total_cmp(&level(a).0).then(by_position(a.direction, b.direction)));
            let limit = scene.beds[bed.slot].bed.max_paths.unwrap_or(settings.max_paths_per_source).clamp(1, MAX_PATHS);
            for level in arrivals.iter().take(limit).skip(1).map(level) {
                if level > rank.level() + NEGLIGIBLE && level.is_audible() {
                    self.extras.offer(Rank::new(rank.priority, level), index);
                }
            }
        }
        self.extras
            .grant(settings.max_ambient_emitters - beds.len(), |&a, &b| tie_break(scene, &beds[a].1, &beds[b].1));
        for &(_, index) in self.extras.granted() {
            beds[index].1.voices += 1;
        }
    }

    /// A bed's voiced arrivals. It takes an id, because the host may have changed the slots since the plan was made.
    pub fn granted_to(&self, id: BedId) -> &[Arrival] {
        let found = self.beds.granted().iter().find(|(_, bed)| bed.id == id);
        found.map_or(&[], |(_, bed)| &self.arrivals[bed.arrivals.clone()])
    }

    /// The beds that get voices, best first, each with one arrival per voice.
    pub fn granted(&self) -> impl Iterator<Item = (Slot, &[Arrival])> {
        self.beds.granted().iter().map(|(_, bed)| (bed.slot, &self.arrivals[bed.arrivals.clone()]))
    }
}

/// Makes the winner independent of the order in which the beds were added.
fn tie_break(scene: &Scene, a: &BedCandidate, b: &BedCandidate) -> Ordering {
    let (a, b) = (&scene.beds[a.slot].bed, &scene.beds[b.slot].bed);
    by_position(a.position, b.position).then_with(|| a.name.cmp(&b.name))
}
