//! Installs a zip in a new project, and captures `platforms/scene.gd` from a headless Godot.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use propagation_harness::audio::Clip;
use propagation_harness::engine::keep_settings_in;
use propagation_harness::{run_to_end, synth};

use crate::compare::TOLERANCE_DB;

const SETTINGS: &str = r#"config_version=5
audio/driver/mix_rate=48000
autoload/PropagationManager="*res://addons/audio_propagation/propagation_manager.tscn"
"#;
const TAKES: [&str; 5] = ["rain", "open door", "headphones", "shut door", "adopted player"];
/// The noise repeats ten times in a capture, so its spectrum does not depend on when the capture began.
const NOISE_SECONDS: f32 = 0.1;
const OCTAVE_EDGES: [f32; 7] = [125.0, 255.0, 505.0, 1005.0, 2005.0, 4005.0, 8005.0];
/// An octave that is this far below the whole is too faint to compare.
const FAINT_DB: f32 = -50.0;

/// A project outside the checkout.
pub struct Scene {
    folder: tempfile::TempDir,
    noise: Clip,
}

/// What one Godot has played, by the name of the take.
pub struct Captures(BTreeMap<&'static str, Clip>);

impl Scene {
    pub fn install(zip: &Path) -> Result<Self> {
        let samples =
            synth::noise(NOISE_SECONDS, 1, |hertz| f32::from((130.0..8000.0).contains(&hertz)) / hertz.sqrt());
        let noise = Clip { frames: samples.into_iter().map(|sample| [sample * 0.1; 2]).collect(), rate: synth::RATE };
        let scene = Self { folder: tempfile::tempdir()?, noise };
        let (project, file) =
            (scene.project(), fs::File::open(zip).with_context(|| format!("cannot read {}", zip.display()))?);
        zip::ZipArchive::new(file)?.extract(&project)?;
        scene.noise.save(&project.join("noise.wav"))?;
        fs::create_dir(project.join(".godot"))?;
        for (name, text) in [
            ("project.godot", SETTINGS),
            ("scene.gd", include_str!("../../platforms/scene.gd")),
            (".godot/extension_list.cfg", "res://addons/audio_propagation/audio_propagation.gdextension\n"),
        ] {
            fs::write(project.join(name), text)?;
        }
        Ok(scene)
    }

    pub fn project(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    /// Plays the scene with a command that starts Godot, and checks that it sounds as a building does.
    pub fn play(&self, mut godot: Command) -> Result<Captures> {
        let output = tempfile::tempdir_in(&self.folder)?;
        godot.arg("--path").arg(self.project()).args(["--headless", "--script", "res://scene.gd", "--"]);
        keep_settings_in(output.path(), godot.arg(output.path()));
        run_to_end(&mut godot, &output.path().join("log"), Duration::from_secs(600))?.ensure_clean()?;
        let read = |take: &'static str| {
            let bytes = fs::read(output.path().join(take)).with_context(|| format!("\"{take}\" was not captured"))?;
            let samples: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            let is_sound = samples.iter().all(|it| it.is_finite()) && samples.iter().any(|&it| it != 0.0);
            ensure!(is_sound, "\"{take}\" is silent or not finite");
            Ok((take, Clip { frames: samples.as_chunks().0.to_vec(), rate: synth::RATE }))
        };
        let captures = Captures(TAKES.into_iter().map(read).collect::<Result<_>>()?);
        self.check(&captures)?;
        Ok(captures)
    }

    fn check(&self, Captures(clips): &Captures) -> Result<()> {
        let level = |take: &str| clips[take].db() - self.noise.db();
        for take in TAKES {
            println!("  {take}: {:.2} dB, and {:.2} dB to the right", level(take), clips[take].balance_db());
        }
        ensure!(
            (-16.0..-6.0).contains(&level("rain")) && clips["rain"].balance_db() < -3.0,
            "the rain is not at the window"
        );
        for take in ["open door", "headphones"] {
            ensure!(level(take) > -30.0 && clips[take].balance_db() > 0.5, "\"{take}\" does not come from the door");
        }
        for take in ["shut door", "adopted player"] {
            ensure!(level(take) < level("open door") - 8.0, "\"{take}\" is not muffled");
        }
        Ok(())
    }
}

impl Captures {
    /// Fails if any octave of either ear differs from the reference's by more than [`TOLERANCE_DB`].
    pub fn compare_with(&self, reference: &Self) -> Result<()> {
        let mut differences = Vec::new();
        for (take, ear) in TAKES.into_iter().flat_map(|take| [(take, 0), (take, 1)]) {
            let [own, expected] = [self, reference].map(|captures| captures.0[take].ear(ear).bands_db(&OCTAVE_EDGES));
            let faint = reference.0[take].db() + FAINT_DB;
            let heard = own.into_iter().zip(expected).filter(|&(own, expected)| own.max(expected) > faint);
            differences.extend(heard.map(|(own, expected)| ((own - expected).abs(), take)));
        }
        let (db, take) = differences.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).context("nothing was heard")?;
        println!("  The largest difference in an octave is {db:.3} dB, in \"{take}\".");
        ensure!(db <= TOLERANCE_DB, "that is over {TOLERANCE_DB} dB");
        Ok(())
    }
}
