//! Lets one loop play on several voices without the copies comb-filtering each other.

use ordered_float::OrderedFloat;

/// Copies are offset by the golden section, which never lands on a bar line as a half or a third would.
const GOLDEN_SECTION: f64 = 0.381_966;
const OFFSETS_TRIED: usize = 16;
/// The highest autocorrelation at which copies are safe. A pure tone scores 0.71, a chord of three 0.41, and noise
/// under 0.15.
const MAX_LIKENESS: f32 = 0.25;

/// Where a new copy of a loop should start: at `playhead` if it is alone, and otherwise in the
/// widest gap between the copies that are already `playing`.
///
/// ```
/// # use propagation_core::voices::start_apart;
/// assert_eq!(start_apart(23.0, &mut [], 10.0), 3.0);
/// assert!((start_apart(0.0, &mut [9.0, 8.0], 10.0) - 2.44).abs() < 0.01);
/// ```
pub fn start_apart(playhead: f64, playing: &mut [f64], length: f64) -> f64 {
    playing.sort_unstable_by(f64::total_cmp);
    let wrapped = playing.first().map(|first| first + length);
    let gaps = playing.iter().zip(playing.iter().copied().skip(1).chain(wrapped));
    gaps.max_by_key(|&(from, to)| OrderedFloat(to - from))
        .map_or(playhead, |(from, to)| from + (to - from) * GOLDEN_SECTION)
        .rem_euclid(length)
}

/// Whether a sound stays like itself over time, as a hum or a drone does. Copies of it add or
/// cancel by chance wherever they start, so it must have a single voice.
///
/// ```
/// # use propagation_core::voices::copies_interfere;
/// let hum: Vec<f32> = (0..48_000).map(|n| (n as f32 * 0.013).sin()).collect();
/// assert!(copies_interfere(&hum));
/// let sweep: Vec<f32> = (0..48_000).map(|n| (n as f32 * n as f32 * 1e-5).sin()).collect();
/// assert!(!copies_interfere(&sweep));
/// ```
pub fn copies_interfere(samples: &[f32]) -> bool {
    let window = samples.len() / 2;
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let first = &samples[..window];
    let first_energy = dot(first, first);
    let likeness_squared = (1..=OFFSETS_TRIED).map(|index| {
        // Squares keep the offsets from sharing a period with the sound.
        let share = 0.25 + 0.75 * ((index * index) as f64 * GOLDEN_SECTION).fract();
        let later = &samples[(share * window as f64) as usize..][..window];
        dot(first, later).powi(2) / (first_energy * dot(later, later)).max(f32::MIN_POSITIVE)
    });
    (likeness_squared.sum::<f32>() / OFFSETS_TRIED as f32).sqrt() > MAX_LIKENESS
}
