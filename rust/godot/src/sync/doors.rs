//! Follows each portal's door source: by its signal if it has one, and otherwise by polling.

use std::collections::{BTreeMap, BTreeSet};

use godot::prelude::*;

use crate::changes;
use crate::convert::alive;
use crate::nodes::{DOOR_SIGNAL, PortalDoorFollower3D};

#[derive(Default)]
pub(super) struct Doors {
    connected: BTreeMap<InstanceId, DoorConnection>,
    /// Portals whose door has no signal.
    pub polled: BTreeSet<InstanceId>,
}

impl Doors {
    /// The portals whose door may have moved with no signal yet: those whose door source has no signal, and those with
    /// a follower, which signals only once a tick.
    pub fn unreported_changes(&self) -> impl Iterator<Item = InstanceId> {
        let followers =
            self.connected.values().filter_map(|connection| alive::<PortalDoorFollower3D>(Some(connection.door)));
        let doors: Vec<_> =
            followers.filter(|door| door.clone().bind_mut().take_move()).map(|door| door.instance_id()).collect();
        let moved = self.connected.iter().filter(move |(_, connection)| doors.contains(&connection.door));
        moved.map(|(&portal, _)| portal).chain(self.polled.iter().copied())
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
                self.polled.extend(door.map(|_| portal));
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
