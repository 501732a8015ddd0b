//! The manager's tick.

use std::cell::{Cell, RefCell, RefMut};

use godot::classes::Engine;
use godot::prelude::*;
use propagation_core::Settings;
use propagation_core::locate::is_usable_point;
use propagation_core::scene::ZoneId;

use super::listener::{self, Listener};
use super::reading::Reading;
use super::registry::Registry;
use crate::changes;
use crate::convert::{alive, from_core_id, placement};
use crate::input::Subject;
use crate::nodes::AudioZone3D;
use crate::voices::{Pool, ensure_ambience_bus};

/// A level may take this long to bring its camera before that counts as a mistake.
const LISTENER_GRACE_SECONDS: f32 = 1.0;

/// The zone that a listener left, and the one that it entered.
type Crossing = [Option<ZoneId>; 2];

pub(super) struct Runtime {
    manager: Gd<Node>,
    registry: RefCell<Registry>,
    /// Borrowed apart from the registry: making players and buses signals the game, which may then query.
    pool: RefCell<Option<Pool>>,
    pub listener_zone: Cell<Option<ZoneId>>,
}

impl Runtime {
    pub fn new(manager: Gd<Node>) -> Self {
        ensure_ambience_bus();
        Self { manager, registry: RefCell::default(), pool: RefCell::default(), listener_zone: Cell::new(None) }
    }

    /// `None` if the game has called back in from the middle of a solve.
    pub fn registry(&self) -> Option<RefMut<'_, Registry>> {
        let registry = self.registry.try_borrow_mut().ok();
        if registry.is_none() {
            Subject::Manager.warn_once("busy", || {
                "It cannot answer in the middle of its own tick, as from _contains_point. Defer the call.".to_owned()
            });
        }
        registry
    }

    /// Brings the core scenes up to date with the nodes that have changed, and with `others`.
    pub fn read_nodes(&self, mut others: Vec<InstanceId>) -> Option<RefMut<'_, Registry>> {
        drop(self.registry()?);
        others.append(&mut changes::take_nodes());
        others.sort_unstable();
        others.dedup();
        for id in others {
            let reading = Reading::of(id);
            self.registry()?.apply(id, reading);
        }
        self.registry()
    }

    /// Returns the listener's old and new zones, if they differ.
    pub fn tick(&self, settings: Settings) -> Option<[Option<Gd<AudioZone3D>>; 2]> {
        // `delta` is scaled by `Engine.time_scale`, and audio is not.
        let dt = (Engine::singleton().get_physics_ticks_per_second() as f32).recip();
        let requested = changes::take_solve_request();
        let suspects = {
            let mut registry = self.registry()?;
            if requested {
                registry.worlds.values_mut().for_each(|world| world.core.request_solve());
            }
            let solving = registry.worlds.values().any(|world| world.core.solve_is_due(dt));
            registry.suspects(solving)
        };
        if !self.read_nodes(suspects)?.sounds.is_empty() {
            let mut pool = self.pool.borrow_mut();
            pool.get_or_insert_with(|| Pool::new(&mut self.manager.clone())).grow_to(settings.max_ambient_emitters);
        }

        let mut registry = self.registry()?;
        let listeners = self.listeners(&registry);
        let crossings = self.advance(&mut registry, &listeners, settings, dt);
        let zone = listeners.first().and_then(|listener| registry.worlds.get(&listener.world)?.announced_zone);
        drop(registry);

        let before = self.listener_zone.replace(zone);
        self.repair_buses();
        for [from, to] in crossings {
            for (zone, signal) in [(from, "listener_exited"), (to, "listener_entered")] {
                if let Some(mut zone) = zone_node(zone) {
                    zone.emit_signal(signal, &[]);
                }
            }
        }
        (before != zone).then(|| [before, zone].map(zone_node))
    }

    /// Ticks every world, and drops those that have nothing left.
    fn advance(&self, registry: &mut Registry, listeners: &[Listener], settings: Settings, dt: f32) -> Vec<Crossing> {
        let mut crossings = Vec::new();
        let mut worlds = std::mem::take(&mut registry.worlds);
        for (&id, world) in &mut worlds {
            let listener = listeners.iter().find(|listener| listener.world == id);
            let tracked = registry.tracker_in(id).map(|tracker| placement(&tracker).translation.into());
            let tracked = tracked.filter(|&position| is_usable_point(position));
            world.keep_tracker_at(listener.filter(|_| tracked.is_none()));
            world.head = listener.map_or(world.head, |listener| listener.head);
            world.core.set_settings(settings);
            let commands = world.core.tick(listener.map(|listener| tracked.unwrap_or(listener.position)), dt);
            if let Some(pool) = self.pool.borrow_mut().as_mut() {
                pool.apply(id, commands, &registry.sounds);
                pool.update(id, world.head, &registry.sounds);
            }
            let zone = world.core.listener_zone();
            if zone != world.announced_zone {
                crossings.push([std::mem::replace(&mut world.announced_zone, zone), zone]);
            }
            // Time counts only while a source is waiting to be heard, since it may start long after the level.
            let unheard = listener.is_none().then(|| registry.playing_source_in(id)).flatten();
            let before = world.seconds_unheard;
            world.seconds_unheard = if unheard.is_some() { before + dt } else { 0.0 };
            if let Some(source) = unheard.filter(|_| (before..world.seconds_unheard).contains(&LISTENER_GRACE_SECONDS))
            {
                Subject::of(&source).warn_once("listener", || listener::why_none(&source.clone().upcast()));
            }
        }
        worlds.retain(|_, world| !world.core.scene.is_empty() || world.core.stats().voices > 0);
        registry.worlds = worlds;
        crossings
    }

    /// The listeners of the worlds that use the addon, the main one first.
    pub fn listeners(&self, registry: &Registry) -> Vec<Listener> {
        let tree = self.manager.get_tree_or_null().filter(|_| !registry.worlds.is_empty());
        tree.map_or_else(Vec::new, |tree| listener::find_all(&tree, |world| registry.worlds.contains_key(&world)))
    }

    /// It also runs each frame: a layout swapped in after the tick would otherwise play a block unfiltered.
    pub fn repair_buses(&self) {
        if let Some(pool) = self.pool.borrow().as_ref() {
            pool.repair_buses();
        }
    }
}

pub(super) fn zone_node(zone: Option<ZoneId>) -> Option<Gd<AudioZone3D>> {
    alive(from_core_id(zone?.0))
}
