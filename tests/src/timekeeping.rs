use crate::case::{Clock, Project, record};
use crate::measure::*;

#[test]
fn a_sound_comes_back_into_range_where_godot_s_player_is() {
    let take = record("timekeeping.coming_back");
    let plays = [("slow", 0.25), ("fast", 1.3), ("ping-pong", 1.0), ("backward", 1.0), ("from past the end", 1.0)];
    for (play, speed) in plays {
        let [plain, ours] =
            ["AudioStreamPlayer3D", "PropagatedSound3D"].map(|class| pitch(&take.span(&format!("{class} {play}"))));
        near(&format!("{play}, seconds of audio ahead"), (ours - plain) / (600.0 * speed), 0.0, 0.05);
    }
    near("the slow one finishes at", take.number("PropagatedSound3D slow"), 8.0, 0.1);
}

#[test]
fn a_live_stream_out_of_range_runs_at_its_pitch() {
    near("position", record("timekeeping.pitched_live_stream").number("position"), 2.0, 0.1);
}

#[test]
fn a_sound_out_of_range_runs_on_through_dropped_ticks_and_a_new_one_loses_nothing() {
    let project = Project::new();
    project.run_headless("timekeeping.stalls", Clock::RealTime).ensure_clean().unwrap();
    let number = |key: &str| project.notes()[key].as_f64().unwrap() as f32;
    within("Godot's player", number("position"), 2.0..8.0);
    near("seconds behind it", number("behind"), 0.0, 0.15);
    within("started after a stall", number("late"), ..0.3);
}

#[test]
fn a_stall_counts_at_the_pace_that_a_sound_had_during_it() {
    let project = Project::new();
    project.run_headless("timekeeping.stalls_round_a_change", Clock::RealTime).ensure_clean().unwrap();
    for change in ["pause", "pitch", "tree"] {
        for label in [true, false].map(|is_first| format!("{change}, first {is_first}")) {
            near(&label, project.notes()[&label].as_f64().unwrap() as f32, 0.0, 0.25);
        }
    }
}
