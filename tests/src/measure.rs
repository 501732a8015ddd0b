//! Measures and assertions that several tests share. Each prints its figure.

use std::fmt::Debug;
use std::ops::RangeBounds;

use propagation_harness::Finished;
use propagation_harness::audio::Clip;

use crate::case::Recording;

/// The RMS level of one sine of the cases' `tones()`, played by a bed in the listener's zone.
pub const TONE_DB: f32 = -23.01;
/// The level of that sine from a point sound at its `unit_size`. Panning splits its power between two channels.
pub const POINT_TONE_DB: f32 = TONE_DB - 3.01;
/// A level below the recording's least significant bit.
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

/// Asserts that a clip is digital silence.
#[track_caller]
pub fn silent(what: &str, clip: &Clip) {
    within(what, clip.db_or_silence(), ..SILENT_DB);
}

#[track_caller]
pub fn tone_db(clip: &Clip, hertz: f32) -> f32 {
    let width = 3.0 / clip.seconds();
    clip.bands_db(&[(hertz - width).max(0.0), hertz + width])[0]
}

#[track_caller]
pub fn largest_sample_step(clip: &Clip) -> f32 {
    clip.assert_sounds();
    let steps = clip.frames.windows(2).flat_map(|pair| [0, 1].map(|ear| (pair[1][ear] - pair[0][ear]).abs()));
    steps.fold(0.0, f32::max)
}

/// The largest step between two samples, divided by that of a steady sine of the same level and frequency. A clean
/// tone gives about 1, and a click gives more.
#[track_caller]
pub fn click_ratio(clip: &Clip, hertz: f32) -> f32 {
    clip.assert_sounds();
    let ratios = clip.windows(0.02, 0.01).filter(|window| !window.is_silent()).map(|window| {
        let peak = window.frames.as_flattened().iter().fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
        // The small constant stops quantisation steps in a faint window from counting as clicks.
        largest_sample_step(&window) / (peak * std::f32::consts::TAU * hertz / clip.rate + 1e-6)
    });
    ratios.fold(0.0, f32::max)
}

/// The level of the loudest 10 ms.
#[track_caller]
pub fn loudest_db(clip: &Clip) -> f32 {
    clip.assert_sounds();
    clip.windows(0.01, 0.005).map(|window| window.db_or_silence()).fold(f32::MIN, f32::max)
}

/// The difference between the loudest and the quietest 20 Hz band of pink noise, after removing its slope. Comb
/// filtering makes this large.
pub fn ripple_db(clip: &Clip) -> f32 {
    let edges: Vec<_> = (15..200).map(|index| index as f32 * 20.0).collect();
    let flattened: Vec<_> =
        clip.bands_db(&edges).iter().zip(&edges).map(|(db, low)| db + 10.0 * (low + 10.0).log10()).collect();
    flattened.iter().copied().fold(f32::MIN, f32::max) - flattened.iter().copied().fold(f32::MAX, f32::min)
}

/// Seconds until the first sample above -100 dB.
pub fn onset(clip: &Clip) -> f32 {
    clip.assert_sounds();
    clip.frames.iter().position(|frame| frame[0].abs().max(frame[1].abs()) > 1e-5).expect("silence") as f32 / clip.rate
}

/// The strongest frequency from 100 Hz to 2 kHz.
pub fn pitch(clip: &Clip) -> f32 {
    let step = clip.seconds().recip();
    let edges: Vec<_> = ((100.0 / step) as usize..(2000.0 / step) as usize).map(|bin| bin as f32 * step).collect();
    let levels = clip.bands_db(&edges);
    let peak = (1..levels.len() - 1).max_by(|&a, &b| levels[a].total_cmp(&levels[b])).unwrap();
    let [below, at, above] = [levels[peak - 1], levels[peak], levels[peak + 1]];
    edges[peak] + step * 0.5 * (below - above) / (below - 2.0 * at + above)
}

/// The level of the steps between samples, which measures treble in a clip too short for a spectrum.
pub fn roughness_db(clip: &Clip) -> f32 {
    let frames = clip.frames.windows(2).map(|pair| [0, 1].map(|ear| pair[1][ear] - pair[0][ear])).collect();
    Clip { frames, rate: clip.rate }.db()
}

/// Asserts that the log has exactly one warning or error for each topic, and no others.
#[track_caller]
pub fn assert_warns_once_each(finished: &Finished, topics: &[impl AsRef<str>]) {
    let complaints = finished.complaints();
    for topic in topics.iter().map(AsRef::as_ref) {
        assert_eq!(complaints.iter().filter(|line| line.contains(topic)).count(), 1, "{topic}\n{}", finished.log);
    }
    assert_eq!(complaints.len(), topics.len(), "{}", finished.log);
}

/// Two spans have the same level and balance. A `side` of -1 expects the balance to be mirrored.
pub fn assert_sounds_like(take: &Recording, label: &str, reference: &str, side: f32) {
    near(&format!("{label}, level"), take.span(label).db() - take.span(reference).db(), 0.0, 0.4);
    near(&format!("{label}, balance"), take.span(label).balance_db(), side * take.span(reference).balance_db(), 0.1);
}
