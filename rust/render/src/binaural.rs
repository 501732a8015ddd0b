//! Places one sound round a head: a short delay and a filter for each ear.

use glam::Vec3;
use wide::f32x8;

use crate::block::{
    BLOCK, Channel, DENORMAL_GUARD, LANE_NUMBERS, LANES, Ramp, SILENT_STEREO, Stereo, add, dot, vector_at,
};
use crate::head::{EarFilters, HeadFilters, LONGEST_ITD_SECONDS, MOST_TAPS};

/// The frames that are kept for the ears' delays, which is enough at 192 kHz.
const DELAY_HISTORY: usize = 208;
/// The interpolator reads this many frames to each side of the delayed one.
const DELAY_MARGIN: f32 = 4.0;
/// A filter that is changing takes a step after this many vectors.
const VECTORS_PER_STEP: usize = 4;
const STEP_FRAMES: usize = VECTORS_PER_STEP * LANES;
/// A stereo sound is narrowed towards mono as it becomes a point, but not below this width, or one whose sides are in
/// opposite phase would vanish.
const NARROWEST: f32 = 0.25;
/// The most gain that makes up for the power that narrowing has cancelled.
const MOST_MAKEUP: f32 = 2.0;
/// The share of the running powers that each block keeps, for a memory of about a third of a second.
const POWER_KEPT: f32 = 0.97;

#[derive(Clone, Copy)]
struct Ear {
    before_delay: [f32; DELAY_HISTORY],
    before_filter: [f32; MOST_TAPS],
}

/// What the last block ended with.
#[derive(Clone, Copy)]
struct Settled {
    filters: EarFilters,
    /// The gain of each channel into its own ear, and into the other.
    narrowing: [f32; 2],
}

pub(crate) struct Binaural {
    ears: [Ear; 2],
    /// `None` before the first block, which starts in place.
    last: Option<Settled>,
    /// The running powers of the channels' sum and of their difference.
    mid_power: f32,
    side_power: f32,
}

impl Binaural {
    pub const EMPTY: Self = Self {
        ears: [Ear { before_delay: [0.0; DELAY_HISTORY], before_filter: [0.0; MOST_TAPS] }; 2],
        last: None,
        mid_power: 0.0,
        side_power: 0.0,
    };

    /// Returns a block as it reaches the ears from `focus`, whose length is 1 for a point and 0 for all round.
    pub fn process(&mut self, input: &Stereo, focus: Vec3, head: &HeadFilters, rate: f32) -> Stereo {
        let now = Settled { filters: head.towards(focus), narrowing: self.narrowing(input, focus.length()) };
        let before = self.last.replace(now).unwrap_or(now);
        let [own, other] = [0, 1].map(|part| Ramp { from: before.narrowing[part], to: now.narrowing[part] });
        let mut output = SILENT_STEREO;
        for (side, (ear, output)) in self.ears.iter_mut().zip(&mut output).enumerate() {
            let mut narrowed = [0.0; BLOCK];
            add(&mut narrowed, &input[side], own);
            add(&mut narrowed, &input[1 - side], other);
            // Each ear takes half of the time difference, round a delay that they share.
            let sign = if side == 0 { -1.0 } else { 1.0 };
            let frames = |itd: f32| (LONGEST_ITD_SECONDS + sign * itd) / 2.0 * rate + DELAY_MARGIN;
            let delayed = ear.delay(&narrowed, Ramp { from: before.filters.itd, to: now.filters.itd }.map(frames));
            let taps = [&before, &now].map(|settled| &settled.filters.taps[side][..head.length]);
            ear.filter(&delayed, taps, output);
        }
        output
    }

    fn narrowing(&mut self, [left, right]: &Stereo, focus: f32) -> [f32; 2] {
        let (apart, shared) = (dot(left, left) + dot(right, right), 2.0 * dot(left, right));
        self.mid_power = POWER_KEPT * self.mid_power + (apart + shared).max(DENORMAL_GUARD);
        self.side_power = POWER_KEPT * self.side_power + (apart - shared).max(DENORMAL_GUARD);
        let width = (1.0 - focus).max(NARROWEST * NARROWEST).sqrt();
        let makeup = ((self.mid_power + self.side_power) / (self.mid_power + width * width * self.side_power)).sqrt();
        [1.0 + width, 1.0 - width].map(|share| makeup.min(MOST_MAKEUP) * share / 2.0)
    }
}

impl Ear {
    /// Delays a block by a number of frames that ramps, with cubic interpolation.
    fn delay(&mut self, input: &Channel, frames: Ramp) -> Channel {
        let (mut joined, mut output) = ([0.0; DELAY_HISTORY + BLOCK], [0.0; BLOCK]);
        joined[..DELAY_HISTORY].copy_from_slice(&self.before_delay);
        joined[DELAY_HISTORY..].copy_from_slice(input);
        self.before_delay.copy_from_slice(&joined[BLOCK..]);

        let frames = frames.map(|frames| frames.clamp(DELAY_MARGIN, DELAY_HISTORY as f32 - DELAY_MARGIN));
        let step = (frames.to - frames.from) / BLOCK as f32;
        for (index, output) in output.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let start = frames.from + step * (index * LANES) as f32;
            // A whole vector shares its four neighbours, so a fraction may run a little outside 0 to 1.
            let whole = (start + step * (LANES / 2) as f32) as i32;
            let fraction = LANE_NUMBERS * step + (start - whole as f32);
            let oldest = &joined[DELAY_HISTORY + index * LANES - whole as usize - 2..][..LANES + 3];
            let [d, c, b, a] = [0, 1, 2, 3].map(|offset| vector_at(oldest, offset));
            let (curve, twist) = ((a + c) * 0.5 - b, (d - a) * (1.0 / 6.0) + (b - c) * 0.5);
            *output = (((twist * fraction + curve) * fraction + (c - b - curve - twist)) * fraction + b).to_array();
        }
        output
    }

    /// Convolves a block with a filter that moves from the first set of taps to the second.
    fn filter(&mut self, input: &Channel, [from, to]: [&[f32]; 2], output: &mut Channel) {
        let mut joined = [0.0; MOST_TAPS + BLOCK];
        joined[..MOST_TAPS].copy_from_slice(&self.before_filter);
        joined[MOST_TAPS..].copy_from_slice(input);
        self.before_filter.copy_from_slice(&joined[BLOCK..]);

        let mut taps = [0.0; MOST_TAPS];
        for (index, output) in output.as_chunks_mut::<STEP_FRAMES>().0.iter_mut().enumerate() {
            let share = (index + 1) as f32 / (BLOCK / STEP_FRAMES) as f32;
            taps.iter_mut().zip(from.iter().zip(to)).for_each(|(tap, (from, to))| *tap = from + (to - from) * share);
            let mut sums = [f32x8::ZERO; VECTORS_PER_STEP];
            let windows = joined[..MOST_TAPS + (index + 1) * STEP_FRAMES].windows(STEP_FRAMES).rev();
            for (&tap, window) in taps[..to.len()].iter().zip(windows) {
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum += vector_at(window, vector * LANES) * tap;
                }
            }
            output.copy_from_slice(sums.map(f32x8::to_array).as_flattened());
        }
    }
}
