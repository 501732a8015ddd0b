use crate::case::{GODOT, Project, run_checks};

/// Runs a case that makes assertions about the pixels of its own window.
fn watch(case: &str) {
    Project::new().watch(case).ensure_clean().unwrap();
}

#[test]
fn check_level_finds_warnings_and_each_fault_of_a_whole_level() {
    run_checks("inspecting.checking");
}

#[test]
fn the_headless_check_says_by_its_exit_code_what_it_found() {
    let project = Project::new();
    let level = |name: &str, node: &str| {
        project.write(name, format!("[gd_scene format=3]\n[node name=\"Level\" type=\"Node3D\"]\n{node}"));
    };
    level("good.tscn", "[node name=\"Outside\" type=\"AudioZone3D\" parent=\".\"]\noutdoors = true\n");
    level("bad level.tscn", "[node name=\"Door\" type=\"AudioPortal3D\" parent=\".\"]\n");
    let cases: [(&[&str], _, _); 5] = [
        (&["res://good.tscn"], 0, "good.tscn: 0 to put right"),
        (&["bad level.tscn", "good.tscn"], 1, "bad level.tscn: Level/Door: It has no usable box"),
        (&["missing.tscn"], 2, "missing.tscn is not a scene"),
        (&["rig.gd"], 2, "rig.gd is not a scene"),
        (&[], 2, "Name the scenes"),
    ];
    for (scenes, code, words) in cases {
        let script = ["--headless", "--script", "res://addons/audio_propagation/check_level.gd", "--"];
        let finished = project.run(GODOT.open(&project.root).args(script).args(scenes));
        assert!(finished.status.code() == Some(code) && finished.log.contains(words), "{}", finished.log);
    }
}

#[test]
fn the_monitors_show_time_voices_and_rays() {
    run_checks("inspecting.monitors");
}

#[test]
fn each_layer_of_the_debug_view_is_drawn_when_it_is_chosen() {
    watch("inspecting.debug_layers");
}

#[test]
fn an_indicator_shows_where_and_how_loud_a_muted_sound_arrives() {
    watch("visualizer.indicators");
}

#[test]
fn dots_land_on_what_a_sound_can_reach() {
    watch("visualizer.dots");
}

#[test]
fn no_two_categories_look_alike() {
    watch("visualizer.styles");
}

#[test]
fn the_visualizer_can_be_toggled_in_every_frame() {
    watch("visualizer.toggling");
}
