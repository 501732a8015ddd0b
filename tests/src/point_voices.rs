use crate::case::{Project, record};
use crate::measure::*;

#[test]
fn a_one_shot_is_right_from_its_first_sample_on_a_reused_voice() {
    let take = record("point_voices.one_voice");
    for label in ["first muffled", "reused muffled", "reused clear", "stealing"] {
        let clip = take.span(label);
        let steady = clip.between(0.2, 0.4);
        let start = if label == "stealing" {
            // The shot starts at the first sample that is louder than the sound whose voice it steals.
            clip.frames.iter().position(|frame| frame[0].abs() > 0.02).unwrap() as f32 / clip.rate
        } else {
            onset(&clip)
        };
        within(&format!("{label}, ticks until it starts"), start * 60.0, ..4.0);
        let first = clip.between(start, start + 0.005);
        near(&format!("{label}, level of the first 5 ms"), first.db() - steady.db(), 0.0, 0.7);
        near(&format!("{label}, its side"), first.balance_db() - steady.balance_db(), 0.0, 0.1);
        near(&format!("{label}, its treble"), roughness_db(&first) - roughness_db(&steady), 0.0, 2.0);
    }
}

#[test]
fn two_thousand_sounds_keep_time_on_32_voices() {
    let take = record("point_voices.thousands");
    let resumed = take.span("resumed");
    near("pitch half way", pitch(&resumed.between(0.1, 0.45)), 600.0, 5.0);
    near("pitch after 2 s", pitch(&resumed.between(0.56, 1.4)), 900.0, 5.0);
    silent("after the end", &resumed.between(1.6, 2.0));
    for end in [0, 1] {
        near("seconds until finished", take.note("finished")[end].as_f64().unwrap() as f32, 3.0, 0.04);
    }
}

#[test]
fn a_randomizer_s_choice_holds_with_and_without_a_voice() {
    let take = record("point_voices.randomizer");
    for mode in [0, 2] {
        let pitches: Vec<_> = (0..6).map(|shot| pitch(&take.span(&format!("{mode} {shot}")))).collect();
        assert!(pitches.windows(2).all(|pair| (pair[0] - pair[1]).abs() > 500.0), "{pitches:?}");
    }
    let [before, after] = [take.span("before").between(0.05, 0.15), take.span("after")];
    within("change of pitch", (pitch(&before) - 300.0).abs(), 10.0..150.0);
    within("change of level", (before.db() - POINT_TONE_DB).abs(), 0.5..6.0);
    near("pitch", pitch(&after), pitch(&before), 5.0);
    near("level", after.db(), before.db(), 0.2);
    near("seconds", take.number("seconds"), 300.0 / pitch(&before), 0.05);
}

#[test]
fn a_live_stream_runs_on_without_a_voice_and_is_muffled_with_one() {
    let take = record("point_voices.live_without_a_voice");
    silent("voiceless", &take.span("voiceless"));
    // The door's 500 Hz filter takes 4.9 dB at 600 Hz.
    near("its second second", tone_db(&take.span("voiced"), 600.0), POINT_TONE_DB - 24.9, 0.3);
    near("seconds", take.number("seconds"), 3.0, 0.06);
}

#[test]
fn a_polyphonic_stream_gives_up_its_voice_while_it_has_nothing_to_play() {
    let take = record("point_voices.idle_polyphonic_streams");
    near("the distant sound", take.span("idle").db(), POINT_TONE_DB - 20.0, 0.1);
    near("the near one", tone_db(&take.span("playing"), 900.0), POINT_TONE_DB, 0.1);
}

#[test]
fn play_at_is_a_default_sound_without_a_node() {
    let take = record("point_voices.one_shots");
    let level = |label: &str| take.span(label).between(0.1, 0.4).db();
    near("play_at", level("play_at"), level("node"), 0.05);
    silent("a looping stream, after its end", &take.span("play_at").between(1.1, 1.5));
    near("on a bus", level("on a bus"), level("node") - 10.0, 0.05);
    silent("paused", &take.span("paused").between(0.1, 0.4));
    near("resumed", level("resumed"), level("on a bus"), 0.05);
    near("the end of a sound whose node has gone", take.span("freed").between(1.1, 1.45).db(), POINT_TONE_DB, 0.1);
}

#[test]
fn a_delayed_sound_in_flight_does_not_change_with_its_node() {
    let take = record("point_voices.reused_nodes");
    for label in ["turned up", "moved", "freed"] {
        near(label, loudest_db(&take.span(label)), POINT_TONE_DB - 40.0, 0.2);
    }
    near("freed in a pause", take.span("freed in a pause").db(), POINT_TONE_DB, 0.1);
}

#[test]
fn play_at_belongs_to_the_listener_s_world_and_the_scene_that_is_coming() {
    near("level", record("point_voices.one_shot_in_a_new_scene").span("heard").db(), POINT_TONE_DB, 0.1);
}

#[test]
fn a_curve_spans_the_sound_s_range() {
    let take = record("point_voices.curve");
    for (label, expected) in [("25 m", -13.98), ("40 m", -6.02), ("edited", 0.0)] {
        near(label, take.span(label).db() - POINT_TONE_DB, expected, 0.1);
    }
    silent("beyond", &take.span("beyond"));
}

#[test]
fn bad_input_to_a_sound_gets_one_warning_each_and_harms_nothing() {
    let (take, finished) = Project::new().record_with_log("point_voices.bad_input");
    near("the rest of the mix", take.span("during").db() - take.span("before").db(), 0.0, 0.01);
    let of_bad = ["volume_db", "unit_size", "max_db", "pitch_scale", "max_distance", "from_position", "It is ignored"];
    let others = ["Empty\": It has no audio", "play_at() needs", "play_at() was given", "volume_db of play_at()"];
    let expected = of_bad.map(|topic| format!("Bad\": {topic}")).into_iter().chain(others.map(String::from));
    assert_warns_once_each(&finished, &expected.collect::<Vec<_>>());
}
