//! The noises that a world's sensors have yet to hear. Under overload they are worked through over several ticks.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{Affine3A, Vec3};
use godot::prelude::*;

use super::sensors::Sensor;
use super::sounds::Noise;
use crate::convert::{alive, placement};
use crate::nodes::Heard;

/// No noise is heard later than this.
const LATEST_SECONDS: f32 = 0.25;
/// The budget stretches for a noise that is this old: the first if it has no worker's help, and else the second.
const PRESSING_SECONDS: [f32; 2] = [0.12, 0.21];
/// Hearing goes on until the whole tick has taken the first of these, and gets at least the second.
const TICK_BUDGET: Duration = Duration::from_micros(3400);
const LEAST_BUDGET: Duration = Duration::from_micros(500);

enum Passenger {
    /// By its place from the back of the queue, which stays the same as those in front are heard.
    Noise(usize),
    Sensor(usize),
}

/// A moving node, and the noises and sensors aboard it, which it would leave behind while they wait.
struct Ride {
    carrier: InstanceId,
    /// Where the carrier was when the passengers were last moved.
    placement: Affine3A,
    passengers: Vec<Passenger>,
}

/// The noises of one tick, and the sensors as they were then.
pub struct NoiseBatch {
    pub noises: VecDeque<Noise>,
    pub sensors: Vec<Sensor>,
    /// How many of the sensors the first noise has been solved for, and those that hear it, by their index.
    pub solved: usize,
    pub hearers: Vec<(usize, Heard)>,
    /// Set while a worker helps. Dropping it stops the worker.
    pub help: Option<Arc<()>>,
    rides: Vec<Ride>,
    /// The seconds since that tick.
    age: f32,
}

impl NoiseBatch {
    /// Whether it would be late in the next tick.
    pub fn is_due(&self, dt: f32) -> bool {
        self.age + dt > LATEST_SECONDS - dt / 2.0
    }

    /// Whether anything in it is aboard a vehicle.
    pub fn has_passengers(&self) -> bool {
        !self.rides.is_empty()
    }

    /// Moves the passengers as far as their vehicles have gone.
    pub fn follow_vehicles(&mut self) {
        for ride in &mut self.rides {
            let Some(now) = placement_of(ride.carrier) else { continue };
            let step = now * std::mem::replace(&mut ride.placement, now).inverse();
            for passenger in ride.passengers.iter().filter(|_| step.is_finite()) {
                match *passenger {
                    Passenger::Noise(place) => {
                        if let Some(noise) = self.noises.iter_mut().nth_back(place) {
                            noise.position = step.transform_point3(noise.position);
                            noise.shape = noise.shape.as_ref().and_then(|shape| shape.moved_by(step));
                        }
                    }
                    Passenger::Sensor(index) => {
                        self.sensors[index].position.iter_mut().for_each(|ear| *ear = step.transform_point3(*ear));
                    }
                }
            }
        }
    }

    fn find_rides(&mut self, carrier_at: impl Fn(Vec3) -> Option<InstanceId>) {
        let noises =
            self.noises.iter().rev().enumerate().map(|(place, it)| (Passenger::Noise(place), Some(it.position)));
        let sensors = self.sensors.iter().enumerate().map(|(index, it)| (Passenger::Sensor(index), it.position));
        let mut by_carrier = BTreeMap::<_, Vec<_>>::new();
        for (passenger, position) in noises.chain(sensors) {
            if let Some(carrier) = position.and_then(&carrier_at) {
                by_carrier.entry(carrier).or_default().push(passenger);
            }
        }
        let ride = |(carrier, passengers)| Some(Ride { carrier, placement: placement_of(carrier)?, passengers });
        self.rides = by_carrier.into_iter().filter_map(ride).collect();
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
            rides: Vec::new(),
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

    /// Puts this tick's noises and sensors aboard the moving nodes that carry them, if they must wait.
    pub fn board(&mut self, carrier_at: impl Fn(Vec3) -> Option<InstanceId>) {
        self.batches.iter_mut().filter(|batch| batch.age == 0.0).for_each(|batch| batch.find_rides(&carrier_at));
    }

    /// Ends a tick in which so many pairs took so long.
    pub fn end_tick(&mut self, pairs: usize, spent: Duration, dt: f32) {
        self.cost_per_pair = spent.checked_div(pairs as u32).unwrap_or(self.cost_per_pair);
        self.batches.iter_mut().for_each(|batch| batch.age += dt);
    }
}

fn placement_of(node: InstanceId) -> Option<Affine3A> {
    alive::<Node3D>(Some(node)).filter(|node| node.is_inside_tree()).map(|node| placement(&node))
}
