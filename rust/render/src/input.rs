//! Where a voice's samples come from, and what it reports back.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::block::Frame;

/// A stream that the renderer pulls on the audio thread. It is dropped on the main thread.
pub trait Input: Send {
    /// Fills `frames` at this playback speed. Returns how many it filled, which is fewer only at its end.
    fn pull(&mut self, pitch: f32, frames: &mut [Frame]) -> usize;
}

/// What has happened to a voice on the audio thread.
#[derive(Default)]
pub struct VoiceStatus {
    pub(crate) has_ended: AtomicBool,
    pub(crate) has_played_out: AtomicBool,
    pub(crate) has_failed: AtomicBool,
    /// It has been stopped and has faded out, so that it can be removed.
    pub(crate) has_stopped: AtomicBool,
}

impl VoiceStatus {
    /// Whether its input has come to an end.
    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }

    /// Whether that end has also come out of its delay line.
    pub fn has_played_out(&self) -> bool {
        self.has_played_out.load(Ordering::Relaxed)
    }

    /// Whether a block has been silenced since the last call, because its input gave unusable samples or panicked.
    pub fn take_failure(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed) && self.has_failed.swap(false, Ordering::Relaxed)
    }
}

pub(crate) fn raise(flag: &AtomicBool) {
    flag.store(true, Ordering::Relaxed);
}
