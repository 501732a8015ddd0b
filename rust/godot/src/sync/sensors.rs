//! A world's sensors, and where they are.

use glam::Vec3;
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::geometry::is_usable_point;
use propagation_core::scene::Carriers;

use crate::convert::to_vec3;
use crate::input::{Subject, UNUSABLE_POSITION};
use crate::nodes::{HearingSensor3D, PollQueue, SensorGeneration};

/// A copy of a sensor's properties, which spares binding its node for each noise. It is replaced when the node reports
/// a change.
#[derive(Clone)]
pub struct Sensor {
    id: InstanceId,
    pub node: Gd<HearingSensor3D>,
    pub threshold: Decibels,
    pub hears_sounds: bool,
    pub carriers: Carriers,
    pub poll_queue: PollQueue,
    /// The generation in which it was last found to be active.
    last_active: Option<SensorGeneration>,
    /// Its position as of [`Self::update_position`]. `None` if it was not active.
    pub position: Option<Vec3>,
}

impl Sensor {
    pub fn of(node: Gd<HearingSensor3D>) -> Self {
        let read = node.bind();
        Self {
            id: node.instance_id(),
            node: node.clone(),
            threshold: read.threshold(),
            hears_sounds: read.hear_sounds,
            carriers: read.carriers.clone(),
            poll_queue: read.poll_queue.clone(),
            last_active: None,
            position: None,
        }
    }

    /// Whether it is in the tree and not paused. It may even have been freed, by a zone's script during a search.
    pub fn is_active(&self) -> bool {
        self.last_active.is_some_and(SensorGeneration::is_current)
            || (self.node.is_instance_valid() && self.node.is_inside_tree() && self.node.can_process())
    }

    pub fn update_position(&mut self) {
        self.last_active = self.is_active().then(SensorGeneration::now);
        self.position = self.last_active.map(|_| to_vec3(self.node.get_global_position()));
        if self.position.is_some_and(|position| !is_usable_point(position)) {
            Subject::of(&self.node).warn_once("position", || UNUSABLE_POSITION.to_owned());
        }
    }
}

/// The sensors, sorted by id. They are in a vector because each noise visits them all.
#[derive(Default)]
pub struct Sensors(pub Vec<Sensor>);

impl Sensors {
    fn index_of(&self, id: InstanceId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&id, |sensor| sensor.id)
    }

    pub fn set(&mut self, sensor: Sensor) {
        match self.index_of(sensor.id) {
            Ok(index) => self.0[index] = sensor,
            Err(index) => self.0.insert(index, sensor),
        }
    }

    pub fn remove(&mut self, id: InstanceId) {
        if let Ok(index) = self.index_of(id) {
            self.0.remove(index);
        }
    }

    pub fn get_mut(&mut self, id: InstanceId) -> Option<&mut Sensor> {
        self.index_of(id).ok().map(|index| &mut self.0[index])
    }
}
