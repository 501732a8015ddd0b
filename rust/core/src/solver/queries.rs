//! Makes the solver's requests for `query()`, hearing sensors, the Why panel and the heat map.
//!
//! An answer depends only on the scene and the two points: not on the player's listener, on culling, or on what was
//! asked before.

use std::collections::BTreeMap;

use arrayvec::ArrayVec;
use glam::Vec3;

use super::parts::{Width, is_in_plain_view, other_parts};
use super::query::{Query, QueryListener, QueryResult};
use super::query_reverb::QueryReverb;
use super::solution::Solution;
use super::threshold::QueryThreshold;
use super::{Caches, Request, solve};
use crate::geometry::is_usable_point;
use crate::occlusion::{OcclusionTracer, PathOcclusions};
use crate::paths::{Arrival, Endpoint, EndpointPair, MidAir, PathFinder, SearchRoot, find_listener, source_endpoints};
use crate::scene::{Carriers, EmitterShape, World};
use crate::settings::Settings;
use crate::units::Decibels;

/// What the tracer's bounced rays and cached segments were cast for.
#[derive(PartialEq)]
struct TracerKey {
    root: Vec3,
    carriers: Carriers,
    colliders_revision: u64,
    settings: Settings,
}

/// The caches of queries. They are apart from the player's, so that asking never changes what is heard.
pub(crate) struct Queries {
    /// Its search is stale when the root or `scene_revision` changes.
    pub finder: PathFinder,
    scene_revision: Option<u64>,
    /// Stale when `tracer_key` changes. Its cached segments also last no longer than a tick.
    pub tracer: OcclusionTracer,
    tracer_key: Option<TracerKey>,
    reverb: QueryReverb,
}

impl Default for Queries {
    fn default() -> Self {
        Self {
            finder: PathFinder::default(),
            scene_revision: None,
            tracer: OcclusionTracer::for_queries(),
            tracer_key: None,
            reverb: QueryReverb::new(),
        }
    }
}

/// One side of a query's source. A source on a shut door or in a thin wall has two.
struct SourceSide<'a> {
    endpoint: &'a Endpoint,
    zone_volume: Decibels,
}

impl<'a> SourceSide<'a> {
    fn new(world: &World, endpoint: &'a Endpoint) -> Self {
        let zone_volume = if world.settings.enabled { endpoint.zone_volume(world.scene) } else { Decibels::UNITY };
        Self { endpoint, zone_volume }
    }

    fn threshold(&self, floor: Decibels) -> QueryThreshold {
        QueryThreshold::new(floor.max(Decibels::INAUDIBLE) - self.zone_volume)
    }
}

impl Queries {
    /// Drops what may have changed without the scene's knowing: characters' positions and scripts' answers.
    pub fn next_tick(&mut self) {
        self.tracer.segment_cache.forget();
        self.reverb.next_tick();
    }

    /// Answers one query. `None` if the sound does not reach its floor.
    pub fn answer(&mut self, world: &World, query: &Query) -> Option<QueryResult> {
        let Some(shape) = &query.shape else { return self.read(world, query, |_, _| ()).map(|(result, ())| result) };
        let (_, result) = self.loudest_part(world, query, shape)?;
        let QueryResult { direction, spread, gain, .. } = result;
        let opening = result.portals.last().copied();
        let mut arrival = Arrival { opening, direction, spread, ..Arrival::ALL_ROUND };
        Width::of(shape, query.listener, shape.nearest(query.listener), gain).apply(&mut arrival);
        Some(QueryResult { direction: arrival.direction, spread: arrival.spread, ..result })
    }

    /// The part of a sound with extent that is heard loudest, and the answer for a point there.
    pub(super) fn loudest_part(
        &mut self,
        world: &World,
        query: &Query,
        shape: &EmitterShape,
    ) -> Option<(Vec3, QueryResult)> {
        let nearest = is_usable_point(query.listener).then(|| shape.nearest(query.listener))?;
        let mut ask = |source: Vec3| {
            let query = Query { source, search_root: SearchRoot::Listener, ..query.clone() };
            let (result, is_plain) =
                self.read(world, &query, |solution, _| is_in_plain_view(&solution.best.arrival))?;
            Some((source, result, is_plain))
        };
        let first = ask(nearest);
        let others = first.as_ref().is_none_or(|&(.., is_plain)| !is_plain).then(|| {
            let listener = Endpoint::of(&find_listener(query.listener, world.scene, world.obstacles), world.scene);
            other_parts(shape, world.scene, &listener, nearest)
        });
        let answers = first.into_iter().chain(others.into_iter().flatten().filter_map(|(_, part)| ask(part)));
        answers.map(|(part, result, _)| (part, result)).reduce(|a, b| if b.1.total > a.1.total { b } else { a })
    }

    /// Answers one query as if its sound were a point, and lets `read` take more from the solution than the result
    /// holds.
    pub(super) fn read<T>(
        &mut self,
        world: &World,
        query: &Query,
        read: impl Fn(&mut Solution, &QueryResult) -> T,
    ) -> Option<(QueryResult, T)> {
        let sides = self.find_source(world, query).filter(|_| is_usable_point(query.listener))?;
        let listener = Endpoint::of(&find_listener(query.listener, world.scene, world.obstacles), world.scene);
        let answers = sides.iter().filter_map(|source| {
            let source = SourceSide::new(world, source);
            self.follow_root(world, query.search_root.first([source.endpoint, &listener])[0], query);
            let threshold = self.bound(world, query, source.endpoint, &listener, source.threshold(query.floor))?;
            self.solve(world, query, &source, &listener, threshold, &read)
        });
        answers.reduce(|back, front| if back.0.total >= front.0.total { back } else { front })
    }

    /// Answers a query for each of many listeners, with one search from the source. See
    /// [`crate::Propagator::broadcast`].
    pub fn broadcast<'a>(
        &mut self,
        world: &World,
        query: &Query,
        listeners: impl Iterator<Item = QueryListener<'a>> + Clone,
        has_time: impl Fn() -> bool,
        mut heard: impl FnMut(usize, QueryResult),
    ) -> Option<usize> {
        let listeners = listeners.filter(|listener| is_usable_point(listener.position));
        let mut query = Query { search_root: SearchRoot::Source, ..query.clone() };
        // Each listener hears another part of a sound with extent, so they can share no search.
        if query.shape.is_some() {
            for QueryListener { number, position, floor, carriers } in listeners {
                (query.listener, query.floor, query.carriers[1]) = (position, floor, carriers.clone());
                self.answer(world, &query).into_iter().for_each(|result| heard(number, result));
                if !has_time() {
                    return Some(number);
                }
            }
            return None;
        }
        let sides = listeners.clone().next().and_then(|_| self.find_source(world, &query))?;
        if let [source] = sides.as_slice() {
            return self.broadcast_from(world, source, query, listeners, has_time, heard);
        }
        let (mut loudest, mut last) = (BTreeMap::<usize, QueryResult>::new(), None);
        for (side, source) in sides.iter().enumerate() {
            // The second side is asked for the same listeners as the first.
            let asked = listeners.clone().take_while(move |listener| last.is_none_or(|last| listener.number <= last));
            let stopped = self.broadcast_from(
                world,
                source,
                query.clone(),
                asked,
                || side > 0 || has_time(),
                |number, result| {
                    if loudest.get(&number).is_none_or(|other| result.total > other.total) {
                        loudest.insert(number, result);
                    }
                },
            );
            last = last.or(stopped);
        }
        for (number, result) in listeners.filter_map(|listener| loudest.remove_entry(&listener.number)) {
            heard(number, result);
        }
        last
    }

    fn broadcast_from<'a>(
        &mut self,
        world: &World,
        source: &Endpoint,
        mut query: Query,
        listeners: impl Iterator<Item = QueryListener<'a>>,
        has_time: impl Fn() -> bool,
        mut heard: impl FnMut(usize, QueryResult),
    ) -> Option<usize> {
        self.follow_root(world, source, &query);
        let source = SourceSide::new(world, source);
        let mut threshold = source.threshold(query.floor);
        for QueryListener { number, position, floor, carriers } in listeners {
            if floor != query.floor {
                (query.floor, threshold) = (floor, source.threshold(floor));
            }
            let listener = Endpoint::of(&find_listener(position, world.scene, world.obstacles), world.scene);
            let Some(threshold) = self.bound(world, &query, source.endpoint, &listener, threshold) else { continue };
            query.carriers[1].clone_from(carriers);
            if let Some((result, ())) = self.solve(world, &query, &source, &listener, threshold, |_, _| ()) {
                heard(number, result);
            }
            if !has_time() {
                return Some(number);
            }
        }
        None
    }

    /// Drops what the scene's changes have made stale, and returns the sides of a query's source.
    fn find_source(&mut self, world: &World, query: &Query) -> Option<ArrayVec<Endpoint, 2>> {
        let (scene, source) = (world.scene, Some(query.source).filter(|&source| is_usable_point(source))?);
        if self.scene_revision.replace(scene.revision) != Some(scene.revision) {
            self.finder.invalidate();
        }
        Some(source_endpoints(Endpoint::at(scene, source), world, &query.carriers[0], &MidAir::default()))
    }

    /// Brings the caches to the endpoint that the search starts from.
    fn follow_root(&mut self, world: &World, root: &Endpoint, query: &Query) {
        if self.finder.root().is_some_and(|searched| searched != root) {
            self.finder.invalidate();
        }
        let (colliders, carriers) = (&world.obstacles.colliders, query.search_root.first(query.carriers.each_ref())[0]);
        let key = Some(TracerKey {
            root: root.position,
            carriers: carriers.clone(),
            colliders_revision: colliders.revision(),
            settings: *world.settings,
        });
        if self.tracer_key != key {
            self.tracer_key = key;
            self.tracer.bounces.invalidate();
            self.tracer.segment_cache.forget();
            self.tracer.bounces.set_carriers(carriers, colliders);
        }
        if query.has_reverb(world.settings) {
            self.reverb.solve_from(world, root);
        }
    }

    /// See [`QueryThreshold::between`].
    #[inline(always)]
    fn bound(
        &self,
        world: &World,
        query: &Query,
        source: &Endpoint,
        listener: &Endpoint,
        threshold: QueryThreshold,
    ) -> Option<QueryThreshold> {
        let endpoints = EndpointPair { source, listener, search_root: query.search_root };
        threshold.between(world.scene, endpoints, query.has_reverb(world.settings).then_some(&self.reverb.at_root))
    }

    fn solve<T>(
        &mut self,
        world: &World,
        query: &Query,
        source: &SourceSide,
        listener: &Endpoint,
        threshold: QueryThreshold,
        read: impl Fn(&mut Solution, &QueryResult) -> T,
    ) -> Option<(QueryResult, T)> {
        let (settings, carriers) = (world.settings, query.carriers.each_ref());
        let endpoints = EndpointPair { source: source.endpoint, listener, search_root: query.search_root };
        let request = Request {
            world: *world,
            endpoints,
            propagated: true,
            zone_volume: source.zone_volume,
            reverb: query.has_reverb(settings).then(|| self.reverb.input(world, endpoints, carriers[1])),
            carriers,
            range: query.range,
            previous_best: None,
        };
        // Detours that were found for an earlier listener must not colour this answer.
        self.tracer.bounces.forget_targets();
        let tracer = (query.occluded && settings.enabled && settings.direct_line_of_sight).then_some(&mut self.tracer);
        let caches = Caches { finder: &mut self.finder, occlusions: &mut PathOcclusions::default(), tracer };
        let mut solution = solve(&request, &threshold, caches)?;
        let mut result = QueryResult::of(&solution, threshold.level)?;
        result.decay = self.reverb.decay(world.scene, endpoints, &solution.reverb);
        let extra = read(&mut solution, &result);
        Some((result, extra))
    }
}
