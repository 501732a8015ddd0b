//! The one form in which any sound reaches the listener.

use glam::Vec3;
use ordered_float::OrderedFloat;

use crate::scene::{PortalId, Presence};
use crate::units::{Decibels, Hertz};

/// Identifies an arrival from tick to tick, by the opening that it comes from, if any.
pub(crate) type ArrivalKey = Option<PortalId>;

/// Sound reaching the listener from one opening, or from all round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrival {
    /// The opening that it is heard from. `None` in the sound's own zone.
    pub opening: ArrivalKey,
    /// A unit vector from the listener towards the sound.
    pub direction: Vec3,
    /// From 0 (a point) to 1 (all round).
    pub spread: f32,
    /// The length of the path in metres. For a bed it is measured from the edge of the bed's zone.
    pub length: f32,
    /// Every gain and loss on the way.
    pub gain: Decibels,
    /// The low-pass cutoff.
    pub cutoff: Hertz,
    /// The start and end of the portals of a bed's best path, in the list that [`super::BedPaths`] keeps.
    pub(crate) portals: [usize; 2],
}

impl Arrival {
    /// A bed as it is heard in its own zone: from all round, with no loss.
    pub(crate) const ALL_ROUND: Self = Self {
        opening: None,
        direction: Vec3::NEG_Z,
        spread: 1.0,
        length: 0.0,
        gain: Decibels::UNITY,
        cutoff: Hertz::OPEN,
        portals: [0; 2],
    };

    /// Sound that fills an overlay, as it is heard at some point.
    pub(crate) fn of_overlay(Presence { power, focus, .. }: Presence) -> Self {
        let mut arrival = Self { gain: Decibels::from_power(power).max(Decibels::SILENT), ..Self::ALL_ROUND };
        arrival.set_focus(focus);
        arrival
    }

    /// The direction, shortened by the spread: its length is 1 for a point and 0 for all round.
    pub(crate) fn focus(&self) -> Vec3 {
        self.direction * (1.0 - self.spread)
    }

    pub(crate) fn set_focus(&mut self, focus: Vec3) {
        (self.direction, self.spread) = (focus.normalize_or(self.direction), (1.0 - focus.length()).clamp(0.0, 1.0));
    }

    /// Moves the direction `amount` of the way to another's. The more they disagree, the wider the spread becomes.
    pub(crate) fn aim_towards(&mut self, other: &Self, amount: f32) {
        self.set_focus(self.focus().lerp(other.focus(), amount));
    }

    /// Adds another arrival's power to this one. The cutoffs are averaged linearly, which preserves the energy of
    /// broadband noise.
    pub(crate) fn absorb(&mut self, other: &Self) {
        let power = self.gain.power() + other.gain.power();
        let share = other.gain.power() / power.max(f32::MIN_POSITIVE);
        self.aim_towards(other, share);
        self.cutoff.0 += (other.cutoff.0 - self.cutoff.0) * share;
        self.gain = Decibels::from_power(power);
    }
}

/// The level of arrivals added as powers.
pub(crate) fn total(arrivals: &[Arrival]) -> Decibels {
    Decibels::from_power(arrivals.iter().map(|arrival| f64::from(arrival.gain.power())).sum::<f64>() as f32)
}

/// Brings arrivals to a total level, keeping their proportions.
pub(super) fn scale_to(arrivals: &mut [Arrival], level: Decibels) {
    let correction = level - total(arrivals);
    arrivals.iter_mut().for_each(|arrival| arrival.gain = arrival.gain + correction);
}

/// Merges each arrival after the first `count` into the kept one nearest to it in direction, so
/// that a limit on voices changes direction and not loudness.
pub(crate) fn fold(arrivals: &mut [Arrival], count: usize) -> &[Arrival] {
    let (kept, dropped) = arrivals.split_at_mut(count.min(arrivals.len()));
    for arrival in dropped {
        let nearness = |other: &Arrival| other.direction.dot(arrival.direction);
        if let Some(nearest) = kept.iter_mut().max_by_key(|it| OrderedFloat(nearness(it))) {
            nearest.absorb(arrival);
        }
    }
    kept
}
