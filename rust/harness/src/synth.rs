//! Synthesises noise that loops seamlessly.

use std::f32::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;

/// The sample rate of everything synthesised.
pub const RATE: f32 = 48_000.0;

/// Noise with an RMS of 1 and the given relative amplitude at each frequency. It is made by an inverse Fourier
/// transform, so it is periodic and loops without a click.
pub fn noise(seconds: f32, seed: u64, amplitude_at: impl Fn(f32) -> f32) -> Vec<f32> {
    let count = (seconds * RATE) as usize;
    let mut random = Pcg32::seed_from_u64(seed);
    let mut spectrum = vec![Complex::ZERO; count];
    for (bin, value) in spectrum.iter_mut().enumerate().take(count / 2).skip(1) {
        *value = Complex::from_polar(amplitude_at(bin as f32 / seconds), random.random_range(0.0..TAU));
    }
    FftPlanner::new().plan_fft_inverse(count).process(&mut spectrum);
    let rms = (spectrum.iter().map(|value| f64::from(value.re * value.re)).sum::<f64>() / count as f64).sqrt() as f32;
    spectrum.iter().map(|value| value.re / rms).collect()
}
