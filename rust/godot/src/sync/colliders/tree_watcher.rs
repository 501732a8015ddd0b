//! Notices colliders as they enter and leave the tree.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use godot::classes::SceneTree;
use godot::prelude::*;

use super::body::owner_of;
use crate::relay::Connection;

pub(super) struct TreeWatcher {
    _connections: [Connection; 2],
    changed: Rc<RefCell<BTreeSet<InstanceId>>>,
    /// The walk of the nodes that were in the tree at the start: lists of children, and how many of each are left.
    unvisited: Vec<(AnyArray, usize)>,
}

impl TreeWatcher {
    /// Colliders that are already in the tree count as entering when [`Self::visit_next`] comes to them.
    pub fn start(mut tree: Gd<SceneTree>) -> Self {
        let changed = Rc::<RefCell<BTreeSet<InstanceId>>>::default();
        let queue = changed.clone();
        let handler = move |node: &Variant| queue.borrow_mut().extend(node.try_to().ok().and_then(owner_id));
        let unvisited = tree.get_root().map(|root| children_of(&root)).into_iter().collect();
        let connect = |signal| Connection::new(&mut tree, signal, handler.clone());
        Self { _connections: ["node_added", "node_removed"].map(connect), changed, unvisited }
    }

    /// Whether it has nothing more to report for now.
    pub fn is_idle(&self) -> bool {
        self.unvisited.is_empty() && self.changed.borrow().is_empty()
    }

    /// Takes one step of the walk. Returns false once that is over.
    pub fn visit_next(&mut self) -> bool {
        let Some((children, left)) = self.unvisited.pop() else { return false };
        let Some(index) = left.checked_sub(1) else { return true };
        let node = children.at(index).try_to::<Gd<Node>>().ok();
        self.unvisited.push((children, index));
        if let Some(node) = node {
            self.unvisited.extend(Some(children_of(&node)).filter(|&(_, count)| count > 0));
            self.changed.borrow_mut().extend(owner_id(node));
        }
        true
    }

    pub fn pop_changed(&self) -> Option<InstanceId> {
        self.changed.borrow_mut().pop_first()
    }

    pub fn mark_changed(&self, bodies: impl IntoIterator<Item = InstanceId>) {
        self.changed.borrow_mut().extend(bodies);
    }
}

fn owner_id(node: Gd<Node>) -> Option<InstanceId> {
    Some(owner_of(node.try_cast().ok()?)?.instance_id())
}

/// The list is not typed, since a child may be freed before its turn.
fn children_of(node: &Node) -> (AnyArray, usize) {
    let children = node.get_children_ex().include_internal(true).done();
    let count = children.len();
    (children.upcast_any_array(), count)
}
