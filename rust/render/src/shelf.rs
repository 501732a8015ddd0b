//! The high shelf that an `AudioStreamPlayer3D` uses as its distance filter.

use std::f64::consts::TAU;

use crate::block::{BLOCK, DENORMAL_GUARD, Stereo, within};

/// Godot makes its shelf no deeper than this.
const LEAST_GAIN: f32 = 0.001;
const MOST_GAIN: f32 = 10.0;

/// The setting of a high shelf.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HighShelf {
    /// The frequency, in hertz, at which it has half of its effect.
    pub cutoff: f32,
    /// The linear gain at the cutoff. Far above it, the gain is the square of this.
    pub gain: f32,
}

impl HighShelf {
    /// The weights of the last three inputs and the last two outputs. This is the shelf of Robert Bristow-Johnson's
    /// Audio EQ Cookbook, with a Q of 1.
    fn weights(self, rate: f32) -> [f64; 5] {
        let gain = f64::from(within(self.gain, LEAST_GAIN, MOST_GAIN));
        let (sin, cos) = (TAU * f64::from(within(self.cutoff / rate, 1e-5, 0.49))).sin_cos();
        let (sum, difference, damping) = (gain + 1.0, gain - 1.0, gain.sqrt() * sin);
        let weights = [
            gain * (sum + difference * cos + damping),
            -2.0 * gain * (difference + sum * cos),
            gain * (sum + difference * cos - damping),
            -2.0 * (difference - sum * cos),
            -(sum - difference * cos - damping),
        ];
        weights.map(|weight| weight / (sum - difference * cos + damping))
    }
}

#[derive(Default)]
pub(crate) struct ShelfFilter {
    /// The weights at the end of the last block. `None` before the first.
    weights: Option<[f64; 5]>,
    /// The last two inputs and the last two outputs of each channel.
    history: [[f64; 4]; 2],
}

impl ShelfFilter {
    /// Filters a block in place. A change of setting is spread over the block.
    pub fn process(&mut self, block: &mut Stereo, shelf: HighShelf, rate: f32) {
        let goal = shelf.weights(rate);
        let mut weights = self.weights.replace(goal).unwrap_or(goal);
        let steps: [f64; 5] = std::array::from_fn(|index| (goal[index] - weights[index]) / BLOCK as f64);
        let [left, right] = block;
        for (left, right) in left.iter_mut().zip(right) {
            weights.iter_mut().zip(steps).for_each(|(weight, step)| *weight += step);
            let [b0, b1, b2, a1, a2] = weights;
            for (sample, history) in [left, right].into_iter().zip(&mut self.history) {
                let (input, [x1, x2, y1, y2]) = (f64::from(*sample + DENORMAL_GUARD), *history);
                let output = (b0 * input + b1 * x1 + b2 * x2 + a2 * y2) + a1 * y1;
                (*sample, *history) = (output as f32, [input, x1, output, y1]);
            }
        }
    }
}
