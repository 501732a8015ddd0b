//! Compiles every script in Godot, treating missing type annotations as errors.

use std::fs;
use std::time::Duration;

use anyhow::Result;
use propagation_harness::{addon, run_to_end};

use crate::demo::Demo;

/// Godot exempts `addons/` from warnings by default. `exclude_addons` turns that off before 4.6, and `directory_rules`
/// does from 4.6 on.
const STRICT: &str = r#"[debug]
gdscript/warnings/untyped_declaration=2
gdscript/warnings/inferred_declaration=2
gdscript/warnings/unsafe_method_access=2
gdscript/warnings/unsafe_property_access=2
gdscript/warnings/exclude_addons=false
gdscript/warnings/directory_rules={}
"#;

/// The scripts are loaded in a running game, because `--check-only` does not know the autoloads.
const LOADER: &str = r#"extends SceneTree

func _initialize() -> void:
	print("Type-checked %d scripts." % load_all("res://"))
	quit()

func load_all(folder: String) -> int:
	var count: int = 0
	for file: String in DirAccess.get_files_at(folder):
		if file.ends_with(".gd") and load(folder.path_join(file)):
			count += 1
	for child: String in DirAccess.get_directories_at(folder):
		count += load_all(folder.path_join(child))
	return count
"#;

pub fn run(demo: &Demo) -> Result<()> {
    let scratch = tempfile::tempdir_in(&demo.output)?;
    let (copy, loader) = (scratch.path().join("project"), scratch.path().join("loader.gd"));
    addon::copy_folder(&demo.project, &copy)?;
    fs::write(copy.join("override.cfg"), STRICT)?;
    fs::write(&loader, LOADER)?;
    let mut command = demo.godot.open(&copy);
    command.args(["--headless", "--script"]).arg(loader);
    let finished = run_to_end(&mut command, &demo.output.join("typecheck.log"), Duration::from_secs(120))?;
    finished.ensure_clean()?;
    println!("{}", finished.log.lines().last().unwrap_or_default());
    Ok(())
}
