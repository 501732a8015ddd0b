//! A Butterworth low-pass whose cutoff can move freely.

use std::f32::consts::{PI, SQRT_2};

use wide::f32x4;

use crate::block::{BLOCK, DENORMAL_GUARD, SILENT_STEREO, Stereo, within};

/// At this cutoff and above, the filter is practically flat over the audible range.
pub(crate) const OPEN_HERTZ: f32 = 22_000.0;
/// A change of cutoff is spread over a block in 2 to the power of this many steps.
const GLIDE_HALVINGS: usize = 3;

/// A state-variable filter for two stereo signals, which fill one vector. Each has its own cutoff.
#[derive(Clone, Copy, Default)]
pub(crate) struct LowPass {
    band: f32x4,
    low: f32x4,
    /// The tangent of each cutoff at the end of the last block. `None` before the first.
    warped: Option<f32x4>,
}

impl LowPass {
    pub fn process(&mut self, inputs: [&Stereo; 2], cutoffs: [f32; 2], rate: f32) -> [Stereo; 2] {
        let [first, second] = cutoffs.map(|hertz| (PI * within(hertz / rate, 1e-4, 0.45)).tan());
        let goal = f32x4::from_array([first, first, second, second]);
        let mut warped = self.warped.replace(goal).unwrap_or(goal);
        let glide = (0..GLIDE_HALVINGS).fold(goal / warped, |ratio, _| ratio.sqrt());

        let ([[a, b], [c, d]], mut outputs) = (inputs, [SILENT_STEREO; 2]);
        let (mut band, mut low) = (self.band, self.low);
        for start in (0..BLOCK).step_by(BLOCK >> GLIDE_HALVINGS) {
            warped *= glide;
            let scale = f32x4::splat(2.0) / (warped * (warped + SQRT_2) + 1.0);
            let (band_kept, cross, direct) = (scale - 1.0, scale * warped, scale * warped * warped);
            for frame in start..start + (BLOCK >> GLIDE_HALVINGS) {
                // The terms are grouped so that each sample waits for only three operations of the one before.
                let excess = f32x4::from_array([a[frame], b[frame], c[frame], d[frame]]) + DENORMAL_GUARD - low;
                let next_low = (low + cross * band) + direct * excess;
                band = (band_kept * band + DENORMAL_GUARD) + cross * excess;
                for (lane, sample) in ((low + next_low) * 0.5).to_array().into_iter().enumerate() {
                    outputs[lane / 2][lane % 2][frame] = sample;
                }
                low = next_low;
            }
        }
        (self.band, self.low) = (band, low);
        outputs
    }
}
