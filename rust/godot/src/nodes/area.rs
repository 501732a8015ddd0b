//! Keeps the addon's areas out of the game's physics.

use std::sync::atomic::{AtomicU32, Ordering};

use godot::classes::Area3D;
use godot::classes::notify::Node3DNotification;
use godot::obj::WithBaseField;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};

use crate::changes;

static LAYER_BIT: AtomicU32 = AtomicU32::new(0);

/// Sets the layer, from 1 to 32, for areas that enter the tree from now on.
pub fn set_physics_layer(layer: i64) {
    LAYER_BIT.store(1 << (layer - 1), Ordering::Relaxed);
}

#[derive(Clone, Copy, PartialEq)]
pub enum AreaRole {
    /// A zone or a portal, which is on the layer and monitors nothing.
    Detected,
    /// A tracker, which monitors the layer and is on none.
    Detector,
}

pub fn place_on_layer(mut area: Gd<Area3D>, role: AreaRole) {
    let bit = LAYER_BIT.load(Ordering::Relaxed);
    let (layer, mask) = if role == AreaRole::Detector { (0, bit) } else { (bit, 0) };
    // They are compared first, since setting either makes the physics engine find the area's overlaps again.
    if (area.get_collision_layer(), area.get_collision_mask()) != (layer, mask) {
        area.set_collision_layer(layer);
        area.set_collision_mask(mask);
    }
}

/// Sets up a new area before it can enter the tree. Only trackers monitor, since under Jolt a monitoring area never
/// sleeps.
pub(super) fn init(mut area: Gd<Area3D>, role: AreaRole) {
    area.set_monitoring(role == AreaRole::Detector);
    area.set_monitorable(role == AreaRole::Detected);
    area.set_ray_pickable(false);
    place_on_layer(area, role);
}

/// Reports a zone's or a portal's changes. A move that comes from its parent leaves the rest of it as it was.
pub(super) fn report_changes<T: WithBaseField + Inherits<Node3D>>(this: &T, what: Node3DNotification) {
    match what {
        Node3DNotification::TRANSFORM_CHANGED => changes::mark_moved(this.base().instance_id()),
        _ => super::report_changes(this, what),
    }
}

/// Hides the properties that [`init`] sets, and keeps them out of saved scenes so that they follow the project
/// settings. It also hides an area's effects on bodies and on Godot's own players, such as the reverb bus, which users
/// would mistake for the addon's.
pub(super) fn hide_managed(property: &mut PropertyInfo) {
    const MANAGED: [&str; 5] = ["collision_layer", "collision_mask", "monitoring", "monitorable", "input_ray_pickable"];
    if MANAGED.iter().any(|name| property.property_name == *name) {
        property.usage = PropertyUsageFlags::NONE;
    }
    const UNRELATED: [&str; 6] = ["gravity", "linear_damp", "angular_damp", "wind_", "audio_bus_", "reverb_bus_"];
    let name = property.property_name.to_string();
    if UNRELATED.iter().any(|prefix| name.starts_with(prefix)) {
        property.usage = PropertyUsageFlags::from_ord(property.usage.ord() & !PropertyUsageFlags::EDITOR.ord());
    }
}
