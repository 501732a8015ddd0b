//! Smooths one voice's sends to the reverbs.

use crate::settings::MAX_REVERBS;
use crate::units::{Decibels, Hertz};
use crate::voices::reverb_pool::{ReverbPool, VoiceMix};
use crate::voices::smoothing::approach;

/// A send that has faded below this linear gain is cut to zero.
const FADED: f32 = 1e-5;

pub(super) struct Sends {
    pub gains: [f32; MAX_REVERBS],
    pub cutoff: Hertz,
    /// The generation of each reverb that the gains were set for.
    generations: [u64; MAX_REVERBS],
}

impl Default for Sends {
    fn default() -> Self {
        Self { gains: [0.0; MAX_REVERBS], cutoff: Hertz::OPEN, generations: [0; MAX_REVERBS] }
    }
}

impl Sends {
    pub fn in_place(mix: &VoiceMix, gain: Decibels, reverbs: &ReverbPool) -> Self {
        let gains = mix.sends.map(|send| send * gain.amplitude());
        Self { gains, cutoff: mix.send_cutoff, generations: reverbs.generations() }
    }

    pub fn loudest(&self) -> f32 {
        self.gains.into_iter().fold(0.0, f32::max)
    }

    /// Whether none of the reverbs that it sends to has gone to another space.
    pub fn are_current(&self, reverbs: &ReverbPool) -> bool {
        let generations = self.generations.into_iter().zip(reverbs.generations());
        self.gains.iter().zip(generations).all(|(&gain, (then, now))| gain == 0.0 || then == now)
    }

    /// Jumps by a change of `volume`, and then moves `amount` of the way to the target at the play's `gain`. With no
    /// target, the sends fade out.
    pub fn advance(
        &mut self,
        target: Option<&VoiceMix>,
        gain: Decibels,
        volume: Decibels,
        amount: f32,
        reverbs: &ReverbPool,
    ) {
        let (before, volume) = (std::mem::replace(&mut self.generations, reverbs.generations()), volume.amplitude());
        let goals = target.map_or([0.0; MAX_REVERBS], |mix| {
            let gain = gain.amplitude();
            mix.sends.map(|send| send * gain)
        });
        for (index, (gain, goal)) in self.gains.iter_mut().zip(goals).enumerate() {
            let kept =
                if before[index] == self.generations[index] { (*gain * volume).min(gain.max(goal)) } else { 0.0 };
            *gain = if kept.max(goal) < FADED { goal } else { approach(kept, goal, amount) };
        }
        if let Some(mix) = target {
            let is_settled = (self.cutoff.0 / mix.send_cutoff.0 - 1.0).abs() < 1e-3;
            self.cutoff = if is_settled { mix.send_cutoff } else { self.cutoff.lerp(mix.send_cutoff, amount) };
        }
    }
}
