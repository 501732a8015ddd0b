//! Reads nodes into the core scenes, and knows which of them to read again.

use std::collections::{BTreeMap, BTreeSet};

use glam::Affine3A;
use godot::prelude::*;
use propagation_core::geometry::{Region, is_usable_point};
use propagation_core::scene::{BedId, Playback, PortalId, SoundId, Zone, ZoneId};
use propagation_core::{Limited, Scene};

use super::areas::Areas;
use super::doors::Doors;
use super::movers::{Movers, Occasion};
use super::reading::{Declared, Reading, Source};
use super::world::World;
use crate::checks::{NO_BOX, NO_SHAPE, NO_STREAM};
use crate::convert::{alive, from_core_id, placement, to_core_id};
use crate::input::{Subject, UNUSABLE_POSITION};
use crate::nodes::AmbientSource3D;
use crate::voices::{BedAudio, Loops, warn_if_no_bus};

#[derive(Default)]
pub(super) struct Registry {
    pub worlds: BTreeMap<InstanceId, World>,
    pub beds: BTreeMap<InstanceId, BedAudio>,
    /// The tree's current scene in the last tick.
    pub scene: Option<InstanceId>,
    /// A noise has been emitted since the last tick, and must see every change.
    pub has_noises: bool,
    /// Each known node's world, and where it was when last read.
    places: BTreeMap<InstanceId, (InstanceId, Affine3A)>,
    areas: Areas,
    trackers: BTreeSet<InstanceId>,
    doors: Doors,
    /// Godot reports a move a tick late, which would leave a listener on a train behind the room.
    moving: BTreeSet<InstanceId>,
    movers: Movers,
    loops: Loops,
    /// Voices are made when a point sound enters, so that its first play does not have to wait for them.
    has_met_a_sound: bool,
}

impl Registry {
    /// The nodes that may have changed without saying so.
    pub fn suspects(&mut self, solving: bool) -> Vec<InstanceId> {
        // When the listener's own room sets off or is teleported, the rest has gone with it.
        let mut rooms = self.worlds.values().filter_map(|world| from_core_id(world.core.listener_zone()?.0));
        if rooms.any(|room| !self.moving.contains(&room) && self.has_moved(room)) {
            return self.places.keys().copied().collect();
        }
        let mut suspects: Vec<_> = std::mem::take(&mut self.moving).into_iter().collect();
        if std::mem::take(&mut self.has_noises) {
            suspects.extend(self.unannounced());
        }
        if solving {
            suspects.extend(&self.doors.polled);
            suspects.extend(self.areas.next_in_turn());
        }
        suspects
    }

    /// Moves the playing sounds. Returns those that must be read.
    pub fn follow_sounds(&mut self, occasion: Occasion) -> Vec<InstanceId> {
        self.movers.follow(&mut self.worlds, occasion)
    }

    /// The zones and portals that have changed and have not said so yet. Godot reports a move by a parent late.
    pub fn unannounced(&mut self) -> Vec<InstanceId> {
        self.areas.carried().into_iter().filter(|&id| self.has_moved(id)).chain(self.doors.unannounced()).collect()
    }

    /// Whether any bed, and any point sound, may need a voice.
    pub fn needs_voices(&self) -> [bool; 2] {
        let has_one_shots = self.worlds.values().any(|world| !world.sounds.plays.is_empty());
        [!self.beds.is_empty(), self.has_met_a_sound || has_one_shots]
    }

    fn has_moved(&self, id: InstanceId) -> bool {
        let now = alive::<Node3D>(Some(id)).map(|node| placement(&node));
        now.zip(self.places.get(&id)).is_some_and(|(now, &(_, before))| now.is_finite() && now != before)
    }

    /// The game's tracker in a world. Of several, the first by path.
    pub fn tracker_in(&self, world: InstanceId) -> Option<Gd<Node3D>> {
        let here = self.trackers.iter().filter(|id| self.places.get(id).is_some_and(|place| place.0 == world));
        let trackers = here.filter_map(|&id| alive::<Node3D>(Some(id))).filter(|tracker| tracker.is_inside_tree());
        trackers.min_by(|a, b| a.get_path().to_string().cmp(&b.get_path().to_string()))
    }

    /// Any source in a world that is trying to be heard.
    pub fn playing_source_in(&self, world: InstanceId) -> Option<Gd<Node>> {
        let here = self.beds.keys().filter(|id| self.places.get(id).is_some_and(|place| place.0 == world));
        here.filter_map(|&id| alive::<AmbientSource3D>(Some(id)))
            .find(|source| source.bind().is_playing())
            .map(Gd::upcast)
    }

    pub fn apply(&mut self, id: InstanceId, reading: Option<Reading>) {
        let reading = reading.filter(|reading| reading.node.is_instance_valid());
        let before = self.places.get(&id).copied();
        if let Some((world, _)) = before.filter(|&(world, _)| reading.as_ref().is_none_or(|now| now.world != world)) {
            self.forget(id, world);
        }
        let Some(Reading { node, world, placement, declared }) = reading else { return };
        self.places.insert(id, (world, placement));
        if matches!(declared, Declared::Sound(_)) {
            self.movers.note(&node, world, placement);
        } else if before.is_some_and(|(_, before)| before != placement) {
            self.moving.insert(id);
        }
        if matches!(declared, Declared::Zone(_) | Declared::Portal(..)) {
            self.areas.note(&node, before != Some((world, placement)));
        }
        let subject = Subject::of(&node);
        if !placement.is_finite() || !is_usable_point(placement.translation.into()) {
            subject.warn_once("position", || UNUSABLE_POSITION.to_owned());
            // A sound keeps time wherever it is, and a sensor does not report coming back.
            if !matches!(declared, Declared::Sound(_) | Declared::Sensor(_)) {
                return remove(self.scene_of(world), id);
            }
        }
        let limited = match declared {
            Declared::Zone(_) => Some(Limited::Zone(ZoneId(to_core_id(id)))),
            Declared::Portal(..) => Some(Limited::Portal(PortalId(to_core_id(id)))),
            Declared::Source(_) => Some(Limited::Bed(BedId(to_core_id(id)))),
            _ => None,
        };
        if let Some(Err(full)) = limited.map(|item| self.worlds.entry(world).or_default().core.admit(item)) {
            return subject.warn_once("limit", || {
                format!("It is ignored, since {full}. Keep the far parts of the level out of the tree.")
            });
        }
        match declared {
            Declared::Zone(zone) => self.apply_zone(id, world, zone, &subject),
            Declared::Portal(portal, door) => {
                self.doors.follow(id, door);
                match portal {
                    Some(portal) => self.scene_of(world).set_portal(PortalId(to_core_id(id)), portal),
                    None => {
                        subject.warn_once("box", || NO_BOX.to_owned());
                        remove(self.scene_of(world), id);
                    }
                }
            }
            Declared::Source(source) => self.apply_source(id, world, source, &subject),
            Declared::Sound(declaration) => {
                self.has_met_a_sound = true;
                if !declaration.plays.is_empty() {
                    warn_if_no_bus(&declaration.bus, &subject);
                }
                let World { core, sounds, .. } = self.worlds.entry(world).or_default();
                sounds.apply(core, SoundId(to_core_id(id)), declaration, &subject);
            }
            Declared::Sensor(sensor) => self.worlds.entry(world).or_default().sensors.set(sensor),
            Declared::Tracker => drop(self.trackers.insert(id)),
        }
    }

    fn scene_of(&mut self, world: InstanceId) -> &mut Scene {
        &mut self.worlds.entry(world).or_default().core.scene
    }

    fn apply_zone(&mut self, id: InstanceId, world: InstanceId, zone: Zone, subject: &Subject) {
        let (scene, id, needs_shape) = (self.scene_of(world), ZoneId(to_core_id(id)), !zone.outdoors);
        scene.set_zone(id, zone);
        if needs_shape && scene.region(id).is_some_and(Region::is_empty) {
            subject.warn_once("shape", || NO_SHAPE.to_owned());
        }
    }

    fn apply_source(&mut self, id: InstanceId, world: InstanceId, source: Source, subject: &Subject) {
        let Source { mut bed, stream, bus } = source;
        let Some(looped) = stream.and_then(|stream| self.loops.of(&stream)) else {
            if bed.playback != Playback::Stopped {
                subject.warn_once("stream", || NO_STREAM.to_owned());
            }
            self.beds.remove(&id);
            return remove(self.scene_of(world), id);
        };
        warn_if_no_bus(&bus, subject);
        if looped.needs_single_voice {
            bed.max_paths = Some(1);
        }
        self.beds.insert(id, BedAudio { source: id, looped, bus });
        self.scene_of(world).set_bed(BedId(to_core_id(id)), bed);
    }

    fn forget(&mut self, id: InstanceId, world: InstanceId) {
        if let Some(world) = self.worlds.get_mut(&world) {
            remove(&mut world.core.scene, id);
            world.sounds.forget(&mut world.core.sounds, SoundId(to_core_id(id)), self.scene);
            world.sensors.remove(id);
        }
        self.doors.follow(id, None);
        self.places.remove(&id);
        self.beds.remove(&id);
        self.areas.remove(id);
        self.movers.remove(id);
        self.trackers.remove(&id);
    }
}

fn remove(scene: &mut Scene, id: InstanceId) {
    let id = to_core_id(id);
    scene.remove_zone(ZoneId(id));
    scene.remove_portal(PortalId(id));
    scene.remove_bed(BedId(id));
}
