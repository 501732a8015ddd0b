//! The numbers of the voices that point sounds share.

use super::{VoiceCommand, VoiceId};
use crate::scene::PlayId;

/// A stopped voice fades over one more block. A new sound on it before then would change that fade's filter and bus.
pub(crate) const REST_SECONDS: f32 = 0.025;

#[derive(Default)]
pub(crate) struct VoicePool {
    pub commands: Vec<(VoiceId, VoiceCommand<PlayId>)>,
    free: Vec<VoiceId>,
    /// Each with the seconds since it was stopped.
    resting: Vec<(VoiceId, f32)>,
    issued: usize,
    limit: usize,
}

impl VoicePool {
    pub fn begin_tick(&mut self, limit: usize, dt: f32) {
        self.limit = limit;
        let most = limit.max(self.issued);
        self.commands.clear();
        self.commands.reserve(3 * most);
        self.free.reserve(most - self.free.len());
        self.resting.reserve(most - self.resting.len());
        self.resting.iter_mut().for_each(|(_, seconds)| *seconds += dt);
        self.free.extend(self.resting.extract_if(.., |(_, seconds)| *seconds >= REST_SECONDS).map(|(id, _)| id));
    }

    pub fn sounding(&self) -> usize {
        self.issued - self.free.len() - self.resting.len()
    }

    /// How many voices can be had now or after their rest.
    pub fn spare(&self) -> usize {
        self.limit.saturating_sub(self.sounding())
    }

    pub fn take(&mut self) -> Option<VoiceId> {
        (self.issued - self.free.len() < self.limit).then(|| {
            let id = self.free.pop().unwrap_or(self.issued);
            self.issued = self.issued.max(id + 1);
            id
        })
    }

    pub fn release(&mut self, id: VoiceId) {
        self.commands.push((id, VoiceCommand::Stop));
        self.resting.push((id, 0.0));
    }
}
