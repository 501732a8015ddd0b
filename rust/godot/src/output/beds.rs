//! Plays the beds' voices.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Mat3;
use godot::prelude::*;
use propagation_core::Decibels;
use propagation_core::scene::BedId;
use propagation_core::voices::{VoiceCommand, VoiceId, start_apart};

use super::voice_pool::VoicePool;
use crate::convert::from_core_id;
use crate::streams::Loop;
use crate::sync::BedAudio;

/// A centred 3D player is this much quieter in each ear than an `AudioStreamPlayer`. Beds are raised by it, to match
/// the latter.
pub(super) const CENTER_LOSS: Decibels = Decibels(3.0103);

impl VoicePool<BedAudio> {
    /// Carries out one world's commands, and pans its voices for its listener's head.
    pub fn play(
        &mut self,
        world: InstanceId,
        commands: &[(VoiceId, VoiceCommand<BedId>)],
        beds: &BTreeMap<InstanceId, BedAudio>,
        head: Mat3,
    ) {
        for &(id, command) in commands {
            match command {
                VoiceCommand::Start { audio, playhead } => {
                    if let Some(bed) = from_core_id(audio.0).and_then(|source| beds.get(&source)) {
                        let seconds = self.start_position(&bed.looped, playhead);
                        self.take(world, id, bed.clone(), None).start(&bed.looped.stream, None, seconds);
                    }
                }
                VoiceCommand::Set(params) => self.get(world, id).map_or((), |voice| voice.set(params, CENTER_LOSS)),
                VoiceCommand::Stop => self.release(world, id),
            }
        }
        let strength = self.highest_strength.min(1.0);
        for (voice, bed) in self.sounding_in(world) {
            // A voice follows its source's bus, unless the source has changed its stream. It then fades out on the old
            // bus.
            if let Some(now) = beds.get(&bed.source).filter(|now| Rc::ptr_eq(&now.looped, &bed.looped)) {
                bed.bus.clone_from(&now.bus);
            }
            voice.update(head, strength);
            // A stream that cannot loop by itself is started again.
            if bed.looped.length.is_none() && !voice.is_paused() && !voice.player().is_playing() {
                voice.player().play();
            }
        }
    }

    /// Where in a loop a new voice should start, so that it does not comb-filter with the others that play it.
    fn start_position(&self, looped: &Rc<Loop>, playhead: f64) -> f64 {
        let copies = self.sounding().filter(|(_, bed)| Rc::ptr_eq(&bed.looped, looped));
        let mut playing: Vec<_> = copies.map(|(voice, _)| f64::from(voice.player().get_playback_position())).collect();
        looped.length.map_or(0.0, |length| start_apart(playhead, &mut playing, length))
    }
}
