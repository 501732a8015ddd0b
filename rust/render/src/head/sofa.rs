//! Turns the impulse responses in a SOFA file into an [`Hrtf`].

use std::f32::consts::TAU;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::Vec3;
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};
use sofar::reader::{OpenOptions, Sofar};

use super::filters::LONGEST_ITD_SECONDS;
use super::grid::{BANDS, POINTS, band_of, direction_of};
use super::hrtf::{Hrtf, Response};

/// The file is resampled to this rate, and this much of each impulse response is analysed.
const RATE: f32 = 48_000.0;
const ANALYSED_FRAMES: usize = 2048;
/// The ear locates by time difference in this range.
const ITD_HERTZ: RangeInclusive<f32> = 200.0..=1500.0;
const ITD_STEP_SECONDS: f32 = 5e-6;
/// A measurement's weight at a point of the grid falls with this power of the angle between them. A near one then
/// counts almost alone, and a gap, such as that under most heads, is filled evenly from its rim.
const WEIGHT_POWER: i32 = 6;
/// A measurement with less than this share of the nearest one's weight is left out.
const LEAST_WEIGHT: f32 = 0.01;
/// A file with fewer directions cannot place a sound.
const FEWEST_DIRECTIONS: usize = 4;
/// The range of a level, in decibels from the mean over all directions.
const LEVELS_DB: RangeInclusive<f32> = -45.0..=20.0;

/// Why a file cannot be used as a head.
#[derive(Debug, PartialEq, Eq)]
pub enum SofaError {
    /// It could not be parsed.
    Unreadable,
    /// It holds something other than the impulse responses of two ears.
    NotAHead,
    /// Its measurements are too few, silent or not finite.
    Unusable,
}

impl fmt::Display for SofaError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Unreadable => "it is not a SOFA file, or it is damaged",
            Self::NotAHead => "it does not hold the impulse responses of two ears (SimpleFreeFieldHRIR)",
            Self::Unusable => "its measurements are too few, silent or not finite",
        })
    }
}

impl std::error::Error for SofaError {}

/// One direction of the file.
struct Measurement {
    /// Each ear's mean power in each band.
    powers: [[f32; BANDS]; 2],
    itd: f32,
}

impl Hrtf {
    /// Reads the contents of a SOFA file.
    pub fn from_sofa(bytes: &[u8]) -> Result<Self, SofaError> {
        // The parser indexes by sizes that it reads from the file, so a damaged one can make it panic.
        let opened =
            std::panic::catch_unwind(|| OpenOptions::new().sample_rate(RATE).normalized(false).open_data(bytes));
        let mut file = SofaFile::new(opened.ok().and_then(Result::ok).ok_or(SofaError::Unreadable)?)?;
        let measurements: Vec<_> = (0..POINTS).map(|point| file.towards(direction_of(point))).collect();
        equalised(&measurements)
    }
}

struct SofaFile {
    sofa: Sofar,
    directions: Vec<Vec3>,
    /// Each direction is analysed when it is first needed, since a dense file has far more than the grid uses.
    analysed: Vec<Option<Measurement>>,
    fft: Arc<dyn Fft<f32>>,
}

impl SofaFile {
    fn new(sofa: Sofar) -> Result<Self, SofaError> {
        let (hrtf, count) = (sofa.hrtf(), sofa.num_measurements() as usize);
        let is_whole = hrtf.data_ir.len() == count * 2 * hrtf.filter_len() && hrtf.source_position.len() == count * 3;
        if hrtf.r() != 2 || !is_whole {
            return Err(SofaError::NotAHead);
        }
        // SOFA's axes are forwards, left and up.
        let direction = |&[ahead, left, up]: &[f32; 3]| Vec3::new(-left, up, -ahead).try_normalize();
        let directions: Option<Vec<_>> = hrtf.source_position.values.as_chunks().0.iter().map(direction).collect();
        let directions = directions.filter(|_| count >= FEWEST_DIRECTIONS).ok_or(SofaError::Unusable)?;
        let (analysed, fft) = ((0..count).map(|_| None).collect(), FftPlanner::new().plan_fft_forward(ANALYSED_FRAMES));
        Ok(Self { sofa, directions, analysed, fft })
    }

    /// A weighted mean of the measurements near a unit vector.
    fn towards(&mut self, direction: Vec3) -> Measurement {
        let weight = |other: &Vec3| (direction.distance_squared(*other) + 1e-4).powi(-WEIGHT_POWER / 2);
        let mut weights: Vec<_> = self.directions.iter().map(weight).enumerate().collect();
        let most = weights.iter().map(|&(_, weight)| weight).fold(0.0, f32::max);
        weights.retain(|&(_, weight)| weight >= LEAST_WEIGHT * most);
        let total: f32 = weights.iter().map(|&(_, weight)| weight).sum();
        let mut mean = Measurement { powers: [[0.0; BANDS]; 2], itd: 0.0 };
        for (index, weight) in weights {
            let measured = self.analysed[index].take().unwrap_or_else(|| self.analyse(index));
            let powers = mean.powers.as_flattened_mut().iter_mut().zip(measured.powers.as_flattened());
            powers.for_each(|(sum, power)| *sum += power * weight / total);
            mean.itd += measured.itd * weight / total;
            self.analysed[index] = Some(measured);
        }
        mean
    }

    fn analyse(&self, index: usize) -> Measurement {
        let (hrtf, length) = (self.sofa.hrtf(), self.sofa.filter_len());
        let spectra = [0, 1].map(|ear| {
            let mut spectrum = vec![Complex32::ZERO; ANALYSED_FRAMES];
            let samples = &hrtf.data_ir.values[(2 * index + ear) * length..][..length];
            spectrum.iter_mut().zip(samples).for_each(|(bin, &sample)| bin.re = sample);
            self.fft.process(&mut spectrum);
            spectrum
        });
        // A file may keep delays apart from its responses: one pair for them all, or a pair for each.
        let delays = hrtf.data_delay.values.as_chunks::<2>().0;
        let stored = delays.get(index).or(delays.first()).map_or(0.0, |[left, right]| (right - left) / RATE);
        Measurement { powers: spectra.each_ref().map(|it| band_powers(it)), itd: time_difference(&spectra) + stored }
    }
}

fn hertz_of(bin: usize) -> f32 {
    bin as f32 * RATE / ANALYSED_FRAMES as f32
}

fn band_powers(spectrum: &[Complex32]) -> [f32; BANDS] {
    let (mut sums, mut counts) = ([0.0; BANDS], [0.0; BANDS]);
    for (bin, value) in spectrum[..ANALYSED_FRAMES / 2].iter().enumerate() {
        let band = band_of(hertz_of(bin)).round();
        if (0.0..BANDS as f32).contains(&band) {
            sums[band as usize] += value.norm_sqr();
            counts[band as usize] += 1.0;
        }
    }
    std::array::from_fn(|band| sums[band] / counts[band])
}

/// The lag at which the two ears' bass is most alike.
fn time_difference([left, right]: &[Vec<Complex32>; 2]) -> f32 {
    let steps = (LONGEST_ITD_SECONDS / ITD_STEP_SECONDS) as usize;
    let mut correlation = vec![0.0; 2 * steps + 1];
    for bin in (0..ANALYSED_FRAMES / 2).filter(|&bin| ITD_HERTZ.contains(&hertz_of(bin))) {
        let turn = |seconds: f32| Complex32::cis(TAU * hertz_of(bin) * seconds);
        let (mut cross, step) = (right[bin] * left[bin].conj() * turn(-LONGEST_ITD_SECONDS), turn(ITD_STEP_SECONDS));
        for sum in &mut correlation {
            *sum += cross.re;
            cross *= step;
        }
    }
    let peak = (0..correlation.len()).max_by(|&a, &b| correlation[a].total_cmp(&correlation[b])).unwrap_or(steps);
    (peak as f32 - steps as f32) * ITD_STEP_SECONDS
}

/// Divides each ear's bands by their mean over the sphere. That also removes the loudspeaker and the microphones.
fn equalised(measurements: &[Measurement]) -> Result<Hrtf, SofaError> {
    let area = |point: usize| direction_of(point).with_y(0.0).length();
    let whole: f32 = (0..POINTS).map(area).sum();
    let mean = |ear: usize, band: usize| {
        measurements.iter().enumerate().map(|(point, it)| it.powers[ear][band] * area(point) / whole).sum::<f32>()
    };
    let means: [[f32; BANDS]; 2] = [0, 1].map(|ear| std::array::from_fn(|band| mean(ear, band)));
    if !means.as_flattened().iter().all(|mean| mean.is_normal()) || measurements.iter().any(|it| !it.itd.is_finite()) {
        return Err(SofaError::Unusable);
    }
    let response = |Measurement { powers, itd }: &Measurement| {
        let level = |ear: usize, band: usize| 10.0 * (powers[ear][band] / means[ear][band]).log10();
        let levels = |ear| std::array::from_fn(|band| level(ear, band).clamp(*LEVELS_DB.start(), *LEVELS_DB.end()));
        Response { levels: [0, 1].map(levels), itd: *itd }
    };
    Ok(Hrtf { responses: measurements.iter().map(response).collect() })
}
