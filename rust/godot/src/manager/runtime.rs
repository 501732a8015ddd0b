//! The state of a running manager, which the tick and the queries share.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;

use glam::Vec3;
use godot::prelude::*;
use propagation_core::scene::{Formula, ZoneId};

use super::adoption::Adopting;
use super::debug::DebugView;
use super::hearing::HeardSignals;
use super::listener::WorldListener;
use super::monitors::Monitors;
use super::settings::ManagerSettings;
use super::solver_thread::SolverThread;
use crate::background::is_real_time;
use crate::changes;
use crate::convert::{alive, from_core_id};
use crate::input::Subject;
use crate::nodes::{AudioPortal3D, AudioZone3D};
use crate::output::{Headphones, Output, ensure_ambience_bus};
use crate::sync::{ColliderSync, MoveCheck, Reading, Registry, World, find_listeners};

/// How much of a large level that is still being read is read now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReadExtent {
    WithinBudget,
    /// For a question whose answer must be exact.
    Whole,
}

/// Each part is borrowed on its own, since the game's code runs in the middle of a tick and may call back in.
pub(super) struct Runtime {
    pub manager: Gd<Node>,
    /// These three are copies of the manager's properties, made whenever the runtime is fetched from the node.
    pub settings: Cell<ManagerSettings>,
    pub formula: RefCell<Option<Formula>>,
    /// The layers to draw. `None` while `debug_draw` is off.
    pub debug_layers: Cell<Option<i64>>,
    pub colliders: RefCell<ColliderSync>,
    /// Between ticks, the solver thread may have part of it. [`Self::registry`] takes that back.
    registry: RefCell<Registry>,
    solver_thread: RefCell<SolverThread>,
    /// By world. Entries go when the registry drops their world.
    pub world_listeners: RefCell<BTreeMap<InstanceId, WorldListener>>,
    pub debug_views: RefCell<BTreeMap<InstanceId, DebugView>>,
    /// `None` while `adopt_players` is off.
    pub adopting: RefCell<Option<Adopting>>,
    /// `None` until something needs a voice.
    pub output: RefCell<Option<Output>>,
    pub headphones: RefCell<Headphones>,
    pub heard_signals: HeardSignals,
    /// The main listener's zone in the last tick.
    pub listener_zone: Cell<Option<ZoneId>>,
    pub monitors: RefCell<Monitors>,
}

impl Runtime {
    pub fn new(manager: Gd<Node>, settings: ManagerSettings) -> Self {
        ensure_ambience_bus();
        Self {
            manager,
            settings: Cell::new(settings),
            formula: RefCell::default(),
            debug_layers: Cell::new(None),
            colliders: RefCell::default(),
            registry: RefCell::default(),
            solver_thread: RefCell::default(),
            world_listeners: RefCell::default(),
            debug_views: RefCell::default(),
            adopting: RefCell::default(),
            output: RefCell::default(),
            headphones: RefCell::default(),
            heard_signals: HeardSignals::default(),
            listener_zone: Cell::new(None),
            monitors: RefCell::new(Monitors::new()),
        }
    }

    /// Borrows the registry. `None`, with a warning, if the game has called back in from the middle of a solve.
    pub fn registry(&self) -> Option<RefMut<'_, Registry>> {
        let Ok(mut registry) = self.registry.try_borrow_mut() else {
            Subject::Manager.warn_once("busy", || {
                "It cannot answer in the middle of its own tick, as from _contains_point. Defer the call.".to_owned()
            });
            return None;
        };
        self.solver_thread.borrow_mut().take_back(&mut registry.worlds);
        Some(registry)
    }

    /// Gives the next tick's routine solves to the solver thread. It runs after each tick, and again after the game's
    /// `_process`, whose questions may have interrupted the thread.
    pub fn solve_ahead(&self) {
        if let Ok(mut registry) = self.registry.try_borrow_mut() {
            self.solver_thread.borrow_mut().lend(&mut registry.worlds);
        }
    }

    /// Reads the nodes that have reported a change, and `others`. The registry is released while each node is asked,
    /// since that can run the game's scripts.
    pub fn read_nodes(&self, mut others: Vec<InstanceId>, extent: ReadExtent) -> Option<RefMut<'_, Registry>> {
        drop(self.registry()?);
        for id in changes::take_doors() {
            let door = alive::<AudioPortal3D>(Some(id)).map(|portal| AudioPortal3D::door_now(&portal));
            others.extend(
                (!door.is_some_and(|door| self.registry().is_some_and(|mut it| it.set_door(id, door)))).then_some(id),
            );
        }
        let mut registry = self.registry()?;
        others.append(&mut changes::take_nodes());
        others.sort_unstable();
        others.dedup();
        if is_real_time() {
            registry.defer(&mut others, || self.listener_position());
        }
        drop(registry);
        let mut others = others.into_iter();
        let next_in_backlog = || self.registry()?.backlog.next(extent == ReadExtent::Whole);
        while let Some(id) = others.next().or_else(next_in_backlog) {
            let reading = Reading::of(id);
            self.registry()?.apply(id, reading);
        }
        self.registry()
    }

    /// Brings the nodes that have only moved up to date.
    pub fn move_nodes(&self, check: MoveCheck, extent: ReadExtent) -> Option<()> {
        let to_read = self.registry()?.move_nodes(check);
        if to_read.is_empty() && extent == ReadExtent::WithinBudget {
            return Some(());
        }
        self.read_nodes(to_read, extent).map(drop)
    }

    fn listener_position(&self) -> Vec3 {
        let listeners = self.tree().map(|tree| find_listeners(&tree, |_| true)).unwrap_or_default();
        let mut of_game = listeners.iter().filter(|it| it.viewport.get_parent() != Some(self.manager.clone()));
        of_game.next().map_or(Vec3::ZERO, |listener| listener.position)
    }

    /// Gives a world the manager's properties as they are now.
    pub fn configure(&self, world: &mut World) {
        world.core.set_settings(self.settings.get().core);
        world.core.set_real_time(is_real_time());
        world.core.set_has_worker(true);
        world.core.set_formula(self.formula.borrow().clone());
    }

    /// Lets a world's core cast rays. The worlds share one query object, so this lasts only until it is lent to
    /// another.
    pub fn lend_colliders(&self, id: InstanceId, world: &mut World) {
        if let Some(tree) = self.tree() {
            let mask = self.settings.get().occlusion_mask;
            self.colliders.borrow_mut().lend_to(&mut world.core.obstacles, tree, id, mask);
        }
    }

    pub fn tree(&self) -> Option<Gd<SceneTree>> {
        self.manager.get_tree_or_null()
    }

    /// The tree's current scene. One that is queued for deletion does not count, although Godot keeps it current while
    /// the next one gets ready.
    pub fn current_scene(&self) -> Option<InstanceId> {
        Some(self.tree()?.get_current_scene().filter(|scene| !scene.is_queued_for_deletion())?.instance_id())
    }

    /// This runs in each frame, since a bus layout that is swapped in after the tick would otherwise play a block
    /// unfiltered.
    pub fn repair_buses_if_changed(&self) {
        if self.output.try_borrow().is_ok_and(|output| output.as_ref().is_some_and(Output::has_bus_count_changed)) {
            self.repair_buses();
        }
    }

    pub fn repair_buses(&self) {
        if let Ok(Some(output)) = self.output.try_borrow().as_deref() {
            output.repair_buses();
        }
    }
}

pub(super) fn zone_node(zone: Option<ZoneId>) -> Option<Gd<AudioZone3D>> {
    alive(from_core_id(zone?.0))
}
