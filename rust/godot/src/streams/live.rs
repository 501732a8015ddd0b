//! The playback of a live stream: one that cannot be stopped and resumed, such as a generator or interactive music.
//!
//! The renderer pulls it for as long as the stream plays, whether or not it has a voice.

use std::cell::Cell;
use std::sync::Arc;

use godot::classes::AudioStreamPlayback;
use godot::prelude::*;
use propagation_render::VoiceStatus;

pub struct LivePlayback {
    pub id: InstanceId,
    pub status: Arc<VoiceStatus>,
    playback: Gd<AudioStreamPlayback>,
    /// Where in the stream it starts. `None` once it has started.
    from: Cell<Option<f64>>,
    speed: Cell<Option<f32>>,
}

impl LivePlayback {
    /// It is paused at first.
    pub(super) fn new(playback: Gd<AudioStreamPlayback>, from: f64) -> Self {
        let (status, speed) = Default::default();
        Self { id: playback.instance_id(), status, playback, from: Cell::new(Some(from)), speed }
    }

    /// Starts the playback, unless it has been started before, and returns it for the renderer to pull.
    pub fn start(&self) -> Gd<AudioStreamPlayback> {
        let mut playback = self.playback.clone();
        self.from.take().into_iter().for_each(|from| playback.start_ex().from_pos(from).done());
        playback
    }

    /// Its pitch while it has no voice, since a voice sets its own. `None` while it is paused.
    pub fn speed(&self) -> Option<f32> {
        self.speed.get()
    }

    pub(super) fn set_speed(&self, speed: Option<f32>) {
        self.speed.set(speed);
    }

    pub(super) fn position(&self) -> f64 {
        self.from.get().unwrap_or_else(|| self.playback.get_playback_position())
    }

    /// `None` once it has ended.
    pub(super) fn playback(&self) -> Option<Gd<AudioStreamPlayback>> {
        (!self.status.has_ended()).then(|| self.playback.clone())
    }
}
