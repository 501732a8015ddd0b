//! One pooled player.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Quat;
use godot::classes::audio_server::PlaybackType;
use godot::classes::audio_stream_player_3d::AttenuationModel;
use godot::classes::{AudioStream, AudioStreamPlayer3D};
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::voice::{Panning, VoiceParams};

use super::bus::VoiceBus;
use super::{Loop, Sound};
use crate::convert::to_vector3;
use crate::input::QUIETEST_DB;
use crate::manager::TICK_PRIORITY;

/// A centred 3D player is this much quieter in each ear than a plain one.
const CENTER_LOSS: Decibels = Decibels(3.0103);

pub(super) struct Voice {
    player: Gd<AudioStreamPlayer3D>,
    bus: VoiceBus,
    sound: Option<Sound>,
    params: Option<VoiceParams>,
    panning: Option<Panning>,
}

impl Voice {
    pub fn new(number: usize, parent: &mut Node) -> Self {
        let bus = VoiceBus::new(number);
        let mut player = AudioStreamPlayer3D::new_alloc();
        player.set_name(&GString::from(&bus.name));
        player.set_bus(&bus.name);
        // Each of these defaults would overrule the core's gain or filter.
        player.set_attenuation_model(AttenuationModel::DISABLED);
        player.set_attenuation_filter_db(0.0);
        player.set_max_db(f32::MAX);
        player.set_area_mask(0);
        player.set_playback_type(PlaybackType::STREAM);
        // After the manager, so that a change reaches the mixer in the same tick.
        player.set_physics_process_priority(TICK_PRIORITY + 1);
        parent.add_child(&player);
        Self { player, bus, sound: None, params: None, panning: None }
    }

    pub fn start(&mut self, sound: Sound, seconds: f64) {
        self.player.set_stream(&sound.looped.stream);
        self.player.set_volume_db(QUIETEST_DB as f32);
        self.player.play_ex().from_position(seconds as f32).done();
        self.sound = Some(sound);
    }

    pub fn stop(&mut self) {
        self.player.stop();
        self.player.set_stream(Gd::<AudioStream>::null_arg());
        (self.sound, self.params) = (None, None);
    }

    pub fn set(&mut self, params: VoiceParams) {
        let level = Decibels::from_amplitude(params.gain) + CENTER_LOSS;
        self.player.set_volume_db(level.0.max(QUIETEST_DB as f32));
        self.player.set_pitch_scale(params.pitch);
        self.bus.set_cutoff(params.cutoff);
        if self.params.replace(params).is_some_and(|before| before.paused) != params.paused {
            self.player.set_stream_paused(params.paused);
        }
    }

    /// Follows the head, and starts a stream again if it cannot loop by itself.
    pub fn update(&mut self, head: Quat, highest_strength: f32) {
        let (Some(params), Some(sound)) = (&self.params, &self.sound) else { return };
        let panning = Panning::of(params, head);
        if self.panning.replace(panning) != Some(panning) {
            self.player.set_position(to_vector3(panning.azimuth));
            self.player.set_panning_strength(panning.strength * highest_strength);
        }
        if sound.looped.length.is_none() && !params.paused && !self.player.is_playing() {
            self.player.play();
        }
    }

    /// A voice whose stream the source has dropped fades out on the bus where it was.
    pub fn follow_bus(&mut self, sounds: &BTreeMap<InstanceId, Sound>) {
        if let Some(sound) = &mut self.sound
            && let Some(now) = sounds.get(&sound.source).filter(|now| Rc::ptr_eq(&now.looped, &sound.looped))
        {
            sound.bus.clone_from(&now.bus);
        }
    }

    pub fn repair_bus(&self) {
        if let Some(sound) = &self.sound {
            self.bus.route_to(&sound.bus);
        }
    }

    /// Where it is in this loop, if it is playing it.
    pub fn position_in(&self, looped: &Rc<Loop>) -> Option<f64> {
        let sound = self.sound.as_ref()?;
        Rc::ptr_eq(&sound.looped, looped).then(|| f64::from(self.player.get_playback_position()))
    }

    pub fn remove_bus(&self) {
        self.bus.remove();
    }
}
