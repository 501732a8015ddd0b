//! Builds the model that a game would have of a plan, with every door open and walls that let nothing through.

use propagation_core::Propagator;
use propagation_core::scene::{Door, Portal, PortalId, Zone, ZoneId};

use crate::grid::OUTDOORS;
use crate::plan::{Opening, Plan, Room};

impl Plan {
    /// The outdoors has the id 0, and the rooms follow it. A portal's id is the index of its opening.
    pub fn model(&self) -> Propagator {
        of(&self.rooms, &self.openings)
    }
}

/// A zone's id is its label.
pub(crate) fn of(rooms: &[Room], openings: &[Opening]) -> Propagator {
    let mut core = Propagator::default();
    core.scene.set_zone(ZoneId(OUTDOORS.into()), Zone { outdoors: true, ..Zone::default() });
    for (id, room) in (1..).zip(rooms) {
        core.scene
            .set_zone(ZoneId(id), Zone { transform: room.transform, shapes: room.shapes.clone(), ..Zone::default() });
    }
    (0..).zip(openings).for_each(|(id, opening)| core.scene.set_portal(PortalId(id), portal(opening)));
    core
}

/// The outdoor side is left for the model to find, as it is in a baked scene.
pub(crate) fn portal(opening: &Opening) -> Portal {
    Portal {
        name: String::new(),
        transform: opening.portal_transform(),
        zones: opening.rooms.map(|room| Some(ZoneId(room? as u64 + 1))),
        door: Door::default(),
        activation_radius: None,
    }
}
