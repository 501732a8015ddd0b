//! A point sound's stream, prepared for one play: its random choices are made, and its length and loop are known.

use std::cell::{RefCell, RefMut};
use std::sync::atomic::{AtomicU64, Ordering};

use godot::classes::audio_stream_wav::{Format, LoopMode};
use godot::classes::{
    AudioStream, AudioStreamMp3, AudioStreamOggVorbis, AudioStreamPlayback, AudioStreamRandomizer, AudioStreamWav,
};
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::scene::{Extent, Play, PlayId};

use super::live::LivePlayer;
use super::polyphonic::PolyphonicStreams;
use super::randomizer;

/// Overrides an Ogg Vorbis or MP3 stream's own loop setting.
pub const LOOPING: &str = "parameters/looping";
/// Limits how deep randomizers are followed, since one can contain itself.
const DEEPEST_NESTING: usize = 8;

/// The `parameters/` properties that a player has been given for its stream.
pub type Parameters = Vec<(StringName, Variant)>;

pub enum Audio {
    /// Any voice can play it from any position.
    File {
        stream: Gd<AudioStream>,
        /// The value for [`LOOPING`], if the stream has that parameter.
        looping: Option<bool>,
    },
    /// It cannot be resumed, so it keeps a player of its own.
    Live(LivePlayer),
}

pub struct PreparedStream {
    pub audio: Audio,
    /// The stream cannot play twice at once.
    pub is_monophonic: bool,
    substreams: RefCell<PolyphonicStreams>,
    extent: Extent,
    pitch: f32,
    gain: Decibels,
}

impl PreparedStream {
    /// `None` for a stream with nothing to play. `once` turns off any loop. This may run the game's code.
    pub fn of(stream: &Gd<AudioStream>, from: f64, parameters: &Parameters, once: bool) -> Option<Self> {
        let (mut stream, mut pitch, mut gain) = (stream.clone(), 1.0, Decibels::UNITY);
        for depth in 0.. {
            let Ok(pool) = stream.clone().try_cast::<AudioStreamRandomizer>() else { break };
            let choice = randomizer::choose(&pool).filter(|_| depth < DEEPEST_NESTING)?;
            (stream, pitch, gain) = (choice.stream, pitch * choice.pitch, gain + choice.gain);
        }
        let chosen = parameters.iter().find(|(name, _)| *name == LOOPING).and_then(|(_, value)| value.try_to().ok());
        let looping = if once { Some(false) } else { chosen };
        let compressed = |loops: bool, offset: f64, beats: i32, bpm: f64| {
            let (loops, length) = (looping.unwrap_or(loops), stream.get_length());
            let end = if beats > 0 && bpm > 0.0 { length.min(f64::from(beats) * 60.0 / bpm) } else { length };
            let from = if (0.0..end).contains(&offset) { offset } else { 0.0 };
            let extent = if loops && end > 0.0 { Extent::Loop { from, to: end } } else { Extent::Once(length) };
            (Audio::File { stream: stream.clone(), looping: Some(loops) }, extent)
        };
        let live = || {
            let extent = if once { Extent::Once(stream.get_length()) } else { Extent::Unknown };
            Some((Audio::Live(LivePlayer::new(&stream, from, parameters)?), extent))
        };
        let (audio, extent) = match_class! { stream.clone(),
            wav @ AudioStreamWav => if cannot_resume(&wav, once) { live()? } else { of_wav(wav, once) },
            ogg @ AudioStreamOggVorbis => {
                ogg.get_packet_sequence()?;
                compressed(ogg.has_loop(), ogg.get_loop_offset(), ogg.get_beat_count(), ogg.get_bpm())
            },
            mp3 @ AudioStreamMp3 => compressed(mp3.has_loop(), mp3.get_loop_offset(), mp3.get_beat_count(), mp3.get_bpm()),
            _ => live()?,
        };
        let has_audio = !matches!(extent, Extent::Once(length) if length <= 0.0 || !length.is_finite());
        has_audio.then_some(Self {
            audio,
            is_monophonic: stream.is_monophonic(),
            substreams: RefCell::default(),
            extent,
            pitch,
            gain,
        })
    }

    /// A new play for the core, for a call of `play`.
    pub fn play(&self, from: f64) -> Play {
        self.resume(self.start_for(from))
    }

    /// A new play for the core, which continues from where an earlier one was.
    pub fn resume(&self, from: f64) -> Play {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let id = PlayId(LAST_ID.fetch_add(1, Ordering::Relaxed) + 1);
        Play { id, from, extent: self.extent, pitch: self.pitch, gain: self.gain }
    }

    /// Copies what Godot does with a start past the end: a WAV starts a millisecond before its end, and other files
    /// from the beginning.
    fn start_for(&self, from: f64) -> f64 {
        match &self.audio {
            Audio::File { stream, .. } if from > 0.0 && from >= stream.get_length() => {
                if stream.is_class("AudioStreamWAV") { (stream.get_length() - 0.001).max(0.0) } else { 0.0 }
            }
            _ => from,
        }
    }

    fn live(&self) -> Option<&LivePlayer> {
        match &self.audio {
            Audio::Live(live) => Some(live),
            Audio::File { .. } => None,
        }
    }

    /// Whether it has a player of its own. Such a stream runs in real time, so it cannot be delayed.
    pub fn is_live(&self) -> bool {
        self.live().is_some()
    }

    pub fn loops(&self) -> bool {
        matches!(self.extent, Extent::Loop { .. })
    }

    /// Starts, pauses or resumes a live stream.
    pub fn run(&self, running: bool, pitch: f32) {
        self.live().inspect(|live| live.run(running, pitch * self.pitch));
    }

    pub fn set_parameter(&self, name: &StringName, value: &Variant) {
        if let Some(mut player) = self.live().and_then(LivePlayer::player) {
            player.set(name, value);
        }
    }

    /// A live stream's playback position.
    pub fn live_position(&self) -> Option<f64> {
        Some(self.live()?.player()?.get_playback_position().into())
    }

    /// A live stream's playback, until it ends.
    pub fn live_playback(&self) -> Option<Gd<AudioStreamPlayback>> {
        self.live()?.player().filter(|player| player.has_stream_playback())?.get_stream_playback()
    }

    fn substreams(&self) -> Option<RefMut<'_, PolyphonicStreams>> {
        let playback = self.live_playback()?.try_cast().ok()?;
        let mut substreams = self.substreams.borrow_mut();
        substreams.poll(&playback);
        Some(substreams)
    }

    /// Whether it is polyphonic, and has started another stream since the last call.
    pub fn take_new_substream(&self) -> bool {
        self.substreams().is_some_and(|mut substreams| std::mem::take(&mut substreams.has_new_stream))
    }

    /// Whether it is polyphonic and has no stream playing. Such a playback keeps running, silently.
    pub fn is_idle(&self) -> bool {
        self.substreams().is_some_and(|substreams| substreams.is_empty())
    }

    pub fn is_polyphonic(&self) -> bool {
        self.substreams().is_some()
    }

    /// A new playback of a file, for a script that asks while the play has no voice.
    pub fn idle_playback(&self) -> Option<Gd<AudioStreamPlayback>> {
        match &self.audio {
            Audio::File { stream, .. } => stream.clone().instantiate_playback(),
            Audio::Live(_) => None,
        }
    }
}

/// Godot cannot seek in IMA ADPCM, or start a WAV in the backward part of its loop.
fn cannot_resume(wav: &AudioStreamWav, once: bool) -> bool {
    let turns_back = [LoopMode::PINGPONG, LoopMode::BACKWARD].contains(&wav.get_loop_mode())
        && wav.get_loop_end() > wav.get_loop_begin().max(0);
    wav.get_format() == Format::IMA_ADPCM || (turns_back && !once)
}

fn of_wav(mut wav: Gd<AudioStreamWav>, once: bool) -> (Audio, Extent) {
    let loops = wav.get_loop_mode() != LoopMode::DISABLED;
    if loops && once {
        wav = wav.duplicate_resource();
        wav.set_loop_mode(LoopMode::DISABLED);
    } else if loops && wav.get_loop_end() <= wav.get_loop_begin().max(0) {
        // Turning on the loop of an imported file leaves its end at 0, which Godot plays as silence.
        wav = wav.duplicate_resource();
        super::wav::make_loop(&mut wav);
    }
    let [from, to] =
        [wav.get_loop_begin().max(0), wav.get_loop_end()].map(|frame| f64::from(frame) / f64::from(wav.get_mix_rate()));
    let extent = if loops && !once && from < to { Extent::Loop { from, to } } else { Extent::Once(wav.get_length()) };
    (Audio::File { stream: wav.upcast(), looping: None }, extent)
}
