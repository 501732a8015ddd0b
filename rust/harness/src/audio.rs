//! Measures recorded audio.

use std::f32::consts::PI;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustfft::FftPlanner;
use rustfft::num_complex::Complex;

/// The level reported for digital silence.
const FLOOR_DB: f32 = -200.0;
/// A change of level within this time is heard as a jump and not as a fade.
pub const STEP_SECONDS: f32 = 0.085;

/// Stereo audio. Levels are RMS, in dB relative to full scale.
///
/// A measurement panics on audio that is empty or not finite, and on digital silence unless its name says otherwise.
/// Two silent clips are equally loud and free of clicks, so a test would otherwise pass without checking anything.
#[derive(Clone)]
pub struct Clip {
    /// Left and right samples.
    pub frames: Vec<[f32; 2]>,
    /// The sample rate, in hertz.
    pub rate: f32,
}

fn to_db(power: f64) -> f32 {
    assert!(power.is_finite(), "the audio has no finite level");
    (10.0 * power.log10() as f32).max(FLOOR_DB)
}

impl Clip {
    /// Reads an integer PCM file, such as Godot's movie writer makes. For surround sound, it keeps only the front pair.
    pub fn load(path: &Path) -> Result<Self> {
        let mut reader = hound::WavReader::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let spec = reader.spec();
        ensure!(spec.channels >= 2, "{} is not stereo", path.display());
        let full_scale = 2f32.powi(i32::from(spec.bits_per_sample) - 1);
        // Godot's header can promise a few more samples than the file holds.
        let samples: Vec<_> =
            reader.samples::<i32>().map_while(Result::ok).map(|sample| sample as f32 / full_scale).collect();
        Ok(Self {
            frames: samples.chunks_exact(spec.channels.into()).map(|frame| [frame[0], frame[1]]).collect(),
            rate: spec.sample_rate as f32,
        })
    }

    /// Writes 16-bit PCM.
    pub fn save(&self, path: &Path) -> Result<()> {
        let format = hound::SampleFormat::Int;
        let spec =
            hound::WavSpec { channels: 2, sample_rate: self.rate as u32, bits_per_sample: 16, sample_format: format };
        let mut writer = hound::WavWriter::create(path, spec)?;
        for sample in self.frames.as_flattened() {
            writer.write_sample((sample * 32_767.0).round() as i16)?;
        }
        Ok(writer.finalize()?)
    }

    /// The length of the clip.
    pub fn seconds(&self) -> f32 {
        self.frames.len() as f32 / self.rate
    }

    /// The part between two times.
    pub fn between(&self, from: f32, to: f32) -> Self {
        let [from, to] = [from, to].map(|seconds| ((seconds * self.rate) as usize).min(self.frames.len()));
        Self { frames: self.frames[from..to].to_vec(), rate: self.rate }
    }

    /// One ear's samples in both ears, so that a measurement sees only that ear. The left ear is 0 and the right is 1.
    pub fn ear(&self, ear: usize) -> Self {
        Self { frames: self.frames.iter().map(|frame| [frame[ear]; 2]).collect(), rate: self.rate }
    }

    /// Windows that are `seconds` long, one starting every `hop` seconds.
    #[track_caller]
    pub fn windows(&self, seconds: f32, hop: f32) -> impl Iterator<Item = Self> {
        assert!(seconds <= self.seconds(), "the audio is shorter than one window");
        let starts = (0..).map(move |index| index as f32 * hop);
        starts
            .take_while(move |start| start + seconds <= self.seconds())
            .map(move |start| self.between(start, start + seconds))
    }

    /// Whether every sample is zero.
    #[track_caller]
    pub fn is_silent(&self) -> bool {
        let samples = self.frames.as_flattened();
        assert!(!samples.is_empty(), "the audio is empty");
        assert!(samples.iter().all(|sample| sample.is_finite()), "the audio is not finite");
        samples.iter().all(|&sample| sample == 0.0)
    }

    /// Panics if the clip is empty, silent or not finite.
    #[track_caller]
    pub fn assert_sounds(&self) {
        assert!(!self.is_silent(), "the audio is silent");
    }

    /// The level of both ears together.
    #[track_caller]
    pub fn db(&self) -> f32 {
        self.assert_sounds();
        self.db_or_silence()
    }

    /// Like [`Clip::db`], for audio that is allowed to be silent. Silence measures -200 dB.
    pub fn db_or_silence(&self) -> f32 {
        let samples = self.frames.as_flattened();
        to_db(samples.iter().map(|&sample| f64::from(sample * sample)).sum::<f64>() / samples.len() as f64)
    }

    /// How much louder the right ear is than the left.
    #[track_caller]
    pub fn balance_db(&self) -> f32 {
        self.assert_sounds();
        let [left, right] =
            [0, 1].map(|ear| to_db(self.frames.iter().map(|frame| f64::from(frame[ear].powi(2))).sum()));
        right - left
    }

    /// The level in each band, where a band lies between two neighbouring frequencies of `edges`.
    #[track_caller]
    pub fn bands_db(&self, edges: &[f32]) -> Vec<f32> {
        self.assert_sounds();
        let count = self.frames.len();
        let transform = FftPlanner::new().plan_fft_forward(count);
        let hann = |index: usize| (PI * index as f32 / count as f32).sin().powi(2);
        let spectra = [0, 1].map(|ear| {
            let windowed = self.frames.iter().enumerate().map(|(index, frame)| Complex::from(frame[ear] * hann(index)));
            let mut spectrum: Vec<_> = windowed.collect();
            transform.process(&mut spectrum);
            spectrum
        });
        let bin = |hertz: f32| ((hertz * self.seconds()).round() as usize).min(count / 2);
        let energy = |band: &[f32]| -> f64 {
            spectra
                .iter()
                .flat_map(|spectrum| &spectrum[bin(band[0])..bin(band[1])])
                .map(|bin| f64::from(bin.norm_sqr()))
                .sum()
        };
        // A Hann window passes 3/8 of the power.
        edges.windows(2).map(|band| to_db(energy(band) / (0.375 * (count as f64).powi(2)))).collect()
    }

    /// The largest change of level between two neighbouring spans of [`STEP_SECONDS`].
    #[track_caller]
    pub fn largest_step_db(&self) -> f32 {
        const OVERLAP: usize = 4;
        self.assert_sounds();
        let levels: Vec<_> =
            self.windows(STEP_SECONDS, STEP_SECONDS / OVERLAP as f32).map(|window| window.db_or_silence()).collect();
        assert!(levels.len() > OVERLAP, "the audio is too short to hold a step");
        levels.iter().zip(&levels[OVERLAP..]).map(|(before, after)| (after - before).abs()).fold(0.0, f32::max)
    }
}
