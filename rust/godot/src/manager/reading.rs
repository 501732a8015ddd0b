//! Asks a node what it declares.

use glam::Affine3A;
use godot::classes::AudioStream;
use godot::prelude::*;
use propagation_core::scene::{Bed, Portal, Zone};

use super::sensors::Sensor;
use crate::convert::{alive, placement, world_of};
use crate::nodes::{
    AmbientSource3D, AudioListenerZoneTracker3D, AudioPortal3D, AudioZone3D, Declaration, HearingSensor3D,
    PropagatedSound3D, place_on_layer,
};

/// What a node in the tree declares.
pub(super) struct Reading {
    pub node: Gd<Node3D>,
    pub world: InstanceId,
    pub placement: Affine3A,
    pub declared: Declared,
}

pub(super) enum Declared {
    Zone(Zone),
    Portal(Option<Portal>, Option<Gd<Node>>),
    Source(Source),
    Sound(Declaration),
    Sensor(Sensor),
    Tracker,
}

pub(super) struct Source {
    pub bed: Bed,
    pub stream: Option<Gd<AudioStream>>,
    pub bus: StringName,
}

impl Reading {
    /// `None` if the node is gone. This runs the game's scripts, so nothing may be borrowed.
    pub fn of(id: InstanceId) -> Option<Self> {
        let node = alive::<Node3D>(Some(id))?;
        let (world, placement) = (world_of(&node)?, placement(&node));
        let declared = match_class! { node.clone(),
            mut sound @ PropagatedSound3D => Declared::Sound(sound.bind_mut().declare()),
            zone @ AudioZone3D => {
                place_on_layer(zone.clone().upcast(), false);
                Declared::Zone(AudioZone3D::declare(&zone))
            },
            portal @ AudioPortal3D => {
                place_on_layer(portal.clone().upcast(), false);
                let door = portal.bind().get_door_source();
                Declared::Portal(AudioPortal3D::declare(&portal), door)
            },
            source @ AmbientSource3D => {
                let source = source.bind();
                Declared::Source(Source { bed: source.declare(), stream: source.stream.clone(), bus: source.bus.clone() })
            },
            sensor @ HearingSensor3D => Declared::Sensor(Sensor::of(sensor)),
            tracker @ AudioListenerZoneTracker3D => {
                place_on_layer(tracker.clone().upcast(), true);
                (!tracker.bind().is_stand_in).then_some(Declared::Tracker)?
            },
            _ => return None,
        };
        Some(Self { node, world, placement, declared })
    }
}
