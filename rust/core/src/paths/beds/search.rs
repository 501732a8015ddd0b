//! The beds' search. It runs once outwards from the listener, and every bed then reads it at its own zone's portals.
//!
//! It is Dijkstra's algorithm over crossings, with one label for each opening of the listener's zone (up to
//! [`MAX_PATHS`]), so that a bed is heard from every door that leads to it.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use std::ops::Range;

use arrayvec::ArrayVec;

use super::BedContext;
use super::leg::{Leg, LegCache, LegLoss};
use crate::buffers::clear_for;
use crate::geometry::by_position;
use crate::paths::crossing::Crossing;
use crate::scene::{Scene, World};
use crate::settings::MAX_PATHS;
use crate::slots::Slot;
use crate::units::{Decibels, Hertz};

/// The buffers are sized for zones with about this many openings.
const HOPS_PER_CROSSING: usize = 8;

/// An opening of the listener's zone, and the leg from it to the listener.
#[derive(Clone, Copy)]
pub(super) struct Entrance {
    pub crossing: Crossing,
    pub leg: Leg,
}

/// What one search is for.
pub(super) struct BedQuery<'a> {
    pub listener_zone: Slot,
    pub entrances: &'a [Entrance],
    pub falloff: f32,
    /// A zone that paths may start in but not pass through.
    pub barrier: Option<Slot>,
    /// The crossings into the outdoors that a bed can get to.
    pub outlets: &'a [Crossing],
}

/// The crossings by which a bed may enter a zone.
pub(super) fn ways_into(world: &World, zone: Slot, outlets: &[Crossing]) -> impl Iterator<Item = Crossing> {
    let is_outdoors = world.scene.zones[zone].zone.outdoors;
    let indoors = (!is_outdoors).then(|| Crossing::all_into(world.scene, world.active, zone));
    indoors.into_iter().flatten().chain(outlets.iter().copied().take_while(move |_| is_outdoors))
}

/// The best path from a crossing to the listener by way of one entrance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Label {
    rank: LabelRank,
    pub entrance: usize,
    /// The gain up to the entrance. The last leg is left out, because it changes every tick.
    pub gain: Decibels,
    pub cutoff: Hertz,
    /// The next crossing towards the listener.
    pub next: Option<Crossing>,
    settled: bool,
    /// A path crosses the outdoors at most once.
    has_been_outdoors: bool,
}

impl Label {
    /// The metres up to the entrance.
    pub fn length(&self) -> f32 {
        f32::from_bits(self.rank.length)
    }

    fn order(&self) -> (LabelRank, usize) {
        (self.rank, self.entrance)
    }
}

/// A cost and a length, as the bits of floats. Neither is ever negative, so the bits sort as the floats do, and pack
/// into the queue's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct LabelRank {
    cost: u32,
    length: u32,
}

impl LabelRank {
    const START: Self = Self { cost: 0, length: 0 };

    fn plus(self, cost: f32, length: f32) -> Self {
        let add = |bits: u32, more: f32| (f32::from_bits(bits) + more.max(0.0)).to_bits();
        Self { cost: add(self.cost, cost), length: add(self.length, length) }
    }
}

/// A leg across a zone, from one of its entrances to the middle of another opening.
#[derive(Clone, Copy)]
struct Hop {
    before: Crossing,
    loss: LegLoss,
}

#[derive(Default)]
pub(super) struct BedSearch {
    labels: Vec<ArrayVec<Label, MAX_PATHS>>,
    reached: Vec<Crossing>,
    /// Each label's rank, entrance and crossing, packed so as to sort in that order.
    queue: BinaryHeap<Reverse<u128>>,
    /// For each crossing that this search has expanded, its range of `hops`.
    hops_to: Vec<Option<Range<usize>>>,
    hops: Vec<Hop>,
    legs: LegCache,
    zones: Vec<Slot>,
    is_zone_reached: Vec<bool>,
}

impl BedSearch {
    pub fn run(&mut self, context: &BedContext, query: &BedQuery) {
        let scene = context.world.scene;
        self.reset(scene);
        let cost_of = |loss: &LegLoss| {
            (-loss.gain(query.falloff).0 + context.world.settings.distance_penalty_db_per_meter * loss.length).max(0.0)
        };
        for (entrance, Entrance { crossing, leg }) in query.entrances.iter().enumerate() {
            let rank = LabelRank::START.plus(cost_of(&leg.loss), 0.0);
            let label = Label {
                rank,
                entrance,
                gain: Decibels::UNITY,
                cutoff: Hertz::OPEN,
                next: None,
                settled: false,
                has_been_outdoors: false,
            };
            self.offer(scene, query, *crossing, label);
        }
        while let Some(Reverse(packed)) = self.queue.pop() {
            let rank = LabelRank { cost: (packed >> 96) as u32, length: (packed >> 64) as u32 };
            let (entrance, crossing) = ((packed >> 32) as u32 as usize, Crossing::at(packed as u32 as usize));
            let Some(label) = self.settle(crossing, (rank, entrance)) else { continue };
            let is_outdoors =
                |crossing: Crossing| crossing.origin(scene).is_some_and(|it| scene.zones[it].zone.outdoors);
            let has_been_outdoors = label.has_been_outdoors || is_outdoors(crossing);
            for index in self.find_hops(context, query, crossing) {
                let Hop { before, loss } = self.hops[index];
                if has_been_outdoors && is_outdoors(before) {
                    continue;
                }
                let longer = Label {
                    rank: rank.plus(cost_of(&loss), loss.length),
                    gain: label.gain + loss.gain(query.falloff),
                    next: Some(crossing),
                    settled: false,
                    has_been_outdoors,
                    ..label
                };
                self.offer(scene, query, before, longer);
            }
        }
    }

    /// The legs that end at a crossing. They are kept for the crossing's other labels, as long as the buffer has room.
    fn find_hops(&mut self, context: &BedContext, query: &BedQuery, crossing: Crossing) -> Range<usize> {
        if let Some(hops) = &self.hops_to[crossing.index()] {
            return hops.clone();
        }
        let scene = context.world.scene;
        let Some(zone) = crossing.origin(scene) else { return 0..0 };
        if !std::mem::replace(&mut self.is_zone_reached[zone], true) {
            self.zones.push(zone);
        }
        if self.hops.len() + scene.portals.len() > self.hops.capacity() {
            self.hops.clear();
            self.reached.iter().for_each(|reached| self.hops_to[reached.index()] = None);
        }
        let start = self.hops.len();
        let entrances = ways_into(&context.world, zone, query.outlets).filter(|before| {
            Some(zone) != query.barrier
                && before.portal() != crossing.portal()
                && before.origin(scene) != Some(query.listener_zone)
        });
        self.hops
            .extend(entrances.map(|before| Hop { before, loss: self.legs.between(scene, zone, before, crossing) }));
        self.hops_to[crossing.index()].insert(start..self.hops.len()).clone()
    }

    /// The zones that the last search reached.
    pub fn zones(&self) -> &[Slot] {
        &self.zones
    }

    pub fn labels(&self, crossing: Crossing) -> &[Label] {
        &self.labels[crossing.index()]
    }

    /// The crossings of a label's path, towards the listener.
    pub fn path(&self, start: Crossing, entrance: usize) -> impl Iterator<Item = Crossing> {
        std::iter::successors(Some(start), move |&crossing| {
            self.labels(crossing).iter().find(|label| label.entrance == entrance)?.next
        })
    }

    fn reset(&mut self, scene: &Scene) {
        let (crossing_count, zone_count) = (2 * scene.portals.slot_count(), scene.zones.slot_count());
        for crossing in self.reached.drain(..) {
            self.labels[crossing.index()].clear();
            self.hops_to[crossing.index()] = None;
        }
        self.zones.drain(..).for_each(|zone| self.is_zone_reached[zone] = false);
        self.zones.reserve(zone_count);
        self.is_zone_reached.resize(zone_count, false);
        self.labels.resize_with(crossing_count, ArrayVec::new);
        self.hops_to.resize(crossing_count, None);
        clear_for(&mut self.hops, HOPS_PER_CROSSING * crossing_count);
        self.legs.make_room(HOPS_PER_CROSSING * crossing_count);
        self.reached.reserve(crossing_count);
        self.queue.reserve(crossing_count * MAX_PATHS);
    }

    /// Marks a label as final and returns it. `None` if the queued label has since been replaced by a better one.
    fn settle(&mut self, crossing: Crossing, order: (LabelRank, usize)) -> Option<Label> {
        let label = self.labels[crossing.index()].iter_mut().find(|label| label.order() == order && !label.settled)?;
        label.settled = true;
        Some(*label)
    }

    /// Applies the crossing's door to a label, and keeps the label if it is among the best at that crossing.
    fn offer(&mut self, scene: &Scene, query: &BedQuery, crossing: Crossing, mut label: Label) {
        let door = &scene.portals[crossing.portal()];
        label.rank = label.rank.plus(-door.gain.0, 0.0);
        label.gain = label.gain + door.gain;
        label.cutoff = label.cutoff.min(door.cutoff);
        // A loss on the last leg does not count here, because the listener may walk up to the entrance before the next
        // solve.
        let last_leg = query.entrances[label.entrance].leg.loss.gain(query.falloff).max(Decibels::UNITY);
        if !(label.gain + last_leg).is_audible() {
            return;
        }
        let held = &mut self.labels[crossing.index()];
        if held.is_empty() {
            self.reached.push(crossing);
        }
        let worst = || (0..held.len()).max_by_key(|&index| held[index].order()).filter(|_| held.len() == MAX_PATHS);
        match held.iter().position(|held| held.entrance == label.entrance).or_else(worst) {
            None => held.push(label),
            Some(rival) if !held[rival].settled && compare(scene, &label, &held[rival]).is_lt() => held[rival] = label,
            Some(_) => return,
        }
        let parts = [label.rank.cost, label.rank.length, label.entrance as u32, crossing.index() as u32];
        self.queue.push(Reverse(parts.into_iter().fold(0, |packed, part| packed << 32 | u128::from(part))));
    }
}

fn compare(scene: &Scene, a: &Label, b: &Label) -> Ordering {
    a.order().cmp(&b.order()).then_with(|| match (a.next, b.next) {
        (Some(a), Some(b)) => {
            by_position(scene.portals[a.portal()].opening.center, scene.portals[b.portal()].opening.center)
        }
        _ => Ordering::Equal,
    })
}
