//! Plays the point sounds' voices.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Mat3;
use godot::classes::{AudioStreamPlayback, Engine};
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::scene::{PlayId, SoundId};
use propagation_core::voices::{Sounds, VoiceCommand};

use super::rack::Rack;
use super::reverbs::Reverbs;
use super::track::{Audio, LOOPING, Track};

/// A loop has no end to catch, so its voice is asked only to correct drift.
const TICKS_PER_LOOP_REPORT: u64 = 8;

/// What one play of a point sound plays, and how.
#[derive(Clone)]
pub struct PlayAudio {
    pub sound: SoundId,
    pub play: PlayId,
    pub track: Rc<Track>,
    pub bus: StringName,
    pub category: StringName,
    pub panning_strength: f32,
    /// It changes each time that the sound is read.
    pub reading: u64,
}

impl Rack<PlayAudio> {
    /// Carries out one world's commands, and pans its voices for its listener's head.
    pub fn play(
        &mut self,
        (world, head): (InstanceId, Mat3),
        sounds: &Sounds,
        plays: &BTreeMap<PlayId, PlayAudio>,
        reverbs: &mut Reverbs,
    ) {
        reverbs.lease(world, sounds.reverbs());
        for &(id, command) in sounds.commands() {
            match command {
                VoiceCommand::Start { audio, playhead } => {
                    let Some(play) = plays.get(&audio) else { continue };
                    let voice = self.take(world, id, play.clone(), Some(&reverbs.desk));
                    match &play.track.audio {
                        Audio::File(stream, loops) => {
                            voice.start(stream, loops.map(|loops| (LOOPING, loops)), playhead)
                        }
                        Audio::Live(live) => live.player().map_or((), |player| voice.host(player)),
                    }
                }
                VoiceCommand::Set(params) => self.get(world, id).map_or((), |voice| voice.set(params, Decibels::UNITY)),
                VoiceCommand::Stop => self.release(world, id),
            }
        }
        let highest_strength = self.highest_strength;
        for (voice, play) in self.sounding_in(world) {
            if let Some(now) = plays.get(&play.play).filter(|now| now.reading != play.reading) {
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

    /// Tells the core where one world's voices have got to.
    pub fn report(&mut self, world: InstanceId, sounds: &mut Sounds, dt: f32) {
        let tick = Engine::singleton().get_physics_frames();
        let is_due =
            |play: &PlayAudio| !play.track.loops() || (tick + play.play.0).is_multiple_of(TICKS_PER_LOOP_REPORT);
        let running = self.sounding_in(world).filter(|(voice, play)| !voice.is_paused() && !play.track.is_live());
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
