//! The one rule for who gets a voice when there are too few, and so who loses one.
//!
//! Point sounds, beds, the reverbs and the ray budget each offer their candidates to an [`Allocator`].

use std::cmp::Ordering;

use ordered_float::OrderedFloat;

use crate::units::Decibels;

/// A sound that has a voice counts as this much louder, so that two of nearly equal level do not keep trading it.
const HYSTERESIS: Decibels = Decibels(2.0);

/// The level that a sound competes with.
pub(super) fn with_hysteresis(level: Decibels, has_voice: bool) -> Decibels {
    if has_voice { level + HYSTERESIS } else { level }
}

/// A candidate's standing. The fields are compared in this order, and the higher wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    /// A candidate that is not needed, such as a paused sound, gets only what is left over.
    pub is_needed: bool,
    pub priority: i32,
    level: OrderedFloat<f32>,
}

impl Rank {
    pub fn new(priority: i32, level: Decibels) -> Self {
        Self { is_needed: true, priority, level: OrderedFloat(level.0) }
    }

    /// The same rank, but behind every needed candidate if `is_needed` is false.
    pub fn needed(self, is_needed: bool) -> Self {
        Self { is_needed, ..self }
    }

    pub fn level(&self) -> Decibels {
        Decibels(self.level.0)
    }
}

/// Picks the best few of many candidates. It keeps its buffer, so a steady tick does not allocate.
pub(super) struct Allocator<T> {
    candidates: Vec<(Rank, T)>,
}

impl<T> Default for Allocator<T> {
    fn default() -> Self {
        Self { candidates: Vec::new() }
    }
}

impl<T> Allocator<T> {
    /// Starts a round in which there will be at most `capacity` offers.
    pub fn begin(&mut self, capacity: usize) {
        self.candidates.clear();
        self.candidates.reserve(capacity);
    }

    pub fn offer(&mut self, rank: Rank, candidate: T) {
        self.candidates.push((rank, candidate));
    }

    /// Keeps the best `limit` candidates. `tie_break` orders those of equal rank, with the winner as `Less`.
    pub fn grant(&mut self, limit: usize, tie_break: impl Fn(&T, &T) -> Ordering) {
        let order = |a: &(Rank, T), b: &(Rank, T)| b.0.cmp(&a.0).then_with(|| tie_break(&a.1, &b.1));
        if self.candidates.len() > limit {
            self.candidates.select_nth_unstable_by(limit, order);
            self.candidates.truncate(limit);
        }
        self.candidates.sort_unstable_by(order);
    }

    /// The winners of the last round, best first.
    pub fn granted(&self) -> &[(Rank, T)] {
        &self.candidates
    }

    pub fn granted_mut(&mut self) -> &mut [(Rank, T)] {
        &mut self.candidates
    }
}
