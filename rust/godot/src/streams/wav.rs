//! Decides how a WAV stream is made to loop, or not to.

use std::sync::{Mutex, PoisonError};

use godot::classes::audio_stream_wav::{Format, LoopMode};
use godot::classes::{AudioStream, AudioStreamWav};
use godot::prelude::*;

use super::wav_loop::{Passage, PropagationWavLoop, may_be_rewritten};
use crate::convert::alive;

/// A file that is longer than this and loops by itself is left to. That skips one frame each time, and saves a copy.
const LONGEST_COPIED_SECONDS: f64 = 30.0;

/// Everything that a [`PropagationWavLoop`] is known to depend on.
#[derive(PartialEq)]
struct LoopKey {
    wav: InstanceId,
    passage: Passage,
    format: (Format, i32, bool),
}

/// A stream that loops the whole of a WAV, unless that has loop points of its own, and the seconds to the loop's end.
/// Those are `None` if it cannot be started from an arbitrary position.
pub(super) fn looping(wav: Gd<AudioStreamWav>) -> (Gd<AudioStream>, Option<f64>) {
    let rate = f64::from(wav.get_mix_rate());
    let (frames, mode) = ((wav.get_length() * rate).round() as i32, wav.get_loop_mode());
    let (begin, end) = (wav.get_loop_begin(), wav.get_loop_end().min(frames));
    let has_loop = mode != LoopMode::DISABLED && (0..end).contains(&begin);
    let is_whole = begin == 0 && end >= frames - 1;
    // Godot reads past the last frame of a loop that ends with the file.
    let has_seam =
        end == frames || (mode == LoopMode::FORWARD && is_whole && wav.get_length() <= LONGEST_COPIED_SECONDS);
    if frames <= 0 || (has_loop && !has_seam) {
        let can_seek = wav.get_format() != Format::IMA_ADPCM || frames <= 0;
        return (wav.upcast(), can_seek.then_some(f64::from(end.max(0)) / rate));
    }
    let (begin, mode) = if has_loop { (begin as usize, mode) } else { (0, LoopMode::FORWARD) };
    let passage = Passage { frames: begin..frames as usize, mode };
    let seconds = passage.unrolled().end as f64 / rate;
    (shared(&wav, passage), Some(seconds))
}

/// A stream that plays a WAV once, although that has a loop.
pub(super) fn once(wav: &Gd<AudioStreamWav>) -> Gd<AudioStream> {
    let frames = (wav.get_length() * f64::from(wav.get_mix_rate())).round() as usize;
    shared(wav, Passage { frames: 0..frames, mode: LoopMode::DISABLED })
}

/// All that play a file at one time share one copy of its samples, unless a script may have rewritten those.
fn shared(wav: &Gd<AudioStreamWav>, passage: Passage) -> Gd<AudioStream> {
    static LOOPS: Mutex<Vec<(LoopKey, InstanceId)>> = Mutex::new(Vec::new());
    if may_be_rewritten(wav.upcast_ref()) {
        return PropagationWavLoop::of(wav, passage);
    }
    let key =
        LoopKey { wav: wav.instance_id(), passage, format: (wav.get_format(), wav.get_mix_rate(), wav.is_stereo()) };
    let mut loops = LOOPS.lock().unwrap_or_else(PoisonError::into_inner);
    loops.retain(|(_, stream)| stream.lookup_validity());
    alive(loops.iter().find(|(other, _)| *other == key).map(|&(_, stream)| stream)).unwrap_or_else(|| {
        let stream = PropagationWavLoop::of(wav, key.passage.clone());
        loops.push((key, stream.instance_id()));
        stream
    })
}
