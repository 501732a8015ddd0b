//! Times the scenes of `bench/` in real Godot, with a release build and a real audio thread.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use propagation_harness::audio::Clip;
use propagation_harness::{addon, repository, run_to_end, synth};
use serde::Deserialize;
use serde_json::{Value, json};

use super::curves::{self, Curves, Line};
use super::print_heading;
use super::samples::Samples;
use crate::demo::Demo;

/// The cases run in turn this many times, so that a drift in the machine's speed affects them all equally.
const ROUNDS: usize = 2;
/// The hearing benchmark measures a small difference, so it needs more rounds.
const HEARING_ROUNDS: usize = 8;
/// The adoption benchmark divides one difference by another.
const ADOPTION_ROUNDS: usize = 4;
const FRAMES_PER_ROUND: usize = 480;

#[derive(Deserialize)]
struct Thread {
    name: String,
    /// The thread's total CPU time at each frame.
    nanoseconds: Vec<f64>,
}

#[derive(Deserialize)]
struct Run {
    loading: f64,
    frames: Samples,
    ticks: Samples,
    threads: Vec<Thread>,
}

/// What one case cost, over all of its rounds.
#[derive(Default)]
struct Cost {
    loading: Samples,
    /// The mean frame time of each round.
    rounds: Vec<f64>,
    /// The main thread's total time in each frame.
    frames: Samples,
    /// The manager's part of each frame.
    ticks: Samples,
    /// The audio thread's time for each of its buffers.
    mixes: Samples,
}

impl Cost {
    fn add(&mut self, run: Run) {
        self.loading.0.push(run.loading);
        self.rounds.push(run.frames.mean());
        self.frames.0.extend(run.frames.0);
        self.ticks.0.extend(run.ticks.0);
        // Godot does not name its audio thread, so it is taken to be the busiest one other than the addon's ray thread.
        let busy = |thread: &&Thread| (thread.nanoseconds[thread.nanoseconds.len() - 1] - thread.nanoseconds[0]) as u64;
        let audio = run.threads.iter().filter(|thread| !thread.name.starts_with("audio propag")).max_by_key(busy);
        let spans: Vec<_> =
            audio.iter().flat_map(|audio| audio.nanoseconds.windows(2)).map(|at| at[1] - at[0]).collect();
        // The audio thread sleeps between buffers, so each run of busy frames is one buffer. The first and the last run
        // may be incomplete, and are dropped.
        let mixes: Vec<_> = spans.split(|&span| span == 0.0).collect();
        let whole = mixes.iter().take(mixes.len() - 1).skip(1).filter(|mix| !mix.is_empty());
        self.mixes.0.extend(whole.map(|mix| mix.iter().sum::<f64>() / 1000.0));
    }
}

/// A copy of the demo, with the benchmark's scenes.
pub struct Project(Demo);

impl Project {
    pub fn prepare(folder: &Path) -> Result<Self> {
        let demo = Demo::copied_into(folder, true)?;
        addon::copy_folder(&repository().join("rust/xtask/bench"), &demo.project.join("bench"))?;
        let frames = synth::noise(4.0, 1, |hertz| hertz.max(100.0).powf(-0.5)).into_iter().map(|it| [it * 0.01; 2]);
        Clip { frames: frames.collect(), rate: synth::RATE }.save(&demo.project.join("bench/noise.wav"))?;
        // A new project uses Jolt.
        std::fs::write(demo.project.join("override.cfg"), "[physics]\n3d/physics_engine=\"Jolt Physics\"\n")?;
        Ok(Self(demo))
    }

    fn time<const N: usize>(&self, rounds: usize, mut cases: [Value; N]) -> Result<[Cost; N]> {
        let mut costs = std::array::from_fn(|_| Cost::default());
        for index in (0..N).cycle().take(rounds * N) {
            cases[index]["frames"] = FRAMES_PER_ROUND.into();
            let mut command = self.0.godot.open(&self.0.project);
            command.args(["--headless", "--fixed-fps", "60", "--script", "res://bench/run.gd", "--"]);
            command.arg(cases[index].to_string());
            let finished = run_to_end(&mut command, &self.0.output.join("bench.log"), Duration::from_secs(300))?;
            finished.ensure_clean()?;
            let result =
                finished.log.lines().find_map(|line| line.strip_prefix("RESULT ")).context(finished.log.clone())?;
            costs[index].add(serde_json::from_str(result)?);
        }
        Ok(costs)
    }

    pub fn sounds(&self, picture: &Path) -> Result<()> {
        print_heading(&[
            "Level",
            "Sounds",
            "Frame, ms (mean / median / 99%)",
            "With Godot's players",
            "With no sounds",
            "Main thread, over Godot's",
            "The same, less a frame with no sounds",
            "Audio buffer, ms",
            "With Godot's players",
            "Audio thread, over Godot's",
            "99% tick over mean",
        ]);
        let (mut sizes, mut lines) = (Vec::new(), [const { Vec::new() }; 4]);
        for (level, side, zones, headphones, counts) in [
            ("16 rooms", 4, true, false, &[16, 64, 512, 1024][..]),
            ("16 rooms on headphones", 4, true, true, &[64]),
            ("196 rooms", 14, true, false, &[64, 512]),
            ("16 rooms with no zones", 4, false, false, &[64, 512]),
        ] {
            for &sounds in counts {
                let case = |zones: bool, sounds: u32, plain: bool| json!({"scene": "building", "side": side, "walls": true, "zones": zones, "sounds": sounds, "plain": plain, "headphones": headphones && !plain});
                let [ours, plain, silent] =
                    self.time(ROUNDS, [case(zones, sounds, false), case(false, sounds, true), case(false, 0, true)])?;
                let added = [&ours, &plain].map(|cost| cost.frames.mean() - silent.frames.mean());
                let (main, audio) = (ours.frames.mean() / plain.frames.mean(), ours.mixes.mean() / plain.mixes.mean());
                let own = added[0] / added[1];
                println!(
                    "| {level} | {sounds} | {} | {} | {} | {main:.2} | {own:.2} | {} | {} | {audio:.2} | {:.1} |",
                    ours.frames,
                    plain.frames,
                    silent.frames,
                    ours.mixes,
                    plain.mixes,
                    ours.ticks.spikiness()
                );
                if side == 4 && zones && !headphones {
                    sizes.push(f64::from(sounds));
                    let times = [added[1], added[0], plain.mixes.mean(), ours.mixes.mean()];
                    lines.iter_mut().zip(times).for_each(|(line, time)| line.push(time / 1000.0));
                }
            }
        }
        let chart = |title, plain: &Vec<f64>, ours: &Vec<f64>| Curves {
            title,
            unit: "Playing sounds",
            sizes: sizes.clone(),
            lines: vec![
                Line { name: "AudioStreamPlayer3D", times: plain.clone() },
                Line { name: "PropagatedSound3D", times: ours.clone() },
            ],
        };
        let main = chart("The main thread, for each frame", &lines[0], &lines[1]);
        curves::draw(&[main, chart("The audio thread, for each buffer", &lines[2], &lines[3])], picture)
    }

    pub fn adoption(&self) -> Result<()> {
        let case = |sounds: u32, options: &[&str]| {
            let mut case = json!({"scene": "building", "side": 4, "walls": true, "sounds": sounds});
            options.iter().for_each(|&option| case[option] = true.into());
            case
        };
        let [empty, own, plain, adopted, stopped, stopped_adopted] = self.time(
            ADOPTION_ROUNDS,
            [
                case(0, &[]),
                case(64, &["zones"]),
                case(64, &["plain"]),
                case(64, &["plain", "adopt", "zones"]),
                case(1000, &["plain", "idle", "zones"]),
                case(1000, &["plain", "idle", "adopt", "zones"]),
            ],
        )?;
        print_heading(&[
            "16 rooms",
            "Frame without, ms (mean / median / 99%)",
            "Frame with",
            "Time added, over the first row's",
            "Audio buffer without, ms",
            "Audio buffer with",
        ]);
        let baseline = own.frames.mean() - empty.frames.mean();
        for (name, without, with) in [
            ("64 `PropagatedSound3D` nodes", &empty, &own),
            ("Adopting 64 playing players", &plain, &adopted),
            ("Adopting 1,000 stopped players", &stopped, &stopped_adopted),
        ] {
            let ratio = (with.frames.mean() - without.frames.mean()) / baseline;
            println!(
                "| {name} | {} | {} | {ratio:.2} | {} | {} |",
                without.frames, with.frames, without.mixes, with.mixes
            );
        }
        Ok(())
    }

    pub fn variants(&self) -> Result<()> {
        print_heading(&[
            "Level",
            "100 sounds",
            "Frame, ms (mean / median / 99%)",
            "Over the first",
            "The manager's tick, ms",
            "Over the first",
            "Audio buffer, over the first",
        ]);
        for (level, is_built) in [("In the open", false), ("16 rooms", true)] {
            let case = |rivers: bool, listeners: u32| json!({"scene": "building", "side": 4, "walls": is_built, "zones": is_built, "sounds": 100, "rivers": rivers, "listeners": listeners});
            let costs = self.time(ROUNDS, [case(false, 1), case(true, 1), case(false, 4)])?;
            for (name, cost) in ["Points", "Rivers of 200 points", "Points, with four listeners"].iter().zip(&costs) {
                let over = |part: fn(&Cost) -> &Samples| part(cost).mean() / part(&costs[0]).mean();
                let [frame, tick, audio] = [over(|it| &it.frames), over(|it| &it.ticks), over(|it| &it.mixes)];
                println!(
                    "| {level} | {name} | {} | {frame:.2} | {} | {tick:.2} | {audio:.2} |",
                    cost.frames, cost.ticks
                );
            }
        }
        Ok(())
    }

    pub fn hearing(&self) -> Result<()> {
        let [with, without] =
            self.time(HEARING_ROUNDS, [true, false].map(|sensors| json!({"scene": "arena", "sensors": sensors})))?;
        print_heading(&[
            "The arena with 100 bots",
            "Frame, ms (mean / median / 99%)",
            "Over the first",
            "Least and most of a round",
            "99% tick over mean",
        ]);
        for (name, cost) in [("No sensors", &without), ("100 sensors, and 100 noises a second", &with)] {
            let ratio = cost.frames.mean() / without.frames.mean();
            let mut rounds: Vec<_> = cost.rounds.iter().zip(&without.rounds).map(|(own, first)| own / first).collect();
            rounds.sort_by(f64::total_cmp);
            let (least, most, spikiness) = (rounds[0], rounds[rounds.len() - 1], cost.ticks.spikiness());
            println!("| {name} | {} | {ratio:.2} | {least:.2} to {most:.2} | {spikiness:.1} |", cost.frames);
        }
        Ok(())
    }

    pub fn levels(&self) -> Result<()> {
        let case = |zones: bool, sounds: u32, idle: bool, streaming: bool| json!({"scene": "building", "side": 45, "zones": zones, "sounds": sounds, "idle": idle, "streaming": streaming});
        let [bare, idle, busy, streamed] = self.time(
            ROUNDS,
            [
                case(false, 0, true, false),
                case(true, 512, true, false),
                case(true, 512, false, false),
                case(true, 512, false, true),
            ],
        )?;
        print_heading(&[
            "2,025 rooms and 3,960 portals",
            "Frame, ms (mean / median / 99%)",
            "The manager's tick",
            "Loading, ms",
        ]);
        for (name, cost) in [
            ("With none of the addon's nodes", bare),
            ("Idle, with 512 stopped sounds", idle),
            ("With 512 playing", busy),
            ("The same, with a room leaving or coming in every fifth frame", streamed),
        ] {
            println!("| {name} | {} | {} | {:.0} |", cost.frames, cost.ticks, cost.loading.mean() / 1000.0);
        }
        Ok(())
    }
}
