//! A crossing is a portal taken in one direction. Crossings are the nodes of both searches.

use crate::scene::{ActiveSet, Scene};
use crate::slots::Slot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Crossing(u32);

impl Crossing {
    /// Every crossing into a zone that is active and lets any sound through.
    pub fn all_into(scene: &Scene, active: Option<&ActiveSet>, zone: Slot) -> impl Iterator<Item = Self> {
        scene.graph.edges(scene.zones[zone].node).filter_map(move |edge| {
            let slot = *edge.weight();
            let placed = &scene.portals[slot];
            let into_front = placed.link?.sides[1] == zone;
            (active.is_none_or(|active| active.portals.contains(slot)) && placed.portal.door.transmission() > 0.0)
                .then_some(Self(2 * slot as u32 + u32::from(into_front)))
        })
    }

    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    /// A dense index, below twice the number of portal slots.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn portal(self) -> Slot {
        self.index() / 2
    }

    pub fn reversed(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// +1 if sound travels along the portal's Z axis, and -1 if against it.
    pub fn heading(self) -> f32 {
        if self.0 & 1 == 1 { 1.0 } else { -1.0 }
    }

    /// The zone that sound enters.
    pub fn destination(self, scene: &Scene) -> Option<Slot> {
        self.reversed().origin(scene)
    }

    /// The zone that sound leaves.
    pub fn origin(self, scene: &Scene) -> Option<Slot> {
        scene.portals[self.portal()].link.map(|link| link.sides[self.reversed().index() & 1])
    }
}
