//! How long a sound takes to die away, when rooms go on feeding each other after it has stopped.

use std::ops::Range;

use glam::Vec4;

use super::balance::EnergyBalance;
use super::formula::SIXTY_DB;
use crate::slots::Slot;

/// The decay is timed between these two shares of the steady power, which are 5 and 25 dB down.
const MARKS: [f32; 2] = [0.316_228, 0.003_162];
const FIRST_STEP_SECONDS: f32 = 0.004;
const GROWTH: f32 = 1.1;
/// With steps that grow by `GROWTH`, this many reach 30 s.
const MAX_STEPS: usize = 70;

/// Rooms are stepped four at a time, in SIMD lanes.
const LANES: usize = 4;

/// The state of four rooms.
#[derive(Default)]
struct RoomLanes {
    /// Each room's own decay rate, in time constants per second.
    rate: Vec4,
    /// Each room's level in the steady state: its power over its loss.
    steady: Vec4,
    /// The level at which each room passes its next mark, or 0 if it has passed both.
    mark: Vec4,
    /// The level that each room's neighbours would hold it at, at the start of the step.
    held_at: Vec4,
    /// The share of a change in `held_at` that each room follows during the step.
    caught_up: Vec4,
    /// Their range of [`Decays::couplings`].
    couplings: Range<usize>,
}

/// One neighbour for each of four rooms, and the share of that neighbour's level which flows into the room.
#[derive(Clone, Copy, Default)]
struct Coupling {
    places: [u32; LANES],
    shares: Vec4,
}

/// When a room passed each of the marks, and how many it has passed.
#[derive(Clone, Copy, Default)]
struct MarkTimes {
    times: [f32; 2],
    passed: usize,
}

/// The decay time of each room as heard at the root of an energy balance, with the coupling between rooms.
#[derive(Default)]
pub(crate) struct Decays {
    /// Each zone's index among those that the balance has reached. The other lists use these indexes.
    places: Vec<u32>,
    groups: Vec<RoomLanes>,
    couplings: Vec<Coupling>,
    /// The levels now, and as predicted for the end of the step.
    levels: Vec<[f32; LANES]>,
    predicted: Vec<[f32; LANES]>,
    mark_times: Vec<MarkTimes>,
}

impl Decays {
    /// Simulates the decay from the steady state, by Heun's method with each room's own exponential solved exactly.
    pub fn follow(&mut self, balance: &EnergyBalance) {
        self.start_from(balance);
        let (mut time, mut step) = (0.0, FIRST_STEP_SECONDS);
        for _ in 0..MAX_STEPS {
            if self.groups.iter().all(|group| group.mark == Vec4::ZERO) {
                break;
            }
            self.predict(step);
            self.correct(time, step);
            (time, step) = (time + step, step * GROWTH);
        }
    }

    fn predict(&mut self, step: f32) {
        let rooms = self.groups.iter_mut().zip(&self.levels).zip(&mut self.predicted);
        for ((group, &level), predicted) in rooms {
            let (left, mean) = exponential_decay(group.rate * step);
            (group.held_at, group.caught_up) =
                (held_at(&self.couplings[group.couplings.clone()], &self.levels), 1.0 - mean);
            *predicted = (group.held_at + (Vec4::from(level) - group.held_at) * left).into();
        }
    }

    fn correct(&mut self, time: f32, step: f32) {
        for (index, group) in self.groups.iter_mut().enumerate() {
            let change = held_at(&self.couplings[group.couplings.clone()], &self.predicted) - group.held_at;
            let after = (Vec4::from(self.predicted[index]) + change * group.caught_up).max(Vec4::ZERO);
            let before = std::mem::replace(&mut self.levels[index], after.into());
            while let lane @ 0..LANES = after.cmplt(group.mark).bitmask().trailing_zeros() as usize {
                let (MarkTimes { times, passed }, before) = (&mut self.mark_times[index * LANES + lane], before[lane]);
                let share = (before / group.mark[lane]).ln() / (before / after[lane].max(f32::MIN_POSITIVE)).ln();
                times[*passed] = time + step * share;
                *passed += 1;
                group.mark[lane] = MARKS.get(*passed).map_or(0.0, |mark| mark * group.steady[lane]);
            }
        }
    }

    fn start_from(&mut self, balance: &EnergyBalance) {
        let (zones, groups) = (balance.entries.len(), balance.entries.len().div_ceil(LANES));
        self.places.resize(zones, 0);
        balance.reached.iter().zip(0..).for_each(|(&zone, place)| self.places[zone] = place);
        empty_for(&mut self.groups, groups);
        empty_for(&mut self.couplings, balance.edges.capacity());
        empty_for(&mut self.levels, groups);
        empty_for(&mut self.predicted, groups);
        empty_for(&mut self.mark_times, zones);
        self.mark_times.resize(balance.reached.len(), MarkTimes::default());
        balance.reached.chunks(LANES).for_each(|zones| self.add_group(balance, zones));
        self.predicted.clone_from(&self.levels);
    }

    fn add_group(&mut self, balance: &EnergyBalance, zones: &[Slot]) {
        let (mut group, start) = (RoomLanes::default(), self.couplings.len());
        for (lane, &zone) in zones.iter().enumerate() {
            let (entry, Some(room)) = (&balance.entries[zone], balance.room(zone)) else { continue };
            let reached =
                balance.edges[entry.edges.clone()].iter().filter(|edge| balance.room(edge.neighbour).is_some());
            for (index, edge) in (start..).zip(reached) {
                self.couplings.resize(self.couplings.len().max(index + 1), Coupling::default());
                let Coupling { places, shares } = &mut self.couplings[index];
                (places[lane], shares[lane]) =
                    (self.places[edge.neighbour], edge.area * balance.gain_beyond(edge) / room.loss);
            }
            group.rate[lane] = SIXTY_DB / room.profile.decay;
            group.steady[lane] = if room.is_outdoors { 0.0 } else { entry.heard() / room.loss };
        }
        self.levels.push(group.steady.into());
        self.groups.push(RoomLanes { mark: MARKS[0] * group.steady, couplings: start..self.couplings.len(), ..group });
    }

    /// The seconds to fall 60 dB, for a zone that the balance has reached.
    pub fn of(&self, zone: Slot) -> Option<f32> {
        let marks = self.mark_times.get(*self.places.get(zone)? as usize)?;
        (marks.passed == MARKS.len()).then(|| 3.0 * (marks.times[1] - marks.times[0]))
    }
}

/// Clears a list and reserves space for the whole level, so that nothing is allocated when the root moves.
fn empty_for<T>(list: &mut Vec<T>, most: usize) {
    list.clear();
    list.reserve(most);
}

fn held_at(couplings: &[Coupling], levels: &[[f32; LANES]]) -> Vec4 {
    let levels = levels.as_flattened();
    couplings
        .iter()
        .map(|coupling| coupling.shares * Vec4::from(coupling.places.map(|place| levels[place as usize])))
        .sum()
}

/// Returns `exp(-x)` for `x` time constants, and its mean over that time. A series in the denominator is far quicker
/// than `exp`, loses no digits in a short step, and still tends to zero in a long one.
fn exponential_decay(lifetimes: Vec4) -> (Vec4, Vec4) {
    let x = lifetimes.min(Vec4::splat(1e4));
    let series = 1.0 + x * (1.0 / 2.0 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0)))));
    let left = (1.0 + x * series).recip();
    (left, series * left)
}
