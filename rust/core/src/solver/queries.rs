//! How a sound at one point arrives at another, for game logic.
//!
//! An answer depends on the scene and the two points alone: not on the listener, the culling or what was asked before.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use arrayvec::ArrayVec;
use glam::Vec3;

use super::query::{Query, QueryListener, QueryResult};
use crate::geometry::is_usable_point;
use crate::occlusion::{ListenerSurveys, OcclusionRequest, OcclusionTracer, PathOcclusions};
use crate::paths::{
    Arrival, Endpoint, EndpointCache, EndpointPair, Path, PathFinder, SearchFloors, SearchRoot, Terrain, best, merge,
    most_power, one_per_opening, source_ends,
};
use crate::reverb::{Acoustics, Decays, Site, Wet};
use crate::scene::{Carriers, Formula, Obstacles, Scene};
use crate::settings::Settings;
use crate::units::Decibels;

/// The search now and then underrates a route by nearly this, which must not hide a sound that is just loud enough.
const SEARCH_MARGIN: Decibels = Decibels(3.0);

#[derive(Default)]
pub(crate) struct Queries {
    pub paths: PathFinder,
    /// The scene's revision at the last question.
    revision: Option<u64>,
    ends: EndpointCache,
    tracer: OcclusionTracer,
    /// What its bounced rays depend on.
    surveyed: Option<(Vec3, u64, Settings, Carriers)>,
    /// The tick of the last question.
    ticks: u64,
    acoustics: Acoustics,
    /// What the energy balance was solved for, and whether `decays` has followed it.
    balanced: Option<(Endpoint, u64, u64, u64)>,
    decays: (Decays, bool),
    /// The reverb round the listener of one question, when the zones do not hold both ends.
    at_listener: Acoustics,
    surveys: ListenerSurveys,
    /// The source, the listener and the reverb of the last answer.
    pub answered: Option<([Endpoint; 2], Wet)>,
}

/// What a question is answered from.
pub(crate) struct World<'a> {
    pub scene: &'a Scene,
    pub obstacles: &'a Obstacles,
    pub settings: Settings,
    pub formula: Option<&'a Formula>,
    /// A script's formula may give another answer in each tick.
    pub ticks: u64,
}

/// What all the questions from one root have in common.
struct Inquiry<'a> {
    site: Site<'a>,
    obstacles: &'a Obstacles,
    rings: bool,
}

/// How loud a sound must arrive, before its zone's volume is added.
#[derive(Clone, Copy)]
struct Need {
    zone_volume: Decibels,
    floor: Decibels,
    power: f32,
}

impl Need {
    fn of(floor: Decibels, source: &Endpoint, terrain: &Terrain) -> Self {
        let zone_volume = if terrain.settings.enabled { source.zone_volume(terrain.scene) } else { Decibels::UNITY };
        let floor = floor.max(Decibels::INAUDIBLE) - zone_volume;
        Self { zone_volume, floor, power: floor.power() }
    }
}

impl Queries {
    pub fn answer(&mut self, world: World, query: &Query) -> Option<QueryResult> {
        let sources = self.find_source(&world, query).filter(|_| is_usable_point(query.listener))?;
        let listener = match query.search_root {
            SearchRoot::Source => self.ends.next_far(world.scene, query.listener),
            SearchRoot::Listener => self.ends.root(world.scene, query.listener),
        };
        let mut answer_from = |source| self.answer_between(&world, [source, &listener], query);
        let [back, front] = sources.as_slice() else { return answer_from(&sources[0]) };
        let [from_back, from_front] = [back, front].map(&mut answer_from);
        // An account reads the routes of the last answer, so the louder side must be the last to be asked about.
        if total_of(&from_back) >= total_of(&from_front) { answer_from(back) } else { from_front }
    }

    pub fn broadcast<'a>(
        &mut self,
        world: World,
        query: &Query,
        listeners: impl Iterator<Item = QueryListener<'a>> + Clone,
        mut heard: impl FnMut(usize, QueryResult),
    ) {
        let listeners = listeners.filter(|listener| is_usable_point(listener.position));
        let query = Query { search_root: SearchRoot::Source, ..query.clone() };
        let Some(sources) = listeners.clone().next().and_then(|_| self.find_source(&world, &query)) else {
            return;
        };
        if let [source] = sources.as_slice() {
            return self.broadcast_from(&world, source, query, listeners, heard);
        }
        let mut loudest = BTreeMap::<usize, QueryResult>::new();
        for source in &sources {
            self.broadcast_from(&world, source, query.clone(), listeners.clone(), |number, result| {
                if loudest.get(&number).is_none_or(|other| result.total > other.total) {
                    loudest.insert(number, result);
                }
            });
        }
        listeners
            .filter_map(|listener| loudest.remove_entry(&listener.number))
            .for_each(|(number, it)| heard(number, it));
    }

    fn broadcast_from<'a>(
        &mut self,
        world: &World,
        source: &Endpoint,
        mut query: Query,
        listeners: impl Iterator<Item = QueryListener<'a>>,
        mut heard: impl FnMut(usize, QueryResult),
    ) {
        let inquiry = self.begin(world, *source, &query);
        let terrain = &inquiry.site.terrain;
        let mut need = Need::of(query.floor, source, terrain);
        for QueryListener { number, position, floor, carriers } in listeners {
            if floor != query.floor {
                (query.floor, need) = (floor, Need::of(floor, source, terrain));
            }
            let listener = self.ends.far(terrain.scene, number, position);
            let pair = EndpointPair { source, listener: &listener, search_root: SearchRoot::Source };
            let Some(most_wet) = self.most_wet(&inquiry, pair, need.power) else { continue };
            query.listener = position;
            query.carriers[1].clone_from(carriers);
            if let Some(result) = self.receive(&inquiry, pair, &query, (need, most_wet)) {
                heard(number, result);
            }
        }
    }

    fn answer_between(
        &mut self,
        world: &World,
        [source, listener]: [&Endpoint; 2],
        query: &Query,
    ) -> Option<QueryResult> {
        let pair = EndpointPair { source, listener, search_root: query.search_root };
        let inquiry = self.begin(world, *pair.outwards()[0], query);
        let need = Need::of(query.floor, source, &inquiry.site.terrain);
        let most_wet = self.most_wet(&inquiry, pair, need.power)?;
        self.receive(&inquiry, pair, query, (need, most_wet))
    }

    /// Takes up any change to the scene, and returns the ends that a question's source sounds from.
    fn find_source(&mut self, world: &World, query: &Query) -> Option<ArrayVec<Endpoint, 2>> {
        let (scene, source) = (world.scene, Some(query.source).filter(|&it| is_usable_point(it))?);
        if self.revision != Some(scene.revision) {
            self.revision = Some(scene.revision);
            self.ends.forget();
            self.paths.outdate();
        }
        // A script's shape may change at any time.
        if scene.has_custom_shape() {
            self.ends.forget();
        }
        let found = match query.search_root {
            SearchRoot::Source => self.ends.root(scene, source),
            SearchRoot::Listener => self.ends.next_far(scene, source),
        };
        Some(source_ends(found, scene, world.obstacles, &query.carriers[0]))
    }

    /// Does all that depends on the shared end alone.
    fn begin<'a>(&mut self, world: &'a World, root: Endpoint, query: &Query) -> Inquiry<'a> {
        let &World { scene, obstacles, ref settings, formula, ticks } = world;
        if self.paths.root().is_some_and(|searched| *searched != root) {
            self.paths.outdate();
        }
        let site =
            Site { terrain: Terrain { scene, active: None, settings }, colliders: &obstacles.colliders, formula };
        self.follow_root(&site, root.position, query.search_root.first(query.carriers.each_ref())[0]);
        if std::mem::replace(&mut self.ticks, ticks) != ticks {
            self.tracer.segment_cache.forget();
        }
        let rings = query.reverberant && settings.enabled;
        if rings {
            self.balance(&site, &root, ticks);
        }
        Inquiry { site, obstacles, rings }
    }

    /// The most power that the reverb can bring, or `None` if that and the dry sound must fall short. Most far ends are
    /// out of earshot, which these bounds show sooner than their routes and reverb.
    #[inline(always)]
    fn most_wet(&self, inquiry: &Inquiry, pair: EndpointPair, needed: f32) -> Option<f32> {
        let (scene, far) = (inquiry.site.terrain.scene, pair.outwards()[1]);
        let wanted = needed - most_power(scene, pair);
        let unless_short = |most: Option<f32>| Some(most.unwrap_or(f32::INFINITY)).filter(|&most| most >= wanted);
        if !inquiry.rings {
            return unless_short(Some(0.0));
        }
        unless_short(self.acoustics.most_from_room(far))?;
        unless_short(self.acoustics.most_from(scene, far))
    }

    fn receive(
        &mut self,
        inquiry: &Inquiry,
        pair: EndpointPair,
        query: &Query,
        (need, most_wet): (Need, f32),
    ) -> Option<QueryResult> {
        let &Inquiry { ref site, obstacles, rings, .. } = inquiry;
        let (Terrain { scene, settings, .. }, [root, far]) = (site.terrain, pair.outwards());
        let goes_by_zones = far.zone.is_some() && !Acoustics::goes_by_rays(scene, root, Some(far));
        if rings && !goes_by_zones {
            self.solve_at_listener(site, pair, &query.carriers[1]);
        }
        let (acoustics, far) = if goes_by_zones { (&self.acoustics, far) } else { (&self.at_listener, pair.source) };
        let unrouted = LazyCell::new(|| if rings { acoustics.wet(scene, far, None) } else { Wet::NONE });
        // The dry route is wanted however faint it is, if the reverb alone is enough.
        let shortfall = need.power - if most_wet < need.power { most_wet } else { unrouted.power() };
        let is_apart = root.zone.zip(far.zone).is_some_and(|(root, far)| root != far);
        let least = (is_apart && shortfall > 0.0).then(|| Decibels::from_power(shortfall) - SEARCH_MARGIN);
        let floors =
            SearchFloors { loudest: least.unwrap_or(Decibels::SILENT).max(Decibels::SILENT), others: Decibels::SILENT };
        let loudest = self.paths.find(&site.terrain, pair, true, floors).first()?;
        let wet_by = |path: &Path| if rings { acoustics.along(scene, far, &unrouted, path) } else { Wet::NONE };
        // Colliders and longer routes only take away, so what is too quiet without them needs no rays.
        let most_wet = if unrouted.rings().next().is_some() { unrouted.power() } else { wet_by(loudest).power() };
        (most_wet >= need.power || loudest.level().and(Decibels::from_power(most_wet)) >= need.floor).then_some(())?;
        if query.occluded && settings.enabled && settings.direct_line_of_sight {
            cast_rays((&mut self.tracer, &mut self.paths), (obstacles, &site.terrain), pair, query);
        }

        let paths = self.paths.found();
        let best = best(paths, None, settings)?;
        let dry = merge(one_per_opening(paths).map(|path| Arrival { gain: path.level(), ..path.arrival }))?;
        let wet = wet_by(best);
        let reverb = wet.level();
        let total = Some(dry.gain.and(reverb)).filter(|&total| total >= need.floor)?;
        if reverb.is_audible() && goes_by_zones && !std::mem::replace(&mut self.decays.1, true) {
            self.decays.0.follow(&acoustics.field);
        }
        let to_diffraction = best
            .occlusion
            .diffraction
            .and_then(|diffraction| (diffraction.position - pair.listener.position).try_normalize());
        self.answered = Some(([*pair.source, *pair.listener], wet));
        Some(QueryResult {
            gain: (dry.gain + need.zone_volume).max(Decibels::SILENT),
            total: total + need.zone_volume,
            decay: if reverb.is_audible() {
                acoustics.decay(scene, &wet, goes_by_zones.then_some(&self.decays.0))
            } else {
                0.0
            },
            cutoff: dry.cutoff,
            distance: best.distance(),
            delay: best.distance() / settings.speed_of_sound,
            direction: to_diffraction.unwrap_or(best.arrival.direction),
            spread: dry.spread,
            portals: self.paths.portals(scene, best, pair.search_root),
            occlusion: best.occlusion.amount,
        })
    }

    /// Unless zones hold both ends, the player hears a sound ring in the place round the listener. So does everyone else,
    /// whichever end the search is from.
    fn solve_at_listener(
        &mut self,
        site: &Site,
        EndpointPair { source, listener, .. }: EndpointPair,
        carriers: &Carriers,
    ) {
        let Terrain { scene, settings, .. } = site.terrain;
        self.at_listener.field.is_for_queries = true;
        self.at_listener.field.solve(site, listener, true);
        let goes_by_rays = Acoustics::goes_by_rays(scene, listener, Some(source));
        let rays = goes_by_rays.then(|| self.surveys.at(listener.position, carriers, site.colliders, settings));
        self.at_listener.surround(rays.flatten(), site);
    }

    /// Drops the bounced rays of another root, or of another level.
    fn follow_root(&mut self, site: &Site, root: Vec3, carriers: &Carriers) {
        let surveyed = Some((root, site.colliders.revision(), *site.terrain.settings, carriers.clone()));
        if self.surveyed != surveyed {
            self.surveyed = surveyed;
            self.tracer.bounces.outdate();
            self.tracer.segment_cache.forget();
            self.tracer.bounces.ride_on(carriers, site.colliders);
        }
    }

    fn balance(&mut self, site: &Site, root: &Endpoint, ticks: u64) {
        let key = (*root, site.terrain.scene.revision, site.colliders.revision(), ticks);
        let is_current = self
            .balanced
            .is_some_and(|old| old == key || (!self.acoustics.field.is_restless && (old.0, old.1) == (key.0, key.1)));
        if !is_current {
            // No answer tells which side its reverb comes from.
            self.acoustics.field.is_for_queries = true;
            self.acoustics.field.solve(site, root, true);
            (self.balanced, self.decays.1) = (Some(key), false);
        }
    }
}

fn total_of(answer: &Option<QueryResult>) -> Decibels {
    answer.as_ref().map_or(Decibels::SILENT, |result| result.total)
}

fn cast_rays(
    (tracer, paths): (&mut OcclusionTracer, &mut PathFinder),
    (obstacles, terrain): (&Obstacles, &Terrain),
    pair: EndpointPair,
    query: &Query,
) {
    let Query { source, listener, carriers, range, .. } = query;
    tracer.bounces.forget_targets();
    let subject = OcclusionRequest { source: *source, carriers: carriers.each_ref(), range: *range, recurs: false };
    let mut occlusions = PathOcclusions::default();
    occlusions.measure(tracer, (obstacles, terrain), (paths, pair), subject);
    paths.occlude(|path| occlusions.of(path), *listener);
}
