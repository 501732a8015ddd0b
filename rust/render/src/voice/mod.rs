//! One playing stream, from its input to its arrivals and its sends.

mod envelope;
mod reflections;
mod settings;
mod source;

use std::sync::Arc;

use arrayvec::ArrayVec;

use crate::block::{Ramp, SILENT_STEREO, Stereo, energy, usable_gain};
use crate::delay_line::DelayLine;
use crate::input::{Input, VoiceStatus, raise};
use crate::low_pass::{LowPass, OPEN_HERTZ};
use crate::panner::{Channels, Device, Panner};
use crate::reverb::{ReverbSend, ReverbSlot};
use crate::speakers::Pan;
use crate::virtual_speakers::VirtualSpeakers;
use envelope::{Envelope, Step};
use reflections::Reflections;
pub use settings::{Arrival, Hearer, MOST_ARRIVALS, MOST_REFLECTIONS, MOST_SENDS, Reflection, VoiceMix, VoiceSettings};
use source::Source;

/// A block that would put more energy than this into a reverb is not sent, so that one absurd sample cannot ring on
/// there. It is that of a whole block at 43 dB above full scale.
const MOST_SENT_ENERGY: f32 = 2e7;

/// An arrival that is sounding.
struct Sounding {
    arrival: Arrival,
    /// Its delay in frames.
    tap: usize,
    panner: Panner,
}

pub(crate) struct Voice {
    pub settings: VoiceSettings,
    source: Source,
    envelope: Envelope,
    arrivals: [Option<Sounding>; MOST_ARRIVALS],
    /// The first filter has the first arrival and the sends, and the second has the other arrivals.
    filters: [LowPass; 2],
    /// The sends at the end of the last block. `None` if the voice was not heard in it.
    sent: Option<ArrayVec<ReverbSend, MOST_SENDS>>,
    reflections: Reflections,
}

impl Voice {
    pub fn new(input: Box<dyn Input>, status: Arc<VoiceStatus>) -> Self {
        let (settings, arrivals, filters, sent, reflections) = Default::default();
        Self {
            settings,
            source: Source::new(input, status),
            envelope: Envelope::NEW,
            arrivals,
            filters,
            sent,
            reflections,
        }
    }

    pub fn start_in(&mut self, frames: usize) {
        self.envelope.starts_in = frames;
    }

    pub fn stop_in(&mut self, frames: usize) {
        self.envelope.stop_in(frames);
    }

    pub fn swap_line(&mut self, line: &mut Option<DelayLine>) {
        self.source.swap_line(line);
    }

    pub fn swap_reflection_line(&mut self, line: &mut Option<DelayLine>) {
        self.reflections.swap_line(line);
    }

    /// Ends a voice whose block has panicked.
    pub fn fail(&mut self) {
        let status = &self.source.status;
        [&status.has_failed, &status.has_ended, &status.has_played_out].into_iter().for_each(raise);
        (self.arrivals, self.filters, self.source.silent_frames) = (Default::default(), Default::default(), usize::MAX);
        self.reflections.reset();
    }

    /// Adds one block to the reverbs, and to the destination that `output` gives for its number.
    pub fn render<'a>(
        &mut self,
        device: &Device,
        reverbs: &mut [Option<Box<ReverbSlot>>],
        output: impl FnOnce(usize) -> (&'a mut Channels, &'a mut VirtualSpeakers),
    ) {
        let (is_first, blocks) = (self.sent.is_none(), self.read_arrivals(device.rate));
        if blocks.is_none() && !self.reflections.are_on_their_way() {
            if self.envelope.has_ended() {
                raise(&self.source.status.has_stopped);
            }
            return;
        }
        let ([first, second, third], mix) = (blocks.unwrap_or([None; MOST_ARRIVALS]), &self.settings.mix);
        let (output, virtual_speakers) = output(self.settings.destination);
        self.reflections.feed(first.as_ref(), mix.arrivals[0].is_some(), self.source.silent_before > 0, device.rate);
        self.reflections.advance(&mix.reflections, &mix.hearer, is_first, device);
        self.reflections.render(output, virtual_speakers);

        let cutoff = |index: usize| self.arrivals[index].as_ref().map_or(OPEN_HERTZ, |it| it.arrival.cutoff);
        let (first_cutoffs, other_cutoffs) = ([cutoff(0), self.settings.mix.send_cutoff], [cutoff(1), cutoff(2)]);

        if let Some(first) = &first {
            let [dry, wet] = &self.filters[0].process([first; 2], first_cutoffs, device.rate);
            self.pan(0, dry, device, output);
            self.send(wet, reverbs);
        }
        if second.is_some() || third.is_some() {
            let inputs = [&second, &third].map(|block| block.as_ref().unwrap_or(&SILENT_STEREO));
            for (index, dry) in self.filters[1].process(inputs, other_cutoffs, device.rate).iter().enumerate() {
                self.pan(1 + index, dry, device, output);
            }
        } else {
            self.filters[1] = LowPass::default();
        }
    }

    /// Pulls the input, and returns the block of each arrival. `None` if nothing is heard in this block.
    fn read_arrivals(&mut self, rate: f32) -> Option<[Option<Stereo>; MOST_ARRIVALS]> {
        let VoiceSettings { pitch, paused, delay, mix, .. } = &self.settings;
        let (from, fade) = match self.envelope.next_block(*paused) {
            Step::Play { from, fade } => (from, fade),
            Step::Wait => return None,
        };
        if self.source.status.has_played_out() {
            return None;
        }
        self.source.pull(from, *pitch, mix.shelf, rate);

        let mut blocks = [None; MOST_ARRIVALS];
        for ((sounding, wanted), block) in self.arrivals.iter_mut().zip(mix.arrivals).zip(&mut blocks) {
            let Some(arrival) = wanted.or(sounding.as_ref().map(|it| Arrival { gain: 0.0, ..it.arrival })) else {
                continue;
            };
            let goal = ((delay + arrival.delay) * rate) as usize;
            let sounding = sounding.get_or_insert_with(|| Sounding { arrival, tap: goal, panner: Panner::default() });
            sounding.arrival = arrival;
            let block = block.insert(self.source.read(&mut sounding.tap, goal, rate));
            if let Some(fade) = fade {
                block.iter_mut().flat_map(|channel| channel.iter_mut().zip(fade)).for_each(|(it, gain)| *it *= gain);
            }
        }
        let taps = self.arrivals.iter().flatten().map(|sounding| sounding.tap);
        if self.source.status.has_ended() && self.source.silent_frames > taps.fold((delay * rate) as usize, usize::max)
        {
            raise(&self.source.status.has_played_out);
        }
        if blocks[0].is_none() {
            (self.sent, self.filters[0]) = Default::default();
        }
        blocks.iter().any(Option::is_some).then_some(blocks)
    }

    fn pan(&mut self, index: usize, dry: &Stereo, device: &Device, output: &mut Channels) {
        let Some(Sounding { arrival, panner, .. }) = &mut self.arrivals[index] else { return };
        panner.advance(arrival.gain, arrival.placement, Pan::dry, device);
        panner.add_to_speakers(dry, output);
        panner.add_to_headphones(dry, device, &mut output[0]);
        // An arrival that has gone has now faded out.
        self.arrivals[index].take_if(|_| self.settings.mix.arrivals[index].is_none());
    }

    fn send(&mut self, wet: &Stereo, reverbs: &mut [Option<Box<ReverbSlot>>]) {
        let (sends, energy) = (&self.settings.mix.sends, energy(wet));
        // The sends are panned, so that sounds on different sides excite a reverb's two inputs differently.
        let sides = self.arrivals[0].as_ref().map_or_else(Default::default, |first| first.panner.stereo);
        let before = self.sent.replace(sends.clone());
        for &ReverbSend { slot, gain } in sends {
            let old = |before: &ArrayVec<ReverbSend, _>| before.iter().find(|it| it.slot == slot).map(|it| it.gain);
            let from = before.as_ref().map_or(gain, |before| old(before).unwrap_or(0.0));
            let gain = Ramp { from, to: gain }.map(usable_gain);
            if let Some(Some(reverb)) = reverbs.get_mut(slot)
                && energy * gain.from.max(gain.to).powi(2) < MOST_SENT_ENERGY
            {
                reverb.receive(wet, sides.map(|side| side.times(gain)));
            }
        }
    }
}
