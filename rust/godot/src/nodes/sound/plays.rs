//! What a `PropagatedSound3D` has been told to play.

use std::rc::Rc;

use propagation_core::scene::{Play, PlayId};

use crate::voices::Track;

#[derive(Clone)]
pub struct Started {
    pub play: Play,
    pub track: Rc<Track>,
    /// Sensors have not yet had the chance to hear it.
    pub is_news: bool,
}

impl Started {
    pub fn new(track: Track, from: f64) -> Self {
        Self { play: track.play(from), track: Rc::new(track), is_news: true }
    }
}

/// From the oldest.
#[derive(Default)]
pub struct Plays(pub Vec<Started>);

impl Plays {
    /// Cuts off the oldest.
    pub fn limit_to(&mut self, count: usize) {
        self.0.drain(..self.0.len().saturating_sub(count));
    }

    /// Returns whether it was still playing, and had not been stopped.
    pub fn finish(&mut self, play: PlayId) -> bool {
        self.0.iter().position(|started| started.play.id == play).map(|index| self.0.remove(index)).is_some()
    }

    /// Has each go on from where it is when the node comes back, as a new play to the core.
    pub fn suspend(&mut self, position_of: impl Fn(PlayId) -> Option<f64>) {
        for Started { play, track, .. } in &mut self.0 {
            *play = track.resume(position_of(play.id).unwrap_or(play.from));
            track.run(false, 1.0);
        }
    }
}
