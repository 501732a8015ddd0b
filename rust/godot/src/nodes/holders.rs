//! Finds a node's holders: the listeners and characters above it. A sound that shares one with the listener, such as
//! the player's own gun, is never occluded.

use godot::classes::{AudioListener3D, Camera3D, CharacterBody3D};
use godot::prelude::*;
use propagation_core::scene::Holders;

use super::AudioListenerZoneTracker3D;
use crate::convert::to_core_id;

fn lineage(node: Gd<Node>) -> impl Iterator<Item = Gd<Node>> {
    std::iter::successors(Some(node), |node| node.get_parent())
}

fn ids_of(nodes: impl Iterator<Item = Gd<Node>>) -> Holders {
    nodes.take(Holders::new().capacity()).map(|node| to_core_id(node.instance_id())).collect()
}

/// The ancestors of a sound that could be a listener, or a listener's character.
pub fn holders_of(sound: Gd<Node>) -> Holders {
    ids_of(lineage(sound).filter(|node| {
        node.is_dynamic_class_of::<CharacterBody3D>()
            || node.is_dynamic_class_of::<Camera3D>()
            || node.is_dynamic_class_of::<AudioListener3D>()
            || node.is_dynamic_class_of::<AudioListenerZoneTracker3D>()
    }))
}

/// The nodes that listen, each with its nearest character.
pub fn holders_of_listener(nodes: impl Iterator<Item = Gd<Node>>) -> Holders {
    let character_of = |node: Gd<Node>| lineage(node).find(Gd::is_dynamic_class_of::<CharacterBody3D>);
    ids_of(nodes.flat_map(|node| [Some(node.clone()), character_of(node)]).flatten())
}
