//! Tests of the measures themselves, which must fail on broken audio instead of returning a plausible figure.

use std::panic::catch_unwind;

use propagation_harness::audio::Clip;

use crate::case::{PINK, Project};
use crate::measure::*;

#[test]
fn no_measure_gives_a_figure_for_silent_empty_or_non_finite_audio() {
    let measures: [fn(&Clip) -> f32; 12] = [
        Clip::db,
        Clip::balance_db,
        Clip::largest_step_db,
        Clip::decay_seconds,
        Clip::ringing_db,
        |clip| tone_db(clip, 200.0),
        |clip| click_ratio(clip, 200.0),
        largest_sample_step,
        loudest_db,
        ripple_db,
        onset,
        pitch,
    ];
    let noise = PINK.between(0.0, 1.0);
    let with_sample = |sample: f32| {
        let mut clip = noise.clone();
        clip.frames[1000][1] = sample;
        clip
    };
    let broken = [noise.between(0.0, 0.0), with_sample(f32::NAN), with_sample(f32::INFINITY)];
    let silence = Clip { frames: vec![[0.0; 2]; 48_000], ..noise.clone() };
    for (index, measure) in measures.into_iter().enumerate() {
        assert!(measure(&noise).is_finite(), "measure {index}");
        for clip in broken.iter().chain([&silence]) {
            assert!(catch_unwind(|| measure(clip)).is_err(), "measure {index}");
        }
    }
    silent("silence", &silence);
    assert!(broken.iter().chain([&noise]).all(|clip| catch_unwind(|| silent("not silence", clip)).is_err()));
}

#[test]
fn a_sample_that_is_not_a_number_fails_a_recording() {
    let (_, finished) = Project::new().record_with_log("harness.not_a_number");
    assert_warns_once_each(&finished, &["not finite"]);
}
