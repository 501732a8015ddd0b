//! One physics tick of the manager, from start to end.

use std::time::Instant;

use arrayvec::ArrayVec;
use godot::classes::{AudioServer, Engine};
use godot::prelude::*;
use propagation_core::MAX_LISTENERS;
use propagation_core::scene::ZoneId;

use super::debug::DebugView;
use super::hearing;
use super::listener::audible_sound_in;
use super::runtime::{ReadExtent, Runtime, zone_node};
use crate::changes::{self, Requests};
use crate::convert::{alive, from_core_id};
use crate::output::{Correction, Output};
use crate::sync::{Listener, MoveCheck, Registry, World, find_listeners};

/// A listener has left one zone for another. Either is `None` for no zone.
pub(super) struct ZoneChange {
    pub from: Option<ZoneId>,
    pub to: Option<ZoneId>,
}

/// What a tick has to signal to the game, once nothing is borrowed.
#[derive(Default)]
struct TickEvents {
    zone_changes: Vec<ZoneChange>,
    finished_sounds: Vec<InstanceId>,
}

impl Runtime {
    /// Returns the main listener's change of zone, if any, for the manager's node to signal.
    pub fn tick(&self, hrtf_path: &GString) -> Option<ZoneChange> {
        // Godot's `delta` is not used, since `Engine.time_scale` scales it and does not scale audio.
        let dt = (Engine::singleton().get_physics_ticks_per_second() as f32).recip();
        let (start, requests) = (Instant::now(), changes::take_requests());
        let correction = self.measure_mixer_drift(dt, &requests);
        let playback_speed = AudioServer::singleton().get_playback_speed_scale();

        // Sounds catch up with the mixer in two steps, since reading a node may pause it or change its pitch.
        follow_mixer(&mut *self.registry()?, playback_speed, correction.at_old_speed);
        self.sync_nodes(&requests, dt)?;
        self.read_players(dt)?;
        self.prepare_output(hrtf_path)?;
        let mut registry = self.registry()?;
        follow_mixer(&mut registry, playback_speed, correction.at_new_speed);

        self.copy_colliders(&registry);
        let listeners = self.find_listeners(&registry);
        let events = self.tick_worlds(&mut registry, &listeners, start, dt);
        let zone = listeners.first().and_then(|main| self.world_listeners.borrow().get(&main.world)?.zone);
        registry.current_scene = self.current_scene();
        self.monitors.borrow_mut().add_tick(start.elapsed(), dt, &registry);
        drop(registry);

        let before = self.listener_zone.replace(zone);
        self.output.borrow_mut().iter_mut().for_each(|output| output.finish_tick(dt));
        self.notify_players();
        self.emit_signals(events);
        (before != zone).then_some(ZoneChange { from: before, to: zone })
    }

    fn measure_mixer_drift(&self, dt: f32, requests: &Requests) -> Correction {
        let mut output = self.output.borrow_mut();
        output.as_mut().map_or_else(Correction::default, |output| output.follow_mixer(dt, requests.speed_changed))
    }

    /// Reads the nodes that have changed or may have, and moves those that have only moved.
    fn sync_nodes(&self, requests: &Requests, dt: f32) -> Option<()> {
        let mut registry = self.registry()?;
        for world in registry.worlds.values_mut() {
            if requests.solve {
                world.core.request_solve();
            }
            if requests.door {
                world.core.announce_door();
            }
        }
        let is_solving = registry.worlds.values().any(|world| world.core.solve_is_due(dt));
        let polled = registry.nodes_to_poll(is_solving);
        registry.backlog.begin_tick();
        drop(registry);
        drop(self.read_nodes(polled, ReadExtent::WithinBudget)?);
        self.move_nodes(MoveCheck::Tick, ReadExtent::WithinBudget)
    }

    /// Making players sends signals to the game, which may then query. So the registry is released first.
    fn prepare_output(&self, hrtf_path: &GString) -> Option<()> {
        let registry = self.registry()?;
        let (for_beds, for_sounds) = (!registry.beds.is_empty(), registry.needs_sound_voices());
        drop(registry);
        let (mut output, settings) = (self.output.borrow_mut(), self.settings.get());
        if for_beds || for_sounds {
            output.get_or_insert_with(|| Output::new(&mut self.manager.clone()));
        }
        let mix = settings.for_mix(&mut self.headphones.borrow_mut(), hrtf_path);
        let bed_voices = if for_beds { settings.core.max_ambient_emitters } else { 0 };
        output.iter_mut().for_each(|output| output.configure(&mix, bed_voices));
        Some(())
    }

    fn copy_colliders(&self, registry: &Registry) {
        let (mut colliders, settings) = (self.colliders.borrow_mut(), self.settings.get());
        let has_sensors = || registry.worlds.values().any(|world| !world.sensors.0.is_empty());
        if (registry.needs_sound_voices() || settings.adopt_players || has_sensors())
            && let Some(tree) = self.tree()
        {
            colliders.start(tree, settings.occlusion_mask);
        }
        colliders.tick(settings.occlusion_mask);
    }

    /// The listeners of the worlds that use the addon, the main one first.
    fn find_listeners(&self, registry: &Registry) -> Vec<Listener> {
        let tree = self.tree().filter(|_| !registry.worlds.is_empty());
        tree.map_or_else(Vec::new, |tree| find_listeners(&tree, |world| registry.worlds.contains_key(&world)))
    }

    /// Ticks each world's core and plays its commands. Then drops the worlds that have nothing left in them.
    fn tick_worlds(&self, registry: &mut Registry, listeners: &[Listener], began: Instant, dt: f32) -> TickEvents {
        let mut events = TickEvents::default();
        let mut worlds = std::mem::take(&mut registry.worlds);
        let mut world_listeners = self.world_listeners.borrow_mut();
        let tree_is_paused = self.tree().is_some_and(|tree| tree.is_paused());
        for (&id, world) in &mut worlds {
            // The main listener counts even if it is not shown.
            let mut here = listeners.iter().filter(|listener| listener.world == id);
            let counted = here.next().into_iter().chain(here.filter(|listener| listener.is_shown()));
            let listeners: ArrayVec<_, MAX_LISTENERS> = counted.take(self.settings.get().max_listeners).collect();
            let world_listener = world_listeners.entry(id).or_default();
            let position = world_listener.follow(world, &listeners, registry.trackers_in(id));
            let heads: ArrayVec<_, MAX_LISTENERS> = world.core.listeners().map(|pose| pose.head).collect();
            self.configure(world);
            world.core.scene.known_meters = registry.backlog.known_meters();
            world.sounds.before_tick(&mut world.core.sounds, tree_is_paused);
            if world.casts_rays() {
                self.lend_colliders(id, world);
                position.into_iter().for_each(|position| self.colliders.borrow_mut().follow_listener(id, position));
            }
            if let Some(output) = self.output.borrow_mut().as_mut() {
                output.report_positions(id, &mut world.core.sounds, dt);
            }

            let bed_commands = world.core.tick(position, dt);

            if let Some(output) = self.output.borrow_mut().as_mut() {
                output.play_beds(id, bed_commands, &registry.beds, &heads);
                output.play_sounds(id, world, &heads);
            }
            let is_moving = |zone: ZoneId| from_core_id(zone.0).is_some_and(|id| registry.is_moving(id));
            hearing::tick(world, &self.heard_signals, began, dt, is_moving);
            self.draw_debug(id, world);
            world.sounds.after_tick(&mut world.core.sounds, &mut events.finished_sounds);

            let zone = world.core.listener_zone();
            if zone != world_listener.zone {
                let from = std::mem::replace(&mut world_listener.zone, zone);
                events.zone_changes.push(ZoneChange { from, to: zone });
            }
            let unheard =
                listeners.is_empty().then(|| registry.playing_source_in(id).or_else(|| audible_sound_in(world)));
            world_listener.warn_if_unheard(unheard.flatten(), dt);
        }
        worlds.retain(|_, world| world.is_in_use());
        world_listeners.retain(|id, _| worlds.contains_key(id));
        self.debug_views.borrow_mut().retain(|id, _| worlds.contains_key(id));
        registry.worlds = worlds;
        events
    }

    fn draw_debug(&self, id: InstanceId, world: &World) {
        let mut views = self.debug_views.borrow_mut();
        match self.debug_layers.get().and_then(|layers| Some((layers, self.tree()?, alive(Some(id))?))) {
            Some((layers, tree, world_3d)) => {
                let view = views.entry(id).or_insert_with(|| DebugView::new(world_3d));
                view.draw(&world.core, &tree, layers);
                view.label_overridden(self.adopting.borrow().as_ref().map(|adopting| &adopting.adoption), layers);
            }
            None => drop(views.remove(&id)),
        }
    }

    /// This runs the game's handlers, so nothing may be borrowed.
    fn emit_signals(&self, events: TickEvents) {
        for ZoneChange { from, to } in events.zone_changes {
            for (zone, signal) in [(from, "listener_exited"), (to, "listener_entered")] {
                if let Some(mut zone) = zone_node(zone) {
                    zone.emit_signal(signal, &[]);
                }
            }
        }
        self.heard_signals.emit();
        for mut sound in events.finished_sounds.into_iter().filter_map(|id| alive::<Node>(Some(id))) {
            sound.emit_signal("finished", &[]);
        }
    }
}

fn follow_mixer(registry: &mut Registry, playback_speed: f32, extra_seconds: f32) {
    registry.worlds.values_mut().for_each(|world| world.core.follow_mixer(playback_speed, extra_seconds));
}
