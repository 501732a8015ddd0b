//! The nodes that users place.

mod area;
mod door_follower;
mod door_source;
mod holders;
mod portal;
mod sensor;
mod shapes;
mod sound;
mod source;
mod tracker;
mod zone;

use godot::classes::notify::Node3DNotification;
use godot::classes::{AudioServer, Engine, SceneTree};
use godot::obj::WithBaseField;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyInfo};

pub use area::{place_on_layer, set_physics_layer};
pub use door_follower::PortalDoorFollower3D;
pub use door_source::{DOOR_METHOD, DOOR_SIGNAL, PortalDoorSource};
pub use holders::{holders_of, holders_of_listener};
pub use portal::AudioPortal3D;
pub use sensor::{Calm, HearingSensor3D, Unpolled};
pub use shapes::{children_of as shapes_of, convex_shape};
pub use sound::{Declaration, PropagatedSound3D, Started};
pub use source::AmbientSource3D;
pub use tracker::AudioListenerZoneTracker3D;
pub use zone::AudioZone3D;

use crate::changes;

/// Holds the addon's nodes, so that a manager or the editor can find those already in the tree.
const GROUP: &str = "_audio_propagation";

/// Every node of the addon that is in the tree.
pub fn all_in(tree: &Gd<SceneTree>) -> Vec<Gd<Node3D>> {
    tree.get_nodes_in_group(GROUP).iter_shared().filter_map(|node| node.try_cast().ok()).collect()
}

pub fn in_editor() -> bool {
    Engine::singleton().is_editor_hint()
}

/// Makes a `bus` property a choice of the project's buses, and of one that may not exist yet.
fn list_buses(property: &mut PropertyInfo, extra: Option<&str>) {
    if property.property_name == "bus" {
        let server = AudioServer::singleton();
        let mut names: Vec<_> = (0..server.get_bus_count()).map(|bus| server.get_bus_name(bus).to_string()).collect();
        names.extend(extra.map(str::to_owned).filter(|extra| !names.contains(extra)));
        property.hint_info.hint = PropertyHint::ENUM;
        property.hint_info.hint_string = names.join(",").as_str().into();
    }
}

fn enrol(node: &mut Gd<Node3D>) {
    node.add_to_group(GROUP);
}

/// Passes on the notifications that change what a node declares.
pub fn track<T>(this: &T, what: Node3DNotification)
where
    T: WithBaseField + Inherits<Node3D>,
{
    use Node3DNotification as N;
    // Some notifications come while the node is being built or freed, when it cannot be reached.
    let node = || this.to_gd().upcast::<Node3D>();
    match what {
        N::ENTER_TREE => {
            enrol(&mut node());
            node().set_notify_transform(true);
            node().set_notify_local_transform(true);
        }
        N::ENTER_WORLD | N::EXIT_WORLD => changes::mark_id(node().instance_id()),
        N::TRANSFORM_CHANGED | N::LOCAL_TRANSFORM_CHANGED | N::CHILD_ORDER_CHANGED => changes::mark(&node().upcast()),
        N::PAUSED | N::UNPAUSED => {
            changes::announce_pace();
            changes::mark(&node().upcast());
        }
        _ => {}
    }
}
