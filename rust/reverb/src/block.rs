//! Frames, blocks and the helpers that every stage of the mixer shares.

/// A left and a right sample.
pub type Frame = [f32; 2];

/// The most frames that the host may mix at a time.
pub const LONGEST_BLOCK: usize = 1024;
/// The most pairs of speakers: front, centre and subwoofer, rear, and side.
pub const MOST_PAIRS: usize = 4;

/// Added to what feeds back, so that it never decays into denormal numbers, which are slow.
pub(crate) const DENORMAL_GUARD: f32 = 1e-20;

/// Clamps a parameter. NaN becomes the low end.
pub(crate) fn within(value: f32, low: f32, high: f32) -> f32 {
    if value >= low { value.min(high) } else { low }
}

/// The values of a linear ramp over a block, from one step after `from` up to `to`.
pub(crate) fn ramp(from: f32, to: f32, frames: usize) -> impl Iterator<Item = f32> {
    let step = (to - from) / frames as f32;
    (1..=frames as u16).map(move |frame| from + step * f32::from(frame))
}

pub(crate) type Block = [Frame; LONGEST_BLOCK];

/// One pair of speakers, since Godot mixes each pair of a bus separately.
#[derive(Clone, Copy, Debug)]
pub struct SpeakerPair {
    /// Which pair this is, from 0 for the front.
    pub index: usize,
    /// How many pairs the output has.
    pub count: usize,
}

impl SpeakerPair {
    /// The only pair of a stereo output.
    pub const STEREO: Self = Self { index: 0, count: 1 };
}
