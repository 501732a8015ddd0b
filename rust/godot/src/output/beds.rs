//! Plays the beds' voices on a pool of players.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use glam::Mat3;
use godot::prelude::*;
use propagation_core::scene::BedId;
use propagation_core::voices::{VoiceCommand, VoiceId, start_apart};

use super::bed_voice::BedVoice;
use super::bus::Target;
use super::mixer::Mixer;
use crate::convert::from_core_id;
use crate::streams::Loop;
use crate::sync::BedAudio;

#[derive(Default)]
pub(super) struct BedPool {
    /// The voice that was used last is at the end and is taken next, so that as few as possible ever need a bus.
    free: Vec<BedVoice>,
    /// By world, since each numbers its voices from 0.
    taken: BTreeMap<(InstanceId, VoiceId), (BedVoice, BedAudio)>,
    /// Picks the one voice whose bus gets the thorough check in the next repair.
    next_to_inspect: Cell<usize>,
}

impl BedPool {
    /// Makes players before they are needed, since adding one runs the game's code.
    pub fn grow_to(&mut self, count: usize, mixer: &mut Mixer) {
        for number in self.free.len() + self.taken.len()..count {
            self.free.insert(0, BedVoice::new(number, mixer));
        }
    }

    /// Carries out one world's commands, and places its voices for their listeners' heads.
    pub fn play(
        &mut self,
        world: InstanceId,
        commands: &[(VoiceId, VoiceCommand<BedId>)],
        beds: &BTreeMap<InstanceId, BedAudio>,
        heads: &[Mat3],
        mixer: &mut Mixer,
    ) {
        for &(id, command) in commands {
            match command {
                VoiceCommand::Start { audio, playhead, .. } => {
                    let Some(bed) = from_core_id(audio.0).and_then(|source| beds.get(&source)) else { continue };
                    let mut voice = self.free.pop().unwrap_or_else(|| BedVoice::new(self.taken.len(), mixer));
                    voice.start(&bed.looped, self.start_position(&bed.looped, playhead));
                    self.taken.insert((world, id), (voice, bed.clone()));
                }
                VoiceCommand::Set(params) => {
                    self.taken.get_mut(&(world, id)).map_or((), |(voice, _)| voice.set(params))
                }
                VoiceCommand::Stop => {
                    if let Some((mut voice, _)) = self.taken.remove(&(world, id)) {
                        voice.stop();
                        self.free.push(voice);
                    }
                }
            }
        }
        for (_, (voice, bed)) in self.taken.range_mut((world, 0)..=(world, VoiceId::MAX)) {
            // A voice follows its source's bus, unless the source has changed its stream. It then fades out on the old
            // bus.
            if let Some(now) = beds.get(&bed.source).filter(|now| Rc::ptr_eq(&now.looped, &bed.looped)) {
                bed.bus.clone_from(&now.bus);
            }
            voice.update(heads, mixer);
            // A stream that cannot loop by itself is started again.
            if bed.looped.length.is_none() && !voice.is_paused() && !voice.player.is_playing() {
                voice.player.play();
            }
        }
    }

    /// Where in a loop a new voice should start, so that it does not comb-filter with the others that play it.
    fn start_position(&self, looped: &Rc<Loop>, playhead: f64) -> f64 {
        let copies = self.taken.values().filter(|(_, bed)| Rc::ptr_eq(&bed.looped, looped));
        let mut playing: Vec<_> =
            copies.map(|(voice, _)| f64::from(voice.player.clone().get_playback_position())).collect();
        looped.length.map_or(0.0, |length| start_apart(playhead, &mut playing, length))
    }

    /// Makes sure that each playing voice's bus exists and sends to its source's bus, whatever the game has done to the
    /// layout.
    pub fn repair_buses(&self) {
        let inspected = self.next_to_inspect.replace(self.next_to_inspect.get() + 1) % self.taken.len().max(1);
        let is_layout_intact = self.taken.values().nth(inspected).is_none_or(|(voice, _)| voice.bus.is_intact());
        let mut last: Option<Target> = None;
        for (BedVoice { bus, .. }, bed) in self.taken.values() {
            last.take_if(|last| last.name != bed.bus);
            let target = last.get_or_insert_with(|| Target::find(&bed.bus));
            if !is_layout_intact || !bus.seems_routed_to(target) {
                bus.route_to(target);
                last = None;
            }
        }
    }
}
