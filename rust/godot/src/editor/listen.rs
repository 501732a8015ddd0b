//! The Listen button: plays the open scene as heard from the editor's camera.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Mat3, Vec3};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::scene::{BedId, Play, PlayId, Playback, Sound, SoundId};
use propagation_core::voices::PlayEvent;

use super::scene_model::as_in_game;
use crate::convert::to_core_id;
use crate::nodes::{ActivePlay, AmbientSource3D, PropagatedSound3D, SoundDeclaration};
use crate::output::PreviewMixer;
use crate::streams::Loops;
use crate::sync::{BedAudio, BedDeclaration, PlayAudio};

struct SoundState {
    /// A sound with Autoplay on starts again when this changes.
    stream: Option<InstanceId>,
    play: Option<Play>,
}

pub(super) struct Listen {
    preview: PreviewMixer,
    loops: Loops,
    beds: BTreeMap<BedId, BedAudio>,
    plays: BTreeMap<PlayId, PlayAudio>,
    sounds: BTreeMap<InstanceId, SoundState>,
    /// The sources for which the user has pressed Play. A point sound is removed once it has started.
    pub requested: BTreeSet<InstanceId>,
}

impl Listen {
    pub fn new(parent: &mut Node) -> Option<Self> {
        let (beds, plays, sounds, requested) = Default::default();
        Some(Self { preview: PreviewMixer::new(parent)?, loops: Loops::default(), beds, plays, sounds, requested })
    }

    /// Prepares an ambient source's audio, and plays it if it has Autoplay on or the user has asked for it.
    pub fn update_bed(&mut self, node: &Gd<AmbientSource3D>, declaration: &mut BedDeclaration) {
        let (id, max_paths) = (node.instance_id(), declaration.bed.max_paths);
        let Some(audio) = declaration.prepare_audio(id, &mut self.loops) else {
            self.beds.remove(&BedId(to_core_id(id)));
            return;
        };
        self.beds.insert(BedId(to_core_id(id)), audio);
        if node.bind().autoplay || self.requested.contains(&id) {
            declaration.bed.playback = Playback::Playing;
        } else {
            // The panel explains a silent source alike whether Listen is on or off.
            declaration.bed.max_paths = max_paths;
        }
    }

    /// Gives a point sound to the core, and starts it if a game would or the user has asked for it.
    pub fn update_sound(
        &mut self,
        node: &Gd<PropagatedSound3D>,
        declaration: &SoundDeclaration,
        core: &mut Propagator,
    ) {
        let (id, stream) = (node.instance_id(), node.bind().stream.as_ref().map(Gd::instance_id));
        let before = self.sounds.remove(&id).filter(|before| before.stream == stream);
        let starts = self.requested.remove(&id) || (before.is_none() && node.bind().autoplay);
        let play = if starts { self.start(node, declaration) } else { before.and_then(|before| before.play) };
        core.sounds
            .set(SoundId(to_core_id(id)), Sound { plays: Vec::from_iter(play), ..as_in_game(node, declaration) });
        self.sounds.insert(id, SoundState { stream, play });
    }

    /// Silences a node that has left the scene.
    pub fn forget(&mut self, node: InstanceId, core: &mut Propagator) {
        self.beds.remove(&BedId(to_core_id(node)));
        if self.sounds.remove(&node).is_some() {
            core.sounds.cut(SoundId(to_core_id(node)));
        }
    }

    fn start(&mut self, node: &Gd<PropagatedSound3D>, declaration: &SoundDeclaration) -> Option<Play> {
        let active = ActivePlay::new(node.bind().prepare_for_editor()?, 0.0);
        self.plays
            .insert(active.play.id, PlayAudio::new(SoundId(to_core_id(node.instance_id())), &active, declaration));
        Some(active.play)
    }

    /// Ticks the core and mixes once for each block that the output needs.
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
                        self.sounds.values_mut().for_each(|sound| sound.play = sound.play.filter(|it| it.id != play))
                    }
                }
            }
        }
    }
}
