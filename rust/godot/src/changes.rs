//! The queue through which nodes tell the manager that they have changed.
//!
//! Setters only push here and never call the manager, so a node can be changed from inside any callback.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use godot::prelude::*;

#[derive(Default)]
struct Queue {
    nodes: Vec<InstanceId>,
    /// Point sounds, zones and portals that have only moved, which are cheaper to update than to read again.
    moves: Vec<InstanceId>,
    /// Portals of which only the door has moved.
    doors: Vec<InstanceId>,
    requests: Requests,
    /// The bakers that are in the middle of placing their zones and portals.
    placing: Vec<InstanceId>,
}

/// What nodes have asked for, or announced, since the last tick.
#[derive(Default)]
pub struct Requests {
    pub solve: bool,
    pub door: bool,
    /// When a sound last paused, resumed or changed its pitch.
    pub speed_changed: Option<Instant>,
}

/// `None` while no manager is listening, as in the editor.
static QUEUE: Mutex<Option<Queue>> = Mutex::new(None);

fn queue() -> MutexGuard<'static, Option<Queue>> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn set_listening(listening: bool) {
    *queue() = listening.then(Queue::default);
}

/// Queues a node to be read again. A node outside the tree is skipped, since it is read when it enters.
pub fn mark(node: &Gd<Node>) {
    if node.is_inside_tree() {
        mark_id(node.instance_id());
    }
}

pub fn mark_id(node: InstanceId) {
    if let Some(queue) = queue().as_mut() {
        queue.nodes.push(node);
    }
}

pub fn mark_moved(node: InstanceId) {
    if let Some(queue) = queue().as_mut() {
        queue.moves.push(node);
    }
}

pub fn take_moves(into: &mut Vec<InstanceId>) {
    if let Some(queue) = queue().as_mut() {
        into.append(&mut queue.moves);
    }
}

pub fn request_solve() {
    if let Some(queue) = queue().as_mut() {
        queue.requests.solve = true;
    }
}

pub fn mark_door(portal: InstanceId) {
    queue().iter_mut().for_each(|queue| queue.doors.push(portal));
}

pub fn announce_door(portal: InstanceId) {
    if let Some(queue) = queue().as_mut() {
        queue.doors.push(portal);
        queue.requests.door = true;
    }
}

pub fn announce_speed_change() {
    if let Some(queue) = queue().as_mut() {
        queue.requests.speed_changed = Some(Instant::now());
    }
}

/// While one exists, a baker's zones and portals are not read, so that the last bake is heard until the next is whole.
pub struct Placing(InstanceId);

impl Placing {
    pub fn begin(baker: InstanceId) -> Self {
        queue().iter_mut().for_each(|queue| queue.placing.push(baker));
        Self(baker)
    }
}

impl Drop for Placing {
    fn drop(&mut self) {
        queue().iter_mut().for_each(|queue| queue.placing.retain(|&baker| baker != self.0));
    }
}

pub fn placing_bakers() -> Vec<InstanceId> {
    queue().as_ref().map(|queue| queue.placing.clone()).unwrap_or_default()
}

pub fn take_doors() -> Vec<InstanceId> {
    queue().as_mut().map(|queue| std::mem::take(&mut queue.doors)).unwrap_or_default()
}

pub fn take_nodes() -> Vec<InstanceId> {
    queue().as_mut().map(|queue| std::mem::take(&mut queue.nodes)).unwrap_or_default()
}

pub fn take_requests() -> Requests {
    queue().as_mut().map(|queue| std::mem::take(&mut queue.requests)).unwrap_or_default()
}
