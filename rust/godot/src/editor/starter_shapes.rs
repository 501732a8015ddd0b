//! Gives a shape to each zone or portal that the user creates.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::classes::{BoxShape3D, CollisionShape3D};
use godot::prelude::*;

use super::{edited_scene, selected_nodes};
use crate::convert::alive;
use crate::nodes::AudioZone3D;
use crate::relay::Connection;

/// The sizes of a new zone's and a new portal's box. The bottom of each is at its node's origin.
const ROOM: Vector3 = Vector3::new(6.0, 3.0, 6.0);
const DOORWAY: Vector3 = Vector3::new(1.0, 2.0, 1.0);

struct EnteredArea {
    id: InstanceId,
    /// False for an area that has come back, as after an undo, or whose scene is being opened.
    is_new: bool,
}

pub(super) struct StarterShapes {
    _connection: Connection,
    entered: Rc<RefCell<Vec<EnteredArea>>>,
    /// The shape of each area that was given one.
    given: BTreeMap<InstanceId, InstanceId>,
}

impl StarterShapes {
    pub fn new(mut tree: Gd<SceneTree>) -> Self {
        let entered = Rc::<RefCell<Vec<_>>>::default();
        let queue = entered.clone();
        let connection = Connection::new(&mut tree, "node_added", move |node| {
            let node = node.try_to::<Gd<Node>>().ok();
            if let Some(area) = node.filter(|node| node.is_class("AudioZone3D") || node.is_class("AudioPortal3D")) {
                // In a scene that is being opened, the parent is not ready either.
                let is_new = !area.is_node_ready() && area.get_parent().is_some_and(|parent| parent.is_node_ready());
                queue.borrow_mut().push(EnteredArea { id: area.instance_id(), is_new });
            }
        });
        Self { _connection: connection, entered, given: BTreeMap::new() }
    }

    pub fn process(&mut self) {
        for EnteredArea { id, is_new } in self.entered.take() {
            let Some((mut area, scene)) = alive::<Node>(Some(id)).zip(edited_scene()) else { continue };
            // Undoing an area's creation clears its shape's owner, and redo does not restore that, so it is restored
            // here.
            if let Some(mut shape) = alive::<Node>(self.given.get(&id).copied()) {
                if shape.get_owner().is_none() && scene.is_ancestor_of(&shape) {
                    shape.set_owner(&scene);
                }
            } else if is_new && needs_shape(&area) && selected_nodes().contains(&area) {
                let size = if area.is_class("AudioZone3D") { ROOM } else { DOORWAY };
                let (mut child, mut shape) = (CollisionShape3D::new_alloc(), BoxShape3D::new_gd());
                shape.set_size(size);
                child.set_name("Shape");
                child.set_shape(&shape);
                child.set_position(Vector3::UP * size.y / 2.0);
                area.add_child(&child);
                child.set_owner(&scene);
                self.given.insert(id, child.instance_id());
            }
        }
    }
}

fn needs_shape(area: &Gd<Node>) -> bool {
    let is_shape = |child: Gd<Node>| child.is_class("CollisionShape3D") || child.is_class("CollisionPolygon3D");
    let is_outdoors = area.clone().try_cast::<AudioZone3D>().is_ok_and(|zone| zone.bind().outdoors);
    area.get_scene_file_path().is_empty()
        && !(is_outdoors || area.has_method("_contains_point") || area.get_children().iter_shared().any(is_shape))
}
