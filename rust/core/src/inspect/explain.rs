//! Explains a sound's level at a point, or its silence, for the Why panel.

use glam::Vec3;
use ordered_float::OrderedFloat;
use petgraph::algo::astar;

use crate::engine::Propagator;
use crate::geometry::is_usable_point;
use crate::occlusion::open_air_at;
use crate::paths::{BedContext, BedPaths, Cause, Endpoint, Loss, find_listener, total};
use crate::scene::{BedId, BedZone, PortalId, Scene, Sound, World, ZoneId};
use crate::settings::Settings;
use crate::slots::Slot;
use crate::solver::{DrawnPath, Explanation, Query};
use crate::units::Decibels;

/// The sound to explain.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A point sound, playing or not.
    Sound(Box<Sound>),
    /// A bed of the scene that is not stopped.
    Bed(BedId),
}

/// Why a sound does not reach a listener.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Silence {
    /// The source or the listener has an unusable position, or the bed names a zone that is not in the scene.
    Misplaced,
    /// The source or the listener is in no zone, and `silence_outside_graph` is on.
    OutsideZones,
    /// No chain of portals leads from the first zone to the second.
    NoPath(ZoneId, ZoneId),
    /// Every path crosses a portal that lets nothing through, such as this one.
    Shut(PortalId),
    /// Its path is longer than this range.
    OutOfRange(f32),
    /// It is below [`Decibels::INAUDIBLE`].
    TooFaint,
}

/// A read-only view of a world whose latest edits have been applied. Nothing that is asked of it changes what is heard.
pub struct Inspector<'a> {
    core: &'a Propagator,
}

impl Propagator {
    /// Applies the edits that have been made to the scene, and returns a view of it.
    pub fn inspector(&mut self) -> Inspector<'_> {
        self.scene.settle_edits();
        Inspector { core: self }
    }
}

impl Inspector<'_> {
    /// How a source reaches a point, in the scene as it is now, with no culling.
    pub fn explain(&self, source: &Source, listener: Vec3) -> Result<Explanation, Silence> {
        if !is_usable_point(listener) {
            return Err(Silence::Misplaced);
        }
        let explanation = match source {
            Source::Sound(sound) => self.explain_sound(sound, listener),
            &Source::Bed(bed) => self.explain_bed(bed, listener),
        };
        explanation.and_then(
            |explanation| if explanation.heard.is_audible() { Ok(explanation) } else { Err(Silence::TooFaint) },
        )
    }

    /// [`Explanation::total`] alone.
    pub fn level_of(&self, source: &Source, listener: Vec3) -> Decibels {
        let level = match source {
            Source::Sound(sound) => {
                let query = Query::about(sound, listener);
                self.core
                    .with_queries(sound.propagated, |queries, world| queries.answer(world, &query))
                    .map(|result| result.total)
            }
            Source::Bed(_) => self.explain(source, listener).ok().map(|explanation| explanation.total),
        };
        level.unwrap_or(Decibels::SILENT)
    }

    fn explain_sound(&self, sound: &Sound, listener: Vec3) -> Result<Explanation, Silence> {
        if !is_usable_point(sound.position) {
            return Err(Silence::Misplaced);
        }
        let explanation =
            self.core.with_queries(sound.propagated, |queries, world| queries.explain(world, sound, listener));
        let Some(explanation) = explanation else {
            let scene = &self.core.scene;
            let listener = Endpoint::of(&find_listener(listener, scene, &self.core.obstacles), scene);
            let zones = [Endpoint::at(scene, sound.nearest(listener.position)).zone, listener.zone];
            return Err(why_silent(scene, &self.core.settings(), zones));
        };
        let range = sound.attenuation.max_distance.filter(|_| !explanation.heard.is_audible());
        range.map_or(Ok(explanation), |range| Err(Silence::OutOfRange(range)))
    }

    fn explain_bed(&self, id: BedId, listener: Vec3) -> Result<Explanation, Silence> {
        let (scene, obstacles, settings) = (&self.core.scene, &self.core.obstacles, self.core.settings());
        let bed = scene.beds.slot(id).ok_or(Silence::Misplaced)?;
        let (location, mut paths) = (find_listener(listener, scene, obstacles), BedPaths::default());
        let has_zones = scene.room_count() > 0;
        let open_air = (!has_zones).then(|| open_air_at(&obstacles.colliders, listener, &settings)).flatten();
        let world = World { scene, obstacles, settings: &settings, active: None, formula: None, is_real_time: false };
        let context = BedContext { world, location: &location, open_air };
        let (placed, mut arrivals) = (&scene.beds[bed], Vec::new());
        paths.solve(&context);
        paths.append_arrivals(&context, bed, &mut arrivals);
        arrivals.sort_by_key(|arrival| OrderedFloat(-arrival.gain.0));
        let Some(&loudest) = arrivals.first() else {
            let BedZone::Zone(home) = placed.home.zone else { return Err(Silence::Misplaced) };
            return Err(why_silent(scene, &settings, [Some(home), location.zone]));
        };
        let mut merged = loudest;
        arrivals[1..].iter().for_each(|arrival| merged.absorb(arrival));
        let (heard, volume) = (total(&arrivals), placed.bed.volume);
        let mut losses = paths.itemise(&context, bed, &loudest);
        let rest = heard - volume - Decibels(losses.iter().map(|loss| loss.gain.0).sum());
        let cause = if has_zones { Cause::OtherPaths } else { Cause::Shelter };
        losses.extend((rest.0.abs() > 0.005).then_some(Loss { cause, gain: rest, cutoff: merged.cutoff }));
        let drawn = arrivals.iter().filter(|arrival| arrival.opening.is_some()).map(|arrival| DrawnPath {
            points: scene.centers_of(paths.portals(arrival)).chain([listener]).collect(),
            level: arrival.gain - volume,
        });
        let cutoff = merged.cutoff;
        Ok(Explanation { losses, total: heard - volume, cutoff, heard, heard_cutoff: cutoff, paths: drawn.collect() })
    }
}

fn why_silent(scene: &Scene, settings: &Settings, zones: [Option<Slot>; 2]) -> Silence {
    let [Some(from), Some(to)] = zones else {
        return if settings.silence_outside_graph { Silence::OutsideZones } else { Silence::TooFaint };
    };
    let is_shut = |portal: Slot| scene.portals[portal].portal.door.transmission() <= 0.0;
    let [start, goal] = [from, to].map(|zone| scene.zones[zone].node);
    match astar(&scene.graph, start, |node| node == goal, |edge| usize::from(is_shut(*edge.weight())), |_| 0) {
        None => Silence::NoPath(scene.zones.id(from), scene.zones.id(to)),
        Some((_, zones)) => {
            let between = |pair: &[_]| scene.graph.edges_connecting(pair[0], pair[1]).map(|edge| *edge.weight());
            let shut = zones.windows(2).find(|pair| between(pair).all(is_shut)).and_then(|pair| between(pair).next());
            shut.map_or(Silence::TooFaint, |portal| Silence::Shut(scene.portals.id(portal)))
        }
    }
}
