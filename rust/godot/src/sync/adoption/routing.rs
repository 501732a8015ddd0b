//! Sends a player its internal physics notification, with the properties that put its sound where the addon wants it.
//!
//! The properties are changed just before the notification, and put back just after it. The player emits `finished`
//! from within the notification, so a handler of the addon's comes first and puts them back before the game's run.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::AudioStreamPlayer3D;
use godot::classes::audio_stream_player_3d::AttenuationModel;
use godot::classes::notify::Node3DNotification;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use crate::relay::Connection;

const FINISHED: &str = "finished";

/// Where Godot's mixer puts a player's sound.
#[derive(Clone, PartialEq)]
pub(super) enum PlayerRoute {
    /// Where it would be without the addon.
    Godot,
    /// Nowhere, though its playback runs on.
    Silent,
    /// On this capture bus, centred and at full level, since the renderer applies the distance and the direction.
    Capture(StringName),
}

/// The properties that decide a player's route.
#[derive(Clone)]
struct Levers {
    /// `None` leaves the bus as it is.
    bus: Option<StringName>,
    area_mask: u32,
    volume_db: f32,
    max_db: f32,
    attenuation_model: AttenuationModel,
    max_distance: f32,
    panning_strength: f32,
    has_cone: bool,
    filter_db: f32,
}

impl Levers {
    fn of(player: &AudioStreamPlayer3D, bus: Option<StringName>) -> Self {
        Self {
            bus,
            area_mask: player.get_area_mask(),
            volume_db: player.get_volume_db(),
            max_db: player.get_max_db(),
            attenuation_model: player.get_attenuation_model(),
            max_distance: player.get_max_distance(),
            panning_strength: player.get_panning_strength(),
            has_cone: player.is_emission_angle_enabled(),
            filter_db: player.get_attenuation_filter_db(),
        }
    }

    fn plain(bus: Option<StringName>, volume_db: f32) -> Self {
        Self {
            bus,
            area_mask: 0,
            volume_db,
            max_db: 0.0,
            attenuation_model: AttenuationModel::DISABLED,
            max_distance: 0.0,
            panning_strength: 0.0,
            has_cone: false,
            filter_db: 0.0,
        }
    }

    fn apply(&self, player: &mut AudioStreamPlayer3D) {
        self.bus.iter().for_each(|bus| player.set_bus(bus));
        player.set_area_mask(self.area_mask);
        player.set_volume_db(self.volume_db);
        player.set_max_db(self.max_db);
        player.set_attenuation_model(self.attenuation_model);
        player.set_max_distance(self.max_distance);
        player.set_panning_strength(self.panning_strength);
        player.set_emission_angle_enabled(self.has_cone);
        player.set_attenuation_filter_db(self.filter_db);
    }
}

/// A player whose properties have been changed, and their own values.
struct Changed {
    player: Gd<AudioStreamPlayer3D>,
    own: Levers,
}

/// Holds the one player that is changed at any moment.
#[derive(Clone, Default)]
pub(super) struct Router(Rc<Cell<Option<Changed>>>);

impl Router {
    fn restore(&self) {
        if let Some(Changed { mut player, own }) = self.0.take().filter(|changed| changed.player.is_instance_valid()) {
            own.apply(&mut player);
        }
    }

    /// Makes sure that `guard` is the first handler of the player's `finished`. A game may have disconnected it.
    pub fn guard_finished(&self, player: &mut Gd<AudioStreamPlayer3D>, guard: &mut Option<Connection>) {
        if guard.as_ref().is_some_and(|guard| player.is_connected(FINISHED, &guard.callable)) {
            return;
        }
        // Godot calls handlers in the order in which they were connected, so the game's are connected again.
        let mut handlers = Vec::new();
        for connection in player.get_signal_connection_list(FINISHED).iter_shared() {
            let callable = connection.get_or_nil("callable").try_to::<Callable>().ok().filter(Callable::is_valid);
            let flags = connection.get_or_nil("flags").try_to::<ConnectFlags>().ok();
            let Some((callable, flags)) = callable.zip(flags) else { continue };
            // A connection that counts its references takes as many calls to undo as it took to make.
            while player.is_connected(FINISHED, &callable) {
                player.disconnect(FINISHED, &callable);
                handlers.push((callable.clone(), flags));
            }
        }
        let router = self.clone();
        *guard = Some(Connection::bare(player, FINISHED, move || router.restore()));
        for (callable, flags) in handlers {
            player.connect_flags(FINISHED, &callable, flags);
        }
    }
}

/// One notification that is due.
pub struct Notification {
    pub(super) player: Gd<AudioStreamPlayer3D>,
    pub(super) route: PlayerRoute,
    /// The bus that the game chose, for while no bus has that name. Godot then reports Master.
    pub(super) missing_bus: Option<StringName>,
    pub(super) router: Router,
}

impl Notification {
    /// This runs the game's `finished` handlers.
    pub fn send(self) {
        let Self { mut player, route, missing_bus, router } = self;
        // An earlier player's handler may have removed this one, or told it to play. The next tick deals with that.
        if !player.is_instance_valid() || !player.is_inside_tree() || player.is_physics_processing_internal() {
            return;
        }
        let levers = match route {
            PlayerRoute::Godot => None,
            PlayerRoute::Silent => Some(Levers::plain(None, f32::NEG_INFINITY)),
            PlayerRoute::Capture(bus) => Some(Levers::plain(Some(bus), 0.0)),
        };
        if let Some(levers) = levers {
            let own_bus = levers.bus.is_some().then(|| missing_bus.unwrap_or_else(|| player.get_bus()));
            router.0.set(Some(Changed { player: player.clone(), own: Levers::of(&player, own_bus) }));
            levers.apply(&mut player);
        }
        player.notify(Node3DNotification::INTERNAL_PHYSICS_PROCESS);
        router.restore();
    }
}
