//! Finds how each bed arrives at the listener.
//!
//! A solve finds what reaches each opening of the listener's zone. The last leg, from there to the listener, is
//! measured every tick, so walking is smooth at any solve rate.

mod doorway;
mod leg;
mod losses;
mod open_air;
mod search;
mod sources;

use std::ops::Range;

use glam::Vec3;
use ordered_float::OrderedFloat;

use super::arrival::{Arrival, scale_to};
use super::crossing::Crossing;
use super::water::Immersion;
use crate::geometry::by_position;
use crate::scene::{BedZone, Location, Playback, PortalId, Scene, World};
use crate::settings::MAX_PATHS;
use crate::slots::Slot;
use crate::units::{Decibels, Hertz};
use leg::{Leg, in_parallel};
pub(crate) use open_air::OpenAir;
use search::{BedQuery, BedSearch, Entrance, Label, ways_into};
use sources::BedSources;

/// The buffers are sized for paths that cross this many portals on average.
const PORTALS_PER_PATH: usize = 16;

/// Everything that the beds' solve reads.
pub(crate) struct BedContext<'a> {
    pub world: World<'a>,
    /// Where the listener is.
    pub location: &'a Location,
    /// What shelters the listener from the beds, in a level that has no zones.
    pub open_air: Option<OpenAir>,
}

impl BedContext<'_> {
    /// How a bed that is confined to an overlay would arrive if no walls were in the way.
    fn overlay_arrival(&self, bed: Slot) -> Option<Arrival> {
        let (World { scene, settings, active, .. }, placed) = (self.world, &self.world.scene.beds[bed]);
        let overlay = placed.home.overlay.filter(|_| settings.enabled)?;
        let presence = scene.zones[overlay].presence_at(self.location.position);
        let arrival = Arrival::of_overlay(presence);
        let is_active = presence.power > 0.0 && active.is_none_or(|active| active.zones.contains(overlay));
        let gain = if is_active { Decibels(arrival.gain.0 * placed.bed.falloff) } else { Decibels::SILENT };
        Some(Arrival { gain, length: presence.nearest.distance(self.location.position), ..arrival })
    }

    fn immersion(&self, bed: Slot) -> Immersion {
        let World { scene, settings, .. } = self.world;
        let ends = [scene.beds[bed].home.is_under_water, scene.is_under_water(self.location.position)];
        Immersion::of_ends(ends.map(|is_wet| is_wet && settings.enabled))
    }
}

/// All of a bed's paths to one entrance.
struct Feed {
    entrance: usize,
    gain: Decibels,
    cutoff: Hertz,
    length: f32,
    portals: [usize; 2],
}

/// What reaches one of the zones that the listener stands in.
#[derive(Default)]
struct Side {
    entrances: Vec<Entrance>,
    feeds: Vec<Feed>,
    feeds_of_bed: Vec<Range<usize>>,
}

/// A playing bed. Sorting these puts the beds that can share a search next to each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PlayingBed {
    falloff: OrderedFloat<f32>,
    outdoors: bool,
    zone: Slot,
    bed: Slot,
}

/// What the last solve depended on.
#[derive(Clone, Copy)]
struct BedSolveKey {
    layout: u64,
    revision: u64,
    /// The listener's position.
    position: Vec3,
}

/// The paths of every bed to the listener.
#[derive(Default)]
pub(crate) struct BedPaths {
    sides: [Side; 2],
    search: BedSearch,
    sources: BedSources,
    playing: Vec<PlayingBed>,
    exits: Vec<(Crossing, Label)>,
    portal_ids: Vec<PortalId>,
    /// `None` before the first solve. [`Self::are_outdated`] is the rule for when the result is stale.
    solved: Option<BedSolveKey>,
    /// The zones that the last solve reached, possibly with repeats.
    reached: Vec<Slot>,
    /// How many times [`Self::solve`] has run.
    pub searches: usize,
}

impl BedPaths {
    /// Whether solving again could give a different result, assuming that the beds and the listener's zones are the
    /// same.
    pub fn are_outdated(&self, context: &BedContext) -> bool {
        let BedContext { world: World { scene, .. }, location, .. } = context;
        // The listener's position matters only when there are too many entrances, because it decides which are kept.
        let is_crowded = self.sides.iter().any(|side| side.entrances.len() > MAX_PATHS);
        self.solved.is_none_or(|BedSolveKey { layout, revision, position }| {
            layout != scene.layout
                || (is_crowded && position != location.position)
                || (revision != scene.revision
                    && self.reached.iter().any(|&zone| scene.zones[zone].door_moved > revision))
        })
    }

    /// Finds every playing bed's paths to the listener's zone, or to both sides of its doorway.
    pub fn solve(&mut self, context: &BedContext) {
        let scene = context.world.scene;
        self.searches += 1;
        self.reserve(scene);
        self.playing.extend(scene.beds.iter().filter_map(|(bed, placed)| {
            let BedZone::Zone(zone) = placed.home.zone else { return None };
            let (falloff, outdoors) = (OrderedFloat(placed.bed.falloff), scene.zones[zone].zone.outdoors);
            (placed.bed.playback != Playback::Stopped).then_some(PlayingBed { falloff, outdoors, zone, bed })
        }));
        self.playing.sort_unstable();
        self.sources.find(&context.world, self.playing.iter().map(|playing| playing.zone));
        // A door that is shut tight there may open, and give a bed a new way out.
        self.reached.extend(&self.sources.rooms);
        self.solved =
            Some(BedSolveKey { layout: scene.layout, revision: scene.revision, position: context.location.position });
        for (side, zone) in context.location.sides.into_iter().enumerate() {
            if let Some(zone) = zone.filter(|_| !self.playing.is_empty()) {
                self.reached.push(zone);
                self.solve_side(context, side, zone);
            }
        }
    }

    /// Empties the buffers and sizes them for both sides, so that a first doorway allocates nothing.
    fn reserve(&mut self, scene: &Scene) {
        let (portals, beds) = (scene.portals.len(), scene.beds.slot_count());
        self.playing.clear();
        self.playing.reserve(beds);
        self.exits.reserve(portals * MAX_PATHS);
        self.reached.clear();
        self.reached.reserve(3 * scene.zones.len() + 2);
        self.portal_ids.clear();
        // Each side keeps a whole path for every entrance that a bed reaches.
        let path_length = scene.zones.len().min(PORTALS_PER_PATH);
        self.portal_ids.reserve((portals + 2 * beds * path_length) * MAX_PATHS);
        for side in &mut self.sides {
            side.entrances.clear();
            side.entrances.reserve(portals);
            side.feeds.clear();
            side.feeds.reserve(portals + beds * MAX_PATHS);
            side.feeds_of_bed.clear();
            side.feeds_of_bed.resize(beds, 0..0);
        }
    }

    fn solve_side(&mut self, context: &BedContext, side: usize, listener_zone: Slot) {
        let scene = context.world.scene;
        let (Side { entrances, feeds, feeds_of_bed }, outlets) = (&mut self.sides[side], &self.sources.outlets[..]);
        entrances.extend(
            ways_into(&context.world, listener_zone, outlets)
                .map(|crossing| Entrance { crossing, leg: last_leg(context, listener_zone, crossing) }),
        );
        let center = |crossing: Crossing| scene.portals[crossing.portal()].opening.center;
        entrances.sort_unstable_by(|a, b| by_position(center(a.crossing), center(b.crossing)));

        for group in self.playing.chunk_by(|a, b| (a.falloff, a.outdoors) == (b.falloff, b.outdoors)) {
            if group.iter().all(|playing_bed| playing_bed.zone == listener_zone) {
                continue;
            }
            let falloff = group[0].falloff.0;
            // An outdoor bed's paths may not go back outdoors: rain that has entered a porch and left it again is not
            // more rain.
            let barrier = group[0].outdoors.then_some(group[0].zone);
            self.search.run(context, &BedQuery { listener_zone, entrances, falloff, barrier, outlets });
            self.reached.extend(self.search.zones());
            if self.reached.len() > scene.zones.len() {
                self.reached.sort_unstable();
                self.reached.dedup();
            }
            for neighbours in group.chunk_by(|a, b| a.zone == b.zone) {
                for exit in Crossing::all_into(scene, context.world.active, neighbours[0].zone).map(Crossing::reversed)
                {
                    self.exits.extend(self.search.labels(exit).iter().map(|&label| (exit, label)));
                }
                self.exits.sort_unstable_by(|(a_exit, a), (b_exit, b)| {
                    (a.entrance.cmp(&b.entrance))
                        .then(b.gain.0.total_cmp(&a.gain.0))
                        .then(a.length().total_cmp(&b.length()))
                        .then_with(|| by_position(center(*a_exit), center(*b_exit)))
                });
                let first_feed = feeds.len();
                for paths in self.exits.chunk_by(|(_, a), (_, b)| a.entrance == b.entrance) {
                    let (exit, best) = paths[0];
                    let start = self.portal_ids.len();
                    self.portal_ids
                        .extend(self.search.path(exit, best.entrance).map(|step| scene.portals.id(step.portal())));
                    feeds.push(Feed::of(paths, falloff, [start, self.portal_ids.len()]));
                }
                self.exits.clear();
                for playing_bed in neighbours {
                    feeds_of_bed[playing_bed.bed] = first_feed..feeds.len();
                }
            }
        }
    }

    /// Measures the last legs again, from where the listener is now.
    pub fn follow_listener(&mut self, context: &BedContext) {
        for (side, zone) in self.sides.iter_mut().zip(context.location.sides) {
            let Some(zone) = zone else { continue };
            for entrance in &mut side.entrances {
                entrance.leg = last_leg(context, zone, entrance.crossing);
            }
        }
    }

    /// Appends a bed's arrivals, at the level that the listener hears them.
    pub fn append_arrivals(&self, context: &BedContext, bed: Slot, arrivals: &mut Vec<Arrival>) {
        let BedContext { world: World { scene, settings, .. }, location, .. } = context;
        let placed = &scene.beds[bed];
        let start = arrivals.len();
        match (placed.home.zone, location.doorway) {
            _ if !settings.enabled => arrivals.push(Arrival::ALL_ROUND),
            (BedZone::Absent, _) => {}
            (BedZone::Zone(home), Some(doorway)) if 0.0 < location.blend && location.blend < 1.0 => {
                self.append_side(context, 0, bed, home, arrivals);
                let middle = arrivals.len();
                self.append_side(context, 1, bed, home, arrivals);
                doorway::blend(arrivals, start, middle, scene.portals.id(doorway), location.blend);
            }
            (BedZone::Zone(home), _) if location.zone.is_some() => {
                self.append_side(context, usize::from(location.blend > 0.5), bed, home, arrivals);
            }
            _ => arrivals.push(context.open_air.map_or(Arrival::ALL_ROUND, |open| open.arrival(placed.bed.falloff))),
        }
        let (overlay, immersion) = (context.overlay_arrival(bed), context.immersion(bed));
        for arrival in &mut arrivals[start..] {
            arrival.gain = arrival.gain + placed.bed.volume + placed.home.volume;
            if let Some(overlay) = overlay {
                arrival.gain = arrival.gain + overlay.gain;
                arrival.aim_towards(&overlay, if arrival.opening.is_none() { arrival.spread } else { 0.0 });
            }
            immersion.apply(arrival);
        }
    }

    fn append_side(&self, context: &BedContext, side: usize, bed: Slot, home: Slot, arrivals: &mut Vec<Arrival>) {
        if context.location.sides[side] == Some(home) {
            return arrivals.push(Arrival::ALL_ROUND);
        }
        let Side { entrances, feeds, feeds_of_bed } = &self.sides[side];
        let falloff = context.world.scene.beds[bed].bed.falloff;
        let start = arrivals.len();
        arrivals.extend(feeds[feeds_of_bed[bed].clone()].iter().filter_map(|feed| {
            let Entrance { crossing, leg } = &entrances[feed.entrance];
            let gain = (feed.gain + leg.loss.gain(falloff)).at_most_unity();
            gain.is_audible().then(|| Arrival {
                opening: Some(context.world.scene.portals.id(crossing.portal())),
                direction: leg.direction,
                spread: leg.spread,
                length: feed.length + leg.loss.length,
                gain,
                cutoff: feed.cutoff,
                portals: feed.portals,
            })
        }));
        let heard = &mut arrivals[start..];
        scale_to(heard, in_parallel(heard.iter().map(|arrival| arrival.gain), falloff).at_most_unity());
    }

    /// The portals of an arrival's best path, from the bed. They are valid until the next solve.
    pub fn portals(&self, arrival: &Arrival) -> &[PortalId] {
        self.portal_ids.get(arrival.portals[0]..arrival.portals[1]).unwrap_or_default()
    }
}

impl Feed {
    /// Joins the paths to one entrance. The first is the best.
    fn of(paths: &[(Crossing, Label)], falloff: f32, portals: [usize; 2]) -> Self {
        let best = paths[0].1;
        let labels = paths.iter().map(|(_, label)| label);
        let weight = |label: &Label| (label.gain - best.gain).power();
        let cutoff = labels.clone().map(|label| label.cutoff.0 * weight(label)).sum::<f32>()
            / labels.clone().map(weight).sum::<f32>();
        Self {
            entrance: best.entrance,
            // Several openings together bring no more of a bed than there is in its own zone.
            gain: in_parallel(labels.map(|label| label.gain), falloff).at_most_unity(),
            cutoff: Hertz(cutoff),
            length: best.length(),
            portals,
        }
    }
}

fn last_leg(context: &BedContext, zone: Slot, crossing: Crossing) -> Leg {
    let in_doorway = context.location.doorway == Some(crossing.portal());
    Leg::new(context.world.scene, zone, crossing, context.location.position, in_doorway)
}
