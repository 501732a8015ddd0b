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

use super::live::LivePlayback;
use super::parameters::{ParameterPlayer, Parameters};
use super::polyphonic::PolyphonicStreams;
use super::randomizer;
use super::wav_loop::PropagationWavLoop;

/// Overrides an Ogg Vorbis or MP3 stream's own loop setting.
pub const LOOPING: &str = "parameters/looping";
/// Limits how deep randomizers are followed, since one can contain itself.
const DEEPEST_NESTING: usize = 8;

pub fn new_play_id() -> PlayId {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    PlayId(LAST_ID.fetch_add(1, Ordering::Relaxed) + 1)
}

pub struct PreparedStream {
    /// The stream that plays, after any random choice.
    pub stream: Gd<AudioStream>,
    /// `None` for a file, which any voice can play from any position.
    live: Option<LivePlayback>,
    /// `None` for a file that plays as it is, with no parameters.
    parameters: Option<ParameterPlayer>,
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
        let compressed = |loops_itself: bool, offset: f64, beats: i32, bpm: f64| {
            let (loops, length) = (looping.unwrap_or(loops_itself), stream.get_length());
            let end = if beats > 0 && bpm > 0.0 { length.min(f64::from(beats) * 60.0 / bpm) } else { length };
            let from = if (0.0..end).contains(&offset) { offset } else { 0.0 };
            let extent = if loops && end > 0.0 { Extent::Loop { from, to: end } } else { Extent::Once(length) };
            let overridden = (loops != loops_itself).then(|| vec![(LOOPING.into(), loops.to_variant())]);
            (stream.clone(), extent, overridden.and_then(|looping| ParameterPlayer::new(&stream, &looping)), None)
        };
        let live = || {
            let extent = if once { Extent::Once(stream.get_length()) } else { Extent::Unknown };
            let player = ParameterPlayer::new(&stream, parameters)?;
            let live = LivePlayback::new(player.new_playback()?, from);
            Some((stream.clone(), extent, Some(player), Some(live)))
        };
        let (stream, extent, parameters, live) = match_class! { stream.clone(),
            wav @ AudioStreamWav => if cannot_resume(&wav, once) {
                live()?
            } else {
                let (wav, extent) = of_wav(wav, once);
                (wav, extent, None, None)
            },
            ogg @ AudioStreamOggVorbis => {
                ogg.get_packet_sequence()?;
                compressed(ogg.has_loop(), ogg.get_loop_offset(), ogg.get_beat_count(), ogg.get_bpm())
            },
            mp3 @ AudioStreamMp3 => compressed(mp3.has_loop(), mp3.get_loop_offset(), mp3.get_beat_count(), mp3.get_bpm()),
            _ => live()?,
        };
        let has_audio = !matches!(extent, Extent::Once(length) if length <= 0.0 || !length.is_finite());
        let (is_monophonic, substreams) = (stream.is_monophonic(), RefCell::default());
        has_audio.then_some(Self { stream, live, parameters, is_monophonic, substreams, extent, pitch, gain })
    }

    /// A new play for the core, for a call of `play`.
    pub fn play(&self, from: f64) -> Play {
        self.resume(self.start_for(from))
    }

    /// A new play for the core, which continues from where an earlier one was.
    pub fn resume(&self, from: f64) -> Play {
        Play { id: new_play_id(), from, extent: self.extent, pitch: self.pitch, gain: self.gain, is_captured: false }
    }

    /// Copies what Godot does with a start past the end: a WAV starts a millisecond before its end, and other files
    /// from the beginning.
    fn start_for(&self, from: f64) -> f64 {
        match self.stream.get_length() {
            length if self.live.is_none() && from > 0.0 && from >= length => {
                if self.stream.is_class("AudioStreamWAV") || self.stream.is_dynamic_class_of::<PropagationWavLoop>() {
                    (length - 0.001).max(0.0)
                } else {
                    0.0
                }
            }
            _ => from,
        }
    }

    /// The playback of a stream that cannot be resumed. `None` for a file.
    pub fn live(&self) -> Option<&LivePlayback> {
        self.live.as_ref()
    }

    pub fn loops(&self) -> bool {
        matches!(self.extent, Extent::Loop { .. })
    }

    /// Starts, pauses or resumes a live stream.
    pub fn run(&self, running: bool, pitch: f32) {
        self.live().inspect(|live| live.set_speed(running.then_some(pitch * self.pitch)));
    }

    /// Sets a parameter of a live stream. A file keeps those that it was started with.
    pub fn set_parameter(&self, name: &StringName, value: &Variant) {
        self.parameters.as_ref().filter(|_| self.live.is_some()).inspect(|player| player.set(name, value));
    }

    /// A live stream's playback position.
    pub fn live_position(&self) -> Option<f64> {
        self.live().map(LivePlayback::position)
    }

    /// A live stream's playback, until it ends.
    pub fn live_playback(&self) -> Option<Gd<AudioStreamPlayback>> {
        self.live()?.playback()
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

    /// A new playback of a file, which has not been started. `None` for a live stream.
    pub fn new_file_playback(&self) -> Option<Gd<AudioStreamPlayback>> {
        match (&self.live, &self.parameters) {
            (Some(_), _) => None,
            (None, Some(player)) => player.new_playback(),
            (None, None) => self.stream.clone().instantiate_playback(),
        }
    }

    /// A new playback of a file, started this many seconds in. `None` for a live stream.
    pub fn start_file(&self, seconds: f64) -> Option<Gd<AudioStreamPlayback>> {
        let mut playback = self.new_file_playback()?;
        playback.start_ex().from_pos(seconds).done();
        Some(playback)
    }
}

/// Godot cannot seek in IMA ADPCM, or start a WAV in the backward part of its loop.
fn cannot_resume(wav: &AudioStreamWav, once: bool) -> bool {
    let turns_back = [LoopMode::PINGPONG, LoopMode::BACKWARD].contains(&wav.get_loop_mode())
        && wav.get_loop_end() > wav.get_loop_begin().max(0);
    wav.get_format() == Format::IMA_ADPCM || (turns_back && !once)
}

fn of_wav(wav: Gd<AudioStreamWav>, once: bool) -> (Gd<AudioStream>, Extent) {
    let loops = wav.get_loop_mode() != LoopMode::DISABLED;
    if loops && once {
        return (super::wav::once(&wav), Extent::Once(wav.get_length()));
    }
    if loops && wav.get_loop_end() <= wav.get_loop_begin().max(0) {
        // Turning on the loop of an imported file leaves its end at 0, which Godot plays as silence.
        let (stream, length) = super::wav::looping(wav);
        return (stream, length.filter(|&to| to > 0.0).map_or(Extent::Once(0.0), |to| Extent::Loop { from: 0.0, to }));
    }
    let [from, to] =
        [wav.get_loop_begin().max(0), wav.get_loop_end()].map(|frame| f64::from(frame) / f64::from(wav.get_mix_rate()));
    let extent = if loops && from < to { Extent::Loop { from, to } } else { Extent::Once(wav.get_length()) };
    (wav.upcast(), extent)
}
