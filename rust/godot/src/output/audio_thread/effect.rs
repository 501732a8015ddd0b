//! The audio effect at the head of each of the addon's buses.

#![expect(unsafe_code, reason = "Godot hands over its buffers as pointers")]

use std::ffi::c_void;
use std::sync::Arc;

use godot::classes::native::AudioFrame;
use godot::classes::{AudioEffect, AudioEffectInstance, AudioServer, IAudioEffect, IAudioEffectInstance};
use godot::meta::conv::RawPtr;
use godot::prelude::*;
use propagation_render::{Capture, Frame};

use super::low_pass::LowPass;
use super::shared::SharedRenderer;
use crate::autoload::running_manager;

/// What an effect does. A copy that came back with a saved bus layout does nothing, until it is replaced.
#[derive(Clone, Default)]
pub enum EffectRole {
    #[default]
    Nothing,
    /// Ends each of the renderer's blocks.
    Clock(SharedRenderer),
    /// Sets the cutoff of the filter that follows it, and on headphones places the bed with one of the renderer's
    /// inserts.
    Bed { filter: LowPass, renderer: SharedRenderer, insert: usize },
    /// Takes an adopted player's sound off the bus, for its voice.
    Capture(Arc<Capture>),
    /// Writes one of the renderer's destinations.
    Destination { renderer: SharedRenderer, index: usize },
}

/// One pair of speakers, since Godot mixes each pair of a bus separately.
#[derive(Clone, Copy)]
struct SpeakerPair {
    /// Which pair this is, from 0 for the front.
    index: usize,
    /// How many pairs the output has.
    count: usize,
}

/// Plays the addon's mix. The manager puts it on its own buses, and it has no other use.
// A bus layout that a game has saved holds this class by name, so the name must stay.
#[derive(GodotClass)]
#[class(init, internal, base = AudioEffect)]
pub struct PropagationReverbEffect {
    role: EffectRole,
    /// The pair of speakers that the next instance is for, unless the number of pairs has changed by then.
    next_pair: Option<SpeakerPair>,
}

impl PropagationReverbEffect {
    pub fn of(role: EffectRole) -> Gd<AudioEffect> {
        Gd::from_object(Self { role, next_pair: None }).upcast()
    }
}

#[godot_api]
impl IAudioEffect for PropagationReverbEffect {
    /// Godot makes one instance for each pair of speakers, in order, without saying which pair it is for. So they are
    /// counted.
    fn instantiate(&mut self) -> Option<Gd<AudioEffectInstance>> {
        let count = AudioServer::singleton().get_bus_channels(0).max(1) as usize;
        let index = self.next_pair.filter(|next| next.count == count).map_or(0, |next| next.index);
        self.next_pair = Some(SpeakerPair { index: (index + 1) % count, count });
        let (role, pair) = (self.role.clone(), SpeakerPair { index, count });
        Some(Gd::from_object(PropagationReverbEffectInstance { role, pair }).upcast())
    }
}

/// The part of a `PropagationReverbEffect` that runs on the audio thread.
#[derive(GodotClass)]
#[class(no_init, internal, base = AudioEffectInstance)]
struct PropagationReverbEffectInstance {
    role: EffectRole,
    pair: SpeakerPair,
}

impl Drop for PropagationReverbEffectInstance {
    /// Godot has no signal for a new bus layout, but loading one drops every effect. Until their buses are back,
    /// adopted players are on Master at full level.
    fn drop(&mut self) {
        if matches!(self.role, EffectRole::Clock(_)) && godot::init::is_main_thread() {
            running_manager().iter_mut().for_each(|manager| drop(manager.call_deferred("_repair_buses", &[])));
        }
    }
}

#[godot_api]
impl IAudioEffectInstance for PropagationReverbEffectInstance {
    unsafe fn process_rawptr(&mut self, input: RawPtr<*const c_void>, output: RawPtr<*mut AudioFrame>, frames: i32) {
        let (frames, SpeakerPair { index: pair, count: pairs }) = (frames.max(0) as usize, self.pair);
        // SAFETY: Godot passes two separate buffers of this many frames, each of two floats, for this call alone.
        let (input, output) = unsafe {
            (
                std::slice::from_raw_parts(input.ptr().cast::<Frame>(), frames),
                std::slice::from_raw_parts_mut(output.ptr().cast::<Frame>(), frames),
            )
        };
        output.copy_from_slice(input);
        match &self.role {
            EffectRole::Clock(renderer) if pair == 0 => renderer.with(output, |renderer, _| renderer.end_block()),
            EffectRole::Nothing | EffectRole::Clock(_) => {}
            EffectRole::Bed { filter, renderer, insert } => {
                filter.tune();
                renderer.with(output, |renderer, block| renderer.process_insert(*insert, pair, pairs, block));
            }
            EffectRole::Capture(capture) => {
                if pair == 0 {
                    capture.write(input, pairs);
                }
                output.fill([0.0; 2]);
            }
            EffectRole::Destination { renderer, index } => {
                renderer.with(output, |renderer, block| renderer.read(*index, pair, pairs, block));
            }
        }
    }

    /// Nothing plays into the clock's bus, so Godot keeps it asleep.
    fn process_silence(&self) -> bool {
        matches!(self.role, EffectRole::Clock(_))
    }
}
