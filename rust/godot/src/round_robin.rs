//! Visits a changing set of nodes in rotation, a few at a time, to spread polling over many ticks.

use std::collections::BTreeMap;
use std::ops::Bound;

use godot::prelude::InstanceId;

/// The first node of a batch costs several times as much as the rest, because the processor's caches are cold.
const TURNS_PER_BATCH: usize = 4;

#[derive(Default)]
pub struct RoundRobin {
    last: Option<InstanceId>,
    turns: usize,
}

impl RoundRobin {
    /// Visits `count` nodes a turn on average, in fewer and larger batches where no node then waits longer.
    pub fn next_batch<T>(&mut self, nodes: &BTreeMap<InstanceId, T>, count: usize) -> Vec<InstanceId> {
        let turns = if nodes.len() >= count * TURNS_PER_BATCH { TURNS_PER_BATCH } else { 1 };
        self.turns += 1;
        if self.turns.is_multiple_of(turns) { self.next(nodes, count * turns) } else { Vec::new() }
    }

    pub fn next<T>(&mut self, nodes: &BTreeMap<InstanceId, T>, count: usize) -> Vec<InstanceId> {
        let after = self.last.map_or(Bound::Unbounded, Bound::Excluded);
        let ordered = nodes.range((after, Bound::Unbounded)).chain(nodes);
        let ids: Vec<_> = ordered.take(count.min(nodes.len())).map(|(&id, _)| id).collect();
        self.last = ids.last().copied();
        ids
    }
}
