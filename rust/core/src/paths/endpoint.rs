//! The endpoints of a point sound's path. Sources and listeners are alike here, because sound is reciprocal.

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

/// Where an endpoint is within a doorway.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct InDoorway {
    pub portal: Slot,
    /// How far it is through the doorway, from 0 on the -Z side to 1 on the +Z side.
    blend: f32,
    /// The share of the door that lies between the endpoint and its own zone.
    pub depth: f32,
}

impl Endpoint {
    pub fn of(location: &Location, scene: &Scene) -> Self {
        let &Location { position, zone, doorway, sides, blend } = location;
        let Some(portal) = doorway else { return Self { position, zone, doorway: None } };
        let in_front = scene.portals[portal].opening.to_local(position).z > 0.0;
        let in_doorway = InDoorway { portal, blend, depth: if in_front { 1.0 - blend } else { blend } };
        let passes_sound = scene.portals[portal].portal.door.transmission() > 0.0;
        Self { position, zone: sides[usize::from(in_front)], doorway: passes_sound.then_some(in_doorway) }
    }

    /// The endpoint of a source at a point, which may lie on a floor or a wall.
    pub fn at(scene: &Scene, point: Vec3) -> Self {
        Self::of(&Location::find_resting(scene, point), scene)
    }

    /// A source on the leaf of a portal, as it sounds on one side: 0 for -Z and 1 for +Z.
    pub fn on_leaf(position: Vec3, portal: Slot, side: usize, zone: Slot) -> Self {
        Self { position, zone: Some(zone), doorway: Some(InDoorway { portal, blend: side as f32, depth: 0.0 }) }
    }

    /// The volume that the zone adds to a source here. In a doorway it is blended between the two sides.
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
        let beneath = straddled.or_else(|| self.zone.map(volume_in)).unwrap_or(0.0);
        let overlay = scene.overlay_at(self.position).map(|slot| &scene.zones[slot]);
        let blended = |placed: &PlacedZone| {
            beneath + (placed.zone.base_volume.0 - beneath) * placed.overlay_membership(self.position)
        };
        Decibels(overlay.filter(|placed| placed.zone.base_volume.0 != beneath).map_or(beneath, blended))
    }
}

/// The doors between two endpoints, for a path that crosses the portals `crossed`, each with the share of its loss that
/// applies.
///
/// An endpoint in a doorway is partly through that door from either side. So nothing jumps at the portal's plane, where
/// its zone changes, and the level moves smoothly in dB from one side's to the other's.
pub(super) fn doors_between(
    endpoints: [&Endpoint; 2],
    crossed: impl Iterator<Item = Slot> + Clone,
) -> impl Iterator<Item = (Slot, f32)> {
    let is_crossed = |portal: Slot| crossed.clone().any(|other| other == portal);
    let stood_in = match endpoints.map(|endpoint| endpoint.doorway) {
        // When both are in one doorway, only the part between them counts. So a radio that is carried through a door is
        // never behind it.
        [Some(a), Some(b)] if a.portal == b.portal && crossed.clone().all(|other| other == a.portal) => {
            [Some((a.portal, (a.blend - b.blend).abs())), None]
        }
        both => both.map(|doorway| {
            doorway
                .map(|InDoorway { portal, depth, .. }| (portal, if is_crossed(portal) { 1.0 - depth } else { depth }))
        }),
    };
    let passed_whole = crossed.filter(move |&portal| stood_in.iter().flatten().all(|&(other, _)| other != portal));
    passed_whole.map(|portal| (portal, 1.0)).chain(stood_in.into_iter().flatten())
}

/// The endpoint that the portal search starts from. Choose the one that stays the same over many solves, so that they
/// share the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchRoot {
    /// For one sound and many listeners.
    Source,
    /// For one listener and many sounds.
    Listener,
}

impl SearchRoot {
    /// Reorders a source and a listener so that the root comes first. Doing it twice restores the order.
    pub(crate) fn first<T>(self, [source, listener]: [T; 2]) -> [T; 2] {
        if self == Self::Source { [source, listener] } else { [listener, source] }
    }
}

/// A source and a listener, and which of them is searched from.
#[derive(Clone, Copy)]
pub(crate) struct EndpointPair<'a> {
    pub source: &'a Endpoint,
    pub listener: &'a Endpoint,
    pub search_root: SearchRoot,
}

impl<'a> EndpointPair<'a> {
    /// The root of the search, and then the far endpoint.
    pub fn outwards(&self) -> [&'a Endpoint; 2] {
        self.search_root.first([self.source, self.listener])
    }

    /// The straight line from the source to the listener.
    pub fn line(&self) -> [Vec3; 2] {
        [self.source.position, self.listener.position]
    }

    /// Whether both are in zones, and not in the same one, so that sound must cross a portal or a wall.
    pub fn are_in_different_zones(&self) -> bool {
        self.source.zone.zip(self.listener.zone).is_some_and(|(source, listener)| source != listener)
    }
}
