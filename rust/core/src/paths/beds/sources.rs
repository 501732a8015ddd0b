//! Finds the rooms through which a bed can get out of doors. Only their openings are worth a leg across the outdoors,
//! which would otherwise join every pair of windows in a town.

use crate::paths::crossing::Crossing;
use crate::scene::World;
use crate::slots::Slot;

#[derive(Default)]
pub(super) struct BedSources {
    /// The rooms that a bed reaches without going outdoors.
    pub rooms: Vec<Slot>,
    is_reached: Vec<bool>,
    /// The crossings from those into the outdoors.
    pub outlets: Vec<Crossing>,
}

impl BedSources {
    /// Floods outwards from the beds' own zones.
    pub fn find(&mut self, &World { scene, active, .. }: &World, homes: impl Iterator<Item = Slot>) {
        self.rooms.drain(..).for_each(|room| self.is_reached[room] = false);
        self.rooms.reserve(scene.zones.slot_count());
        self.is_reached.resize(scene.zones.slot_count(), false);
        self.outlets.clear();
        self.outlets.reserve(scene.portals.len());
        let Some(outdoors) = scene.outdoors() else { return };
        homes.filter(|&home| home != outdoors).for_each(|home| self.reach(home));
        let mut next = 0;
        while let Some(&room) = self.rooms.get(next) {
            next += 1;
            for exit in Crossing::all_into(scene, active, room).map(Crossing::reversed) {
                match exit.destination(scene).filter(|&beyond| beyond != outdoors) {
                    Some(beyond) => self.reach(beyond),
                    None => self.outlets.push(exit),
                }
            }
        }
    }

    fn reach(&mut self, room: Slot) {
        if !std::mem::replace(&mut self.is_reached[room], true) {
            self.rooms.push(room);
        }
    }
}
