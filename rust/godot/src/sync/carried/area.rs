//! Takes over from Godot's notifications for one carried area, and for its door's follower.
//!
//! Godot notifies each of them of each move, which costs more than all that the addon does with it.

use godot::classes::{Area3D, PhysicsServer3D};
use godot::prelude::*;

use crate::convert::{placement, to_transform};
use crate::nodes::{AudioPortal3D, PortalDoorFollower3D};

/// An area whose moves Godot neither reports nor passes on to the physics engine. It is on no layer there, since it would
/// be found where it no longer is. Dropping it ends all that.
pub(super) struct QuietArea(Gd<Area3D>);

impl QuietArea {
    /// `None` if something else may need the notification: a script, or Godot's drawing of collision shapes.
    pub fn of(node: &Gd<Node3D>) -> Option<Self> {
        let is_needed = node.get_script().is_some() || node.get_tree_or_null()?.is_debugging_collisions_hint();
        let mut area = node.clone().try_cast::<Area3D>().ok().filter(|_| !is_needed)?;
        area.set_notify_transform(false);
        Some(Self(area))
    }

    pub fn leave_physics(&self) {
        PhysicsServer3D::singleton().area_set_collision_layer(self.0.get_rid(), 0);
    }
}

impl Drop for QuietArea {
    fn drop(&mut self) {
        if self.0.is_instance_valid() {
            self.0.set_notify_transform(true);
            let (mut physics, now) = (PhysicsServer3D::singleton(), placement(&self.0));
            if self.0.is_inside_tree() && now.is_finite() {
                physics.area_set_transform(self.0.get_rid(), to_transform(now));
            }
            physics.area_set_collision_layer(self.0.get_rid(), self.0.get_collision_layer());
        }
    }
}

/// A door's follower that is told only when the door itself has moved. Dropping it ends that.
pub(super) struct QuietFollower {
    follower: Gd<PortalDoorFollower3D>,
    door: Gd<Node3D>,
    /// The door's transform when the follower last looked, if that is known.
    pub pose: Option<Transform3D>,
}

impl QuietFollower {
    /// `None` unless the node is a portal whose door source is a follower with no script.
    pub fn of(node: &Gd<Node3D>) -> Option<Self> {
        let source = node.clone().try_cast::<AudioPortal3D>().ok()?.bind().get_door_source()?;
        let mut follower = source.try_cast::<PortalDoorFollower3D>().ok().filter(|it| it.get_script().is_none())?;
        let door = follower.bind().watched()?;
        follower.bind_mut().check_door();
        follower.set_notify_transform(false);
        Some(Self { follower, pose: Some(door.get_transform()), door })
    }

    pub fn poll(&mut self) {
        let Some(pose) = self.door.is_instance_valid().then(|| self.door.get_transform()) else { return };
        if self.pose.replace(pose) != Some(pose) && self.follower.is_instance_valid() {
            self.follower.bind_mut().check_door();
        }
    }
}

impl Drop for QuietFollower {
    fn drop(&mut self) {
        if self.follower.is_instance_valid() {
            self.follower.bind_mut().wake();
        }
    }
}
