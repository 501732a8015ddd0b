//! The manager's tick.

use std::cell::{Cell, RefCell, RefMut};
use std::time::Instant;

use godot::classes::{AudioServer, Engine};
use godot::prelude::*;
use propagation_core::scene::{Formula, ZoneId};

use super::hearing::{self, Delivery};
use super::listener::{self, Listener};
use super::monitors::Monitors;
use super::movers::Occasion;
use super::reading::Reading;
use super::registry::Registry;
use super::settings::Values;
use super::world::World;
use crate::changes;
use crate::colliders::Colliders;
use crate::convert::{alive, from_core_id};
use crate::input::Subject;
use crate::nodes::AudioZone3D;
use crate::result::Messenger;
use crate::voices::{Correction, Pool, ensure_ambience_bus};

/// What a tick has to tell the game.
#[derive(Default)]
struct News {
    /// The zone that each listener left, and the one that it entered.
    crossings: Vec<[Option<ZoneId>; 2]>,
    finished: Vec<InstanceId>,
}

pub(super) struct Runtime {
    pub manager: Gd<Node>,
    pub values: Cell<Values>,
    pub formula: RefCell<Option<Formula>>,
    colliders: RefCell<Colliders>,
    registry: RefCell<Registry>,
    /// Borrowed apart from the registry: making players and buses signals the game, which may then query.
    pub pool: RefCell<Option<Pool>>,
    pub deliveries: RefCell<Vec<Delivery>>,
    messenger: Cell<Option<Messenger>>,
    pub listener_zone: Cell<Option<ZoneId>>,
    monitors: RefCell<Monitors>,
}

impl Runtime {
    pub fn new(manager: Gd<Node>, values: Values) -> Self {
        ensure_ambience_bus();
        Self {
            manager,
            values: Cell::new(values),
            formula: RefCell::default(),
            colliders: RefCell::default(),
            registry: RefCell::default(),
            pool: RefCell::default(),
            deliveries: RefCell::default(),
            messenger: Cell::new(None),
            listener_zone: Cell::new(None),
            monitors: RefCell::new(Monitors::new()),
        }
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
    pub fn tick(&self) -> Option<[Option<Gd<AudioZone3D>>; 2]> {
        // `delta` is scaled by `Engine.time_scale`, and audio is not.
        let dt = (Engine::singleton().get_physics_ticks_per_second() as f32).recip();
        let (start, requested) = (Instant::now(), changes::take_requests());
        let correction = (self.pool.borrow_mut().as_mut().and_then(|pool| pool.reverbs.as_mut()))
            .map_or_else(Correction::default, |reverbs| reverbs.follow_mixer(dt, requested.pace_changed));
        let playback_speed = AudioServer::singleton().get_playback_speed_scale();
        let follow_mixer = |registry: &mut Registry, seconds: f32| {
            registry.worlds.values_mut().for_each(|world| world.core.follow_mixer(playback_speed, seconds));
        };
        let suspects = {
            let mut registry = self.registry()?;
            follow_mixer(&mut registry, correction.at_old_pace);
            if requested.solve {
                registry.worlds.values_mut().for_each(|world| world.core.request_solve());
            }
            if requested.door {
                registry.worlds.values_mut().for_each(|world| world.core.announce_door());
            }
            let solving = registry.worlds.values().any(|world| world.core.solve_is_due(dt));
            registry.suspects(solving)
        };
        let unusable = self.read_nodes(suspects)?.follow_sounds(Occasion::Tick);
        let needs = self.read_nodes(unusable)?.needs_voices();
        self.make_voices(needs);

        let mut registry = self.registry()?;
        follow_mixer(&mut registry, correction.at_new_pace);
        self.colliders.borrow_mut().tick(self.values.get().occlusion_mask);
        let listeners = self.listeners(&registry);
        let News { crossings, finished } = self.advance(&mut registry, &listeners, dt);
        let zone = listeners.first().and_then(|listener| registry.worlds.get(&listener.world)?.announced_zone);
        registry.scene = self.current_scene();
        self.monitors.borrow_mut().add_tick(start.elapsed(), dt, || {
            let stats = registry.worlds.values().map(|world| world.core.stats());
            stats.fold([0; 4], |[rays, voices, sounds, reverbs], more| {
                [rays + more.rays, voices + more.voices, sounds + more.sounds, reverbs + more.reverbs]
            })
        });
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
        // What a handler emits in turn waits for the next tick, so guards who shout cannot recurse.
        self.signal_sensors();
        for mut sound in finished.into_iter().filter_map(|id| alive::<Node>(Some(id))) {
            sound.emit_signal("finished", &[]);
        }
        (before != zone).then(|| [before, zone].map(zone_node))
    }

    fn signal_sensors(&self) {
        let (mut deliveries, mut messenger) = (self.deliveries.take(), self.messenger.take());
        hearing::signal(deliveries.drain(..), &mut messenger);
        // The next tick needs as much room again.
        deliveries.append(&mut self.deliveries.borrow_mut());
        self.deliveries.replace(deliveries);
        self.messenger.set(messenger);
    }

    fn make_voices(&self, [for_beds, for_sounds]: [bool; 2]) {
        if for_beds || for_sounds {
            let (mut pool, settings) = (self.pool.borrow_mut(), self.values.get().core);
            let pool = pool.get_or_insert_with(|| Pool::new(&mut self.manager.clone()));
            if for_beds {
                pool.grow_beds(settings.max_ambient_emitters);
            }
            if for_sounds {
                pool.grow_sounds(settings.max_sound_voices);
            }
        }
    }

    /// Ticks every world, and drops those that have nothing left.
    fn advance(&self, registry: &mut Registry, listeners: &[Listener], dt: f32) -> News {
        let mut news = News::default();
        let mut worlds = std::mem::take(&mut registry.worlds);
        let tree_is_paused = self.tree().is_some_and(|tree| tree.is_paused());
        for (&id, world) in &mut worlds {
            let listener = listeners.iter().find(|listener| listener.world == id);
            let position = world.follow(listener, registry.tracker_in(id));
            self.configure(world);
            world.sounds.before_tick(&mut world.core.sounds, tree_is_paused, dt);
            if world.casts_rays() {
                self.equip(id, world);
            }
            if let Some(pool) = self.pool.borrow_mut().as_mut() {
                pool.sounds.report(id, &mut world.core.sounds, dt);
            }
            world.spread_news(&mut self.deliveries.borrow_mut());
            let commands = world.core.tick(position, dt);
            if let Some(pool) = self.pool.borrow_mut().as_mut() {
                pool.beds.play(id, commands, &registry.beds, world.head);
                if let Some(reverbs) = &mut pool.reverbs {
                    pool.sounds.play((id, world.head), &world.core.sounds, &world.sounds.plays, reverbs);
                }
            }
            let Values { debug_draw, debug_layers, .. } = self.values.get();
            world.draw(id, debug_draw.then(|| Some((self.tree()?, debug_layers))).flatten());
            world.sounds.after_tick(&mut world.core.sounds, &mut news.finished);

            let zone = world.core.listener_zone();
            if zone != world.announced_zone {
                news.crossings.push([std::mem::replace(&mut world.announced_zone, zone), zone]);
            }
            let unheard =
                listener.is_none().then(|| registry.playing_source_in(id).or_else(|| world.sound_for_a_player()));
            world.warn_if_unheard(unheard.flatten(), dt);
        }
        if let Some(reverbs) = self.pool.borrow_mut().as_mut().and_then(|pool| pool.reverbs.as_mut()) {
            reverbs.finish_tick(dt);
        }
        worlds.retain(|_, world| world.is_in_use());
        registry.worlds = worlds;
        news
    }

    /// Gives a world the manager's properties as they are now.
    pub fn configure(&self, world: &mut World) {
        world.core.set_settings(self.values.get().core);
        world.core.set_formula(self.formula.borrow().clone());
    }

    /// Lets a world cast rays, until another does.
    pub fn equip(&self, id: InstanceId, world: &mut World) {
        if let Some(tree) = self.tree() {
            self.colliders.borrow_mut().equip(&mut world.core.obstacles, (tree, id), self.values.get().occlusion_mask);
        }
    }

    pub fn tree(&self) -> Option<Gd<SceneTree>> {
        self.manager.get_tree_or_null()
    }

    /// A scene that is being freed by hand stays current while the next one gets ready.
    pub fn current_scene(&self) -> Option<InstanceId> {
        Some(self.tree()?.get_current_scene().filter(|scene| !scene.is_queued_for_deletion())?.instance_id())
    }

    /// The listeners of the worlds that use the addon, the main one first.
    pub fn listeners(&self, registry: &Registry) -> Vec<Listener> {
        let tree = self.tree().filter(|_| !registry.worlds.is_empty());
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
