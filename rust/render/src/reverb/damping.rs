//! The shelf filter that gives one delay line separate decay times for bass and treble.

use std::f32::consts::PI;

/// The centre frequencies of the bass and treble bands.
const BANDS_HERTZ: [f32; 2] = [354.0, 2828.0];
/// The shelf's corner frequency, unless a fast treble decay needs a lower one.
const CORNER_HERTZ: f32 = 2200.0;
/// The largest ratio of power between the bands that a one-pole shelf can achieve.
const STEEPEST: f32 = 24.0;
/// Outside the two bands, no decay time exceeds that of the nearer band divided by this.
const OVERSHOOT: f32 = 0.85;

/// `high * x + (low - high) * lowpass(x)`.
#[derive(Clone, Copy, Default)]
pub(super) struct Shelf {
    pub low: f32,
    pub high: f32,
    /// The coefficient of the one-pole low-pass.
    pub pole: f32,
}

impl Shelf {
    /// The shelf that leaves these shares of the power in the two bands.
    pub fn fitted([bass, treble]: [f32; 2], rate: f32) -> Self {
        let warped = |hertz: f32| (PI * (hertz / rate).min(0.45)).tan();
        let treble = treble.max(bass / STEEPEST);
        let [at_bass, at_treble] = BANDS_HERTZ.map(|hertz| warped(hertz).powi(2));
        // A shelf's power is (low² + high² x) / (1 + x), where x is the square of the frequency over the corner's.
        let bare_pole = (treble * at_treble - bass * at_bass) / (bass - treble);
        let default = warped(CORNER_HERTZ).powi(2);
        let corner = if treble < bass { default.min(bare_pole.max(1e-9)) } else { default };
        let [x_bass, x_treble] = [at_bass / corner, at_treble / corner];
        let high = (treble * (1.0 + x_treble) - bass * (1.0 + x_bass)) / (x_treble - x_bass);
        let high = high.clamp(0.0, treble.powf(OVERSHOOT));
        let low = (bass * (1.0 + x_bass) - high * x_bass).clamp(0.0, bass.powf(OVERSHOOT));
        Self { low: low.sqrt(), high: high.sqrt(), pole: corner.sqrt() / (1.0 + corner.sqrt()) }
    }
}
