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
use crate::voices::HANDOVER_MARGIN;
use crate::voices::allocator::{Allocator, Rank, with_hysteresis};

/// An arrival this far below the whole of its bed is not worth a voice of its own.
const NEGLIGIBLE: Decibels = Decibels(-30.0);

/// A bed that competes for its first voice.
struct BedCandidate {
    id: BedId,
    slot: Slot,
    /// The index of the listener who hears it loudest.
    listener: usize,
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
    /// `listeners` has the context and the paths of each listener, by its index. With none present, no bed gets a
    /// voice.
    pub fn update(&mut self, listeners: &[Option<(BedContext, &BedPaths)>], voices: &BedVoices) {
        let Some(world) = listeners.iter().flatten().next().map(|(context, _)| context.world) else {
            return self.beds.begin(0);
        };
        self.grant_first_voices(&world, listeners, voices);
        self.grant_extra_voices(&world, voices);
        for (_, bed) in self.beds.granted_mut() {
            let kept = fold(&mut self.arrivals[bed.arrivals.clone()], bed.voices).len();
            bed.arrivals.end = bed.arrivals.start + kept;
        }
    }

    fn grant_first_voices(
        &mut self,
        &World { scene, settings, .. }: &World,
        listeners: &[Option<(BedContext, &BedPaths)>],
        voices: &BedVoices,
    ) {
        self.arrivals.clear();
        self.arrivals.reserve(listeners.len() * (scene.portals.len() + 2 * MAX_PATHS * scene.beds.len()));
        self.beds.begin(scene.beds.len());
        for (slot, placed) in scene.beds.iter().filter(|(_, placed)| placed.bed.playback == Playback::Playing) {
            let (id, start) = (scene.beds.id(slot), self.arrivals.len());
            let holder = voices.listener_of(id);
            let listener = self.append_loudest(listeners, slot, holder);
            let level = total(&self.arrivals[start..]);
            if level.is_audible() {
                let rank = Rank::new(placed.bed.priority, with_hysteresis(level, holder.is_some()));
                self.beds
                    .offer(rank, BedCandidate { id, slot, listener, arrivals: start..self.arrivals.len(), voices: 1 });
            }
        }
        self.beds.grant(settings.max_ambient_emitters, |a, b| tie_break(scene, a, b));
    }

    /// Appends a bed's arrivals at the listener who hears it loudest, and returns that listener's index. The `holder`
    /// keeps it until another is clearly louder.
    fn append_loudest(
        &mut self,
        listeners: &[Option<(BedContext, &BedPaths)>],
        bed: Slot,
        holder: Option<usize>,
    ) -> usize {
        let (start, mut best) = (self.arrivals.len(), None::<(usize, Decibels)>);
        for (index, listener) in listeners.iter().enumerate() {
            let (Some((context, paths)), end) = (listener, self.arrivals.len()) else { continue };
            paths.append_arrivals(context, bed, &mut self.arrivals);
            let merit =
                total(&self.arrivals[end..]) + if holder == Some(index) { HANDOVER_MARGIN } else { Decibels::UNITY };
            if best.is_none_or(|(_, most)| merit > most) {
                self.arrivals.drain(start..end);
                best = Some((index, merit));
            } else {
                self.arrivals.truncate(end);
            }
        }
        best.map_or(0, |(index, _)| index)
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

    /// A bed's listener and its voiced arrivals. It takes an id, because the host may have changed the slots since the
    /// plan was made.
    pub fn granted_to(&self, id: BedId) -> (usize, &[Arrival]) {
        let found = self.beds.granted().iter().find(|(_, bed)| bed.id == id);
        found.map_or((0, &[]), |(_, bed)| (bed.listener, &self.arrivals[bed.arrivals.clone()]))
    }

    /// The beds that get voices, best first, each with its listener and one arrival per voice.
    pub fn granted(&self) -> impl Iterator<Item = (Slot, usize, &[Arrival])> {
        self.beds.granted().iter().map(|(_, bed)| (bed.slot, bed.listener, &self.arrivals[bed.arrivals.clone()]))
    }
}

/// Makes the winner independent of the order in which the beds were added.
fn tie_break(scene: &Scene, a: &BedCandidate, b: &BedCandidate) -> Ordering {
    let (a, b) = (&scene.beds[a.slot].bed, &scene.beds[b.slot].bed);
    by_position(a.position, b.position).then_with(|| a.name.cmp(&b.name))
}
