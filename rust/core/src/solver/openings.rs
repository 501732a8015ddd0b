//! Splits a sound between the openings that it comes through, so that it is not heard from the wall between them.

use arrayvec::ArrayVec;
use ordered_float::OrderedFloat;

use crate::paths::{Arrival, Path, merge, one_per_opening};
use crate::units::Decibels;

/// The most openings that a point sound is heard from, besides that of its best path.
pub const MAX_EXTRA_ARRIVALS: usize = 2;

/// An opening is heard on its own if it is within this much of the loudest, and at least as loud as `QUIETEST`.
const FAINTEST_SHARE: Decibels = Decibels(-12.0);
const QUIETEST: Decibels = Decibels(-60.0);
/// It must also be this many degrees from the others. Beside a path that is all but straight it must be further, or an
/// arch that is built of two portals would have an echo.
const LEAST_DEGREES: f32 = 25.0;
const LEAST_DEGREES_FROM_STRAIGHT: f32 = 60.0;
const STRAIGHT: Decibels = Decibels(-1.0);
/// A wider arrival, such as that of a doorway which the listener stands in, has no direction of its own.
const WIDEST_SPREAD: f32 = 0.5;
/// Copies of one sound that are closer together than about 20 ms comb-filter, and fuse into one image between the
/// openings. At exactly 20 ms, every harmonic of a 50 Hz hum would add in phase.
const LEAST_SECONDS_APART: f32 = 0.02125;
const LONGEST_EXTRA_SECONDS: f32 = 0.25;

/// An arrival that comes later than the best path's.
#[derive(Clone, Copy)]
pub(crate) struct LateArrival {
    pub arrival: Arrival,
    pub seconds: f32,
}

/// A sound's dry level, shared between its openings.
#[derive(Clone, Copy)]
pub(crate) struct Openings {
    /// That of the best path, with every opening that is not heard on its own.
    pub main: Arrival,
    pub extras: [Option<LateArrival>; MAX_EXTRA_ARRIVALS],
}

impl Openings {
    /// `dry` is the merger of all the paths, which must be sorted loudest first. `arrival_of` gives a path's own
    /// arrival.
    pub fn of(dry: Arrival, paths: &[Path], best: &Path, arrival_of: impl Fn(&Path) -> Arrival, speed: f32) -> Self {
        let mut openings = Self { main: dry, extras: [None; MAX_EXTRA_ARRIVALS] };
        let leaders = leaders(paths, best, |path| arrival_of(path).gain >= (dry.gain + FAINTEST_SHARE).max(QUIETEST));
        if leaders.len() == 1 {
            return openings;
        }
        let nearest = |path: &Path| {
            let nearness = |&index: &usize| OrderedFloat(leaders[index].arrival.direction.dot(path.arrival.direction));
            (0..leaders.len()).max_by_key(nearness)
        };
        let group = |index| one_per_opening(paths).filter(move |path| nearest(path) == Some(index)).map(&arrival_of);
        let groups: ArrayVec<Arrival, { 1 + MAX_EXTRA_ARRIVALS }> =
            (0..leaders.len()).map(|index| merge(group(index)).unwrap_or_else(|| arrival_of(leaders[index]))).collect();
        // Together they keep the level that they had as one arrival.
        let trim = dry.gain - groups.iter().fold(Decibels::SILENT, |total, group| total.and(group.gain));
        let trimmed = |index: usize| Arrival { gain: groups[index].gain + trim, ..groups[index] };
        openings.main = trimmed(0);
        let mut before = 0.0;
        for (index, (extra, leader)) in openings.extras.iter_mut().zip(&leaders[1..]).enumerate() {
            let later = ((leader.distance() - best.distance()) / speed).min(LONGEST_EXTRA_SECONDS);
            before = later.max(before + LEAST_SECONDS_APART);
            *extra = Some(LateArrival { arrival: trimmed(1 + index), seconds: before });
        }
        openings
    }
}

/// The best path, and then, nearest first, the loudest paths that are loud enough and come from other directions.
fn leaders<'a>(
    paths: &'a [Path],
    best: &'a Path,
    is_loud: impl Fn(&Path) -> bool,
) -> ArrayVec<&'a Path, { 1 + MAX_EXTRA_ARRIVALS }> {
    let mut leaders = ArrayVec::from_iter([best]);
    for path in one_per_opening(paths).filter(|path| path.arrival.opening != best.arrival.opening) {
        let is_apart = |leader: &&Path| {
            let is_straight = leader.arrival.opening.is_some() && leader.bends.max(path.bends) > STRAIGHT;
            let least = if is_straight { LEAST_DEGREES_FROM_STRAIGHT } else { LEAST_DEGREES };
            leader.arrival.spread.max(path.arrival.spread) < WIDEST_SPREAD
                && leader.arrival.direction.dot(path.arrival.direction) < least.to_radians().cos()
        };
        if !leaders.is_full() && leaders.iter().all(is_apart) && is_loud(path) {
            leaders.push(path);
        }
    }
    leaders[1..].sort_unstable_by_key(|path| OrderedFloat(path.distance()));
    leaders
}
