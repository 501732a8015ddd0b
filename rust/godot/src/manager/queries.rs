//! What scripts can ask of the running manager.

use std::cell::RefMut;

use glam::Vec3;
use godot::classes::AudioStreamPlayback;
use godot::prelude::*;
use propagation_core::paths::Arrival;
use propagation_core::scene::{BedId, PlayId, PortalId, SoundId};
use propagation_core::solver::{Query, QueryResult};
use propagation_core::voices::SoundArrival;
use propagation_core::{Propagator, Snapshot, Stats};

use super::hearing::Noise;
use super::listener;
use super::movers::Occasion;
use super::registry::Registry;
use super::runtime::{Runtime, zone_node};
use super::world::World;
use crate::convert::{to_core_id, to_vec3, to_vector3, world_of};
use crate::nodes::{AudioZone3D, Declaration, HearingSensor3D};
use crate::result::{Heard, portal_nodes};

impl Runtime {
    /// The given world, or else the listener's, brought up to date.
    fn world(&self, world: Option<InstanceId>) -> Option<RefMut<'_, World>> {
        self.world_and_id(world).map(|(world, _)| world)
    }

    fn world_and_id(&self, world: Option<InstanceId>) -> Option<(RefMut<'_, World>, InstanceId)> {
        let registry = self.read_nodes(Vec::new())?;
        let id = world.or_else(|| self.main_world(&registry))?;
        let mut world = RefMut::map(registry, |registry| registry.worlds.entry(id).or_default());
        self.configure(&mut world);
        Some((world, id))
    }

    /// The same, with the moves and doors that the nodes have not announced yet, and ready to cast rays.
    fn current_world(&self, world: Option<InstanceId>) -> Option<RefMut<'_, World>> {
        let unannounced = self.registry()?.unannounced();
        drop(self.read_nodes(unannounced));
        let (mut world, id) = self.world_and_id(world)?;
        self.equip(id, &mut world);
        Some(world)
    }

    /// A world with a listener comes first, then one that uses the addon, and then the main window's.
    fn main_world(&self, registry: &Registry) -> Option<InstanceId> {
        let tree = self.tree()?;
        let of_window = tree.get_root()?.find_world_3d()?.instance_id();
        if registry.worlds.keys().eq([&of_window]) {
            return Some(of_window);
        }
        let listeners = listener::find_all(&tree, |_| true);
        let of_game = listeners.iter().filter(|listener| listener.viewport.get_parent() != Some(self.manager.clone()));
        let listening = of_game.map(|listener| listener.world).min_by_key(|world| !registry.worlds.contains_key(world));
        let in_use = registry.worlds.keys().copied().min_by_key(|&world| world != of_window);
        listening.or(in_use).or(Some(of_window))
    }

    pub fn listener_zone(&self) -> Option<Gd<AudioZone3D>> {
        zone_node(self.listener_zone.get())
    }

    pub fn zone_at(&self, world: Option<InstanceId>, point: Vector3) -> Option<Gd<AudioZone3D>> {
        zone_node(self.world(world)?.core.scene.zone_at(to_vec3(point)))
    }

    pub fn query(&self, source: Vec3, listener: Vec3) -> Option<QueryResult> {
        self.current_world(None)?.core.query(&Query::between(source, listener))
    }

    pub fn emit_noise(&self, noise: Noise, source: Option<Gd<Node3D>>) {
        // With no source, it is in the world that the nodes so far make the main one.
        let registry = if source.is_some() { self.registry() } else { self.read_nodes(Vec::new()) };
        let Some(mut registry) = registry else { return };
        if let Some(world) = source.as_ref().and_then(world_of).or_else(|| self.main_world(&registry)) {
            registry.worlds.entry(world).or_default().sounds.news.push(noise);
            registry.has_noises = true;
        }
    }

    pub fn sounds_at(&self, sensor: &Gd<HearingSensor3D>) -> Option<Vec<Heard>> {
        let unusable = self.read_nodes(Vec::new())?.follow_sounds(Occasion::Question);
        drop(self.read_nodes(unusable));
        let mut world = self.current_world(Some(world_of(&sensor.clone().upcast())?))?;
        world.spread_news(&mut self.deliveries.borrow_mut());
        sensor.is_instance_valid().then(|| world.sounds_at(sensor.instance_id()))
    }

    pub fn play_at(&self, declaration: Declaration) {
        if let Some(mut world) = self.world(None) {
            let World { core, sounds, .. } = &mut *world;
            sounds.add_stray(core, declaration, self.current_scene());
        }
    }

    pub fn playback_position(&self, sound: InstanceId, play: PlayId) -> Option<f64> {
        let sound = SoundId(to_core_id(sound));
        self.registry()?.worlds.values().find_map(|world| world.core.sounds.position(sound, play))
    }

    pub fn playback_of(&self, play: PlayId) -> Option<Gd<AudioStreamPlayback>> {
        self.pool.try_borrow().ok()?.as_ref()?.sounds.playback_of(play)
    }

    pub fn snapshot(&self) -> Option<String> {
        Snapshot::of(&self.world(None)?.core).to_json().ok()
    }

    pub fn arrivals_of(&self, source: InstanceId) -> Option<Array<VarDictionary>> {
        let (mut registry, id) = (self.registry()?, to_core_id(source));
        let of_core = |core: &mut Propagator| {
            let mut all: Vec<_> = core.arrivals(BedId(id)).map(|(arrival, path)| describe(arrival, path)).collect();
            all.extend(core.sound_arrivals(SoundId(id)).iter().map(describe_sound));
            all
        };
        Some(registry.worlds.values_mut().flat_map(|world| of_core(&mut world.core)).collect())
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
            "sounds" => sum(|stats| stats.sounds),
            "active_zones" => sum(|stats| stats.active_zones),
            "active_portals" => sum(|stats| stats.active_portals),
            "voices" => sum(|stats| stats.voices),
            "sound_voices" => sum(|stats| stats.sound_voices),
            "reverbs" => sum(|stats| stats.reverbs),
            "solves" => sum(|stats| stats.solves),
            "searches" => sum(|stats| stats.searches),
            "hearing_searches" => sum(|stats| stats.hearing_searches),
            "rays" => sum(|stats| stats.rays),
            "bounced_rays" => sum(|stats| stats.bounced_rays),
        })
    }
}

fn describe_sound(SoundArrival { arrival, portals, occlusion: shade, .. }: &SoundArrival) -> VarDictionary {
    let mut described = describe(arrival, portals);
    described.set("occlusion", shade.amount);
    if let Some(gate) = shade.diffraction {
        described.set("gate", to_vector3(gate.position));
        described.set("dry_angle", gate.dry_angle);
        described.set("wet_angle", gate.wet_angle);
    }
    described
}

fn describe(arrival: &Arrival, path: &[PortalId]) -> VarDictionary {
    vdict! {
        "volume_db" => arrival.gain.0,
        "cutoff_hz" => arrival.cutoff.0,
        "direction" => to_vector3(arrival.direction),
        "spread" => arrival.spread,
        "distance" => arrival.length,
        "portals" => &portal_nodes(path),
    }
}
