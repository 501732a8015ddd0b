//! The rooms that surround a point: its own, and each that it sees through an opening.
//!
//! A source sends its power into them in these shares, and a listener hears them in the same. In a doorway each side
//! has half, so nothing jumps there.

use crate::paths::{Crossing, Endpoint, OpeningView};
use crate::scene::{PlacedZone, Scene};
use crate::slots::Slot;

/// One room's share of all directions.
#[derive(Clone, Copy)]
pub(super) struct RoomShare {
    pub zone: Slot,
    pub share: f32,
    /// What `share` would be if the door to that room let everything through.
    pub when_open: f32,
    /// The crossing from that room. `None` for the point's own room.
    pub by: Option<Crossing>,
}

/// Visits the room beyond each of `entrances`, and then the endpoint's own zone.
pub(super) fn for_each(
    scene: &Scene,
    endpoint: &Endpoint,
    entrances: impl Iterator<Item = Crossing>,
    mut visit: impl FnMut(RoomShare),
) {
    let Some(zone) = endpoint.zone else { return };
    let mut elsewhere = 0.0;
    for crossing in entrances {
        let placed = &scene.portals[crossing.portal()];
        let in_doorway = endpoint.doorway.is_some_and(|doorway| doorway.portal == crossing.portal());
        let view = OpeningView::of(&placed.opening, crossing, endpoint.position, in_doorway);
        let when_open = 0.5 * view.coverage();
        let share = when_open * placed.portal.door.transmission().powi(2);
        if let Some(zone) = crossing.origin(scene) {
            elsewhere += f64::from(share);
            visit(RoomShare { zone, share, when_open, by: Some(crossing) });
        }
    }
    let PlacedZone { zone: own, region, .. } = &scene.zones[zone];
    let fades = own.entry_fade_meters > 0.0 && !own.outdoors;
    let membership = if fades { region.membership(endpoint.position, own.entry_fade_meters) } else { 1.0 };
    // An entry fade starts from what is heard just outside the opening, and not from nothing.
    let (elsewhere, rest) = (elsewhere as f32, (1.0 - elsewhere as f32).max(0.0));
    let share = (rest * membership * membership).max(rest.min(elsewhere));
    visit(RoomShare { zone, share, when_open: share, by: None });
}
