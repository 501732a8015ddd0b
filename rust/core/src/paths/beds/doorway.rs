//! Blends what is heard on the two sides of a doorway.
//!
//! Sound that reaches one side is heard on the other from the doorway itself. Those are the same
//! sound, so they become one arrival, which one voice carries all the way through.

use crate::paths::arrival::{Arrival, scale_to, total};
use crate::scene::PortalId;
use crate::units::Decibels;

/// Blends the two sides in place: `arrivals[start..middle]` is the first and the rest the second,
/// which has the given weight.
pub(super) fn blend(arrivals: &mut Vec<Arrival>, start: usize, middle: usize, doorway: PortalId, weight: f32) {
    let (first, second) = arrivals[start..].split_at_mut(middle - start);
    let level = match (total(first), total(second)) {
        _ if first.is_empty() && second.is_empty() => return,
        // Blending in dB towards silence would drop out at the first step.
        (near, _) if second.is_empty() => near + Decibels::from_amplitude(1.0 - weight),
        (_, far) if first.is_empty() => far + Decibels::from_amplitude(weight),
        (near, far) => Decibels(near.0 + (far.0 - near.0) * weight),
    };
    scale_to(first, Decibels::from_power(1.0 - weight));
    scale_to(second, Decibels::from_power(weight));
    pass_through(first, second, doorway, weight);
    pass_through(second, first, doorway, 1.0 - weight);

    arrivals.extract_if(start.., |arrival| arrival.gain == MERGED).for_each(drop);
    scale_to(&mut arrivals[start..], level);
}

/// Marks an arrival whose power another has taken.
const MERGED: Decibels = Decibels(f32::NEG_INFINITY);

/// Moves the arrivals of one side, by `amount`, towards the single arrival that they become `beyond` the doorway.
fn pass_through(side: &mut [Arrival], beyond: &mut [Arrival], doorway: PortalId, amount: f32) {
    let Some(passed) = beyond.iter_mut().find(|arrival| arrival.opening == Some(doorway)) else { return };
    let mut loudest: Option<&mut Arrival> = None;
    for arrival in side.iter_mut().filter(|arrival| arrival.opening != Some(doorway)) {
        arrival.aim_towards(passed, amount);
        arrival.cutoff = arrival.cutoff.lerp(passed.cutoff, amount);
        if loudest.as_ref().is_none_or(|loudest| arrival.gain > loudest.gain) {
            loudest = Some(arrival);
        }
    }
    if let Some(loudest) = loudest {
        loudest.gain = Decibels::from_power(loudest.gain.power() + passed.gain.power());
        passed.gain = MERGED;
    }
}
