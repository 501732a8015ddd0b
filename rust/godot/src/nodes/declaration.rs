//! What a point sound declares, whether it is a `PropagatedSound3D`, one of Godot's players or a `play_at`.

use std::rc::Rc;

use godot::prelude::*;
use propagation_core::scene::{Play, Sound};

use crate::streams::PreparedStream;

#[derive(Clone)]
pub struct SoundDeclaration {
    pub sound: Sound,
    /// The plays whose streams the addon plays itself.
    pub plays: Vec<ActivePlay>,
    pub routing: SoundRouting,
}

/// What the output and the visualiser need to know of a sound, and the core does not.
#[derive(Clone)]
pub struct SoundRouting {
    pub bus: StringName,
    pub category: StringName,
    pub panning_strength: f32,
    /// On speakers, it is panned exactly as an `AudioStreamPlayer3D` is, even overhead.
    pub pans_as_godot: bool,
}

#[derive(Clone)]
pub struct ActivePlay {
    pub play: Play,
    pub prepared: Rc<PreparedStream>,
    /// The manager has not yet read it while unpaused, so sensors have not heard it start.
    pub is_new: bool,
}

impl ActivePlay {
    pub fn new(prepared: PreparedStream, from: f64) -> Self {
        Self { play: prepared.play(from), prepared: Rc::new(prepared), is_new: true }
    }
}
