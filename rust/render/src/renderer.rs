//! The audio thread's side: carries out the commands, and mixes one block at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rtrb::{Consumer, Producer};

use crate::block::{BLOCK, Frame, MOST_PAIRS, Ramp, interleave};
use crate::commands::{Batch, Command, MOST_INSERTS, MOST_SLOTS, Meters};
use crate::destinations::Destinations;
use crate::insert::Insert;
use crate::panner::Device;
use crate::reverb::ReverbSlot;
use crate::timeline::Timeline;
use crate::voice::Voice;

/// A switch between speakers and headphones crossfades by this much in each block.
const SWITCH_STEP: f32 = 0.25;

/// Mixes the voices and the reverbs. In each block, call [`Self::read`] and [`Self::process_insert`] as needed, in
/// any order, and then [`Self::end_block`] once.
pub struct Renderer {
    incoming: Consumer<Batch>,
    spent: Producer<Batch>,
    meters: Arc<Meters>,
    timeline: Timeline,
    device: Device,
    /// Whether the host wants headphones. `None` until it has said.
    is_binaural: Option<bool>,
    voices: Vec<Option<Box<Voice>>>,
    reverbs: Box<[Option<Box<ReverbSlot>>]>,
    inserts: Box<[Option<Box<Insert>>]>,
    destinations: Destinations,
    /// Whether the current block has taken its commands yet, and whether it has been mixed.
    has_begun: bool,
    is_mixed: bool,
}

impl Renderer {
    pub(crate) fn new(incoming: Consumer<Batch>, spent: Producer<Batch>, meters: Arc<Meters>, device: Device) -> Self {
        Self {
            incoming,
            spent,
            meters,
            timeline: Timeline::new(),
            device,
            is_binaural: None,
            voices: Vec::new(),
            reverbs: (0..MOST_SLOTS).map(|_| None).collect(),
            inserts: (0..MOST_INSERTS).map(|_| None).collect(),
            destinations: Destinations::new(),
            has_begun: false,
            is_mixed: false,
        }
    }

    /// Moves on to the next block. If nothing has read this one it is mixed all the same, so that unheard voices keep
    /// time.
    pub fn end_block(&mut self) {
        self.mix(self.device.pairs);
        (self.has_begun, self.is_mixed) = (false, false);
        self.meters.frames.fetch_add(BLOCK as u64, Ordering::Relaxed);
    }

    /// Takes the main thread's commands, once in each block.
    fn begin_block(&mut self) {
        if std::mem::replace(&mut self.has_begun, true) {
            return;
        }
        while let Ok(mut batch) = self.incoming.pop() {
            self.device.rate = batch.format.rate;
            if self.is_binaural.replace(batch.format.is_binaural).is_none() {
                self.device.binaural_share = Ramp::steady(batch.format.is_binaural.into());
            }
            self.timeline.receive_tick(batch.seconds, self.block_seconds());
            batch.commands.iter_mut().for_each(|command| self.apply(command));
            // This cannot fail, since the ring has room for every batch that exists.
            let _ = self.spent.push(batch);
        }
        let step = if self.is_binaural == Some(true) { SWITCH_STEP } else { -SWITCH_STEP };
        let share = self.device.binaural_share;
        self.device.binaural_share = share.on_to((share.to + step).clamp(0.0, 1.0));
    }

    /// Writes one pair of a destination's channels, out of `pairs`. The first call in a block mixes it.
    pub fn read(&mut self, destination: usize, pair: usize, pairs: usize, frames: &mut [Frame; BLOCK]) {
        self.mix(pairs);
        match self.destinations.read(destination, pair) {
            Some(stereo) => interleave(stereo, frames),
            None => frames.fill([0.0; 2]),
        }
    }

    /// Runs an insert on one pair of channels, out of `pairs`. On speakers, it only silences a bad block.
    pub fn process_insert(&mut self, index: usize, pair: usize, pairs: usize, frames: &mut [Frame; BLOCK]) {
        self.begin_block();
        self.device.pairs = pairs.clamp(1, MOST_PAIRS);
        if let Some(Some(insert)) = self.inserts.get_mut(index) {
            insert.process(pair, frames, &self.device);
        }
    }

    fn block_seconds(&self) -> f64 {
        BLOCK as f64 / f64::from(self.device.rate)
    }

    fn apply(&mut self, command: &mut Command) {
        let frames_until = |seconds: f64| self.timeline.frames_until(seconds, self.device.rate);
        match command {
            Command::GrowVoices(longer) => {
                longer[..self.voices.len()].swap_with_slice(&mut self.voices);
                std::mem::swap(longer, &mut self.voices);
            }
            Command::Start { index, voice, seconds } => {
                voice.iter_mut().for_each(|voice| voice.start_in(frames_until(*seconds)));
                std::mem::swap(voice, &mut self.voices[*index]);
                self.timeline.note_start();
            }
            Command::Set { index, settings } => {
                self.voices[*index].iter_mut().for_each(|voice| voice.settings.clone_from(settings));
            }
            Command::SwapLine { index, line } => self.voices[*index].iter_mut().for_each(|voice| voice.swap_line(line)),
            Command::SwapReflectionLine { index, line } => {
                self.voices[*index].iter_mut().for_each(|voice| voice.swap_reflection_line(line));
            }
            Command::Stop { index, seconds } => {
                self.voices[*index].iter_mut().for_each(|voice| voice.stop_in(frames_until(*seconds)));
            }
            Command::Remove { index, voice } => std::mem::swap(voice, &mut self.voices[*index]),
            Command::SwapReverb { index, slot } => std::mem::swap(slot, &mut self.reverbs[*index]),
            Command::SetReverb { index, wanted } => self.reverbs[*index].iter_mut().for_each(|it| it.wanted = *wanted),
            Command::SwapInsert { index, insert } => std::mem::swap(insert, &mut self.inserts[*index]),
            Command::PlaceInsert { index, placement } => {
                self.inserts[*index].iter_mut().for_each(|insert| insert.placement = *placement);
            }
            Command::AddDestination(destination) => self.destinations.add(destination),
            Command::SwapHead(head) => std::mem::swap(head, &mut self.device.head),
        }
    }

    fn mix(&mut self, pairs: usize) {
        if std::mem::replace(&mut self.is_mixed, true) {
            return;
        }
        self.begin_block();
        self.device.pairs = pairs.clamp(1, MOST_PAIRS);
        let Self { device, reverbs, destinations, .. } = self;
        destinations.begin_block(device.pairs);
        for voice in self.voices.iter_mut().flatten() {
            let render = || voice.render(device, reverbs, |it| destinations.with_virtual_speakers(it));
            if catch_unwind(AssertUnwindSafe(render)).is_err() {
                voice.fail();
            }
        }
        destinations.play_virtual_speakers(device);
        let mut ringing = 0;
        for index in 0..reverbs.len() {
            let Some(slot) = &mut reverbs[index] else { continue };
            slot.end_old_tail(device, |it| destinations.get(it));
            let fed = slot.run(device, |it| destinations.get(it));
            ringing |= u64::from(slot.is_lasting()).unbounded_shl(slot.wanted.destination as u32);
            // A feed to an earlier slot is a block late, which only adds to that reverb's pre-delay.
            if let Some(fed) = fed
                && let Some(Some(receiver)) = reverbs.get_mut(fed.slot)
            {
                receiver.receive(&fed.block, [fed.gain; 2]);
            }
        }
        self.meters.ringing.store(ringing, Ordering::Relaxed);
        self.meters.sounding.store(destinations.written, Ordering::Relaxed);
        self.timeline.pass(self.block_seconds());
    }
}
