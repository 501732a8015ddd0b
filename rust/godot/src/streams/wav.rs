//! Makes a WAV stream loop with sample accuracy.
//!
//! Godot plays the frame at `loop_end` in place of the one at `loop_begin`. So a loop of the whole file either skips
//! its first frame or reads past its last, unless the first frame is repeated at the end.

use godot::classes::AudioStreamWav;
use godot::classes::audio_stream_wav::{Format, LoopMode};

/// The longest QOA stream that is decoded so that a frame can be added. Decoding takes time and five times the memory,
/// so a longer loop skips a frame instead, as it would with Godot's own loop setting.
const LONGEST_UNPACKED_SECONDS: f64 = 30.0;

/// Loops the whole of a stream, unless it has loop points of its own.
pub(super) fn make_loop(wav: &mut AudioStreamWav) {
    let frames = (wav.get_length() * f64::from(wav.get_mix_rate())).round() as i32;
    let (begin, end) = (wav.get_loop_begin(), wav.get_loop_end());
    let has_loop = wav.get_loop_mode() != LoopMode::DISABLED && (0..end.min(frames)).contains(&begin);
    if has_loop && (wav.get_loop_mode() != LoopMode::FORWARD || begin > 0 || end < frames - 1) {
        return wav.set_loop_end(end.min(frames - 1));
    }
    if wav.get_format() == Format::QOA && wav.get_length() <= LONGEST_UNPACKED_SECONDS {
        unpack(wav);
    }
    let is_extended = frames > 0 && repeat_first_frame(wav);
    wav.set_loop_mode(LoopMode::FORWARD);
    wav.set_loop_begin(0);
    wav.set_loop_end(if is_extended { frames } else { (frames - 1).max(0) });
}

fn unpack(wav: &mut AudioStreamWav) {
    if let Ok(decoded) = qoaudio::decode_all(wav.get_data().as_slice()) {
        let bytes: Vec<u8> = decoded.samples.into_iter().flat_map(i16::to_le_bytes).collect();
        wav.set_format(Format::FORMAT_16_BITS);
        wav.set_data(&bytes.into());
    }
}

/// Appends the first frame. Returns false for a compressed stream, where that is not possible.
fn repeat_first_frame(wav: &mut AudioStreamWav) -> bool {
    let sample_bytes = match wav.get_format() {
        Format::FORMAT_8_BITS => 1,
        Format::FORMAT_16_BITS => 2,
        _ => return false,
    };
    let frame_bytes = sample_bytes * if wav.is_stereo() { 2 } else { 1 };
    let mut data = wav.get_data();
    data.resize(data.len() / frame_bytes * frame_bytes);
    data.extend_array(&data.subarray(..frame_bytes));
    wav.set_data(&data);
    true
}
