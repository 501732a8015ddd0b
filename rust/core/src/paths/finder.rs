//! Finds the paths between two points: straight, through portals, through the wall, or along a clear line.

use glam::Vec3;

use super::arrival::Arrival;
use super::bends_and_air::{air_cutoff, bend_cutoff, scale_bends};
use super::clear_line;
use super::endpoint::{Endpoint, EndpointPair, SearchRoot, doors_between};
use super::occlusion::Occlusion;
use super::path::{Path, PathKey, Portals};
use super::portal_search::{ChainIndex, PortalSearch};
use super::segments;
use super::segments::Segment;
use super::taut_line::{LineMeasure, TautLine};
use super::transmission::Transmission;
use crate::buffers::clear_for;
use crate::geometry::by_position;
use crate::scene::{Carriers, Scene, World, Zone};
use crate::slots::Slot;
use crate::units::{Decibels, spreading};

/// A path this far below the loudest adds nothing that can be heard.
const MASKED: Decibels = Decibels(-15.0);
/// The search measures a chain to only one point of its last portal, so a real path along it may be this much louder.
const UNDERESTIMATE: Decibels = Decibels(3.0);
/// Rounding can make a straight line through portals slightly shorter than it is, and so this factor more powerful.
const ROUNDING: f32 = 1.0025;

/// A clear line is looked for only if every path through portals loses more than this at its bends.
const NEARLY_STRAIGHT: Decibels = Decibels(-1.0);

/// A sound nearer than this spreads out, so that it does not flip sides as it passes through the listener's head.
const HEAD_METERS: f32 = 0.2;

/// The levels below which a search stops looking, relative to the sound at 1 m in the open.
#[derive(Clone, Copy)]
pub(crate) struct SearchFloors {
    /// If no path is above this, none is returned.
    pub loudest: Decibels,
    /// Paths below this are not looked for, unless they may be the loudest.
    pub others: Decibels,
}

impl SearchFloors {
    /// Finds every path that can be heard.
    pub const AUDIBLE: Self = Self { loudest: Decibels::INAUDIBLE, others: Decibels::SILENT };
    /// Finds only the loudest path.
    pub const LOUDEST_ONLY: Self = Self { loudest: Decibels::INAUDIBLE, others: Decibels::UNITY };
}

/// An upper bound on the power of any path: that of a straight line in the open, unless a zone amplifies.
pub(crate) fn max_dry_power(scene: &Scene, EndpointPair { source, listener, .. }: EndpointPair) -> f32 {
    let squared_meters = source.position.distance_squared(listener.position);
    if scene.amplifying_zones == 0 { ROUNDING / squared_meters.max(1.0) } else { f32::INFINITY }
}

fn is_culled(world: &World, zones: [Slot; 2]) -> bool {
    world.active.is_some_and(|active| zones.iter().any(|&zone| !active.zones.contains(zone)))
}

#[derive(Default)]
pub(crate) struct PathFinder {
    search: PortalSearch,
    /// The scene's `structure` when the search began. The search holds slots, so it is stale when that changes.
    structure: Option<u64>,
    pub(super) line: TautLine,
    found: Vec<Path>,
    pub searches: usize,
    /// A measure of the work so far: how many portals the paths that it has measured pass through.
    pub effort: usize,
}

impl PathFinder {
    /// Makes the next [`Self::find`] start a new search.
    pub fn invalidate(&mut self) {
        self.structure = None;
    }

    /// Moves the search along with the room that it began in.
    pub fn follow_root_zone(&mut self, scene: &Scene) {
        if self.structure == Some(scene.structure) {
            self.search.follow_root_zone(scene);
        }
    }

    /// The end that the last search began from.
    pub fn root(&self) -> Option<&Endpoint> {
        self.search.root()
    }

    /// Whether, since `revision`, a door has moved markedly on one of the search's loudest `chains`, or has jumped open
    /// or shut on any.
    pub fn has_door_stepped(&self, scene: &Scene, revision: u64, chains: usize) -> bool {
        let mut zones = self.search.zones(scene).map(|zone| &scene.zones[zone]).enumerate();
        self.structure == Some(scene.structure)
            && zones.any(|(rank, zone)| zone.door_slammed > revision || (rank < chains && zone.door_stepped > revision))
    }

    /// How many chains of portals the search has found.
    pub fn chain_count(&self) -> usize {
        self.search.len()
    }

    /// Runs `ask` with the search limited to `steps`, and subtracts those that it used. Returns `None` if they ran out.
    /// With `steps` as `None` there is no limit.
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

    /// Finds the paths that matter, for [`Self::found`]. The last search is reused if it began in the same zone: it
    /// only proposes chains of portals, and every path is measured between the endpoints as they are now.
    pub fn find(&mut self, world: &World, pair: EndpointPair, propagated: bool, floor: SearchFloors) {
        self.prepare(world);
        if max_dry_power(world.scene, pair) < floor.loudest.power() {
            return;
        }
        let is_in_no_zone = |end: &Endpoint| end.zone.or_else(|| world.scene.overlay_at(end.position)).is_none();
        match [pair.source.zone, pair.listener.zone] {
            _ if !propagated || !world.settings.enabled => {
                let [source, listener] =
                    [pair.source, pair.listener].map(|endpoint| Endpoint { zone: None, doorway: None, ..*endpoint });
                self.add(world, EndpointPair { source: &source, listener: &listener, ..pair }, None);
            }
            [Some(source), Some(listener)] if source != listener => {
                self.add_through_portals(world, pair, floor);
                self.add_through_wall(world, pair, [source, listener], floor);
            }
            [None, _] | [_, None]
                if world.settings.silence_outside_graph && pair.outwards().into_iter().any(is_in_no_zone) => {}
            [None, _] | [_, None] => return self.find(world, pair, false, floor),
            _ => self.add(world, pair, None),
        }
        let loudest = self.loudest();
        self.found.retain(|path| loudest >= floor.loudest && path.level() > loudest + MASKED);
        self.sort();
    }

    /// Adds the straight line to the found paths, if the endpoints are in plain sight of each other and the portals
    /// between their rooms do not show it.
    pub fn add_clear_line(&mut self, world: &World, pair: EndpointPair, carriers: [&Carriers; 2], floor: SearchFloors) {
        let [Some(source), Some(listener)] = [pair.source.zone, pair.listener.zone] else { return };
        let is_baked = |zone: Slot| !world.scene.zones[zone].zone.wall_layers.is_empty();
        if source == listener || !(is_baked(source) || is_baked(listener)) || is_culled(world, [source, listener]) {
            return;
        }
        let open = spreading(pair.source.position.distance(pair.listener.position));
        let is_straight = |path: &Path| path.chain.is_some() && path.bends > NEARLY_STRAIGHT;
        if open < floor.loudest || self.found.iter().any(is_straight) || !clear_line::exists(world, pair, carriers) {
            return;
        }
        let path = self.measure_between(world, pair, [source, listener]);
        self.found.retain(|other| !other.is_through_wall && other.level() > path.level() + MASKED);
        self.keep(path);
        self.sort();
    }

    /// Applies an occlusion to each of the found paths, and sorts them again.
    pub fn occlude(&mut self, occlusion_of: impl Fn(&Path) -> Occlusion, listener: Vec3) {
        for path in &mut self.found {
            path.occlusion = occlusion_of(path);
            path.occlusion.apply(&mut path.arrival, listener);
        }
        self.sort();
    }

    /// Applies a change that is the same for all the found paths, and so keeps their order.
    pub fn change_all(&mut self, change: impl Fn(&mut Path)) {
        self.found.iter_mut().for_each(change);
    }

    /// Visits the straight segments of one of the found paths, from the source.
    pub fn for_each_segment(
        &mut self,
        scene: &Scene,
        pair: EndpointPair,
        path: &Path,
        visit: impl FnMut(Option<Segment>),
    ) {
        self.retrace(scene, None, pair, path);
        segments::for_each(scene, &self.line, pair, path.arrival.length, visit);
    }

    /// Measures `line` along one of the found paths again, from a root in `zone`.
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
        self.line.thread(self.search.backwards(chain));
        self.effort += self.line.portals().count();
        self.line.measure(scene, zone, pair.outwards().map(|endpoint| endpoint.position))
    }

    fn sort(&mut self) {
        self.found.sort_unstable_by(|a, b| {
            (b.level().0.total_cmp(&a.level().0))
                .then_with(|| by_position(a.arrival.direction, b.arrival.direction))
                .then(a.chain.cmp(&b.chain))
        });
    }

    /// The paths of the last [`Self::find`], loudest first.
    pub fn found(&self) -> &[Path] {
        &self.found
    }

    /// The portals of one of the found paths, from the source.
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
            clear_for(&mut self.found, self.search.capacity() + 2);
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
        // The search has counted the whole loss of a door that the far endpoint is only partly through.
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
        // Filter again with the final loudest level, so that the result does not depend on the order in which the paths
        // were found.
        self.found.retain(|path| {
            path.level() == loudest || path.chain.is_some_and(|chain| may_reach(&self.search, chain, loudest + MASKED))
        });
    }

    fn add_through_wall(&mut self, world: &World, pair: EndpointPair, zones: [Slot; 2], floor: SearchFloors) {
        let walls = zones.map(|zone| &world.scene.zones[zone].zone);
        if walls.iter().all(|zone| zone.wall_transmission == 0.0) || is_culled(world, zones) {
            return;
        }
        let least = self.loudest().max(floor.loudest) + MASKED - Decibels::from_power(max_dry_power(world.scene, pair));
        let line = [pair.source.position, pair.listener.position];
        let Some(Transmission { gain, cutoff }) = Transmission::of_walls(world.scene, zones, line, least) else {
            return;
        };
        let is_open = |path: &Path| path.bends == Decibels::UNITY && path.arrival.gain >= gain;
        if self.found.iter().any(is_open) {
            return;
        }
        let mut path = Path { is_through_wall: true, ..self.measure_between(world, pair, zones) };
        path.arrival.gain = path.arrival.gain + gain;
        path.arrival.cutoff = path.arrival.cutoff.min(cutoff);
        self.keep(path);
    }

    /// Measures the straight line from the source's zone to the listener's, with half of it in each.
    fn measure_between(&mut self, world: &World, pair: EndpointPair, zones: [Slot; 2]) -> Path {
        let mut path = self.measure(world, pair, None);
        // The measurement put the whole line in the root's zone.
        let muffling = |zone: &Zone| Decibels(-zone.muffling_db_per_meter * path.arrival.length / 2.0);
        let [near, far] = pair.search_root.first(zones).map(|zone| muffling(&world.scene.zones[zone].zone));
        path.arrival.gain = path.arrival.gain + far - near;
        path
    }

    fn add(&mut self, world: &World, pair: EndpointPair, chain: Option<ChainIndex>) {
        let path = self.measure(world, pair, chain);
        self.keep(path);
    }

    /// Adds a path. Negative muffling is limited so that it can at most undo the loss to distance.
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
