//! The energy balance: how much of each room's reverb reaches one point.
//!
//! In the steady state, what enters a room equals what its walls and openings drain. The equations are symmetric, so
//! one solve outwards from the listener serves every source. It passes each room's surplus on to its neighbours, in
//! rounds, until too little is left to matter.

mod beam;
mod reading;
mod rooms;

use std::ops::Range;

use arrayvec::ArrayVec;
use glam::{DVec3, Vec3};
use parry3d::bounding_volume::Aabb;

use super::field::Field;
use super::passage::Passage;
use super::room::Room;
use super::shares;
use super::shares::RoomShare;
use crate::geometry::{MOST_CELLS, by_position};
use crate::paths::{Crossing, Endpoint};
use crate::scene::{PlacedZone, Scene, World};
use crate::slots::Slot;
use crate::units::Hertz;
pub(super) use reading::LocalResponse;
use rooms::Measurement;

/// A room passes on its surplus only if that is at least this share of what it has received.
const PRECISION: f64 = 1e-3;
/// The coarser precision for faint rooms, and the received power below which a room counts as faint.
const FAINT: (f64, f64) = (3e-2, 1e-5);
/// A surplus below this power is inaudible from any room, and is never passed on.
const NEGLIGIBLE: f64 = 1e-12;
/// A limit on the rounds. Rooms of bare stone with wide arches need a few hundred.
const MAX_ROUNDS: usize = 500;
/// The most openings through which a sound outdoors can excite a room.
const MAX_OUTLETS: usize = 32;
/// An overlay's reverb fades to nothing at this distance from it.
pub(super) const OVERLAY_RANGE_METERS: f32 = 100.0;

/// Power flowing outwards from the root. `focus` (its direction) and `hertz` (its cutoff) are multiplied by the power,
/// so that flows can be added.
#[derive(Clone, Copy, Default)]
struct Flow {
    power: f64,
    focus: DVec3,
    hertz: f64,
}

impl Flow {
    fn add(&mut self, other: Self) {
        (self.power, self.focus, self.hertz) =
            (self.power + other.power, self.focus + other.focus, self.hertz + other.hertz);
    }

    fn of(power: f64, focus: DVec3, hertz: f64) -> Self {
        Self { power, focus: focus * power, hertz: hertz * power }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The way from the neighbour into the room that has this edge.
    passage: Passage,
    pub neighbour: Slot,
    /// The cell that it is in, in this room and in the neighbour.
    cells: [usize; 2],
    /// Its area, times its transmission squared.
    pub area: f32,
    /// The share of early reflections that pass along it. It is 0 unless the edge is most of both rooms' cross-section.
    beam: f32,
    cutoff: Hertz,
}

/// The chain of openings that brings the most of a room's reverb to the root.
#[derive(Clone, Copy)]
struct StrongestPath {
    /// Where it leaves the room.
    point: Vec3,
    /// The distance from that point to the root.
    meters: f32,
    power: f64,
}

#[derive(Clone, Default)]
pub(super) struct RoomEntry {
    /// The room, cached with the scene's revision. It is stale when one of its doors moves or the layout changes.
    room: Option<(Room, u64)>,
    /// Its open edges in [`EnergyBalance::edges`]. Space for all that it can have is reserved from the start of this
    /// range.
    pub edges: Range<usize>,
    is_reached: bool,
    /// The root's own share of the room.
    direct: f32,
    /// The most power that the root hears of this room's reverb, for a sound of 0 dB in it.
    excited: f32,
    /// An upper bound on what the same sound adds through the neighbouring rooms.
    excited_beyond: f32,
    received: Flow,
    surplus: Flow,
    is_queued: bool,
    via: Option<StrongestPath>,
}

impl RoomEntry {
    /// The share of its reverb's power that reaches the root.
    pub fn heard(&self) -> f32 {
        self.received.power as f32
    }

    /// The low-pass cutoff with which it does, if any of it does.
    pub fn cutoff(&self) -> Hertz {
        Hertz((self.received.hertz / self.received.power) as f32)
    }
}

#[derive(Default)]
pub(crate) struct EnergyBalance {
    pub(super) entries: Vec<RoomEntry>,
    pub(super) edges: Vec<Edge>,
    /// By zone, as `entries` is.
    fields: Vec<Field>,
    measurements: Vec<Option<Measurement>>,
    /// [`Field::gradients_at`] the root, if its room has cells.
    gradients: ArrayVec<Vec3, MOST_CELLS>,
    /// The scene's layout that the cached rooms belong to. `revision` is the scene's at the last solve.
    layout: Option<u64>,
    revision: u64,
    pub(super) reached: Vec<Slot>,
    /// The zones that have a cached room.
    known: Vec<Slot>,
    queue: Vec<Slot>,
    round: Vec<(Slot, Flow)>,
    /// The openings to the outdoors from the rooms that are heard best, strongest first.
    outlets: ArrayVec<(f64, Crossing), MAX_OUTLETS>,
    pub(super) root: Option<Endpoint>,
    /// Whether the solve reached a measured room, which can change even though the scene does not.
    pub has_measured_room: bool,
    /// Whether a room whose colliders have changed may still be measured again in this solve.
    may_measure: bool,
    /// Queries need only levels, not directions, and must have every room measured as it is now.
    pub(super) is_for_queries: bool,
}

impl EnergyBalance {
    /// Solves the balance from `root`. To spread the cost, playback measures at most one stale room again, and only if
    /// `may_measure`.
    pub fn solve(&mut self, world: &World, root: &Endpoint, may_measure: bool) {
        let World { scene, active, .. } = *world;
        self.clear(scene);
        (self.root, self.may_measure) = (Some(*root), may_measure);
        for overlay in scene.overlays_near(Aabb::from_half_extents(root.position, Vec3::splat(OVERLAY_RANGE_METERS))) {
            if active.is_none_or(|active| active.zones.contains(overlay)) {
                self.reach(world, overlay);
            }
        }
        let Some(home) = root.zone else { return };
        shares::for_each(scene, root, Crossing::all_into(scene, active, home), |share| {
            if active.is_none_or(|active| active.zones.contains(share.zone)) {
                self.start(world, root, share);
            }
        });
        for _ in 0..MAX_ROUNDS {
            self.round.clear();
            for zone in self.queue.drain(..) {
                let entry = &mut self.entries[zone];
                entry.is_queued = false;
                let precision = if entry.received.power < FAINT.1 { FAINT.0 } else { PRECISION };
                if entry.surplus.power > NEGLIGIBLE.max(precision * entry.received.power) {
                    self.round.push((zone, std::mem::take(&mut entry.surplus)));
                    self.fields[zone].begin_passing();
                }
            }
            if self.round.is_empty() {
                break;
            }
            for index in 0..self.round.len() {
                let (zone, flow) = self.round[index];
                self.pass_on(world, root, zone, flow);
            }
        }
        self.find_outlets();
        for &zone in &self.reached {
            let heard = self.entries[zone].heard();
            if let Some(room) = self.room(zone).filter(|_| heard > 0.0) {
                let gain = self.fields[zone].highest_level().map_or(1.0, |level| level * room.loss / heard);
                let early = self.early_power(scene, zone, None) / heard;
                self.entries[zone].excited = room.local_response(1.0, gain, early) * heard;
            }
        }
        for &zone in &self.reached {
            let openings =
                self.edges[self.entries[zone].edges.clone()].iter().filter(|it| it.passage.crossing().is_some());
            let neighbours = openings.map(|edge| &self.entries[edge.neighbour]);
            self.entries[zone].excited_beyond = 0.5 * neighbours.map(|entry| entry.excited).sum::<f32>();
        }
    }

    /// Sends the root's share of a room into it.
    fn start(&mut self, world: &World, root: &Endpoint, RoomShare { zone, share, by, cutoff, .. }: RoomShare) {
        let (scene, PlacedZone { cells, region, .. }) = (world.scene, &world.scene.zones[zone]);
        self.reach(world, zone);
        self.entries[zone].direct += share;
        // Sound is reciprocal, so the listener's side loses a first reflection just as a source does.
        let power = share * self.room(zone).map_or(0.0, |room| room.reflected);
        let field = &mut self.fields[zone];
        if !field.is_even() {
            let blend = cells.blend_at(region, by.map_or(root.position, |by| by.nearest_point(scene, root.position)));
            blend.iter().for_each(|&(cell, weight)| field.receive(cell, weight * power));
            if by.is_none() && !self.is_for_queries {
                self.gradients = field.gradients_at(cells, &blend);
            }
        }
        let focus = by.map_or(DVec3::ZERO, |by| self.focus_of(scene, root, by));
        self.deliver(scene, zone, Flow::of(power.into(), focus, cutoff.0.into()), by.zip(root.zone));
    }

    fn pass_on(&mut self, world: &World, root: &Endpoint, zone: Slot, flow: Flow) {
        let (scene, entry) = (world.scene, &self.entries[zone]);
        let per_area = flow.power / entry.room.map_or(1.0, |(room, _)| f64::from(room.loss));
        let (onwards, hertz) = (flow.focus * flow.power.recip(), flow.hertz / flow.power);
        for index in entry.edges.clone() {
            let Edge { passage, neighbour, cells: [here, there], area, cutoff, .. } = self.edges[index];
            let focus = if Some(zone) == root.zone { self.focus_of(scene, root, passage) } else { onwards };
            let power = self.fields[zone].passing(here).map_or(per_area, f64::from) * f64::from(area);
            self.reach(world, neighbour);
            self.fields[neighbour].receive(there, power as f32);
            self.deliver(scene, neighbour, Flow::of(power, focus, hertz.min(cutoff.0.into())), Some((passage, zone)));
        }
    }

    /// Adds a flow to a room. `by` is its passage, and the zone that it comes from.
    fn deliver(&mut self, scene: &Scene, zone: Slot, flow: Flow, by: Option<(Passage, Slot)>) {
        let is_rival = !self.is_for_queries && self.entries[zone].via.is_none_or(|held| flow.power >= held.power);
        let via = by.filter(|_| is_rival && self.root.is_some_and(|root| root.zone != Some(zone))).and_then(
            |(passage, nearer)| {
                let before = self.entries[nearer].via;
                let (from, meters) = before.map_or((self.root?.position, 0.0), |before| (before.point, before.meters));
                let point = passage.nearest_point(scene, from);
                Some(StrongestPath { point, meters: meters + from.distance(point), power: flow.power })
            },
        );
        let entry = &mut self.entries[zone];
        let beats = |new: &StrongestPath, held: &StrongestPath| {
            new.power > held.power || by_position(new.point, held.point).is_lt()
        };
        if let Some(via) = via.filter(|new| entry.via.is_none_or(|held| beats(new, &held))) {
            entry.via = Some(via);
        }
        entry.received.add(flow);
        entry.surplus.add(flow);
        if !std::mem::replace(&mut entry.is_queued, true) {
            self.queue.push(zone);
        }
    }

    fn find_outlets(&mut self) {
        for (zone, entry) in self.reached.iter().map(|&zone| (zone, &self.entries[zone])) {
            let leads_out = |edge: &&Edge| {
                let beyond = &self.entries[edge.neighbour];
                beyond.is_reached && beyond.room.is_some_and(|(room, _)| room.is_outdoors)
            };
            for edge in self.edges[entry.edges.clone()].iter().filter(leads_out) {
                let strength = entry.received.power * f64::from(edge.area * self.gain_in(zone, edge.cells[0]));
                let place = self.outlets.partition_point(|&(other, _)| other >= strength);
                if let Some(crossing) = edge.passage.crossing().filter(|_| place < MAX_OUTLETS) {
                    self.outlets.truncate(MAX_OUTLETS - 1);
                    self.outlets.insert(place, (strength, crossing.reversed()));
                }
            }
        }
    }

    pub(super) fn room(&self, zone: Slot) -> Option<&Room> {
        self.entries.get(zone).filter(|entry| entry.is_reached)?.room.as_ref().map(|(room, _)| room)
    }

    /// The level in one cell of a room, over the level that the room would have as an even field.
    fn gain_in(&self, zone: Slot, cell: usize) -> f32 {
        let (room, level) = (self.room(zone), self.fields[zone].level(cell));
        room.zip(level)
            .map_or(1.0, |(room, level)| level * room.loss / self.entries[zone].heard().max(f32::MIN_POSITIVE))
    }

    /// The same for the place where an edge enters its neighbour.
    pub(super) fn gain_beyond(&self, edge: &Edge) -> f32 {
        self.gain_in(edge.neighbour, edge.cells[1])
    }

    fn focus_of(&self, scene: &Scene, root: &Endpoint, passage: Passage) -> DVec3 {
        if self.is_for_queries { DVec3::ZERO } else { passage.focus_from(scene, root).as_dvec3() }
    }
}
