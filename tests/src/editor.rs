use propagation_harness::{Display, addon, repository};
use serde_json::Value;

use crate::case::{GODOT, PINK, Project};
use crate::measure::*;

/// Runs a case of `editor/cases/` in the editor, on an empty scene.
fn edit(case: &str) -> Project {
    edit_on(None, case)
}

/// A case needs a display if it depends on drawing or on the size of the viewport.
fn edit_on(display: Option<Display>, case: &str) -> Project {
    edit_in(Project::fresh(), display, case)
}

pub fn edit_in(project: Project, display: Option<Display>, case: &str) -> Project {
    let project = project.with(r#"editor_plugins/enabled=PackedStringArray("res://addons/driver/plugin.cfg")"#);
    addon::copy_folder(&repository().join("tests/editor"), &project.root.join("addons/driver")).unwrap();
    project.write("edited.tscn", "[gd_scene format=3]\n\n[node name=\"Level\" type=\"Node3D\"]\n");
    PINK.save(&project.root.join("pink.wav")).unwrap();
    let mut command = GODOT.open(&project.root);
    match &display {
        Some(display) => {
            display.attach(command.args(["--rendering-method", "gl_compatibility", "--audio-driver", "Dummy"]))
        }
        None => drop(command.arg("--headless")),
    }
    let finished = project.run(command.args(["--editor", "--", case]).arg(addon::library_path()));
    finished.ensure_clean().unwrap();
    assert!(finished.log.contains("the case reached its end"), "{}", finished.log);
    project
}

#[test]
fn warnings_come_and_go_while_editing() {
    edit("nodes.warnings");
}

#[test]
fn the_plugin_can_be_toggled_and_the_library_reloaded() {
    let project = edit("nodes.reloading");
    let (settings, scene) = (project.read("project.godot"), project.read("edited.tscn"));
    assert_eq!(settings.matches("PropagationManager=").count(), 1, "{settings}");
    let own = "[audio_propagation]\n\nadopt_players=true\nhas_been_enabled=true\n\n";
    assert!(settings.contains(own), "defaults were saved:\n{settings}");
    assert!(scene.contains("open_progress = 0.25") && scene.contains("zone_a = NodePath(\"../Hall\")"), "{scene}");
    for stray in ["collision_layer", "monitoring", "playing", "groups=", "pose"] {
        assert!(!scene.contains(stray), "{scene}");
    }
}

#[test]
fn a_bake_can_be_cancelled_undone_saved_and_repeated() {
    edit("baking.baking");
}

#[test]
fn a_new_zone_or_portal_has_a_shape_that_is_undone_and_saved_with_it() {
    edit("placing.new_nodes");
}

#[test]
fn a_handle_drags_one_face_of_one_box() {
    edit_on(Some(Display::get().unwrap()), "placing.handles");
}

#[test]
fn players_are_converted_and_back_with_all_that_they_have() {
    edit("placing.converting");
}

#[test]
fn converting_first_lists_the_script_lines_that_it_would_break() {
    edit("placing.converting_with_scripts");
}

#[test]
fn a_player_s_inspector_edits_its_opt_out_and_metadata_and_saves_only_what_is_changed() {
    edit("placing.player_section");
}

#[test]
fn only_the_first_enabling_turns_adoption_on() {
    edit("placing.first_enabling");
}

#[test]
fn findings_are_listed_and_select_their_nodes() {
    edit("inspecting.checking");
}

/// Returns the figures that an editor case saved, and its project, set up to run the saved scene as a game.
pub fn figures_and_game(project: Project) -> (Value, Project) {
    (serde_json::from_str(&project.read("editor.json")).unwrap(), project.with_cases().with(crate::case::AUTOLOAD))
}

/// The mean level of the left and right channels, from the two levels that an editor case saved.
pub fn metered_db(ears: &Value) -> f32 {
    10.0 * ([0, 1].map(|ear| 10f32.powf(ears[ear].as_f64().unwrap() as f32 / 10.0)).iter().sum::<f32>() / 2.0).log10()
}

#[test]
fn the_table_adds_up_to_a_game_s_query_and_the_heat_map_agrees() {
    let (figures, game) = figures_and_game(edit_on(Some(Display::get().unwrap()), "inspecting.why"));
    let (take, rows) = (game.record("inspecting.edited"), figures["rows"].as_object().unwrap());
    let level = |row: &Value| row[0].as_f64().unwrap() as f32;
    let items = rows.iter().filter(|(words, _)| !words.starts_with("Total") && !words.starts_with("Heard"));
    assert!(take.number("occlusion") > 0.0 && rows.contains_key("Door (50% open)"), "{rows:?}");
    let (sum, total) = (items.map(|(_, row)| level(row)).sum(), &rows["Total, as query() gives it"]);
    near("the rows, which are rounded, against query()", sum, take.number("total"), 0.25);
    near("their total", level(total), take.number("total"), 0.06);
    assert_eq!(total[1], format!("{:.1} kHz", take.number("cutoff") / 1000.0));
    within("the heat map's colours against query(), at worst", take.number("worst"), ..1.0);
}

#[test]
fn the_editor_plays_what_a_game_would_and_leaves_nothing_behind() {
    let (figures, game) = figures_and_game(edit("inspecting.listening"));
    let ears = |label: &str| [0, 1].map(|ear| figures[label][ear].as_f64().unwrap() as f32);
    let level = |label: &str| metered_db(&figures[label]);
    let take = game.record("inspecting.heard");
    for label in ["rain", "machine"] {
        near(&format!("{label}, against a game"), level(label), take.span(label).db(), 1.0);
        near(&format!("{label}'s side"), ears(label)[1] - ears(label)[0], take.span(label).balance_db(), 1.0);
    }
    within("turned round, the right ear", ears("turned")[1] - ears("turned")[0], 3.0..);
    within("with the window tried shut", level("shut") - level("rain"), ..-19.0);
    within("switched off", level("off"), ..-150.0);
}

#[test]
fn the_editor_plays_looping_and_live_streams_as_a_game_does() {
    let project = Project::fresh();
    project.write(
        "short.ogg",
        crate::streams::ogg(&PINK.frames[..12_000].iter().map(|frame| frame[0]).collect::<Vec<_>>()),
    );
    let (figures, _) = figures_and_game(edit_in(project, None, "inspecting.listening_to_streams"));
    for label in ["randomizer bed", "playlist", "looping parameter"] {
        within(label, metered_db(&figures[label]), -30.0..-10.0);
    }
    within("with no source", metered_db(&figures["none"]), ..-100.0);
}

#[test]
fn listen_and_the_panel_cover_godot_s_own_players() {
    let (figures, _) = figures_and_game(edit("inspecting.adopted_player"));
    within("through the open door", metered_db(&figures["open"]), -45.0..-10.0);
    within("with it tried shut", metered_db(&figures["shut"]) - metered_db(&figures["open"]), -40.0..-19.0);
}

#[test]
fn every_node_has_an_icon_and_every_member_has_help() {
    edit("nodes.help");
}
