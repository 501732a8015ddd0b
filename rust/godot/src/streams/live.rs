//! The player of a live stream: one that cannot be stopped and resumed, such as a generator or interactive music.
//!
//! The player runs for as long as the stream plays. While it has no voice it is put out of range, where Godot keeps it
//! running but mixes it into no bus.

use godot::classes::node::ProcessMode;
use godot::classes::{AudioStream, AudioStreamPlayer3D};
use godot::prelude::*;

use super::Parameters;
use super::player::{new_player, playable_pitch, player_viewport};
use crate::autoload::running_manager;
use crate::convert::alive;

/// A `max_distance` that silences a player, since players are 1 m from their viewport's camera.
const OUT_OF_RANGE_METERS: f32 = 0.5;

pub struct LivePlayer(InstanceId);

impl LivePlayer {
    /// The player has its playback at once, but stays paused until [`Self::run`]. Adding it to the tree runs the game's
    /// code.
    pub fn new(stream: &Gd<AudioStream>, from: f64, parameters: &Parameters) -> Option<Self> {
        let (mut viewport, mut player) = (player_viewport(&mut *running_manager()?), new_player());
        player.set_process_mode(ProcessMode::DISABLED);
        player.set_stream(stream);
        parameters.iter().for_each(|(name, value)| player.set(name, value));
        silence(&mut player);
        viewport.add_child(&player);
        player.play_ex().from_position(from as f32).done();
        let live = Self(player.instance_id());
        player.has_stream_playback().then_some(live)
    }

    /// `None` once the manager has gone.
    pub fn player(&self) -> Option<Gd<AudioStreamPlayer3D>> {
        alive(Some(self.0))
    }

    /// Pauses or resumes the player. The pitch applies only while it has no voice, since a voice sets its own.
    pub fn run(&self, running: bool, pitch: f32) {
        let Some(mut player) = self.player() else { return };
        player.set_process_mode(if running { ProcessMode::INHERIT } else { ProcessMode::DISABLED });
        if player.get_max_distance() > 0.0 {
            player.set_pitch_scale(playable_pitch(pitch));
        }
    }
}

pub fn silence(player: &mut AudioStreamPlayer3D) {
    player.set_max_distance(OUT_OF_RANGE_METERS);
}

pub fn unsilence(player: &mut AudioStreamPlayer3D) {
    player.set_max_distance(0.0);
}

impl Drop for LivePlayer {
    fn drop(&mut self) {
        if let Some(mut player) = self.player() {
            player.stop();
            player.queue_free();
        }
    }
}
