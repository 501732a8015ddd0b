//! Finds the physics bodies that carry a node. They never occlude it.

use godot::classes::{CsgShape3D, PhysicsBody3D};
use godot::prelude::*;
use propagation_core::scene::{BodyId, Carriers};

use crate::convert::to_core_id;

/// The bodies among the node and its ancestors, nearest first.
pub fn carriers_of(node: Gd<Node>) -> Carriers {
    let carries = |node: &Gd<Node>| {
        node.is_dynamic_class_of::<PhysicsBody3D>()
            || (node.is_dynamic_class_of::<CsgShape3D>() && node.clone().cast::<CsgShape3D>().is_root_shape())
    };
    let bodies = std::iter::successors(Some(node), |node| node.get_parent()).filter(carries);
    bodies.take(Carriers::new().capacity()).map(|body| BodyId(to_core_id(body.instance_id()))).collect()
}
