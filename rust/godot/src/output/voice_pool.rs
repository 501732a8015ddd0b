//! A pool of voices, with the audio that each one is playing.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};

use godot::prelude::*;
use propagation_core::voices::VoiceId;
use propagation_reverb::Mixer;

use super::voice::Voice;

/// The number of voices in all pools. They are numbered together, since each number names a bus.
static VOICE_COUNT: AtomicUsize = AtomicUsize::new(0);

/// Each world numbers its voices from 0, so a voice is known by both.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct WorldVoice {
    world: InstanceId,
    id: VoiceId,
}

pub struct VoicePool<Audio> {
    viewport: Gd<Node>,
    /// The voice that has been idle longest comes first, so that its last sound has had time to leave its bus.
    free: VecDeque<Voice>,
    taken: BTreeMap<WorldVoice, (Voice, Audio)>,
    /// The highest useful `panning_strength`. Godot multiplies it by the project's, and pans less again when the
    /// product exceeds 1.
    pub highest_strength: f32,
}

impl<Audio> VoicePool<Audio> {
    pub fn new(viewport: Gd<Node>, project_strength: f32) -> Self {
        let highest_strength = project_strength.max(1e-3).recip();
        Self { viewport, free: VecDeque::new(), taken: BTreeMap::new(), highest_strength }
    }

    /// Makes voices before they are needed, so that the game's list of buses seldom changes. Given a mixer, they have
    /// reverb sends.
    pub(super) fn grow_to(&mut self, count: usize, mixer: Option<&Mixer>) {
        for _ in self.free.len() + self.taken.len()..count {
            self.free.push_front(Voice::new(VOICE_COUNT.fetch_add(1, Ordering::Relaxed), &mut self.viewport, mixer));
        }
    }

    pub(super) fn take(&mut self, world: InstanceId, id: VoiceId, audio: Audio, mixer: Option<&Mixer>) -> &mut Voice {
        self.grow_to(self.taken.len() + 1, mixer);
        let voice = self.free.pop_front().expect("the pool has just grown to hold a free voice");
        &mut self.taken.entry(WorldVoice { world, id }).or_insert((voice, audio)).0
    }

    pub(super) fn get(&mut self, world: InstanceId, id: VoiceId) -> Option<&mut Voice> {
        self.taken.get_mut(&WorldVoice { world, id }).map(|(voice, _)| voice)
    }

    pub(super) fn release(&mut self, world: InstanceId, id: VoiceId) {
        if let Some((mut voice, _audio)) = self.taken.remove(&WorldVoice { world, id }) {
            voice.stop();
            self.free.push_back(voice);
        }
    }

    pub(super) fn sounding(&self) -> impl Iterator<Item = &(Voice, Audio)> {
        self.taken.values()
    }

    pub(super) fn sounding_in(&mut self, world: InstanceId) -> impl Iterator<Item = &mut (Voice, Audio)> {
        self.taken
            .range_mut(WorldVoice { world, id: 0 }..=WorldVoice { world, id: VoiceId::MAX })
            .map(|(_, sounding)| sounding)
    }
}

impl<Audio> Drop for VoicePool<Audio> {
    fn drop(&mut self) {
        VOICE_COUNT.fetch_sub(self.free.len() + self.taken.len(), Ordering::Relaxed);
    }
}
