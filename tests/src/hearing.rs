//! These cases make their own assertions. Like a dedicated server, they have no listener, window or audio device.

use propagation_harness::Finished;

use crate::case::{Clock, Project, run_checks};
use crate::measure::assert_warns_once_each;

fn on_a_server(case: &str) -> Finished {
    Project::new().run_headless(case, Clock::Fixed)
}

#[test]
fn a_query_is_current_and_ignores_culling() {
    run_checks("hearing.queries");
}

#[test]
fn one_search_carries_a_noise_to_every_sensor_that_can_hear_it() {
    run_checks("hearing.noises");
}

#[test]
fn sensors_hear_sounds_start_and_poll_those_that_play() {
    run_checks("hearing.sounds");
}

#[test]
fn polling_does_not_hold_back_a_sound_that_is_carried() {
    run_checks("hearing.polling_while_a_sound_is_carried");
}

#[test]
fn a_sound_reports_its_moves_only_while_it_plays_or_has_a_script() {
    run_checks("hearing.a_stopped_sound_is_carried");
}

#[test]
fn a_kept_result_never_changes_and_a_freed_source_is_null() {
    run_checks("hearing.kept_results");
}

#[test]
fn a_sensor_hears_only_while_it_is_in_the_tree_and_not_paused() {
    run_checks("hearing.sleeping_sensors");
}

#[test]
fn sensors_hear_each_part_of_a_polyphonic_stream_and_not_its_silences() {
    run_checks("hearing.polyphonic_streams");
}

#[test]
fn a_call_from_another_thread_gets_one_warning() {
    assert_warns_once_each(&on_a_server("hearing.other_threads"), &["only on the main thread"]);
}

#[test]
fn handlers_may_shout_back_and_free_sensors() {
    run_checks("hearing.handlers_that_call_back");
}

#[test]
fn bad_input_is_inaudible_and_gets_one_warning_each() {
    let topics = ["query() was given", "emit_noise() was given", "loudness_db of", "threshold_db cannot"];
    assert_warns_once_each(&on_a_server("hearing.bad_input"), &topics);
}
