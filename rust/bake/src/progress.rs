//! Lets another thread watch a bake, and stop it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

/// The state that a bake shares with the thread that waits for it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU32,
    is_cancelled: AtomicBool,
}

impl Progress {
    /// The fraction of the bake that is done, from 0 to 1.
    pub fn done(&self) -> f32 {
        f32::from_bits(self.done.load(Ordering::Relaxed))
    }

    /// Asks the bake to stop at its next step.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether the bake has been asked to stop.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    pub(crate) fn stage(&self, span: Range<f32>) -> Stage<'_> {
        Stage { progress: self, span }
    }
}

/// The range of the overall progress that one step of the bake fills.
pub(crate) struct Stage<'a> {
    progress: &'a Progress,
    span: Range<f32>,
}

impl Stage<'_> {
    /// The part of this stage between two fractions of it.
    pub fn part(&self, part: Range<f32>) -> Self {
        let at = |share: f32| self.span.start + (self.span.end - self.span.start) * share;
        Self { progress: self.progress, span: at(part.start)..at(part.end) }
    }

    /// Returns `None` once the bake is cancelled.
    pub fn check(&self) -> Option<()> {
        (!self.progress.is_cancelled()).then_some(())
    }

    /// Reports that `step` of `steps` are done. Returns `None` once the bake is cancelled, so that `?` ends it.
    pub fn report(&self, step: usize, steps: usize) -> Option<()> {
        let done = self.span.start + (self.span.end - self.span.start) * step as f32 / steps.max(1) as f32;
        self.progress.done.fetch_max(done.to_bits(), Ordering::Relaxed);
        self.check()
    }
}
