//! Compares two recordings of a tour, to show that a change to the code has not changed the sound.

use std::f32::consts::FRAC_PI_2;
use std::fmt;

use anyhow::{Result, bail, ensure};
use propagation_harness::audio::Clip;

/// The largest difference that passes. It is well below what a listener can hear.
pub const TOLERANCE_DB: f32 = 0.1;
/// A band that is quieter than this in both recordings is ignored, because it is mostly 16-bit rounding noise.
const FLOOR_DB: f32 = -90.0;
const WINDOW_SECONDS: f32 = 0.5;
/// Both ends of a recording are faded over this time, because a hard cut would put a click into every band.
const FADE_SECONDS: f32 = 0.01;
/// The centre frequencies of the octave bands.
const BANDS_HERTZ: [f32; 10] = [31.25, 62.5, 125.0, 250.0, 500.0, 1000.0, 2000.0, 4000.0, 8000.0, 16_000.0];

#[derive(Debug, PartialEq)]
pub enum Comparison {
    BitIdentical,
    /// The largest difference over all bands, ears and windows.
    Differs(Difference),
}

/// The change of level in one octave band, one ear and one window.
#[derive(Debug, PartialEq)]
pub struct Difference {
    /// Positive if the new recording is louder.
    db: f32,
    hertz: f32,
    ear: &'static str,
    /// The time of the middle of the window.
    seconds: f32,
}

impl Comparison {
    /// Returns an error if the recordings differ in length or sample rate, or if either is silent or not finite.
    pub fn of(old: &Clip, new: &Clip) -> Result<Self> {
        for (name, clip) in [("old", old), ("new", new)] {
            let samples = clip.frames.as_flattened();
            ensure!(samples.iter().all(|sample| sample.is_finite()), "the {name} recording has NaN or infinity");
            ensure!(!samples.is_empty() && clip.db_or_silence() >= FLOOR_DB, "the {name} recording is silent");
        }
        ensure!(old.rate == new.rate, "the sample rate was {} Hz, and is now {} Hz", old.rate, new.rate);
        let [before, after] = [old, new].map(|clip| clip.frames.len());
        ensure!(before == after, "the length was {before} frames, and is now {after}");
        if old.frames == new.frames {
            return Ok(Self::BitIdentical);
        }
        let mut worst: Option<Difference> = None;
        for (index, ear) in ["left", "right"].into_iter().enumerate() {
            let [old, new] = [old, new].map(|clip| band_levels(&clip.ear(index)));
            for (window, (old, new)) in old.into_iter().zip(new).enumerate() {
                let seconds = window as f32 * WINDOW_SECONDS / 2.0;
                for (band, hertz) in BANDS_HERTZ.into_iter().enumerate() {
                    let (db, is_audible) = (new[band] - old[band], old[band].max(new[band]) >= FLOOR_DB);
                    if is_audible && worst.as_ref().is_none_or(|worst| db.abs() > worst.db.abs()) {
                        worst = Some(Difference { db, hertz, ear, seconds });
                    }
                }
            }
        }
        let Some(worst) = worst else { bail!("both recordings are silent in every octave band") };
        Ok(Self::Differs(worst))
    }

    pub fn passes(&self) -> bool {
        match self {
            Self::BitIdentical => true,
            Self::Differs(worst) => worst.db.abs() <= TOLERANCE_DB,
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BitIdentical => write!(formatter, "bit-identical"),
            Self::Differs(Difference { db, hertz, ear, seconds }) => write!(
                formatter,
                "the worst difference is {db:+.3} dB, in the {hertz:.0} Hz octave of the {ear} ear at {seconds:.2} s"
            ),
        }
    }
}

/// The level of each octave band in each window. The measurement fades a window in and out, so the windows overlap by
/// half and the clip is padded with silence. Otherwise a change near the start or end would hardly count.
fn band_levels(clip: &Clip) -> Vec<Vec<f32>> {
    let mut edges = BANDS_HERTZ.map(|hertz| hertz / 2f32.sqrt()).to_vec();
    edges.push(2.0 * edges[edges.len() - 1]);
    let silence = |seconds: f32| vec![[0.0; 2]; (seconds * clip.rate) as usize];
    let fade = |(index, frame): (usize, &[f32; 2])| {
        let from_edge = index.min(clip.frames.len() - 1 - index) as f32 / clip.rate;
        frame.map(|sample| sample * (FRAC_PI_2 * (from_edge / FADE_SECONDS).min(1.0)).sin().powi(2))
    };
    let faded = clip.frames.iter().enumerate().map(fade).collect();
    let frames = [silence(WINDOW_SECONDS / 2.0), faded, silence(WINDOW_SECONDS)].concat();
    // Digital silence has no spectrum, and is given the level that `Clip` reports for it.
    let levels = |window: Clip| match window.is_silent() {
        true => vec![window.db_or_silence(); BANDS_HERTZ.len()],
        false => window.bands_db(&edges),
    };
    Clip { frames, rate: clip.rate }.windows(WINDOW_SECONDS, WINDOW_SECONDS / 2.0).map(levels).collect()
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use propagation_harness::synth::{RATE, noise};

    use super::*;

    /// Three seconds of noise at -20 dB, with nothing above 5 kHz.
    fn recording() -> Clip {
        let samples = noise(3.0, 1, |hertz| f32::from(hertz < 5000.0));
        Clip { frames: samples.into_iter().map(|sample| [0.1 * sample; 2]).collect(), rate: RATE }
    }

    /// The recording, with a gain for each ear during part of it.
    fn with_gain(db: [f32; 2], seconds: Range<f32>) -> Clip {
        let mut clip = recording();
        for frame in &mut clip.frames[(seconds.start * RATE) as usize..(seconds.end * RATE) as usize] {
            *frame = [0, 1].map(|ear| frame[ear] * 10f32.powf(db[ear] / 20.0));
        }
        clip
    }

    /// The recording, with more noise in one range of frequencies.
    fn with_noise(db: f32, band: Range<f32>) -> Clip {
        let mut clip = recording();
        for (frame, sample) in clip.frames.iter_mut().zip(noise(3.0, 2, |hertz| f32::from(band.contains(&hertz)))) {
            *frame = frame.map(|ear| ear + sample * 10f32.powf(db / 20.0));
        }
        clip
    }

    fn compared(new: &Clip) -> Comparison {
        Comparison::of(&recording(), new).unwrap()
    }

    #[track_caller]
    fn failure(new: &Clip) -> Difference {
        match compared(new) {
            comparison if comparison.passes() => panic!("it passes: {comparison}"),
            Comparison::Differs(worst) => worst,
            Comparison::BitIdentical => unreachable!(),
        }
    }

    #[test]
    fn equal_recordings_are_bit_identical_and_a_tiny_change_passes() {
        assert_eq!(compared(&recording()).to_string(), "bit-identical");
        let louder = compared(&with_gain([0.08; 2], 0.0..3.0));
        assert!(louder.passes() && louder.to_string().contains("+0.080 dB"), "{louder}");
        assert!((failure(&with_gain([-0.12; 2], 0.0..3.0)).db + 0.12).abs() < 0.005);
    }

    #[test]
    fn a_change_in_one_ear_band_or_moment_is_found() {
        assert_eq!(failure(&with_gain([0.0, 0.2], 0.0..3.0)).ear, "right");
        assert_eq!(failure(&with_noise(-50.0, 100.0..150.0)).hertz, 125.0);
        for seconds in [0.0..0.05, 1.48..1.53, 2.95..3.0] {
            let worst = failure(&with_gain([f32::NEG_INFINITY; 2], seconds.clone()));
            assert!((worst.seconds - seconds.start).abs() < 0.3, "{worst:?}");
        }
        assert!(failure(&with_gain([f32::NEG_INFINITY; 2], 1.0..2.0)).db < -100.0);
    }

    #[test]
    fn a_band_is_ignored_only_if_it_is_below_the_floor_in_both() {
        assert!(compared(&with_noise(-100.0, 12_000.0..20_000.0)).passes());
        let hissing = with_noise(-80.0, 12_000.0..20_000.0);
        assert_eq!(failure(&hissing).hertz, 16_000.0);
        assert!(!Comparison::of(&hissing, &recording()).unwrap().passes());
    }

    #[test]
    fn recordings_that_cannot_be_compared_are_an_error() {
        let error = |old: &Clip, new: &Clip| Comparison::of(old, new).unwrap_err().to_string();
        assert!(error(&recording(), &recording().between(0.0, 2.9)).contains("length"));
        assert!(error(&recording(), &Clip { rate: 44_100.0, ..recording() }).contains("sample rate"));
        for (bad, reason) in [
            (with_gain([f32::NEG_INFINITY; 2], 0.0..3.0), "silent"),
            (recording().between(0.0, 0.0), "silent"),
            (with_gain([f32::NAN, 0.0], 1.0..1.001), "NaN"),
        ] {
            for (old, new) in [(&bad, &bad), (&bad, &recording()), (&recording(), &bad)] {
                assert!(error(old, new).contains(reason), "{reason}");
            }
        }
    }
}
