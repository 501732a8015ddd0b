//! The point sounds' search. It runs outwards from one endpoint, the root, and any number of far endpoints read it at
//! their own zones.
//!
//! It finds chains of portals, loudest first, and goes only as far as it is asked to. A path's length and bends do not
//! add up portal by portal, so each crossing keeps its few best chains, and each far endpoint measures them itself.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use glam::{Affine3A, Vec3};

use super::bends_and_air::{bend_loss, scale_bends};
use super::crossing::Crossing;
use super::endpoint::Endpoint;
use super::taut_line::{LineMeasure, TautLine, touch};
use crate::buffers::clear_for;
use crate::geometry::by_position;
use crate::scene::{Scene, World, Zone};
use crate::slots::Slot;
use crate::units::{Decibels, spreading};

/// The most chains that are kept through each portal, in each direction.
const CHAINS_PER_CROSSING: u8 = 24;
/// Pairs of a number of zones reached and the smaller limit that applies beyond it. By then the paths are faint, and
/// masked by reverb.
const THINNING: [(usize, u8); 2] = [(256, 2), (64, 4)];
/// The most chains that are extended from each zone. This keeps the work proportional to the number of portals.
const CHAINS_ON_PER_ZONE: usize = 48;

/// Queueing this many chains counts as a step, since the outdoors may have a thousand exits.
const PUSHES_PER_STEP: usize = 16;
/// Measuring a long chain counts as one more step for each so many of its portals.
const PORTALS_PER_STEP: usize = 4;

const SURE_SHARE_OF_BEND: f32 = 0.8;

/// An index into [`PortalSearch::found`].
pub(super) type ChainIndex = usize;

/// A chain of portals from the root, stored as its last crossing and the chain before that.
#[derive(Clone, Copy)]
struct Chain {
    crossing: Crossing,
    before: Option<ChainIndex>,
    /// The point of its last portal that it was measured to. Its points are in the space of the search's [`Anchor`].
    reach: Vec3,
    /// The length of the line up to `reach`. `corner` is its last bend.
    length: f32,
    corner: Vec3,
    doors: Decibels,
    /// The sum of the losses at its bends so far.
    bends: Decibels,
    /// An estimate of the loudest that any path along it can be.
    level: Decibels,
    /// Whether its line has been measured. Until then, `level` is its parent's with the last door's loss added.
    measured: bool,
}

impl Chain {
    fn measure(
        self,
        line: &mut TautLine,
        found: &[(Chain, Option<ChainIndex>)],
        world: &World,
        root: &Endpoint,
        anchor: &Anchor,
    ) -> Self {
        line.thread(crossings_of(found, self.before));
        let LineMeasure { length, muffling, bends } =
            line.measure(world.scene, root.zone, [root.position, anchor.to_world(self.reach)]);
        let level = self.level.min(self.doors + spreading(length) + muffling + scale_bends(world.settings, bends));
        Self {
            level,
            measured: true,
            length,
            bends,
            corner: anchor.to_local(line.last_bend().unwrap_or(root.position)),
            ..self
        }
    }
}

impl Ord for Chain {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.level.0.total_cmp(&other.level.0))
            .then(other.before.cmp(&self.before))
            .then_with(|| by_position(other.reach, self.reach))
    }
}

impl PartialOrd for Chain {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Chain {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Chain {}

/// The chains into one zone, as a linked list through [`PortalSearch::found`].
#[derive(Clone, Copy, Default)]
struct Entries {
    first: Option<ChainIndex>,
    last: Option<ChainIndex>,
    count: usize,
}

/// Ties a search to its root's zone, so that it stays valid in rooms that move together, as a ship's do.
#[derive(Default)]
struct Anchor {
    /// The zone's transform when the search began, and now.
    began: Affine3A,
    now: Affine3A,
    /// The transform from the world as it was then to the world as it is, and back. `None` until the zone moves.
    moved: Option<[Affine3A; 2]>,
}

impl Anchor {
    fn to_world(&self, point: Vec3) -> Vec3 {
        self.moved.map_or(point, |[forth, _]| forth.transform_point3(point))
    }

    fn to_local(&self, point: Vec3) -> Vec3 {
        self.moved.map_or(point, |[_, back]| back.transform_point3(point))
    }
}

#[derive(Default)]
pub(super) struct PortalSearch {
    root: Option<Endpoint>,
    anchor: Anchor,
    /// Each chain, with the index of the next one into the same zone.
    found: Vec<(Chain, Option<ChainIndex>)>,
    queue: BinaryHeap<Chain>,
    into_zone: Vec<Entries>,
    zones_reached: usize,
    kept_at_crossing: Vec<u8>,
    line: TautLine,
    /// The steps that the search may still take. `None` means no limit.
    pub allowance: Option<usize>,
    /// Whether the search has stopped for lack of steps.
    pub was_cut_short: bool,
}

impl PortalSearch {
    /// The endpoint that the search began from.
    pub fn root(&self) -> Option<&Endpoint> {
        self.root.as_ref()
    }

    /// Moves the search along with its root's zone. The outdoors does not move, wherever its node is.
    pub fn follow_root_zone(&mut self, scene: &Scene) {
        let Some((root, zone)) = self.root.as_mut().and_then(|root| root.zone.map(|zone| (root, zone))) else { return };
        let Zone { transform, outdoors, .. } = scene.zones[zone].zone;
        if std::mem::replace(&mut self.anchor.now, transform) != transform && !outdoors {
            let (position, forth) = (self.anchor.to_local(root.position), transform * self.anchor.began.inverse());
            self.anchor.moved = Some([forth, forth.inverse()]).filter(|moved| moved.iter().all(Affine3A::is_finite));
            root.position = self.anchor.to_world(position);
        }
    }

    /// The zones that the search has reached, loudest first, with repeats.
    pub fn zones(&self, scene: &Scene) -> impl Iterator<Item = Slot> {
        let beyond = self.found.iter().filter_map(|(chain, _)| chain.crossing.destination(scene));
        self.root.and_then(|root| root.zone).into_iter().chain(beyond)
    }

    /// How many chains the search has found.
    pub fn len(&self) -> usize {
        self.found.len()
    }

    fn is_full(&self, crossing: Crossing) -> bool {
        let thinned = THINNING.into_iter().find(|&(zones, _)| self.zones_reached > zones);
        self.kept_at_crossing[crossing.index()] >= thinned.map_or(CHAINS_PER_CROSSING, |(_, kept)| kept)
    }

    /// The most chains that the search can find.
    pub fn capacity(&self) -> usize {
        self.found.capacity()
    }

    /// Forgets the search. It also sizes the buffers, so that searching allocates nothing.
    pub fn clear(&mut self, world: &World) {
        let (zones, crossings) = (world.scene.zones.slot_count(), 2 * world.scene.portals.slot_count());
        (self.root, self.zones_reached) = (None, 0);
        clear_for(&mut self.found, crossings * usize::from(CHAINS_PER_CROSSING));
        let mut queue = std::mem::take(&mut self.queue).into_vec();
        clear_for(&mut queue, crossings * CHAINS_ON_PER_ZONE);
        self.queue = queue.into();
        self.into_zone.clear();
        self.into_zone.resize(zones, Entries::default());
        self.kept_at_crossing.clear();
        self.kept_at_crossing.resize(crossings, 0);
        self.line.reserve(zones);
    }

    /// Starts a search. The buffers must have been cleared for this scene.
    pub fn start(&mut self, world: &World, root: &Endpoint) {
        if self.root.is_some() {
            self.clear(world);
        }
        self.root = Some(*root);
        if let Some(zone) = root.zone {
            let began = world.scene.zones[zone].zone.transform;
            self.anchor = Anchor { began, now: began, moved: None };
            self.extend_from(world, root, zone, None);
        }
    }

    /// The next loudest chain into a zone after `after`, searching further if need be. `None` if it would be below
    /// `floor`.
    pub fn next_into(
        &mut self,
        world: &World,
        zone: Slot,
        after: Option<ChainIndex>,
        floor: Decibels,
    ) -> Option<ChainIndex> {
        loop {
            if let Some(next) = after.map_or(self.into_zone[zone].first, |after| self.found[after].1) {
                return (self.found[next].0.level >= floor).then_some(next);
            }
            self.queue.peek().filter(|chain| chain.level >= floor)?;
            if self.allowance == Some(0) {
                self.was_cut_short = true;
                return None;
            }
            self.allowance = self.allowance.map(|steps| steps - 1);
            self.step(world)?;
        }
    }

    /// An estimate of the loudest that a path along a chain can be at a point beyond it. This is far quicker than
    /// measuring the path.
    pub fn level_at(&self, world: &World, chain: ChainIndex, point: Vec3) -> Decibels {
        let Chain { crossing, reach, length, corner, bends, level, .. } = self.found[chain].0;
        let [reach, corner] = [reach, corner].map(|point| self.anchor.to_world(point));
        let pass = Vec3::from(touch(world.scene, crossing, corner.into(), point.into()).0);
        let (before, after) = (length - corner.distance(reach) + corner.distance(pass), pass.distance(point));
        let cosine = (pass - corner).normalize_or_zero().dot((point - pass).normalize_or_zero());
        // Only a part of this bend is certain, because the previous corner may slide along its edge and straighten the
        // line.
        let bend = Decibels(SURE_SHARE_OF_BEND * bend_loss(cosine, before.min(corner.distance(pass)), after).0);
        let bend = scale_bends(world.settings, bends + bend) - scale_bends(world.settings, bends);
        level + Decibels::from_amplitude(length.max(1.0) / (before + after).max(1.0)) + bend
    }

    /// A chain's crossings, from its last back to the root.
    pub fn backwards(&self, last: Option<ChainIndex>) -> impl Iterator<Item = Crossing> {
        crossings_of(&self.found, last)
    }

    fn step(&mut self, world: &World) -> Option<()> {
        let (root, next) = (self.root?, self.queue.peek()?);
        if self.is_full(next.crossing) {
            return self.queue.pop().map(drop);
        }
        if !next.measured {
            let mut chain = self.queue.peek_mut()?;
            *chain = chain.measure(&mut self.line, &self.found, world, &root, &self.anchor);
            self.allowance =
                self.allowance.map(|steps| steps.saturating_sub(self.line.portals().count() / PORTALS_PER_STEP));
            return Some(());
        }
        let chain = self.queue.pop()?;
        self.kept_at_crossing[chain.crossing.index()] += 1;
        let (zone, index) = (chain.crossing.destination(world.scene)?, self.found.len());
        self.found.push((chain, None));
        let entries = &mut self.into_zone[zone];
        match entries.last.replace(index) {
            Some(last) => self.found[last].1 = Some(index),
            None => entries.first = Some(index),
        }
        self.zones_reached += usize::from(entries.count == 0);
        entries.count += 1;
        if entries.count <= CHAINS_ON_PER_ZONE {
            self.extend_from(world, &root, zone, Some(index));
        }
        Some(())
    }

    /// Queues a longer chain through each exit of a zone, unless that leads to a zone which the chain has already
    /// passed.
    fn extend_from(&mut self, world: &World, root: &Endpoint, zone: Slot, before: Option<ChainIndex>) {
        let (scene, queued) = (world.scene, self.queue.len());
        let (from, doors, level) = before.map_or((root.position, Decibels::UNITY, Decibels::UNITY), |before| {
            let chain = &self.found[before].0;
            (self.anchor.to_world(chain.reach), chain.doors, chain.level)
        });
        for crossing in Crossing::all_into(scene, world.active, zone).map(Crossing::reversed) {
            let beyond = crossing.destination(scene);
            if self.is_full(crossing) || crossings_of(&self.found, before).any(|passed| passed.origin(scene) == beyond)
            {
                continue;
            }
            let placed = &scene.portals[crossing.portal()];
            // The root may be most of the way through the door that it stands in, so that door's loss is left out of
            // the estimate.
            let is_stood_in = root.doorway.is_some_and(|doorway| doorway.portal == crossing.portal());
            let door = if is_stood_in { Decibels::UNITY } else { placed.gain };
            let reach = self.anchor.to_local(placed.opening.nearest_point(from));
            let (doors, level) = (doors + door, level + door);
            let bends = Decibels::UNITY;
            let chain =
                Chain { crossing, before, reach, length: 0.0, corner: reach, doors, bends, level, measured: false };
            // A chain with no door loss would come straight out of the queue to be measured, so measuring it now saves
            // a step.
            let is_next = door == Decibels::UNITY && self.allowance.is_none();
            self.queue.push(if is_next {
                chain.measure(&mut self.line, &self.found, world, root, &self.anchor)
            } else {
                chain
            });
        }
        self.allowance =
            self.allowance.map(|steps| steps.saturating_sub((self.queue.len() - queued) / PUSHES_PER_STEP));
    }
}

fn crossings_of(found: &[(Chain, Option<ChainIndex>)], last: Option<ChainIndex>) -> impl Iterator<Item = Crossing> {
    std::iter::successors(last, |&index| found[index].0.before).map(|index| found[index].0.crossing)
}
