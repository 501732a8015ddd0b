//! Pulls one of Godot's stream playbacks for the renderer.

#![expect(unsafe_code, reason = "see `Method`")]

use std::sync::LazyLock;

use godot::classes::{AudioStream, AudioStreamPlayback};
use godot::prelude::*;
use godot::sys::{self, GodotFfi};
use propagation_render::{Frame, Input};

use super::method::Method;
use crate::input::PITCHES;

static MIX_AUDIO: LazyLock<Method> = LazyLock::new(|| Method::find("AudioStreamPlayback", "mix_audio", 3341291446));

pub struct PlaybackInput {
    /// These keep `object` alive. A generator's playback reads its stream without owning it.
    _owned: (Gd<AudioStreamPlayback>, Gd<AudioStream>),
    object: sys::GDExtensionObjectPtr,
    mix_audio: Method,
}

// SAFETY: Godot's playbacks are made to be mixed on the audio thread. The renderer sends an input back to the main
// thread to be dropped.
unsafe impl Send for PlaybackInput {}

impl PlaybackInput {
    /// The playback must have been started.
    pub fn new(playback: Gd<AudioStreamPlayback>, stream: Gd<AudioStream>) -> Box<Self> {
        Box::new(Self { object: playback.obj_sys(), _owned: (playback, stream), mix_audio: *MIX_AUDIO })
    }
}

impl Input for PlaybackInput {
    fn pull(&mut self, pitch: f32, frames: &mut [Frame]) -> usize {
        // Doppler or a randomizer may have pushed the pitch out of range, and a huge one would stall the mixer.
        let (pitch, count) = (f64::from(pitch).clamp(*PITCHES.start(), *PITCHES.end()), frames.len() as i64);
        let mut mixed = PackedVector2Array::new();
        // SAFETY: `self` keeps the playback alive. The method takes a `float` and an `int`, and returns this kind of
        // array.
        unsafe {
            self.mix_audio.call(self.object, &[(&raw const pitch).cast(), (&raw const count).cast()], mixed.sys_mut())
        };
        let mixed = mixed.as_slice();
        frames.iter_mut().zip(mixed).for_each(|(frame, mixed)| *frame = [mixed.x, mixed.y]);
        mixed.len().min(frames.len())
    }
}
