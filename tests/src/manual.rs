//! Follows the steps of the manual's first page in the editor, and runs the manual's example scripts unchanged.

use std::fs;

use propagation_harness::repository;

use crate::case::{Clock, Project};
use crate::editor::{edit_in, figures_and_game, metered_db};
use crate::measure::*;

/// Saves the first GDScript block of a page of the manual as `res://printed.gd`.
fn with_script(page: &str, project: Project) -> Project {
    let text = fs::read_to_string(repository().join("docs").join(page)).unwrap();
    project.write("printed.gd", text.split_once("```gdscript\n").unwrap().1.split_once("```").unwrap().0);
    project
}

fn run(page: &str, case: &str) {
    with_script(page, Project::new()).run_headless(case, Clock::Fixed).ensure_clean().unwrap();
}

#[test]
fn the_first_room_sounds_as_its_page_says() {
    let project = edit_in(with_script("first-room.md", Project::fresh()), None, "inspecting.first_room");
    let (figures, game) = figures_and_game(project);
    let level = |label| metered_db(&figures[label]);
    near("the hall, against outside", level("hall") - level("outside"), -10.0, 1.0);
    within("the study, with its door tried shut", level("shut") - level("study"), ..-19.0);
    let take = game.record("manual.first_room");
    within("in a game, before the door opens", take.span("shut").db() - take.span("open").db(), ..-19.0);
    near("and after, against the editor", take.span("open").db(), level("study"), 1.0);
    within("from the left", take.span("open").balance_db(), ..-3.0);
}

#[test]
fn the_guard_turns_to_the_doorway() {
    run("hearing.md", "manual.guard");
}

#[test]
fn the_apparent_source_stands_behind_the_doorway() {
    run("integration.md", "manual.apparent_source");
}

#[test]
fn the_round_zone_holds_what_is_near() {
    run("nodes.md", "manual.round_zone");
}
