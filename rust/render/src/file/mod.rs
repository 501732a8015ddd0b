//! Reads the samples of a WAV resource round and round, in any of Godot's formats, with no gap at the seam.

mod adpcm;
mod qoa;

use std::ops::Range;

use crate::block::Frame;
use qoa::QoaCursor;

/// How a file's bytes hold its samples.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// One signed byte for each.
    Bits8,
    /// Two bytes for each, with the low one first.
    Bits16,
    /// Four bits for each.
    ImaAdpcm,
    /// The Quite OK Audio format.
    Qoa,
}

enum Data {
    Plain(Vec<i16>),
    /// This is Godot's default and so holds long files. It is decoded as it plays.
    Qoa(Vec<u8>),
}

/// A file's samples.
pub struct Samples {
    data: Data,
    channels: usize,
}

impl Samples {
    /// Copies or decodes them, which takes as long as the file is.
    pub fn new(bytes: &[u8], encoding: Encoding, is_stereo: bool) -> Self {
        let channels = 1 + usize::from(is_stereo);
        let data = match encoding {
            Encoding::Bits8 => Data::Plain(bytes.iter().map(|&byte| i16::from_le_bytes([0, byte])).collect()),
            Encoding::Bits16 => Data::Plain(bytes.as_chunks().0.iter().copied().map(i16::from_le_bytes).collect()),
            Encoding::ImaAdpcm => Data::Plain(adpcm::decode(bytes, channels)),
            Encoding::Qoa => Data::Qoa(bytes.to_vec()),
        };
        Self { data, channels }
    }

    /// Some of the first `count` frames in another order, such as there and back again.
    pub fn reordered(&self, count: usize, order: impl Iterator<Item = usize>) -> Self {
        let mut qoa = QoaCursor::default();
        let frames: Vec<_> = (0..count).map(|frame| self.frame(frame, &mut qoa)).collect();
        Self { data: Data::Plain(order.flat_map(|frame| frames[frame]).collect()), channels: 2 }
    }

    /// The left and the right sample of a frame, which are silent if the file lacks it.
    fn frame(&self, frame: usize, qoa: &mut QoaCursor) -> [i16; 2] {
        let channels = self.channels;
        let sides = match &self.data {
            Data::Plain(all) => all.get(frame * channels..(frame + 1) * channels).map(|it| [it[0], it[channels - 1]]),
            Data::Qoa(bytes) => qoa.read(bytes, channels, frame),
        };
        sides.unwrap_or_default()
    }
}

/// A place in a file that loops. Reading never allocates.
pub struct LoopCursor {
    /// The next frame to read.
    pub frame: usize,
    looped: Range<usize>,
    qoa: QoaCursor,
}

impl LoopCursor {
    /// After the last of the `looped` frames comes the first of them.
    pub fn new(frame: usize, looped: Range<usize>) -> Self {
        Self { frame, looped, qoa: QoaCursor::default() }
    }

    /// Reads the next frames. Those that the file lacks are silent.
    pub fn read(&mut self, samples: &Samples, frames: &mut [Frame]) {
        for frame in frames {
            if self.frame >= self.looped.end {
                self.frame = self.looped.start;
            }
            *frame = samples.frame(self.frame, &mut self.qoa).map(|sample| f32::from(sample) / f32::from(i16::MAX));
            self.frame += 1;
        }
    }
}
