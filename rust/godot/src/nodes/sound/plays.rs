//! The plays of one `PropagatedSound3D`. Each call of `play` makes one.

use propagation_core::scene::PlayId;

use crate::nodes::declaration::ActivePlay;

/// The plays in progress, oldest first.
#[derive(Default)]
pub struct Plays(Vec<ActivePlay>);

impl Plays {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn all(&self) -> &[ActivePlay] {
        &self.0
    }

    pub fn latest(&self) -> Option<&ActivePlay> {
        self.0.last()
    }

    /// Adds a play, and cuts off the oldest so that at most `polyphony` remain.
    pub fn start(&mut self, play: ActivePlay, polyphony: usize) {
        // As in Godot, only the last start in a tick counts, since copies that start together would only be louder.
        self.0.retain(|active| !active.is_new);
        self.limit_to(polyphony - 1);
        self.0.push(play);
    }

    pub fn mark_started(&mut self) {
        self.0.iter_mut().for_each(|active| active.is_new = false);
    }

    /// Cuts off the oldest plays, so that at most `count` remain.
    pub fn limit_to(&mut self, count: usize) {
        self.0.drain(..self.0.len().saturating_sub(count));
    }

    /// Removes a play. Returns false if it had already been stopped.
    pub fn finish(&mut self, play: PlayId) -> bool {
        self.0.iter().position(|active| active.play.id == play).map(|index| self.0.remove(index)).is_some()
    }

    /// Replaces each play with a new one that resumes from the same position when the node comes back.
    pub fn suspend(&mut self, position_of: impl Fn(PlayId) -> Option<f64>) {
        for ActivePlay { play, prepared, .. } in &mut self.0 {
            *play = prepared.resume(position_of(play.id).unwrap_or(play.from));
            prepared.run(false, 1.0);
        }
    }
}
