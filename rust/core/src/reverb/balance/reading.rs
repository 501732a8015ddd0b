//! Reads a solved balance for the far endpoint of one sound.

use std::f32::consts::TAU;

use glam::Vec3;

use super::{Edge, EnergyBalance, Flow};
use crate::paths::{Arrival, Crossing, Endpoint};
use crate::reverb::room::Room;
use crate::reverb::shares::{self, RoomShare};
use crate::scene::{PlacedZone, Scene};
use crate::slots::Slot;
use crate::units::Decibels;

/// A tail's focus is the gradient of its level times this many mean free paths, and at most `MOST_FOCUS`. The ray
/// tracer finds a focus of about 0.5 along a corridor.
const FOCUS_PER_GRADIENT: f32 = 2.0;
const MOST_FOCUS: f32 = 0.7;
/// A neighbour starts to ring on for a room when its decay time is the first of these times the room's, and does so
/// fully at the second.
const SLOWER: [f32; 2] = [1.2, 2.0];
/// The most of a room's reverb that is played by that neighbour's instead.
const MOST_RUNG_ON: f32 = 0.75;
/// Less than this share is not worth a reverb, since it would surface only 35 dB down.
const LEAST_RUNG_ON: f32 = 3e-4;

/// What a sound at one point gives one room's reverb.
pub(in crate::reverb) struct LocalResponse {
    /// The power to send into the reverb, for a sound of 0 dB at 1 m that is wholly in the room.
    pub power: f32,
    /// In the root's own room, the direction that the tail comes from. Its length is 0 for all round.
    pub focus: Vec3,
}

impl EnergyBalance {
    /// An upper bound on the reverb of a sound of 0 dB at a far endpoint. It assumes that each opening faces the sound
    /// squarely.
    pub(in crate::reverb) fn max_power_from(&self, scene: &Scene, far: &Endpoint) -> Option<f32> {
        let (zone, root) = far.zone.zip(self.root)?;
        let mut through_walls = 0.0;
        shares::for_each_behind_walls(scene, far, |it| through_walls += it.share * self.entries[it.zone].excited);
        let Some(room) = self.room(zone) else { return Some(through_walls) };
        let by = |crossing: Crossing| {
            let opening = &scene.portals[crossing.portal()].opening;
            let meters = (far.position.distance(opening.center) - opening.half_size.truncate().length()).max(0.0);
            let beyond = crossing.origin(scene).map_or(0.0, |beyond| self.entries[beyond].excited);
            beyond * 0.5 * (opening.area() / (TAU * meters * meters)).min(1.0)
        };
        let own = if room.is_outdoors {
            room.response(root.position.distance(far.position)) * self.entries[zone].heard()
        } else {
            self.entries[zone].excited
        };
        Some(own + through_walls + self.entrances_of(scene, zone).map(by).sum::<f32>())
    }

    /// A looser bound, which assumes that each opening is right beside the sound. `None` for the outdoors.
    pub(in crate::reverb) fn max_power_from_room(&self, zone: Slot) -> Option<f32> {
        let entry = self.entries.get(zone).filter(|_| self.room(zone).is_some_and(|room| !room.is_outdoors))?;
        Some(entry.excited + entry.excited_beyond)
    }

    /// The openings by which a sound in a zone excites other rooms.
    fn entrances_of(&self, scene: &Scene, zone: Slot) -> impl Iterator<Item = Crossing> {
        let own = self.edges[self.entries[zone].edges.clone()].iter().filter_map(|edge| edge.passage.crossing());
        let outlets = self.outlets.iter().map(|&(_, outlet)| outlet);
        let is_outdoors = scene.zones[zone].zone.outdoors;
        own.chain(
            outlets.take_while(move |_| is_outdoors).filter(move |outlet| outlet.destination(scene) == Some(zone)),
        )
    }

    /// Visits the rooms round a far endpoint, leaving out those that the solve has not reached.
    pub(in crate::reverb) fn for_each_share(
        &self,
        scene: &Scene,
        far: &Endpoint,
        mut visit: impl FnMut(&Room, RoomShare),
    ) {
        let is_heard = |&zone: &Slot| self.room(zone).is_some() || scene.zones[zone].zone.outdoors;
        let Some(zone) = far.zone.filter(is_heard) else { return };
        shares::for_each(scene, far, self.entrances_of(scene, zone), |share| {
            if let Some(room) = self.room(share.zone) {
                visit(room, share);
            }
        });
    }

    /// How a room's reverb arrives at the root, relative to its level in that room.
    pub(in crate::reverb) fn arrival(&self, zone: Slot) -> Option<Arrival> {
        let entry = self.entries.get(zone).filter(|entry| entry.received.power > 0.0)?;
        let Flow { power, focus, .. } = entry.received;
        let focus = if self.root?.zone == Some(zone) { Vec3::ZERO } else { (focus / power).as_vec3() };
        Some(Arrival {
            direction: focus.normalize_or(Vec3::NEG_Z),
            spread: (1.0 - focus.length()).clamp(0.0, 1.0),
            gain: Decibels::from_power(power as f32).max(Decibels::SILENT),
            cutoff: entry.cutoff(),
            ..Arrival::ALL_ROUND
        })
    }

    /// The approximate distance from an endpoint to the root through the openings, and the point where that path leaves
    /// the endpoint's room.
    pub fn strongest_path_from(&self, far: &Endpoint) -> Option<(f32, Vec3)> {
        let via = self.entries.get(far.zone?)?.via?;
        Some((via.meters + via.point.distance(far.position), via.point))
    }

    /// The response of one of the rooms round a far endpoint, whose path to the root is `meters` long.
    pub(in crate::reverb) fn response_to(
        &self,
        scene: &Scene,
        far: &Endpoint,
        room: &Room,
        &RoomShare { zone, by, .. }: &RoomShare,
        meters: f32,
    ) -> LocalResponse {
        let (entry, field) = (&self.entries[zone], &self.fields[zone]);
        let PlacedZone { cells, region, proportions, .. } = &scene.zones[zone];
        let root = self.root.map_or(far.position, |root| root.position);
        let offset = far.position - root;
        let early = self.early_power(scene, zone, Some([root, far.position])) / entry.heard();
        let left =
            1.0 - (1.0 - room.left_at(offset.length())) * (entry.direct * room.reflected / entry.heard()).min(1.0);
        if field.is_even() {
            return LocalResponse { power: left * room.local_response(meters, 1.0, early), focus: Vec3::ZERO };
        }
        let blend = cells.blend_at(region, by.map_or(far.position, |by| by.nearest_point(scene, far.position)));
        let gain = field.level_at(&blend) * room.loss / entry.heard();
        let (power, mut focus) = (room.local_response(meters, gain, early), Vec3::ZERO);
        if !self.gradients.is_empty() && self.root.is_some_and(|root| root.zone == Some(zone)) {
            let gradient: Vec3 = blend.iter().map(|&(cell, weight)| weight * self.gradients[cell]).sum();
            let of_late = gradient * (FOCUS_PER_GRADIENT * region.mean_free_path());
            let of_early = offset / (offset.length_squared() + proportions.y * proportions.y).sqrt();
            let late_share = room.local_response(meters, gain, 0.0) / power.max(f32::MIN_POSITIVE);
            focus = of_early.lerp(of_late.clamp_length_max(MOST_FOCUS), late_share).clamp_length_max(MOST_FOCUS);
        }
        LocalResponse { power: left * power, focus }
    }

    /// The livelier neighbour that goes on ringing after a room has died away, and the share of the room's heard reverb
    /// that has passed through it. The root's own room is not one, because other rooms' tails are fed into it anyway.
    pub(in crate::reverb) fn ringing_neighbour(&self, zone: Slot) -> Option<(Slot, f32)> {
        let own = self.room(zone).filter(|_| !self.is_for_queries && self.entries[zone].heard() > 0.0)?;
        let home = self.root?.zone;
        let rung_on = |edge: &Edge| {
            let other = self.room(edge.neighbour).filter(|room| !room.is_outdoors && Some(edge.neighbour) != home)?;
            let slowness = (other.profile.decay / own.profile.decay - SLOWER[0]) / (SLOWER[1] - SLOWER[0]);
            let beyond = Some(&self.entries[edge.neighbour]).filter(|it| slowness > 0.0 && it.heard() > 0.0)?;
            let passed = beyond.heard() / other.loss * self.gain_beyond(edge) * edge.area / self.entries[zone].heard();
            // Sound that a door muffles must not be played by a reverb that is heard unmuffled.
            let tone = (edge.cutoff.0 / beyond.cutoff().0).min(1.0).powi(2);
            let level = (other.profile.level - own.profile.level).power().min(1.0);
            Some((edge.neighbour, (passed * level).min(MOST_RUNG_ON) * slowness.min(1.0) * tone))
        };
        let edges = self.edges[self.entries[zone].edges.clone()].iter();
        edges.filter_map(rung_on).filter(|&(_, share)| share > LEAST_RUNG_ON).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
