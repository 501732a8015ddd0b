//! One world's point sounds: the audio of each play, and the sounds that have no node.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use propagation_core::scene::{Carriers, EmitterShape, PlayId, Sound, SoundId};
use propagation_core::voices::{PlayEvent, Sounds};
use propagation_core::{Decibels, Limited, Propagator};

use super::capture_link::CaptureLink;
use crate::convert::{alive, from_core_id};
use crate::input::Subject;
use crate::nodes::{ActivePlay, PropagatedSound3D, SoundDeclaration, SoundRouting};
use crate::streams::PreparedStream;

/// Marks the id of a one-shot from `play_at`. No node's instance id has this bit.
const NO_NODE: u64 = 1 << 63;

/// Where a play's samples come from.
#[derive(Clone)]
pub enum PlayInput {
    /// The renderer pulls the stream.
    Stream(Rc<PreparedStream>),
    /// One of Godot's players plays it, and the renderer captures that.
    Captured(Rc<CaptureLink>),
}

/// What one play of a point sound plays, and how.
#[derive(Clone)]
pub struct PlayAudio {
    pub sound: SoundId,
    pub play: PlayId,
    pub input: PlayInput,
    pub routing: SoundRouting,
    /// Advances each time that the sound is read, so that a voice can tell when its copy of this is stale.
    pub revision: u64,
}

impl PlayAudio {
    /// `None` for a play that is captured.
    pub fn stream(&self) -> Option<&Rc<PreparedStream>> {
        if let PlayInput::Stream(prepared) = &self.input { Some(prepared) } else { None }
    }

    /// Whether it is running but silent, as a polyphonic stream is between its streams.
    fn is_idle(&self) -> bool {
        match &self.input {
            PlayInput::Stream(prepared) => prepared.is_idle(),
            PlayInput::Captured(link) => link.is_idle.get(),
        }
    }
}

/// Something for sensors to hear: a call of `emit_noise`, or a point sound.
pub struct Noise {
    pub position: Vec3,
    /// What it runs along or fills, in place of `position`.
    pub shape: Option<EmitterShape>,
    pub loudness: Decibels,
    pub source: Option<InstanceId>,
    /// The point sound that made it. `None` for `emit_noise`.
    pub sound: Option<SoundId>,
    /// The path length beyond which it is silent.
    pub max_distance: Option<f32>,
    /// The bodies that carry it, and so do not occlude it. `None` if occlusion is off.
    pub carriers: Option<Carriers>,
    pub is_reverberant: bool,
}

impl Noise {
    /// The part of it that is nearest to a point.
    pub fn nearest(&self, to: Vec3) -> Vec3 {
        self.shape.as_ref().map_or(self.position, |shape| shape.nearest(to))
    }

    pub fn of_sound(id: SoundId, sound: &Sound) -> Self {
        Self {
            position: sound.position,
            shape: sound.shape.clone(),
            loudness: sound.volume,
            source: node_of::<Node>(id).map(|node| node.instance_id()),
            sound: Some(id),
            max_distance: sound.attenuation.max_distance,
            carriers: sound.occluded.then(|| sound.carriers.clone()),
            is_reverberant: sound.reverberant,
        }
    }
}

/// A sound with no node: a one-shot from `play_at`, or what is still travelling from a node that has left.
struct DetachedSound {
    /// The sound is cut off when this scene leaves the tree.
    scene: Option<InstanceId>,
    /// True for a one-shot. What a node leaves behind is too short to need pausing, and the node may have ignored
    /// pauses.
    pauses_with_tree: bool,
}

#[derive(Default)]
pub struct PointSounds {
    pub plays: BTreeMap<PlayId, PlayAudio>,
    /// The plays of live streams, whose end only the renderer can detect.
    live: BTreeSet<PlayId>,
    detached: BTreeMap<SoundId, DetachedSound>,
    /// The noises and starts of sounds that the sensors have yet to hear.
    pub pending_noises: Vec<Noise>,
    /// Plays that were refused because the world is full. They finish at once, so that a node which frees itself on
    /// `finished` does not leak.
    refused: Vec<(SoundId, PlayId)>,
}

impl PointSounds {
    pub fn apply(&mut self, core: &mut Propagator, id: SoundId, declaration: SoundDeclaration, subject: &Subject) {
        let SoundDeclaration { sound, plays, routing } = &declaration;
        if let Some(Err(full)) = plays.first().map(|_| core.admit(Limited::Sound(id))) {
            subject.warn_once("sounds", || format!("It is not played, since {full}. Stop those that are far away."));
            return self.refused.extend(plays.iter().map(|active| (id, active.play.id)));
        }
        for ActivePlay { play, prepared, is_new } in plays {
            prepared.run(!sound.paused, sound.pitch);
            if prepared.live().is_some() {
                self.live.insert(play.id);
            }
            if *is_new && !sound.paused && !prepared.is_polyphonic() {
                self.pending_noises.push(Noise::of_sound(id, sound));
            }
            self.set_audio(id, play.id, PlayInput::Stream(prepared.clone()), routing.clone());
        }
        self.detached.remove(&id);
        core.sounds.set(id, declaration.sound);
    }

    /// Adds or updates an adopted player, whose sound holds its one captured play.
    pub fn apply_captured(
        &mut self,
        core: &mut Sounds,
        id: SoundId,
        declaration: SoundDeclaration,
        link: &Rc<CaptureLink>,
    ) {
        for play in &declaration.sound.plays {
            self.set_audio(id, play.id, PlayInput::Captured(link.clone()), declaration.routing.clone());
        }
        self.detached.remove(&id);
        core.set(id, declaration.sound);
    }

    fn set_audio(&mut self, sound: SoundId, play: PlayId, input: PlayInput, routing: SoundRouting) {
        let revision = self.plays.get(&play).map_or(0, |before| before.revision + 1);
        self.plays.insert(play, PlayAudio { sound, play, input, routing, revision });
    }

    /// Plays a one-shot, which ends with `scene` at the latest.
    pub fn add_detached(&mut self, core: &mut Propagator, declaration: SoundDeclaration, scene: Option<InstanceId>) {
        let Some(id) = declaration.plays.first().map(|active| SoundId(NO_NODE | active.play.id.0)) else { return };
        self.apply(core, id, declaration, &Subject::Manager);
        self.detached.insert(id, DetachedSound { scene, pauses_with_tree: true });
    }

    /// Detaches a node that has left the world. What is still travelling plays out, until `scene` ends at the latest.
    pub fn forget(&mut self, core: &mut Sounds, id: SoundId, scene: Option<InstanceId>) {
        if let Some(mut node) = node_of::<PropagatedSound3D>(id) {
            node.bind_mut().suspend(|play| core.position(id, play));
        }
        if core.contains(id) {
            core.release(id);
            self.detached.insert(id, DetachedSound { scene, pauses_with_tree: false });
        }
    }

    /// Tells the core about live streams that have ended or fallen idle, and pauses or cuts off detached sounds along
    /// with their scene.
    pub fn before_tick(&mut self, core: &mut Sounds, tree_is_paused: bool) {
        for audio in self.live.iter().filter_map(|play| self.plays.get(play)) {
            let Some(prepared) = audio.stream() else { continue };
            if prepared.live_playback().is_none() {
                core.finish(audio.sound, audio.play);
            }
            core.set_idle(audio.sound, audio.play, prepared.is_idle());
            if let Some(sound) = core.get(audio.sound).filter(|_| prepared.take_new_substream()) {
                self.pending_noises.push(Noise::of_sound(audio.sound, sound));
            }
        }
        self.detached.retain(|&id, &mut DetachedSound { scene, pauses_with_tree }| {
            if scene.is_some() && !alive::<Node>(scene).is_some_and(|scene| scene.is_inside_tree()) {
                core.cut(id);
            } else if pauses_with_tree {
                core.set_paused(id, tree_is_paused);
                let plays = core.get(id).into_iter().flat_map(|sound| &sound.plays);
                plays
                    .filter_map(|play| self.plays.get(&play.id)?.stream())
                    .for_each(|prepared| prepared.run(!tree_is_paused, 1.0));
            }
            core.contains(id)
        });
    }

    pub fn live_plays(&self) -> impl Iterator<Item = &PlayAudio> {
        self.live.iter().filter_map(|play| self.plays.get(play))
    }

    /// Whether a sound is making any noise now, for a sensor that polls.
    pub fn is_sounding(&self, sound: &Sound) -> bool {
        !sound.paused && sound.plays.iter().filter_map(|play| self.plays.get(&play.id)).any(|audio| !audio.is_idle())
    }

    /// Handles the plays that have ended, and adds the nodes that must emit `finished` to `finished`.
    pub fn after_tick(&mut self, core: &mut Sounds, finished: &mut Vec<InstanceId>) {
        let mut finish = |node: Gd<PropagatedSound3D>, play| {
            finished.extend(node.clone().bind_mut().finish(play).then(|| node.instance_id()));
        };
        self.refused
            .drain(..)
            .filter_map(|(id, play)| Some((node_of(id)?, play)))
            .for_each(|(node, play)| finish(node, play));
        for index in 0..core.events().len() {
            match core.events()[index] {
                (_, play, PlayEvent::Over) => {
                    self.plays.remove(&play);
                    self.live.remove(&play);
                }
                (id, play, PlayEvent::Finished) => match node_of(id) {
                    Some(node) => finish(node, play),
                    None => core.release(id),
                },
            }
        }
    }
}

/// A sound's node, if it has one of this class.
pub fn node_of<T: GodotClass>(id: SoundId) -> Option<Gd<T>> {
    alive(from_core_id(id.0).filter(|_| id.0 & NO_NODE == 0))
}
