//! The manager's tick, and the queries that read its results.

use std::cell::{Cell, RefCell, RefMut};

use godot::classes::Engine;
use godot::prelude::*;
use propagation_core::locate::is_usable_point;
use propagation_core::scene::{BedId, ZoneId};
use propagation_core::{Propagator, Settings, Snapshot, Stats};

use super::listener::{self, Listener};
use super::reading::Reading;
use super::registry::Registry;
use crate::changes;
use crate::convert::{alive, from_core_id, placement, to_core_id, to_vec3, to_vector3};
use crate::input::Subject;
use crate::nodes::{AudioPortal3D, AudioZone3D};
use crate::voices::{Pool, ensure_ambience_bus};

/// A level may take this long to bring its camera before that counts as a mistake.
const LISTENER_GRACE_SECONDS: f32 = 1.0;

pub(super) struct Runtime {
    manager: Gd<Node>,
    state: RefCell<State>,
    listener_zone: Cell<Option<ZoneId>>,
}

#[derive(Default)]
struct State {
    registry: Registry,
    pool: Option<Pool>,
}

impl Runtime {
    pub fn new(manager: Gd<Node>) -> Self {
        ensure_ambience_bus();
        Self { manager, state: RefCell::default(), listener_zone: Cell::new(None) }
    }

    /// `None` if the game has called back in from the middle of a solve.
    fn state(&self) -> Option<RefMut<'_, State>> {
        let state = self.state.try_borrow_mut().ok();
        if state.is_none() {
            Subject::Manager.warn_once("busy", || {
                "It cannot answer in the middle of its own tick, as from _contains_point. Defer the call.".to_owned()
            });
        }
        state
    }

    /// Brings the core scenes up to date with the nodes that have changed, and with `others`.
    fn read_nodes(&self, mut others: Vec<InstanceId>) -> Option<RefMut<'_, State>> {
        drop(self.state()?);
        others.append(&mut changes::take_nodes());
        others.sort_unstable();
        others.dedup();
        for id in others {
            let reading = Reading::of(id);
            let State { registry, pool } = &mut *self.state()?;
            registry.apply(id, reading);
            if let (Some(pool), Some(sound)) = (pool, registry.sounds.get(&id)) {
                pool.follow_bus(id, &sound.bus);
            }
        }
        self.state()
    }

    /// Returns the listener's old and new zones, if they differ.
    pub fn tick(&self, settings: Settings) -> Option<[Option<Gd<AudioZone3D>>; 2]> {
        // `delta` is scaled by `Engine.time_scale`, and audio is not.
        let dt = (Engine::singleton().get_physics_ticks_per_second() as f32).recip();
        let requested = changes::take_solve_request();
        let suspects = {
            let registry = &mut self.state()?.registry;
            let solving = requested || registry.worlds.values().any(|world| world.core.solve_is_due(dt));
            registry.suspects(solving)
        };
        let mut state = self.read_nodes(suspects)?;
        if state.pool.is_none() && !state.registry.sounds.is_empty() {
            state.pool = Some(Pool::new(&mut self.manager.clone()));
        }
        let listeners = self.listeners(&state);
        let crossings = state.advance(&listeners, settings, requested, dt);
        let zone = listeners.first().and_then(|listener| state.registry.worlds.get(&listener.world)?.announced_zone);
        drop(state);

        let before = self.listener_zone.replace(zone);
        for [from, to] in crossings {
            for (zone, signal) in [(from, "listener_exited"), (to, "listener_entered")] {
                if let Some(mut zone) = zone_node(zone) {
                    zone.emit_signal(signal, &[]);
                }
            }
        }
        (before != zone).then(|| [before, zone].map(zone_node))
    }

    /// The listeners of the worlds that use the addon, the main one first.
    fn listeners(&self, state: &State) -> Vec<Listener> {
        if state.registry.worlds.is_empty() {
            return Vec::new();
        }
        let mut listeners = listener::find_all(&self.manager.get_tree(), state.pool.as_ref().map(Pool::viewport_id));
        listeners.retain(|listener| state.registry.worlds.contains_key(&listener.world));
        listeners
    }

    /// The given world, or else the listener's, or else the first.
    fn with_world<T>(&self, world: Option<InstanceId>, read: impl FnOnce(&mut Propagator) -> Option<T>) -> Option<T> {
        let mut state = self.read_nodes(Vec::new())?;
        let world = world.or_else(|| self.listeners(&state).first().map(|listener| listener.world));
        let worlds = &mut state.registry.worlds;
        read(&mut worlds.get_mut(&world.or(worlds.keys().next().copied())?)?.core)
    }

    /// A layout swapped in after the physics tick would otherwise play a block unfiltered.
    pub fn repair_buses(&self) {
        if let Some(pool) = self.state().as_ref().and_then(|state| state.pool.as_ref()) {
            pool.repair_buses();
        }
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
        let state = self.state()?;
        let arrivals = state.registry.worlds.values().flat_map(|world| world.core.arrivals(BedId(to_core_id(source))));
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
        let state = self.state()?;
        let sum = |count: fn(Stats) -> usize| {
            state.registry.worlds.values().map(|world| count(world.core.stats())).sum::<usize>() as i64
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

impl State {
    /// Ticks every world, and returns the zones that their listeners left and entered.
    fn advance(
        &mut self,
        listeners: &[Listener],
        settings: Settings,
        solve: bool,
        dt: f32,
    ) -> Vec<[Option<ZoneId>; 2]> {
        let mut crossings = Vec::new();
        let mut worlds = std::mem::take(&mut self.registry.worlds);
        for (&id, world) in &mut worlds {
            let listener = listeners.iter().find(|listener| listener.world == id);
            let tracked = self.registry.tracker_in(id).map(|tracker| placement(&tracker).translation.into());
            let tracked = tracked.filter(|&position| is_usable_point(position));
            world.keep_tracker_at(listener.filter(|_| tracked.is_none()));
            world.head = listener.map_or(world.head, |listener| listener.head);
            world.core.set_settings(settings);
            if solve {
                world.core.request_solve();
            }
            let commands = world.core.tick(listener.map(|listener| tracked.unwrap_or(listener.position)), dt);
            if let Some(pool) = &mut self.pool {
                pool.grow_to(settings.max_ambient_emitters);
                pool.apply(id, commands, |source| self.registry.sounds.get(&source).cloned());
                pool.update(id, world.head);
            }
            let zone = world.core.listener_zone();
            if zone != world.announced_zone {
                crossings.push([std::mem::replace(&mut world.announced_zone, zone), zone]);
            }
            let before = world.seconds_unheard;
            world.seconds_unheard = if listener.is_some() { 0.0 } else { before + dt };
            if (before..world.seconds_unheard).contains(&LISTENER_GRACE_SECONDS)
                && let Some(source) = self.registry.playing_source_in(id)
            {
                Subject::of(&source).warn_once("listener", || listener::why_none(&source.clone().upcast()));
            }
        }
        worlds.retain(|_, world| !world.core.scene.is_empty() || world.core.stats().voices > 0);
        self.registry.worlds = worlds;
        if let Some(pool) = &self.pool {
            pool.repair_buses();
        }
        crossings
    }
}

fn zone_node(zone: Option<ZoneId>) -> Option<Gd<AudioZone3D>> {
    alive(from_core_id(zone?.0))
}
