//! A stream that loops a WAV, or plays it once, whatever its own settings say.
//!
//! Duplicating a WAV would copy its samples on the calling thread, and stop all audio meanwhile. Godot's loop also
//! skips a frame, since it plays the one at `loop_end` in place of the one at `loop_begin`.

#![expect(unsafe_code, reason = "Godot hands over its buffer as a pointer")]

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use godot::classes::audio_stream_wav::{Format, LoopMode};
use godot::classes::native::AudioFrame;
use godot::classes::{
    AudioServer, AudioStream, AudioStreamPlayback, AudioStreamPlaybackResampled, AudioStreamWav, IAudioStream,
    IAudioStreamPlaybackResampled,
};
use godot::meta::conv::RawPtr;
use godot::prelude::*;
use propagation_render::{Encoding, Frame, LoopCursor, Samples};

use crate::background::{Lent, Promise, STREAMS};

/// A longer WAV is never read under the audio lock, which would be heard as a dropout.
const LONGEST_LOCKED_SECONDS: f64 = 10.0;
/// A playback that had to wait for its samples in the middle of the file fades in over this many frames.
const FADE_FRAMES: u16 = 1024;

/// Each playback's position in seconds, as the bits of a float. Reading it from the playback itself would lock the
/// audio thread out of that.
fn positions() -> MutexGuard<'static, Vec<(InstanceId, Weak<AtomicU64>)>> {
    static POSITIONS: Mutex<Vec<(InstanceId, Weak<AtomicU64>)>> = Mutex::new(Vec::new());
    POSITIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a stream is a short WAV that a script has made, and so may give new samples to at any time.
pub(super) fn may_be_rewritten(stream: &AudioStream) -> bool {
    stream.is_class("AudioStreamWAV") && stream.get_path().is_empty() && stream.get_length() <= LONGEST_LOCKED_SECONDS
}

/// Reads a stream's samples on a worker thread. With `locks`, it holds the lock under which Godot replaces them.
pub(super) fn read_samples<T>(locks: bool, read: impl FnOnce() -> T) -> T {
    let mut server = locks.then(AudioServer::singleton);
    server.iter_mut().for_each(|server| server.lock());
    let samples = read();
    server.iter_mut().for_each(|server| server.unlock());
    samples
}

/// Loops an `AudioStreamWAV` for the addon's own sounds. It has no other use.
#[derive(GodotClass)]
#[class(no_init, internal, tool, base = AudioStream)]
pub(super) struct PropagationWavLoop {
    /// A worker thread copies them. Until it has, a playback is silent and stays where it is.
    samples: Promise<Samples>,
    rate: f64,
    passage: Passage,
}

/// The frames of a WAV that are played.
#[derive(Clone, PartialEq)]
pub(super) struct Passage {
    /// It plays from the start of the file to the end of these, and then repeats them as `mode` says. A backward loop
    /// plays only these.
    pub frames: Range<usize>,
    pub mode: LoopMode,
}

impl Passage {
    /// The frames that are repeated, once [`Self::unroll`] has made the loop a forward one.
    pub fn unrolled(&self) -> Range<usize> {
        let Range { start, end } = self.frames;
        match self.mode {
            LoopMode::BACKWARD => 0..end - start,
            LoopMode::PINGPONG => start..end + self.way_back().len(),
            _ => start..end,
        }
    }

    fn unroll(&self, samples: Samples) -> Samples {
        let end = self.frames.end;
        match self.mode {
            LoopMode::BACKWARD => samples.reordered(end, self.frames.clone().rev()),
            LoopMode::PINGPONG => samples.reordered(end, (0..end).chain(self.way_back().rev())),
            _ => samples,
        }
    }

    /// A ping-pong loop plays the frames at which it turns only once.
    fn way_back(&self) -> Range<usize> {
        self.frames.start + 1..self.frames.end - 1
    }
}

impl PropagationWavLoop {
    pub fn of(wav: &Gd<AudioStreamWav>, passage: Passage) -> Gd<AudioStream> {
        let encoding = match wav.get_format() {
            Format::FORMAT_8_BITS => Encoding::Bits8,
            Format::IMA_ADPCM => Encoding::ImaAdpcm,
            Format::QOA => Encoding::Qoa,
            _ => Encoding::Bits16,
        };
        let (is_stereo, locks, lent) = (wav.is_stereo(), may_be_rewritten(wav.upcast_ref()), Lent::from(wav.clone()));
        let played = passage.clone();
        let samples = STREAMS.run(move || {
            let bytes = read_samples(locks, || lent.get().get_data());
            Some(played.unroll(Samples::new(bytes.as_slice(), encoding, is_stereo)))
        });
        Gd::from_object(Self { samples, rate: wav.get_mix_rate().into(), passage }).upcast()
    }
}

#[godot_api]
impl IAudioStream for PropagationWavLoop {
    fn instantiate_playback(&self) -> Option<Gd<AudioStreamPlayback>> {
        let position = Arc::<AtomicU64>::default();
        let playback = Gd::from_init_fn(|base| PropagationWavLoopPlayback {
            samples: self.samples.clone(),
            rate: self.rate,
            cursor: LoopCursor::new(0, self.passage.unrolled()),
            end: (self.passage.mode == LoopMode::DISABLED).then_some(self.passage.frames.end),
            position: position.clone(),
            is_playing: false,
            fade_frames_left: 0,
            base,
        });
        let mut positions = positions();
        positions.retain(|(_, position)| position.strong_count() > 0);
        positions.push((playback.instance_id(), Arc::downgrade(&position)));
        Some(playback.upcast())
    }

    fn get_length(&self) -> f64 {
        self.passage.unrolled().end as f64 / self.rate
    }

    fn is_monophonic(&self) -> bool {
        false
    }
}

/// The part of a `PropagationWavLoop` that runs on the audio thread.
#[derive(GodotClass)]
#[class(no_init, internal, tool, base = AudioStreamPlaybackResampled)]
struct PropagationWavLoopPlayback {
    samples: Promise<Samples>,
    rate: f64,
    cursor: LoopCursor,
    /// The frame at which it stops, or 0 once it has. `None` if it loops.
    end: Option<usize>,
    position: Arc<AtomicU64>,
    is_playing: bool,
    fade_frames_left: u16,
    base: Base<AudioStreamPlaybackResampled>,
}

#[godot_api]
impl IAudioStreamPlaybackResampled for PropagationWavLoopPlayback {
    unsafe fn mix_resampled_rawptr(&mut self, buffer: RawPtr<*mut AudioFrame>, count: i32) -> i32 {
        // SAFETY: Godot passes a buffer of this many frames, each of two floats, for this call alone.
        let frames = unsafe { std::slice::from_raw_parts_mut(buffer.ptr().cast::<Frame>(), count.max(0) as usize) };
        let mut filled = frames.len();
        if let Some(Some(samples)) = self.samples.get() {
            if let Some(left) = self.end.map(|end| end.saturating_sub(self.cursor.frame)).filter(|&left| left <= filled)
            {
                (filled, self.end, self.is_playing) = (left, Some(0), false);
            }
            self.cursor.read(samples, &mut frames[..filled]);
            frames[filled..].fill([0.0; 2]);
            for frame in frames.iter_mut().take(self.fade_frames_left.into()) {
                *frame = frame.map(|sample| sample * (1.0 - f32::from(self.fade_frames_left) / f32::from(FADE_FRAMES)));
                self.fade_frames_left -= 1;
            }
        } else {
            frames.fill([0.0; 2]);
            self.fade_frames_left = if self.cursor.frame > 0 { FADE_FRAMES } else { 0 };
        }
        if self.end != Some(0) {
            self.position.store((self.cursor.frame as f64 / self.rate).to_bits(), Ordering::Relaxed);
        }
        filled as i32
    }

    fn get_stream_sampling_rate(&self) -> f32 {
        self.rate as f32
    }

    fn start(&mut self, seconds: f64) {
        self.is_playing = true;
        self.seek(seconds);
        self.base_mut().begin_resample();
    }

    fn seek(&mut self, seconds: f64) {
        self.cursor.frame = (seconds * self.rate) as usize;
    }

    fn stop(&mut self) {
        self.is_playing = false;
    }

    fn is_playing(&self) -> bool {
        self.is_playing
    }

    #[func(gd_self)]
    fn get_playback_position(this: Gd<Self>) -> f64 {
        let position = positions().iter().find(|(id, _)| *id == this.instance_id()).and_then(|(_, it)| it.upgrade());
        position.map_or(0.0, |position| f64::from_bits(position.load(Ordering::Relaxed)))
    }
}
