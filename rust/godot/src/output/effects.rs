//! The audio effect that runs the addon's code in Godot's mixer: at the head of each voice's bus, and for the reverbs.

use std::ffi::c_void;

use godot::classes::native::AudioFrame;
use godot::classes::{AudioEffect, AudioEffectInstance, AudioServer, IAudioEffect, IAudioEffectInstance};
use godot::meta::conv::RawPtr;
use godot::prelude::*;
use propagation_reverb::{Frame, ReturnProcessor, SendFactory, SendProcessor, SpeakerPair};

use super::low_pass::LowPass;

/// How many pairs of speakers each bus has.
pub(super) fn speaker_pairs() -> usize {
    AudioServer::singleton().get_bus_channels(0).max(1) as usize
}

/// What an effect does. A copy that came back with a saved bus layout does nothing, until it is replaced.
#[derive(Clone, Default)]
pub(super) enum Role {
    #[default]
    Nothing,
    /// Sets the cutoff of the filter that follows it. For a point sound, it also feeds the reverb sends.
    Voice {
        filter: LowPass,
        sends: Option<SendFactory>,
    },
    Return(ReturnProcessor),
}

/// Runs a voice's sends, or the reverbs' returns. The manager puts it on its own buses, and it has no other use.
#[derive(GodotClass)]
#[class(init, internal, base = AudioEffect)]
pub(super) struct PropagationReverbEffect {
    role: Role,
    /// The pair of speakers that the next instance is for, unless the number of pairs has changed by then.
    next_pair: Option<SpeakerPair>,
}

impl PropagationReverbEffect {
    pub fn of(role: Role) -> Gd<AudioEffect> {
        Gd::from_object(Self { role, next_pair: None }).upcast()
    }
}

#[godot_api]
impl IAudioEffect for PropagationReverbEffect {
    /// Godot makes one instance for each pair of speakers, in order, without saying which pair it is for. So they are
    /// counted.
    fn instantiate(&mut self) -> Option<Gd<AudioEffectInstance>> {
        let count = speaker_pairs();
        let index = self.next_pair.filter(|next| next.count == count).map_or(0, |next| next.index);
        self.next_pair = Some(SpeakerPair { index: (index + 1) % count, count });
        let processor = match &self.role {
            Role::Nothing => Processor::Nothing,
            Role::Voice { filter, sends } => Processor::Voice {
                filter: filter.clone(),
                sends: sends.as_ref().map(|it| Box::new(it.processor(index))),
            },
            Role::Return(returns) => Processor::Return { returns: returns.clone(), pair: SpeakerPair { index, count } },
        };
        Some(Gd::from_object(PropagationReverbEffectInstance { processor }).upcast())
    }
}

enum Processor {
    Nothing,
    Voice { filter: LowPass, sends: Option<Box<SendProcessor>> },
    Return { returns: ReturnProcessor, pair: SpeakerPair },
}

/// The part of a `PropagationReverbEffect` that runs on the audio thread.
#[derive(GodotClass)]
#[class(no_init, internal, base = AudioEffectInstance)]
struct PropagationReverbEffectInstance {
    processor: Processor,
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
            match &mut self.processor {
                Processor::Nothing => output.copy_from_slice(input),
                Processor::Voice { filter, sends } => {
                    filter.tune();
                    match sends {
                        Some(sends) => sends.process(input, output),
                        None => output.copy_from_slice(input),
                    }
                }
                Processor::Return { returns, pair } => returns.process(*pair, output),
            }
        }

        /// The reverbs keep running after Godot has put their bus to sleep, or an old tail would come back with the
        /// next sound.
        fn process_silence(&self) -> bool {
            matches!(self.processor, Processor::Return { .. })
        }
    }
}
