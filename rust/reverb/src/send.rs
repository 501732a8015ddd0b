//! Splits a voice into its dry sound and its sends.

use std::sync::{Arc, Mutex};

use triple_buffer::{Input, Output, triple_buffer};

use crate::block::{Block, Frame, LONGEST_BLOCK, MOST_PAIRS, ramp, within};
use crate::low_pass::{LowPass, OPEN_HERTZ};
use crate::mixer::{MOST_SLOTS, Mixer, SharedState};

/// No send is louder, so that one bad sample cannot ring on in a reverb that others share.
const LOUDEST_SAMPLE: f32 = 1000.0;
const MOST_GAIN: f32 = 1e9;
/// The pair whose right speaker is the subwoofer, which gets a copy of everything.
const CENTER_PAIR: usize = 1;

/// What one voice keeps and sends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sends {
    /// The linear gain of what goes on.
    pub dry: f32,
    /// The linear gain into each slot of the desk. One that becomes 0 is cut off at once, as by a mute.
    pub wet: [f32; MOST_SLOTS],
    /// Where the treble of the sends ends, in hertz.
    pub cutoff: f32,
    /// A change marks a new sound, which takes its gains at once.
    pub generation: u64,
}

impl Default for Sends {
    fn default() -> Self {
        Self { dry: 1.0, wet: [0.0; MOST_SLOTS], cutoff: OPEN_HERTZ, generation: 0 }
    }
}

/// The main thread's side of one voice's taps.
pub struct SendControl {
    input: Input<Sends>,
    factory: SendFactory,
}

impl SendControl {
    /// It leaves the voice as it is until it is set.
    pub fn new(mixer: &Mixer) -> Self {
        let (input, output) = triple_buffer(&Sends::default());
        let control = Arc::new(Mutex::new(output));
        // Some systems allocate a lock when it is first taken.
        drop(control.try_lock());
        Self { input, factory: SendFactory { shared: mixer.shared.clone(), control } }
    }

    /// Takes effect over the next block.
    pub fn set(&mut self, sends: Sends) {
        self.input.write(sends);
    }

    /// What makes its taps.
    pub fn factory(&self) -> SendFactory {
        self.factory.clone()
    }
}

/// Makes the taps of one voice.
#[derive(Clone)]
pub struct SendFactory {
    shared: Arc<SharedState>,
    control: Arc<Mutex<Output<Sends>>>,
}

impl SendFactory {
    /// The tap for one pair of speakers.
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

/// The audio thread's side, for one pair of speakers.
pub struct SendProcessor {
    factory: SendFactory,
    pair: usize,
    last: Option<Sends>,
    filter: LowPass<2>,
    scratch: Box<Block>,
}

impl SendProcessor {
    /// Sends a block of the voice, and writes what is left of it.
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
        // While it is open, the filter follows only the end of each block, to be ready for when it is not.
        let (is_open, sent) = (cutoff >= OPEN_HERTZ, &mut self.scratch[..input.len()]);
        self.filter.tune(cutoff, self.factory.shared.rate());
        for frame in sent.iter_mut().skip(if is_open { input.len().saturating_sub(16) } else { 0 }) {
            let filtered = self.filter.process(*frame);
            *frame = if is_open { *frame } else { filtered };
        }
    }
}
