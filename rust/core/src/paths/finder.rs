//! Finds the routes between two points: straight, through portals, or through the wall.

use std::hash::Hasher;

use glam::Vec3;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::arrival::Arrival;
use super::bends_and_air::{air_cutoff, bend_cutoff, saturate_bends};
use super::endpoint::{Endpoint, doors_between};
use super::occlusion::Occlusion;
use super::portal_search::{ChainIndex, PortalSearch};
use super::segments;
use super::segments::Segment;
use super::taut_line::{LineMeasure, TautLine};
use crate::geometry::by_position;
use crate::scene::{ActiveSet, PortalId, Scene, Zone};
use crate::settings::Settings;
use crate::slots::Slot;
use crate::units::{Decibels, Hertz, spreading};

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
pub enum SearchRoot {
    /// One sound, and many ears.
    Source,
    /// One ear, and many sounds.
    Listener,
}

impl SearchRoot {
    /// Puts this end first, of a source and a listener. Doing so again puts them back.
    pub(crate) fn first<T>(self, [source, listener]: [T; 2]) -> [T; 2] {
        if self == Self::Source { [source, listener] } else { [listener, source] }
    }
}

/// The portals of a route.
pub type Portals = SmallVec<[PortalId; 4]>;

/// Names a route for as long as it passes the same portals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PathKey(u64);

impl PathKey {
    const NONE: Self = Self(0);
}

/// One way from a source to a listener.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    /// Its gain holds every loss but that of distance, which each kind of sound takes in its own way.
    pub arrival: Arrival,
    /// That of distance, as in nature.
    spreading: Decibels,
    /// The part of that gain which its bends took.
    pub bends: Decibels,
    /// The unit vector along which it leaves the source.
    pub departure: Vec3,
    pub key: PathKey,
    /// It is the straight line between two zones.
    pub is_through_wall: bool,
    /// What colliders have done to `arrival`.
    pub occlusion: Occlusion,
    chain: Option<ChainIndex>,
}

impl Path {
    /// One that passes no portal.
    pub fn straight(arrival: Arrival, departure: Vec3) -> Self {
        let (bends, key, occlusion) = (Decibels::UNITY, PathKey::NONE, Occlusion::CLEAR);
        Self {
            arrival,
            spreading: spreading(arrival.length),
            bends,
            departure,
            key,
            is_through_wall: false,
            occlusion,
            chain: None,
        }
    }

    /// Relative to the same sound at 1 m in the open.
    pub fn level(&self) -> Decibels {
        self.arrival.gain + self.spreading
    }

    /// The metres that the sound travels. A way round costs level by its occlusion, and not again by its length.
    pub fn distance(&self) -> f32 {
        self.arrival.length + self.occlusion.diffraction.map_or(0.0, |diffraction| diffraction.extra_path)
    }
}

/// How far down a search looks.
#[derive(Clone, Copy)]
pub(crate) struct SearchFloors {
    /// With no route above this, there is none.
    pub loudest: Decibels,
    /// Further routes below this are not looked for, unless they may be the loudest.
    pub others: Decibels,
}

/// A source and a listener, and which of them is searched from.
#[derive(Clone, Copy)]
pub(crate) struct EndpointPair<'a> {
    pub source: &'a Endpoint,
    pub listener: &'a Endpoint,
    pub search_root: SearchRoot,
}

impl EndpointPair<'_> {
    /// The root of the search, then the far end.
    pub fn outwards(&self) -> [&Endpoint; 2] {
        self.search_root.first([self.source, self.listener])
    }
}

/// No route has more power than a straight line in the open, unless a zone amplifies.
pub(crate) fn most_power(scene: &Scene, EndpointPair { source, listener, .. }: EndpointPair) -> f32 {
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
pub(crate) struct PathFinder {
    search: PortalSearch,
    /// The scene's structure when the search began. Its slots mean nothing under another.
    structure: Option<u64>,
    pub(super) line: TautLine,
    /// The way that the line was last laid along for this question.
    laid: Option<Option<ChainIndex>>,
    found: Vec<Path>,
    pub searches: usize,
}

impl PathFinder {
    /// Has the next question search again.
    pub fn outdate(&mut self) {
        self.structure = None;
    }

    /// The end that the last search began from.
    pub fn root(&self) -> Option<&Endpoint> {
        self.search.root()
    }

    /// Whether, since this revision, a door has taken a step on one of the last search's loudest `ways`, or has
    /// slammed open or shut on any.
    pub fn has_door_stepped(&self, scene: &Scene, revision: u64, chains: usize) -> bool {
        let mut zones = self.search.zones(scene).map(|zone| &scene.zones[zone]).enumerate();
        self.structure == Some(scene.structure)
            && zones.any(|(rank, zone)| zone.door_slammed > revision || (rank < chains && zone.door_stepped > revision))
    }

    /// How many ways the last search has found.
    pub fn chain_count(&self) -> usize {
        self.search.len()
    }

    /// Asks questions for which the search may take only so many steps, and counts those off. `None` if they were
    /// too few.
    pub fn within<T>(&mut self, steps: &mut Option<usize>, ask: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.search.allowance, self.search.was_cut_short) = (*steps, false);
        let answer = ask(self);
        *steps = self.search.allowance.take();
        (!self.search.was_cut_short).then_some(answer)
    }

    /// The routes that matter, if the loudest reaches its floor. The last search serves if it began in the same
    /// zone: it only proposes portals, and every route is measured between the ends as they are now.
    pub fn find(&mut self, terrain: &Terrain, pair: EndpointPair, propagated: bool, floor: SearchFloors) -> &[Path] {
        self.prepare(terrain);
        if most_power(terrain.scene, pair) < floor.loudest.power() {
            return &[];
        }
        match [pair.source.zone, pair.listener.zone] {
            _ if !propagated || !terrain.settings.enabled => {
                let [source, listener] =
                    [pair.source, pair.listener].map(|end| Endpoint { zone: None, doorway: None, ..*end });
                self.add(terrain, EndpointPair { source: &source, listener: &listener, ..pair }, None);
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
        self.found.retain(|path| loudest >= floor.loudest && path.level() > loudest + MASKED);
        self.sort()
    }

    /// Takes from the routes that the last question found what rays have found along them.
    pub fn occlude(&mut self, occlusion_of: impl Fn(&Path) -> Occlusion, listener: Vec3) -> &[Path] {
        for path in &mut self.found {
            path.occlusion = occlusion_of(path);
            path.occlusion.apply(&mut path.arrival, listener);
        }
        self.sort()
    }

    /// Visits the straight parts of a route that the last question found, from the source.
    pub fn for_each_segment(
        &mut self,
        scene: &Scene,
        pair: EndpointPair,
        path: &Path,
        visit: impl FnMut(Option<Segment>),
    ) {
        if self.laid != Some(path.chain) {
            self.retrace(scene, None, pair, path);
        }
        segments::for_each(scene, &self.line, pair, path.arrival.length, visit);
    }

    /// Lays the line along a route that the last question found, from a root in `zone`.
    pub(super) fn retrace(
        &mut self,
        scene: &Scene,
        zone: Option<Slot>,
        pair: EndpointPair,
        path: &Path,
    ) -> LineMeasure {
        self.lay(scene, zone, pair, path.chain)
    }

    fn lay(&mut self, scene: &Scene, zone: Option<Slot>, pair: EndpointPair, chain: Option<ChainIndex>) -> LineMeasure {
        self.laid = Some(chain);
        self.line.thread(self.search.backwards(chain));
        self.line.measure(scene, zone, pair.outwards().map(|end| end.position))
    }

    fn sort(&mut self) -> &[Path] {
        self.found.sort_unstable_by(|a, b| {
            (b.level().0.total_cmp(&a.level().0))
                .then_with(|| by_position(a.arrival.direction, b.arrival.direction))
                .then(a.chain.cmp(&b.chain))
        });
        &self.found
    }

    /// What the last question found, loudest first.
    pub fn found(&self) -> &[Path] {
        &self.found
    }

    /// The portals of a route that the last question found, from the source.
    pub fn portals(&self, scene: &Scene, path: &Path, search_root: SearchRoot) -> Portals {
        let mut ids: Portals = self.search.backwards(path.chain).map(|step| scene.portals.id(step.portal())).collect();
        if search_root == SearchRoot::Source {
            ids.reverse();
        }
        ids
    }

    fn prepare(&mut self, terrain: &Terrain) {
        self.found.clear();
        if self.structure.replace(terrain.scene.structure) != Some(terrain.scene.structure) {
            self.search.clear(terrain);
            self.line.reserve(terrain.scene.zones.len());
            self.found.reserve(self.search.capacity() + 1);
        }
    }

    fn loudest(&self) -> Decibels {
        self.found.iter().map(Path::level).fold(Decibels::SILENT, Decibels::max)
    }

    fn add_through_portals(&mut self, terrain: &Terrain, pair: EndpointPair, floor: SearchFloors) {
        let [root, far] = pair.outwards();
        if self.search.root().is_none_or(|searched| searched.zone != root.zone) {
            self.search.start(terrain, root);
            self.searches += 1;
        }
        let Some(zone) = far.zone else { return };
        // The search has charged in full for a door that the far end is only partly through.
        let overcharge = far.doorway.map_or(Decibels::UNITY, |threshold| terrain.scene.portals[threshold.portal].gain);
        let may_reach = |search: &PortalSearch, chain: ChainIndex, level: Decibels| {
            level <= Decibels::SILENT
                || search.level_at(terrain, chain, far.position) >= level - UNDERESTIMATE + overcharge
        };
        let (mut chain, mut loudest, mut least) = (None, Decibels::SILENT, floor.loudest);
        while let Some(next) = self.search.next_into(terrain, zone, chain, least - UNDERESTIMATE + overcharge) {
            chain = Some(next);
            if !may_reach(&self.search, next, (loudest + MASKED).max(floor.others.min(least))) {
                continue;
            }
            self.add(terrain, pair, chain);
            loudest = self.found.last().map_or(loudest, |path| path.level().max(loudest));
            least = if loudest >= floor.loudest { (loudest + MASKED).max(floor.others.min(loudest)) } else { least };
        }
        // Which routes there are must not depend on when the loudest was found.
        self.found.retain(|path| {
            path.level() == loudest || path.chain.is_some_and(|chain| may_reach(&self.search, chain, loudest + MASKED))
        });
    }

    fn add_through_wall(&mut self, terrain: &Terrain, pair: EndpointPair, zones: [Slot; 2]) {
        let walls = zones.map(|zone| &terrain.scene.zones[zone].zone);
        let Some((gain, cutoff)) = wall_between(terrain.scene, zones) else { return };
        let is_open = |path: &Path| path.bends == Decibels::UNITY && path.arrival.gain >= gain;
        let is_culled = |&zone: &Slot| terrain.active.is_some_and(|active| !active.zones.contains(zone));
        if self.found.iter().any(is_open) || zones.iter().any(is_culled) {
            return;
        }
        let mut path = Path { is_through_wall: true, ..self.measure(terrain, pair, None) };
        // Half of the line is taken to lie in each zone, where the measure had all of it in the root's.
        let muffling = |zone: &Zone| Decibels(-zone.muffling_db_per_meter * path.arrival.length / 2.0);
        let [near, far] = if pair.search_root == SearchRoot::Source { walls } else { [walls[1], walls[0]] };
        path.arrival.gain = path.arrival.gain + gain + muffling(far) - muffling(near);
        path.arrival.cutoff = path.arrival.cutoff.min(cutoff);
        self.keep(path);
    }

    fn add(&mut self, terrain: &Terrain, pair: EndpointPair, chain: Option<ChainIndex>) {
        let path = self.measure(terrain, pair, chain);
        self.keep(path);
    }

    /// Negative muffling can at most undo the loss to distance.
    fn keep(&mut self, mut path: Path) {
        path.arrival.gain = path.arrival.gain.min(Decibels::UNITY - path.spreading);
        self.found.push(path);
    }

    fn measure(&mut self, terrain: &Terrain, pair: EndpointPair, chain: Option<ChainIndex>) -> Path {
        let (scene, ends) = (terrain.scene, pair.outwards());
        let line = self.lay(scene, ends[0].zone, pair, chain);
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
        let (departure, direction, opening) = match pair.search_root {
            SearchRoot::Source => (at_root, at_far_end, self.line.portals().last()),
            SearchRoot::Listener => (at_far_end, at_root, self.line.portals().next()),
        };
        let opening = opening.map(|portal| scene.portals.id(portal));
        let spread = (1.0 - line.length / HEAD_METERS).max(0.0);
        let arrival = Arrival { opening, direction, spread, length: line.length, gain, cutoff, portals: (0, 0) };
        // The seed keeps a path with no portals apart from `PathKey::NONE`.
        let mut hasher = FxHasher::with_seed(1);
        self.line.portals().for_each(|portal| hasher.write_usize(portal));
        let key = PathKey(hasher.finish());
        Path { bends, key, chain, ..Path::straight(arrival, departure) }
    }
}
