//! Makes the user's streams loop, and never changes the originals.

use std::rc::{Rc, Weak};

use godot::classes::{
    AudioServer, AudioStream, AudioStreamMp3, AudioStreamOggVorbis, AudioStreamPlayback, AudioStreamWav,
};
use godot::prelude::*;
use propagation_core::voices::copies_interfere;
use rustc_hash::FxHashMap;

use super::wav_loop::{may_be_rewritten, read_samples};
use crate::background::{Lent, Promise, STREAMS};
use crate::changes;

/// How much of a stream is analysed to tell a tonal sound from noise.
const SAMPLED_SECONDS: f32 = 1.0;

pub struct Loop {
    pub stream: Gd<AudioStream>,
    /// The length in seconds. `None` if the stream cannot be started from an arbitrary position.
    pub length: Option<f64>,
    /// Whether it loops only if its player's [`super::LOOPING`] is set.
    pub needs_parameter: bool,
    /// A worker thread finds this out. `None` for a stream with no length.
    is_tonal: Option<Promise<bool>>,
}

impl Loop {
    /// Whether a second voice might be heard as an echo of the first, or cancel it. While that is not known yet,
    /// `source` is read again as soon as it is.
    pub fn needs_single_voice(&self, source: InstanceId) -> bool {
        let Some(is_tonal) = &self.is_tonal else { return true };
        let known = is_tonal.get();
        if known.is_none() {
            STREAMS.send(move || changes::mark_id(source));
        }
        known != Some(&Some(false))
    }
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
        let (mut looped, length) = looping(stream);
        if length.is_some_and(|length| length <= 0.0) {
            return None;
        }
        let id = stream.instance_id();
        let Some(playback) = (!self.unplayable.contains(&id)).then(|| looped.instantiate_playback()).flatten() else {
            self.unplayable.retain(|&other| other != id && other.lookup_validity());
            self.unplayable.push(id);
            return None;
        };
        let (lent, rate) = (Lent::from(playback), AudioServer::singleton().get_mix_rate());
        let locks = may_be_rewritten(&looped);
        let analyse = move |length| read_samples(locks, || is_tonal(lent.get().clone(), length, rate));
        let is_tonal = length.map(|length| STREAMS.run(move || Some(analyse(length))));
        let needs_parameter = looped.is_class("AudioStreamOggVorbis") || looped.is_class("AudioStreamMP3");
        let looped = Rc::new(Loop { stream: looped, length, needs_parameter, is_tonal });
        self.known.insert(stream.instance_id(), Rc::downgrade(&looped));
        Some(looped)
    }
}

/// Returns the stream to play and its [`Loop::length`]. Only WAV, Ogg Vorbis and MP3 can be made to loop, so the voice
/// of any other stream restarts it.
fn looping(stream: &Gd<AudioStream>) -> (Gd<AudioStream>, Option<f64>) {
    let length = match_class! { stream.clone(),
        wav @ AudioStreamWav => return super::wav::looping(wav),
        ogg @ AudioStreamOggVorbis => Some(ogg.get_packet_sequence().map_or(0.0, |_| stream.get_length())),
        _ @ AudioStreamMp3 => Some(stream.get_length()),
        _ => None,
    };
    (stream.clone(), length)
}

/// Analyses the middle of the stream, since a recording may begin with silence or a start-up noise.
fn is_tonal(mut playback: Gd<AudioStreamPlayback>, length: f64, rate: f32) -> bool {
    let count = (SAMPLED_SECONDS * rate) as usize;
    let mut mix_from = |seconds: f64| {
        playback.start_ex().from_pos(seconds).done();
        playback.mix_audio(1.0, count as i32).as_slice().iter().map(|frame| frame.x + frame.y).collect::<Vec<_>>()
    };
    let mut samples = mix_from(length / 2.0);
    // A short file that loops only by its player's parameter has ended.
    if samples.len() < count {
        samples.extend(mix_from(0.0).into_iter().cycle().take(count - samples.len()));
    }
    samples.is_empty() || copies_interfere(&samples)
}
