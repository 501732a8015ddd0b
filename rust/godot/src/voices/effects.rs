//! The audio effect that runs the addon's code in Godot's mixer: at the head of each voice's bus, and for the reverbs.

use std::ffi::c_void;

use godot::classes::native::AudioFrame;
use godot::classes::{AudioEffect, AudioEffectInstance, AudioServer, IAudioEffect, IAudioEffectInstance};
use godot::meta::conv::RawPtr;
use godot::prelude::*;
use propagation_reverb::{Frame, Returns, Tap, TapSource};

use super::low_pass::LowPass;

/// The pairs of speakers that each bus has.
pub(super) fn speaker_pairs() -> usize {
    AudioServer::singleton().get_bus_channels(0).max(1) as usize
}

/// What an effect does. A copy that came back with a saved bus layout does nothing, until it is replaced.
#[derive(Clone, Default)]
pub(super) enum Role {
    #[default]
    Nothing,
    /// Tunes the filter that follows it. For a point sound, it also sends to the reverbs.
    Voice(LowPass, Option<TapSource>),
    Return(Returns),
}

/// Prepares a voice, or returns the reverbs. The manager puts it on buses of its own, and it is of no other use.
#[derive(GodotClass)]
#[class(init, internal, base = AudioEffect)]
pub(super) struct PropagationReverbEffect {
    role: Role,
    /// The next instance's pair of speakers, and how many pairs there were at the last.
    next: (usize, usize),
}

impl PropagationReverbEffect {
    pub fn of(role: Role) -> Gd<AudioEffect> {
        Gd::from_object(Self { role, next: (0, 0) }).upcast()
    }
}

#[godot_api]
impl IAudioEffect for PropagationReverbEffect {
    /// Godot makes one for each pair of speakers in turn, and does not say which.
    fn instantiate(&mut self) -> Option<Gd<AudioEffectInstance>> {
        let pairs = speaker_pairs();
        let pair = if self.next.1 == pairs { self.next.0 } else { 0 };
        self.next = ((pair + 1) % pairs, pairs);
        let work = match &self.role {
            Role::Nothing => Work::Nothing,
            Role::Voice(filter, source) => {
                Work::Voice(filter.clone(), source.as_ref().map(|it| Box::new(it.tap(pair))))
            }
            Role::Return(returns) => Work::Return(returns.clone(), (pair, pairs)),
        };
        Some(Gd::from_object(PropagationReverbEffectInstance { work }).upcast())
    }
}

enum Work {
    Nothing,
    Voice(LowPass, Option<Box<Tap>>),
    Return(Returns, (usize, usize)),
}

/// The part of a `PropagationReverbEffect` that runs on the audio thread.
#[derive(GodotClass)]
#[class(no_init, internal, base = AudioEffectInstance)]
struct PropagationReverbEffectInstance {
    work: Work,
}

#[expect(unsafe_code, reason = "Godot hands over its buffers as pointers")]
mod process {
    use super::*;

    #[godot_api]
    impl IAudioEffectInstance for PropagationReverbEffectInstance {
        unsafe fn process_rawptr(
            &mut self,
            input: RawPtr<*const c_void>,
            output: RawPtr<*mut AudioFrame>,
            frames: i32,
        ) {
            let frames = frames.max(0) as usize;
            // SAFETY: Godot passes two separate buffers of this many frames, each of two floats, for this call alone.
            let (input, output) = unsafe {
                (
                    std::slice::from_raw_parts(input.ptr().cast::<Frame>(), frames),
                    std::slice::from_raw_parts_mut(output.ptr().cast::<Frame>(), frames),
                )
            };
            match &mut self.work {
                Work::Nothing => output.copy_from_slice(input),
                Work::Voice(filter, tap) => {
                    filter.tune();
                    match tap {
                        Some(tap) => tap.process(input, output),
                        None => output.copy_from_slice(input),
                    }
                }
                Work::Return(returns, pair) => returns.process(*pair, output),
            }
        }

        /// A tail must run out even after Godot has put its bus to sleep, or it would come back with the next sound.
        fn process_silence(&self) -> bool {
            matches!(self.work, Work::Return(..))
        }
    }
}
