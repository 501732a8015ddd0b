//! A whole voice, for a host that has no mixer of its own to lend.

use std::sync::Arc;

use crate::desk::Board;
use crate::low_pass::LowPass;
use crate::{Desk, Frame, LONGEST_BLOCK, SendControl, Sends, Speakers, Tap, ramp};

/// Pans a voice in stereo, sends it to a desk's reverbs, filters what is left and adds that to a mix.
pub struct Strip {
    control: SendControl,
    tap: Tap,
    filter: LowPass<2>,
    board: Arc<Board>,
    /// The gain of each ear at the end of the last block.
    ears: Option<Frame>,
}

impl Strip {
    /// A strip for one sound, from its start to its end.
    pub fn new(desk: &Desk) -> Self {
        let control = SendControl::new(desk);
        Self { tap: control.source().tap(0), control, filter: LowPass::EMPTY, board: desk.board.clone(), ears: None }
    }

    /// Mixes one block. It must come before the desk's returns.
    pub fn mix(
        &mut self,
        input: &mut [Frame],
        (speakers, cutoff, sends): (Speakers, f32, Sends),
        output: &mut [Frame],
    ) {
        let (ears, frames) = (speakers.0[0], input.len().min(LONGEST_BLOCK));
        let before = self.ears.replace(ears).unwrap_or(ears);
        let gains = ramp(before[0], ears[0], frames).zip(ramp(before[1], ears[1], frames));
        input.iter_mut().zip(gains).for_each(|(frame, (left, right))| *frame = [frame[0] * left, frame[1] * right]);
        let mut dry = [[0.0; 2]; LONGEST_BLOCK];
        self.control.set(sends);
        self.tap.process(&input[..frames], &mut dry);
        self.filter.tune(cutoff, self.board.rate());
        for (sum, &frame) in output.iter_mut().zip(&dry[..frames]) {
            let [left, right] = self.filter.process(frame);
            *sum = [sum[0] + left, sum[1] + right];
        }
    }
}
