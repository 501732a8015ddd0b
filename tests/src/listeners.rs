use crate::case::{Project, record, under_each_physics_engine};
use crate::measure::*;

#[test]
fn a_teleport_is_one_zone_change_and_passes_through_nothing() {
    for take in under_each_physics_engine("listeners.teleport") {
        within("the floor between", tone_db(&take.span("jump"), 500.0), ..-100.0);
        near("the new floor", tone_db(&take.span("after"), 800.0), TONE_DB, 0.1);
        within("the old floor", tone_db(&take.span("after"), 200.0), ..-100.0);
        within("click ratio", click_ratio(&take.span("jump"), 800.0), ..2.0);
    }
}

#[test]
fn the_game_s_physics_and_the_addon_leave_each_other_alone() {
    for take in under_each_physics_engine("listeners.game_physics") {
        near("with a crate and an audio area", take.span("crate").db() - take.span("alone").db(), 0.0, 0.02);
        assert_eq!(take.note("picked"), true);
    }
}

#[test]
fn a_viewport_with_its_own_world_has_its_own_listener() {
    assert_sounds_like(&record("listeners.own_world"), "own world", "main", 1.0);
}

#[test]
fn the_main_listener_is_the_same_whatever_the_node_order() {
    let take = record("listeners.split_screen");
    assert_sounds_like(&take, "player 1 first", "single", 1.0);
    assert_sounds_like(&take, "player 2 first", "single", 1.0);
    near("an AudioListener3D outdoors", take.span("chosen").db(), -20.0, 0.4);
}

#[test]
fn with_no_listener_one_warning_says_why() {
    let (take, finished) = Project::new().record_with_log("listeners.no_listener");
    assert!(matches!(finished.complaints()[..], [only] if only.contains("no current Camera3D")), "{}", finished.log);
    silent("level", &take.mix);
}

#[test]
fn a_tracker_picks_the_room_and_the_camera_the_side() {
    let take = record("listeners.third_person");
    assert_sounds_like(&take, "tracked", "first person", -1.0);
    near("without it", take.span("camera").db(), -20.0, 0.4);
}
