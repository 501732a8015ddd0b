//! The released API must stay compatible, so `api.txt` and `every-property.tscn` may gain lines but never lose any.

use std::collections::BTreeSet;
use std::fs;

use propagation_harness::repository;
use serde_json::Value;

use crate::case::{Clock, Project};

#[test]
fn the_public_api_is_the_listed_one() {
    let project = Project::new();
    project.run_headless("api.list", Clock::Fixed).ensure_clean().unwrap();
    let notes = project.notes();
    let found: BTreeSet<_> = notes["lines"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    project.write("api.txt", found.iter().flat_map(|line| [line, "\n"]).collect::<String>());
    let text = fs::read_to_string(repository().join("tests/fixtures/api.txt")).unwrap();
    let listed: BTreeSet<_> = text.lines().collect();
    let [gone, new] = [&listed - &found, &found - &listed];
    assert!(gone.is_empty(), "these have changed or gone, which breaks users' scripts or scenes: {gone:#?}");
    assert!(new.is_empty(), "these are new; if they are to be kept for good, add them to api.txt: {new:#?}");
}

/// The lines of a scene that set a property, without resource ids, which Godot generates anew on each save.
fn assignments(scene: &str) -> Vec<&str> {
    let lines = scene.lines().filter(|line| line.contains(" = ") && !line.starts_with('['));
    let mut lines: Vec<_> = lines.map(|line| line.split_once("Resource(").map_or(line, |(start, _)| start)).collect();
    lines.sort_unstable();
    lines
}

#[test]
fn a_scene_that_uses_every_property_opens_whole_plays_and_saves_the_same() {
    let (project, scene) = (Project::new(), include_str!("../fixtures/every-property.tscn"));
    project.write("every-property.tscn", scene);
    project.run_headless("api.every_property", Clock::Fixed).ensure_clean().unwrap();
    assert_eq!(assignments(&project.read("saved-again.tscn")), assignments(scene));
}
