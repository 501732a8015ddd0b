//! Installs the zip as a user would, outside the checkout.

use std::process::Command;
use std::time::Duration;

use propagation_harness::audio::Clip;
use propagation_harness::engine::Godot;
use propagation_harness::{Display, run_to_end, synth};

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

fn preset(template: &Path) -> String {
    let architecture = std::env::consts::ARCH.replace("aarch64", "arm64");
    format!(
        "[preset.0]\nname=\"Game\"\nplatform=\"Linux\"\nrunnable=true\nexport_filter=\"all_resources\"\n\
         include_filter=\"\"\nexclude_filter=\"\"\n[preset.0.options]\ncustom_template/release={template:?}\n\
         binary_format/architecture=\"{architecture}\"\n"
    )
}

fn run(command: &mut Command, scratch: &Path) {
    for variable in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"] {
        command.env(variable, scratch.join("home"));
    }
    run_to_end(command, &scratch.join("log.txt"), Duration::from_secs(300)).unwrap().ensure_clean().unwrap();
}

#[test]
fn the_zip_plays_rain_through_a_window_in_the_editor_and_in_an_exported_game() {
    let (godot, display, scratch) =
        (Godot::find_or_install().unwrap(), Display::get().unwrap(), tempfile::tempdir().unwrap());
    let [project, exported, moved, frames] =
        ["project", "exported", "moved away", "frames"].map(|it| scratch.path().join(it));
    assert!(!project.starts_with(repository()));
    let zip = write(None, scratch.path()).unwrap();
    zip::ZipArchive::new(fs::File::open(zip).unwrap()).unwrap().extract(&project).unwrap();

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

    let samples = synth::noise(4.0, 1, |hertz| f32::from((200.0..8000.0).contains(&hertz)));
    let rain = Clip { frames: samples.into_iter().map(|sample| [sample * 0.1; 2]).collect(), rate: synth::RATE };
    fs::copy(propagation_harness::kemar_sofa().unwrap(), project.join("head.sofa")).unwrap();
    rain.save(&project.join("rain.wav")).unwrap();
    let preset = preset(&godot.release_template().unwrap());
    for (file, text) in [("project.godot", PROJECT), ("room.tscn", ROOM), ("export_presets.cfg", &preset)] {
        fs::write(project.join(file), text).unwrap();
    }
    [&exported, &frames].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    let record = |command: &mut Command| {
        command.args(["--fixed-fps", "60", "--quit-after", "240", "--write-movie"]).arg(frames.join("mix.png"));
        display.attach(command.current_dir(&frames));
        run(command, scratch.path());
        let heard = Clip::load(&frames.join("mix.wav")).unwrap().between(1.0, 1.9);
        fs::remove_file(frames.join("mix.wav")).unwrap();
        println!(
            "the rain, against outdoors: {:.2} dB, and {:.2} dB to the right",
            heard.db() - rain.db(),
            heard.balance_db()
        );
        assert!((heard.db() - rain.db() + 10.2).abs() < 0.5 && heard.balance_db() < -5.0);
    };
    run(godot.open(&project).args(["--headless", "--import"]), scratch.path());
    record(&mut godot.open(&project));
    run(
        godot.open(&project).args(["--headless", "--export-release", "Game"]).arg(exported.join("game")),
        scratch.path(),
    );
    fs::rename(exported, &moved).unwrap();
    fs::remove_dir_all(project).unwrap();
    record(&mut Command::new(moved.join("game")));
    // On headphones, the game would warn if the head had not been exported.
    let headphones = "audio_propagation/output_mode=1\n";
    fs::write(moved.join("override.cfg"), headphones).unwrap();
    run(Command::new(moved.join("game")).args(["--headless", "--quit-after", "300"]), scratch.path());
}

#[test]
fn a_library_that_is_unknown_not_stripped_or_too_new_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let libraries = scratch.path().join("libraries");
    let refusal = || format!("{:#}", write(Some(&libraries), scratch.path()).unwrap_err());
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
}
