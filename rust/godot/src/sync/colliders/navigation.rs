//! Finds walking paths on a world's navigation map, which the core uses as detours.

use std::sync::atomic::{AtomicI64, Ordering};

use glam::Vec3;
use godot::classes::Engine;
use godot::meta::AsArg;
use godot::prelude::*;
use propagation_core::scene::Navigation;

use crate::convert::{alive, to_vec3, to_vector3};

const EVERY_LAYER: u32 = u32::MAX;
/// A path that ends further than this from its goal is only partial, and is not used.
const ARRIVED_METERS: f32 = 0.1;

pub(super) struct NavigationMap {
    /// The navigation server is called by name, since a game may be exported without it. Any thread may query it.
    server: InstanceId,
    map: Rid,
    count_updates: StringName,
    /// The map's update count when it was last found to have no mesh, which spares a path query per sound until it
    /// changes. It starts at 0, since a query before the first update is an error.
    empty_at_update: AtomicI64,
}

impl NavigationMap {
    pub fn of(world: &Gd<Object>) -> Option<Self> {
        let engine = Engine::singleton();
        let server =
            engine.has_singleton("NavigationServer3D").then(|| engine.get_singleton("NavigationServer3D"))??;
        Some(Self {
            server: server.instance_id(),
            map: world.get("navigation_map").try_to().ok()?,
            count_updates: "map_get_iteration_id".into(),
            empty_at_update: AtomicI64::new(0),
        })
    }

    fn call<T: FromGodot>(&self, method: impl AsArg<StringName>, arguments: &[Variant]) -> Option<T> {
        alive::<Object>(Some(self.server))?.try_call(method, arguments).ok()?.try_to().ok()
    }

    fn whole_path(&self, from: Vector3, to: Vector3) -> Option<PackedVector3Array> {
        let updates = self.call::<i64>(&self.count_updates, vslice![self.map])?;
        if self.empty_at_update.swap(updates, Ordering::Relaxed) == updates {
            return None;
        }
        let path: PackedVector3Array = self.call("map_get_path", vslice![self.map, from, to, true, EVERY_LAYER])?;
        let end = *path.as_slice().last()?;
        self.empty_at_update.store(0, Ordering::Relaxed);
        let goal: Vector3 = self.call("map_get_closest_point", vslice![self.map, to])?;
        (end.distance_to(goal) <= ARRIVED_METERS).then_some(path)
    }
}

impl Navigation for NavigationMap {
    fn is_empty(&self) -> bool {
        self.call::<i64>(&self.count_updates, vslice![self.map]) == Some(self.empty_at_update.load(Ordering::Relaxed))
    }

    fn find_path(&self, from: Vec3, to: Vec3, path: &mut Vec<Vec3>) {
        if let Some(found) = self.whole_path(to_vector3(from), to_vector3(to)) {
            path.extend(found.as_slice().iter().copied().map(to_vec3));
        }
    }
}
