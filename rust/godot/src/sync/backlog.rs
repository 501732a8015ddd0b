//! Spreads the reading of a large level's zones and portals over several ticks, nearest to the listener first.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use glam::Vec3;
use godot::prelude::*;
use ordered_float::OrderedFloat;
use rustc_hash::FxHashSet;

use crate::changes;
use crate::convert::{alive, placement};
use crate::nodes::{AmbientSource3D, AudioPortal3D, AudioZone3D};

/// This many areas are read in the tick in which they change, however long that takes.
const MOST_AT_ONCE: usize = 128;
/// The rest get this much of each tick, and this many are read in it even on a slow machine.
const BUDGET: Duration = Duration::from_micros(1200);
const LEAST_PER_TICK: usize = 8;
/// A large bake replaces rooms that are being heard, or that the game has done without. It gets only this many at once.
const MOST_BAKED_AT_ONCE: usize = 16;
/// A sound's room and its openings are taken to lie within this distance of it.
const ROOM_METERS: f32 = 10.0;

#[derive(Default)]
pub struct Backlog {
    /// New zones and portals, by their distance from the listener when they were queued.
    areas: BTreeSet<(OrderedFloat<f32>, InstanceId)>,
    /// Those that have been read before, oldest change first. Nothing waits for these.
    changed: VecDeque<InstanceId>,
    /// The two queues take turns.
    is_turn_of_changed: bool,
    /// Everything in those two, and in `beds`.
    queued: FxHashSet<InstanceId>,
    /// New beds wait for all the new areas, since one whose room is missing would be heard everywhere.
    beds: Vec<InstanceId>,
    /// The areas of bakers that are still placing them.
    held: Vec<InstanceId>,
    /// How many areas are yet to be read in this tick whatever the time, and when the time for the others ends.
    at_once: usize,
    deadline: Option<Instant>,
}

impl Backlog {
    /// Takes out of `nodes` those that must wait for [`Self::next`]. `is_known` tells a node that has been read before.
    pub fn defer(
        &mut self,
        nodes: &mut Vec<InstanceId>,
        is_known: impl Fn(InstanceId) -> bool,
        listener: impl FnOnce() -> Vec3,
    ) {
        let most = if self.held.is_empty() { MOST_AT_ONCE } else { MOST_BAKED_AT_ONCE };
        self.hold(nodes, &is_known);
        if nodes.len() <= MOST_AT_ONCE && self.areas.is_empty() {
            return;
        }
        let (is_large, was_idle) = (nodes.len() > MOST_AT_ONCE, self.queued.is_empty());
        let (listener, mut changed) = (listener(), BTreeSet::new());
        nodes.retain(|&id| {
            let Some(node) = alive::<Node3D>(Some(id)).filter(|node| node.is_inside_tree()) else { return true };
            let (is_new, is_bed) = (!is_known(id), node.is_dynamic_class_of::<AmbientSource3D>());
            // A door that is swinging does not wait for a level that is loading.
            let waits = if is_area(&node) { is_new || is_large } else { is_new && is_bed };
            if waits && self.queued.insert(id) {
                match (is_bed, is_new) {
                    (true, _) => self.beds.push(id),
                    (_, true) => _ = self.areas.insert((OrderedFloat(distance_to(&node, listener)), id)),
                    (_, false) => _ = changed.insert((OrderedFloat(distance_to(&node, listener)), id)),
                }
            }
            !waits
        });
        self.changed.extend(changed.into_iter().map(|(_, id)| id));
        self.at_once = if was_idle { most } else { self.at_once };
    }

    /// Keeps back what a baker has placed so far, and any node that has gone meanwhile, which it may have removed.
    pub fn hold(&mut self, nodes: &mut Vec<InstanceId>, is_known: impl Fn(InstanceId) -> bool) {
        let bakers = changes::placing_bakers();
        if bakers.is_empty() {
            return nodes.append(&mut self.held);
        }
        self.held.extend(nodes.extract_if(.., |&mut id| {
            let parent = alive::<Node3D>(Some(id)).filter(is_area).map(|area| area.get_parent());
            parent.is_some_and(|parent| parent.map_or(is_known(id), |parent| bakers.contains(&parent.instance_id())))
        }));
    }

    /// Starts this tick's time for reading.
    pub fn begin_tick(&mut self) {
        self.deadline = (!self.queued.is_empty()).then(|| Instant::now() + BUDGET);
        self.at_once = self.at_once.max(LEAST_PER_TICK);
    }

    /// The next node to read. `None` once the tick's time has run out, unless `must_finish`.
    pub fn next(&mut self, must_finish: bool) -> Option<InstanceId> {
        let has_time = || must_finish || self.at_once > 0 || self.deadline.is_some_and(|it| Instant::now() < it);
        let id = if self.areas.is_empty() && !self.beds.is_empty() {
            self.beds.pop()
        } else if self.queued.is_empty() || !has_time() {
            None
        } else if self.areas.is_empty() || (!self.changed.is_empty() && self.is_turn_of_changed) {
            self.is_turn_of_changed = false;
            self.changed.pop_front()
        } else {
            self.is_turn_of_changed = true;
            self.areas.pop_first().map(|(_, id)| id)
        }?;
        self.at_once = self.at_once.saturating_sub(1);
        self.queued.remove(&id);
        Some(id)
    }

    /// How far from the listener a sound can be and have its rooms known. `None` if all are.
    pub fn known_meters(&self) -> Option<f32> {
        self.areas.first().map(|&(meters, _)| (meters.0 - ROOM_METERS).max(ROOM_METERS))
    }
}

fn is_area(node: &Gd<Node3D>) -> bool {
    node.is_dynamic_class_of::<AudioZone3D>() || node.is_dynamic_class_of::<AudioPortal3D>()
}

/// An area is taken to be where its first shape is, and the outdoors to be everywhere.
fn distance_to(area: &Gd<Node3D>, listener: Vec3) -> f32 {
    if area.clone().try_cast::<AudioZone3D>().is_ok_and(|zone| zone.bind().outdoors) {
        return 0.0;
    }
    let shape = (area.get_child_count() > 0).then(|| area.get_child(0)?.try_cast::<Node3D>().ok()).flatten();
    listener.distance(placement(shape.as_ref().unwrap_or(area)).translation.into())
}
