//! One end of a point sound's route. Sources and listeners are alike here, since sound is reciprocal.

use glam::Vec3;

use crate::scene::{Location, PlacedZone, Scene};
use crate::slots::Slot;
use crate::units::Decibels;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Endpoint {
    pub position: Vec3,
    /// In a doorway, the zone on this side of the portal's plane.
    pub zone: Option<Slot>,
    pub doorway: Option<InDoorway>,
}

/// A place in a doorway.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct InDoorway {
    pub portal: Slot,
    /// How far it is through the door, from -Z to +Z.
    blend: f32,
    /// How much of the door lies between it and its own zone.
    pub depth: f32,
}

impl Endpoint {
    pub fn of(location: &Location, scene: &Scene) -> Self {
        let &Location { position, zone, doorway, sides, blend } = location;
        let Some(portal) = doorway else { return Self { position, zone, doorway: None } };
        let in_front = scene.portals[portal].opening.to_local(position).z > 0.0;
        let threshold = InDoorway { portal, blend, depth: if in_front { 1.0 - blend } else { blend } };
        let passes_sound = scene.portals[portal].portal.door.transmission() > 0.0;
        Self { position, zone: sides[usize::from(in_front)], doorway: passes_sound.then_some(threshold) }
    }

    /// A source on the leaf of a portal, as it sounds on one side: 0 for -Z and 1 for +Z.
    pub fn on_leaf(position: Vec3, portal: Slot, side: usize, zone: Slot) -> Self {
        Self { position, zone: Some(zone), doorway: Some(InDoorway { portal, blend: side as f32, depth: 0.0 }) }
    }

    /// What its zone adds to a source here. In a doorway it moves from one side's to the other's.
    pub fn zone_volume(&self, scene: &Scene) -> Decibels {
        let volume_in = |zone: Slot| {
            let PlacedZone { zone, region, .. } = &scene.zones[zone];
            let fades = !zone.outdoors && zone.entry_fade_meters > 0.0 && zone.base_volume != Decibels::UNITY;
            zone.base_volume.0 * if fades { region.membership(self.position, zone.entry_fade_meters) } else { 1.0 }
        };
        let straddled = self.doorway.and_then(|InDoorway { portal, blend, .. }| {
            let [back, front] = scene.portals[portal].link?.sides.map(volume_in);
            Some(back + (front - back) * blend)
        });
        Decibels(straddled.or_else(|| self.zone.map(volume_in)).unwrap_or(0.0))
    }
}

/// The doors that sound passes between two ends by way of `crossed`, each with the share of it that is passed.
///
/// An end in a doorway is part of the way through that door from either side. So at the plane, where its zone
/// changes, every route costs what it did, and the level moves in dB from one side's to the other's.
pub(super) fn doors_between(
    ends: [&Endpoint; 2],
    crossed: impl Iterator<Item = Slot> + Clone,
) -> impl Iterator<Item = (Slot, f32)> {
    let is_crossed = |portal: Slot| crossed.clone().any(|other| other == portal);
    let stood_in = match ends.map(|end| end.doorway) {
        // A radio that is carried through a door is never behind it.
        [Some(a), Some(b)] if a.portal == b.portal && crossed.clone().all(|other| other == a.portal) => {
            [Some((a.portal, (a.blend - b.blend).abs())), None]
        }
        both => both.map(|threshold| {
            threshold
                .map(|InDoorway { portal, depth, .. }| (portal, if is_crossed(portal) { 1.0 - depth } else { depth }))
        }),
    };
    let passed_whole = crossed.filter(move |&portal| stood_in.iter().flatten().all(|&(other, _)| other != portal));
    passed_whole.map(|portal| (portal, 1.0)).chain(stood_in.into_iter().flatten())
}
