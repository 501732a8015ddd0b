use crate::case::{Clock, Project, record};
use crate::measure::*;

fn run(case: &str) {
    Project::new().run_headless(case, Clock::RealTime).ensure_clean().unwrap();
}

#[test]
fn one_house_bakes_the_same_however_it_is_built() {
    run("baking.kinds");
}

#[test]
fn every_shape_of_collider_is_read() {
    run("baking.shapes");
}

#[test]
fn it_reads_the_sources_and_layers_that_it_is_told_to() {
    run("baking.sources");
}

#[test]
fn a_door_leaf_leaves_its_opening_and_is_followed() {
    run("baking.doors");
}

#[test]
fn glazing_is_a_shut_portal_and_rooms_take_their_surfaces_materials() {
    run("baking.surfaces");
}

#[test]
fn baking_again_keeps_what_the_user_set_and_placed() {
    run("baking.again");
}

#[test]
fn a_bake_in_the_background_can_be_paused_moved_cancelled_and_freed() {
    run("baking.in_the_background");
}

#[test]
fn a_bake_that_cannot_be_done_changes_nothing_and_says_why_once() {
    let finished = Project::new().run_headless("baking.refusals", Clock::RealTime);
    let topics =
        ["nothing to bake", "no rooms", "cell_size cannot be NaN", "cell_size of 0.3 would do", "needs a parent"];
    assert_warns_once_each(&finished, &topics);
}

#[test]
fn new_zones_are_swapped_in_without_a_pop() {
    let take = record("baking.swap");
    for source in ["AmbientSource3D", "PropagatedSound3D"] {
        let span = |label: &str| take.span(&format!("{source} {label}"));
        let before = span("before").db();
        for window in span("to same").windows(0.085, 0.085) {
            assert!((window.db() - before).abs() < 0.2, "{source} changes in a bake that changes nothing");
        }
        within(&format!("{source}, with the wall gone"), span("open").db() - before, 4.0..);
        near(&format!("{source}, with it back"), span("shut").db() - before, 0.0, 0.5);
        for step in ["to open", "to shut"] {
            within(&format!("{source} {step}, click ratio"), click_ratio(&span(step), 200.0), ..2.0);
            let levels: Vec<_> = span(step).windows(0.02, 0.02).map(|window| window.db()).collect();
            let (low, high) = levels.iter().fold((f32::MAX, f32::MIN), |(low, high), &db| (low.min(db), high.max(db)));
            within(&format!("{source} {step}, dip or burst"), (before - low).max(high - span("open").db()), ..3.0);
        }
    }
}
