use crate::case::{Clock, Project, record};
use crate::measure::{near, within};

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

#[test]
fn a_wall_with_no_node_keeps_occluding_a_sound_that_the_solver_thread_has_had() {
    run("budgets.wall_with_no_node");
}

#[test]
fn a_door_and_a_navigation_mesh_are_heard_alike_whether_or_not_the_game_interrupts_the_solver_thread() {
    let project = Project::new();
    project.run_headless("budgets.interrupted_solver", Clock::RealTime).ensure_clean().unwrap();
    let level = |label: &str| project.notes()[label].as_f64().expect(label) as f32;
    within("open", level("open, false"), -70.0..-20.0);
    within("shut", level("shut, false") - level("open, false"), ..-10.0);
    for door in ["open", "shut"] {
        near(door, level(&format!("{door}, true")), level(&format!("{door}, false")), 0.5);
    }
}

#[test]
fn noises_that_wait_aboard_a_train_are_heard_as_they_are_at_rest() {
    run("under_way.noises_aboard");
}

#[test]
fn the_areas_of_a_large_ship_leave_the_physics_engine_and_come_back_once_it_stops_or_leaves_them_behind() {
    Project::new().run_headless("under_way.large_ship", Clock::Fixed).ensure_clean().unwrap();
}

#[test]
fn a_door_and_a_room_that_move_aboard_a_large_ship_are_heard_as_they_are_at_rest() {
    let take = record("under_way.life_aboard");
    let [at_rest, under_way] = ["at_rest", "under_way"].map(|key| {
        take.note(key).as_array().unwrap().iter().map(|level| level.as_f64().unwrap() as f32).collect::<Vec<_>>()
    });
    within("with the door open", at_rest[0], -60.0..-20.0);
    within("with it shut", at_rest[1] - at_rest[0], ..-10.0);
    within("with the sound in no room, and so behind no door", at_rest[2] - at_rest[1], 10.0..);
    (0..4).for_each(|step| near("under way", under_way[step], at_rest[step], 0.2));
    near("after the door was opened for one query", take.number("after_a_peek"), at_rest[1], 0.2);
}

#[test]
fn a_level_that_moves_and_loses_nodes_while_it_is_read_bakes_as_one_at_rest() {
    run("under_way.bake_under_way");
}

#[test]
fn one_huge_grid_body_or_mesh_bakes_in_the_background_as_it_does_at_once() {
    run("large_sources.huge_nodes");
}

#[test]
fn a_huge_node_that_is_freed_while_it_is_being_read_is_left_out_of_the_bake() {
    run("large_sources.freed_while_read");
}

#[test]
fn a_bed_that_loops_backwards_or_to_and_fro_turns_at_the_last_frame_of_its_file() {
    run("large_sources.loops_that_turn");
}
