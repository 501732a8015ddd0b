//! One slot of the mixer: a reverb with its input, its filter and its return.

use std::array::from_fn;

use crate::block::{Block, Frame, LONGEST_BLOCK, MOST_PAIRS, ramp, within};
use crate::delay::CHUNK;
use crate::low_pass::{LowPass, OPEN_HERTZ};
use crate::reverb::{Character, Reverb};
use crate::speakers::Speakers;

/// A slot goes idle once its tail is below this amplitude.
const SILENCE: f32 = 1e-6;
const MOST_GAIN: f32 = 1000.0;
/// There is one output for each speaker, and then a pair that feeds another reverb.
const OUTPUTS: usize = 2 * MOST_PAIRS + 2;

/// A send from one reverb into another, as when a room rings through a doorway into the listener's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feed {
    /// The slot that receives it. That slot must not feed another.
    pub slot: usize,
    /// The linear gain.
    pub gain: f32,
}

/// The parameters of one reverb and its return.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Return {
    /// The reverb's decay and texture.
    pub character: Character,
    /// The linear gain of the return.
    pub gain: f32,
    /// The panning of the return.
    pub speakers: Speakers,
    /// From 0 (every speaker plays the same, as for a point) to 1 (they are uncorrelated, as for a sound all round).
    pub width: f32,
    /// The low-pass cutoff of the return, in hertz.
    pub cutoff: f32,
    /// A send to another reverb, taken after the filter.
    pub feed: Option<Feed>,
    /// Change this to reuse the slot: the old tail fades out over one block, and the reverb is emptied.
    pub generation: u64,
}

impl Default for Return {
    fn default() -> Self {
        let (character, speakers) = Default::default();
        Self { character, gain: 0.0, speakers, width: 1.0, cutoff: OPEN_HERTZ, feed: None, generation: 0 }
    }
}

impl Return {
    fn gains(&self) -> [f32; OUTPUTS] {
        // Each output has the power of a whole pair.
        let feed = self.feed.map_or(0.0, |feed| feed.gain * std::f32::consts::FRAC_1_SQRT_2);
        let gain = |output: usize| self.speakers.0.as_flattened().get(output).map_or(feed, |gain| gain * self.gain);
        from_fn(|output| within(gain(output), 0.0, MOST_GAIN))
    }
}

pub(crate) struct Slot {
    pub control: triple_buffer::Output<Return>,
    /// The sum of the sends since the last block, for each pair of speakers.
    inputs: Box<[Block; MOST_PAIRS]>,
    pairs_sent: usize,
    /// Makes up for one voice's pairs adding in phase when they are downmixed.
    downmix_gain: Option<f32>,
    reverb: Reverb,
    filter: LowPass<OUTPUTS>,
    /// The parameters as of the end of the last block.
    last: Return,
    /// For how many frames the slot has been silent. `None` while it is idle.
    silent_frames: Option<usize>,
}

impl Slot {
    pub fn new(rate: f32, control: triple_buffer::Output<Return>) -> Self {
        Self {
            control,
            inputs: Box::new([[[0.0; 2]; LONGEST_BLOCK]; MOST_PAIRS]),
            pairs_sent: 0,
            downmix_gain: None,
            reverb: Reverb::new(rate),
            filter: LowPass::EMPTY,
            last: Return::default(),
            silent_frames: None,
        }
    }

    /// Swaps in a reverb made for another mix rate. The slot is then idle until something is sent to it.
    pub fn swap_reverb(&mut self, reverb: &mut Reverb) {
        std::mem::swap(&mut self.reverb, reverb);
        self.silent_frames = None;
    }

    /// The buffer that sends from one pair of speakers add to.
    pub fn input(&mut self, pair: usize) -> &mut Block {
        self.pairs_sent = self.pairs_sent.max(pair + 1);
        &mut self.inputs[pair]
    }

    /// Adds a block of the return to `mix`, and writes the feed to `fed`. Returns the slot that the feed is for, if
    /// any.
    pub fn run(&mut self, mix: &mut [Block], fed: &mut [Frame]) -> Option<usize> {
        let (now, frames) = (*self.control.read(), fed.len());
        let is_fed = self.downmix(frames);
        if self.silent_frames.take_if(|_| now.generation != self.last.generation).is_some() {
            self.render(Return { gain: 0.0, feed: None, ..self.last }, false, mix, fed);
        }
        if self.silent_frames.is_none() {
            is_fed.then_some(())?;
            (self.filter, self.last) = (LowPass::EMPTY, now);
            self.reverb.reset(now.character);
        }
        self.reverb.set(now.character);
        // A feed fades out of one reverb before it fades into another.
        let feed = match (self.last.feed, now.feed) {
            (Some(old), new) if old.gain > 0.0 && new.is_none_or(|new| new.slot != old.slot) => {
                Some(Feed { gain: 0.0, ..old })
            }
            (_, new) => new,
        };
        let peak = self.render(Return { feed, ..now }, is_fed, mix, fed);
        self.inputs[0][..frames].fill([0.0; 2]);
        let silent_frames = if is_fed || peak > SILENCE { 0 } else { self.silent_frames.unwrap_or(0) + frames };
        self.silent_frames = Some(silent_frames).filter(|&frames| frames <= self.reverb.longest_silence());
        feed.map(|feed| feed.slot)
    }

    /// Renders one block while ramping the parameters to `now`. Returns the peak of the tail.
    fn render(&mut self, now: Return, is_fed: bool, mix: &mut [Block], fed: &mut [Frame]) -> f32 {
        let (before, frames) = (std::mem::replace(&mut self.last, now), fed.len());
        let (mut gains, goals, mut peak) = (before.gains(), now.gains(), 0f32);
        let steps: [f32; OUTPUTS] = from_fn(|output| (goals[output] - gains[output]) / frames as f32);
        let mut widths = ramp(within(before.width, 0.0, 1.0), within(now.width, 0.0, 1.0), frames);
        for start in (0..frames).step_by(CHUNK) {
            let end = frames.min(start + CHUNK);
            let input = if is_fed { &self.inputs[0][start..end] } else { &[[0.0; 2]; CHUNK][..end - start] };
            let outputs = self.reverb.process(input);
            self.filter
                .tune(before.cutoff * (now.cutoff / before.cutoff).powf(end as f32 / frames as f32), self.reverb.rate);
            for frame in start..end {
                peak = peak.max(outputs[0][frame - start].abs());
                let (own, first) = (widths.next().unwrap_or(1.0), outputs[0][frame - start]);
                let shared = (1.0 - own * own).max(0.0).sqrt() * first;
                let filtered = self.filter.process(from_fn(|output| match outputs[output][frame - start] {
                    sample if (1..2 * MOST_PAIRS).contains(&output) => own * sample + shared,
                    sample => sample,
                }));
                gains = from_fn(|output| gains[output] + steps[output]);
                let output: [f32; OUTPUTS] = from_fn(|index| filtered[index] * gains[index]);
                for (pair, block) in mix.iter_mut().enumerate() {
                    block[frame] = [block[frame][0] + output[2 * pair], block[frame][1] + output[2 * pair + 1]];
                }
                fed[frame] = [output[OUTPUTS - 2], output[OUTPUTS - 1]];
            }
        }
        peak
    }

    /// Downmixes every pair's input into the first, keeping their total power. Returns whether there is any signal.
    fn downmix(&mut self, frames: usize) -> bool {
        let power = |block: &Block| block[..frames].as_flattened().iter().map(|sample| sample * sample).sum::<f32>();
        let pairs = std::mem::take(&mut self.pairs_sent);
        let apart: f32 = self.inputs[..pairs].iter().map(power).sum();
        let is_fed = apart > SILENCE * SILENCE * frames as f32 && apart.is_finite();
        self.downmix_gain = self.downmix_gain.filter(|_| is_fed);
        let [first, others @ ..] = &mut *self.inputs;
        if is_fed && pairs > 1 {
            for other in &others[..pairs - 1] {
                first
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(other[..frames].as_flattened())
                    .for_each(|(sum, more)| *sum += more);
            }
            let goal = within((apart / power(first)).sqrt(), 0.5, 1.0);
            let gains = ramp(self.downmix_gain.replace(goal).unwrap_or(goal), goal, frames);
            first.iter_mut().zip(gains).for_each(|(frame, gain)| *frame = frame.map(|sample| sample * gain));
        }
        self.inputs[..pairs].iter_mut().skip(usize::from(is_fed)).for_each(|block| block[..frames].fill([0.0; 2]));
        is_fed
    }
}
