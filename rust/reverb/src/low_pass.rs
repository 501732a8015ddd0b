//! A Butterworth low-pass whose cutoff can move freely.

use std::f32::consts::{PI, SQRT_2};

use crate::block::{DENORMAL_GUARD, within};

/// At this cutoff and above, the filter is practically flat over the audible range.
pub(crate) const OPEN_HERTZ: f32 = 22_000.0;

/// A state-variable filter for several channels.
#[derive(Clone, Copy)]
pub(crate) struct LowPass<const CHANNELS: usize> {
    band: [f32; CHANNELS],
    low: [f32; CHANNELS],
    warped: f32,
    feedback: f32,
}

impl<const CHANNELS: usize> LowPass<CHANNELS> {
    pub const EMPTY: Self = Self { band: [0.0; CHANNELS], low: [0.0; CHANNELS], warped: 0.0, feedback: 1.0 };

    pub fn tune(&mut self, hertz: f32, rate: f32) {
        self.warped = (PI * within(hertz / rate, 1e-4, 0.45)).tan();
        self.feedback = (1.0 + self.warped * (self.warped + SQRT_2)).recip();
    }

    pub fn process(&mut self, input: [f32; CHANNELS]) -> [f32; CHANNELS] {
        std::array::from_fn(|channel| {
            let (band_before, low_before) = (self.band[channel], self.low[channel]);
            let band = self.feedback * (band_before + self.warped * (input[channel] + DENORMAL_GUARD - low_before));
            let low = low_before + self.warped * band;
            (self.band[channel], self.low[channel]) =
                (2.0 * band - band_before + DENORMAL_GUARD, 2.0 * low - low_before);
            low
        })
    }
}
