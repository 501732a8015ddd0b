use crate::case::{Clock, Project};

fn run(case: &str) {
    Project::new().run_headless(case, Clock::RealTime).ensure_clean().unwrap();
}

#[test]
fn the_first_shot_is_occluded_and_rain_kept_out_while_large_colliders_are_being_copied() {
    run("budgets.first_shot");
}

#[test]
fn cells_that_change_round_the_listener_in_a_large_grid_are_noticed() {
    run("budgets.large_grid_changes");
}

#[test]
fn a_large_level_is_read_nearest_first_and_at_once_for_a_question() {
    run("budgets.large_level");
}

#[test]
fn under_overload_every_noise_is_heard_exactly_and_in_order_within_a_quarter_of_a_second() {
    run("budgets.many_noises");
}

#[test]
fn a_large_bake_is_heard_only_once_it_is_placed_and_outlives_the_nodes_that_are_freed_meanwhile() {
    run("budgets.large_bake");
}

#[test]
fn a_wav_of_any_format_loops_with_the_samples_that_godot_decodes() {
    run("budgets.wav_formats");
}

#[test]
fn portals_that_keep_changing_do_not_keep_a_level_from_loading() {
    run("budgets.restless_level");
}
