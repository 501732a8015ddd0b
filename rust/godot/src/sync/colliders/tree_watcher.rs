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
}

impl TreeWatcher {
    /// Colliders that are already in the tree count as having just entered.
    pub fn start(mut tree: Gd<SceneTree>) -> Self {
        let changed = Rc::<RefCell<BTreeSet<InstanceId>>>::default();
        let queue = changed.clone();
        let note = move |node: Gd<Node>| {
            queue.borrow_mut().extend(node.try_cast().ok().and_then(owner_of).map(|owner| owner.instance_id()));
        };
        let mut unvisited: Vec<Gd<Node>> = tree.get_root().into_iter().map(Gd::upcast).collect();
        while let Some(node) = unvisited.pop() {
            unvisited.extend(node.get_children_ex().include_internal(true).done().iter_shared());
            note(node);
        }
        let handler = move |node: &Variant| node.try_to().into_iter().for_each(&note);
        let connect = |signal| Connection::new(&mut tree, signal, handler.clone());
        Self { _connections: ["node_added", "node_removed"].map(connect), changed }
    }

    pub fn take_changed(&self) -> BTreeSet<InstanceId> {
        self.changed.take()
    }
}
