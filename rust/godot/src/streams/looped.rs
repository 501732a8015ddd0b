//! Makes looping copies of the user's streams, so that the originals are never changed.

use std::rc::{Rc, Weak};

use godot::classes::audio_stream_wav::Format;
use godot::classes::{
    AudioServer, AudioStream, AudioStreamMp3, AudioStreamOggVorbis, AudioStreamPlayback, AudioStreamWav,
};
use godot::prelude::*;
use propagation_core::voices::copies_interfere;
use rustc_hash::FxHashMap;

/// How much of a stream is analysed to tell a tonal sound from noise.
const SAMPLED_SECONDS: f32 = 1.0;

pub struct Loop {
    pub stream: Gd<AudioStream>,
    /// The length in seconds. `None` if the stream cannot be started from an arbitrary position.
    pub length: Option<f64>,
    /// True if a second voice would be heard as an echo of the first, or would cancel it.
    pub needs_single_voice: bool,
}

/// One [`Loop`] for each stream in use.
#[derive(Default)]
pub struct Loops {
    /// A cache by the original stream, since a new loop costs a copy and a second of mixing. An entry lasts while a
    /// source or a voice holds its loop.
    known: FxHashMap<InstanceId, Weak<Loop>>,
    /// Streams that gave no playback. They are not tried again, since Godot logs an error for each attempt.
    unplayable: Vec<InstanceId>,
}

impl Loops {
    /// `None` for a stream that holds no audio or cannot be played.
    pub fn of(&mut self, stream: &Gd<AudioStream>) -> Option<Rc<Loop>> {
        if let Some(known) = self.known.get(&stream.instance_id()).and_then(Weak::upgrade) {
            return Some(known);
        }
        self.known.retain(|_, known| known.strong_count() > 0);
        let (mut looping, length) = looping_copy(stream);
        if length.is_some_and(|length| length <= 0.0) {
            return None;
        }
        let id = stream.instance_id();
        let Some(playback) = (!self.unplayable.contains(&id)).then(|| looping.instantiate_playback()).flatten() else {
            self.unplayable.retain(|&other| other != id && other.lookup_validity());
            self.unplayable.push(id);
            return None;
        };
        let needs_single_voice = length.is_none_or(|length| is_tonal(playback, length));
        let looped = Rc::new(Loop { stream: looping, length, needs_single_voice });
        self.known.insert(stream.instance_id(), Rc::downgrade(&looped));
        Some(looped)
    }
}

/// Returns a looping copy and its [`Loop::length`]. Only WAV, Ogg Vorbis and MP3 can be made to loop, so any other
/// stream is returned as it is, and its voice restarts it.
fn looping_copy(stream: &Gd<AudioStream>) -> (Gd<AudioStream>, Option<f64>) {
    let length = || stream.get_length();
    match_class! { stream.clone(),
        wav @ AudioStreamWav => {
            let mut copy = wav.duplicate_resource();
            super::wav::make_loop(&mut copy);
            let seconds = f64::from(copy.get_loop_end()) / f64::from(copy.get_mix_rate());
            let can_seek = copy.get_format() != Format::IMA_ADPCM;
            (copy.upcast(), (can_seek || seconds <= 0.0).then_some(seconds))
        },
        ogg @ AudioStreamOggVorbis => {
            if ogg.get_packet_sequence().is_none() {
                return (ogg.upcast(), Some(0.0));
            }
            let mut copy = ogg.duplicate_resource();
            copy.set_loop(true);
            (copy.upcast(), Some(length()))
        },
        mp3 @ AudioStreamMp3 => {
            if length() <= 0.0 {
                return (mp3.upcast(), Some(0.0));
            }
            let mut copy = mp3.duplicate_resource();
            copy.set_loop(true);
            (copy.upcast(), Some(length()))
        },
        other => (other, None),
    }
}

/// Analyses the middle of the stream, since a recording may begin with silence or a start-up noise.
fn is_tonal(mut playback: Gd<AudioStreamPlayback>, length: f64) -> bool {
    playback.start_ex().from_pos(length / 2.0).done();
    let frames = playback.mix_audio(1.0, (SAMPLED_SECONDS * AudioServer::singleton().get_mix_rate()) as i32);
    copies_interfere(&frames.as_slice().iter().map(|frame| frame.x + frame.y).collect::<Vec<_>>())
}
