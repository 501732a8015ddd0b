use propagation_core::Snapshot;
use propagation_harness::Finished;

use crate::case::{Clock, Project, record};
use crate::measure::*;

/// Asserts that each pair of phrases appears in exactly one warning or error, and that the log has no others.
fn assert_complaints(finished: &Finished, expected: &[[&str; 2]]) {
    let complaints = finished.complaints();
    for parts in expected {
        let matching = complaints.iter().filter(|line| parts.iter().all(|part| line.contains(part)));
        assert_eq!(matching.count(), 1, "{parts:?} in:\n{}", finished.log);
    }
    assert_eq!(complaints.len(), expected.len(), "{}", finished.log);
}

#[test]
fn zones_take_every_shape_and_scripts_can_define_their_own() {
    assert_complaints(&Project::new().record_with_log("scripting.shapes").1, &[["AudioZone3D", "no usable shape"]]);
}

#[test]
fn the_manager_starts_from_project_settings() {
    let settings = "[audio_propagation]\nsmooth_speed=4.0\nmax_paths_per_source=2\nphysics_layer=7";
    assert_complaints(&Project::new().with(settings).record_with_log("scripting.project_settings").1, &[]);
}

#[test]
fn bad_input_gets_one_message_each_and_harms_nothing() {
    let (take, finished) = Project::new().record_with_log("scripting.bad_input");
    let expected = [
        ["Lost", "transform"],
        ["Mute", "Set Stream"],
        ["Empty", "Set Stream"],
        ["Boxless", "BoxShape3D"],
        ["Window", "get_open_progress"],
        ["Window", "base_transmission"],
        ["Rain", "volume_db"],
        ["Rain", "pitch_scale"],
        ["Room0", "muffling_db_per_meter"],
        ["PropagationManager", "smooth_speed"],
    ];
    assert_complaints(&finished, &expected);
    near("level", take.span("during").db() - take.span("before").db(), 0.0, 0.02);
}

#[test]
fn a_missing_autoload_is_named() {
    assert_complaints(
        &Project::unmanaged().record_with_log("no_autoload.unmanaged").1,
        &[["Rain", "autoload is missing"]],
    );
}

#[test]
fn signal_handlers_may_free_nodes_and_call_back() {
    let take = record("scripting.freeing_from_signals");
    assert_eq!(take.note("zone_in_signal"), "Room0");
    silent("level", &take.span("after"));
}

#[test]
fn a_snapshot_gives_the_same_answer_without_the_engine() {
    let project = Project::new();
    let take = project.record("scripting.snapshot");
    let snapshot = Snapshot::from_json(&project.read("snapshot.json")).unwrap();
    let mut core = snapshot.restore().unwrap();
    core.tick(snapshot.listener, 1.0 / 60.0);
    let (arrival, _) = core.arrivals(snapshot.beds[0].0).next().unwrap();
    near("level", arrival.gain.0, take.number("volume_db"), 0.001);
}

#[test]
fn the_manager_answers_from_the_engine_s_signals_and_straight_after_a_move() {
    near("level", record("scripting.asking_from_callbacks").span("heard").db(), TONE_DB - 10.18, 0.1);
}

#[test]
fn a_door_may_be_freed_from_its_own_signal() {
    let (take, finished) = Project::new().record_with_log("scripting.freeing_doors_from_their_signals");
    assert!(finished.complaints().iter().all(|line| line.contains("signal is being emitted")), "{}", finished.log);
    near("level", take.span("heard").db(), TONE_DB - 10.18, 0.1);
}

#[test]
fn an_unplayable_stream_is_tried_once() {
    assert_complaints(&Project::new().record_with_log("scripting.unplayable_stream").1, &[["Odd", "Set Stream"]]);
}

#[test]
fn whatever_the_nodes_accept_makes_a_snapshot_that_loads() {
    let project = Project::new();
    let finished = project.run_headless("scripting.extreme_snapshots", Clock::Fixed);
    assert!(finished.complaints().iter().all(|line| line.contains("cannot be")), "{}", finished.log);
    for index in 0..7 {
        let snapshot = Snapshot::from_json(&project.read(&format!("snapshot {index}.json"))).unwrap();
        assert!(snapshot.sounds.iter().any(|(_, sound)| sound.volume.0 == 200.0));
        snapshot.restore().unwrap().tick(snapshot.listener, 1.0 / 60.0);
    }
}
