//! A game's output: the beds' players and the renderer, which every world shares.

use std::collections::BTreeMap;
use std::time::Instant;

use glam::Mat3;
use godot::classes::{AudioServer, AudioStreamPlayback};
use godot::prelude::*;
use propagation_core::scene::{BedId, PlayId};
use propagation_core::voices::{Sounds, VoiceCommand, VoiceId};

use super::beds::BedPool;
use super::clock::{Correction, MixerClock};
use super::destinations::Route;
use super::mixer::{MixSettings, Mixer};
use super::sounds::SoundVoices;
use crate::sync::{BedAudio, World};

pub struct Output {
    /// This comes first so that it is dropped first, and stops every player before the beds' buses go.
    mixer: Mixer,
    beds: BedPool,
    sounds: SoundVoices,
    clock: MixerClock,
    bus_count: i32,
}

impl Output {
    pub fn new(manager: &mut Node) -> Self {
        let (beds, sounds, clock) = Default::default();
        Self { mixer: Mixer::new(manager, Route::HelperBus), beds, sounds, clock, bus_count: 0 }
    }

    /// Follows the settings, and makes players for this many beds. That runs the game's code.
    pub fn configure(&mut self, settings: &MixSettings, bed_voices: usize) {
        self.mixer.configure(settings);
        self.beds.grow_to(bed_voices, &mut self.mixer);
    }

    /// Returns how much more than this tick's `dt` Godot's mixer has played.
    pub fn follow_mixer(&mut self, dt: f32, speed_changed: Option<Instant>) -> Correction {
        let rate = AudioServer::singleton().get_mix_rate();
        self.clock.correction(self.mixer.control.frames_mixed(), rate, dt, speed_changed)
    }

    /// Tells a world's core where its voices are in their audio.
    pub fn report_positions(&self, world: InstanceId, sounds: &mut Sounds, dt: f32) {
        self.sounds.report_positions(world, sounds, dt);
    }

    pub fn play_beds(
        &mut self,
        world: InstanceId,
        commands: &[(VoiceId, VoiceCommand<BedId>)],
        beds: &BTreeMap<InstanceId, BedAudio>,
        heads: &[Mat3],
    ) {
        self.beds.play(world, commands, beds, heads, &mut self.mixer);
    }

    pub fn play_sounds(&mut self, id: InstanceId, world: &World, heads: &[Mat3]) {
        self.sounds.play(id, &world.core, &world.sounds, heads, &mut self.mixer);
    }

    /// Sends the tick to the audio thread. This may add players and buses, which runs the game's code.
    pub fn finish_tick(&mut self, dt: f32) {
        self.sounds.finish_tick(&mut self.mixer);
        self.mixer.finish_tick(dt);
        self.beds.repair_buses();
        self.sounds.captures.repair();
        self.bus_count = AudioServer::singleton().get_bus_count();
    }

    /// Notes that the adopted players are now on the buses that this tick granted them.
    pub fn note_players_routed(&mut self) {
        self.sounds.captures.note_players_routed(&self.mixer.control);
    }

    /// Whether buses have been added or removed since the last tick.
    pub fn has_bus_count_changed(&self) -> bool {
        AudioServer::singleton().get_bus_count() != self.bus_count
    }

    pub fn repair_buses(&self) {
        self.mixer.repair_buses();
        self.beds.repair_buses();
        self.sounds.captures.repair();
    }

    pub fn playback_of(&self, play: PlayId) -> Option<Gd<AudioStreamPlayback>> {
        self.sounds.playback_of(play)
    }
}
