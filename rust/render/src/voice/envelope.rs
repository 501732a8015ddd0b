//! When a voice starts, pauses and stops.

use crate::block::{BLOCK, Channel};

/// A voice that is stopped fades out over this many frames. A pause takes a whole block, as with Godot's players.
const FADE_FRAMES: usize = 256;

/// What a voice does in one block.
pub(super) enum Step<'a> {
    /// It has not started yet, is paused, or has stopped.
    Wait,
    /// It plays from this frame of the block, with these gains if it is fading.
    Play { from: usize, fade: Option<&'a Channel> },
}

pub(super) struct Envelope {
    /// The frames from the start of the next block until it starts, and until it has faded out for good.
    pub starts_in: usize,
    ends_in: Option<usize>,
    /// Whether it was paused in the last block that it could have played in. `None` until it has played.
    was_paused: Option<bool>,
    gains: Channel,
}

impl Envelope {
    pub const NEW: Self = Self { starts_in: 0, ends_in: None, was_paused: None, gains: [0.0; BLOCK] };

    /// The fade comes before the stop if there is time, so that it does not overlap a sound that starts then.
    pub fn stop_in(&mut self, frames: usize) {
        self.ends_in = Some(frames.max(self.starts_in + FADE_FRAMES));
    }

    /// Whether it has been stopped, and has faded out.
    pub fn has_ended(&self) -> bool {
        self.ends_in == Some(0)
    }

    pub fn next_block(&mut self, is_paused: bool) -> Step<'_> {
        let (from, ends_in) = (self.starts_in, self.ends_in);
        self.starts_in = from.saturating_sub(BLOCK);
        self.ends_in = ends_in.map(|frames| frames.saturating_sub(BLOCK));
        if ends_in == Some(0) || from >= BLOCK || (is_paused && self.was_paused != Some(false)) {
            return Step::Wait;
        }
        let was_paused = self.was_paused.replace(is_paused).unwrap_or(false);
        if !was_paused && !is_paused && ends_in.is_none_or(|frames| frames >= BLOCK + FADE_FRAMES) {
            return Step::Play { from, fade: None };
        }
        for (frame, gain) in self.gains.iter_mut().enumerate() {
            let risen = frame as f32 / BLOCK as f32;
            let pausing = if is_paused { 1.0 - risen } else { risen.max(f32::from(!was_paused)) };
            let left = ends_in.map_or(FADE_FRAMES, |frames| frames.saturating_sub(frame).min(FADE_FRAMES));
            let left = left as f32 / FADE_FRAMES as f32;
            *gain = pausing * left * left * (3.0 - 2.0 * left);
        }
        Step::Play { from, fade: Some(&self.gains) }
    }
}
