//! Finds the `Area3D` that takes a player off its bus, by the same rule as Godot.

use godot::classes::{Area3D, AudioStreamPlayer3D, PhysicsPointQueryParameters3D, World3D};
use godot::prelude::*;

pub(super) struct AreaFinder(Gd<PhysicsPointQueryParameters3D>);

impl AreaFinder {
    pub fn new() -> Self {
        let mut query = PhysicsPointQueryParameters3D::new_gd();
        query.set_collide_with_bodies(false);
        query.set_collide_with_areas(true);
        Self(query)
    }

    /// An area that overrides the bus of a player at this position, or sends it to a reverb bus. Call it in the physics
    /// step.
    pub fn find(&mut self, player: &AudioStreamPlayer3D, position: Vector3, world: &World3D) -> Option<InstanceId> {
        let mask = Some(player.get_area_mask()).filter(|&mask| mask != 0 && position.is_finite())?;
        self.0.set_position(position);
        self.0.set_collision_mask(mask);
        let hits = world.get_direct_space_state()?.intersect_point(&self.0);
        let mut areas = hits.iter_shared().filter_map(|hit| hit.get_or_nil("collider").try_to::<Gd<Area3D>>().ok());
        areas.find(|area| area.is_overriding_audio_bus() || area.is_using_reverb_bus()).map(|area| area.instance_id())
    }
}
