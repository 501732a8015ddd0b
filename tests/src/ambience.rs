use propagation_harness::audio::Clip;

use crate::case::{PINK, Project, record};
use crate::measure::*;

#[test]
fn rain_overhead_comes_from_the_window() {
    let take = record("ambience.window_side");
    within("window on the left, balance", take.span("facing").balance_db(), ..-3.0);
    within("turned round, balance", take.span("turned").balance_db(), 3.0..);
    within("a glass wall, balance", take.span("glass wall").balance_db(), 3.0..);
    within("three times as wide, gain", take.span("wider").db() - take.span("turned").db(), 3.0..6.0);
    near("outdoors, balance", take.span("outdoors").balance_db(), 0.0, 0.05);
    near("outdoors against a plain player", take.span("outdoors").db() - take.span("plain").db(), 0.0, 0.3);
    silent("stopped", &take.span("stopped"));
}

#[test]
fn a_skylight_overhead_takes_no_side() {
    let under = record("ambience.skylight").span("under");
    within("level", under.db(), -40.0..);
    near("balance", under.balance_db(), 0.0, 0.2);
}

#[test]
fn two_windows_are_both_heard_without_a_comb() {
    let take = record("ambience.two_windows");
    near("second window, gain", take.span("two").db() - take.span("one").db(), 3.0, 0.4);
    near("balance", take.span("two").balance_db(), 0.0, 0.3);
    within("ripple", ripple_db(&take.span("two")), ..4.0);
    near("on one voice", take.span("merged").db() - take.span("two").db(), 0.0, 0.4);

    let frames = PINK.frames.iter().zip(&PINK.frames[128..]).map(|(a, b)| [a[0] + b[0]; 2]).collect();
    within("ripple of a real comb", ripple_db(&Clip { frames, rate: PINK.rate }), 15.0..);
}

#[test]
fn two_sources_of_one_loop_do_not_comb_either() {
    let (both, one) =
        (record("ambience.one_loop_in_two_rooms").span("both"), record("ambience.open_portal").span("heard"));
    near("second source, gain", both.db() - one.db(), 3.0, 0.4);
    within("ripple", ripple_db(&both), ..4.0);
}

#[test]
fn beds_behind_different_doors_have_different_cutoffs() {
    let take = record("ambience.two_doors");
    let change = |hertz| tone_db(&take.span("one shut"), hertz) - tone_db(&take.span("open"), hertz);
    near("treble behind the shut door", change(5000.0), -40.0, 1.5);
    for hertz in [200.0, 300.0, 7000.0] {
        near("the rest", change(hertz), 0.0, 0.3);
    }
}

#[test]
fn with_more_beds_than_voices_the_loudest_are_kept() {
    let take = record("ambience.budget");
    let heard =
        |label| (0..6).filter(|&bed| tone_db(&take.span(label), 300.0 * (bed + 1) as f32) > -80.0).collect::<Vec<_>>();
    assert_eq!((heard("loudest"), heard("priority")), (vec![1, 3, 5], vec![1, 3, 4]));
}

#[test]
fn transmission_is_flat_and_multiplies_along_a_path() {
    let take = record("ambience.in_series");
    for hertz in [200.0, 10_000.0] {
        let change = |label| tone_db(&take.span(label), hertz) - tone_db(&take.span("open"), hertz);
        near("0.1", change("tenth"), -20.0, 0.2);
        near("0.5 and 0.5", change("halves"), -12.04, 0.2);
    }
    silent("0.5 and 0", &take.span("blocked"));
}

#[test]
fn an_open_portal_is_heard_at_any_mix_rate() {
    for rate in [22_050, 32_000, 96_000] {
        // The mix rate must divide by the frame rate.
        let take = Project::new()
            .with(&format!("editor/movie_writer/mix_rate={rate}"))
            .at_fps(50)
            .record("ambience.open_portal");
        assert_eq!(take.note("mix_rate"), f64::from(rate));
        near("level", take.span("heard").db(), -30.2, 1.0);
    }
}

#[test]
fn a_game_starts_at_the_right_level_with_no_burst() {
    let take = record("ambience.cold_start");
    let settled = take.span("settled").db();
    near("after 0.5 s", take.span("soon").db() - settled, 0.0, 0.5);
    within("loudest moment", loudest_db(&take.mix) - settled, ..0.1);
    within("the first 30 ms", take.span("start").between(0.0, 0.03).db() - settled, ..-20.0);
}

#[test]
fn a_source_added_or_swapped_behind_a_door_is_muffled_from_the_start() {
    let take = record("ambience.added_and_swapped_behind_a_door");
    for (label, bass) in [("added", 200.0), ("swapped", 300.0)] {
        let clip = take.span(label);
        near("bass", tone_db(&clip.between(0.7, 1.0), bass), TONE_DB - 30.4, 1.0);
        let sounding = clip.windows(0.01, 0.005).filter(|window| !window.is_silent());
        let treble = sounding.map(|window| window.bands_db(&[8000.0, 11_000.0])[0]);
        within("loudest treble", treble.fold(f32::MIN, f32::max), ..TONE_DB - 75.0);
    }
}

#[test]
fn zone_and_source_properties_are_heard() {
    let take = record("ambience.zone_properties");
    near("-6 dB and 4 m of muffling", take.span("quieter").db() - take.span("plain").db(), -10.0, 0.1);
    near("an octave up", tone_db(&take.span("higher"), 400.0), take.span("quieter").db(), 0.1);
    silent("beyond the activation radius", &take.span("culled"));
    near("disabled", take.span("disabled").db(), TONE_DB - 6.0, 0.1);
}
