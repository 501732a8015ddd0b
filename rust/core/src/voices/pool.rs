//! Hands out voice numbers, and collects the commands that tell the host what to do with each.

use slab::Slab;

use super::{VoiceCommand, VoiceId};

/// A limited set of voices. `Audio` identifies what a voice plays.
pub(super) struct VoicePool<Audio> {
    pub commands: Vec<(VoiceId, VoiceCommand<Audio>)>,
    /// The voices that are sounding or cooling down.
    taken: Slab<()>,
    /// Voices that have been stopped but may not be reused yet, each with the seconds since it was stopped.
    cooling: Vec<(VoiceId, f32)>,
    limit: usize,
}

impl<Audio> Default for VoicePool<Audio> {
    fn default() -> Self {
        Self { commands: Vec::new(), taken: Slab::new(), cooling: Vec::new(), limit: 0 }
    }
}

impl<Audio> VoicePool<Audio> {
    /// Clears the commands, and frees the voices that were stopped at least `cooldown` seconds ago.
    pub fn begin_tick(&mut self, limit: usize, cooldown: f32, dt: f32) {
        self.limit = limit;
        let most = limit.max(self.taken.len());
        self.commands.clear();
        self.commands.reserve(4 * most);
        self.taken.reserve(most - self.taken.len());
        self.cooling.reserve(most - self.cooling.len());
        self.cooling.iter_mut().for_each(|(_, seconds)| *seconds += dt);
        for (id, _) in self.cooling.extract_if(.., |(_, seconds)| *seconds >= cooldown) {
            self.taken.remove(id);
        }
    }

    pub fn sounding(&self) -> usize {
        self.taken.len() - self.cooling.len()
    }

    /// How many voices are free, or will be once they have cooled down.
    pub fn spare(&self) -> usize {
        self.limit.saturating_sub(self.sounding())
    }

    /// Starts `audio` on a free voice, `playhead` seconds in. `None` if no voice is free.
    pub fn start(&mut self, audio: Audio, playhead: f64) -> Option<VoiceId> {
        let id = (self.taken.len() < self.limit).then(|| self.taken.insert(()))?;
        self.commands.push((id, VoiceCommand::Start { audio, playhead }));
        Some(id)
    }

    pub fn stop(&mut self, id: VoiceId) {
        self.commands.push((id, VoiceCommand::Stop));
        self.cooling.push((id, 0.0));
    }
}
