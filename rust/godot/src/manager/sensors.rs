//! A world's sensors, and where they are.

use glam::Vec3;
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::geometry::is_usable_point;
use propagation_core::scene::Carriers;

use crate::convert::to_vec3;
use crate::input::{Subject, UNUSABLE_POSITION};
use crate::nodes::{Calm, HearingSensor3D, Unpolled};

/// A sensor as it was last read.
pub(super) struct Sensor {
    id: InstanceId,
    pub node: Gd<HearingSensor3D>,
    pub threshold: Decibels,
    pub hears_sounds: bool,
    pub carriers: Carriers,
    pub unpolled: Unpolled,
    /// When it was last found awake.
    awake: Option<Calm>,
    /// Where it was last found, if it was awake.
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
            unpolled: read.unpolled.clone(),
            awake: None,
            position: None,
        }
    }

    /// A zone's script may have freed it while it was asked what it contains.
    pub fn is_awake(&self) -> bool {
        self.awake.is_some_and(Calm::holds)
            || (self.node.is_instance_valid() && self.node.is_inside_tree() && self.node.can_process())
    }

    pub fn find(&mut self) {
        self.awake = self.is_awake().then(Calm::begin);
        self.position = self.awake.map(|_| to_vec3(self.node.get_global_position()));
        if self.position.is_some_and(|position| !is_usable_point(position)) {
            Subject::of(&self.node).warn_once("position", || UNUSABLE_POSITION.to_owned());
        }
    }
}

/// In the order of their ids, and side by side in memory, since each noise visits them all.
#[derive(Default)]
pub(super) struct Sensors(pub Vec<Sensor>);

impl Sensors {
    fn place_of(&self, id: InstanceId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&id, |sensor| sensor.id)
    }

    pub fn set(&mut self, sensor: Sensor) {
        match self.place_of(sensor.id) {
            Ok(place) => self.0[place] = sensor,
            Err(place) => self.0.insert(place, sensor),
        }
    }

    pub fn remove(&mut self, id: InstanceId) {
        if let Ok(place) = self.place_of(id) {
            self.0.remove(place);
        }
    }

    pub fn get_mut(&mut self, id: InstanceId) -> Option<&mut Sensor> {
        self.place_of(id).ok().map(|place| &mut self.0[place])
    }
}
