//! A delay line whose length can change without a click.

/// How many frames are processed at a time. No delay is shorter, so a whole chunk can be read before any of it is
/// written.
pub(super) const CHUNK: usize = 32;
/// A change of length is a crossfade over this many chunks.
const FADE_CHUNKS: u32 = 64;

pub(super) type Chunk = [f32; CHUNK];

pub(super) struct Delay {
    samples: Box<[f32]>,
    next: usize,
    length: usize,
    /// The length that the current crossfade is leaving.
    old_length: usize,
    fade_chunks_left: u32,
}

impl Delay {
    pub fn new(longest: f32) -> Self {
        let samples = vec![0.0; (longest as usize).max(CHUNK) + 1].into();
        Self { samples, next: 0, length: CHUNK, old_length: CHUNK, fade_chunks_left: 0 }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn is_fading(&self) -> bool {
        self.fade_chunks_left > 0
    }

    /// The nearest length to `frames` that this line can have.
    pub fn fit(&self, frames: f32) -> usize {
        (frames as usize).clamp(CHUNK, self.samples.len() - 1)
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
    pub fn read(&mut self) -> Chunk {
        let mut chunk = self.read_at(self.length);
        if self.is_fading() {
            let (old, left) = (self.read_at(self.old_length), self.fade_chunks_left as f32);
            let shares = (1..=CHUNK).map(|frame| (left - frame as f32 / CHUNK as f32) / FADE_CHUNKS as f32);
            for ((new, old), share) in chunk.iter_mut().zip(old).zip(shares) {
                // This curve is close to an equal-power crossfade, without a steep end.
                let gain = |share: f32| share * (1.5 - 0.5 * share * share);
                *new = *new * gain(1.0 - share) + old * gain(share);
            }
            self.fade_chunks_left -= 1;
        }
        chunk
    }

    pub fn write(&mut self, samples: &Chunk) {
        let (first, second) = samples.split_at(samples.len().min(self.samples.len() - self.next));
        self.samples[self.next..][..first.len()].copy_from_slice(first);
        self.samples[..second.len()].copy_from_slice(second);
        self.next = self.wrap(self.next + samples.len());
    }

    fn read_at(&self, length: usize) -> Chunk {
        let (mut chunk, start) = ([0.0; CHUNK], self.wrap(self.next + self.samples.len() - length));
        let (first, second) = chunk.split_at_mut(CHUNK.min(self.samples.len() - start));
        first.copy_from_slice(&self.samples[start..][..first.len()]);
        second.copy_from_slice(&self.samples[..second.len()]);
        chunk
    }

    fn wrap(&self, index: usize) -> usize {
        if index >= self.samples.len() { index - self.samples.len() } else { index }
    }
}
