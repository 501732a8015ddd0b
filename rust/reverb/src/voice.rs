//! A complete voice, for a host that cannot use buses of its own, such as the editor.

use std::sync::Arc;

use crate::block::{Frame, LONGEST_BLOCK, ramp};
use crate::low_pass::LowPass;
use crate::mixer::{Mixer, SharedState};
use crate::send::{SendControl, SendProcessor, Sends};
use crate::speakers::Speakers;

/// How a [`StereoVoice`] sounds in one block.
#[derive(Clone, Copy, Debug)]
pub struct StereoVoiceParams {
    /// The panning. Only the first pair is used.
    pub speakers: Speakers,
    /// The low-pass cutoff of the dry sound, in hertz.
    pub cutoff: f32,
    /// The dry gain and the sends.
    pub sends: Sends,
}

/// Pans a voice in stereo, sends it to a mixer's reverbs, and adds its filtered dry sound to a mix.
pub struct StereoVoice {
    control: SendControl,
    send: SendProcessor,
    filter: LowPass<2>,
    shared: Arc<SharedState>,
    /// The left and right gains at the end of the last block.
    pan_gains: Option<Frame>,
}

impl StereoVoice {
    /// Makes a voice for one sound, from its start to its end.
    pub fn new(mixer: &Mixer) -> Self {
        let control = SendControl::new(mixer);
        Self {
            send: control.factory().processor(0),
            control,
            filter: LowPass::EMPTY,
            shared: mixer.shared.clone(),
            pan_gains: None,
        }
    }

    /// Mixes one block. Call it before the mixer's returns are processed.
    pub fn mix(&mut self, input: &mut [Frame], params: StereoVoiceParams, output: &mut [Frame]) {
        let StereoVoiceParams { speakers, cutoff, sends } = params;
        let (pan_gains, frames) = (speakers.0[0], input.len().min(LONGEST_BLOCK));
        let before = self.pan_gains.replace(pan_gains).unwrap_or(pan_gains);
        let gains = ramp(before[0], pan_gains[0], frames).zip(ramp(before[1], pan_gains[1], frames));
        input.iter_mut().zip(gains).for_each(|(frame, (left, right))| *frame = [frame[0] * left, frame[1] * right]);
        let mut dry = [[0.0; 2]; LONGEST_BLOCK];
        self.control.set(sends);
        self.send.process(&input[..frames], &mut dry);
        self.filter.tune(cutoff, self.shared.rate());
        for (sum, &frame) in output.iter_mut().zip(&dry[..frames]) {
            let [left, right] = self.filter.process(frame);
            *sum = [sum[0] + left, sum[1] + right];
        }
    }
}
