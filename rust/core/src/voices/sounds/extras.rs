//! Smooths the further openings that one voice is heard from.

use glam::Mat3;

use crate::paths::Arrival;
use crate::scene::PortalId;
use crate::solver::{LateArrival, MAX_EXTRA_ARRIVALS};
use crate::units::Decibels;
use crate::voices::ExtraArrival;
use crate::voices::smoothing::approach;

/// An opening that is no longer wanted is dropped once it has faded to this linear gain.
const FADED: f32 = 1e-4;

type Targets = [Option<LateArrival>; MAX_EXTRA_ARRIVALS];

#[derive(Clone, Copy)]
struct Extra {
    opening: Option<PortalId>,
    now: ExtraArrival,
}

impl Extra {
    /// One that has reached its target, for a play with this gain of its own.
    fn at(&LateArrival { arrival, seconds }: &LateArrival, play_gain: Decibels) -> Self {
        let Arrival { opening, gain, cutoff, .. } = arrival;
        let (gain, focus) = ((gain + play_gain).amplitude(), arrival.focus());
        Self { opening, now: ExtraArrival { gain, cutoff, focus, delay: seconds } }
    }
}

/// Each opening keeps its place for as long as it is heard, so that it never sweeps round to become another.
#[derive(Default)]
pub(super) struct Extras([Option<Extra>; MAX_EXTRA_ARRIVALS]);

impl Extras {
    pub fn in_place(targets: &Targets, play_gain: Decibels) -> Self {
        Self(targets.map(|target| Some(Extra::at(&target?, play_gain))))
    }

    pub fn loudest(&self) -> f32 {
        self.0.iter().flatten().map(|extra| extra.now.gain).fold(0.0, f32::max)
    }

    /// Turns every direction, when the voice passes to another listener.
    pub fn turn(&mut self, turn: Mat3) {
        self.0.iter_mut().flatten().for_each(|extra| extra.now.focus = turn * extra.now.focus);
    }

    /// Jumps by a change of `volume`, and then moves `amount` of the way to the targets.
    pub fn advance(&mut self, targets: &Targets, play_gain: Decibels, volume: Decibels, amount: f32) {
        let mut goals = Self::in_place(targets, play_gain).0;
        for place in &mut self.0 {
            let Some(Extra { opening, now }) = place else { continue };
            let wanted = goals.iter_mut().find_map(|goal| goal.take_if(|goal| goal.opening == *opening));
            let goal = wanted.map_or(ExtraArrival { gain: 0.0, ..*now }, |wanted| wanted.now);
            let gain = approach((now.gain * volume.amplitude()).min(now.gain.max(goal.gain)), goal.gain, amount);
            let is_settled = (now.cutoff.0 / goal.cutoff.0 - 1.0).abs().max(now.focus.distance(goal.focus)) < 1e-3;
            *now = if is_settled {
                ExtraArrival { gain, ..goal }
            } else {
                let (cutoff, focus) = (now.cutoff.lerp(goal.cutoff, amount), now.focus.lerp(goal.focus, amount));
                ExtraArrival { gain, cutoff, focus, delay: goal.delay }
            };
            place.take_if(|_| wanted.is_none() && gain < FADED);
        }
        for (place, new) in self.0.iter_mut().filter(|place| place.is_none()).zip(goals.into_iter().flatten()) {
            *place = Some(Extra { now: ExtraArrival { gain: 0.0, ..new.now }, ..new });
        }
    }

    /// The arrivals, with their gains scaled.
    pub fn params(&self, scale: f32) -> [Option<ExtraArrival>; MAX_EXTRA_ARRIVALS] {
        self.0.map(|extra| extra.map(|Extra { now, .. }| ExtraArrival { gain: now.gain * scale, ..now }))
    }
}
