//! The first half of a voice: its input, checked, filtered and delayed.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use crate::block::{BLOCK, Ramp, SILENT_STEREO, Stereo, add_stereo, deinterleave, energy};
use crate::delay_line::DelayLine;
use crate::input::{Input, VoiceStatus, raise};
use crate::shelf::{HighShelf, ShelfFilter};

/// A block with more energy than this is silenced. It allows for a generator whose samples are 16-bit whole numbers.
const MOST_ENERGY: f32 = 1e13;
/// A stream that is cut off in the middle of a wave dies away by this factor in each frame, as in Godot's mixer.
const END_DECAY: f32 = 0.94;
const END_FRAMES: usize = 128;
/// While a tap carries sound, it moves only when it is this far out, since each crossfade may be heard.
const TAP_TOLERANCE_SECONDS: f32 = 0.015;

pub(super) struct Source {
    input: Box<dyn Input>,
    pub status: Arc<VoiceStatus>,
    shelf: ShelfFilter,
    line: Option<DelayLine>,
    /// A line that is added in the middle of a sound has its first block faded in, or its taps would click.
    fades_into_line: bool,
    latest: Stereo,
    /// For how many frames the input had been silent before the latest block, and by the end of it.
    pub silent_before: usize,
    pub silent_frames: usize,
}

impl Source {
    pub fn new(input: Box<dyn Input>, status: Arc<VoiceStatus>) -> Self {
        let (silent_before, silent_frames) = (usize::MAX, usize::MAX);
        Self {
            input,
            status,
            shelf: ShelfFilter::default(),
            line: None,
            fades_into_line: false,
            latest: SILENT_STEREO,
            silent_before,
            silent_frames,
        }
    }

    /// Swaps in a longer delay line.
    pub fn swap_line(&mut self, line: &mut Option<DelayLine>) {
        std::mem::swap(&mut self.line, line);
        match (&mut self.line, line) {
            (Some(longer), Some(shorter)) => longer.continue_from(shorter),
            _ => self.fades_into_line = self.silent_frames == 0,
        }
    }

    /// Pulls the next block, which is silent up to the frame `from`.
    pub fn pull(&mut self, from: usize, pitch: f32, shelf: Option<HighShelf>, rate: f32) {
        let mut frames = [[0.0; 2]; BLOCK];
        if !self.status.has_ended() {
            let end = from + self.input.pull(pitch, &mut frames[from..]);
            if end < BLOCK {
                raise(&self.status.has_ended);
                let mut last = end.checked_sub(1).map_or([0.0; 2], |last| frames[last]);
                for frame in frames[end..].iter_mut().take(END_FRAMES) {
                    last = last.map(|sample| sample * END_DECAY);
                    *frame = last;
                }
            }
        }
        self.latest = deinterleave(&frames);
        let energy = energy(&self.latest);
        if energy.is_nan() || energy > MOST_ENERGY {
            raise(&self.status.has_failed);
            self.latest = SILENT_STEREO;
        }
        match shelf {
            Some(shelf) => self.shelf.process(&mut self.latest, shelf, rate),
            None => self.shelf = ShelfFilter::default(),
        }
        self.silent_before = self.silent_frames;
        self.silent_frames = if energy > 0.0 { 0 } else { self.silent_frames.saturating_add(BLOCK) };
        match &mut self.line {
            Some(line) if std::mem::take(&mut self.fades_into_line) => {
                let mut faded = SILENT_STEREO;
                add_stereo(&mut faded, &self.latest, Ramp { from: 0.0, to: 1.0 });
                line.write(&faded);
            }
            Some(line) => line.write(&self.latest),
            None => {}
        }
    }

    /// Reads the latest block at a tap, which is a delay in frames, and moves the tap to `goal` if it should.
    pub fn read(&self, tap: &mut usize, goal: usize, rate: f32) -> Stereo {
        if self.silent_before >= goal.max(*tap) {
            *tap = goal;
        }
        let mut block = self.delayed(*tap);
        if tap.abs_diff(goal) as f32 > TAP_TOLERANCE_SECONDS * rate {
            *tap = goal;
            for (old, new) in block.iter_mut().zip(self.delayed(goal)) {
                for (frame, (old, new)) in old.iter_mut().zip(new).enumerate() {
                    // The angle is eased at both ends, and the sine and cosine keep the power of unrelated sound.
                    let eased = (FRAC_PI_2 * frame as f32 / BLOCK as f32).sin().powi(2);
                    let (rising, falling) = (FRAC_PI_2 * eased).sin_cos();
                    *old = *old * falling + new * rising;
                }
            }
        }
        block
    }

    fn delayed(&self, frames: usize) -> Stereo {
        self.line.as_ref().filter(|_| frames > 0).map_or(self.latest, |line| line.read(frames))
    }
}
