//! Installs the zip as a user would, outside the checkout.

use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use propagation_harness::audio::Clip;
use propagation_harness::engine::{Godot, keep_settings_in};
use propagation_harness::{Display, Finished, run_to_end, synth};

use super::*;

/// A project with the autoload that enabling the plugin adds, and a tiny window so that recording is fast.
const PROJECT: &str = r#"config_version=5
application/run/main_scene="res://room.tscn"
audio_propagation/hrtf_path="res://head.sofa"
autoload/PropagationManager="*res://addons/audio_propagation/propagation_manager.tscn"
display/window/size/viewport_width=16
display/window/size/viewport_height=16
editor_plugins/enabled=PackedStringArray("res://addons/audio_propagation/plugin.cfg")
rendering/renderer/rendering_method="gl_compatibility"
"#;

/// A room with a window on the left, in the rain. The rain stops after two seconds, so that nothing plays at the end.
const ROOM: &str = r#"[gd_scene format=3]
[ext_resource type="AudioStream" path="res://rain.wav" id="rain"]
[sub_resource type="BoxShape3D" id="Room"]
size = Vector3(6, 3, 6)
[sub_resource type="BoxShape3D" id="Window"]
size = Vector3(1, 2, 1)
[node name="Level" type="Node3D"]
[node name="Camera" type="Camera3D" parent="."]
[node name="Outside" type="AudioZone3D" parent="."]
outdoors = true
[node name="Room" type="AudioZone3D" parent="."]
[node name="Shape" type="CollisionShape3D" parent="Room"]
shape = SubResource("Room")
[node name="Window" type="AudioPortal3D" parent="."]
transform = Transform3D(0, 0, 1, 0, 1, 0, -1, 0, 0, -3, 0, 0)
[node name="Shape" type="CollisionShape3D" parent="Window"]
shape = SubResource("Window")
[node name="Rain" type="AmbientSource3D" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 10, 0)
stream = ExtResource("rain")
[node name="Timer" type="Timer" parent="."]
wait_time = 2.0
autostart = true
[connection signal="timeout" from="Timer" to="Rain" method="stop"]
"#;

/// One of Godot's players, behind a wall that has one of the addon's materials.
const PLAYER_BEHIND_WALL: &str = r#"[gd_scene format=3]
[ext_resource type="AudioStream" path="res://rain.wav" id="rain"]
[ext_resource type="PropagationMaterial" path="res://addons/audio_propagation/materials/brick.tres" id="brick"]
[sub_resource type="BoxShape3D" id="Wall"]
size = Vector3(200, 200, 0.2)
[node name="Level" type="Node3D"]
[node name="Camera" type="Camera3D" parent="."]
[node name="Wall" type="StaticBody3D" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, -3)
metadata/acoustic_material = ExtResource("brick")
[node name="Shape" type="CollisionShape3D" parent="Wall"]
shape = SubResource("Wall")
[node name="Player" type="AudioStreamPlayer3D" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, -6)
stream = ExtResource("rain")
autoplay = true
[node name="Timer" type="Timer" parent="."]
wait_time = 2.0
autostart = true
[connection signal="timeout" from="Timer" to="Player" method="stop"]
"#;

/// To add to [`ROOM`]: a sound that is too quiet to count, behind a crate, so that colliders and detours are in use.
const FAINT_SOUND: &str = r#"[node name="Crate" type="StaticBody3D" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, -1.5)
[node name="Shape" type="CollisionShape3D" parent="Crate"]
shape = SubResource("Window")
[node name="Faint" type="PropagatedSound3D" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, -2.5)
stream = ExtResource("rain")
volume_db = -50.0
autoplay = true
[connection signal="timeout" from="Timer" to="Faint" method="stop"]
"#;

fn preset(template: &Path) -> String {
    let architecture = std::env::consts::ARCH.replace("aarch64", "arm64");
    format!(
        "[preset.0]\nname=\"Game\"\nplatform=\"Linux\"\nrunnable=true\nexport_filter=\"all_resources\"\n\
         include_filter=\"\"\nexclude_filter=\"\"\n[preset.0.options]\ncustom_template/release={template:?}\n\
         binary_format/architecture=\"{architecture}\"\n"
    )
}

fn run(command: &mut Command, scratch: &Path) {
    run_with_log(command, scratch).ensure_clean().unwrap();
}

fn run_with_log(command: &mut Command, scratch: &Path) -> Finished {
    keep_settings_in(&scratch.join("home"), command);
    run_to_end(command, &scratch.join("log.txt"), Duration::from_secs(300)).unwrap()
}

/// The zip for this machine, which is built once for all the tests.
fn unzip_into(project: &Path) {
    static ZIP: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        fs::read(write(Libraries::ThisMachine, folder.path()).unwrap()).unwrap()
    });
    zip::ZipArchive::new(std::io::Cursor::new(&*ZIP)).unwrap().extract(project).unwrap();
}

fn rain() -> Clip {
    let samples = synth::noise(4.0, 1, |hertz| f32::from((200.0..8000.0).contains(&hertz)));
    Clip { frames: samples.into_iter().map(|sample| [sample * 0.1; 2]).collect(), rate: synth::RATE }
}

/// What a game plays between its first second and its second.
fn record(command: &mut Command, scratch: &Path) -> Clip {
    let (display, frames) = (Display::get().unwrap(), tempfile::tempdir_in(scratch).unwrap());
    command.args(["--fixed-fps", "60", "--quit-after", "240", "--write-movie"]).arg(frames.path().join("mix.png"));
    display.attach(command.current_dir(&frames));
    run(command, scratch);
    Clip::load(&frames.path().join("mix.wav")).unwrap().between(1.0, 1.9)
}

fn assert_rains_through_the_window(heard: &Clip) {
    let db = heard.db() - rain().db();
    println!("the rain, against outdoors: {db:.2} dB, and {:.2} dB to the right", heard.balance_db());
    assert!((db + 10.2).abs() < 0.5 && heard.balance_db() < -5.0);
}

/// Makes a project of the zip and a scene, and imports it.
fn make_project(godot: &Godot, scratch: &Path, scene: &str, template: &Path) -> PathBuf {
    let project = scratch.join("project");
    unzip_into(&project);
    fs::copy(propagation_harness::kemar_sofa().unwrap(), project.join("head.sofa")).unwrap();
    rain().save(&project.join("rain.wav")).unwrap();
    for (file, text) in [("project.godot", PROJECT), ("room.tscn", scene), ("export_presets.cfg", &preset(template))] {
        fs::write(project.join(file), text).unwrap();
    }
    run(godot.open(&project).args(["--headless", "--import"]), scratch);
    project
}

/// Exports the project to `scratch/exported/game`.
fn export(godot: &Godot, project: &Path, scratch: &Path) -> Finished {
    fs::create_dir_all(scratch.join("exported")).unwrap();
    let arguments = ["--headless", "--export-release", "Game"];
    run_with_log(godot.open(project).args(arguments).arg(scratch.join("exported/game")), scratch)
}

#[test]
fn the_zip_plays_rain_through_a_window_in_the_editor_and_in_an_exported_game() {
    let (godot, scratch) = (Godot::find_or_install().unwrap(), tempfile::tempdir().unwrap());
    let project = make_project(&godot, scratch.path(), ROOM, &godot.release_template().unwrap());
    assert!(!project.starts_with(repository()));

    let text_of = |file: &str| fs::read_to_string(project.join(addon::FOLDER).join(file)).unwrap();
    let manifest = text_of(MANIFEST);
    let named: Vec<_> = manifest.split('"').filter(|text| text.contains('/')).collect();
    assert_eq!(named.iter().filter(|path| path.starts_with("bin/")).count(), 1);
    for path in named {
        let file =
            path.strip_prefix("res://").map_or(project.join(addon::FOLDER).join(path), |path| project.join(path));
        assert!(file.is_file(), "{path} is not in the zip");
    }
    assert_eq!(text_of("LICENSE"), fs::read_to_string(repository().join("LICENSE")).unwrap());
    assert!(text_of("plugin.cfg").contains(concat!("version=\"", env!("CARGO_PKG_VERSION"), "\"")));
    let notices = text_of("THIRD_PARTY_NOTICES.txt");
    assert!(
        ["\ngodot-core ", "\nparry3d ", "Apache License", "Bill Gardner"].iter().all(|text| notices.contains(text))
    );
    assert!(!notices.contains("\nclap "), "a crate that is not linked is listed");

    assert_rains_through_the_window(&record(&mut godot.open(&project), scratch.path()));
    export(&godot, &project, scratch.path()).ensure_clean().unwrap();
    let moved = scratch.path().join("moved away");
    fs::rename(scratch.path().join("exported"), &moved).unwrap();
    fs::remove_dir_all(project).unwrap();
    assert_rains_through_the_window(&record(&mut Command::new(moved.join("game")), scratch.path()));
    // On headphones, the game would warn if the head had not been exported.
    let headphones = "audio_propagation/output_mode=1\n";
    fs::write(moved.join("override.cfg"), headphones).unwrap();
    run(Command::new(moved.join("game")).args(["--headless", "--quit-after", "300"]), scratch.path());
}

/// Changes the first letter of a name, wherever a program holds it as a C string.
fn rename_in(program: &mut [u8], name: &str) {
    let wanted = format!("{name}\0");
    let places: Vec<_> = memchr::memmem::find_iter(program, &wanted).collect();
    assert!(!places.is_empty(), "{name} is not there");
    places.into_iter().for_each(|place| program[place] = b'Q');
}

/// Building a template takes an hour. To the addon, one whose classes have other names is one that lacks them.
#[test]
fn a_template_that_lacks_navigation_and_other_modules_plays_the_same() {
    let (godot, scratch) = (Godot::find_or_install().unwrap(), tempfile::tempdir().unwrap());
    let (mut template, path) = (fs::read(godot.release_template().unwrap()).unwrap(), scratch.path().join("template"));
    let navigation = ["NavigationServer3D", "NavigationAgent3D", "NavigationRegion3D", "get_navigation_map"];
    let others = ["GridMap", "CSGShape3D", "AudioStreamOggVorbis", "AudioStreamMP3", "XRServer", "FastNoiseLite"];
    navigation.into_iter().chain(others).for_each(|name| rename_in(&mut template, name));
    fs::write(&path, template).unwrap();
    let scene = format!("{ROOM}{FAINT_SOUND}");
    export(&godot, &make_project(&godot, scratch.path(), &scene, &path), scratch.path()).ensure_clean().unwrap();
    assert_rains_through_the_window(&record(&mut Command::new(scratch.path().join("exported/game")), scratch.path()));
}

#[test]
fn a_double_precision_godot_is_offered_no_library() {
    let manifest = fs::read_to_string(repository().join(addon::FOLDER).join(MANIFEST)).unwrap();
    let libraries: Vec<_> = manifest.lines().filter(|line| line.contains("\"bin/")).collect();
    assert!(libraries.len() >= 4 && libraries.iter().all(|line| line.contains(".single")), "{libraries:?}");
}

#[test]
fn an_export_with_no_library_warns_and_plays_plain_godot_audio() {
    let (godot, scratch) = (Godot::find_or_install().unwrap(), tempfile::tempdir().unwrap());
    let project = make_project(&godot, scratch.path(), PLAYER_BEHIND_WALL, &godot.release_template().unwrap());
    let settings = project.join("project.godot");
    fs::write(&settings, format!("{PROJECT}audio_propagation/adopt_players=true\n")).unwrap();
    let adopted = record(&mut godot.open(&project), scratch.path());

    // The library is now for the editor alone.
    let manifest = project.join(addon::FOLDER).join(MANIFEST);
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap().replace("linux.", "linux.editor.")).unwrap();
    let finished = export(&godot, &project, scratch.path());
    let warnings: Vec<_> = finished.complaints().into_iter().filter(|line| !line.contains("with warnings")).collect();
    assert!(
        matches!(warnings[..], [it] if it.contains("no library for Linux (") && it.contains("plain Godot audio")),
        "{}",
        finished.log
    );
    assert!(fs::read_to_string(project.join(".godot/extension_list.cfg")).unwrap().contains(MANIFEST));
    let exported = record(&mut Command::new(scratch.path().join("exported/game")), scratch.path());

    // A baked level has zones, and materials inside its own file. Godot reports the zones, and plays on.
    let zone =
        "[node name=\"Room\" type=\"AudioZone3D\" parent=\".\"]\nacoustic_material = SubResource(\"Own\")\n[conn";
    let material = "[sub_resource type=\"PropagationMaterial\" id=\"Own\"]\n[sub_resource";
    let baked = PLAYER_BEHIND_WALL.replace("[sub_resource", material).replace("[conn", zone);
    fs::write(project.join("room.tscn"), baked).unwrap();
    assert!(export(&godot, &project, scratch.path()).status.success());
    let mut game = Command::new(scratch.path().join("exported/game"));
    let finished = run_with_log(game.args(["--headless", "--fixed-fps", "60", "--quit-after", "200"]), scratch.path());
    let reports = finished.complaints();
    let is_of_the_zone = |line: &&str| line.contains("AudioZone3D") || line.contains("at exit");
    assert!(
        finished.status.success() && finished.log.contains("placeholder") && reports.iter().all(is_of_the_zone),
        "{}",
        finished.log
    );

    fs::write(project.join("room.tscn"), PLAYER_BEHIND_WALL).unwrap();
    fs::write(&settings, PROJECT).unwrap();
    let plain = record(&mut godot.open(&project), scratch.path());
    assert!((exported.db() - plain.db()).abs() < 0.1 && adopted.db() < plain.db() - 10.0);
}

#[test]
fn a_library_that_is_unknown_not_stripped_or_too_new_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let libraries = scratch.path().join("libraries");
    let refusal = || format!("{:#}", write(Libraries::In(&libraries), scratch.path()).unwrap_err());
    fs::create_dir_all(libraries.join("linux-x86_64")).unwrap();
    assert!(refusal().contains("no library to pack"));
    fs::write(libraries.join("stray.dll"), "").unwrap();
    assert!(refusal().contains("bin/stray.dll is no platform's library"));
    fs::remove_file(libraries.join("stray.dll")).unwrap();

    // The test's own executable serves as a bad library: it has symbols, and it needs this machine's glibc.
    let library = libraries.join("linux-x86_64/libaudio_propagation.so");
    fs::copy(std::env::current_exe().unwrap(), &library).unwrap();
    assert!(refusal().contains("not stripped"));
    assert!(Command::new("strip").arg(&library).status().unwrap().success());
    assert!(refusal().contains("needs GLIBC_2.3") || refusal().contains("needs GLIBC_2.29"), "{}", refusal());

    let real = scratch.path().join("project").join(addon::library_path());
    unzip_into(&scratch.path().join("project"));
    let mut bytes = fs::read(&real).unwrap();
    for elsewhere in ["bin/windows-x86_64/audio_propagation.dll", "bin/linux-riscv64/libaudio_propagation.so", MACOS] {
        assert!(inspect::check(elsewhere, &bytes).unwrap_err().to_string().contains("another platform's"));
    }
    rename_in(&mut bytes, "audio_propagation_init");
    fs::remove_dir_all(&libraries).unwrap();
    let own = libraries.join(addon::library_path().strip_prefix(Path::new(addon::FOLDER).join("bin")).unwrap());
    fs::create_dir_all(own.parent().unwrap()).unwrap();
    fs::write(own, bytes).unwrap();
    assert!(refusal().contains("does not export"), "{}", refusal());
}
