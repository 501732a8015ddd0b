//! Plays the open scene to the editor's camera.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Mat3, Vec3};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::scene::{Bed, BedId, Play, PlayId, Playback, Sound, SoundId};
use propagation_core::voices::PlayEvent;

use super::study::sound_of;
use crate::convert::to_core_id;
use crate::nodes::{AmbientSource3D, PropagatedSound3D, Started};
use crate::voices::{BedAudio, Loops, PlayAudio, Preview};

pub(super) struct Audition {
    preview: Preview,
    loops: Loops,
    beds: BTreeMap<BedId, BedAudio>,
    plays: BTreeMap<PlayId, PlayAudio>,
    /// Each point sound that has been met, with its stream then and what it is playing now.
    sounds: BTreeMap<InstanceId, (Option<InstanceId>, Option<Play>)>,
    /// The sources that the user has asked for. A point sound leaves when it has been started.
    pub requested: BTreeSet<InstanceId>,
}

impl Audition {
    pub fn new(parent: &mut Node) -> Option<Self> {
        let (beds, plays, sounds, requested) = Default::default();
        Some(Self { preview: Preview::new(parent)?, loops: Loops::default(), beds, plays, sounds, requested })
    }

    /// A paused bed, as it is to be played.
    pub fn play_bed(&self, node: &Gd<AmbientSource3D>, bed: Bed) -> Bed {
        let is_wanted = node.bind().autoplay || self.requested.contains(&node.instance_id());
        match self.beds.get(&BedId(to_core_id(node.instance_id()))).filter(|_| is_wanted) {
            Some(audio) => {
                let max_paths = if audio.looped.needs_single_voice { Some(1) } else { bed.max_paths };
                Bed { playback: Playback::Playing, max_paths, ..bed }
            }
            None => bed,
        }
    }

    /// Takes up the sources' streams, and starts the point sounds that a game would.
    pub fn follow(&mut self, nodes: &[Gd<Node3D>], core: &mut Propagator) {
        let (mut beds, mut before) = (BTreeMap::new(), std::mem::take(&mut self.sounds));
        for node in nodes {
            let source = node.instance_id();
            match_class! { node.clone(),
                bed @ AmbientSource3D => {
                    let (looped, bus) = (bed.bind().stream.as_ref().and_then(|stream| self.loops.of(stream)), bed.bind().bus.clone());
                    beds.extend(looped.map(|looped| (BedId(to_core_id(source)), BedAudio { source, looped, bus })));
                },
                sound @ PropagatedSound3D => {
                    let stream = sound.bind().stream.as_ref().map(Gd::instance_id);
                    let kept = before.remove(&source).filter(|kept| kept.0 == stream).map(|kept| kept.1);
                    let starts = self.requested.remove(&source) || (kept.is_none() && sound.bind().autoplay);
                    let play = if starts { self.start(&sound) } else { kept.flatten() };
                    core.sounds.set(SoundId(to_core_id(source)), Sound { plays: Vec::from_iter(play), ..sound_of(&sound) });
                    self.sounds.insert(source, (stream, play));
                },
            }
        }
        before.into_keys().for_each(|gone| core.sounds.cut(SoundId(to_core_id(gone))));
        self.beds = beds;
    }

    fn start(&mut self, node: &Gd<PropagatedSound3D>) -> Option<Play> {
        let Started { play, track, .. } = Started::new(node.bind().track()?, 0.0);
        let (declared, sound) = (node.clone().bind_mut().declare(), SoundId(to_core_id(node.instance_id())));
        let (bus, category, panning_strength) = (declared.bus, declared.category, declared.panning_strength);
        self.plays
            .insert(play.id, PlayAudio { sound, play: play.id, track, bus, category, panning_strength, reading: 0 });
        Some(play)
    }

    /// Ticks the solver once for each block that the speakers need.
    pub fn play(&mut self, core: &mut Propagator, listener: Vec3, head: Mat3) {
        self.preview.follow_mix_rate();
        for _ in 0..self.preview.blocks_wanted() {
            self.preview.play_beds(core.tick(Some(listener), self.preview.block_seconds()), &self.beds);
            self.preview.play_sounds(core.sounds.commands(), &self.plays);
            self.preview.mix(core.sounds.reverbs(), head);
            for &(_, play, event) in core.sounds.events() {
                match event {
                    PlayEvent::Over => drop(self.plays.remove(&play)),
                    PlayEvent::Finished => {
                        self.sounds.values_mut().for_each(|(_, held)| *held = held.filter(|held| held.id != play))
                    }
                }
            }
        }
    }
}
