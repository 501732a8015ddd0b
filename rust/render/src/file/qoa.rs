//! Decodes the Quite OK Audio format (qoaformat.org) from any place. The crates for it allocate whenever they seek,
//! which the audio thread may not.
//!
//! A file is a run of blocks. Each holds the state of every channel's predictor, and then slices of twenty samples, for
//! which the channels take turns. Everything is in big-endian words of eight bytes.

const SLICE_FRAMES: usize = 20;
const BLOCK_SLICES: usize = 256;
/// Each is its number, from 1, to the power of 2.75.
const SCALES: [i32; 16] = [1, 7, 21, 45, 84, 138, 211, 304, 421, 562, 731, 928, 1157, 1419, 1715, 2048];
/// The sizes of a correction, in quarters of the scale.
const QUARTERS: [i32; 4] = [3, 10, 18, 28];

#[derive(Clone, Copy, Default)]
struct Predictor {
    history: [i32; 4],
    weights: [i32; 4],
}

impl Predictor {
    fn decode(&mut self, slice: u64) -> [i16; SLICE_FRAMES] {
        let scale = SCALES[(slice >> 60) as usize];
        std::array::from_fn(|frame| {
            let code = (slice >> (57 - 3 * frame)) as usize & 7;
            let correction = (scale * QUARTERS[code / 2] + 2) / 4 * if code.is_multiple_of(2) { 1 } else { -1 };
            let terms = self.history.iter().zip(self.weights).map(|(past, weight)| past.wrapping_mul(weight));
            let sample =
                ((terms.fold(0, i32::wrapping_add) >> 13) + correction).clamp(i16::MIN.into(), i16::MAX.into());
            for (weight, past) in self.weights.iter_mut().zip(self.history) {
                *weight += if past < 0 { -(correction >> 4) } else { correction >> 4 };
            }
            self.history = [self.history[1], self.history[2], self.history[3], sample];
            sample as i16
        })
    }
}

#[derive(Default)]
pub(super) struct QoaCursor {
    /// The number of the slice that `decoded` holds.
    slice: Option<usize>,
    decoded: [[i16; SLICE_FRAMES]; 2],
    predictors: [Predictor; 2],
}

impl QoaCursor {
    /// The left and the right sample of a frame. `None` if the file ends before it.
    pub fn read(&mut self, bytes: &[u8], channels: usize, frame: usize) -> Option<[i16; 2]> {
        let slice = frame / SLICE_FRAMES;
        if self.slice != Some(slice) {
            let first = slice - slice % BLOCK_SLICES;
            let next = self.slice.take().filter(|held| (first..slice).contains(held)).map_or(first, |held| held + 1);
            (next..=slice).try_for_each(|slice| self.decode(bytes, channels, slice))?;
            self.slice = Some(slice);
        }
        Some([0, channels - 1].map(|channel| self.decoded[channel][frame % SLICE_FRAMES]))
    }

    fn decode(&mut self, bytes: &[u8], channels: usize, slice: usize) -> Option<()> {
        let word = |index: usize| bytes.as_chunks().0.get(index).copied().map(u64::from_be_bytes);
        let numbers = |word: u64| [48, 32, 16, 0].map(|shift| i32::from((word >> shift) as i16));
        // The file and each block begin with a header of one word.
        let block = 2 + slice / BLOCK_SLICES * (1 + (2 + BLOCK_SLICES) * channels);
        for (channel, predictor) in self.predictors.iter_mut().enumerate().take(channels) {
            if slice.is_multiple_of(BLOCK_SLICES) {
                let [history, weights] = [word(block + 2 * channel)?, word(block + 2 * channel + 1)?].map(numbers);
                *predictor = Predictor { history, weights };
            }
            self.decoded[channel] = predictor.decode(word(block + (2 + slice % BLOCK_SLICES) * channels + channel)?);
        }
        Some(())
    }
}
