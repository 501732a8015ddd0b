//! The renderer, as Godot's effects share it.

use std::sync::{Arc, Mutex, PoisonError};

use propagation_render::{BLOCK, Frame, Renderer};

/// Only one thread mixes, so the lock is never contended until [`Self::close`].
#[derive(Clone)]
pub struct SharedRenderer(Arc<Mutex<Option<Renderer>>>);

impl SharedRenderer {
    pub fn new(renderer: Renderer) -> Self {
        let shared = Arc::new(Mutex::new(Some(renderer)));
        // The lock is taken once here, since some systems allocate on first use and the audio thread must not.
        drop(shared.try_lock());
        Self(shared)
    }

    /// Runs `work` on one of Godot's blocks, which are as long as the renderer's. After [`Self::close`] it does
    /// nothing.
    pub fn with(&self, frames: &mut [Frame], work: impl FnOnce(&mut Renderer, &mut [Frame; BLOCK])) {
        if let (Ok(Some(renderer)), Ok(block)) = (self.0.try_lock().as_deref_mut(), frames.try_into()) {
            work(renderer, block);
        }
    }

    /// Drops the renderer now, so that its playbacks are freed on the main thread and before the game quits.
    pub fn close(&self) {
        let renderer = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        drop(renderer);
    }
}
