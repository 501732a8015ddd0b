//! Reads nodes into the core scenes, and knows which of them to read again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use glam::Affine3A;
use godot::classes::AudioServer;
use godot::prelude::*;
use propagation_core::Scene;
use propagation_core::locate::{Region, is_usable_point};
use propagation_core::scene::{BedId, Playback, PortalId, Zone, ZoneId};

use super::doors::Doors;
use super::reading::{Declared, Reading, Source};
use super::world::World;
use crate::convert::{alive, from_core_id, placement, to_core_id};
use crate::editor::{NO_BOX, NO_SHAPE, NO_STREAM};
use crate::input::Subject;
use crate::nodes::AmbientSource3D;
use crate::voices::{AMBIENCE_BUS, Loops, Sound};

/// Shapes and curves change without telling their area, so this many areas are read again at each solve.
const AREAS_PER_SOLVE: usize = 32;

#[derive(Default)]
pub(super) struct Registry {
    pub worlds: BTreeMap<InstanceId, World>,
    pub sounds: BTreeMap<InstanceId, Sound>,
    /// Each known node's world, and where it was when last read.
    places: BTreeMap<InstanceId, (InstanceId, Affine3A)>,
    areas: BTreeSet<InstanceId>,
    last_area_checked: Option<InstanceId>,
    trackers: BTreeSet<InstanceId>,
    doors: Doors,
    /// Godot reports a move a tick late, which would leave a listener on a train behind the room.
    moving: BTreeSet<InstanceId>,
    loops: Loops,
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
        if solving {
            suspects.extend(&self.doors.polled);
            let after = self.last_area_checked.map_or(Bound::Unbounded, Bound::Excluded);
            let in_turn = self.areas.range((after, Bound::Unbounded)).chain(&self.areas);
            suspects.extend(in_turn.take(AREAS_PER_SOLVE.min(self.areas.len())));
            self.last_area_checked = suspects.last().copied();
        }
        suspects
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
    pub fn playing_source_in(&self, world: InstanceId) -> Option<Gd<AmbientSource3D>> {
        let here = self.sounds.keys().filter(|id| self.places.get(id).is_some_and(|place| place.0 == world));
        here.filter_map(|&id| alive::<AmbientSource3D>(Some(id))).find(|source| source.bind().is_playing())
    }

    pub fn apply(&mut self, id: InstanceId, reading: Option<Reading>) {
        let reading = reading.filter(|reading| reading.node.is_instance_valid());
        let before = self.places.get(&id).copied();
        if let Some((world, _)) = before.filter(|&(world, _)| reading.as_ref().is_none_or(|now| now.world != world)) {
            self.forget(id, world);
        }
        let Some(Reading { node, world, placement, declared }) = reading else { return };
        self.places.insert(id, (world, placement));
        if before.is_some_and(|(_, before)| before != placement) {
            self.moving.insert(id);
        }
        let subject = Subject::of(&node);
        if !placement.is_finite() || !is_usable_point(placement.translation.into()) {
            subject.warn_once("position", || {
                "It is ignored while its transform is not finite or is more than 10,000 km out. Correct it.".to_owned()
            });
            return remove(self.scene(world), id);
        }
        match declared {
            Declared::Zone(zone) => self.apply_zone(id, world, zone, &subject),
            Declared::Portal(portal, door) => {
                self.areas.insert(id);
                self.doors.follow(id, door);
                match portal {
                    Some(portal) => self.scene(world).set_portal(PortalId(to_core_id(id)), portal),
                    None => {
                        subject.warn_once("box", || NO_BOX.to_owned());
                        remove(self.scene(world), id);
                    }
                }
            }
            Declared::Source(source) => self.apply_source(id, world, source, &subject),
            Declared::Tracker => drop(self.trackers.insert(id)),
        }
    }

    fn scene(&mut self, world: InstanceId) -> &mut Scene {
        &mut self.worlds.entry(world).or_default().core.scene
    }

    fn apply_zone(&mut self, id: InstanceId, world: InstanceId, zone: Zone, subject: &Subject) {
        self.areas.insert(id);
        let (scene, id, needs_shape) = (self.scene(world), ZoneId(to_core_id(id)), !zone.outdoors);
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
            self.sounds.remove(&id);
            return remove(self.scene(world), id);
        };
        if bus != AMBIENCE_BUS && AudioServer::singleton().get_bus_index(&bus) < 0 {
            subject.warn_once("bus", || {
                format!("There is no bus \"{bus}\", so it plays on Master. Add the bus or choose another.")
            });
        }
        if looped.needs_single_voice {
            bed.max_paths = Some(1);
        }
        self.sounds.insert(id, Sound { source: id, looped, bus });
        self.scene(world).set_bed(BedId(to_core_id(id)), bed);
    }

    fn forget(&mut self, id: InstanceId, world: InstanceId) {
        if let Some(world) = self.worlds.get_mut(&world) {
            remove(&mut world.core.scene, id);
        }
        self.doors.follow(id, None);
        self.places.remove(&id);
        self.sounds.remove(&id);
        self.areas.remove(&id);
        self.trackers.remove(&id);
    }
}

fn remove(scene: &mut Scene, id: InstanceId) {
    let id = to_core_id(id);
    scene.remove_zone(ZoneId(id));
    scene.remove_portal(PortalId(id));
    scene.remove_bed(BedId(id));
}
