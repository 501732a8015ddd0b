//! Plays the core's voices in the editor, for Listen.
//!
//! The editor saves every change to the buses, so this adds none. It mixes on the main thread, a little ahead of time,
//! into one `AudioStreamGenerator`.

use std::collections::BTreeMap;

use glam::Mat3;
use godot::classes::{
    AudioServer, AudioStream, AudioStreamGenerator, AudioStreamGeneratorPlayback, AudioStreamPlayback,
    AudioStreamPlayer,
};
use godot::prelude::*;
use propagation_core::scene::{BedId, PlayId};
use propagation_core::voices::{ReverbParams, VoiceCommand, VoiceId, VoiceParams, start_apart};
use propagation_reverb::{Frame, Mixer, Sends, SpeakerPair, StereoVoice, StereoVoiceParams};

use super::beds::CENTER_LOSS;
use super::game::{project_panning_strength, wait_for_mix};
use super::return_router::gain_before;
use super::reverbs::{return_of, speakers_for};
use crate::streams::Audio;
use crate::sync::{BedAudio, PlayAudio};

const BLOCK_FRAMES: usize = 512;
/// How far ahead to mix. An editor that has lost the focus sleeps for 0.1 s at a time, and this must outlast that.
const LEAD_SECONDS: f32 = 0.16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum VoiceKey {
    Bed(VoiceId),
    Sound(VoiceId),
}

struct PreviewVoice {
    stream: Gd<AudioStream>,
    playback: Gd<AudioStreamPlayback>,
    mixer_voice: StereoVoice,
    bus: StringName,
    panning_strength: f32,
    params: Option<VoiceParams>,
}

pub struct PreviewMixer {
    player: Gd<AudioStreamPlayer>,
    generator: Gd<AudioStreamGenerator>,
    output: Gd<AudioStreamGeneratorPlayback>,
    /// How many frames the generator's buffer holds.
    capacity: i32,
    rate: f32,
    mixer: Mixer,
    /// How many of the mixer's slots have been used. The rest are never set, since setting one allocates it.
    slots: usize,
    voices: BTreeMap<VoiceKey, PreviewVoice>,
    /// Stopped voices, which fade out over the next block.
    ending: Vec<(VoiceKey, PreviewVoice)>,
}

impl PreviewMixer {
    pub fn new(parent: &mut Node) -> Option<Self> {
        let (rate, mut generator) = (AudioServer::singleton().get_mix_rate(), AudioStreamGenerator::new_gd());
        generator.set_mix_rate(rate);
        let mut player = AudioStreamPlayer::new_alloc();
        player.set_stream(&generator);
        parent.add_child(&player);
        player.play();
        let output = player.get_stream_playback()?.try_cast::<AudioStreamGeneratorPlayback>().ok()?;
        let (capacity, mixer) = (output.get_frames_available(), Mixer::new(rate));
        let (voices, ending) = Default::default();
        Some(Self { player, generator, output, capacity, rate, mixer, slots: 0, voices, ending })
    }

    /// Follows the mix rate, which changes with the audio device. Godot's playbacks always produce frames at the
    /// current rate.
    pub fn follow_mix_rate(&mut self) {
        self.rate = AudioServer::singleton().get_mix_rate();
        self.generator.set_mix_rate(self.rate);
        self.mixer.set_rate(self.rate);
    }

    pub fn block_seconds(&self) -> f32 {
        BLOCK_FRAMES as f32 / self.rate
    }

    pub fn blocks_wanted(&self) -> usize {
        let queued = (self.capacity - self.output.get_frames_available()) as f32;
        ((LEAD_SECONDS * self.rate - queued) / BLOCK_FRAMES as f32).ceil() as usize
    }

    pub fn play_beds(&mut self, commands: &[(VoiceId, VoiceCommand<BedId>)], beds: &BTreeMap<BedId, BedAudio>) {
        for &(id, command) in commands {
            self.apply(VoiceKey::Bed(id), command, |this, bed, playhead| {
                let BedAudio { looped, bus, .. } = beds.get(&bed)?;
                let copies = this.voices.values().filter(|voice| voice.stream == looped.stream);
                let mut playing: Vec<_> = copies.map(|voice| voice.playback.get_playback_position()).collect();
                let seconds = looped.length.map_or(0.0, |length| start_apart(playhead, &mut playing, length));
                this.start(&looped.stream, seconds, bus, 1.0)
            });
        }
    }

    pub fn play_sounds(&mut self, commands: &[(VoiceId, VoiceCommand<PlayId>)], plays: &BTreeMap<PlayId, PlayAudio>) {
        for &(id, command) in commands {
            self.apply(VoiceKey::Sound(id), command, |this, play, playhead| {
                let PlayAudio { prepared, bus, panning_strength, .. } = plays.get(&play)?;
                let Audio::File { stream, .. } = &prepared.audio else { return None };
                this.start(stream, playhead, bus, *panning_strength)
            });
        }
    }

    fn apply<Id>(
        &mut self,
        key: VoiceKey,
        command: VoiceCommand<Id>,
        start: impl FnOnce(&Self, Id, f64) -> Option<PreviewVoice>,
    ) {
        match command {
            VoiceCommand::Start { audio, playhead } => {
                self.voices.extend(start(self, audio, playhead).map(|voice| (key, voice)))
            }
            VoiceCommand::Set(params) => self.voices.get_mut(&key).map_or((), |voice| voice.params = Some(params)),
            VoiceCommand::Stop => self.ending.extend(self.voices.remove_entry(&key)),
        }
    }

    fn start(
        &self,
        stream: &Gd<AudioStream>,
        seconds: f64,
        bus: &StringName,
        panning_strength: f32,
    ) -> Option<PreviewVoice> {
        let (mut playback, mixer_voice) = (stream.clone().instantiate_playback()?, StereoVoice::new(&self.mixer));
        playback.start_ex().from_pos(seconds).done();
        Some(PreviewVoice {
            stream: stream.clone(),
            playback,
            mixer_voice,
            bus: bus.clone(),
            panning_strength,
            params: None,
        })
    }

    /// Mixes one block.
    pub fn mix(&mut self, reverbs: &[Option<ReverbParams>], head: Mat3) {
        let (strength, mut dry, mut wet) =
            (project_panning_strength(), [[0.0; 2]; BLOCK_FRAMES], [[0.0; 2]; BLOCK_FRAMES]);
        for (slot, params) in reverbs.iter().enumerate() {
            self.slots = self.slots.max(if params.is_some() { slot + 1 } else { 0 });
            if slot >= self.slots {
                continue;
            }
            let heard = params.as_ref().map(|it| return_of(it, speakers_for(&it.heard, head, 1, strength.min(1.0))));
            self.mixer.set(slot, heard.unwrap_or_default());
        }
        let mut ending = std::mem::take(&mut self.ending);
        let sounding = self.voices.iter_mut().map(|(&key, voice)| (key, voice, 1.0));
        for (key, voice, fade) in sounding.chain(ending.iter_mut().map(|(key, voice)| (*key, voice, 0.0))) {
            let Some(params) = voice.params.filter(|params| !params.paused) else { continue };
            let trim = if matches!(key, VoiceKey::Bed(_)) { CENTER_LOSS.amplitude() } else { 1.0 };
            let gain = fade * trim * gain_before(&voice.bus, 0);
            let mut sends = Sends { dry: params.gain * gain, cutoff: params.send_cutoff.0, ..Sends::default() };
            sends.wet.iter_mut().zip(params.sends).for_each(|(wet, send)| *wet = send * gain);
            let mixed = voice.playback.mix_audio(params.pitch, BLOCK_FRAMES as i32);
            let mut input: [Frame; BLOCK_FRAMES] = [[0.0; 2]; BLOCK_FRAMES];
            input.iter_mut().zip(mixed.as_slice()).for_each(|(frame, mixed)| *frame = [mixed.x, mixed.y]);
            let speakers = speakers_for(&params, head, 1, strength * voice.panning_strength);
            voice.mixer_voice.mix(&mut input, StereoVoiceParams { speakers, cutoff: params.cutoff.0, sends }, &mut dry);
        }
        self.mixer.returns().process(SpeakerPair::STEREO, &mut wet);
        let frames = dry.into_iter().zip(wet).map(|(dry, wet)| Vector2::new(dry[0] + wet[0], dry[1] + wet[1]));
        self.output.push_buffer(&frames.collect::<PackedVector2Array>());
    }
}

impl Drop for PreviewMixer {
    fn drop(&mut self) {
        if self.player.is_instance_valid() {
            self.player.stop();
            // The generator's playback reads its stream for one more block without owning it, so the stream must
            // outlive that block.
            wait_for_mix();
            self.player.queue_free();
        }
    }
}
