//! Resizes a zone's or a portal's box, one face at a time.

use glam::Vec3;
use godot::classes::{BoxShape3D, CollisionShape3D, EditorInterface};
use godot::prelude::*;

use super::edited_scene;
use crate::convert::{placement, to_vec3, to_vector3};

const STEPS_PER_METER: f32 = 20.0;
/// What a drag changes, in the order of [`BoxChild::state`].
const PROPERTIES: [&str; 2] = ["shape", "position"];

/// Handles 0 and 1 are on the -X and +X faces, and so on.
fn axis_of(handle: i32) -> usize {
    (handle as usize / 2).min(2)
}

fn direction_of(handle: i32) -> Vec3 {
    Vec3::AXES[axis_of(handle)] * if handle % 2 == 0 { -1.0 } else { 1.0 }
}

pub(super) fn name_of(handle: i32) -> &'static str {
    ["Width", "Height", "Depth"][axis_of(handle)]
}

/// The first box among an area's children that belongs to the open scene.
pub(super) struct BoxChild {
    node: Gd<CollisionShape3D>,
    shape: Gd<BoxShape3D>,
}

impl BoxChild {
    pub fn of(area: &Gd<Node3D>) -> Option<Self> {
        let children: Vec<_> = area.get_children().iter_shared().collect();
        children.into_iter().filter(|child| child.get_owner() == edited_scene()).find_map(|child| {
            let child = child.try_cast::<CollisionShape3D>().ok().filter(|child| !child.is_disabled())?;
            Some(Self { shape: child.get_shape()?.try_cast().ok()?, node: child })
        })
    }

    /// The positions of the six handles, in the area's space.
    pub fn handles(&self) -> PackedVector3Array {
        (0..6)
            .map(|handle| self.node.get_transform() * (to_vector3(direction_of(handle)) * self.shape.get_size() / 2.0))
            .collect()
    }

    pub fn extent(&self, handle: i32) -> f32 {
        to_vec3(self.shape.get_size())[axis_of(handle)]
    }

    pub fn state(&self) -> VarArray {
        PROPERTIES.into_iter().map(|property| self.node.get(property)).collect()
    }

    /// Moves a face to where its axis passes closest to a ray, and leaves the opposite face where it is.
    pub fn drag(mut self, handle: i32, origin: Vector3, heading: Vector3) {
        let (to_local, direction, before) =
            (placement(&self.node).inverse(), direction_of(handle), self.extent(handle));
        let (origin, heading) =
            (to_local.transform_point3(to_vec3(origin)), to_local.transform_vector3(to_vec3(heading)));
        let across = direction.reject_from(heading);
        let reach = origin.dot(across) / direction.dot(across);
        if !(-1e5..1e5).contains(&reach) {
            return;
        }
        let extent = ((reach + before / 2.0) * STEPS_PER_METER).round().max(1.0) / STEPS_PER_METER;
        let mut size = to_vec3(self.shape.get_size());
        size[axis_of(handle)] = extent;
        // A duplicated node shares its box with the original, so each size gets a box of its own.
        let mut shape = self.shape.duplicate_resource();
        shape.set_size(to_vector3(size));
        let position = self.node.get_transform() * to_vector3(direction * (extent - before) / 2.0);
        self.node.set_shape(&shape);
        self.node.set_position(position);
        self.node.get_parent_node_3d().into_iter().for_each(|mut area| area.update_gizmos());
    }

    pub fn commit(mut self, before: &VarArray, cancel: bool) {
        let changes = PROPERTIES.into_iter().zip(before.iter_shared());
        let Some(mut history) = EditorInterface::singleton().get_editor_undo_redo().filter(|_| !cancel) else {
            return changes.for_each(|(property, before)| self.node.set(property, &before));
        };
        history.create_action_ex("Resize audio box").custom_context(&self.node).done();
        for (property, before) in changes {
            history.add_do_property(&self.node, property, &self.node.get(property));
            history.add_undo_property(&self.node, property, &before);
        }
        history.commit_action();
    }
}
