//! One of the game's players, from when it enters the tree until it leaves or is given back.

use godot::classes::{AudioServer, AudioStreamPlayer3D};
use godot::prelude::*;

use super::adopted::{Adopted, Context, Start};
use super::routing::{Notification, PlayerRoute, Router};
use crate::autoload::SCRIPTED_PLAYER_PRIORITY;
use crate::nodes::PlayerProperties;

pub(super) struct Player {
    node: Gd<AudioStreamPlayer3D>,
    /// Its own physics priority, if that has been changed.
    own_priority: Option<i32>,
    /// The last bus that it was seen to have.
    bus: StringName,
    /// That bus has been removed, so Godot reports Master in its place.
    is_bus_missing: bool,
    /// A play that has been intercepted, and that the core has not been told of.
    start: Option<Start>,
    /// Its last playback has ended, and it needs one more notification to emit `finished`.
    is_finishing: bool,
    pub adopted: Option<Box<Adopted>>,
}

impl Player {
    pub fn take_on(mut node: Gd<AudioStreamPlayer3D>) -> Self {
        let playback = node.has_stream_playback().then(|| node.get_stream_playback()).flatten();
        let start = playback.map(|playback| if playback.is_playing() { Start::Midway } else { Start::Fresh });
        node.set_physics_process_internal(false);
        let (bus, own_priority, adopted) = (node.get_bus(), None, None);
        let mut player = Self { node, own_priority, bus, is_bus_missing: false, start, is_finishing: false, adopted };
        player.defer_script();
        player
    }

    /// Godot lists the nodes to process before the physics step, so a player is only processed in the step that starts
    /// it if its script has a `_physics_process`. Such a player is moved to the end, after a last interception.
    fn defer_script(&mut self) {
        let (node, priority) = (&mut self.node, SCRIPTED_PLAYER_PRIORITY);
        if self.own_priority.is_none() && (node.is_physics_processing() || node.has_method("_physics_process")) {
            // A copy of such a player comes with the raised priority.
            let own = *self
                .own_priority
                .insert(Some(node.get_physics_process_priority()).filter(|&it| it != priority).unwrap_or(0));
            node.set_physics_process_priority(own.max(priority));
        }
    }

    pub fn is_scripted(&self) -> bool {
        self.own_priority.is_some()
    }

    /// Whether it has anything to read or to be told in this tick.
    pub fn is_busy(&self) -> bool {
        self.start.is_some() || self.adopted.is_some() || self.is_finishing
    }

    pub fn intercept(&mut self) {
        if self.node.is_physics_processing_internal() {
            self.node.set_physics_process_internal(false);
            self.start = Some(Start::Fresh);
        }
    }

    /// Notes that it may have new ancestors.
    pub fn note_new_place(&mut self) {
        self.adopted.iter_mut().for_each(|adopted| adopted.is_stale = true);
    }

    /// Lets Godot process the player again. Returns its play, which is still in its world.
    pub fn give_back(mut self) -> Option<Adopted> {
        if self.node.is_instance_valid() {
            let is_playing = self.node.has_stream_playback();
            self.node.set_physics_process_internal(is_playing);
            let own =
                self.own_priority.filter(|_| self.node.get_physics_process_priority() == SCRIPTED_PLAYER_PRIORITY);
            own.into_iter().for_each(|own| self.node.set_physics_process_priority(own));
            if is_playing && self.node.is_inside_tree() {
                self.adopted.iter().for_each(|adopted| adopted.withdraw());
            }
        }
        self.adopted.map(|adopted| *adopted)
    }

    pub fn read(&mut self, context: &mut Context) {
        let (can_process, is_playing) = (self.node.can_process(), self.node.is_playing());
        let has_playback = is_playing || self.node.has_stream_playback();
        let is_paused = has_playback && (!can_process || (!is_playing && self.node.get_stream_paused()));
        if !is_playing && !is_paused {
            (self.start, self.is_finishing) = (None, has_playback);
            return self.adopted.take().into_iter().for_each(|adopted| adopted.leave_world(context.registry));
        }
        // As in Godot, a play does not start while its node cannot process.
        let start = self.start.take_if(|start| can_process || *start == Start::Midway);
        if start.is_some() {
            self.defer_script();
        } else if self.adopted.is_none() {
            return;
        }
        let properties = self.read_properties();
        self.adopted = Adopted::read(self.adopted.take(), &self.node, start, properties, is_paused, context);
    }

    fn read_properties(&mut self) -> PlayerProperties {
        let mut properties = PlayerProperties::of(&self.node);
        self.is_bus_missing = properties.bus != self.bus
            && properties.bus == "Master"
            && AudioServer::singleton().get_bus_index(&self.bus) < 0;
        if self.is_bus_missing {
            properties.bus.clone_from(&self.bus);
        }
        self.bus.clone_from(&properties.bus);
        properties
    }

    pub fn take_notification(&mut self, router: &Router, tick: u64) -> Option<Notification> {
        // Making buses and sending signals has run the game's code since the player was read.
        if !self.node.is_instance_valid() || self.start.is_some() {
            return None;
        }
        let route = match &mut self.adopted {
            Some(adopted) => adopted.take_route(&mut self.node, router, tick)?,
            None => std::mem::take(&mut self.is_finishing).then_some(PlayerRoute::Godot)?,
        };
        // Godot says only whether the oldest playback is paused, so the next tick looks for any that are left.
        if self.adopted.is_none() {
            self.start = Some(Start::Midway);
        }
        let missing_bus = self.is_bus_missing.then(|| self.bus.clone());
        Some(Notification { player: self.node.clone(), route, missing_bus, router: router.clone() })
    }
}
