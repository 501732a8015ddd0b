use crate::case::{Clock, Project, Recording};
use crate::measure::*;

const OCTAVES: [f32; 8] = [125.0, 250.0, 500.0, 1000.0, 2000.0, 4000.0, 8000.0, 16_000.0];
const CALLERS: [&str; 7] = ["ready", "process", "physics", "awaited", "twice", "animation", "later key"];

fn adopting() -> Project {
    Project::new().with("audio_propagation/adopt_players=true")
}

fn record(case: &str) -> Recording {
    adopting().record(case)
}

#[test]
fn in_the_open_each_ear_and_each_octave_is_as_with_godot_s_player_even_while_turning() {
    let take = record("adopted_sound.in_the_open");
    let (mut still, mut turning, mut converted) = (0f32, 0f32, 0f32);
    for (index, ear) in (0..take.number("count") as usize).flat_map(|index| [(index, 0), (index, 1)]) {
        let octaves = |kind: &str, motion: &str| {
            let clip = take.span(&format!("{kind} {index}{motion}")).ear(ear);
            OCTAVES.map(|hertz| clip.bands_db(&[hertz / 1.4, hertz * 1.4])[0])
        };
        for (motion, worst) in [("", &mut still), (" turning", &mut turning)] {
            for (ours, plain) in octaves("adopted", motion).into_iter().zip(octaves("plain", motion)) {
                assert!((ours - plain).abs() <= 0.5, "case {index}{motion}, ear {ear}: {ours} against {plain}");
                *worst = worst.max((ours - plain).abs());
            }
        }
        // A `PropagatedSound3D` has its own panning, so only its tone is compared.
        let (ours, plain) = (octaves("converted", ""), octaves("plain", ""));
        let errors = (0..OCTAVES.len()).map(|octave| (ours[octave] - ours[0]) - (plain[octave] - plain[0]));
        converted = errors.fold(converted, |worst, error| worst.max(error.abs()));
    }
    println!("adopted, at worst: {still:.2} dB, and {turning:.2} dB while turning");
    within("the tone with use_distance_filter, at worst", converted, ..0.5);
}

#[test]
fn a_one_shot_behind_a_shut_door_is_muffled_from_its_first_sample_however_it_is_played() {
    let take = record("adopted_sound.behind_a_door");
    for (how, is_scripted) in CALLERS.into_iter().flat_map(|how| [(how, false), (how, true)]) {
        let [open, shut] = ["open", "shut"].map(|state| take.span(&format!("{state} {how} {is_scripted}")));
        near(&format!("{how}, {is_scripted}, open"), open.db() + 10.0 * open.seconds().log10(), -36.6, 1.0);
        within("shut", loudest_db(&shut) - loudest_db(&open), ..-40.0);
    }
}

#[test]
fn nothing_leaks_when_godot_mixes_in_the_middle_of_a_tick() {
    let project = adopting();
    project.run_headless("adopted_sound.behind_a_door_in_real_time", Clock::RealTime).ensure_clean().unwrap();
    let [open, shut] = ["open", "shut"].map(|state| 20.0 * (project.notes()[state].as_f64().unwrap() as f32).log10());
    within("the peak with the door open", open, -22.0..-12.0);
    within("the highest with it shut", shut - open, -100.0..-35.0);
}

#[test]
fn a_player_gets_delay_headphones_occlusion_and_reverb_as_its_metadata_says() {
    let take = record("adopted_sound.features");
    let start = |label: &str| onset(&take.span(label));
    near("seconds later from 171.5 m further", start("far") - start("near"), 0.5, 0.012);
    within("with use_delay off", start("far at once") - start("near"), -0.025..0.005);
    let treble_side = |label: &str| take.span(label).band([4000.0, 8000.0]).balance_db();
    within("the head's shadow", treble_side("headphones") - treble_side("speakers"), 6.0..);
    let level = |label: &str| take.span(label).db_or_silence();
    within("behind a wall", level("occluded") - level("speakers"), ..-15.0);
    near("with use_occlusion off", level("not occluded"), level("speakers"), 1.0);
    silent("the tail with allow_reverb_send off", &take.span("dry"));
    within("the tail", level("wet"), -45.0..);
    near("with a reverb_send_db of -10", level("less wet") - level("wet"), -10.0, 1.0);
}

#[test]
fn every_kind_of_stream_is_propagated() {
    let take = record("adopted_sound.streams");
    for kind in ["randomizer", "polyphonic", "generator", "interactive", "playlist"] {
        let [open, shut] = ["open", "shut"].map(|state| take.span(&format!("{kind} {state}")).db());
        near(kind, open, POINT_TONE_DB, 0.5);
        near("behind the shut door", shut - open, -20.0, 1.5);
    }
}

#[test]
fn a_pooled_player_that_is_reused_while_it_plays_starts_as_its_new_place_sounds() {
    let take = record("adopted_sound.reused");
    for polyphony in [1, 4] {
        within("in the room", take.span(&format!("here {polyphony}")).db(), -26.0..);
        let treble = take.span(&format!("next door {polyphony}")).band([5500.0, 6500.0]);
        within("the new sound, at its loudest", loudest_db(&treble), ..-55.0);
    }
}

#[test]
fn players_share_the_voices_and_as_many_buses_and_a_shot_that_steals_one_is_whole() {
    let take = record("adopted_sound.over_the_budget");
    within("four of the hums", take.span("hums").db(), POINT_TONE_DB - 60.0..POINT_TONE_DB - 47.0);
    for index in 0..5 {
        let [full, free] = ["full", "free"].map(|label| take.span(&format!("{label} {index}")));
        near("a shot with every voice taken", full.db(), free.db(), 0.2);
        // A hum that Godot was still fading out would come through at the shot's level.
        near(
            "what else is heard with it",
            full.band([100.0, 400.0]).db(),
            free.band([100.0, 400.0]).db().max(-75.0),
            8.0,
        );
    }
    let over_hum = |label: &str| tone_db(&take.span(label), 900.0) - tone_db(&take.span(label), 200.0);
    within("a faint sound beside a loud one", over_hum("by level"), ..-70.0);
    within("the same with a higher priority", over_hum("by priority"), 20.0..);
}

#[test]
fn a_player_keeps_its_level_in_surround() {
    for mode in 1..=3 {
        let take =
            adopting().with(&format!("editor/movie_writer/speaker_mode={mode}")).record("adopted_sound.surround");
        near("the centre's peak", take.number("centre"), TONE_DB + 3.01, 0.1);
    }
}

#[test]
fn a_script_reads_the_same_from_an_adopted_player_in_every_frame_with_a_voice_or_without() {
    record("adopted_game.cannot_tell").mix.assert_sounds();
}

#[test]
fn copies_and_finished_handlers_see_the_player_s_own_properties() {
    record("adopted_game.copies_and_handlers").mix.assert_sounds();
}

#[test]
fn a_change_of_bus_is_followed_and_the_bus_outlasts_a_layout_without_it() {
    let take = record("adopted_game.buses");
    for (label, fader) in [("Master", 0.0), ("Quiet", -20.0), ("removed", 0.0), ("restored", -20.0)] {
        near(label, take.span(label).db(), POINT_TONE_DB - 6.02 + fader, 0.2);
    }
}

#[test]
fn a_player_is_given_back_within_a_tick_and_with_no_gap() {
    let take = record("adopted_game.given_back");
    let muffled = take.span("adopted").db();
    near("adopted", muffled, POINT_TONE_DB - 20.0, 1.5);
    for label in ["setting", "group", "stopped manager"] {
        let [off, on] = [take.span(label), take.span(&format!("{label} again"))];
        // The tick is followed by up to a block of Godot's.
        near(&format!("{label}, after a tick"), off.between(0.03, 0.05).db(), POINT_TONE_DB, 0.5);
        near("taken again", on.between(0.1, 0.3).db(), muffled, 0.5);
        let quietest = off.windows(0.005, 0.001).map(|window| window.db_or_silence()).fold(0.0, f32::min);
        within("the quietest 5 ms while it is given back", quietest - muffled, -3.0..);
    }
    near("with the manager out of the tree", take.span("no manager").db(), POINT_TONE_DB, 0.2);
    near("and back", take.span("manager again").db(), muffled, 0.5);
}

#[test]
fn an_area_s_bus_override_wins_and_the_debug_view_says_so() {
    let take = record("adopted_game.areas");
    for label in ["in the area", "override on"] {
        near(label, take.span(label).db(), POINT_TONE_DB - 6.0, 0.2);
    }
    near("override off", take.span("override off").db(), POINT_TONE_DB - 20.0, 1.5);
    adopting().watch("adopted_game.area_label").ensure_clean().unwrap();
}

#[test]
fn sensors_hear_each_start_and_the_visualizer_shows_it() {
    record("adopted_game.sensors_and_visualizer").mix.assert_sounds();
}

#[test]
fn a_bad_player_gets_one_warning_and_harms_no_other() {
    let (take, finished) = adopting().record_with_log("adopted_game.bad_input");
    assert_warns_once_each(&finished, &["Labelled", "Broken"]);
    near("the other sound", tone_db(&take.span("after"), 200.0), tone_db(&take.span("before"), 200.0), 0.1);
}

#[test]
fn shots_and_an_animation_s_keys_are_whole_when_every_voice_is_taken_at_any_tick_rate() {
    for fps in [60, 240] {
        let take = adopting().at_fps(fps).record("adopted_sound.waking_among_hums");
        for label in (0..5).map(|index| format!("shot {index}")).chain((0..3).map(|index| format!("key {index}"))) {
            let beep = take.span(&label).band([1500.0, 2500.0]);
            near(&label, beep.db() + 10.0 * (beep.seconds() / 0.05).log10(), POINT_TONE_DB, 1.0);
        }
    }
}

#[test]
fn a_fade_travels_with_the_sound_and_neither_motion_nor_a_cut_of_the_camera_breaks_it() {
    let take = record("adopted_sound.far_and_moving");
    near("the start of a short fade at 100 m", loudest_db(&take.span("fade")), POINT_TONE_DB - 22.0, 4.0);
    for (label, expected) in [("leaving", POINT_TONE_DB), ("after a cut", POINT_TONE_DB - 20.0)] {
        let errors = take.span(label).windows(0.01, 0.005).map(|it| (it.db() - expected).abs()).collect::<Vec<_>>();
        within(label, errors.into_iter().fold(0.0, f32::max), ..0.5);
    }
}

#[test]
fn a_player_does_not_burst_when_it_comes_back_to_the_tree_or_the_layout_changes() {
    let mut take = record("adopted_sound.coming_back");
    // The whole mix is filtered before it is cut, since a cut through the loud tone would be a click in every band.
    take.mix = take.mix.band([1900.0, 2100.0]);
    let faint = |label: &str| loudest_db(&take.span(label));
    within("back in the tree", faint("back") - faint("before"), ..3.0);
    within("with a new layout", faint("new layout") - faint("before"), ..10.0);
}

#[test]
fn a_player_that_is_paused_as_one_of_its_playbacks_ends_stays_adopted_and_finishes() {
    record("adopted_game.paused_as_one_ends").mix.assert_sounds();
}
