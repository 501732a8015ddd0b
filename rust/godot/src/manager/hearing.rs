//! Carries noises to the sensors.

use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;
use godot::prelude::*;
use propagation_core::locate::is_usable_point;
use propagation_core::route::Shared;
use propagation_core::scene::{Sound, SoundId};
use propagation_core::shade::Carriers;
use propagation_core::{Decibels, Propagator, Question};

use super::sounds::node_of;
use super::world::World;
use crate::convert::to_vec3;
use crate::input::{Subject, UNUSABLE_POSITION};
use crate::nodes::{HearingSensor3D, Inbox};
use crate::result::{Heard, Messenger};

/// What a sensor has heard, and has yet to signal.
pub(super) type Delivery = (Rc<Sensor>, Heard);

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

    fn heard_by(&self, (sensor, ear): (&Sensor, Vec3), core: &mut Propagator, shared: Shared) -> Option<Heard> {
        let &Self { position, loudness, source, played, .. } = self;
        let range = played.and_then(|(_, range)| range).unwrap_or(f32::INFINITY);
        if (played.is_some() && !sensor.hears_sounds) || position.distance(ear) >= range {
            return None;
        }
        let usual = Question::between(position, ear);
        let question = Question {
            shared,
            floor: sensor.threshold - loudness,
            occluded: self.carriers.is_some(),
            reverberant: self.is_reverberant,
            carriers: [self.carriers.clone().unwrap_or_default(), sensor.carriers.clone()],
            range: if range.is_finite() { range } else { usual.range },
            ..usual
        };
        let reception =
            Some(core.query(&question).filter(|reception| reception.distance < range && sensor.is_awake())?);
        Some(Heard { reception, loudness, position, source, sound: played.map(|(id, _)| id) })
    }
}

/// A sensor as it was last read.
pub(super) struct Sensor {
    node: Gd<HearingSensor3D>,
    threshold: Decibels,
    hears_sounds: bool,
    carriers: Carriers,
    inbox: Arc<Inbox>,
}

impl Sensor {
    pub fn of(node: Gd<HearingSensor3D>) -> Self {
        let read = node.bind();
        let (carriers, inbox) = (read.carriers.clone(), read.inbox.clone());
        Self { node: node.clone(), threshold: read.threshold(), hears_sounds: read.hear_sounds, carriers, inbox }
    }

    /// A zone's script may have freed it while it was asked what it contains.
    fn is_in_tree(&self) -> bool {
        self.inbox.is_surely_listening() || (self.node.is_instance_valid() && self.node.is_inside_tree())
    }

    fn is_awake(&self) -> bool {
        self.inbox.is_surely_listening() || (self.is_in_tree() && self.node.can_process())
    }

    fn position(&self) -> Option<Vec3> {
        let node = self.is_in_tree().then_some(&self.node)?;
        let position = to_vec3(node.get_global_position());
        if !is_usable_point(position) {
            Subject::of(node).warn_once("position", || UNUSABLE_POSITION.to_owned());
        }
        Some(position)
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
        let listening = self.sensors.values().filter(|sensor| (has_noises || sensor.hears_sounds) && sensor.is_awake());
        let mut ears = Vec::with_capacity(self.sensors.len());
        // With no calls to the engine between them, the sensors are fetched from memory side by side.
        ears.extend(listening.map(|sensor| (sensor, Vec3::ZERO)));
        ears.retain_mut(|(sensor, ear)| sensor.position().map(|position| *ear = position).is_some());
        for noise in news {
            let start = deliveries.len();
            for &(sensor, position) in &ears {
                if let Some(heard) = noise.heard_by((sensor, position), &mut self.core, Shared::Source) {
                    sensor.inbox.remember(heard.clone());
                    deliveries.push((sensor.clone(), heard));
                }
            }
            // The bits of lengths sort as the lengths do.
            let distance = |(_, heard): &Delivery| heard.reception.as_ref().map(|it| it.distance.to_bits());
            deliveries[start..].sort_by_cached_key(distance);
        }
    }

    /// The playing sounds that a sensor hears, by one search.
    pub fn sounds_at(&mut self, sensor: InstanceId) -> Vec<Heard> {
        let Some(ear) = self.sensors.get(&sensor).and_then(|sensor| Some((&**sensor, sensor.position()?))) else {
            return Vec::new();
        };
        let mut playing: Vec<_> = self.core.sounds.iter().filter(|(_, sound)| self.sounds.is_sounding(sound)).collect();
        playing.sort_by_key(|&(id, _)| id);
        let noises: Vec<_> = playing.into_iter().map(|(id, sound)| Noise::of_sound(id, sound)).collect();
        noises.iter().filter_map(|noise| noise.heard_by(ear, &mut self.core, Shared::Listener)).collect()
    }
}

/// This runs the game's code, so nothing may be borrowed.
pub(super) fn signal(deliveries: impl Iterator<Item = Delivery>, messenger: &mut Option<Messenger>) {
    for (sensor, heard) in deliveries.filter(|(sensor, _)| sensor.is_in_tree()) {
        messenger.get_or_insert_with(Messenger::new).emit(sensor.node.clone().upcast_mut(), heard);
    }
}
