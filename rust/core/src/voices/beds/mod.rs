//! The voices of the beds. It keeps them on the arrivals that `plan.rs` has chosen, and fades them in and out.

mod loops;
mod mix;
mod plan;

use super::pool::VoicePool;
use super::smoothing::Voice;
use super::{FAST_FADE_SPEED, Tick, VoiceCommand, VoiceId};
use crate::paths::ArrivalKey;
use crate::scene::{Bed, BedId, Playback, Scene};
use crate::settings::{MAX_PATHS, Settings};
pub use loops::{copies_interfere, start_apart};
use mix::BedMix;
pub(crate) use plan::BedPlan;

#[derive(Default)]
pub(crate) struct BedVoices {
    mixes: Vec<BedMix>,
    pool: VoicePool<BedId>,
}

impl BedVoices {
    pub fn voice_count(&self) -> usize {
        self.pool.sounding()
    }

    pub fn commands(&self) -> &[(VoiceId, VoiceCommand<BedId>)] {
        &self.pool.commands
    }

    /// The index of the listener that a bed is rendered for. `None` if it has no voice.
    pub fn listener_of(&self, bed: BedId) -> Option<usize> {
        let is_voiced = |mix: &&BedMix| mix.bed == bed && mix.voices.iter().any(|voice| voice.wanted);
        self.mixes.iter().find(is_voiced).map(|mix| mix.listener)
    }

    pub fn is_voiced_from(&self, bed: BedId, opening: ArrivalKey) -> bool {
        self.wanted_voices(bed).any(|voice| voice.target.opening == opening)
    }

    fn wanted_voices(&self, bed: BedId) -> impl Iterator<Item = &Voice> {
        self.mixes.iter().filter(move |mix| mix.bed == bed).flat_map(|mix| &mix.voices).filter(|voice| voice.wanted)
    }

    pub fn tick(&mut self, scene: &Scene, plan: &BedPlan, settings: &Settings, ticks: &[Tick]) {
        let limit = settings.max_ambient_emitters;
        self.pool.begin_tick(limit);
        self.mixes.reserve(limit.min(scene.beds.len()).saturating_sub(self.mixes.len()));

        self.mixes.iter_mut().for_each(BedMix::release);
        for (slot, listener, arrivals) in plan.granted() {
            if let Some(index) = self.find(scene.beds.id(slot), &scene.beds[slot].bed) {
                self.mixes[index].hand_to(listener, ticks);
                self.mixes[index].retarget(arrivals);
            }
        }
        // Every bed gets its first voice before any gets a second.
        let firsts_waiting = !self.start_voices(scene, plan, 1);
        let waiting = firsts_waiting || !self.start_voices(scene, plan, MAX_PATHS);
        let short_of_voices = waiting || self.voice_count() > limit;

        let mut room_needed = short_of_voices;
        for mix in &mut self.mixes {
            let tick = ticks[mix.listener];
            let bed = scene.beds.get(mix.bed).map(|placed| &placed.bed).filter(|bed| bed.sound == mix.sound);
            match bed.map(|bed| bed.playback) {
                // Paused voices are silent already, so they can go without a fade.
                Some(Playback::Paused) if mix.is_paused() && std::mem::take(&mut room_needed) => mix.finish(),
                // The levels that paused voices would resume with are for a place that the listener has left.
                Some(Playback::Paused) if mix.is_paused() && (tick.teleported || tick.changed_zone) => mix.finish(),
                None | Some(Playback::Stopped) if mix.is_paused() => mix.finish(),
                Some(Playback::Paused) => mix.pause(&mut self.pool.commands),
                _ => {
                    let hurry = if short_of_voices || bed.is_none() { FAST_FADE_SPEED } else { 0.0 };
                    mix.pitch = bed.map_or(mix.pitch, |bed| bed.pitch);
                    mix.advance(tick.smooth_speed, hurry, tick, &mut self.pool.commands);
                }
            }
            for voice in mix.voices.drain_filter(|voice| voice.finished) {
                self.pool.stop(voice.id);
            }
        }
        self.mixes.retain(|mix| !mix.voices.is_empty());
    }

    fn find(&self, id: BedId, bed: &Bed) -> Option<usize> {
        self.mixes.iter().position(|mix| (mix.bed, mix.sound) == (id, bed.sound))
    }

    /// Brings each granted bed up to `per_bed` voices. Returns false if the voices ran out.
    fn start_voices(&mut self, scene: &Scene, plan: &BedPlan, per_bed: usize) -> bool {
        for (slot, listener, arrivals) in plan.granted() {
            let (bed, placed) = (scene.beds.id(slot), &scene.beds[slot]);
            for arrival in arrivals {
                let found = self.find(bed, &placed.bed);
                if found.is_some_and(|index| {
                    self.mixes[index].voices.len() >= per_bed || self.mixes[index].carries(arrival)
                }) {
                    continue;
                }
                let Some(id) = self.pool.start(bed, placed.playhead, 0.0) else { return false };
                let index = found.unwrap_or_else(|| {
                    self.mixes.push(BedMix::new(bed, &placed.bed, listener, arrivals));
                    self.mixes.len() - 1
                });
                self.mixes[index].voices.push(Voice::new(id, listener, *arrival));
            }
        }
        true
    }
}
