//! Carries noises and point sounds to the sensors.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Instant;

use glam::Vec3;
use godot::prelude::*;
use ordered_float::OrderedFloat;
use propagation_core::Propagator;
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{Carriers, ZoneId};
use propagation_core::solver::{Query, QueryListener, QueryResult};

use crate::background::{HEARING, is_real_time};
use crate::convert::from_core_id;
use crate::nodes::{Heard, HeardEmitter, HearingSensor3D, PollQueue, SensorGeneration};
use crate::sync::{Noise, NoiseBatch, Sensor, World};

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

/// Gives a world's noises to its sensors, as far as a tick of `dt` seconds that began at `began` has time for.
pub(super) fn tick(
    world: &mut World,
    signals: &HeardSignals,
    began: Instant,
    dt: f32,
    is_moving: impl Fn(ZoneId) -> bool,
) {
    queue_noises(world);
    if world.noises.batches.is_empty() {
        return;
    }
    let (start, pairs) = (Instant::now(), world.noises.pairs_left());
    let deadline = is_real_time().then(|| world.noises.deadline(began, dt));
    // A level that is still being read is worth waiting a moment for.
    let is_loading = world.core.obstacles.is_copying || world.core.scene.known_meters.is_some();
    if !is_loading || world.noises.is_pressing() {
        broadcast(world, signals, |batch| deadline.filter(|_| !batch.is_due(dt)));
    }
    let Propagator { scene, obstacles, .. } = &world.core;
    world.noises.board(|point| {
        let room = scene.room_around(point).filter(|&zone| is_moving(zone)).map(|zone| zone.0);
        from_core_id(room.or_else(|| Some(obstacles.vehicle_at(point)?.0))?)
    });
    world.noises.end_tick(pairs - world.noises.pairs_left(), start.elapsed(), dt);
    if world.noises.batches.is_empty() {
        world.core.forget_foresight();
    } else if !is_loading {
        // A worker's measurements would be of where a vehicle was.
        let unhelped = world.noises.batches.iter_mut().filter(|batch| batch.help.is_none() && !batch.has_passengers());
        unhelped.for_each(|batch| ask_for_help(&mut world.core, batch));
    }
}

fn ask_for_help(core: &mut Propagator, batch: &mut NoiseBatch) {
    let queries = batch.noises.iter().map(|noise| (query_for(noise), noise.loudness));
    let listeners = batch.sensors.iter().filter_map(|Sensor { position, threshold, carriers, .. }| {
        Some(QueryListener { number: 0, position: (*position)?, floor: *threshold, carriers })
    });
    if let Some(foresight) = core.foresee(queries, listeners) {
        let wanted = Arc::downgrade(batch.help.insert(Arc::default()));
        HEARING.send(move || foresight.run(&wanted));
    }
}

/// Gives all of a world's noises to its sensors, however long that takes.
pub(super) fn finish(world: &mut World, signals: &HeardSignals) {
    queue_noises(world);
    broadcast(world, signals, |_| None);
    world.core.forget_foresight();
}

/// Brings the batches that are waiting up to date, and adds one for the new noises.
fn queue_noises(world: &mut World) {
    world.noises.batches.iter_mut().for_each(NoiseBatch::follow_vehicles);
    let noises = std::mem::take(&mut world.sounds.pending_noises);
    if noises.is_empty() {
        return;
    }
    let concerns_all = noises.iter().any(|noise| noise.sound.is_none());
    let mut sensors = Vec::with_capacity(world.sensors.0.len());
    for sensor in world.sensors.0.iter_mut().filter(|sensor| concerns_all || sensor.hears_sounds) {
        sensor.update_position();
        sensors.extend(sensor.position.map(|_| sensor.clone()));
    }
    if !sensors.is_empty() {
        world.noises.push(noises, sensors);
    }
}

/// Works through the batches in order, each until its deadline.
fn broadcast(world: &mut World, signals: &HeardSignals, deadline_of: impl Fn(&NoiseBatch) -> Option<Instant>) {
    while let Some(batch) = world.noises.batches.front_mut() {
        let deadline = deadline_of(batch);
        let has_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
        while !batch.noises.is_empty() {
            if !has_time() || !broadcast_first(&mut world.core, batch, signals, has_time) {
                return;
            }
        }
        world.noises.batches.pop_front();
    }
}

/// Goes on with a batch's first noise, with one search. Returns whether it is done. The nearest sensor is then
/// signalled first.
fn broadcast_first(
    core: &mut Propagator,
    batch: &mut NoiseBatch,
    signals: &HeardSignals,
    has_time: impl Fn() -> bool,
) -> bool {
    let NoiseBatch { noises, sensors, solved, hearers, .. } = batch;
    let (noise, sensors) = (&noises[0], &*sensors);
    let left = sensors.iter().enumerate().skip(*solved);
    let listeners = left.filter_map(|(number, sensor)| listener_for(noise, number, sensor));
    let stopped_after = core.broadcast(&query_for(noise), listeners, has_time, |number, result| {
        hearers.extend(to_heard(noise, &sensors[number], result).map(|heard| (number, heard)));
    });
    *solved = stopped_after.map_or(0, |number| (number + 1) % sensors.len());
    if *solved > 0 {
        return false;
    }
    noises.pop_front();
    hearers.sort_by_cached_key(|(_, heard)| heard.result.as_ref().map(|result| OrderedFloat(result.distance)));
    PollQueue::push_each(hearers.iter().map(|(number, heard)| (&sensors[*number].poll_queue, heard)));
    // The game, or a zone's script during the search, may have freed some sensors.
    let active = hearers.drain(..).map(|(number, heard)| (&sensors[number], heard)).filter(|it| it.0.is_active());
    signals.pending.borrow_mut().extend(active.map(|(sensor, heard)| PendingSignal {
        sensor: sensor.node.clone(),
        generation: SensorGeneration::now(),
        heard,
    }));
    true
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
