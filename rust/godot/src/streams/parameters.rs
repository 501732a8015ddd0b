//! Makes playbacks that have a player's `parameters/` properties.
//!
//! Only a player can give a playback its parameters. A 3D player makes its playback in `play()`, but hands it to
//! Godot's mixer only when it next processes. So one that never processes leaves the playback for the renderer to pull.

use godot::classes::node::ProcessMode;
use godot::classes::{AudioStream, AudioStreamPlayback, AudioStreamPlayer3D};
use godot::prelude::*;

use super::player::{existing_viewport, new_player, player_viewport};
use crate::autoload::running_manager;
use crate::convert::alive;

/// The `parameters/` properties that a player has been given for its stream.
pub type Parameters = Vec<(StringName, Variant)>;

pub struct ParameterPlayer(InstanceId);

impl ParameterPlayer {
    /// `None` if there is neither a manager nor Listen to hold it. Adding it to the tree runs the game's code.
    pub fn new(stream: &Gd<AudioStream>, parameters: &Parameters) -> Option<Self> {
        let mut viewport = existing_viewport().or_else(|| Some(player_viewport(&mut *running_manager()?)))?;
        let mut player = new_player();
        player.set_process_mode(ProcessMode::DISABLED);
        player.set_stream(stream);
        parameters.iter().for_each(|(name, value)| player.set(name, value));
        viewport.add_child(&player);
        Some(Self(player.instance_id()))
    }

    /// `None` once the manager has gone.
    fn player(&self) -> Option<Gd<AudioStreamPlayer3D>> {
        alive::<AudioStreamPlayer3D>(Some(self.0)).filter(|player| player.is_inside_tree())
    }

    /// A new playback, which has not been started.
    pub fn new_playback(&self) -> Option<Gd<AudioStreamPlayback>> {
        let mut player = self.player()?;
        player.stop();
        player.play();
        player.has_stream_playback().then(|| player.get_stream_playback())?
    }

    /// Sets a parameter of the latest playback.
    pub fn set(&self, name: &StringName, value: &Variant) {
        self.player().iter_mut().for_each(|player| player.set(name, value));
    }
}

impl Drop for ParameterPlayer {
    fn drop(&mut self) {
        alive::<Node>(Some(self.0)).iter_mut().for_each(|player| player.queue_free());
    }
}
