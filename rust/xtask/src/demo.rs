//! Plays the demo, or records its tours.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use propagation_harness::audio::Clip;
use propagation_harness::engine::Godot;
use propagation_harness::{Display, addon, repository, run_to_end, succeed};
use serde::de::DeserializeOwned;

use crate::compare::{Comparison, TOLERANCE_DB};
use crate::{plot, sounds};

const HOUSE: &str = "res://main.tscn";
const WORKSHOP: &str = "res://workshop/workshop.tscn";
const YARD: &str = "res://yard/yard.tscn";
const MANOR: &str = "res://manor/manor.tscn";
const CANYON: &str = "res://canyon/canyon.tscn";
const PARK: &str = "res://park/park.tscn";
const DUNGEON: &str = "res://dungeon/dungeon.tscn";
/// The name of each tour's recording, and its scene.
const TOURS: [(&str, &str); 7] = [
    ("tour", HOUSE),
    ("workshop", WORKSHOP),
    ("yard", YARD),
    ("manor", MANOR),
    ("canyon", CANYON),
    ("park", PARK),
    ("dungeon", DUNGEON),
];
/// The folder for logs and recordings, relative to the root of the checkout.
const OUTPUT: &str = "target/demo";

/// The movie writer saves a picture of every frame, so a tiny viewport makes recording much faster.
const TINY_VIEWPORT: &str = "[display]\nwindow/size/viewport_width=16\nwindow/size/viewport_height=16\n";

/// The demo project, with the addon and its sounds in place and imported.
pub struct Demo {
    pub godot: Godot,
    pub project: PathBuf,
    /// Where logs and recordings go.
    pub output: PathBuf,
}

impl Demo {
    pub fn prepare() -> Result<Self> {
        let godot = Godot::find_or_install()?;
        addon::build(false)?;
        Self::prepare_in(godot, repository().join("demo-project"), repository().join(OUTPUT))
    }

    /// Prepares a copy of the demo in `folder/project`, which the caller may change.
    pub fn copied_into(folder: &Path, release: bool) -> Result<Self> {
        addon::build(release)?;
        addon::copy_folder(&repository().join("demo-project"), &folder.join("project"))?;
        Self::prepare_in(Godot::find_or_install()?, folder.join("project"), folder.join("output"))
    }

    fn prepare_in(godot: Godot, project: PathBuf, output: PathBuf) -> Result<Self> {
        fs::create_dir_all(&output)?;
        addon::install_into(&project)?;
        sounds::write_all(&project.join("sounds"))?;
        let import = godot.import(&project, &output.join("import.log"))?;
        ensure!(import.status.success(), "Godot could not import the demo:\n{}", import.log);
        Ok(Self { godot, project, output })
    }

    pub fn play(&self, arguments: &[&str]) -> Result<()> {
        succeed(self.godot.open(&self.project).args(arguments))
    }

    pub fn record(&self) -> Result<()> {
        for (name, scene) in TOURS {
            let (mix, tour) = self.take_tour(scene)?;
            let [wav, png] = ["wav", "png"].map(|kind| self.output.join(name).with_extension(kind));
            mix.save(&wav)?;
            plot::draw(&mix, &tour, &png)?;
            println!("Recorded {:.0} s of the {name}:\n  {}\n  {}", mix.seconds(), wav.display(), png.display());
        }
        Ok(())
    }

    /// Records one scene's tour. It runs a copy of the project, so that the recording settings never reach the real
    /// one.
    fn take_tour<Log: DeserializeOwned>(&self, scene: &str) -> Result<(Clip, Log)> {
        let (display, scratch) = (Display::get()?, tempfile::tempdir_in(&self.output)?);
        let (copy, log) = (scratch.path().join("project"), scratch.path().join("tour.json"));
        addon::copy_folder(&self.project, &copy)?;
        fs::write(copy.join("override.cfg"), TINY_VIEWPORT)?;
        let mut command = self.godot.record(&copy, &display, scratch.path(), 60);
        command.args([scene, "--", "--record"]).arg(&log);
        run_to_end(&mut command, &self.output.join("tour.log"), Duration::from_secs(600))?.ensure_clean()?;
        Ok((Clip::load(&scratch.path().join("mix.wav"))?, serde_json::from_slice(&fs::read(log)?)?))
    }
}

/// Records every tour, and compares it with the WAV of the same name in `folder`.
pub fn compare_with(folder: &Path) -> Result<()> {
    let load_all = |folder: &Path| -> Result<Vec<_>> {
        TOURS.iter().map(|(name, _)| Clip::load(&folder.join(name).with_extension("wav"))).collect()
    };
    // These are read first, so that a wrong folder is reported before minutes of recording.
    let old = load_all(folder).context("the folder must hold the WAVs of `cargo xtask demo --record`")?;
    ensure!(
        repository().join(OUTPUT).canonicalize().ok() != Some(folder.canonicalize()?),
        "recording would overwrite the WAVs in {OUTPUT}; copy them to another folder, and name that"
    );
    let demo = Demo::prepare()?;
    demo.record()?;
    // The new recordings are read back from their files, so that both sides have been rounded to 16 bits.
    let (new, mut failures) = (load_all(&demo.output)?, Vec::new());
    for (index, (name, _)) in TOURS.into_iter().enumerate() {
        let comparison = Comparison::of(&old[index], &new[index]);
        match &comparison {
            Ok(comparison) => println!("{name}: {comparison}"),
            Err(error) => println!("{name}: {error}"),
        }
        failures.extend((!comparison.is_ok_and(|comparison| comparison.passes())).then_some(name));
    }
    ensure!(failures.is_empty(), "these tours do not match within {TOLERANCE_DB} dB: {}", failures.join(", "));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prepared() -> (Demo, tempfile::TempDir) {
        let scratch = tempfile::tempdir().unwrap();
        (Demo::copied_into(scratch.path(), false).unwrap(), scratch)
    }

    fn after_caption(mix: &Clip, tour: &plot::Tour, text: &str, seconds: f32) -> Clip {
        let start = tour.captions.iter().find(|caption| caption.text == text).unwrap().seconds + seconds;
        mix.between(start, start + 0.7)
    }

    #[test]
    fn the_yard_sounds_as_its_captions_say() {
        let (demo, _scratch) = prepared();
        let (mix, tour) = demo.take_tour::<plot::Tour>(YARD).unwrap();
        let after = |text: &str, seconds: f32| after_caption(&mix, &tour, text, seconds);
        let [left, right] = ["Nearer the wall's left end", "Nearer its right end"].map(|text| after(text, 1.5));
        assert!(left.balance_db() < -0.5 && right.balance_db() > 0.5, "{} {}", left.balance_db(), right.balance_db());
        let hum = |clip: Clip| clip.bands_db(&[60.0, 400.0])[0];
        assert!(hum(after("In plain sight", 1.5)) > hum(left) + 6.0);
        assert!(hum(after("And away", 2.2)) > hum(after("A crate slides in", 2.5)) + 1.0);
        let shed = after("In the shed, with the rain at the door", 2.5);
        assert!(shed.balance_db() < -1.0, "the door is on the left");
        let rain_at = |text: &str| {
            let start = tour.captions.iter().find(|caption| caption.text == text).unwrap().seconds;
            tour.sources["Rain"].iter().find(|point| point[0] > start + 2.5).unwrap()[1]
        };
        assert!(rain_at("In the shed, with the rain at the door") < rain_at("In plain sight") - 6.0);
    }

    #[test]
    fn the_workshop_sounds_as_its_captions_say_with_only_godot_s_nodes() {
        let (demo, _scratch) = prepared();
        let scene = fs::read_to_string(demo.project.join("workshop/workshop.tscn")).unwrap();
        assert!(["Propagat", "AudioZone", "AudioPortal", "AmbientSource"].iter().all(|name| !scene.contains(name)));
        let (mix, tour) = demo.take_tour::<plot::Tour>(WORKSHOP).unwrap();
        let [alone, adopted] =
            ["Godot alone: the machine comes through the wall", "Adopted: it comes from the doorway"]
                .map(|text| after_caption(&mix, &tour, text, 2.0));
        assert!(
            alone.balance_db().abs() < 0.5 && adopted.balance_db() > 1.0,
            "{} {}",
            alone.balance_db(),
            adopted.balance_db()
        );
        let blow_length = |text: &str| {
            let start = tour.captions.iter().find(|caption| caption.text == text).unwrap().seconds;
            let levels: Vec<_> =
                mix.between(start + 2.8, start + 4.3).windows(0.05, 0.05).map(|it| it.db_or_silence()).collect();
            levels.iter().filter(|&&level| level > -70.0).count()
        };
        let [ringing, dead] = ["Adopted: the room rings", "Godot alone: the room is dead"].map(blow_length);
        assert!(dead > 0 && ringing > dead + 5, "a blow lasts for {ringing} and {dead} twentieths of a second");
        assert!(mix.frames.as_flattened().iter().all(|sample| sample.abs() < 0.9), "it is close to clipping");
        plot::draw(&mix, &tour, &demo.output.join("workshop.png")).unwrap();
    }

    #[test]
    fn the_manor_sounds_as_its_captions_say() {
        let (demo, _scratch) = prepared();
        let (mix, tour) = demo.take_tour::<plot::Tour>(MANOR).unwrap();
        let tail = |text: &str, seconds: f32| {
            let start = tour.captions.iter().find(|caption| caption.text == text).unwrap().seconds;
            mix.between(start + 0.12, start + seconds)
        };
        let [hall, bathroom, bedroom] =
            [("The stone hall", 4.0), ("The tiled bathroom", 2.5), ("The carpeted bedroom", 0.5)]
                .map(|(text, seconds)| tail(text, seconds).band([500.0, 1000.0]).decay_seconds());
        assert!(hall > 2.5 && (1.0..2.0).contains(&bathroom) && bedroom < 0.5, "{hall} {bathroom} {bedroom}");
        assert!(tail("The open air", 1.0).db() < tail("The stone hall", 1.0).db() - 10.0);
        let [open, shut] =
            ["A clap in the hall, from the bedroom", "The same with the door shut"].map(|text| tail(text, 2.5));
        assert!(
            open.balance_db() > 2.0 && shut.db() < open.db() - 18.0,
            "{} {}",
            open.balance_db(),
            open.db() - shut.db()
        );
        assert!(mix.frames.as_flattened().iter().all(|sample| sample.abs() < 0.9), "it is close to clipping");
    }

    /// The pump plays a 200 Hz tone here, so that a click on the walk would show as treble.
    #[test]
    fn the_canyon_sounds_as_its_captions_say_and_a_tone_never_clicks_in_it() {
        let (demo, _scratch) = prepared();
        let sample = |index: u16| [0.2 * (f32::from(index % 240) / 240.0 * std::f32::consts::TAU).sin(); 2];
        let sounds = demo.project.join("sounds");
        Clip { frames: (0..48_000).map(sample).collect(), rate: 48_000.0 }.save(&sounds.join("machinery.wav")).unwrap();
        fs::write(
            sounds.join("machinery.wav.import"),
            "[remap]\nimporter=\"wav\"\n[params]\ncompress/mode=0\nedit/loop_mode=2\n",
        )
        .unwrap();
        demo.godot.import(&demo.project, &demo.output.join("import.log")).unwrap();
        let (mix, tour) = demo.take_tour::<plot::Tour>(CANYON).unwrap();
        let start = |text: &str| tour.captions.iter().find(|caption| caption.text == text).unwrap().seconds;
        let [echoing, plain] = ["A clap comes back from each cliff", "The same with reflections off"].map(start);
        for (seconds, side) in [(0.12, -1.0), (0.3, 1.0)] {
            let [with, without] = [echoing, plain].map(|clap| mix.between(clap + seconds, clap + seconds + 0.02));
            assert!(with.db() > without.db() + 3.0, "{seconds} s: {} {}", with.db(), without.db());
            assert!(side * with.balance_db() > 1.0, "{seconds} s: {}", with.balance_db());
        }
        let [mouth, end] =
            [start("Just inside the tunnel"), start("Beside the pump") - 3.0].map(|at| mix.between(at, at + 4.0));
        assert!(end.db() > mouth.db() + 9.0, "{} {}", end.db(), mouth.db());
        let walk = mix.between(start("A pump, far down the tunnel") + 1.0, start("Beside the pump") + 1.0);
        let trebles = walk.windows(0.02, 0.01).map(|window| window.bands_db(&[2000.0, 20_000.0])[0]);
        let loudest = trebles.fold(f32::MIN, f32::max) - walk.db();
        println!("The loudest treble on the walk, against the tone: {loudest:.1} dB");
        assert!(loudest < -50.0);
        assert!(mix.frames.as_flattened().iter().all(|sample| sample.abs() < 0.9), "it is close to clipping");
    }

    #[test]
    fn the_park_sounds_as_its_captions_say() {
        let (demo, _scratch) = prepared();
        let (mix, tour) = demo.take_tour::<plot::Tour>(PARK).unwrap();
        let after = |text: &str, from: f32, to: f32| {
            let start = tour.captions.iter().find(|caption| caption.text == text).unwrap().seconds;
            mix.between(start + from, start + to)
        };
        let river = after("The river stays on your left as you walk", 0.5, 5.0);
        assert!(river.windows(0.5, 0.5).all(|window| window.balance_db() < -2.0));
        let claps = ["A clap in the open", "A clap under the pavilion, which has no walls"];
        let [open, roofed] = claps.map(|caption| after(caption, 0.15, 0.4).db());
        assert!(roofed > open + 4.0, "{roofed} {open}");
        let [shore, dived, joined] = [
            "The river, from the shore of the pond",
            "The same from under water",
            "A second player joins, in a shut hut with a radio",
        ]
        .map(|caption| after(caption, 0.7, 1.9).db());
        assert!(dived < shore - 20.0 && joined > dived + 20.0, "{shore} {dived} {joined}");
        assert!(mix.frames.as_flattened().iter().all(|sample| sample.abs() < 0.9), "it is close to clipping");
    }

    #[test]
    fn the_dungeon_sounds_as_its_captions_say() {
        let (demo, _scratch) = prepared();
        let (mix, tour) = demo.take_tour::<plot::Tour>(DUNGEON).unwrap();
        let before = after_caption(&mix, &tour, "The machine is behind this wall, and heard by the corridor", 3.0);
        let after = after_caption(&mix, &tour, "The wall is knocked through, and baked again", 5.0);
        assert!(before.db() > -90.0 && after.db() > before.db() + 12.0, "{} {}", before.db(), after.db());
        assert!(mix.frames.as_flattened().iter().all(|sample| sample.abs() < 0.9), "it is close to clipping");
    }

    /// Opens each scene from the menu and checks its level, and then tries each of the arena's controls.
    const VISIT: &str = r#"extends SceneTree
func _initialize() -> void:
	await process_frame
	seed(1)
	var manager: Node = root.get_node("PropagationManager")
	for index: int in 8:
		change_scene_to_file(ProjectSettings.get_setting("application/run/main_scene"))
		await wait(2)
		current_scene.find_children("*", "Button", true, false)[index].pressed.emit()
		await wait(5)
		for baker: Node in current_scene.find_children("*", "AudioZoneBaker3D"):
			baker.bake()
		print(current_scene.name, ": ", manager.check_level())
	var seen: Dictionary = {}
	for control: Node in current_scene.get_node("%Settings").get_children():
		if control is OptionButton:
			control.item_selected.emit(2)
		elif control is CheckButton and control.get_index() < 18:
			control.button_pressed = not control.button_pressed
		elif control is HSlider:
			control.value = control.max_value
		await wait(15)
		for indicator: Dictionary in current_scene.get_node("Visualizer").get_indicators():
			seen[str(indicator.category)] = true
	seen.sort()
	print("seen: ", seen.keys(), " of ", current_scene.get_node("Bots").get_child_count())
	change_scene_to_file("res://menu.tscn")
	await wait(2)
	print("afterwards: ", [manager.speed_of_sound, manager.debug_draw, manager.reverb_formula, AudioServer.get_bus_effect_count(0)])
	quit()
func wait(frames: int) -> void:
	for frame: int in frames:
		await process_frame
"#;

    #[test]
    fn the_menu_opens_every_scene_each_is_sound_and_the_arena_can_be_tuned() {
        let (demo, _scratch) = prepared();
        fs::write(demo.project.join("visit.gd"), VISIT).unwrap();
        let mut command = demo.godot.open(&demo.project);
        command.args(["--headless", "--fixed-fps", "60", "--script", "res://visit.gd"]);
        let finished = run_to_end(&mut command, &demo.output.join("visit.log"), Duration::from_secs(300)).unwrap();
        finished.ensure_clean().unwrap();
        let expected = "Main: []\nWorkshop: []\nYard: []\nManor: []\nCanyon: []\nPark: []\nDungeon: []\nArena: []\n\
            seen: [\"building\", \"footsteps\", \"gunfire\", \"impacts\"] of 100\nafterwards: [343.0, false, <null>, 0]";
        assert!(finished.log.replace("<Object#null>", "<null>").contains(expected), "{}", finished.log);
    }

    /// Changes the house so that it deletes its hand-placed zones and portals at startup, and bakes new ones.
    fn with_the_house_baked(demo: &Demo) {
        let script = r#"extends "res://main.gd"
func _ready() -> void:
	for area: Node in $House.find_children("*", "Area3D"):
		area.free()
	for pane: Node in $House.find_children("Pane*"):
		pane.add_to_group("audio_glazing")
	var baker: AudioZoneBaker3D = AudioZoneBaker3D.new()
	$House.add_child(baker)
	baker.bake()
	assert(PropagationManager.check_level().is_empty(), str(PropagationManager.check_level()))
	$Hud/Readout.free()
	super()
"#;
        fs::write(demo.project.join("baked.gd"), script).unwrap();
        let scene = fs::read_to_string(demo.project.join("main.tscn")).unwrap();
        fs::write(demo.project.join("main.tscn"), scene.replace("res://main.gd", "res://baked.gd")).unwrap();
    }

    #[test]
    fn the_house_sounds_as_its_captions_say_and_the_same_when_it_is_baked() {
        let (demo, _scratch) = prepared();
        let (mix, log) = demo.take_tour::<serde_json::Value>(HOUSE).unwrap();
        let alerts: Vec<[f32; 4]> = serde_json::from_value(log["alerts"].clone()).unwrap();
        let tour: plot::Tour = serde_json::from_value(log).unwrap();
        let after = |text: &str, seconds: f32| after_caption(&mix, &tour, text, seconds);
        let treble = |clip: Clip| clip.bands_db(&[4000.0, 12_000.0])[0];
        assert!(after("In the garden", 1.0).db() > after("The front door shuts", 2.7).db() + 20.0);
        assert!(treble(after("The living room door opens", 2.2)) > treble(after("The front door shuts", 2.7)) + 20.0);
        assert!(after("A window on the left", 2.0).balance_db() < -3.0);
        assert!(after("Turned round", 2.0).balance_db() > 3.0);
        let machine = after("The machine behind this wall", 2.5).balance_db();
        assert!(machine < -3.0, "the door is on the left: {machine}");
        assert!(after("The radio stays behind", 2.0).balance_db() < -1.0);
        let steps = tour.captions.iter().find(|caption| caption.text == "Footsteps in the hallway").unwrap().seconds;
        let loudest =
            mix.between(steps + 1.5, steps + 4.5).windows(0.05, 0.01).max_by(|a, b| a.db().total_cmp(&b.db()));
        assert!(loudest.unwrap().balance_db() > 1.0, "the hallway is on the right");
        // The living room's doorway is 1.1 m wide, in the wall at X = -1.
        let [x, z, ahead_x, ahead_z] = *alerts.last().expect("the guard heard nothing");
        assert!(ahead_x < 0.0 && (z + (-1.0 - x) / ahead_x * ahead_z - 0.6).abs() < 0.6);
        assert!(after("In the cellar", 1.0).db() > after("The cellar door opens", 2.2).db() + 10.0);
        assert!(mix.frames.as_flattened().iter().all(|sample| sample.abs() < 0.9), "it is close to clipping");
        plot::draw(&mix, &tour, &demo.output.join("tour.png")).unwrap();

        with_the_house_baked(&demo);
        let baked = demo.take_tour::<plot::Tour>(HOUSE).unwrap().0;
        let pairs = baked.windows(1.0, 0.5).zip(mix.windows(1.0, 0.5)).take((2.0 * mix.seconds()) as usize - 6);
        let differences: Vec<_> = pairs.map(|(baked, placed)| baked.db() - placed.db()).collect();
        let worst = differences.iter().fold(0.0, |worst: f32, difference| worst.max(difference.abs()));
        println!("The baked house against the hand-placed one, at worst: {worst:.2} dB");
        assert!(worst <= 3.0, "{differences:.1?}\n{}", fs::read_to_string(demo.output.join("tour.log")).unwrap());
    }
}
