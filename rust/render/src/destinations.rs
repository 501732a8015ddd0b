//! The mix for each destination, in one block.

use crate::block::{MOST_PAIRS, SILENT_STEREO, Stereo};
use crate::panner::{Channels, Device};
use crate::virtual_speakers::VirtualSpeakers;

/// The most destinations that can be mixed into.
pub const MOST_DESTINATIONS: usize = 64;

pub(crate) struct Destination {
    channels: Channels,
    virtual_speakers: VirtualSpeakers,
}

impl Destination {
    pub fn new() -> Box<Self> {
        Box::new(Self { channels: [SILENT_STEREO; MOST_PAIRS], virtual_speakers: VirtualSpeakers::SILENT })
    }
}

pub(crate) struct Destinations {
    /// It has room for them all, but each is added only when it is first used. There is always one.
    mixes: Vec<Box<Destination>>,
    /// A bit for each that has been written to in this block. The others hold old samples.
    pub written: u64,
    pairs: usize,
}

impl Destinations {
    pub fn new() -> Self {
        let mut mixes = Vec::with_capacity(MOST_DESTINATIONS);
        mixes.push(Destination::new());
        Self { mixes, written: 0, pairs: 1 }
    }

    pub fn add(&mut self, destination: &mut Option<Box<Destination>>) {
        self.mixes.extend(destination.take_if(|_| self.mixes.len() < MOST_DESTINATIONS));
    }

    pub fn begin_block(&mut self, pairs: usize) {
        (self.written, self.pairs) = (0, pairs);
    }

    pub fn get(&mut self, index: usize) -> &mut Channels {
        self.with_virtual_speakers(index).0
    }

    pub fn with_virtual_speakers(&mut self, index: usize) -> (&mut Channels, &mut VirtualSpeakers) {
        let index = index.min(self.mixes.len() - 1);
        let Destination { channels, virtual_speakers } = &mut *self.mixes[index];
        if self.written >> index & 1 == 0 {
            self.written |= 1 << index;
            channels[..self.pairs].fill(SILENT_STEREO);
        }
        (channels, virtual_speakers)
    }

    pub fn play_virtual_speakers(&mut self, device: &Device) {
        for (_, mix) in self.mixes.iter_mut().enumerate().filter(|(index, _)| self.written >> index & 1 == 1) {
            mix.virtual_speakers.play(device, &mut mix.channels[0]);
        }
    }

    /// One pair of a destination's channels. `None` if it is silent in this block.
    pub fn read(&self, index: usize, pair: usize) -> Option<&Stereo> {
        self.mixes.get(index).filter(|_| self.written >> index & 1 == 1)?.channels[..self.pairs].get(pair)
    }
}
