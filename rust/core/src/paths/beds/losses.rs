//! Itemises what a bed loses along a path.

use super::leg::Leg;
use super::{BedContext, BedPaths};
use crate::paths::arrival::Arrival;
use crate::paths::crossing::Crossing;
use crate::paths::losses::{Cause, Loss};
use crate::paths::transmission::Transmission;
use crate::scene::BedZone;
use crate::slots::Slot;

impl BedPaths {
    /// What a bed loses along the best path of one of its arrivals.
    pub fn itemise(&self, context: &BedContext, bed: Slot, arrival: &Arrival) -> Vec<Loss> {
        let (scene, placed) = (context.world.scene, &context.world.scene.beds[bed]);
        let room = if let BedZone::Zone(zone) = placed.home.zone { Some(zone) } else { None };
        let home = placed.home.overlay.or(room).map(|zone| scene.zones.id(zone));
        let mut losses = Vec::from_iter(home.map(|home| Loss::of(Cause::SourceZone(home), placed.home.volume)));
        let outside = home.zip(context.overlay_arrival(bed));
        losses.extend(outside.map(|(home, arrival)| Loss::of(Cause::Outside(home, arrival.length), arrival.gain)));
        losses.extend(Loss::of_water(context.immersion(bed)));
        let Some(mut zone) = room else { return losses };
        let portals = self.portals(arrival);
        for (&id, end) in portals.iter().zip(scene.centers_of(portals).skip(1).chain([context.location.position])) {
            let mut exits = Crossing::all_into(scene, None, zone).map(Crossing::reversed);
            let Some(crossing) = exits.find(|exit| scene.portals.id(exit.portal()) == id) else { break };
            zone = crossing.destination(scene).unwrap_or(zone);
            let in_doorway = context.location.doorway == Some(crossing.portal());
            let leg = Leg::new(scene, zone, crossing, end, in_doorway);
            let Transmission { gain, cutoff } = Transmission::of_door(&scene.portals[crossing.portal()], 1.0);
            losses.push(Loss { cause: Cause::Portal(id), gain, cutoff });
            losses
                .push(Loss::of(Cause::Room(scene.zones.id(zone), leg.loss.length), leg.loss.gain(placed.bed.falloff)));
        }
        losses
    }
}
