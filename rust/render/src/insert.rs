//! Places a sound that the host plays itself, such as a bed, on headphones.

use crate::block::{BLOCK, Frame, SILENT_STEREO, add_stereo, deinterleave, energy, interleave};
use crate::panner::{Device, Panner, Placement};
use crate::speakers::Pan;

#[derive(Default)]
pub(crate) struct Insert {
    pub placement: Placement,
    panner: Panner,
}

impl Insert {
    /// On headphones, replaces the front pair of a centred sound with its binaural form, and silences the others.
    pub fn process(&mut self, pair: usize, frames: &mut [Frame; BLOCK], device: &Device) {
        // One sample that is not finite would silence everything that the host mixes it with.
        if !frames.as_flattened().iter().all(|sample| sample.is_finite()) {
            frames.fill([0.0; 2]);
        }
        if device.binaural_share.is_zero() {
            self.panner = Panner::default();
            return;
        }
        let (input, mut output) = (deinterleave(frames), SILENT_STEREO);
        add_stereo(&mut output, &input, device.binaural_share.map(|share| 1.0 - share));
        if pair == 0 && energy(&input).is_finite() {
            let makeup = device.pan_law.centre_makeup(device.pairs);
            self.panner.advance(makeup, self.placement, Pan::dry, device);
            self.panner.add_to_headphones(&input, device, &mut output);
        }
        interleave(&output, frames);
    }
}
