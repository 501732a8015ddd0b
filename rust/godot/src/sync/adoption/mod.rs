//! Propagates the game's own `AudioStreamPlayer3D` nodes.
//!
//! A player tells Godot's mixer about its plays, its bus and its volume only in its internal physics notification.
//! `play()` turns that notification on. `roster` turns it off again before it comes, `adopted` reads the player into
//! the core, and once the core has decided who has a voice, `routing` sends the notification in Godot's place.

mod adopted;
mod area_override;
mod player;
mod roster;
mod routing;

use godot::prelude::*;

use super::registry::Registry;
use adopted::Context;
use area_override::AreaFinder;
pub use roster::Intercept;
use roster::Roster;
use routing::{Notification, Router};

/// It exists while `adopt_players` is on. Dropping it gives every player back to Godot.
pub struct Adoption {
    roster: Roster,
    areas: AreaFinder,
    router: Router,
    tick: u64,
}

/// A playing player that an `Area3D` has taken.
pub struct OverriddenPlayer {
    pub world: InstanceId,
    pub position: Vector3,
    pub area: InstanceId,
}

impl Adoption {
    pub fn new(tree: Gd<SceneTree>) -> Self {
        Self { roster: Roster::new(tree), areas: AreaFinder::new(), router: Router::default(), tick: 0 }
    }

    /// Keeps Godot from starting the players that have been told to play.
    pub fn intercept(&mut self, which: Intercept) {
        self.roster.intercept(which);
    }

    /// Brings the worlds up to date with the players.
    pub fn read_players(&mut self, registry: &mut Registry, dt: f32) {
        self.tick += 1;
        self.roster.intercept(Intercept::Playing);
        self.roster.take_departed().for_each(|adopted| adopted.leave_world(registry));
        let mut context = Context { registry, areas: &mut self.areas, tick: self.tick, dt };
        self.roster.players_mut().for_each(|player| player.read(&mut context));
    }

    /// Gives every player back, and removes their sounds from the worlds.
    pub fn end(mut self, registry: &mut Registry) {
        self.roster.give_all_back();
        self.roster.take_departed().for_each(|adopted| adopted.leave_world(registry));
    }

    /// The notifications that are due, now that the output has granted its buses. Sending them runs the game's
    /// `finished` handlers, so the caller does that once nothing is borrowed.
    pub fn take_notifications(&mut self) -> Vec<Notification> {
        let (router, tick) = (&self.router, self.tick);
        self.roster.players_mut().filter_map(|player| player.take_notification(router, tick)).collect()
    }

    /// How many players are being propagated.
    pub fn count(&self) -> usize {
        self.roster.adopted().filter(|adopted| adopted.is_propagated()).count()
    }

    pub fn overridden(&self) -> impl Iterator<Item = OverriddenPlayer> {
        self.roster.adopted().filter_map(|adopted| {
            let (world, position) = adopted.place();
            Some(OverriddenPlayer { world, position, area: adopted.area()? })
        })
    }
}
