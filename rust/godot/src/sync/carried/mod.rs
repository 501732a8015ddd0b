//! Moves the zones and portals of a large vehicle without asking Godot about each.
//!
//! A carrier is an ancestor whose move takes many areas along. Only its transform is read in every tick, and the areas
//! are placed from that. They take turns to be read as well, which shows one that has begun to move within the vehicle.

mod area;
mod lineage;

use std::collections::BTreeMap;

use glam::Affine3A;
use godot::prelude::*;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::record_kind::RecordKind;
use super::world::World;
use crate::convert::placement;
use area::{QuietArea, QuietFollower};
use lineage::Lineage;

/// It is worth doing only when at least this many areas are moving.
const FEWEST_CARRIED: usize = 64;
/// Each area is read once in this many ticks, and at least this many are read in each tick.
const TICKS_PER_TURN: usize = 16;
const FEWEST_READ: usize = 16;
/// The most areas that are taken on in one tick.
const MOST_BOARDING: usize = 128;
/// After a carrier has been still for this many ticks, its areas are let go as their turns come.
const STILL_TICKS: u32 = 30;
/// How far an area may be from where its carrier would have it, besides rounding.
const TOLERANCE: f32 = 0.001;

struct Carrier {
    node: Gd<Node3D>,
    /// It is NaN once the node has left the tree.
    placement: Affine3A,
    /// Whether its areas have yet to be placed there.
    is_ahead: bool,
    /// Whether it has been found to have moved since the last tick, as by a query.
    has_moved: bool,
    ticks_still: u32,
    area_count: usize,
}

impl Carrier {
    fn placement_now(&self) -> Affine3A {
        let is_here = self.node.is_instance_valid() && self.node.is_inside_tree();
        if is_here { placement(&self.node) } else { Affine3A::NAN }
    }
}

struct CarriedArea {
    carrier: InstanceId,
    /// Its transform relative to the carrier.
    offset: Affine3A,
    world: InstanceId,
    kind: RecordKind,
    area: QuietArea,
    follower: Option<QuietFollower>,
}

/// A moving area, as it has just been read.
pub(super) struct AreaMove<'a> {
    pub node: &'a Gd<Node3D>,
    pub world: InstanceId,
    pub kind: RecordKind,
    pub placement: Affine3A,
}

#[derive(Default)]
pub(super) struct CarriedAreas {
    carriers: FxHashMap<InstanceId, Carrier>,
    areas: IndexMap<InstanceId, CarriedArea, FxBuildHasher>,
    next_turn: usize,
    /// The areas whose lineage was noted in this tick, and those of the tick before.
    boarding: [FxHashMap<InstanceId, Lineage>; 2],
    /// How many areas that are not carried have moved in this tick, and in the one before.
    loose_counts: [usize; 2],
}

impl CarriedAreas {
    pub fn has(&self, id: InstanceId) -> bool {
        self.areas.contains_key(&id)
    }

    /// Whether an area is carried, by something that has moved in the last tick.
    pub fn is_moving(&self, id: InstanceId) -> bool {
        self.carrier_of(id).is_some_and(|carrier| carrier.ticks_still == 0)
    }

    /// Whether an area's carrier has moved since the last tick. `None` if it is not carried.
    pub fn has_moved(&self, id: InstanceId) -> Option<bool> {
        self.carrier_of(id).map(|carrier| carrier.has_moved || carrier.placement_now() != carrier.placement)
    }

    fn carrier_of(&self, id: InstanceId) -> Option<&Carrier> {
        self.carriers.get(&self.areas.get(&id)?.carrier)
    }

    /// Polls the doors, and adds the areas whose turn it is to `to_read`.
    pub fn begin_tick(&mut self, to_read: &mut Vec<InstanceId>) {
        self.boarding.swap(0, 1);
        self.boarding[0].clear();
        self.loose_counts = [0, self.loose_counts[0]];
        self.areas.values_mut().filter_map(|area| area.follower.as_mut()).for_each(QuietFollower::poll);
        for _ in 0..self.areas.len().div_ceil(TICKS_PER_TURN).max(FEWEST_READ).min(self.areas.len()) {
            self.next_turn = self.next_turn.checked_sub(1).unwrap_or(usize::MAX).min(self.areas.len() - 1);
            let Some((&id, area)) = self.areas.get_index(self.next_turn) else { break };
            to_read.push(id);
            if self.carriers[&area.carrier].ticks_still > STILL_TICKS {
                self.let_go(id);
            }
        }
    }

    /// Says that the doors' followers have been asked between two ticks.
    pub fn forget_poses(&mut self) {
        self.areas.values_mut().filter_map(|area| area.follower.as_mut()).for_each(|follower| follower.pose = None);
    }

    /// Call it once the tick has followed the carriers.
    pub fn end_tick(&mut self) {
        for carrier in self.carriers.values_mut() {
            carrier.ticks_still = if std::mem::take(&mut carrier.has_moved) { 0 } else { carrier.ticks_still + 1 };
        }
    }

    /// Places the areas of each carrier that has moved. Those that cannot be are let go, and added to `to_read`.
    pub fn follow_carriers(&mut self, worlds: &mut BTreeMap<InstanceId, World>, to_read: &mut Vec<InstanceId>) {
        for carrier in self.carriers.values_mut() {
            let now = carrier.placement_now();
            carrier.is_ahead = std::mem::replace(&mut carrier.placement, now) != now;
            carrier.has_moved |= carrier.is_ahead;
        }
        if !self.carriers.values().any(|carrier| carrier.is_ahead) {
            return;
        }
        let first_lost = to_read.len();
        for (&id, CarriedArea { carrier, offset, world, kind, .. }) in &self.areas {
            let Carrier { placement, is_ahead, .. } = &self.carriers[carrier];
            if *is_ahead && !worlds.get_mut(world).is_some_and(|it| kind.place(&mut it.core, id, *placement * *offset))
            {
                to_read.push(id);
            }
        }
        to_read[first_lost..].iter().for_each(|&id| self.let_go(id));
    }

    /// Checks a carried area against its node, and lets it go if they differ. Returns whether it is still carried.
    pub fn confirm(&mut self, AreaMove { node, world, kind, placement }: AreaMove) -> bool {
        let Some(area) = self.areas.get(&node.instance_id()) else { return false };
        let carrier = &self.carriers[&area.carrier];
        let expected = carrier.placement_now() * area.offset;
        let rounding = 16.0 * f32::EPSILON * placement.translation.abs().max_element();
        let holds = (area.world, area.kind) == (world, kind)
            && expected.matrix3.abs_diff_eq(placement.matrix3, TOLERANCE)
            && expected.translation.abs_diff_eq(placement.translation, TOLERANCE + rounding)
            && carrier.node.is_ancestor_of(node);
        if holds {
            area.area.leave_physics()
        } else {
            self.let_go(node.instance_id())
        }
        holds
    }

    /// Offers an area that has moved in this tick and is not carried. Finding its carrier takes two ticks. Returns
    /// false once it has turned out that it cannot be carried.
    pub fn offer(&mut self, area: AreaMove) -> bool {
        self.loose_counts[0] += 1;
        let id = area.node.instance_id();
        if let Some(lineage) = self.boarding[1].remove(&id) {
            return lineage.carrier_of(area.node).and_then(|carrier| self.take_on(area, carrier)).is_some();
        }
        if self.loose_counts[1] + self.areas.len() >= FEWEST_CARRIED && self.boarding[0].len() < MOST_BOARDING {
            self.boarding[0].insert(id, Lineage::of(area.node));
        }
        true
    }

    fn take_on(&mut self, AreaMove { node, world, kind, placement: now }: AreaMove, carrier: Gd<Node3D>) -> Option<()> {
        let (id, placement) = (carrier.instance_id(), placement(&carrier));
        let offset = Some(placement.inverse() * now).filter(Affine3A::is_finite)?;
        let (area, follower) = (QuietArea::of(node)?, QuietFollower::of(node));
        area.leave_physics();
        self.areas.insert(node.instance_id(), CarriedArea { carrier: id, offset, world, kind, area, follower });
        let new = Carrier { node: carrier, placement, is_ahead: false, has_moved: true, ticks_still: 0, area_count: 0 };
        self.carriers.entry(id).or_insert(new).area_count += 1;
        Some(())
    }

    /// Stops carrying an area, if it is carried.
    pub fn let_go(&mut self, id: InstanceId) {
        let Some(area) = self.areas.swap_remove(&id) else { return };
        self.carriers.entry(area.carrier).and_modify(|carrier| carrier.area_count -= 1);
        if self.carriers[&area.carrier].area_count == 0 {
            self.carriers.remove(&area.carrier);
        }
    }

    /// Every area that is carried.
    pub fn all(&self) -> impl Iterator<Item = InstanceId> {
        self.areas.keys().copied()
    }
}
