//! Measures and assertions that several tests share. Each prints its figure.

use std::fmt::Debug;
use std::ops::RangeBounds;

use propagation_harness::audio::Clip;

/// The RMS level of one of the cases' tones, in its own zone.
pub const TONE_DB: f32 = -23.01;
/// Below the recording's last bit.
pub const SILENT_DB: f32 = -120.0;

#[track_caller]
pub fn within(what: &str, figure: f32, range: impl RangeBounds<f32> + Debug) {
    println!("{what}: {figure:.2}");
    assert!(range.contains(&figure), "{what} is {figure}, outside {range:?}");
}

#[track_caller]
pub fn near(what: &str, figure: f32, expected: f32, tolerance: f32) {
    within(what, figure, expected - tolerance..=expected + tolerance);
}

pub fn tone_db(clip: &Clip, hertz: f32) -> f32 {
    let width = 3.0 / clip.seconds();
    clip.bands_db(&[(hertz - width).max(0.0), hertz + width])[0]
}

/// The largest step between two samples, over that of a steady sine of the same level and frequency.
pub fn click_ratio(clip: &Clip, hertz: f32) -> f32 {
    let ratios = clip.windows(0.02, 0.01).map(|window| {
        let peak = window.frames.as_flattened().iter().fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
        let steps = window.frames.windows(2).flat_map(|pair| [0, 1].map(|ear| (pair[1][ear] - pair[0][ear]).abs()));
        // The recording's last bit is a step of its own.
        steps.fold(0.0, f32::max) / (peak * std::f32::consts::TAU * hertz / clip.rate + 1e-6)
    });
    ratios.fold(0.0, f32::max)
}

/// The level of the loudest 10 ms.
pub fn loudest_db(clip: &Clip) -> f32 {
    clip.windows(0.01, 0.005).map(|window| window.db()).fold(f32::MIN, f32::max)
}

/// From the highest to the lowest 20 Hz band, once the pink slope is taken out. A comb makes it large.
pub fn ripple_db(clip: &Clip) -> f32 {
    let edges: Vec<_> = (15..200).map(|index| index as f32 * 20.0).collect();
    let flattened: Vec<_> =
        clip.bands_db(&edges).iter().zip(&edges).map(|(db, low)| db + 10.0 * (low + 10.0).log10()).collect();
    flattened.iter().copied().fold(f32::MIN, f32::max) - flattened.iter().copied().fold(f32::MAX, f32::min)
}
