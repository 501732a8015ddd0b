//! Follows each portal's door source: by its signal if it has one, and otherwise by polling. Also polls the leaves of
//! portals that have no source.

use std::collections::BTreeMap;

use godot::prelude::*;

use crate::changes;
use crate::convert::alive;
use crate::nodes::{DOOR_SIGNAL, LeafWatch, PortalDoorFollower3D};
use crate::round_robin::RoundRobin;

/// In each tick, the leaves of a quarter of the portals are looked at, within these limits.
const LEAF_POLLS: [usize; 2] = [16, 128];

/// At each solve, this many of the doors that have no signal are polled.
const SOURCE_POLLS: usize = 256;
/// With more doors than this, a noise does not have them all looked at first.
const MOST_DOORS_PER_NOISE: usize = 256;

#[derive(Default)]
pub(super) struct Doors {
    connected: BTreeMap<InstanceId, DoorConnection>,
    /// Portals whose door has no signal.
    polled: BTreeMap<InstanceId, ()>,
    poll_turns: RoundRobin,
    leaves: BTreeMap<InstanceId, LeafWatch>,
    leaf_turns: RoundRobin,
    /// Portals whose leaves had moved when they were last looked at. They do not wait for their turn.
    swinging: Vec<InstanceId>,
}

impl Doors {
    /// The portals whose door may have moved with no signal yet: those whose door source has no signal, and those with
    /// a follower, which signals only once a tick. Those whose leaves have moved are included.
    pub fn unreported_changes(&self) -> impl Iterator<Item = InstanceId> {
        let followers =
            self.connected.values().filter_map(|connection| alive::<PortalDoorFollower3D>(Some(connection.door)));
        let doors: Vec<_> =
            followers.filter(|door| door.clone().bind_mut().take_move()).map(|door| door.instance_id()).collect();
        let moved = self.connected.iter().filter(move |(_, connection)| doors.contains(&connection.door));
        let uncovered = self.leaves.iter().filter(|(_, watch)| watch.has_changed()).map(|(&portal, _)| portal);
        moved.map(|(&portal, _)| portal).chain(self.polled.keys().copied()).chain(uncovered)
    }

    /// Whether [`Self::unreported_changes`] is quick enough for any tick.
    pub fn are_few(&self) -> bool {
        self.connected.len() + self.polled.len() + self.leaves.len() <= MOST_DOORS_PER_NOISE
    }

    /// The portals whose door has no signal, among those whose turn it is.
    pub fn next_to_poll(&mut self) -> Vec<InstanceId> {
        self.poll_turns.next(&self.polled, SOURCE_POLLS)
    }

    /// The portals whose leaves have moved, among those whose turn it is.
    pub fn next_with_moved_leaves(&mut self) -> &[InstanceId] {
        self.swinging.extend(
            self.leaf_turns.next(&self.leaves, self.leaves.len().div_ceil(4).clamp(LEAF_POLLS[0], LEAF_POLLS[1])),
        );
        self.swinging.sort_unstable();
        self.swinging.dedup();
        self.swinging.retain(|portal| self.leaves.get(portal).is_some_and(LeafWatch::has_changed));
        &self.swinging
    }

    pub fn watch_leaves(&mut self, portal: InstanceId, leaves: &[Gd<Node3D>]) {
        match alive(Some(portal)).and_then(|node| LeafWatch::of(&node, leaves)) {
            Some(watch) => self.leaves.insert(portal, watch),
            None => self.leaves.remove(&portal),
        };
    }

    pub fn set(&mut self, portal: InstanceId, door: Option<Gd<Node>>) {
        self.polled.remove(&portal);
        match door.filter(Gd::is_instance_valid) {
            Some(door)
                if self.connected.get(&portal).is_some_and(|connection| connection.door == door.instance_id()) => {}
            Some(door) if door.has_signal(DOOR_SIGNAL) => {
                self.connected.insert(portal, DoorConnection::new(door, portal));
            }
            door => {
                self.connected.remove(&portal);
                self.polled.extend(door.map(|_| (portal, ())));
            }
        }
    }
}

/// A connection to a door source's signal. Dropping it disconnects.
struct DoorConnection {
    door: InstanceId,
    callable: Callable,
}

impl DoorConnection {
    fn new(mut door: Gd<Node>, portal: InstanceId) -> Self {
        let callable = Callable::from_sync_fn("door_changed", move |_| changes::announce_door(portal));
        door.connect(DOOR_SIGNAL, &callable);
        Self { door: door.instance_id(), callable }
    }
}

impl Drop for DoorConnection {
    fn drop(&mut self) {
        if let Some(mut door) = alive::<Node>(Some(self.door)).filter(|door| door.has_signal(DOOR_SIGNAL))
            && door.is_connected(DOOR_SIGNAL, &self.callable)
        {
            door.disconnect(DOOR_SIGNAL, &self.callable);
        }
    }
}
