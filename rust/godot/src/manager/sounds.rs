//! One world's point sounds: the audio of each play, and the sounds that have no node.

use std::collections::{BTreeMap, BTreeSet};

use godot::prelude::*;
use propagation_core::scene::{Extent, PlayId, Sound, SoundId};
use propagation_core::voices::{PlayEvent, Sounds};
use propagation_core::{Limited, Propagator};

use super::hearing::Noise;
use crate::convert::{alive, from_core_id};
use crate::input::Subject;
use crate::nodes::{Declaration, PropagatedSound3D, Started};
use crate::voices::PlayAudio;

/// No node's instance id has this bit.
const NO_NODE: u64 = 1 << 63;

/// A one-shot, or the tail of a node that has gone.
struct Stray {
    /// The scene that it must not outlive.
    scene: Option<InstanceId>,
    /// A tail is too short to need this, and its node may have run through pauses.
    pauses_with_tree: bool,
}

#[derive(Default)]
pub(super) struct PointSounds {
    pub plays: BTreeMap<PlayId, PlayAudio>,
    /// The plays whose end only their own player can tell.
    open_ended: BTreeSet<PlayId>,
    strays: BTreeMap<SoundId, Stray>,
    /// Starts and noises that the sensors have yet to hear.
    pub news: Vec<Noise>,
    /// Plays that there was no room for. They finish at once, so that a node which waits for that is not kept.
    refused: Vec<(SoundId, PlayId)>,
}

impl PointSounds {
    pub fn apply(&mut self, core: &mut Propagator, id: SoundId, declaration: Declaration, subject: &Subject) {
        let Declaration { sound, plays, bus, category, panning_strength } = declaration;
        if let Some(Err(full)) = plays.first().map(|_| core.admit(Limited::Sound(id))) {
            subject.warn_once("sounds", || format!("It is not played, since {full}. Stop those that are far away."));
            return self.refused.extend(plays.iter().map(|started| (id, started.play.id)));
        }
        for Started { play, track, is_news } in plays {
            track.run(!sound.paused, sound.pitch);
            if play.extent == Extent::Unknown {
                self.open_ended.insert(play.id);
            }
            if is_news && !sound.paused && !track.is_polyphonic() {
                self.news.push(Noise::of_sound(id, &sound));
            }
            let (bus, category) = (bus.clone(), category.clone());
            let reading = self.plays.get(&play.id).map_or(0, |before| before.reading + 1);
            self.plays.insert(
                play.id,
                PlayAudio { sound: id, play: play.id, track, bus, category, panning_strength, reading },
            );
        }
        self.strays.remove(&id);
        core.sounds.set(id, sound);
    }

    /// Plays a sound that has no node, as a part of `scene`.
    pub fn add_stray(&mut self, core: &mut Propagator, declaration: Declaration, scene: Option<InstanceId>) {
        let Some(id) = declaration.plays.first().map(|started| SoundId(NO_NODE | started.play.id.0)) else { return };
        self.apply(core, id, declaration, &Subject::Manager);
        self.strays.insert(id, Stray { scene, pauses_with_tree: true });
    }

    /// Lets go of a node that has left the world, which was a part of `scene`.
    pub fn forget(&mut self, core: &mut Sounds, id: SoundId, scene: Option<InstanceId>) {
        if let Some(mut node) = node_of(id) {
            node.bind_mut().suspend(|play| core.position(id, play));
        }
        if core.contains(id) {
            core.release(id);
            self.strays.insert(id, Stray { scene, pauses_with_tree: false });
        }
    }

    /// Tells the core what has happened outside it. Strays pause and end with their scene.
    pub fn before_tick(&mut self, core: &mut Sounds, tree_is_paused: bool, dt: f32) {
        for audio in self.open_ended.iter().filter_map(|play| self.plays.get(play)) {
            if audio.track.live_playback().is_none() {
                core.follow(audio.sound, audio.play, None, dt);
            }
            if let Some(sound) = core.get(audio.sound).filter(|sound| sound.plays.iter().any(|it| it.id == audio.play))
            {
                // Godot starts a player that is out of range at a pitch of 1, and a voice leaves its Doppler behind.
                audio.track.run(!sound.paused, sound.pitch);
            }
            core.set_idle(audio.sound, audio.play, audio.track.is_idle());
            if let Some(sound) = core.get(audio.sound).filter(|_| audio.track.take_new_part()) {
                self.news.push(Noise::of_sound(audio.sound, sound));
            }
        }
        self.strays.retain(|&id, &mut Stray { scene, pauses_with_tree }| {
            if scene.is_some() && !alive::<Node>(scene).is_some_and(|scene| scene.is_inside_tree()) {
                core.cut(id);
            } else if pauses_with_tree {
                core.set_paused(id, tree_is_paused);
                let plays = core.get(id).into_iter().flat_map(|sound| &sound.plays);
                plays
                    .filter_map(|play| self.plays.get(&play.id))
                    .for_each(|audio| audio.track.run(!tree_is_paused, 1.0));
            }
            core.contains(id)
        });
    }

    /// Whether a sensor could hear it now.
    pub fn is_sounding(&self, sound: &Sound) -> bool {
        !sound.paused
            && sound.plays.iter().filter_map(|play| self.plays.get(&play.id)).any(|audio| !audio.track.is_idle())
    }

    /// Acts on the core's events, and adds the nodes that must emit `finished`.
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
                    self.open_ended.remove(&play);
                }
                (id, play, PlayEvent::Finished) => match node_of(id) {
                    Some(node) => finish(node, play),
                    None => core.release(id),
                },
            }
        }
    }
}

pub(super) fn node_of(id: SoundId) -> Option<Gd<PropagatedSound3D>> {
    alive(from_core_id(id.0).filter(|_| id.0 & NO_NODE == 0))
}
