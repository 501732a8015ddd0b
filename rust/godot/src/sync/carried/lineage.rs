//! Finds the ancestor whose move is moving a node.

use godot::prelude::*;

/// A node and its ancestors, nearest first, each with its own transform as it was in one tick.
pub(super) struct Lineage(Vec<(InstanceId, Transform3D)>);

fn upwards_from(node: &Gd<Node3D>) -> impl Iterator<Item = Gd<Node3D>> {
    std::iter::successors(Some(node.clone()), |node| node.get_parent_node_3d())
}

impl Lineage {
    pub fn of(node: &Gd<Node3D>) -> Self {
        Self(upwards_from(node).map(|node| (node.instance_id(), node.get_transform())).collect())
    }

    /// The nearest ancestor that has moved since. `None` if the node itself has, or if it has other ancestors now.
    pub fn carrier_of(&self, node: &Gd<Node3D>) -> Option<Gd<Node3D>> {
        let mut kept = upwards_from(node).zip(&self.0).take_while(|(now, (id, _))| now.instance_id() == *id);
        kept.find(|(now, (_, transform))| now.get_transform() != *transform).map(|(it, _)| it).filter(|it| it != node)
    }
}
