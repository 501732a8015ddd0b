//! Sets up a separate Godot project for each test, and runs a case in it.
//!
//! A case is a GDScript function in `project/cases/`, named as `file.function`.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use propagation_harness::audio::Clip;
use propagation_harness::engine::{Godot, keep_settings_in};
use propagation_harness::{Display, Finished, addon, repository, run_to_end, synth};
use serde_json::Value;

pub static GODOT: LazyLock<Godot> = LazyLock::new(|| {
    addon::build(false).unwrap();
    Godot::find_or_install().unwrap()
});

/// Pink noise from 200 Hz up. Lower frequencies are left out so that a window of 85 ms gives a steady level.
pub static PINK: LazyLock<Clip> = LazyLock::new(|| {
    let samples = synth::noise(8.0, 1, |hertz| if (200.0..16_000.0).contains(&hertz) { hertz.powf(-0.5) } else { 0.0 });
    Clip { frames: samples.into_iter().map(|sample| [sample * 0.1; 2]).collect(), rate: synth::RATE }
});

const SETTINGS: &str = r#"config_version=5
application/run/main_scene="res://main.tscn"
display/window/size/viewport_width=16
display/window/size/viewport_height=16
rendering/renderer/rendering_method="gl_compatibility"
"#;
pub const AUTOLOAD: &str = r#"autoload/PropagationManager="*res://addons/audio_propagation/propagation_manager.tscn""#;

pub const PHYSICS_ENGINES: [&str; 2] = ["Jolt Physics", "GodotPhysics3D"];

/// How time passes in a case that has no window.
pub enum Clock {
    /// Every frame counts as 1/60 s, and frames run as fast as they can.
    Fixed,
    /// Frames keep pace with the audio thread, as in a game.
    RealTime,
}

/// A Godot project in a folder under `target/`. The folder is kept if the test fails.
pub struct Project {
    pub root: PathBuf,
    fps: u32,
}

impl Project {
    /// A project that holds only the addon, as after unzipping it.
    pub fn fresh() -> Self {
        LazyLock::force(&GODOT);
        let test = std::thread::current().name().unwrap().replace("::", "-");
        // The name is cut short, since a path on Windows may have only 260 characters.
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&test) as u32;
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{test:.50}-{hash:08x}"));
        let _ = fs::remove_dir_all(&root);
        addon::install_into(&root).unwrap();
        let project = Self { root, fps: 60 };
        project.write("project.godot", "config_version=5\n");
        project.write("out/.gdignore", "");
        project
    }

    /// A project with the test cases but no manager autoload. It can run without an import.
    pub fn unmanaged() -> Self {
        Self::fresh().with_cases()
    }

    /// Adds the test cases, and replaces `project.godot` with their settings.
    pub fn with_cases(self) -> Self {
        addon::copy_folder(&repository().join("tests/project"), &self.root).unwrap();
        self.write("project.godot", SETTINGS);
        self.write(".godot/extension_list.cfg", "res://addons/audio_propagation/audio_propagation.gdextension\n");
        PINK.save(&self.root.join("pink.wav")).unwrap();
        self
    }

    /// A project with the test cases and the manager autoload.
    pub fn new() -> Self {
        Self::unmanaged().with(AUTOLOAD)
    }

    /// Adds a line to `project.godot`.
    pub fn with(self, setting: &str) -> Self {
        self.write("project.godot", self.read("project.godot") + setting + "\n");
        self
    }

    pub fn with_physics(self, engine: &str) -> Self {
        self.with(&format!("physics/3d/physics_engine=\"{engine}\""))
    }

    pub fn at_fps(mut self, fps: u32) -> Self {
        self.fps = fps;
        self.with(&format!("physics/common/physics_ticks_per_second={fps}"))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap_or_default()
    }

    /// Runs Godot without touching the user's own editor settings.
    pub fn run(&self, command: &mut Command) -> Finished {
        self.run_within(command, Duration::from_secs(300))
    }

    pub fn run_within(&self, command: &mut Command, limit: Duration) -> Finished {
        keep_settings_in(&self.root.join("out"), command);
        run_to_end(command, &self.root.join("out/log.txt"), limit).unwrap()
    }

    pub fn import(&self) -> Finished {
        self.run(GODOT.open(&self.root).args(["--headless", "--import"]))
    }

    /// Runs `file.function` to its end with no window, and with a real audio thread that plays to no device.
    pub fn run_headless(&self, case: &str, clock: Clock) -> Finished {
        let options: &[&str] = match clock {
            Clock::Fixed => &["--fixed-fps", "60"],
            Clock::RealTime => &[],
        };
        let finished = self.run(GODOT.open(&self.root).arg("--headless").args(options).arg("--").args(case.split('.')));
        assert!(self.read("result.json").contains("notes"), "the case did not reach its end\n{}", finished.log);
        finished
    }

    /// The `notes` dictionary of the case that ran last.
    pub fn notes(&self) -> Value {
        serde_json::from_str::<Value>(&self.read("result.json")).unwrap()["notes"].take()
    }

    /// Runs `file.function` in a window of 320 x 180, which is drawn only when the case asks.
    pub fn watch(self, case: &str) -> Finished {
        let project = self.with("display/window/size/viewport_width=320\ndisplay/window/size/viewport_height=180");
        let (display, mut command) = (Display::get().unwrap(), GODOT.open(&project.root));
        command.args(["--fixed-fps", "60", "--disable-render-loop", "--audio-driver", "Dummy", "--"]);
        display.attach(command.args(case.split('.')));
        let finished = project.run(&mut command);
        assert!(project.read("result.json").contains("notes"), "the case did not reach its end\n{}", finished.log);
        finished
    }

    /// Records `file.function`, which must log no error or warning.
    pub fn record(&self, case: &str) -> Recording {
        let (take, finished) = self.record_with_log(case);
        finished.ensure_clean().unwrap();
        take
    }

    pub fn record_with_log(&self, case: &str) -> (Recording, Finished) {
        let (display, out) = (Display::get().unwrap(), self.root.join("out"));
        let _ = fs::remove_file(self.root.join("result.json"));
        let finished = self.run(GODOT.record(&self.root, &display, &out, self.fps).arg("--").args(case.split('.')));
        assert!(finished.status.success(), "{}", finished.log);
        let result = serde_json::from_str(&self.read("result.json")).expect(&finished.log);
        (Recording { mix: Clip::load(&out.join("mix.wav")).unwrap(), result }, finished)
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let _ = fs::remove_dir_all(&self.root);
        }
    }
}

/// Records a case with default settings.
pub fn record(case: &str) -> Recording {
    Project::new().record(case)
}

/// Records a case once under each physics engine.
pub fn under_each_physics_engine(case: &str) -> [Recording; 2] {
    PHYSICS_ENGINES.map(|engine| Project::new().with_physics(engine).record(case))
}

/// Runs a case that makes its own assertions, with no window. It must log no error or warning.
pub fn run_checks(case: &str) {
    Project::new().run_headless(case, Clock::Fixed).ensure_clean().unwrap();
}

/// The audio of a case, with the time spans that it marked and the values that it noted.
pub struct Recording {
    pub mix: Clip,
    result: Value,
}

impl Recording {
    pub fn span(&self, label: &str) -> Clip {
        let [from, to] = [0, 1].map(|end| self.result["spans"][label][end].as_f64().expect(label) as f32);
        let clip = self.mix.between(from, to);
        assert!(clip.seconds() > to - from - 0.05, "the recording ends within {label}");
        clip
    }

    pub fn number(&self, key: &str) -> f32 {
        self.note(key).as_f64().expect(key) as f32
    }

    pub fn note(&self, key: &str) -> &Value {
        &self.result["notes"][key]
    }
}
