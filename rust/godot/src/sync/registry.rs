//! Keeps a game's worlds in step with its nodes, by reading again only the nodes that may have changed.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, Vec3};
use godot::classes::Path3D;
use godot::prelude::*;
use propagation_core::geometry::Region;
use propagation_core::scene::{BedId, Door, Playback, PortalId, SoundId, ZoneId};
use propagation_core::{Limited, Stats};
use rustc_hash::FxHashMap;

use super::areas::Areas;
use super::backlog::Backlog;
use super::carried::{AreaMove, CarriedAreas};
use super::doors::Doors;
use super::reader::{BedAudio, Declared, remove_from_scene};
use super::record_kind::{RecordKind, is_usable};
use super::world::World;
use crate::changes;
use crate::convert::{alive, from_core_id, placement, to_core_id, world_of};
use crate::input::{NO_BOX, NO_SHAPE, NO_STREAM, Subject, UNUSABLE_POSITION};
use crate::nodes::{
    AmbientSource3D, AreaRole, AudioListenerZoneTracker3D, AudioPortal3D, AudioZone3D, PropagatedSound3D,
    place_on_layer, warn_if_no_bus,
};
use crate::streams::Loops;

/// A node, and where it was when it was last looked at.
struct NodeRecord {
    node: Gd<Node3D>,
    world: InstanceId,
    placement: Affine3A,
    kind: RecordKind,
    /// Whether it was found to have moved before this tick came to look, as by a query. It still counts as moving.
    has_moved_early: bool,
    /// False once it has turned out not to be carried along with other areas, until it stops.
    may_be_carried: bool,
}

impl NodeRecord {
    fn as_move(&self, placement: Affine3A) -> AreaMove<'_> {
        AreaMove { node: &self.node, world: self.world, kind: self.kind, placement }
    }
}

/// A node as it has just been read, for [`Registry::apply`].
pub struct Reading {
    record: NodeRecord,
    declared: Declared,
}

impl Reading {
    /// `None` if the node has left its world. This runs the game's scripts, so the registry must not be borrowed.
    pub fn of(id: InstanceId) -> Option<Self> {
        let node = alive::<Node3D>(Some(id))?;
        let (world, placement) = (world_of(&node)?, placement(&node));
        let mut sound = None;
        match_class! { node.clone(),
            it @ PropagatedSound3D => sound = Some(it),
            zone @ AudioZone3D => place_on_layer(zone.upcast(), AreaRole::Detected),
            portal @ AudioPortal3D => place_on_layer(portal.upcast(), AreaRole::Detected),
            tracker @ AudioListenerZoneTracker3D => place_on_layer(tracker.upcast(), AreaRole::Detector),
        }
        let declared = Declared::of(&node)?;
        // A play that begins paused has not started until it resumes.
        if let (Some(mut node), Declared::Sound(declaration)) = (sound, &declared)
            && !declaration.sound.paused
        {
            node.bind_mut().mark_plays_started();
        }
        let kind = match &declared {
            Declared::Sound(_) => RecordKind::Sound,
            Declared::Zone(_) => RecordKind::Zone,
            Declared::Portal { portal: Some(_), .. } => {
                alive(Some(id)).and_then(|it| AudioPortal3D::own_box(&it)).map_or(RecordKind::Other, RecordKind::Portal)
            }
            _ => RecordKind::Other,
        };
        Some(Self {
            record: NodeRecord { node, world, placement, kind, has_moved_early: false, may_be_carried: true },
            declared,
        })
    }
}

/// Why moving nodes are being brought up to date.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MoveCheck {
    /// For the tick, after which a node that has not moved is no longer watched.
    Tick,
    /// For a query between ticks. A node that has not moved yet may still do so, and stays watched.
    Query,
}

#[derive(Default)]
pub struct Registry {
    pub worlds: BTreeMap<InstanceId, World>,
    /// The audio of each ambient source that has something to play.
    pub beds: BTreeMap<InstanceId, BedAudio>,
    /// The tree's current scene in the last tick.
    pub current_scene: Option<InstanceId>,
    /// A noise has been emitted since the last tick, so that tick must also pick up unreported changes.
    pub has_noises: bool,
    /// Every node that has been read, until it leaves its world. Comparing with its record shows that a node has moved.
    records: FxHashMap<InstanceId, NodeRecord>,
    areas: Areas,
    carried: CarriedAreas,
    pub backlog: Backlog,
    trackers: BTreeSet<InstanceId>,
    doors: Doors,
    /// The nodes that have just moved, whose transforms are read again in the next tick. Godot reports a parent's move
    /// a tick late, which would leave a train's room behind its passenger.
    moving: Vec<InstanceId>,
    /// The path of each playing sound that has one, and where it was. Godot has no signal for a node's move.
    emitter_paths: BTreeMap<InstanceId, (Gd<Path3D>, Affine3A)>,
    loops: Loops,
    has_had_sound_node: bool,
}

impl Registry {
    /// The nodes to read in this tick although they have reported no change.
    pub fn nodes_to_poll(&mut self, is_solving: bool) -> Vec<InstanceId> {
        // When the listener's own room starts to move or is teleported, the rest has probably gone with it.
        let rooms = self.worlds.values().filter_map(|world| from_core_id(world.core.listener_zone()?.0));
        if rooms.clone().any(|room| self.has_moved(room) && !self.is_moving(room)) {
            self.moving.extend(self.records.keys().filter(|&&id| !self.carried.has(id)));
        }
        self.moving.extend(rooms.filter(|&room| self.carried.has(room)));
        self.carried.begin_tick(&mut self.moving);
        let mut nodes = Vec::new();
        if std::mem::take(&mut self.has_noises) {
            self.moving.extend(self.areas.with_moved_parent().into_iter().filter(|&id| !self.carried.has(id)));
            nodes.extend(self.doors.are_few().then(|| self.doors.unreported_changes()).into_iter().flatten());
        }
        nodes.extend(self.doors.next_with_moved_leaves());
        let has_moved = |(path, place): &(Gd<Path3D>, Affine3A)| {
            path.is_instance_valid() && path.is_inside_tree() && placement(path) != *place
        };
        nodes.extend(self.emitter_paths.iter().filter(|(_, path)| has_moved(path)).map(|(&sound, _)| sound));
        if is_solving {
            self.doors.next_to_poll().into_iter().for_each(changes::mark_door);
            nodes.extend(self.areas.next_to_poll());
        }
        nodes
    }

    /// The portals whose door has changed since the last tick, but has not reported that yet. The areas whose parent
    /// has moved are left for [`Self::move_nodes`].
    pub fn unreported_changes(&mut self) -> Vec<InstanceId> {
        self.moving.extend(self.areas.with_moved_parent());
        self.carried.forget_poses();
        self.doors.unreported_changes().collect()
    }

    /// Moves the playing sounds, the zones and the portals without reading the rest of their nodes. Returns the nodes
    /// that have moved and that the caller must read in full.
    pub fn move_nodes(&mut self, check: MoveCheck) -> Vec<InstanceId> {
        let (mut moving, mut to_read) = (std::mem::take(&mut self.moving), Vec::new());
        self.carried.follow_carriers(&mut self.worlds, &mut to_read);
        changes::take_moves(&mut moving);
        moving.sort();
        moving.dedup();
        let mut has_stray = false;
        moving.retain(|&id| {
            let was_carried = self.carried.has(id);
            let is_watched = self.move_node(id, check, &mut to_read);
            has_stray |= was_carried && is_watched;
            is_watched
        });
        // Other areas have probably gone with one that has begun to move within its vehicle.
        if has_stray {
            let carried: Vec<_> = self.carried.all().collect();
            moving.extend(carried.into_iter().filter(|&id| self.move_node(id, check, &mut to_read)));
        }
        self.moving = moving;
        if check == MoveCheck::Tick {
            self.carried.end_tick();
        }
        to_read
    }

    /// Returns whether the node must be looked at again in the next tick.
    fn move_node(&mut self, id: InstanceId, check: MoveCheck, to_read: &mut Vec<InstanceId>) -> bool {
        let Some(record) = self.records.get_mut(&id).filter(|record| record.node.is_instance_valid()) else {
            return false;
        };
        let (now, was_carried) = (placement(&record.node), self.carried.has(id));
        if was_carried && self.carried.confirm(record.as_move(now)) {
            record.placement = now;
            return false;
        }
        if now == record.placement && !was_carried {
            record.may_be_carried |= check == MoveCheck::Tick;
            return check == MoveCheck::Query || std::mem::take(&mut record.has_moved_early);
        }
        if !self.worlds.get_mut(&record.world).is_some_and(|world| record.kind.place(&mut world.core, id, now)) {
            to_read.push(id);
            return false;
        }
        (record.placement, record.has_moved_early) = (now, check == MoveCheck::Query);
        if record.kind.is_area() {
            self.areas.note_move(id);
            record.may_be_carried = record.may_be_carried && self.carried.offer(record.as_move(now));
        }
        !self.carried.has(id)
    }

    /// It is true as soon as a sound node has entered the tree, so that its first play does not wait for voices.
    pub fn needs_sound_voices(&self) -> bool {
        self.has_had_sound_node || self.worlds.values().any(|world| !world.sounds.plays.is_empty())
    }

    /// One of the cores' counts, summed over all worlds.
    pub fn total(&self, count: fn(Stats) -> usize) -> usize {
        self.worlds.values().map(|world| count(world.core.stats())).sum()
    }

    /// The game's trackers in a world, in the order of their node paths.
    pub fn trackers_in(&self, world: InstanceId) -> Vec<Gd<Node3D>> {
        let here = self.trackers.iter().filter(|&&id| self.is_in(id, world));
        let mut trackers: Vec<_> =
            here.filter_map(|&id| alive::<Node3D>(Some(id))).filter(|it| it.is_inside_tree()).collect();
        if trackers.len() > 1 {
            trackers.sort_by_cached_key(|tracker| tracker.get_path().to_string());
        }
        trackers
    }

    /// Any ambient source that is playing in a world.
    pub fn playing_source_in(&self, world: InstanceId) -> Option<Gd<Node>> {
        let here = self.beds.keys().filter(|&&id| self.is_in(id, world));
        here.filter_map(|&id| alive::<AmbientSource3D>(Some(id)))
            .find(|source| source.bind().is_playing())
            .map(Gd::upcast)
    }

    /// Brings a node's world up to date with it, or forgets the node if there is no reading.
    pub fn apply(&mut self, id: InstanceId, reading: Option<Reading>) {
        let reading = reading.filter(|reading| reading.record.node.is_instance_valid());
        let before = self.records.remove(&id);
        let is_in_same_world = before.as_ref().map(|it| it.world) == reading.as_ref().map(|it| it.record.world);
        if let Some(before) = before.as_ref().filter(|_| !is_in_same_world) {
            self.forget(id, before.world);
        }
        let Some(Reading { mut record, declared }) = reading else { return };
        self.carried.confirm(record.as_move(record.placement));
        let has_moved = before.as_ref().is_some_and(|before| before.placement != record.placement);
        record.has_moved_early = is_in_same_world && (has_moved || before.is_some_and(|it| it.has_moved_early));
        self.moving.extend(record.has_moved_early.then_some(id));
        if matches!(declared, Declared::Zone(_) | Declared::Portal { .. }) {
            self.areas.insert(&record.node, has_moved || !is_in_same_world);
        }
        let (subject, world, placement) = (Subject::of(&record.node), record.world, record.placement);
        self.records.insert(id, record);
        if !is_usable(placement) {
            subject.warn_once("position", || UNUSABLE_POSITION.to_owned());
            // A sound must keep its playback position wherever it is, and a sensor would not report moving back.
            if !matches!(declared, Declared::Sound(_) | Declared::Sensor(_)) {
                return remove_from_scene(&mut self.worlds.entry(world).or_default().core.scene, id);
            }
        }
        self.write(id, world, declared, &subject);
    }

    /// Puts a node into its world, and warns of whatever keeps it from working.
    fn write(&mut self, id: InstanceId, world: InstanceId, mut declared: Declared, subject: &Subject) {
        if matches!(declared, Declared::Tracker) {
            self.trackers.insert(id);
            return;
        }
        let (World { core, sounds, sensors, .. }, core_id) = (self.worlds.entry(world).or_default(), to_core_id(id));
        let limited = match declared {
            Declared::Zone(_) => Some(Limited::Zone(ZoneId(core_id))),
            Declared::Portal { .. } => Some(Limited::Portal(PortalId(core_id))),
            Declared::Bed(_) => Some(Limited::Bed(BedId(core_id))),
            _ => None,
        };
        if let Some(Err(full)) = limited.map(|item| core.admit(item)) {
            return subject.warn_once("limit", || {
                format!("It is ignored, since {full}. Keep the far parts of the level out of the tree.")
            });
        }
        let needs_shape = matches!(&declared, Declared::Zone(zone) if !zone.outdoors);
        match declared {
            Declared::Zone(_) | Declared::Tracker => {}
            Declared::Portal { ref portal, ref mut door_source, ref leaves } => {
                self.doors.watch_leaves(id, if door_source.is_none() { leaves } else { &[] });
                self.doors.set(id, door_source.take());
                if portal.is_none() {
                    subject.warn_once("box", || NO_BOX.to_owned());
                }
            }
            Declared::Bed(ref mut declaration) => {
                let Some(audio) = declaration.prepare_audio(id, &mut self.loops) else {
                    if declaration.bed.playback != Playback::Stopped {
                        subject.warn_once("stream", || NO_STREAM.to_owned());
                    }
                    self.beds.remove(&id);
                    return remove_from_scene(&mut core.scene, id);
                };
                warn_if_no_bus(&audio.bus, subject);
                self.beds.insert(id, audio);
            }
            Declared::Sound(declaration) => {
                self.has_had_sound_node = true;
                let node = alive::<PropagatedSound3D>(Some(id)).filter(|_| !declaration.plays.is_empty());
                match node.and_then(|node| node.bind().path_in_tree()) {
                    Some(path) => self.emitter_paths.insert(id, (path.clone(), placement(&path))),
                    None => self.emitter_paths.remove(&id),
                };
                if !declaration.plays.is_empty() {
                    warn_if_no_bus(&declaration.routing.bus, subject);
                }
                return sounds.apply(core, SoundId(core_id), declaration, subject);
            }
            Declared::Sensor(sensor) => return sensors.set(sensor),
        }
        declared.write_to(&mut core.scene, id);
        if needs_shape && core.scene.region(ZoneId(core_id)).is_some_and(Region::is_empty) {
            subject.warn_once("shape", || NO_SHAPE.to_owned());
        }
    }

    fn forget(&mut self, id: InstanceId, world: InstanceId) {
        if let Some(world) = self.worlds.get_mut(&world) {
            remove_from_scene(&mut world.core.scene, id);
            world.sounds.forget(&mut world.core.sounds, SoundId(to_core_id(id)), self.current_scene);
            world.sensors.remove(id);
        }
        self.doors.set(id, None);
        self.doors.watch_leaves(id, &[]);
        self.beds.remove(&id);
        self.areas.remove(id);
        self.carried.let_go(id);
        self.trackers.remove(&id);
        self.emitter_paths.remove(&id);
    }

    /// Whether a node has moved in this tick.
    pub fn is_moving(&self, id: InstanceId) -> bool {
        self.carried.is_moving(id) || self.moving.contains(&id)
    }

    /// Returns false if the portal is not known, and must be read in full.
    pub fn set_door(&mut self, portal: InstanceId, door: Door) -> bool {
        let world = self.records.get(&portal).and_then(|record| self.worlds.get_mut(&record.world));
        world.is_some_and(|world| world.core.scene.set_door(PortalId(to_core_id(portal)), door))
    }

    /// Takes out of a list of changed nodes those that must wait. See [`Backlog`].
    pub fn defer(&mut self, nodes: &mut Vec<InstanceId>, listener: impl FnOnce() -> Vec3) {
        self.backlog.defer(nodes, |id| self.records.contains_key(&id), listener);
    }

    fn is_in(&self, id: InstanceId, world: InstanceId) -> bool {
        self.records.get(&id).is_some_and(|record| record.world == world)
    }

    fn has_moved(&self, id: InstanceId) -> bool {
        self.carried.has_moved(id).unwrap_or_else(|| {
            let now = alive::<Node3D>(Some(id)).map(|node| placement(&node));
            now.zip(self.records.get(&id)).is_some_and(|(now, record)| now.is_finite() && now != record.placement)
        })
    }
}
