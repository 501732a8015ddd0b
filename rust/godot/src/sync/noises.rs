//! The noises that a world's sensors have yet to hear. Under overload they are worked through over several ticks.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::sensors::Sensor;
use super::sounds::Noise;
use crate::nodes::Heard;

/// No noise is heard later than this.
const LATEST_SECONDS: f32 = 0.25;
/// The budget stretches for a noise that is this old: the first if it has no worker's help, and else the second.
const PRESSING_SECONDS: [f32; 2] = [0.12, 0.21];
/// Hearing goes on until the whole tick has taken the first of these, and gets at least the second.
const TICK_BUDGET: Duration = Duration::from_micros(3800);
const LEAST_BUDGET: Duration = Duration::from_micros(500);

/// The noises of one tick, and the sensors as they were then.
pub struct NoiseBatch {
    pub noises: VecDeque<Noise>,
    pub sensors: Vec<Sensor>,
    /// How many of the sensors the first noise has been solved for, and those that hear it, by their index.
    pub solved: usize,
    pub hearers: Vec<(usize, Heard)>,
    /// Set while a worker helps. Dropping it stops the worker.
    pub help: Option<Arc<()>>,
    /// The seconds since that tick.
    age: f32,
}

impl NoiseBatch {
    /// Whether it would be late in the next tick.
    pub fn is_due(&self, dt: f32) -> bool {
        self.age + dt > LATEST_SECONDS - dt / 2.0
    }

    fn pairs_left(&self) -> usize {
        self.noises.len() * self.sensors.len() - self.solved
    }
}

#[derive(Default)]
pub struct NoiseQueue {
    pub batches: VecDeque<NoiseBatch>,
    /// What one noise at one sensor cost in the last tick.
    cost_per_pair: Duration,
}

impl NoiseQueue {
    pub fn push(&mut self, noises: Vec<Noise>, sensors: Vec<Sensor>) {
        self.batches.push_back(NoiseBatch {
            noises: noises.into(),
            sensors,
            solved: 0,
            hearers: Vec::new(),
            help: None,
            age: 0.0,
        });
    }

    pub fn pairs_left(&self) -> usize {
        self.batches.iter().map(NoiseBatch::pairs_left).sum()
    }

    /// Whether the oldest noise can wait no longer to be begun.
    pub fn is_pressing(&self) -> bool {
        self.batches.front().is_some_and(|oldest| oldest.age >= PRESSING_SECONDS[0])
    }

    /// When to stop in a tick of `dt` seconds that began at `began`. The budget stretches if the noises would otherwise
    /// be late.
    pub fn deadline(&self, began: Instant, dt: f32) -> Instant {
        let (mut pairs, mut needed) = (0, LEAST_BUDGET);
        for batch in
            self.batches.iter().filter(|batch| batch.age >= PRESSING_SECONDS[usize::from(batch.help.is_some())])
        {
            pairs += batch.pairs_left();
            let ticks_left = ((LATEST_SECONDS - batch.age) / dt).max(1.0);
            needed = needed.max(self.cost_per_pair.mul_f32(pairs as f32 / ticks_left));
        }
        (began + TICK_BUDGET).max(Instant::now() + needed)
    }

    /// Ends a tick in which so many pairs took so long.
    pub fn end_tick(&mut self, pairs: usize, spent: Duration, dt: f32) {
        self.cost_per_pair = spent.checked_div(pairs as u32).unwrap_or(self.cost_per_pair);
        self.batches.iter_mut().for_each(|batch| batch.age += dt);
    }
}
