//! The Listen button: plays the open scene as heard from the editor's camera.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Mat3, Vec3};
use godot::classes::AudioStream;
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::scene::{BedId, Playback, Sound, SoundId};
use propagation_core::voices::PlayEvent;

use super::scene_model::as_in_game;
use crate::convert::to_core_id;
use crate::input::Subject;
use crate::manager::{ManagerSettings, hrtf_path_from_project};
use crate::nodes::{ActivePlay, AmbientSource3D, SoundDeclaration, parameters_of};
use crate::output::{Headphones, Preview};
use crate::streams::{Loops, PreparedStream};
use crate::sync::{BedAudio, BedDeclaration, PointSounds};

struct SoundState {
    /// A sound with Autoplay on starts again when this changes.
    stream: Option<InstanceId>,
    play: Option<ActivePlay>,
}

pub(super) struct Listen {
    preview: Preview,
    headphones: Headphones,
    loops: Loops,
    beds: BTreeMap<BedId, BedAudio>,
    plays: PointSounds,
    sounds: BTreeMap<InstanceId, SoundState>,
    /// The sources for which the user has pressed Play. A point sound is removed once it has started.
    pub requested: BTreeSet<InstanceId>,
}

impl Listen {
    pub fn new(parent: &mut Node) -> Self {
        let (headphones, loops, beds, plays, sounds, requested) = Default::default();
        Self { preview: Preview::new(parent), headphones, loops, beds, plays, sounds, requested }
    }

    /// Follows the project's settings for the mix.
    pub fn configure(&mut self, settings: &ManagerSettings) {
        self.preview.configure(&settings.for_mix(&mut self.headphones, &hrtf_path_from_project()));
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
    pub fn update_sound(&mut self, node: &Gd<Node3D>, declaration: &SoundDeclaration, core: &mut Propagator) {
        let audio = node.get("stream").try_to::<Gd<AudioStream>>().ok();
        let (id, stream) = (node.instance_id(), audio.as_ref().map(Gd::instance_id));
        let before = self.sounds.remove(&id).filter(|before| before.stream == stream);
        let starts = self.requested.remove(&id) || (before.is_none() && node.get("autoplay").booleanize());
        let prepare = || PreparedStream::of(audio.as_ref()?, 0.0, &parameters_of(node), false);
        let start = || Some(ActivePlay { is_new: false, ..ActivePlay::new(prepare()?, 0.0) });
        let play = if starts { start() } else { before.and_then(|before| before.play) };
        let declaration = SoundDeclaration {
            sound: Sound { plays: play.iter().map(|active| active.play).collect(), ..as_in_game(node, declaration) },
            plays: play.iter().cloned().collect(),
            ..declaration.clone()
        };
        self.plays.apply(core, SoundId(to_core_id(id)), declaration, &Subject::of(node));
        self.sounds.insert(id, SoundState { stream, play });
    }

    /// Silences a node that has left the scene.
    pub fn forget(&mut self, node: InstanceId, core: &mut Propagator) {
        self.beds.remove(&BedId(to_core_id(node)));
        if self.sounds.remove(&node).is_some() {
            core.sounds.cut(SoundId(to_core_id(node)));
        }
    }

    /// Ticks the core and mixes once for each block that the output needs.
    pub fn play(&mut self, core: &mut Propagator, listener: Vec3, head: Mat3) {
        for _ in 0..self.preview.blocks_wanted() {
            self.preview.tick(core, &self.beds, &mut self.plays, listener, head);
            for &(_, play, _) in core.sounds.events().iter().filter(|&&(.., event)| event == PlayEvent::Finished) {
                self.sounds.values_mut().for_each(|sound| drop(sound.play.take_if(|active| active.play.id == play)));
            }
            self.plays.after_tick(&mut core.sounds, &mut Vec::new());
        }
    }
}
