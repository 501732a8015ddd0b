//! A delay line whose length can change without a click.

/// How many frames are processed at a time. No delay is shorter, so a whole chunk can be read before any of it is
/// written.
pub(super) const CHUNK: usize = 32;
/// A change of length is a crossfade over this many chunks.
const FADE_CHUNKS: u32 = 64;
const CACHE_LINE_FRAMES: usize = 16;

pub(super) type Chunk = [f32; CHUNK];

pub(super) struct Delay {
    /// A ring of whole chunks, and then a copy of its first, so that any chunk can be read in one piece.
    samples: Box<[f32]>,
    longest: usize,
    next: usize,
    length: usize,
    /// The length that the current crossfade is leaving.
    old_length: usize,
    fade_chunks_left: u32,
}

impl Delay {
    pub fn new(longest: f32) -> Self {
        let longest = (longest as usize).max(CHUNK);
        let samples = vec![0.0; longest.next_multiple_of(CHUNK) + CHUNK].into();
        Self { samples, longest, next: 0, length: CHUNK, old_length: CHUNK, fade_chunks_left: 0 }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn is_fading(&self) -> bool {
        self.fade_chunks_left > 0
    }

    /// The nearest length to `frames` that this line can have.
    pub fn fit(&self, frames: f32) -> usize {
        (frames as usize).clamp(CHUNK, self.longest)
    }

    /// Empties the line, and sets its length without a crossfade.
    pub fn reset(&mut self, frames: f32) {
        self.samples.fill(0.0);
        (self.length, self.fade_chunks_left) = (self.fit(frames), 0);
    }

    pub fn fade_to(&mut self, frames: f32) {
        self.old_length = self.length;
        self.length = self.fit(frames);
        self.fade_chunks_left = FADE_CHUNKS;
    }

    /// Reads the samples that the next [`Self::write`] pushes out.
    #[inline(always)]
    pub fn read(&mut self) -> Chunk {
        if self.is_fading() { self.read_fading() } else { *self.at(self.length) }
    }

    #[cold]
    fn read_fading(&mut self) -> Chunk {
        let (new, old, left) = (self.at(self.length), self.at(self.old_length), self.fade_chunks_left as f32);
        // This curve is close to an equal-power crossfade, without a steep end.
        let gain = |share: f32| share * (1.5 - 0.5 * share * share);
        let chunk = std::array::from_fn(|frame| {
            let share = (left - (frame + 1) as f32 / CHUNK as f32) / FADE_CHUNKS as f32;
            new[frame] * gain(1.0 - share) + old[frame] * gain(share)
        });
        self.fade_chunks_left -= 1;
        chunk
    }

    #[inline(always)]
    pub fn write(&mut self, samples: &Chunk) {
        let ring = self.samples.len() - CHUNK;
        self.samples[self.next..][..CHUNK].copy_from_slice(samples);
        if self.next == 0 {
            self.samples[ring..].copy_from_slice(samples);
        }
        self.next = if self.next + CHUNK == ring { 0 } else { self.next + CHUNK };
    }

    /// Brings the next frames to be read and written into the processor's cache. Fetching them all at once is far
    /// quicker than waiting for each chunk.
    pub fn fetch_ahead(&self, frames: usize) {
        let from = |start: usize| self.samples[start..].iter().take(frames).step_by(CACHE_LINE_FRAMES);
        let touched = from(self.start_of(self.length)).chain(from(self.next));
        std::hint::black_box(touched.fold(0, |bits, sample| bits | sample.to_bits()));
    }

    #[inline(always)]
    fn start_of(&self, length: usize) -> usize {
        self.next.checked_sub(length).unwrap_or(self.next + self.samples.len() - CHUNK - length)
    }

    #[inline(always)]
    fn at(&self, length: usize) -> &Chunk {
        self.samples[self.start_of(length)..].first_chunk().expect("the ring is followed by a chunk")
    }
}
