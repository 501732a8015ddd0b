//! One reverb with its input, its filter and its return.

use std::f32::consts::FRAC_1_SQRT_2;

use super::delay::CHUNK;
use super::network::{Character, LINES, Reverb};
use crate::block::{BLOCK, MOST_CHANNELS, MOST_PAIRS, Ramp, SILENT_STEREO, Stereo, add, energy, usable_gain, within};
use crate::low_pass::{LowPass, OPEN_HERTZ};
use crate::panner::{Channels, Device, Panner, Placement};
use crate::speakers::Pan;

/// A block counts as silent below this energy, which is that of an amplitude of 1e-6.
const SILENT_ENERGY: f32 = 1e-12 * BLOCK as f32;
/// A tail counts as lasting if it will be above this energy after this many seconds. The energy is that of -110 dB in
/// both channels, and the time is that for which Godot goes on mixing a quiet bus.
const LASTING_ENERGY: f32 = 2e-11 * BLOCK as f32;
const LASTING_SECONDS: f32 = 2.0;
/// A reverb gives a pair of outputs to feed another with, and then one for each pair of speakers. They are filtered two
/// pairs at a time, so there is one to spare.
const OUTPUT_PAIRS: usize = MOST_PAIRS + 2;

/// A send into a reverb, from a voice or from another reverb.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReverbSend {
    /// The slot that receives it.
    pub slot: usize,
    /// The linear gain.
    pub gain: f32,
}

/// The parameters of one reverb and its return.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Return {
    /// The reverb's decay and texture.
    pub character: Character,
    /// The destination that it is mixed into.
    pub destination: usize,
    /// The linear gain of the return.
    pub gain: f32,
    /// Where it is heard from. As a point, every speaker plays the same, and all round they are uncorrelated.
    pub placement: Placement,
    /// The low-pass cutoff of the return, in hertz.
    pub cutoff: f32,
    /// A send to another reverb, as when a room rings through a doorway into the listener's. It is taken after the
    /// filter. The other reverb must not feed a third.
    pub feed: Option<ReverbSend>,
    /// Change this to reuse the slot: the old tail fades out over one block, and the reverb is emptied.
    pub generation: u64,
}

impl Default for Return {
    fn default() -> Self {
        let (character, placement) = Default::default();
        Self { character, destination: 0, gain: 0.0, placement, cutoff: OPEN_HERTZ, feed: None, generation: 0 }
    }
}

/// What a slot has while it is awake.
struct Ringing {
    /// The parameters as of the end of the last block.
    last: Return,
    filters: [LowPass; OUTPUT_PAIRS / 2],
    panner: Panner,
    /// The energy of the last block of the tail, before its filter and its gain.
    energy: f32,
    silent_frames: usize,
}

pub(crate) struct ReverbSlot {
    pub wanted: Return,
    /// The sum of the sends since the last block, if there were any.
    input: Option<Stereo>,
    reverb: Reverb,
    /// `None` while it sleeps.
    ringing: Option<Ringing>,
}

impl ReverbSlot {
    pub fn new(rate: f32) -> Self {
        Self { wanted: Return::default(), input: None, reverb: Reverb::new(rate), ringing: None }
    }

    /// Adds a block to its input, with a gain for each side.
    pub fn receive(&mut self, block: &Stereo, gains: [Ramp; 2]) {
        for side in (0..2).filter(|&side| !gains[side].is_zero()) {
            add(&mut self.input.get_or_insert(SILENT_STEREO)[side], &block[side], gains[side]);
        }
    }

    pub fn is_lasting(&self) -> bool {
        let [bass, treble] = self.wanted.character.decay;
        let left = || 1e-6f32.powf(LASTING_SECONDS / bass.max(treble));
        self.ringing.as_ref().is_some_and(|ringing| ringing.energy * left() > LASTING_ENERGY)
    }

    /// Fades out the old tail if the slot has been reused, into the destination that `output` gives for its number.
    pub fn end_old_tail<'a>(&mut self, device: &Device, output: impl FnOnce(usize) -> &'a mut Channels) {
        if let Some(mut old) = self.ringing.take_if(|ringing| ringing.last.generation != self.wanted.generation) {
            let faded = Return { gain: 0.0, ..old.last };
            old.render(&mut self.reverb, &SILENT_STEREO, faded, device, output(faded.destination));
        }
    }

    /// Adds a block of the return to its destination, unless it is asleep. Returns what it feeds to another slot.
    pub fn run<'a>(&mut self, device: &Device, output: impl FnOnce(usize) -> &'a mut Channels) -> Option<Fed> {
        let (now, input) = (self.wanted, self.input.as_ref().filter(|input| energy(input) > SILENT_ENERGY));
        if self.ringing.is_none() && input.is_some() {
            self.reverb.reset(now.character);
            let (filters, panner) = Default::default();
            self.ringing = Some(Ringing { last: now, filters, panner, energy: 0.0, silent_frames: 0 });
        }
        let fed = self.ringing.as_mut().and_then(|ringing| {
            self.reverb.set(now.character);
            // A feed fades out of one reverb before it fades into another.
            let old = ringing.last.feed.filter(|old| usable_gain(old.gain) > 0.0);
            let leaves = old.filter(|old| now.feed.is_none_or(|new| new.slot != old.slot));
            let feed = leaves.map(|old| ReverbSend { gain: 0.0, ..old }).or(now.feed);
            let (now, output) = (Return { feed, ..now }, output(now.destination));
            let block = ringing.render(&mut self.reverb, input.unwrap_or(&SILENT_STEREO), now, device, output);
            ringing.silent_frames *= usize::from(input.is_none());
            // Each output has the power of a whole pair.
            let gain = Ramp { from: old.map_or(0.0, |old| old.gain), to: feed?.gain }
                .map(|it| usable_gain(it) * FRAC_1_SQRT_2);
            Some(Fed { slot: feed?.slot, block, gain })
        });
        self.input = None;
        self.ringing.take_if(|ringing| ringing.silent_frames > self.reverb.longest_silence());
        fed
    }
}

/// A block that one reverb feeds to another.
pub(crate) struct Fed {
    pub slot: usize,
    pub block: Stereo,
    pub gain: Ramp,
}

impl Ringing {
    /// Renders one block while ramping the parameters to `now`. Returns the pair of outputs that is for a feed.
    fn render(
        &mut self,
        reverb: &mut Reverb,
        input: &Stereo,
        now: Return,
        device: &Device,
        output: &mut Channels,
    ) -> Stereo {
        let before = std::mem::replace(&mut self.last, now);
        let mut pairs = [SILENT_STEREO; OUTPUT_PAIRS];
        let used = &mut pairs[..(1 + device.pairs).next_multiple_of(2)];
        reverb.fetch_ahead(BLOCK);
        let mut lines = [[0.0; CHUNK]; LINES];
        for chunk in 0..BLOCK / CHUNK {
            reverb.process(input.each_ref().map(|channel| &channel.as_chunks().0[chunk]), &mut lines);
            let for_feed_then_speakers = lines[MOST_CHANNELS..][..2].iter().chain(&lines[..MOST_CHANNELS]);
            for (channel, line) in used.as_flattened_mut().iter_mut().zip(for_feed_then_speakers) {
                channel.as_chunks_mut().0[chunk] = *line;
            }
        }
        self.energy = energy(&used[1]);
        self.silent_frames = if self.energy > SILENT_ENERGY { 0 } else { self.silent_frames + BLOCK };
        for (two, filter) in used.as_chunks_mut::<2>().0.iter_mut().zip(&mut self.filters) {
            *two = filter.process(two.each_ref(), [now.cutoff; 2], device.rate);
        }

        self.panner.advance(now.gain, now.placement, Pan::tail, device);
        self.panner.add_to_headphones(&pairs[1], device, &mut output[0]);
        // Each speaker plays its own output and the first one's, in shares that set how alike they are.
        let focus = |placement: Placement| within(placement.focus.length(), 0.0, 1.0);
        let focus = Ramp { from: focus(before.placement), to: focus(now.placement) };
        let (own, shared) = (focus.map(|focus| (1.0 - focus).sqrt()), focus.map(f32::sqrt));
        let tails = pairs[1..].as_flattened();
        for (channel, (output, &gain)) in output.as_flattened_mut().iter_mut().zip(&self.panner.speakers).enumerate() {
            if channel == 0 {
                add(output, &tails[0], gain);
            } else {
                add(output, &tails[channel], gain.times(own));
                add(output, &tails[0], gain.times(shared));
            }
        }
        pairs[0]
    }
}
