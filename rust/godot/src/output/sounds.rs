//! Plays the point sounds' voices.

use glam::Mat3;
use godot::classes::{AudioStreamPlayback, Engine};
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::scene::PlayId;
use propagation_core::voices::{Sounds, VoiceCommand};

use super::reverbs::Reverbs;
use super::voice_pool::VoicePool;
use crate::streams::Audio;
use crate::sync::{PlayAudio, World};

/// A looping voice reports its position only this often, since it has no end to detect and only drift to correct.
const TICKS_PER_LOOP_REPORT: u64 = 8;

impl VoicePool<PlayAudio> {
    /// Carries out one world's commands, and pans its voices for its listener's head.
    pub fn play(&mut self, world: InstanceId, contents: &World, head: Mat3, reverbs: &mut Reverbs) {
        let (sounds, plays) = (&contents.core.sounds, &contents.sounds.plays);
        reverbs.assign_slots(world, sounds.reverbs());
        for &(id, command) in sounds.commands() {
            match command {
                VoiceCommand::Start { audio, playhead } => {
                    let Some(play) = plays.get(&audio) else { continue };
                    let voice = self.take(world, id, play.clone(), Some(&reverbs.mixer));
                    match &play.prepared.audio {
                        Audio::File { stream, looping } => voice.start(stream, *looping, playhead),
                        Audio::Live(live) => live.player().map_or((), |player| voice.adopt_live_player(player)),
                    }
                }
                VoiceCommand::Set(params) => self.get(world, id).map_or((), |voice| voice.set(params, Decibels::UNITY)),
                VoiceCommand::Stop => self.release(world, id),
            }
        }
        let highest_strength = self.highest_strength;
        for (voice, play) in self.sounding_in(world) {
            if let Some(now) = plays.get(&play.play).filter(|now| now.revision != play.revision) {
                play.clone_from(now);
            }
            voice.update(head, play.panning_strength.min(highest_strength));
            let sends = voice
                .params
                .filter(|params| !params.paused)
                .map(|params| reverbs.sends(world, &params.sends, &play.bus));
            sends.into_iter().for_each(|sends| voice.send(sends));
        }
        reverbs.play(world, sounds.reverbs(), head);
    }

    /// Tells the core the playback position of each of a world's voices.
    pub fn report_positions(&mut self, world: InstanceId, sounds: &mut Sounds, dt: f32) {
        let tick = Engine::singleton().get_physics_frames();
        let is_due =
            |play: &PlayAudio| !play.prepared.loops() || (tick + play.play.0).is_multiple_of(TICKS_PER_LOOP_REPORT);
        let running = self.sounding_in(world).filter(|(voice, play)| !voice.is_paused() && !play.prepared.is_live());
        for (voice, play) in running.filter(|(_, play)| is_due(play)) {
            let player = voice.player();
            let position = player.has_stream_playback().then(|| player.get_playback_position().into());
            sounds.follow(play.sound, play.play, position, dt);
        }
    }

    pub fn playback_of(&self, play: PlayId) -> Option<Gd<AudioStreamPlayback>> {
        let (voice, _) = self.sounding().find(|(_, audio)| audio.play == play)?;
        Some(voice.player()).filter(|player| player.has_stream_playback())?.get_stream_playback()
    }
}
