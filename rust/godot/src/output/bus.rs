//! Audio buses. The game can delete, reorder or replace them at any time and without a signal,
//! so they are looked up by name every time.

use std::cell::RefCell;

use godot::classes::{AudioEffect, AudioServer};
use godot::prelude::*;

use crate::nodes::AMBIENCE_BUS;

/// The name of every bus that the addon owns begins with this.
const OWN_PREFIX: &str = "Propagation";
const SPARE_BUS: &str = "PropagationSpare";

pub fn ensure_ambience_bus() {
    find_or_add(&AMBIENCE_BUS.into());
}

/// Makes a change while holding the audio thread's lock. Godot adds buses, moves them and sets their sends without it,
/// and any of those can crash a mix.
fn between_mixes(change: impl FnOnce(&mut AudioServer)) {
    let mut server = AudioServer::singleton();
    server.lock();
    change(&mut server);
    server.unlock();
}

fn find_or_add(name: &StringName) -> i32 {
    let server = AudioServer::singleton();
    if server.get_bus_index(name) < 0 {
        between_mixes(|server| {
            let index = server.get_bus_count();
            server.add_bus();
            server.set_bus_name(index, &GString::from(name));
            server.set_bus_send(index, "Master");
        });
    }
    server.get_bus_index(name)
}

/// Moves a bus to the end, and leaves an empty one in its place so that the game's later buses keep their indices.
fn move_to_end(index: i32) {
    between_mixes(|server| {
        server.move_bus(index, -1);
        server.add_bus_ex().at_position(index).done();
        server.set_bus_name(index, SPARE_BUS);
    });
}

/// Removes the empty buses that no bus of the game's comes after any more.
fn remove_spare_buses() {
    let mut server = AudioServer::singleton();
    let names = (1..server.get_bus_count()).rev().map(|index| (index, server.get_bus_name(index)));
    let own: Vec<_> = names.take_while(|(_, name)| name.begins_with(OWN_PREFIX)).collect();
    own.iter().filter(|(_, name)| name.begins_with(SPARE_BUS)).for_each(|&(index, _)| server.remove_bus(index));
}

/// A bus that does not exist counts as Master.
fn is_solo(bus: &StringName) -> bool {
    let server = AudioServer::singleton();
    server.is_bus_solo(server.get_bus_index(bus).max(0))
}

/// The current state of a game's bus that one of the addon's buses sends to.
#[derive(Clone, PartialEq)]
pub(super) struct Target {
    pub name: StringName,
    index: i32,
    /// Godot's solo mutes the buses that feed the soloed one, so those must be soloed too.
    pub solo: bool,
}

impl Target {
    pub fn find(name: &StringName) -> Self {
        Self { name: name.clone(), index: AudioServer::singleton().get_bus_index(name), solo: is_solo(name) }
    }
}

/// Where a bus of the addon's was, and what it sent to, when it was last routed.
struct Routing {
    index: i32,
    target: Target,
}

/// A bus that the addon owns, with its effects. Dropping it removes the bus.
pub(super) struct OwnBus {
    pub name: StringName,
    effects: Vec<Gd<AudioEffect>>,
    /// Comparing with this spares several engine calls per voice per tick. It is stale when either bus has a new index.
    routed: RefCell<Option<Routing>>,
}

impl OwnBus {
    /// The bus is not added until it is first routed.
    pub fn new(name: StringName, effects: Vec<Gd<AudioEffect>>) -> Self {
        Self { name, effects, routed: RefCell::default() }
    }

    /// A quick check that this bus and its target are unchanged since it was routed.
    pub fn seems_routed_to(&self, target: &Target) -> bool {
        let index = AudioServer::singleton().get_bus_index(&self.name);
        self.routed.borrow().as_ref().is_some_and(|routed| routed.index == index && routed.target == *target)
    }

    /// A thorough check that the bus still has its effects and its send. Loading a bus layout would take those from
    /// every bus.
    pub fn is_intact(&self) -> bool {
        let server = AudioServer::singleton();
        self.routed.borrow().as_ref().is_none_or(|Routing { index, target }| {
            server.get_bus_index(&self.name) == *index
                && self.has_effects(*index)
                && server.get_bus_send(*index) == target.name
                && server.is_bus_solo(*index) == target.solo
        })
    }

    /// Routes the bus again, unless it is intact and sends to the bus with this name.
    pub fn repair(&self, target: &StringName) {
        if !self.is_in_order(target) {
            self.route_to(&Target::find(target));
        }
    }

    /// Whether it is intact and sends to the bus with this name.
    pub fn is_in_order(&self, target: &StringName) -> bool {
        self.seems_routed_to(&Target::find(target)) && self.is_intact()
    }

    /// Makes sure that the bus exists, has its effects and sends to `target`.
    pub fn route_to(&self, target: &Target) {
        remove_spare_buses();
        let (mut server, name) = (AudioServer::singleton(), &target.name);
        let target_index = if *name == AMBIENCE_BUS { find_or_add(name) } else { server.get_bus_index(name) };
        let mut index = self.ensure();
        // A bus can only send to an earlier one.
        if target_index > index {
            move_to_end(index);
            index = server.get_bus_index(&self.name);
        }
        if server.get_bus_send(index) != *name {
            between_mixes(|server| server.set_bus_send(index, name));
        }
        server.set_bus_solo(index, target.solo);
        self.routed.replace(Some(Routing { index, target: target.clone() }));
    }

    /// Clears the bus's solo, since an idle bus that stayed soloed would keep the rest of the game silent.
    pub fn end_solo(&self) {
        self.routed.take();
        let mut server = AudioServer::singleton();
        let index = server.get_bus_index(&self.name);
        if index > 0 {
            server.set_bus_solo(index, false);
        }
    }

    fn has_effects(&self, index: i32) -> bool {
        let server = AudioServer::singleton();
        let first = (server.get_bus_effect_count(index) > 0).then(|| server.get_bus_effect(index, 0)).flatten();
        first.as_ref() == self.effects.first()
    }

    /// Makes sure that the bus exists with its own effects, and returns its index. A saved layout may bring back a bus
    /// of this name with copies of the effects, which are replaced.
    fn ensure(&self) -> i32 {
        let mut server = AudioServer::singleton();
        let index = find_or_add(&self.name);
        if !self.has_effects(index) {
            for effect in (0..server.get_bus_effect_count(index)).rev() {
                server.remove_bus_effect(index, effect);
            }
            self.effects.iter().for_each(|effect| server.add_bus_effect(index, effect));
        }
        index
    }
}

impl Drop for OwnBus {
    fn drop(&mut self) {
        let mut server = AudioServer::singleton();
        let index = server.get_bus_index(&self.name);
        if index > 0 {
            server.remove_bus(index);
        }
        remove_spare_buses();
    }
}
