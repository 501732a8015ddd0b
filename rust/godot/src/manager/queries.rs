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

use super::hearing;
use super::node::running_runtime;
use super::runtime::{ReadExtent, Runtime, zone_node};
use crate::convert::{to_core_id, to_vec3, to_vector3, world_of};
use crate::nodes::{AudioZone3D, Heard, HearingSensor3D, ManagerQueries, SoundDeclaration, portal_nodes};
use crate::sync::{MoveCheck, Noise, Registry, World, find_listeners};

impl Runtime {
    /// The given world, or else the listener's, after reading the nodes that have reported a change.
    fn world(&self, world: Option<InstanceId>) -> Option<RefMut<'_, World>> {
        self.move_nodes(MoveCheck::Query, ReadExtent::Whole)?;
        self.world_and_id(world).map(|(world, _)| world)
    }

    fn world_and_id(&self, world: Option<InstanceId>) -> Option<(RefMut<'_, World>, InstanceId)> {
        let registry = self.read_nodes(Vec::new(), ReadExtent::WithinBudget)?;
        let id = world.or_else(|| self.main_world(&registry))?;
        let mut world = RefMut::map(registry, |registry| registry.worlds.entry(id).or_default());
        self.configure(&mut world);
        Some((world, id))
    }

    /// Like [`Self::world`], but it also picks up moves and doors that have not been reported yet, and can cast rays.
    fn current_world(&self, world: Option<InstanceId>) -> Option<RefMut<'_, World>> {
        let unreported = self.registry()?.unreported_changes();
        drop(self.read_nodes(unreported, ReadExtent::Whole));
        self.move_nodes(MoveCheck::Query, ReadExtent::Whole)?;
        let (mut world, id) = self.world_and_id(world)?;
        self.colliders.borrow_mut().finish(self.tree()?, self.settings.get().occlusion_mask);
        self.lend_colliders(id, &mut world);
        Some(world)
    }

    /// The world that a call refers to when it names none. One with a listener is preferred, then one that uses the
    /// addon, and then the main window's.
    fn main_world(&self, registry: &Registry) -> Option<InstanceId> {
        let tree = self.tree()?;
        let of_window = tree.get_root()?.find_world_3d()?.instance_id();
        if registry.worlds.keys().eq([&of_window]) {
            return Some(of_window);
        }
        let listeners = find_listeners(&tree, |_| true);
        let of_game = listeners.iter().filter(|listener| listener.viewport.get_parent() != Some(self.manager.clone()));
        let listening = of_game.map(|listener| listener.world).min_by_key(|world| !registry.worlds.contains_key(world));
        let in_use = registry.worlds.keys().copied().min_by_key(|&world| world != of_window);
        listening.or(in_use).or(Some(of_window))
    }

    pub fn listener_zone(&self) -> Option<Gd<AudioZone3D>> {
        zone_node(self.listener_zone.get())
    }

    pub fn query(&self, source: Vec3, listener: Vec3) -> Option<QueryResult> {
        self.current_world(None)?.core.query(&Query::between(source, listener))
    }

    pub fn emit_noise(&self, noise: Noise, source: Option<Gd<Node3D>>) {
        // A noise with no source goes to the main world, and finding that needs the latest nodes to have been read.
        let registry =
            if source.is_some() { self.registry() } else { self.read_nodes(Vec::new(), ReadExtent::WithinBudget) };
        let Some(mut registry) = registry else { return };
        if let Some(world) = source.as_ref().and_then(world_of).or_else(|| self.main_world(&registry)) {
            registry.worlds.entry(world).or_default().sounds.pending_noises.push(noise);
            registry.has_noises = true;
        }
    }

    pub fn play_at(&self, declaration: SoundDeclaration) {
        if let Some((mut world, _)) = self.world_and_id(None) {
            let World { core, sounds, .. } = &mut *world;
            sounds.add_detached(core, declaration, self.current_scene());
        }
    }

    pub fn snapshot(&self) -> Option<String> {
        Snapshot::of(&self.world(None)?.core).to_json().ok()
    }

    pub fn stats(&self) -> Option<VarDictionary> {
        let registry = self.registry()?;
        let sum = |count: fn(Stats) -> usize| registry.total(count) as i64;
        Some(vdict! {
            "zones" => sum(|stats| stats.zones),
            "portals" => sum(|stats| stats.portals),
            "sources" => sum(|stats| stats.sources),
            "sounds" => sum(|stats| stats.sounds),
            "adopted" => self.adopted_count() as i64,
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

impl ManagerQueries for Runtime {
    fn zone_at(&self, world: Option<InstanceId>, point: Vector3) -> Option<Gd<AudioZone3D>> {
        zone_node(self.world(world)?.core.scene.zone_at(to_vec3(point)))
    }

    fn arrivals_of(&self, source: InstanceId) -> Option<Array<VarDictionary>> {
        let (registry, id) = (self.registry()?, to_core_id(source));
        let of_core = |core: &Propagator| {
            let mut all: Vec<_> = core.arrivals(BedId(id)).map(|(arrival, path)| describe(arrival, path)).collect();
            all.extend(core.sound_arrivals(SoundId(id)).iter().map(describe_sound));
            all
        };
        Some(registry.worlds.values().flat_map(|world| of_core(&world.core)).collect())
    }

    fn playback_position(&self, sound: InstanceId, play: PlayId) -> Option<f64> {
        let sound = SoundId(to_core_id(sound));
        self.registry()?.worlds.values().find_map(|world| world.core.sounds.position(sound, play))
    }

    fn playback_of(&self, play: PlayId) -> Option<Gd<AudioStreamPlayback>> {
        self.output.try_borrow().ok()?.as_ref()?.playback_of(play)
    }

    fn sounds_at(&self, sensor: &Gd<HearingSensor3D>) -> Option<Vec<Heard>> {
        let mut world = self.current_world(Some(world_of(&sensor.clone().upcast())?))?;
        hearing::finish(&mut world, &self.heard_signals);
        sensor.is_instance_valid().then(|| hearing::sounds_at(&mut world, sensor.instance_id()))
    }
}

/// Calls `inspect` with the core of the world that a node is in, and with a function that gives each play's category.
/// `None` while nothing in that world uses the addon.
pub fn inspect_world<T>(
    node: &Gd<Node3D>,
    inspect: impl FnOnce(&Propagator, &dyn Fn(PlayId) -> StringName) -> T,
) -> Option<T> {
    let runtime = running_runtime()?;
    let registry = runtime.registry()?;
    let world = registry.worlds.get(&world_of(node)?)?;
    let category_of =
        |play| world.sounds.plays.get(&play).map(|audio| audio.routing.category.clone()).unwrap_or_default();
    Some(inspect(&world.core, &category_of))
}

fn describe_sound(SoundArrival { arrival, portals, occlusion, .. }: &SoundArrival) -> VarDictionary {
    let mut described = describe(arrival, portals);
    described.set("occlusion", occlusion.amount);
    if let Some(point) = occlusion.diffraction {
        described.set("gate", to_vector3(point.position));
        described.set("dry_angle", point.dry_angle);
        described.set("wet_angle", point.wet_angle);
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
