//! The nodes that users place. Each checks its own properties, reports changes to the `changes` queue, and can describe
//! itself to the core with `declare`. None of them writes to the core's scene: `sync/reader.rs` does that.

mod area;
mod bus;
mod carriers;
mod declaration;
mod door_follower;
mod door_source;
pub mod editor_state;
mod holders;
mod leaves;
mod player;
mod player_options;
mod portal;
mod queries;
mod result;
mod sensor;
mod shapes;
mod sound;
mod source;
mod tracker;
mod zone;

use godot::classes::notify::Node3DNotification;
use godot::obj::WithBaseField;
use godot::prelude::*;

pub use area::{AreaRole, place_on_layer, set_physics_layer};
pub use bus::{AMBIENCE_BUS, warn_if_no_bus};
pub use carriers::carriers_of;
pub use declaration::{ActivePlay, SoundDeclaration, SoundRouting};
pub use door_follower::PortalDoorFollower3D;
pub use door_source::{DOOR_METHOD, DOOR_SIGNAL, PortalDoorSource};
pub use holders::{holders_of, holders_of_listener};
pub use leaves::LeafWatch;
pub use player::{IGNORE_GROUP, PlayerProperties, declare_player, is_opted_out};
pub use player_options::{PLAYER_OPTIONS, PlayerOption, PlayerOptions};
pub use portal::AudioPortal3D;
pub use queries::{ManagerQueries, register_manager_queries};
pub use result::{Heard, HeardEmitter, PropagationResult, portal_nodes};
pub use sensor::{HearingSensor3D, PollQueue, SensorGeneration};
pub use shapes::shapes_of;
pub use sound::{PropagatedSound3D, parameters_of};
pub use source::AmbientSource3D;
pub use tracker::AudioListenerZoneTracker3D;
pub use zone::{AudioZone3D, BAKED_LAYERS, BAKED_WALLS};

use crate::changes;

/// The group of the addon's nodes, so that a manager or the editor can find those already in the tree.
const GROUP: &str = "_audio_propagation";

/// Every node of the addon that is in the tree.
pub fn all_in(tree: &Gd<SceneTree>) -> Vec<Gd<Node3D>> {
    tree.get_nodes_in_group(GROUP).iter_shared().filter_map(|node| node.try_cast().ok()).collect()
}

fn add_to_addon_group(node: &mut Gd<Node3D>) {
    node.add_to_group(GROUP);
}

/// Queues a node to be read again after any notification that changes what it declares.
pub fn report_changes<T>(this: &T, what: Node3DNotification)
where
    T: WithBaseField + Inherits<Node3D>,
{
    use Node3DNotification as N;
    // This is lazy, since some notifications come while the node is being built or freed, when `to_gd` would panic.
    let node = || this.to_gd().upcast::<Node3D>();
    match what {
        N::ENTER_TREE => {
            add_to_addon_group(&mut node());
            node().set_notify_transform(true);
            node().set_notify_local_transform(true);
        }
        N::ENTER_WORLD | N::EXIT_WORLD => changes::mark_id(node().instance_id()),
        N::TRANSFORM_CHANGED | N::LOCAL_TRANSFORM_CHANGED | N::CHILD_ORDER_CHANGED => changes::mark(&node().upcast()),
        N::PAUSED | N::UNPAUSED => {
            changes::announce_speed_change();
            changes::mark(&node().upcast());
        }
        _ => {}
    }
}
