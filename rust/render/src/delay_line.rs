//! A voice's recent past, from which each of its arrivals is read.

use crate::block::{BLOCK, SILENT_STEREO, Stereo};

/// A ring of whole blocks.
pub(crate) struct DelayLine {
    channels: [Box<[f32]>; 2],
    /// Where the latest block begins.
    latest: usize,
}

impl DelayLine {
    /// A silent line that can delay by at least this many frames.
    pub fn new(longest: usize) -> Self {
        let length = longest.next_multiple_of(BLOCK) + BLOCK;
        Self { channels: [(); 2].map(|()| vec![0.0; length].into()), latest: 0 }
    }

    pub fn longest(&self) -> usize {
        self.channels[0].len() - BLOCK
    }

    /// Takes over what a shorter line holds.
    pub fn continue_from(&mut self, shorter: &Self) {
        for (new, old) in self.channels.iter_mut().zip(&shorter.channels) {
            let (newest, oldest) = old.split_at(shorter.latest + BLOCK);
            new[..oldest.len()].copy_from_slice(oldest);
            new[oldest.len()..old.len()].copy_from_slice(newest);
        }
        self.latest = shorter.longest();
        // A longer tap will read the silence before the oldest block, and then run into it.
        for channel in &mut self.channels {
            channel[..BLOCK].iter_mut().enumerate().for_each(|(frame, sample)| *sample *= frame as f32 / BLOCK as f32);
        }
    }

    pub fn write(&mut self, block: &Stereo) {
        self.latest = (self.latest + BLOCK) % self.channels[0].len();
        for (ring, samples) in self.channels.iter_mut().zip(block) {
            ring[self.latest..][..BLOCK].copy_from_slice(samples);
        }
    }

    /// The block that began this many frames before the latest one did.
    pub fn read(&self, delay: usize) -> Stereo {
        let (length, mut block) = (self.channels[0].len(), SILENT_STEREO);
        let start = (self.latest + length - delay.min(self.longest())) % length;
        for (samples, ring) in block.iter_mut().zip(&self.channels) {
            let (first, second) = samples.split_at_mut(BLOCK.min(length - start));
            first.copy_from_slice(&ring[start..][..first.len()]);
            second.copy_from_slice(&ring[..second.len()]);
        }
        block
    }
}
