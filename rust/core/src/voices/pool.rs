//! Hands out voice numbers, and collects the commands that tell the host what to do with each.

use slab::Slab;

use super::{VoiceCommand, VoiceId};

/// A limited set of voices. `Audio` identifies what a voice plays.
pub(super) struct VoicePool<Audio> {
    pub commands: Vec<(VoiceId, VoiceCommand<Audio>)>,
    taken: Slab<()>,
    limit: usize,
}

impl<Audio> Default for VoicePool<Audio> {
    fn default() -> Self {
        Self { commands: Vec::new(), taken: Slab::new(), limit: 0 }
    }
}

impl<Audio> VoicePool<Audio> {
    /// Clears the commands.
    pub fn begin_tick(&mut self, limit: usize) {
        self.limit = limit;
        let most = limit.max(self.taken.len());
        self.commands.clear();
        self.commands.reserve(4 * most);
        self.taken.reserve(most - self.taken.len());
    }

    pub fn sounding(&self) -> usize {
        self.taken.len()
    }

    /// How many voices are free.
    pub fn spare(&self) -> usize {
        self.limit.saturating_sub(self.sounding())
    }

    /// Starts `audio` on a free voice, `playhead` seconds in and `wait` seconds from now. `None` if no voice is free.
    pub fn start(&mut self, audio: Audio, playhead: f64, wait: f32) -> Option<VoiceId> {
        let id = (self.spare() > 0).then(|| self.taken.insert(()))?;
        self.commands.push((id, VoiceCommand::Start { audio, playhead, wait }));
        Some(id)
    }

    /// The voice is free at once, since the host fades a stopped sound out beside the next.
    pub fn stop(&mut self, id: VoiceId) {
        self.commands.push((id, VoiceCommand::Stop));
        self.taken.remove(id);
    }
}
