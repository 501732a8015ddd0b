//! Finds the routes between two points: straight, through portals, or through the wall.

use glam::Vec3;
use smallvec::SmallVec;

use super::arrival::Arrival;
use super::cues::{air_cutoff, bend_cutoff, saturate_bends, spreading};
use super::end::{End, doors_between};
use super::line::{Line, Measure};
use super::spans;
use super::ways::{WayIndex, Ways};
use crate::locate::{ActiveSet, by_position};
use crate::scene::{PortalId, Scene, Slot, Zone};
use crate::shade::{Shade, Shades, Span};
use crate::{Decibels, Hertz, Settings};

/// A route this far below the loudest adds nothing that can be heard.
const MASKED: Decibels = Decibels(-15.0);
/// A way is measured to one point of its last portal, so a route along it may be a little louder than it.
const UNDERESTIMATE: Decibels = Decibels(3.0);
/// A straight line through portals may add up to a hair less than its own length, and so have this much more power.
const ROUNDING: f32 = 1.0025;

/// A sound nearer than this has less and less of a side, so that it does not flip as it passes through.
const HEAD_METERS: f32 = 0.2;

/// Everything that routing between points reads.
#[derive(Clone, Copy)]
pub(crate) struct Terrain<'a> {
    pub scene: &'a Scene,
    /// `None` leaves nothing out.
    pub active: Option<&'a ActiveSet>,
    pub settings: &'a Settings,
}

impl Terrain<'_> {
    /// What a route loses to bends that add up to `sum`.
    pub(super) fn scale_bends(&self, sum: Decibels) -> Decibels {
        Decibels(saturate_bends(sum).0 * self.settings.diffraction_strength)
    }
}

/// The end that stays the same from one question to the next, and so is searched from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shared {
    /// One sound, and many ears.
    Source,
    /// One ear, and many sounds.
    Listener,
}

impl Shared {
    /// Puts this end first, of a source and a listener. Doing so again puts them back.
    pub(crate) fn first<T>(self, [source, listener]: [T; 2]) -> [T; 2] {
        if self == Self::Source { [source, listener] } else { [listener, source] }
    }
}

/// The portals of a route.
pub type Portals = SmallVec<[PortalId; 4]>;

/// Names a route for as long as it passes the same portals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RouteKey(u64);

/// One way from a source to a listener.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    /// Its gain holds every loss but that of distance, which each kind of sound takes in its own way.
    pub arrival: Arrival,
    /// That of distance, as in nature.
    spreading: Decibels,
    /// The part of that gain which its bends took.
    pub bends: Decibels,
    /// The unit vector along which it leaves the source.
    pub departure: Vec3,
    pub key: RouteKey,
    /// It is the straight line between two zones.
    pub is_through_wall: bool,
    /// What colliders have done to `arrival`.
    pub shade: Shade,
    way: Option<WayIndex>,
}

impl Route {
    /// One that passes no portal.
    pub fn straight(arrival: Arrival, departure: Vec3) -> Self {
        let (bends, key, shade) = (Decibels::UNITY, RouteKey(0), Shade::CLEAR);
        Self {
            arrival,
            spreading: spreading(arrival.length),
            bends,
            departure,
            key,
            is_through_wall: false,
            shade,
            way: None,
        }
    }

    /// Relative to the same sound at 1 m in the open.
    pub fn level(&self) -> Decibels {
        self.arrival.gain + self.spreading
    }

    /// The metres that the sound travels. A way round costs level by its occlusion, and not again by its length.
    pub fn distance(&self) -> f32 {
        self.arrival.length + self.shade.gate.map_or(0.0, |gate| gate.extra_path)
    }
}

/// How far down a search looks.
#[derive(Clone, Copy)]
pub(crate) struct Floors {
    /// With no route above this, there is none.
    pub loudest: Decibels,
    /// Further routes below this are not looked for, unless they may be the loudest.
    pub others: Decibels,
}

/// A source and a listener, and which of them is searched from.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub source: &'a End,
    pub listener: &'a End,
    pub shared: Shared,
}

impl Pair<'_> {
    /// The root of the search, then the far end.
    pub fn outwards(&self) -> [&End; 2] {
        self.shared.first([self.source, self.listener])
    }
}

/// No route has more power than a straight line in the open, unless a zone amplifies.
pub(crate) fn most_power(scene: &Scene, Pair { source, listener, .. }: Pair) -> f32 {
    let squared_meters = source.position.distance_squared(listener.position);
    if scene.amplifying_zones == 0 { ROUNDING / squared_meters.max(1.0) } else { f32::INFINITY }
}

/// What the walls between two zones let through, if they let anything.
pub(super) fn wall_between(scene: &Scene, zones: [Slot; 2]) -> Option<(Decibels, Hertz)> {
    let thin = zones.into_iter().map(|zone| &scene.zones[zone].zone).filter(|zone| zone.wall_transmission > 0.0);
    let walls = thin.map(|zone| (Decibels::from_amplitude(zone.wall_transmission), zone.wall_cutoff));
    walls.reduce(|a, b| (a.0.min(b.0), a.1.min(b.1)))
}

#[derive(Default)]
pub(crate) struct PointRoutes {
    ways: Ways,
    /// The scene's structure when the search began. Its slots mean nothing under another.
    structure: Option<u64>,
    pub(super) line: Line,
    /// The way that the line was last laid along for this question.
    laid: Option<Option<WayIndex>>,
    found: Vec<Route>,
    pub searches: usize,
}

impl PointRoutes {
    /// Has the next question search again.
    pub fn outdate(&mut self) {
        self.structure = None;
    }

    /// The end that the last search began from.
    pub fn root(&self) -> Option<&End> {
        self.ways.root()
    }

    /// Whether, since this revision, a door has taken a step on one of the last search's loudest `ways`, or has
    /// slammed open or shut on any.
    pub fn has_door_stepped(&self, scene: &Scene, revision: u64, ways: usize) -> bool {
        let mut zones = self.ways.zones(scene).map(|zone| &scene.zones[zone]).enumerate();
        self.structure == Some(scene.structure)
            && zones.any(|(rank, zone)| zone.door_slammed > revision || (rank < ways && zone.door_stepped > revision))
    }

    /// How many ways the last search has found.
    pub fn way_count(&self) -> usize {
        self.ways.len()
    }

    /// Asks questions for which the search may take only so many steps, and counts those off. `None` if they were
    /// too few.
    pub fn within<T>(&mut self, steps: &mut Option<usize>, ask: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.ways.allowance, self.ways.was_cut_short) = (*steps, false);
        let answer = ask(self);
        *steps = self.ways.allowance.take();
        (!self.ways.was_cut_short).then_some(answer)
    }

    /// The routes that matter, if the loudest reaches its floor. The last search serves if it began in the same
    /// zone: it only proposes portals, and every route is measured between the ends as they are now.
    pub fn find(&mut self, terrain: &Terrain, pair: Pair, routed: bool, floor: Floors) -> &[Route] {
        self.prepare(terrain);
        if most_power(terrain.scene, pair) < floor.loudest.power() {
            return &[];
        }
        match [pair.source.zone, pair.listener.zone] {
            _ if !routed || !terrain.settings.enabled => {
                let [source, listener] =
                    [pair.source, pair.listener].map(|end| End { zone: None, doorway: None, ..*end });
                self.add(terrain, Pair { source: &source, listener: &listener, ..pair }, None);
            }
            [Some(source), Some(listener)] if source != listener => {
                self.add_through_portals(terrain, pair, floor);
                self.add_through_wall(terrain, pair, [source, listener]);
            }
            [None, _] | [_, None] if terrain.settings.silence_outside_graph => {}
            [None, _] | [_, None] => return self.find(terrain, pair, false, floor),
            _ => self.add(terrain, pair, None),
        }
        let loudest = self.loudest();
        self.found.retain(|route| loudest >= floor.loudest && route.level() > loudest + MASKED);
        self.sort()
    }

    /// Takes from the routes that the last question found what rays have found along them.
    pub fn shade(&mut self, shades: &Shades, listener: Vec3) -> &[Route] {
        for route in &mut self.found {
            route.shade = shades.of(route);
            route.shade.apply(&mut route.arrival, listener);
        }
        self.sort()
    }

    /// Visits the straight parts of a route that the last question found, from the source.
    pub fn for_each_span(&mut self, scene: &Scene, pair: Pair, route: &Route, visit: impl FnMut(Option<Span>)) {
        if self.laid != Some(route.way) {
            self.retrace(scene, None, pair, route);
        }
        spans::for_each(scene, &self.line, pair, route.arrival.length, visit);
    }

    /// Lays the line along a route that the last question found, from a root in `zone`.
    pub(super) fn retrace(&mut self, scene: &Scene, zone: Option<Slot>, pair: Pair, route: &Route) -> Measure {
        self.lay(scene, zone, pair, route.way)
    }

    fn lay(&mut self, scene: &Scene, zone: Option<Slot>, pair: Pair, way: Option<WayIndex>) -> Measure {
        self.laid = Some(way);
        self.line.thread(self.ways.backwards(way));
        self.line.measure(scene, zone, pair.outwards().map(|end| end.position))
    }

    fn sort(&mut self) -> &[Route] {
        self.found.sort_unstable_by(|a, b| {
            (b.level().0.total_cmp(&a.level().0))
                .then_with(|| by_position(a.arrival.direction, b.arrival.direction))
                .then(a.way.cmp(&b.way))
        });
        &self.found
    }

    /// What the last question found, loudest first.
    pub fn found(&self) -> &[Route] {
        &self.found
    }

    /// The portals of a route that the last question found, from the source.
    pub fn portals(&self, scene: &Scene, route: &Route, shared: Shared) -> Portals {
        let mut ids: Portals = self.ways.backwards(route.way).map(|step| scene.portals.id(step.portal())).collect();
        if shared == Shared::Source {
            ids.reverse();
        }
        ids
    }

    fn prepare(&mut self, terrain: &Terrain) {
        self.found.clear();
        if self.structure.replace(terrain.scene.structure) != Some(terrain.scene.structure) {
            self.ways.clear(terrain);
            self.line.reserve(terrain.scene.zones.len());
            self.found.reserve(self.ways.capacity() + 1);
        }
    }

    fn loudest(&self) -> Decibels {
        self.found.iter().map(Route::level).fold(Decibels::SILENT, Decibels::max)
    }

    fn add_through_portals(&mut self, terrain: &Terrain, pair: Pair, floor: Floors) {
        let [root, far] = pair.outwards();
        if self.ways.root().is_none_or(|searched| searched.zone != root.zone) {
            self.ways.start(terrain, root);
            self.searches += 1;
        }
        let Some(zone) = far.zone else { return };
        // The search has charged in full for a door that the far end is only partly through.
        let overcharge = far.doorway.map_or(Decibels::UNITY, |threshold| terrain.scene.portals[threshold.portal].gain);
        let may_reach = |ways: &Ways, way: WayIndex, level: Decibels| {
            level <= Decibels::SILENT || ways.level_at(terrain, way, far.position) >= level - UNDERESTIMATE + overcharge
        };
        let (mut way, mut loudest, mut least) = (None, Decibels::SILENT, floor.loudest);
        while let Some(next) = self.ways.next_into(terrain, zone, way, least - UNDERESTIMATE + overcharge) {
            way = Some(next);
            if !may_reach(&self.ways, next, (loudest + MASKED).max(floor.others.min(least))) {
                continue;
            }
            self.add(terrain, pair, way);
            loudest = self.found.last().map_or(loudest, |route| route.level().max(loudest));
            least = if loudest >= floor.loudest { (loudest + MASKED).max(floor.others.min(loudest)) } else { least };
        }
        // Which routes there are must not depend on when the loudest was found.
        self.found.retain(|route| {
            route.level() == loudest || route.way.is_some_and(|way| may_reach(&self.ways, way, loudest + MASKED))
        });
    }

    fn add_through_wall(&mut self, terrain: &Terrain, pair: Pair, zones: [Slot; 2]) {
        let walls = zones.map(|zone| &terrain.scene.zones[zone].zone);
        let Some((gain, cutoff)) = wall_between(terrain.scene, zones) else { return };
        let is_open = |route: &Route| route.bends == Decibels::UNITY && route.arrival.gain >= gain;
        let is_culled = |&zone: &Slot| terrain.active.is_some_and(|active| !active.zones.contains(zone));
        if self.found.iter().any(is_open) || zones.iter().any(is_culled) {
            return;
        }
        let mut route = Route { is_through_wall: true, ..self.measure(terrain, pair, None) };
        // Half of the line is taken to lie in each zone, where the measure had all of it in the root's.
        let muffling = |zone: &Zone| Decibels(-zone.muffling_db_per_meter * route.arrival.length / 2.0);
        let [near, far] = if pair.shared == Shared::Source { walls } else { [walls[1], walls[0]] };
        route.arrival.gain = route.arrival.gain + gain + muffling(far) - muffling(near);
        route.arrival.cutoff = route.arrival.cutoff.min(cutoff);
        self.keep(route);
    }

    fn add(&mut self, terrain: &Terrain, pair: Pair, way: Option<WayIndex>) {
        let route = self.measure(terrain, pair, way);
        self.keep(route);
    }

    /// Negative muffling can at most undo the loss to distance.
    fn keep(&mut self, mut route: Route) {
        route.arrival.gain = route.arrival.gain.min(Decibels::UNITY - route.spreading);
        self.found.push(route);
    }

    fn measure(&mut self, terrain: &Terrain, pair: Pair, way: Option<WayIndex>) -> Route {
        let (scene, ends) = (terrain.scene, pair.outwards());
        let line = self.lay(scene, ends[0].zone, pair, way);
        let bends = terrain.scale_bends(line.bends);
        let mut gain = bends + line.muffling;
        let mut cutoff = bend_cutoff(bends).min(air_cutoff(line.length * terrain.settings.air_absorption));
        for (portal, share) in doors_between(ends, self.line.portals()) {
            let door = &scene.portals[portal];
            if share > 0.0 {
                gain = gain + Decibels(door.gain.0 * share);
                cutoff = cutoff.min(Hertz::OPEN.lerp(door.cutoff, share));
            }
        }
        let [at_root, at_far_end] = self.line.headings(scene, ends.map(|end| end.position));
        let (departure, direction, opening) = match pair.shared {
            Shared::Source => (at_root, at_far_end, self.line.portals().last()),
            Shared::Listener => (at_far_end, at_root, self.line.portals().next()),
        };
        let opening = opening.map(|portal| scene.portals.id(portal));
        let spread = (1.0 - line.length / HEAD_METERS).max(0.0);
        let arrival = Arrival { opening, direction, spread, length: line.length, gain, cutoff, path: (0, 0) };
        let key = RouteKey(crate::hash::of(self.line.portals().map(|portal| portal as u64)));
        Route { bends, key, way, ..Route::straight(arrival, departure) }
    }
}
