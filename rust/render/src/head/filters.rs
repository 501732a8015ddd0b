//! Short minimum-phase filters that imitate an [`Hrtf`] at one mix rate.

use std::f32::consts::{FRAC_1_SQRT_2, LN_10, PI, TAU};

use glam::Vec3;
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use super::grid::{BANDS, around, band_of};
use super::hrtf::Hrtf;

/// At 48 kHz, this many taps are within a third of a decibel of the measured head. Higher rates get twice as many.
const USUAL_TAPS: usize = 32;
const HIGHEST_USUAL_RATE: f32 = 50_000.0;
pub(crate) const MOST_TAPS: usize = 2 * USUAL_TAPS;
/// The filters are designed at this many times their length, and then cut short with a fade over their last quarter.
const DESIGN_FACTOR: usize = 8;
/// No human head has a greater time difference.
pub(crate) const LONGEST_ITD_SECONDS: f32 = 0.001;
/// The frequencies at which the filters' own time difference is measured.
const ITD_HERTZ: [f32; 4] = [300.0, 600.0, 900.0, 1200.0];

/// The filters of both ears for one direction.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct EarFilters {
    pub taps: [[f32; MOST_TAPS]; 2],
    /// How many seconds the right ear must be delayed by, more than the left.
    pub itd: f32,
}

impl EarFilters {
    /// A sound with no direction. It is as loud as a centred sound on speakers, and as the mean of all directions.
    pub const ALL_ROUND: Self = {
        let mut taps = [0.0; MOST_TAPS];
        taps[0] = FRAC_1_SQRT_2;
        Self { taps: [taps; 2], itd: 0.0 }
    };

    fn add(&mut self, other: &Self, weight: f32) {
        let taps = self.taps.as_flattened_mut().iter_mut().zip(other.taps.as_flattened());
        taps.for_each(|(sum, tap)| *sum += weight * tap);
        self.itd += weight * other.itd;
    }
}

pub(crate) struct HeadFilters {
    /// How many of each filter's taps are used.
    pub length: usize,
    /// One for each point of the grid.
    points: Vec<EarFilters>,
}

impl HeadFilters {
    pub fn new(hrtf: &Hrtf, rate: f32) -> Self {
        let length = if rate <= HIGHEST_USUAL_RATE { USUAL_TAPS } else { MOST_TAPS };
        let fft = FftPlanner::new().plan_fft_forward(DESIGN_FACTOR * length);
        let points = hrtf.responses.iter().map(|response| {
            let taps = response.levels.each_ref().map(|levels| minimum_phase(levels, rate, &*fft));
            let itd = (response.itd - own_itd(&taps, rate)).clamp(-LONGEST_ITD_SECONDS, LONGEST_ITD_SECONDS);
            EarFilters { taps, itd }
        });
        Self { length, points: points.collect() }
    }

    /// The filters for a direction. A vector shorter than 1 blends them with [`EarFilters::ALL_ROUND`].
    pub fn towards(&self, focus: Vec3) -> EarFilters {
        let (amount, mut filters) = (focus.length().min(1.0), EarFilters { taps: [[0.0; MOST_TAPS]; 2], itd: 0.0 });
        filters.add(&EarFilters::ALL_ROUND, 1.0 - amount);
        for (point, weight) in around(focus.normalize_or(Vec3::NEG_Z)) {
            filters.add(&self.points[point], amount * weight);
        }
        filters
    }
}

/// The filter with these levels that has the least delay. It is found by folding the cepstrum onto positive time.
fn minimum_phase(levels: &[f32; BANDS], rate: f32, fft: &dyn Fft<f32>) -> [f32; MOST_TAPS] {
    let (size, length) = (fft.len(), fft.len() / DESIGN_FACTOR);
    let log_gain = |bin: usize| {
        let band = band_of(bin.min(size - bin) as f32 * rate / size as f32).clamp(0.0, (BANDS - 1) as f32);
        let (below, above) = (levels[band as usize], levels[band.ceil() as usize]);
        Complex32::from((below + (above - below) * band.fract()) * LN_10 / 20.0)
    };
    let mut values: Vec<_> = (0..size).map(log_gain).collect();
    // The levels are real and symmetric, so the forward transform serves as the inverse one.
    fft.process(&mut values);
    for (time, value) in values.iter_mut().enumerate() {
        let fold = if time % (size / 2) == 0 { 1.0 } else { 2.0 * f32::from(time < size / 2) };
        *value *= fold / size as f32;
    }
    fft.process(&mut values);
    // The conjugate turns the last forward transform into an inverse one.
    values.iter_mut().for_each(|value| *value = value.exp().conj());
    fft.process(&mut values);
    std::array::from_fn(|tap| {
        let faded = ((4 * tap + 2) as f32 / length as f32 - 3.0).clamp(0.0, 1.0);
        values[tap].re / size as f32 * FRAC_1_SQRT_2 * (0.5 + 0.5 * (PI * faded).cos())
    })
}

/// The seconds by which the right filter delays the bass more than the left does, by a least-squares fit to their
/// phases.
fn own_itd(taps: &[[f32; MOST_TAPS]; 2], rate: f32) -> f32 {
    let weighted_lag = |hertz: f32| {
        let step = Complex32::cis(-TAU * hertz / rate);
        let [left, right] = taps.each_ref().map(|taps| taps.iter().rfold(Complex32::ZERO, |sum, tap| sum * step + tap));
        (left * right.conj()).arg() * hertz
    };
    ITD_HERTZ.map(weighted_lag).iter().sum::<f32>() / (TAU * ITD_HERTZ.map(|hertz| hertz * hertz).iter().sum::<f32>())
}
