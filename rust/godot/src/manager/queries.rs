//! What scripts can ask of the running manager.

use godot::prelude::*;
use propagation_core::scene::BedId;
use propagation_core::{Propagator, Settings, Snapshot, Stats};

use super::runtime::{Runtime, zone_node};
use crate::convert::{alive, from_core_id, to_core_id, to_vec3, to_vector3};
use crate::nodes::{AudioPortal3D, AudioZone3D};

impl Runtime {
    /// The given world, or else the listener's, or else the first.
    fn with_world<T>(&self, world: Option<InstanceId>, read: impl FnOnce(&mut Propagator) -> Option<T>) -> Option<T> {
        let mut registry = self.read_nodes(Vec::new())?;
        let world = world.or_else(|| self.listeners(&registry).first().map(|listener| listener.world));
        let worlds = &mut registry.worlds;
        read(&mut worlds.get_mut(&world.or(worlds.keys().next().copied())?)?.core)
    }

    pub fn listener_zone(&self) -> Option<Gd<AudioZone3D>> {
        zone_node(self.listener_zone.get())
    }

    pub fn zone_at(&self, world: Option<InstanceId>, point: Vector3) -> Option<Gd<AudioZone3D>> {
        zone_node(self.with_world(world, |core| core.scene.zone_at(to_vec3(point))))
    }

    pub fn snapshot(&self, settings: Settings) -> Option<String> {
        let save = |core: &mut Propagator| {
            core.set_settings(settings);
            Snapshot::of(core).to_json().ok()
        };
        self.with_world(None, save).or_else(|| save(&mut Propagator::default()))
    }

    pub fn arrivals_of(&self, source: InstanceId) -> Option<Array<VarDictionary>> {
        let registry = self.registry()?;
        let arrivals = registry.worlds.values().flat_map(|world| world.core.arrivals(BedId(to_core_id(source))));
        let described = arrivals.map(|(arrival, path)| {
            let portals: Array<Gd<AudioPortal3D>> = path.iter().filter_map(|id| alive(from_core_id(id.0))).collect();
            vdict! {
                "volume_db" => arrival.gain.0,
                "cutoff_hz" => arrival.cutoff.0,
                "direction" => to_vector3(arrival.direction),
                "spread" => arrival.spread,
                "distance" => arrival.length,
                "portals" => &portals,
            }
        });
        Some(described.collect())
    }

    pub fn stats(&self) -> Option<VarDictionary> {
        let registry = self.registry()?;
        let sum = |count: fn(Stats) -> usize| {
            registry.worlds.values().map(|world| count(world.core.stats())).sum::<usize>() as i64
        };
        Some(vdict! {
            "zones" => sum(|stats| stats.zones),
            "portals" => sum(|stats| stats.portals),
            "sources" => sum(|stats| stats.sources),
            "active_zones" => sum(|stats| stats.active_zones),
            "active_portals" => sum(|stats| stats.active_portals),
            "voices" => sum(|stats| stats.voices),
            "solves" => sum(|stats| stats.solves),
            "searches" => sum(|stats| stats.searches),
        })
    }
}
