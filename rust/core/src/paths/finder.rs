//! Finds the routes between two points: straight, through portals, or through the wall.

use glam::Vec3;

use super::arrival::Arrival;
use super::bends_and_air::{air_cutoff, bend_cutoff, scale_bends};
use super::endpoint::{Endpoint, EndpointPair, SearchRoot, doors_between};
use super::occlusion::Occlusion;
use super::path::{Path, PathKey, Portals};
use super::portal_search::{ChainIndex, PortalSearch};
use super::segments;
use super::segments::Segment;
use super::taut_line::{LineMeasure, TautLine};
use super::transmission::Transmission;
use crate::geometry::by_position;
use crate::scene::{Scene, World, Zone};
use crate::slots::Slot;
use crate::units::Decibels;

/// A route this far below the loudest adds nothing that can be heard.
const MASKED: Decibels = Decibels(-15.0);
/// A way is measured to one point of its last portal, so a route along it may be a little louder than it.
const UNDERESTIMATE: Decibels = Decibels(3.0);
/// A straight line through portals may add up to a hair less than its own length, and so have this much more power.
const ROUNDING: f32 = 1.0025;

/// A sound nearer than this has less and less of a side, so that it does not flip as it passes through.
const HEAD_METERS: f32 = 0.2;

/// How far down a search looks.
#[derive(Clone, Copy)]
pub(crate) struct SearchFloors {
    /// With no route above this, there is none.
    pub loudest: Decibels,
    /// Further routes below this are not looked for, unless they may be the loudest.
    pub others: Decibels,
}

impl SearchFloors {
    /// Finds every path that can be heard.
    pub const AUDIBLE: Self = Self { loudest: Decibels::INAUDIBLE, others: Decibels::SILENT };
    /// Finds only the loudest path.
    pub const LOUDEST_ONLY: Self = Self { loudest: Decibels::INAUDIBLE, others: Decibels::UNITY };
}

/// No route has more power than a straight line in the open, unless a zone amplifies.
pub(crate) fn max_dry_power(scene: &Scene, EndpointPair { source, listener, .. }: EndpointPair) -> f32 {
    let squared_meters = source.position.distance_squared(listener.position);
    if scene.amplifying_zones == 0 { ROUNDING / squared_meters.max(1.0) } else { f32::INFINITY }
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
    pub fn invalidate(&mut self) {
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
    pub fn within<T>(&mut self, steps: Option<&mut usize>, ask: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.search.allowance = steps.as_deref().copied();
        let answer = ask(self);
        if let Some((steps, left)) = steps.zip(self.search.allowance.take()) {
            *steps = left;
        }
        (!std::mem::take(&mut self.search.was_cut_short)).then_some(answer)
    }

    /// Whether the step budget of [`Self::within`] has run out, so that the paths found since are incomplete.
    pub fn is_out_of_steps(&self) -> bool {
        self.search.was_cut_short
    }

    /// The routes that matter, if the loudest reaches its floor. The last search serves if it began in the same
    /// zone: it only proposes portals, and every route is measured between the ends as they are now.
    pub fn find(&mut self, world: &World, pair: EndpointPair, propagated: bool, floor: SearchFloors) {
        self.prepare(world);
        if max_dry_power(world.scene, pair) < floor.loudest.power() {
            return;
        }
        match [pair.source.zone, pair.listener.zone] {
            _ if !propagated || !world.settings.enabled => {
                let [source, listener] =
                    [pair.source, pair.listener].map(|endpoint| Endpoint { zone: None, doorway: None, ..*endpoint });
                self.add(world, EndpointPair { source: &source, listener: &listener, ..pair }, None);
            }
            [Some(source), Some(listener)] if source != listener => {
                self.add_through_portals(world, pair, floor);
                self.add_through_wall(world, pair, [source, listener]);
            }
            [None, _] | [_, None] if world.settings.silence_outside_graph => {}
            [None, _] | [_, None] => return self.find(world, pair, false, floor),
            _ => self.add(world, pair, None),
        }
        let loudest = self.loudest();
        self.found.retain(|path| loudest >= floor.loudest && path.level() > loudest + MASKED);
        self.sort();
    }

    /// Takes from the routes that the last question found what rays have found along them.
    pub fn occlude(&mut self, occlusion_of: impl Fn(&Path) -> Occlusion, listener: Vec3) {
        for path in &mut self.found {
            path.occlusion = occlusion_of(path);
            path.occlusion.apply(&mut path.arrival, listener);
        }
        self.sort();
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
        self.line.measure(scene, zone, pair.outwards().map(|endpoint| endpoint.position))
    }

    fn sort(&mut self) {
        self.found.sort_unstable_by(|a, b| {
            (b.level().0.total_cmp(&a.level().0))
                .then_with(|| by_position(a.arrival.direction, b.arrival.direction))
                .then(a.chain.cmp(&b.chain))
        });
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

    fn prepare(&mut self, world: &World) {
        self.found.clear();
        if self.structure.replace(world.scene.structure) != Some(world.scene.structure) {
            self.search.clear(world);
            self.line.reserve(world.scene.zones.len());
            self.found.reserve(self.search.capacity() + 1);
        }
    }

    fn loudest(&self) -> Decibels {
        self.found.iter().map(Path::level).fold(Decibels::SILENT, Decibels::max)
    }

    fn add_through_portals(&mut self, world: &World, pair: EndpointPair, floor: SearchFloors) {
        let [root, far] = pair.outwards();
        if self.search.root().is_none_or(|searched| searched.zone != root.zone) {
            self.search.start(world, root);
            self.searches += 1;
        }
        let Some(zone) = far.zone else { return };
        // The search has charged in full for a door that the far end is only partly through.
        let excess_door_loss = far.doorway.map_or(Decibels::UNITY, |doorway| world.scene.portals[doorway.portal].gain);
        let may_reach = |search: &PortalSearch, chain: ChainIndex, level: Decibels| {
            level <= Decibels::SILENT
                || search.level_at(world, chain, far.position) >= level - UNDERESTIMATE + excess_door_loss
        };
        let (mut chain, mut loudest, mut least) = (None, Decibels::SILENT, floor.loudest);
        while let Some(next) = self.search.next_into(world, zone, chain, least - UNDERESTIMATE + excess_door_loss) {
            chain = Some(next);
            if !may_reach(&self.search, next, (loudest + MASKED).max(floor.others.min(least))) {
                continue;
            }
            self.add(world, pair, chain);
            loudest = self.found.last().map_or(loudest, |path| path.level().max(loudest));
            least = if loudest >= floor.loudest { (loudest + MASKED).max(floor.others.min(loudest)) } else { least };
        }
        // Which routes there are must not depend on when the loudest was found.
        self.found.retain(|path| {
            path.level() == loudest || path.chain.is_some_and(|chain| may_reach(&self.search, chain, loudest + MASKED))
        });
    }

    fn add_through_wall(&mut self, world: &World, pair: EndpointPair, zones: [Slot; 2]) {
        let walls = zones.map(|zone| &world.scene.zones[zone].zone);
        let Some(Transmission { gain, cutoff }) = Transmission::of_wall(world.scene, zones) else { return };
        let is_open = |path: &Path| path.bends == Decibels::UNITY && path.arrival.gain >= gain;
        let is_culled = |&zone: &Slot| world.active.is_some_and(|active| !active.zones.contains(zone));
        if self.found.iter().any(is_open) || zones.iter().any(is_culled) {
            return;
        }
        let mut path = Path { is_through_wall: true, ..self.measure(world, pair, None) };
        // Half of the line is taken to lie in each zone, where the measure had all of it in the root's.
        let muffling = |zone: &Zone| Decibels(-zone.muffling_db_per_meter * path.arrival.length / 2.0);
        let [near, far] = if pair.search_root == SearchRoot::Source { walls } else { [walls[1], walls[0]] };
        path.arrival.gain = path.arrival.gain + gain + muffling(far) - muffling(near);
        path.arrival.cutoff = path.arrival.cutoff.min(cutoff);
        self.keep(path);
    }

    fn add(&mut self, world: &World, pair: EndpointPair, chain: Option<ChainIndex>) {
        let path = self.measure(world, pair, chain);
        self.keep(path);
    }

    /// Negative muffling can at most undo the loss to distance.
    fn keep(&mut self, mut path: Path) {
        path.arrival.gain = path.arrival.gain.min(Decibels::UNITY - path.spreading);
        self.found.push(path);
    }

    fn measure(&mut self, world: &World, pair: EndpointPair, chain: Option<ChainIndex>) -> Path {
        let (scene, endpoints) = (world.scene, pair.outwards());
        let line = self.lay(scene, endpoints[0].zone, pair, chain);
        let bends = scale_bends(world.settings, line.bends);
        let mut gain = bends + line.muffling;
        let mut cutoff = bend_cutoff(bends).min(air_cutoff(line.length * world.settings.air_absorption));
        for (portal, share) in doors_between(endpoints, self.line.portals()) {
            let door = Transmission::of_door(&scene.portals[portal], share);
            (gain, cutoff) = (gain + door.gain, cutoff.min(door.cutoff));
        }
        let [at_root, at_far_end] = self.line.headings(scene, endpoints.map(|endpoint| endpoint.position));
        let (departure, direction, opening) = match pair.search_root {
            SearchRoot::Source => (at_root, at_far_end, self.line.portals().last()),
            SearchRoot::Listener => (at_far_end, at_root, self.line.portals().next()),
        };
        let opening = opening.map(|portal| scene.portals.id(portal));
        let spread = (1.0 - line.length / HEAD_METERS).max(0.0);
        let arrival = Arrival { opening, direction, spread, length: line.length, gain, cutoff, portals: [0; 2] };
        let key = PathKey::of(self.line.portals());
        Path { bends, key, chain, ..Path::straight(arrival, departure) }
    }
}
