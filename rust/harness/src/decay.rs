//! Measures reverberation.

use rustfft::FftPlanner;
use rustfft::num_complex::Complex;

use crate::audio::Clip;

impl Clip {
    /// Band-passes the clip between two frequencies. The slopes are gentle, so that the filter adds almost no ringing.
    pub fn band(&self, [low, high]: [f32; 2]) -> Self {
        let (count, mut planner) = (2 * self.frames.len(), FftPlanner::new());
        // Both ears share one FFT, as its real and imaginary parts. A filter that is symmetric in frequency does not
        // mix them.
        let mut spectrum: Vec<_> = self.frames.iter().map(|&[left, right]| Complex::new(left, right)).collect();
        spectrum.resize(count, Complex::ZERO);
        planner.plan_fft_forward(count).process(&mut spectrum);
        for (bin, value) in spectrum.iter_mut().enumerate() {
            let hertz = bin.min(count - bin) as f32 * self.rate / count as f32;
            let off_center = (hertz - low * high / hertz) / (high - low);
            *value *= (1.0 + off_center.powi(8)).sqrt().recip() / count as f32;
        }
        planner.plan_fft_inverse(count).process(&mut spectrum);
        Self {
            frames: spectrum[..self.frames.len()].iter().map(|value| [value.re, value.im]).collect(),
            rate: self.rate,
        }
    }

    /// The reverb time (RT60), measured as T20: a line is fitted to the Schroeder decay curve from -5 to -25 dB.
    #[track_caller]
    pub fn decay_seconds(&self) -> f32 {
        self.assert_sounds();
        let energies = self.frames.iter().rev().scan(0.0, |sum: &mut f64, frame| {
            *sum += f64::from(frame[0].powi(2) + frame[1].powi(2));
            Some(10.0 * sum.log10())
        });
        let from_end: Vec<f64> = energies.collect();
        let whole = from_end.last().copied().unwrap_or_default();
        let part: Vec<_> = from_end.into_iter().filter(|level| (-25.0..-5.0).contains(&(level - whole))).collect();
        let middle = (part.len() as f64 - 1.0) / 2.0;
        let sum = |term: fn(f64, f64) -> f64| {
            part.iter().enumerate().map(|(index, &level)| term(index as f64 - middle, level)).sum::<f64>()
        };
        (60.0 * sum(|time, _| time * time) / sum(|time, level| time * level)) as f32 / self.rate
    }

    /// Measures metallic ringing: how far the strongest frequency between 200 Hz and 4 kHz stands above its neighbours,
    /// averaged over the clip.
    pub fn ringing_db(&self) -> f32 {
        const WINDOWS: f32 = 8.0;
        const NEIGHBOURS: usize = 16;
        let seconds = self.seconds() / WINDOWS;
        let edges: Vec<_> =
            ((200.0 * seconds) as usize..(4000.0 * seconds) as usize).map(|bin| bin as f32 / seconds).collect();
        let mut sums = vec![0.0; edges.len() - 1];
        for window in self.windows(seconds, seconds / 2.0) {
            let whole = window.db();
            sums.iter_mut().zip(window.bands_db(&edges)).for_each(|(sum, db)| *sum += 10f32.powf((db - whole) / 10.0));
        }
        let prominence = |near: &[f32]| near[NEIGHBOURS] * near.len() as f32 / near.iter().sum::<f32>();
        10.0 * sums.windows(2 * NEIGHBOURS + 1).map(prominence).fold(0.0, f32::max).log10()
    }
}
