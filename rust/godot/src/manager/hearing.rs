//! Carries noises to the sensors.

use glam::Vec3;
use godot::prelude::*;
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{Carriers, Sound, SoundId};
use propagation_core::solver::{Query, QueryListener, QueryResult};
use propagation_core::{Decibels, Propagator};

use super::sensors::Sensor;
use super::sounds::node_of;
use super::world::World;
use crate::nodes::{Calm, HearingSensor3D, Unpolled};
use crate::result::{Heard, Messenger};

/// What a sensor has heard, and has yet to signal.
pub(super) struct Delivery {
    sensor: Gd<HearingSensor3D>,
    /// When it was last found in the tree.
    present: Calm,
    heard: Heard,
}

pub(super) struct Noise {
    pub position: Vec3,
    pub loudness: Decibels,
    pub source: Option<InstanceId>,
    /// The sound that made it, and the length of route beyond which that is silent.
    pub played: Option<(SoundId, Option<f32>)>,
    /// The bodies that it rides on. `None` if no collider hides it.
    pub carriers: Option<Carriers>,
    pub is_reverberant: bool,
}

impl Noise {
    pub fn of_sound(id: SoundId, sound: &Sound) -> Self {
        let (source, played) = (node_of(id).map(|node| node.instance_id()), Some((id, sound.attenuation.max_distance)));
        let carriers = sound.occluded.then(|| sound.carriers.clone());
        Self {
            position: sound.position,
            loudness: sound.volume,
            source,
            played,
            carriers,
            is_reverberant: sound.reverberant,
        }
    }

    /// The length of route beyond which it is silent.
    fn range(&self) -> f32 {
        self.played.and_then(|(_, range)| range).unwrap_or(f32::INFINITY)
    }

    /// `None` if it is sure not to hear this.
    fn hearer<'a>(&self, (number, sensor): (usize, &'a Sensor)) -> Option<QueryListener<'a>> {
        let is_in_range = |ear: &Vec3| sensor.hears_sounds && self.position.distance(*ear) < self.range();
        let position = sensor.position.filter(|ear| self.played.is_none() || is_in_range(ear))?;
        Some(QueryListener { number, position, floor: sensor.threshold - self.loudness, carriers: &sensor.carriers })
    }

    /// About it, where it is made.
    fn question(&self) -> Query {
        let usual = Query::between(self.position, self.position);
        Query {
            occluded: self.carriers.is_some(),
            reverberant: self.is_reverberant,
            carriers: [self.carriers.clone().unwrap_or_default(), Carriers::new()],
            range: Some(self.range()).filter(|range| range.is_finite()).unwrap_or(usual.range),
            ..usual
        }
    }

    fn heard(&self, sensor: &Sensor, reception: QueryResult) -> Option<Heard> {
        let &Self { position, loudness, source, played, .. } = self;
        let sound = played.map(|(id, _)| id);
        (reception.distance < self.range() && sensor.is_awake()).then(|| Heard {
            reception: Some(reception),
            loudness,
            position,
            source,
            sound,
        })
    }

    /// One of many noises that the same sensor listens to.
    fn heard_by(&self, sensor: &Sensor, core: &mut Propagator) -> Option<Heard> {
        let QueryListener { position, floor, carriers, .. } = self.hearer((0, sensor))?;
        let mut question = Query { listener: position, search_root: SearchRoot::Listener, floor, ..self.question() };
        question.carriers[1].clone_from(carriers);
        self.heard(sensor, core.query(&question)?)
    }
}

impl World {
    /// Has every sensor listen to the noises and the starts of sounds, by one search each. The nearest is told first.
    pub fn spread_news(&mut self, deliveries: &mut Vec<Delivery>) {
        let news = std::mem::take(&mut self.sounds.news);
        if news.is_empty() {
            return;
        }
        let has_noises = news.iter().any(|noise| noise.played.is_none());
        self.sensors.0.iter_mut().filter(|sensor| has_noises || sensor.hears_sounds).for_each(Sensor::find);
        let mut hearers = Vec::with_capacity(self.sensors.0.len());
        for noise in news {
            let sensors = &self.sensors.0;
            let listening = sensors.iter().enumerate().filter_map(|numbered| noise.hearer(numbered));
            self.core.broadcast(&noise.question(), listening, |number, reception| {
                hearers.extend(noise.heard(&sensors[number], reception).map(|heard| (&sensors[number], heard)));
            });
            // The bits of lengths sort as the lengths do.
            hearers.sort_by_cached_key(|(_, heard)| heard.reception.as_ref().map(|it| it.distance.to_bits()));
            Unpolled::remember_each(hearers.iter().map(|(sensor, heard)| (&sensor.unpolled, heard)));
            // A zone's script may have freed some since they heard it.
            for (sensor, heard) in hearers.drain(..).filter(|(sensor, _)| sensor.is_awake()) {
                deliveries.push(Delivery { sensor: sensor.node.clone(), present: Calm::begin(), heard });
            }
        }
    }

    /// The playing sounds that a sensor hears, by one search.
    pub fn sounds_at(&mut self, sensor: InstanceId) -> Vec<Heard> {
        let Some(sensor) = self.sensors.get_mut(sensor) else { return Vec::new() };
        sensor.find();
        let mut playing: Vec<_> = self.core.sounds.iter().filter(|(_, sound)| self.sounds.is_sounding(sound)).collect();
        playing.sort_by_key(|&(id, _)| id);
        let noises: Vec<_> = playing.into_iter().map(|(id, sound)| Noise::of_sound(id, sound)).collect();
        noises.iter().filter_map(|noise| noise.heard_by(sensor, &mut self.core)).collect()
    }
}

/// This runs the game's code, so nothing may be borrowed.
pub(super) fn signal(deliveries: impl Iterator<Item = Delivery>, messenger: &mut Option<Messenger>) {
    for Delivery { mut sensor, present, heard } in deliveries {
        if present.holds() || (sensor.is_instance_valid() && sensor.is_inside_tree()) {
            messenger.get_or_insert_with(Messenger::new).emit(sensor.upcast_mut(), heard);
        }
    }
}
