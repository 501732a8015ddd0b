use crate::case::{record, run_checks};
use crate::measure::*;

#[test]
fn every_kind_of_door_gets_louder_as_it_opens_with_no_set_up() {
    let take = record("leaves.every_kind");
    for kind in ["static", "csg", "sliding", "barn", "rising", "double", "rigid", "mesh", "boulder"] {
        let [shut, open] = ["shut", "open"].map(|state| take.span(&format!("{kind} {state}")).db());
        within(kind, open - shut, 10.0..);
    }
}

#[test]
fn a_door_that_stands_open_in_the_bake_shuts_its_portal_later() {
    run_checks("leaves.baked_open");
}

#[test]
fn a_leaf_that_is_moved_hidden_switched_off_or_freed_uncovers_its_portal() {
    run_checks("leaves.changes");
}

#[test]
fn the_pieces_of_a_modular_wall_are_not_doors() {
    run_checks("leaves.not_leaves");
    run_checks("leaves.tiles");
}

#[test]
fn baked_walls_transmit_and_each_one_on_the_way_counts() {
    let take = record("leaves.walls");
    near("one wall and 4 m", take.span("next room").db() - take.span("same room").db(), -48.0, 1.5);
}

#[test]
fn a_level_bakes_itself_when_it_loads_and_the_sound_crossfades() {
    let take = record("leaves.on_ready");
    let ([before, after], change) = (["before", "after"].map(|label| take.span(label).db()), take.span("change"));
    within("click ratio", click_ratio(&change, 200.0), ..2.0);
    for window in change.windows(0.02, 0.02) {
        let db = window.db();
        assert!(db > before.min(after) - 3.0 && db < before.max(after) + 3.0, "{db} between {before} and {after}");
    }
}
