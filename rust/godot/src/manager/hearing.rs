//! Carries noises and point sounds to the sensors.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use godot::prelude::*;
use ordered_float::OrderedFloat;
use propagation_core::paths::SearchRoot;
use propagation_core::scene::Carriers;
use propagation_core::solver::{Query, QueryListener, QueryResult};

use crate::nodes::{Heard, HeardEmitter, HearingSensor3D, PollQueue, SensorGeneration};
use crate::sync::{Noise, Sensor, World};

struct PendingSignal {
    sensor: Gd<HearingSensor3D>,
    /// While this is current, the sensor is still in the tree.
    generation: SensorGeneration,
    heard: Heard,
}

/// The `heard` signals that wait for the end of the tick.
#[derive(Default)]
pub(super) struct HeardSignals {
    pending: RefCell<Vec<PendingSignal>>,
    emitter: Cell<Option<HeardEmitter>>,
}

impl HeardSignals {
    /// This runs the game's handlers, so nothing may be borrowed. Signals that a handler causes wait for the next tick,
    /// so guards who shout when they hear a shout cannot recurse.
    pub fn emit(&self) {
        let (mut pending, mut emitter) = (self.pending.take(), self.emitter.take());
        for PendingSignal { mut sensor, generation, heard } in pending.drain(..) {
            if generation.is_current() || (sensor.is_instance_valid() && sensor.is_inside_tree()) {
                emitter.get_or_insert_with(HeardEmitter::new).emit(sensor.upcast_mut(), heard);
            }
        }
        // The vector is put back so that the next tick need not allocate.
        pending.append(&mut self.pending.borrow_mut());
        self.pending.replace(pending);
        self.emitter.set(emitter);
    }
}

/// Gives a world's pending noises to its sensors, with one search for each noise. The nearest sensor is signalled
/// first.
pub(super) fn broadcast_noises(world: &mut World, signals: &HeardSignals) {
    let noises = std::mem::take(&mut world.sounds.pending_noises);
    if noises.is_empty() {
        return;
    }
    let concerns_all = noises.iter().any(|noise| noise.sound.is_none());
    world.sensors.0.iter_mut().filter(|sensor| concerns_all || sensor.hears_sounds).for_each(Sensor::update_position);
    let (sensors, mut pending) = (&world.sensors.0, signals.pending.borrow_mut());
    let mut hearers = Vec::with_capacity(sensors.len());
    for noise in noises {
        let listeners = sensors.iter().enumerate().filter_map(|(number, sensor)| listener_for(&noise, number, sensor));
        world.core.broadcast(&query_for(&noise), listeners, |number, result| {
            hearers.extend(to_heard(&noise, &sensors[number], result).map(|heard| (&sensors[number], heard)));
        });
        hearers.sort_by_cached_key(|(_, heard)| heard.result.as_ref().map(|result| OrderedFloat(result.distance)));
        PollQueue::push_each(hearers.iter().map(|(sensor, heard)| (&sensor.poll_queue, heard)));
        // A zone's script may have freed some sensors during the search.
        for (sensor, heard) in hearers.drain(..).filter(|(sensor, _)| sensor.is_active()) {
            pending.push(PendingSignal { sensor: sensor.node.clone(), generation: SensorGeneration::now(), heard });
        }
    }
}

/// The playing sounds that one sensor hears. The queries start from the sensor, so that they share one search.
pub(super) fn sounds_at(world: &mut World, sensor: InstanceId) -> Vec<Heard> {
    let Some(sensor) = world.sensors.get_mut(sensor) else { return Vec::new() };
    sensor.update_position();
    let mut playing: Vec<_> = world.core.sounds.iter().filter(|(_, sound)| world.sounds.is_sounding(sound)).collect();
    playing.sort_by_key(|&(id, _)| id);
    let noises: Vec<_> = playing.into_iter().map(|(id, sound)| Noise::of_sound(id, sound)).collect();
    let hear = |noise: &Noise| {
        let QueryListener { position, floor, carriers, .. } = listener_for(noise, 0, sensor)?;
        let mut query = Query { listener: position, search_root: SearchRoot::Listener, floor, ..query_for(noise) };
        query.carriers[1].clone_from(carriers);
        to_heard(noise, sensor, world.core.query(&query)?)
    };
    noises.iter().filter_map(hear).collect()
}

fn is_in_range(noise: &Noise, meters: f32) -> bool {
    meters < noise.max_distance.unwrap_or(f32::INFINITY)
}

/// `None` if the sensor cannot hear this noise, which saves solving for it.
fn listener_for<'a>(noise: &Noise, number: usize, sensor: &'a Sensor) -> Option<QueryListener<'a>> {
    let hears_sound = |ear: &Vec3| sensor.hears_sounds && is_in_range(noise, noise.nearest(*ear).distance(*ear));
    let position = sensor.position.filter(|ear| noise.sound.is_none() || hears_sound(ear))?;
    Some(QueryListener { number, position, floor: sensor.threshold - noise.loudness, carriers: &sensor.carriers })
}

/// The source's half of a query. The listener's half is filled in for each sensor.
fn query_for(noise: &Noise) -> Query {
    let default = Query::between(noise.position, noise.position);
    Query {
        shape: noise.shape.clone(),
        occluded: noise.carriers.is_some(),
        reverberant: noise.is_reverberant,
        carriers: [noise.carriers.clone().unwrap_or_default(), Carriers::new()],
        range: noise.max_distance.filter(|meters| meters.is_finite()).unwrap_or(default.range),
        ..default
    }
}

fn to_heard(noise: &Noise, sensor: &Sensor, result: QueryResult) -> Option<Heard> {
    let (&Noise { loudness, source, sound, .. }, position) = (noise, noise.nearest(sensor.position?));
    let is_heard = is_in_range(noise, result.distance) && sensor.is_active();
    is_heard.then(|| Heard { result: Some(result), loudness, position, source, sound })
}
