//! Makes the zones and portals of a large vehicle cheaper to move.
//!
//! Godot notifies each area of each move, which costs more than all that the addon does with it. The registry polls a
//! moving area anyway, so it turns the notification off, and tells the physics engine itself.

use glam::Affine3A;
use godot::classes::{Area3D, PhysicsServer3D};
use godot::prelude::*;

use crate::convert::{placement, to_transform};

/// It is worth doing only when at least this many nodes are moving.
pub(super) const FEWEST_CARRIED: usize = 64;

/// An area whose moves Godot does not report. Dropping it has them reported again.
pub(super) struct CarriedArea {
    area: Gd<Area3D>,
    rid: Rid,
}

impl CarriedArea {
    /// `None` if something else may need the notification: a script, or Godot's drawing of collision shapes.
    pub fn of(node: &Gd<Node3D>) -> Option<Self> {
        let is_needed = node.get_script().is_some() || node.get_tree_or_null()?.is_debugging_collisions_hint();
        let mut area = node.clone().try_cast::<Area3D>().ok().filter(|_| !is_needed)?;
        area.set_notify_transform(false);
        Some(Self { rid: area.get_rid(), area })
    }

    pub fn place(&self, placement: Affine3A) {
        PhysicsServer3D::singleton().area_set_transform(self.rid, to_transform(placement));
    }
}

impl Drop for CarriedArea {
    fn drop(&mut self) {
        if self.area.is_instance_valid() {
            self.area.set_notify_transform(true);
            let now = placement(&self.area);
            if self.area.is_inside_tree() && now.is_finite() {
                self.place(now);
            }
        }
    }
}
