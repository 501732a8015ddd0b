//! Visits a changing set of nodes in rotation, a few at a time, to spread polling over many ticks.

use std::collections::BTreeMap;
use std::ops::Bound;

use godot::prelude::InstanceId;

#[derive(Default)]
pub struct RoundRobin {
    last: Option<InstanceId>,
}

impl RoundRobin {
    pub fn next<T>(&mut self, nodes: &BTreeMap<InstanceId, T>, count: usize) -> Vec<InstanceId> {
        let after = self.last.map_or(Bound::Unbounded, Bound::Excluded);
        let ordered = nodes.range((after, Bound::Unbounded)).chain(nodes);
        let ids: Vec<_> = ordered.take(count.min(nodes.len())).map(|(&id, _)| id).collect();
        self.last = ids.last().copied();
        ids
    }
}
