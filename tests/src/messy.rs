use crate::case::{Clock, Project, record, run_checks};
use crate::measure::*;

#[test]
fn a_wall_that_is_knocked_down_after_the_bake_stops_muffling() {
    let take = record("messy.wall_removed");
    let [wall, gone, unbaked] = ["wall", "gone", "unbaked"].map(|label| take.span(label).db());
    near("behind the wall", wall - unbaked, -36.0, 1.5);
    near("with the wall gone", gone - unbaked, 0.0, 0.5);
    within("click ratio", click_ratio(&take.span("change"), 100.0), ..2.0);
}

#[test]
fn a_clear_line_is_a_path_unless_a_wall_or_a_door_on_it_has_no_collider() {
    run_checks("messy.clear_lines");
}

#[test]
fn the_walls_of_a_baked_vehicle_stop_the_sounds_that_it_carries() {
    let take = record("messy.aboard");
    near("carried by the hull", take.span("carried").db() - take.span("apart").db(), 0.0, 0.5);
}

#[test]
fn a_house_of_multimesh_instances_is_baked() {
    run_checks("messy.instanced");
}

#[test]
fn a_house_with_no_roof_is_baked_if_its_rooms_are_open_topped() {
    run_checks("messy.open_topped");
}

#[test]
fn a_door_source_drives_only_the_opening_that_it_shuts() {
    run_checks("messy.one_source");
}

#[test]
fn a_wrong_scale_and_geometry_that_is_left_out_each_get_one_message() {
    let finished = Project::new().run_headless("messy.messages", Clock::Fixed);
    let topics = ["about 0.30 units high", "\"Ship0\", and 2 more like it,", "\"Moon\", since", "\"Forest\", since"];
    assert_warns_once_each(&finished, &topics);
}
