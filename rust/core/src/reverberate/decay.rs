//! How long a sound takes to die away, when rooms go on feeding each other after it has stopped.

use std::ops::Range;

use super::field::Field;
use super::formula::SIXTY_DB;
use crate::scene::Slot;

/// The time is taken between these shares of the steady power, which are 5 and 25 dB down.
const MARKS: [f32; 2] = [0.316_228, 0.003_162];
const FIRST_STEP_SECONDS: f32 = 0.004;
const GROWTH: f32 = 1.1;
/// These reach 30 s.
const MOST_STEPS: usize = 70;

#[derive(Clone, Default)]
struct State {
    /// Its own decay, in lifetimes a second.
    rate: f32,
    /// Its places in [`Decays::links`].
    links: Range<usize>,
    /// The room's power over its loss, now and as predicted for the end of the step.
    level: f32,
    predicted: f32,
    /// What its neighbours would hold it at, at the start of the step.
    held_at: f32,
    /// How far it follows a change in that during the step.
    caught_up: f32,
    steady: f32,
    /// When it passed each of the marks, and how many it has passed.
    times: [f32; 2],
    passed: usize,
}

/// Each room's time, for a sound in it that is heard at the field's root, or the reverse.
#[derive(Default)]
pub(crate) struct Decays {
    rooms: Vec<State>,
    /// Each room's neighbours, with the share of their level that they hold it at.
    links: Vec<(Slot, f32)>,
}

impl Decays {
    /// Steps the balance on from its steady state, by Heun's method with each room's own decay solved apart.
    pub fn follow(&mut self, field: &Field) {
        self.start_from(field);
        let (mut time, mut step) = (0.0, FIRST_STEP_SECONDS);
        for _ in 0..MOST_STEPS {
            for &zone in &field.reached {
                let held_at = self.held_at(zone, |state| state.level);
                let state = &mut self.rooms[zone];
                let (left, mean) = exponential_decay(state.rate * step);
                (state.held_at, state.caught_up) = (held_at, 1.0 - mean);
                state.predicted = held_at + (state.level - held_at) * left;
            }
            let mut is_over = true;
            for &zone in &field.reached {
                let later = self.held_at(zone, |state| state.predicted);
                let state = &mut self.rooms[zone];
                let level = (state.predicted + (later - state.held_at) * state.caught_up).max(0.0);
                while let Some(mark) = MARKS.get(state.passed).map(|mark| mark * state.steady).filter(|&it| level < it)
                {
                    let share = (state.level / mark).ln() / (state.level / level.max(f32::MIN_POSITIVE)).ln();
                    state.times[state.passed] = time + step * share;
                    state.passed += 1;
                }
                state.level = level;
                is_over &= state.passed == MARKS.len() || state.steady == 0.0;
            }
            if is_over {
                break;
            }
            (time, step) = (time + step, step * GROWTH);
        }
    }

    fn start_from(&mut self, field: &Field) {
        self.rooms.resize(field.cells.len(), State::default());
        self.links.clear();
        self.links.reserve(field.edges.capacity());
        for (zone, room) in field.reached.iter().filter_map(|&zone| Some((zone, field.room(zone)?))) {
            let (cell, start) = (&field.cells[zone], self.links.len());
            let reached = field.edges[cell.edges.clone()].iter().filter(|edge| field.room(edge.neighbour).is_some());
            self.links.extend(reached.map(|edge| (edge.neighbour, edge.area / room.loss)));
            let level = if room.is_outdoors { 0.0 } else { cell.heard() / room.loss };
            let (rate, links) = (SIXTY_DB / room.profile.decay, start..self.links.len());
            self.rooms[zone] = State { rate, links, level, steady: level, ..State::default() };
        }
    }

    fn held_at(&self, zone: Slot, level: impl Fn(&State) -> f32) -> f32 {
        let links = self.links[self.rooms[zone].links.clone()].iter();
        links.map(|&(neighbour, share)| share * level(&self.rooms[neighbour])).sum()
    }

    /// The seconds to fall 60 dB.
    pub fn of(&self, zone: Slot) -> Option<f32> {
        let [from, to] = self.rooms.get(zone).filter(|state| state.passed == MARKS.len())?.times;
        Some(3.0 * (to - from))
    }
}

/// What is left after so many lifetimes, and the mean on the way. A series in the denominator is far quicker than
/// `exp`, loses no digits in a short step, and still ends at nothing in a long one.
fn exponential_decay(lifetimes: f32) -> (f32, f32) {
    let x = lifetimes.min(1e4);
    let series = 1.0 + x * (1.0 / 2.0 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0)))));
    let left = (1.0 + x * series).recip();
    (left, series * left)
}
