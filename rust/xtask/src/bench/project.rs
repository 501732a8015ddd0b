//! Times the scenes of `bench/` in real Godot, with a release build and a real audio thread.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use propagation_harness::audio::Clip;
use propagation_harness::{addon, repository, run_to_end, synth};
use serde::Deserialize;
use serde_json::Value;

use super::samples::Samples;
use crate::demo::Demo;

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
pub struct Cost {
    pub loading: Samples,
    /// The mean frame time of each round.
    pub rounds: Vec<f64>,
    /// The main thread's total time in each frame.
    pub frames: Samples,
    /// The manager's part of each frame.
    pub ticks: Samples,
    /// The audio thread's time for each of its buffers.
    pub mixes: Samples,
    /// The longest frame of each round.
    pub worst: Samples,
    /// The time that the audio thread took in each round, and that the addon's workers did, for each frame.
    pub audio: Samples,
    pub workers: Samples,
}

impl Cost {
    fn add(&mut self, run: Run) {
        self.loading.0.push(run.loading);
        self.rounds.push(run.frames.mean());
        self.worst.0.push(run.frames.percentile(100));
        let frames = run.frames.0.len() as f64;
        self.frames.0.extend(run.frames.0);
        self.ticks.0.extend(run.ticks.0);
        // Godot does not name its audio thread, so it is taken to be the busiest one other than the addon's workers.
        let busy = |thread: &&Thread| (thread.nanoseconds[thread.nanoseconds.len() - 1] - thread.nanoseconds[0]) as u64;
        let (workers, others): (Vec<_>, Vec<_>) =
            run.threads.iter().partition(|it| it.name.starts_with("audio propag"));
        let audio = others.into_iter().max_by_key(busy);
        self.audio.0.extend(audio.iter().map(|audio| busy(audio) as f64 / 1000.0 / frames));
        self.workers.0.push(workers.iter().map(busy).sum::<u64>() as f64 / 1000.0 / frames);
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
pub struct Project {
    demo: Demo,
    /// How many frames a round measures, unless its case says otherwise.
    frames: u64,
    pub is_short: bool,
}

impl Project {
    pub fn prepare(folder: &Path, is_short: bool) -> Result<Self> {
        let demo = Demo::copied_into(folder, true)?;
        addon::copy_folder(&repository().join("rust/xtask/bench"), &demo.project.join("bench"))?;
        let frames = synth::noise(4.0, 1, |hertz| hertz.max(100.0).powf(-0.5)).into_iter().map(|it| [it * 0.01; 2]);
        Clip { frames: frames.collect(), rate: synth::RATE }.save(&demo.project.join("bench/noise.wav"))?;
        // A new project uses Jolt. The largest levels have more bodies than it allows by default.
        let physics = "[physics]\n3d/physics_engine=\"Jolt Physics\"\njolt_physics_3d/limits/max_bodies=32768\n";
        std::fs::write(demo.project.join("override.cfg"), physics)?;
        Ok(Self { demo, frames: if is_short { 240 } else { 480 }, is_short })
    }

    /// Runs the cases in turn, so that a drift in the machine's speed affects them all equally.
    pub fn time<const N: usize>(&self, rounds: usize, mut cases: [Value; N]) -> Result<[Cost; N]> {
        let mut costs = std::array::from_fn(|_| Cost::default());
        for index in (0..N).cycle().take(rounds * N) {
            for (option, usual) in [("frames", self.frames), ("warm_up", self.frames / 4)] {
                cases[index][option] = cases[index][option].as_u64().unwrap_or(usual).into();
            }
            let mut command = self.demo.godot.open(&self.demo.project);
            command.args(["--headless", "--fixed-fps", "60", "--script", "res://bench/run.gd", "--"]);
            command.arg(cases[index].to_string());
            let finished = run_to_end(&mut command, &self.demo.output.join("bench.log"), Duration::from_secs(300))?;
            finished.ensure_clean()?;
            let result =
                finished.log.lines().find_map(|line| line.strip_prefix("RESULT ")).context(finished.log.clone())?;
            costs[index].add(serde_json::from_str(result)?);
        }
        Ok(costs)
    }
}
