//! Splits a voice into its dry sound and its sends.

use std::sync::{Arc, Mutex};

use triple_buffer::{Input, Output, triple_buffer};

use crate::block::{Block, Frame, LONGEST_BLOCK, MOST_PAIRS, ramp, within};
use crate::low_pass::{LowPass, OPEN_HERTZ};
use crate::mixer::{MOST_SLOTS, Mixer, SharedState};

/// A louder sample is dropped from the sends, so that one bad sample cannot ring on in a reverb that other voices
/// share.
const LOUDEST_SAMPLE: f32 = 1000.0;
const MOST_GAIN: f32 = 1e9;
/// The pair whose right channel is the subwoofer. That holds a copy of everything, so it is not sent.
const CENTER_PAIR: usize = 1;

/// One voice's dry gain and sends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sends {
    /// The linear gain of the dry sound.
    pub dry: f32,
    /// The linear gain into each slot of the mixer. A gain of 0 takes effect at once, like a mute.
    pub wet: [f32; MOST_SLOTS],
    /// The low-pass cutoff of the sends, in hertz.
    pub cutoff: f32,
    /// Change this for a new sound, so that its gains apply at once and are not ramped from the last sound's.
    pub generation: u64,
}

impl Default for Sends {
    fn default() -> Self {
        Self { dry: 1.0, wet: [0.0; MOST_SLOTS], cutoff: OPEN_HERTZ, generation: 0 }
    }
}

/// The main thread's handle to one voice's sends.
pub struct SendControl {
    input: Input<Sends>,
    factory: SendFactory,
}

impl SendControl {
    /// The voice passes through unchanged until [`Self::set`] is called.
    pub fn new(mixer: &Mixer) -> Self {
        let (input, output) = triple_buffer(&Sends::default());
        let control = Arc::new(Mutex::new(output));
        // The lock is taken once here, since some systems allocate on first use and the audio thread must not.
        drop(control.try_lock());
        Self { input, factory: SendFactory { shared: mixer.shared.clone(), control } }
    }

    /// Takes effect over the next block.
    pub fn set(&mut self, sends: Sends) {
        self.input.write(sends);
    }

    /// The factory for this voice's processors.
    pub fn factory(&self) -> SendFactory {
        self.factory.clone()
    }
}

/// Makes the [`SendProcessor`]s of one voice, whenever the host needs them.
#[derive(Clone)]
pub struct SendFactory {
    shared: Arc<SharedState>,
    control: Arc<Mutex<Output<Sends>>>,
}

impl SendFactory {
    /// A processor for the pair of speakers with this index.
    pub fn processor(&self, pair: usize) -> SendProcessor {
        let scratch = Box::new([[0.0; 2]; LONGEST_BLOCK]);
        SendProcessor {
            factory: self.clone(),
            pair: pair.min(MOST_PAIRS - 1),
            last: None,
            filter: LowPass::EMPTY,
            scratch,
        }
    }
}

/// Runs one voice's sends on the audio thread, for one pair of speakers.
pub struct SendProcessor {
    factory: SendFactory,
    pair: usize,
    last: Option<Sends>,
    filter: LowPass<2>,
    scratch: Box<Block>,
}

impl SendProcessor {
    /// Adds a block of the voice to the reverbs' inputs, and writes its dry sound to `output`.
    pub fn process(&mut self, input: &[Frame], output: &mut [Frame]) {
        let now =
            self.factory.control.try_lock().map(|mut control| *control.read()).ok().or(self.last).unwrap_or_default();
        let before = self.last.replace(now).filter(|before| before.generation == now.generation).unwrap_or(now);
        let dry = ramp(within(before.dry, 0.0, MOST_GAIN), within(now.dry, 0.0, MOST_GAIN), input.len());
        for ((output, input), gain) in output.iter_mut().zip(input).zip(dry) {
            *output = input.map(|sample| sample * gain);
        }
        let input = &input[..input.len().min(LONGEST_BLOCK)];
        let mut slots = (0..MOST_SLOTS).filter(|&slot| now.wet[slot] > 0.0).peekable();
        if slots.peek().is_none() {
            self.filter = LowPass::EMPTY;
            return;
        }
        self.prepare(input, now.cutoff, LOUDEST_SAMPLE / now.wet.into_iter().fold(1.0, f32::max));
        for (index, mut slot) in slots.filter_map(|index| Some((index, self.factory.shared.try_lock_slot(index)?))) {
            let [from, to] = [before.wet[index], now.wet[index]].map(|gain| within(gain, 0.0, MOST_GAIN));
            let sums = slot.input(self.pair).iter_mut().zip(self.scratch.iter());
            for ((sum, sent), gain) in sums.zip(ramp(from, to, input.len())) {
                *sum = [sum[0] + sent[0] * gain, sum[1] + sent[1] * gain];
            }
        }
    }

    fn prepare(&mut self, input: &[Frame], cutoff: f32, loudest: f32) {
        let right_gain = if self.pair == CENTER_PAIR { 0.0 } else { 1.0 };
        let safe = |sample: f32| if sample.abs() <= loudest { sample } else { 0.0 };
        for (sent, &[left, right]) in self.scratch.iter_mut().zip(input) {
            *sent = [safe(left), safe(right) * right_gain];
        }
        // An open filter is bypassed. It still processes the end of each block, so that it does not click when it
        // closes.
        let (is_open, sent) = (cutoff >= OPEN_HERTZ, &mut self.scratch[..input.len()]);
        self.filter.tune(cutoff, self.factory.shared.rate());
        for frame in sent.iter_mut().skip(if is_open { input.len().saturating_sub(16) } else { 0 }) {
            let filtered = self.filter.process(*frame);
            *frame = if is_open { *frame } else { filtered };
        }
    }
}
