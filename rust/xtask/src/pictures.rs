//! `cargo xtask pictures`: takes the manual's screenshots in real Godot, from the demo.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};
use propagation_harness::{Display, addon, repository, run_to_end};

use crate::demo::Demo;

/// Each name is both a function in `pictures/game.gd` or `pictures/editor.gd`, and a picture in `docs/`.
const OF_THE_GAME: [&str; 3] = ["baking", "visualizer", "debug_draw"];
const OF_THE_EDITOR: [&str; 4] = ["gizmos", "warning", "breakdown", "heat_map"];

pub fn take(demo: &Demo, filter: &str) -> Result<()> {
    let (display, scratch) = (Display::get()?, tempfile::tempdir_in(&demo.output)?);
    let copy = scratch.path().join("project");
    addon::copy_folder(&demo.project, &copy)?;
    addon::copy_folder(&repository().join("rust/xtask/pictures"), &copy.join("addons/pictures"))?;
    let settings = fs::read_to_string(copy.join("project.godot"))?;
    let plugins = settings.replace("/plugin.cfg\")", "/plugin.cfg\", \"res://addons/pictures/plugin.cfg\")");
    fs::write(copy.join("project.godot"), plugins)?;
    let names: Vec<_> = OF_THE_GAME.into_iter().chain(OF_THE_EDITOR).filter(|name| name.contains(filter)).collect();
    ensure!(!names.is_empty(), "no picture has \"{filter}\" in its name");
    for name in names {
        let picture = repository().join("docs").join(name.replace('_', "-")).with_extension("jpg");
        let mut command = demo.godot.open(&copy);
        if OF_THE_EDITOR.contains(&name) {
            command.args([
                "--editor",
                "--single-window",
                "--windowed",
                "--resolution",
                "1600x900",
                "--position",
                "0,0",
            ]);
            command.arg("res://house/house.tscn");
            // A fresh configuration gives the editor its default layout, and leaves the user's settings alone.
            propagation_harness::engine::keep_settings_in(scratch.path(), &mut command);
        } else {
            command.args(["--fixed-fps", "60", "--script", "res://addons/pictures/game.gd"]);
        }
        command.args(["--audio-driver", "Dummy"]);
        display.attach(command.args(["--", name]).arg(&picture));
        run_to_end(&mut command, &demo.output.join("pictures.log"), Duration::from_secs(120))?.ensure_clean()?;
        println!("{}", picture.display());
    }
    Ok(())
}
