//! The one reader from a node into the core's scene.
//!
//! A new kind of node needs a variant of [`Declared`], and an arm in [`Declared::of`] and in [`Declared::write_to`].

use std::rc::Rc;

use godot::classes::{AudioStream, AudioStreamPlayer3D};
use godot::prelude::*;
use propagation_core::Scene;
use propagation_core::scene::{Bed, BedId, Portal, PortalId, Zone, ZoneId};

use super::sensors::Sensor;
use crate::convert::to_core_id;
use crate::nodes::{
    AmbientSource3D, AudioListenerZoneTracker3D, AudioPortal3D, AudioZone3D, HearingSensor3D, PropagatedSound3D,
    SoundDeclaration, declare_player,
};
use crate::streams::{Loop, Loops};

/// What a node declares, in the core's terms.
pub enum Declared {
    Zone(Zone),
    Portal {
        /// `None` if it has no usable box.
        portal: Option<Portal>,
        door_source: Option<Gd<Node>>,
        leaves: Vec<Gd<Node3D>>,
    },
    Bed(BedDeclaration),
    Sound(SoundDeclaration),
    Sensor(Sensor),
    Tracker,
}

impl Declared {
    /// `None` for a node that the core need not know. This runs the game's scripts, so nothing may be borrowed.
    pub fn of(node: &Gd<Node3D>) -> Option<Self> {
        Some(match_class! { node.clone(),
            sound @ PropagatedSound3D => Self::Sound(sound.bind().declare()),
            player @ AudioStreamPlayer3D => Self::Sound(declare_player(&player)),
            zone @ AudioZone3D => Self::Zone(AudioZone3D::declare(&zone)),
            portal @ AudioPortal3D => {
                let door_source = portal.bind().get_door_source();
                let leaves = portal.bind().living_leaves();
                Self::Portal { portal: AudioPortal3D::declare(&portal), door_source, leaves }
            },
            source @ AmbientSource3D => {
                let source = source.bind();
                let (stream, bus) = (source.stream.clone(), source.bus.clone());
                Self::Bed(BedDeclaration { bed: source.declare(), stream, bus })
            },
            sensor @ HearingSensor3D => Self::Sensor(Sensor::of(sensor)),
            _ @ AudioListenerZoneTracker3D => Self::Tracker,
            _ => return None,
        })
    }

    /// Adds or updates the node in a scene. Point sounds, sensors and trackers are no part of a scene, so they are
    /// left to the caller.
    pub fn write_to(self, scene: &mut Scene, node: InstanceId) {
        let id = to_core_id(node);
        match self {
            Self::Zone(zone) => scene.set_zone(ZoneId(id), zone),
            Self::Portal { portal: Some(portal), .. } => scene.set_portal(PortalId(id), portal),
            Self::Portal { portal: None, .. } => scene.remove_portal(PortalId(id)),
            Self::Bed(declaration) => scene.set_bed(BedId(id), declaration.bed),
            Self::Sound(_) | Self::Sensor(_) | Self::Tracker => {}
        }
    }
}

/// Removes whatever [`Declared::write_to`] added for a node, which may have been freed since.
pub fn remove_from_scene(scene: &mut Scene, node: InstanceId) {
    let id = to_core_id(node);
    scene.remove_zone(ZoneId(id));
    scene.remove_portal(PortalId(id));
    scene.remove_bed(BedId(id));
}

/// What an `AmbientSource3D` declares.
pub struct BedDeclaration {
    pub bed: Bed,
    stream: Option<Gd<AudioStream>>,
    bus: StringName,
}

impl BedDeclaration {
    /// Makes the loop that its voices will play, and limits the bed to one voice if the loop needs that. `None` if it
    /// has nothing to play.
    pub fn prepare_audio(&mut self, source: InstanceId, loops: &mut Loops) -> Option<BedAudio> {
        let looped = loops.of(self.stream.as_ref()?)?;
        if looped.needs_single_voice(source) {
            self.bed.max_paths = Some(1);
        }
        Some(BedAudio { source, looped, bus: self.bus.clone() })
    }
}

/// What an ambient source plays, and on which bus.
#[derive(Clone)]
pub struct BedAudio {
    pub source: InstanceId,
    pub looped: Rc<Loop>,
    pub bus: StringName,
}
