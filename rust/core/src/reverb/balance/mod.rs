//! The energy balance: how much of each room's reverb reaches one point.
//!
//! In the steady state, what enters a room equals what its walls and openings drain. The equations are symmetric, so
//! one solve outwards from the listener serves every source. It passes each room's surplus on to its neighbours, in
//! rounds, until too little is left to matter.

mod rooms;

use std::f32::consts::TAU;
use std::ops::Range;

use arrayvec::ArrayVec;
use glam::{DVec3, Vec3};

use super::room::Room;
use super::shares;
use super::shares::RoomShare;
use crate::geometry::by_position;
use crate::paths::{Arrival, Crossing, Endpoint, OpeningView};
use crate::scene::{Scene, World};
use crate::slots::Slot;
use crate::units::{Decibels, Hertz};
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
    /// The crossing from the neighbour into the room that has this edge.
    crossing: Crossing,
    pub neighbour: Slot,
    /// Its area, times its transmission squared.
    pub area: f32,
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
pub(super) struct RoomCell {
    /// The room, cached with the scene's revision. It is stale when one of its doors moves or the layout changes.
    room: Option<(Room, u64)>,
    /// Its open edges in [`EnergyBalance::edges`]. Space for all of its portals is reserved from the start of this
    /// range.
    pub edges: Range<usize>,
    is_reached: bool,
    /// The power that the root hears of this room's reverb, for a sound of 0 dB in it.
    excited: f32,
    /// An upper bound on what the same sound adds through the neighbouring rooms.
    excited_beyond: f32,
    received: Flow,
    surplus: Flow,
    is_queued: bool,
    via: Option<StrongestPath>,
}

impl RoomCell {
    /// The share of its reverb's power that reaches the root.
    pub fn heard(&self) -> f32 {
        self.received.power as f32
    }
}

#[derive(Default)]
pub(crate) struct EnergyBalance {
    pub(super) cells: Vec<RoomCell>,
    pub(super) edges: Vec<Edge>,
    measurements: Vec<Option<Measurement>>,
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
        let Some(home) = root.zone else { return };
        shares::for_each(
            scene,
            root,
            Crossing::all_into(scene, active, home),
            |RoomShare { zone, share, by, .. }| {
                self.reach(world, zone);
                let cutoff = by.map_or(Hertz::OPEN, |by| scene.portals[by.portal()].cutoff);
                // Sound is reciprocal, so the listener's side loses a first reflection just as a source does.
                let power = share * self.room(zone).map_or(0.0, |room| room.reflected);
                let flow = Flow::of(
                    power.into(),
                    by.map_or(DVec3::ZERO, |by| self.focus_of(scene, root, by)),
                    cutoff.0.into(),
                );
                self.deliver(scene, zone, flow, by);
            },
        );
        for _ in 0..MAX_ROUNDS {
            self.round.clear();
            for zone in self.queue.drain(..) {
                let cell = &mut self.cells[zone];
                cell.is_queued = false;
                let precision = if cell.received.power < FAINT.1 { FAINT.0 } else { PRECISION };
                if cell.surplus.power > NEGLIGIBLE.max(precision * cell.received.power) {
                    self.round.push((zone, std::mem::take(&mut cell.surplus)));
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
            let cell = &mut self.cells[zone];
            cell.excited = cell.room.map_or(0.0, |(room, _)| room.response(1.0) * cell.heard());
        }
        for &zone in &self.reached {
            let neighbours = self.edges[self.cells[zone].edges.clone()].iter().map(|edge| &self.cells[edge.neighbour]);
            self.cells[zone].excited_beyond = 0.5 * neighbours.map(|cell| cell.excited).sum::<f32>();
        }
    }

    /// An upper bound on the reverb of a sound of 0 dB at a far endpoint. It assumes that each opening faces the sound
    /// squarely.
    pub(super) fn max_power_from(&self, scene: &Scene, far: &Endpoint) -> Option<f32> {
        let (zone, root) = far.zone.zip(self.root)?;
        let Some(room) = self.room(zone) else { return Some(0.0) };
        let by = |crossing: Crossing| {
            let opening = &scene.portals[crossing.portal()].opening;
            let meters = (far.position.distance(opening.center) - opening.half_size.truncate().length()).max(0.0);
            let beyond = crossing.origin(scene).map_or(0.0, |beyond| self.cells[beyond].excited);
            beyond * 0.5 * (opening.area() / (TAU * meters * meters)).min(1.0)
        };
        let own = if room.is_outdoors {
            room.response(root.position.distance(far.position)) * self.cells[zone].heard()
        } else {
            self.cells[zone].excited
        };
        Some(own + self.entrances_of(scene, zone).map(by).sum::<f32>())
    }

    /// A looser bound, which assumes that each opening is right beside the sound. `None` for the outdoors.
    pub(super) fn max_power_from_room(&self, zone: Slot) -> Option<f32> {
        let cell = self.cells.get(zone).filter(|_| self.room(zone).is_some_and(|room| !room.is_outdoors))?;
        Some(cell.excited + cell.excited_beyond)
    }

    /// The openings by which a sound in a zone excites other rooms.
    fn entrances_of(&self, scene: &Scene, zone: Slot) -> impl Iterator<Item = Crossing> {
        let own = self.edges[self.cells[zone].edges.clone()].iter().map(|edge| edge.crossing);
        let outlets = self.outlets.iter().map(|&(_, outlet)| outlet);
        let is_outdoors = scene.zones[zone].zone.outdoors;
        own.chain(
            outlets.take_while(move |_| is_outdoors).filter(move |outlet| outlet.destination(scene) == Some(zone)),
        )
    }

    fn pass_on(&mut self, world: &World, root: &Endpoint, zone: Slot, flow: Flow) {
        let (scene, cell) = (world.scene, &self.cells[zone]);
        let per_area = flow.power / cell.room.map_or(1.0, |(room, _)| f64::from(room.loss));
        let (onwards, hertz) = (flow.focus * flow.power.recip(), flow.hertz / flow.power);
        for index in cell.edges.clone() {
            let Edge { crossing, neighbour, area, cutoff } = self.edges[index];
            let focus = if Some(zone) == root.zone { self.focus_of(scene, root, crossing) } else { onwards };
            let passed = Flow::of(per_area * f64::from(area), focus, hertz.min(cutoff.0.into()));
            self.reach(world, neighbour);
            self.deliver(scene, neighbour, passed, Some(crossing));
        }
    }

    fn deliver(&mut self, scene: &Scene, zone: Slot, flow: Flow, by: Option<Crossing>) {
        let is_rival = !self.is_for_queries && self.cells[zone].via.is_none_or(|held| flow.power >= held.power);
        let via =
            by.filter(|_| is_rival && self.root.is_some_and(|root| root.zone != Some(zone))).and_then(|crossing| {
                let before = self.cells[crossing.destination(scene)?].via;
                let (from, meters) = before.map_or((self.root?.position, 0.0), |before| (before.point, before.meters));
                let point = scene.portals[crossing.portal()].opening.nearest_point(from);
                Some(StrongestPath { point, meters: meters + from.distance(point), power: flow.power })
            });
        let cell = &mut self.cells[zone];
        let beats = |new: &StrongestPath, held: &StrongestPath| {
            new.power > held.power || by_position(new.point, held.point).is_lt()
        };
        if let Some(via) = via.filter(|new| cell.via.is_none_or(|held| beats(new, &held))) {
            cell.via = Some(via);
        }
        cell.received.add(flow);
        cell.surplus.add(flow);
        if !std::mem::replace(&mut cell.is_queued, true) {
            self.queue.push(zone);
        }
    }

    fn find_outlets(&mut self) {
        for cell in self.reached.iter().map(|&zone| &self.cells[zone]) {
            let leads_out = |edge: &&Edge| {
                let beyond = &self.cells[edge.neighbour];
                beyond.is_reached && beyond.room.is_some_and(|(room, _)| room.is_outdoors)
            };
            for edge in self.edges[cell.edges.clone()].iter().filter(leads_out) {
                let strength = cell.received.power * f64::from(edge.area);
                let place = self.outlets.partition_point(|&(other, _)| other >= strength);
                if place < MAX_OUTLETS {
                    self.outlets.truncate(MAX_OUTLETS - 1);
                    self.outlets.insert(place, (strength, edge.crossing.reversed()));
                }
            }
        }
    }

    pub(super) fn room(&self, zone: Slot) -> Option<&Room> {
        self.cells.get(zone).filter(|cell| cell.is_reached)?.room.as_ref().map(|(room, _)| room)
    }

    /// Visits the rooms round a far endpoint, leaving out those that the solve has not reached.
    pub(super) fn for_each_share(&self, scene: &Scene, far: &Endpoint, mut visit: impl FnMut(&Room, RoomShare)) {
        let Some(zone) = far.zone.filter(|&zone| self.room(zone).is_some()) else { return };
        shares::for_each(scene, far, self.entrances_of(scene, zone), |share| {
            if let Some(room) = self.room(share.zone) {
                visit(room, share);
            }
        });
    }

    /// How a room's reverb arrives at the root, relative to its level in that room.
    pub(super) fn arrival(&self, zone: Slot) -> Option<Arrival> {
        let Flow { power, focus, hertz } = self.cells.get(zone).filter(|cell| cell.received.power > 0.0)?.received;
        let focus = if self.root?.zone == Some(zone) { Vec3::ZERO } else { (focus / power).as_vec3() };
        Some(Arrival {
            direction: focus.normalize_or(Vec3::NEG_Z),
            spread: (1.0 - focus.length()).clamp(0.0, 1.0),
            gain: Decibels::from_power(power as f32).max(Decibels::SILENT),
            cutoff: Hertz((hertz / power) as f32),
            ..Arrival::ALL_ROUND
        })
    }

    /// The approximate distance from an endpoint to the root through the openings, and the point where that path leaves
    /// the endpoint's room.
    pub fn strongest_path_from(&self, far: &Endpoint) -> Option<(f32, Vec3)> {
        let via = self.cells.get(far.zone?)?.via?;
        Some((via.meters + via.point.distance(far.position), via.point))
    }

    /// The direction from the root to an opening. Its length falls from 1 to 0 as the opening fills the view.
    fn focus_of(&self, scene: &Scene, root: &Endpoint, crossing: Crossing) -> DVec3 {
        if self.is_for_queries {
            return DVec3::ZERO;
        }
        let in_doorway = root.doorway.is_some_and(|doorway| doorway.portal == crossing.portal());
        let view = OpeningView::of(&scene.portals[crossing.portal()].opening, crossing, root.position, in_doorway);
        (view.direction() * (1.0 - view.spread())).as_dvec3()
    }
}
