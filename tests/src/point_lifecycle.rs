use crate::case::{Clock, Project, record, run_checks, under_each_physics_engine};
use crate::measure::*;

#[test]
fn a_teleport_passes_through_no_other_floor_s_sound() {
    for take in under_each_physics_engine("point_lifecycle.teleport") {
        for hertz in [400.0, 600.0] {
            within("a floor between", tone_db(&take.span("jump"), hertz), ..-100.0);
        }
        near("the new floor", take.span("after").db(), POINT_TONE_DB, 0.1);
        within("the old floor", tone_db(&take.span("after"), 200.0), ..-100.0);
        within("click ratio", click_ratio(&take.span("jump"), 800.0), ..2.0);
    }
}

#[test]
fn the_game_s_areas_and_bodies_leave_a_point_sound_alone() {
    for take in under_each_physics_engine("point_lifecycle.game_areas") {
        near("alone", take.span("alone").db(), POINT_TONE_DB, 0.1);
        assert_sounds_like(&take, "with an area and a crate", "alone", 1.0);
    }
}

#[test]
fn with_max_listeners_at_1_a_point_sound_has_one_listener_in_any_arrangement_of_viewports() {
    let (take, finished) = Project::new().record_with_log("point_lifecycle.viewports");
    within("main", take.span("main").balance_db(), 3.0..);
    for label in ["player 1 first", "player 2 first", "own world"] {
        assert_sounds_like(&take, label, "main", 1.0);
    }
    silent("no listener", &take.span("no listener"));
    assert_warns_once_each(&finished, &["does not listen"]);
}

#[test]
fn point_sounds_follow_their_process_mode_and_fades_ignore_time_scale() {
    let take = record("point_lifecycle.paused");
    let hum = |label: &str, from: f32, to: f32| tone_db(&take.span(label).between(from, to), 200.0);
    let (open, unbroken) = (hum("open", 0.0, 1.0), hum("unbroken", 0.13, 0.17));
    within("a pausable sound", hum("paused", 0.0, 1.0), ..SILENT_DB);
    near("a sound that always runs", tone_db(&take.span("paused"), 700.0), POINT_TONE_DB, 0.1);
    within("the fade was under way", unbroken - open, -12.0..-3.0);
    near("resumed against unbroken", hum("resumed", 0.03, 0.07) - unbroken, 0.0, 1.0);
    near("time scale 0", hum("frozen time", 0.0, 1.0), open, 0.05);
    within("shut during a pause", hum("shut during a pause", 0.0, 0.2) - open, -23.0..-19.5);
}

#[test]
fn a_point_sound_follows_its_bus_through_any_change_of_layout() {
    let take = record("point_lifecycle.buses");
    let plain = take.span("plain").db();
    for (label, expected) in
        [("soloed", 0.0), ("lowered", -10.0), ("later bus", -20.0), ("restored", 0.0), ("emptied", 0.0)]
    {
        near(label, take.span(label).db() - plain, expected, 0.2);
    }
    silent("muted", &take.span("muted"));
    for label in ["restored", "emptied"] {
        within("loudest moment of the swap", loudest_db(&take.span(label)) - plain, ..0.5);
    }
}

#[test]
fn point_sounds_one_shots_and_scenes_leave_nothing_behind() {
    let take = record("point_lifecycle.churn");
    within("while changing", take.span("changing").db(), -60.0..);
    silent("a tenth of a second after", &take.span("after"));
}

#[test]
fn a_point_sound_crosses_rooms_that_join_in_any_order() {
    let take = record("point_lifecycle.instanced_in_every_order");
    for order in ["012", "021", "102", "120", "201", "210"] {
        near("joined", take.span(&format!("joined {order}")).db(), POINT_TONE_DB - 6.02, 0.1);
        let fading = take.span(&format!("fading {order}"));
        let steady = largest_sample_step(&take.span(&format!("joined {order}")));
        within("largest sample step over the steady one", largest_sample_step(&fading) / steady, ..1.1);
        silent("faded", &fading.between(0.1, 0.5));
    }
}

#[test]
fn quitting_with_32_point_sounds_leaks_nothing() {
    Project::new().run_headless("point_lifecycle.quit_while_playing", Clock::RealTime).ensure_clean().unwrap();
}

#[test]
fn a_voice_changes_bus_only_between_mixes() {
    run_checks("point_lifecycle.change_bus_during_a_mix");
}
