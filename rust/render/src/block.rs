//! Blocks of samples, and the vector loops over them that every stage shares.

use wide::f32x8;

/// A left and a right sample.
pub type Frame = [f32; 2];

/// How many frames are mixed at a time. Godot's mixer uses the same number.
pub const BLOCK: usize = 512;
/// The most pairs of speakers: front, centre and subwoofer, rear, and side.
pub const MOST_PAIRS: usize = 4;
pub(crate) const MOST_CHANNELS: usize = 2 * MOST_PAIRS;

/// Added to what feeds back, so that it never decays into denormal numbers, which are slow.
pub(crate) const DENORMAL_GUARD: f32 = 1e-20;
/// A gain below this is taken as 0, so that it cannot make denormal numbers out of the guard.
const LEAST_GAIN: f32 = 1e-10;
const MOST_GAIN: f32 = 1e6;

/// The number of samples in a vector, and the place of each within it.
pub(crate) const LANES: usize = 8;
pub(crate) const LANE_NUMBERS: f32x8 = f32x8::from_array([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);

pub(crate) type Channel = [f32; BLOCK];
pub(crate) type Stereo = [Channel; 2];
pub(crate) const SILENT_STEREO: Stereo = [[0.0; BLOCK]; 2];

/// Clamps a parameter. NaN becomes the low end.
pub(crate) fn within(value: f32, low: f32, high: f32) -> f32 {
    if value >= low { value.min(high) } else { low }
}

/// A linear gain that is safe to multiply by.
pub(crate) fn usable_gain(gain: f32) -> f32 {
    if gain >= LEAST_GAIN { gain.min(MOST_GAIN) } else { 0.0 }
}

/// A value that moves in a straight line over one block.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Ramp {
    pub from: f32,
    pub to: f32,
}

impl Ramp {
    pub fn steady(value: f32) -> Self {
        Self { from: value, to: value }
    }

    /// The next block's ramp, which starts where this one ends.
    pub fn on_to(self, to: f32) -> Self {
        Self { from: self.to, to }
    }

    pub fn map(self, change: impl Fn(f32) -> f32) -> Self {
        Self { from: change(self.from), to: change(self.to) }
    }

    pub fn times(self, other: Self) -> Self {
        Self { from: self.from * other.from, to: self.to * other.to }
    }

    pub fn is_zero(self) -> bool {
        self.from == 0.0 && self.to == 0.0
    }

    /// The value for each vector of a block, from one step after `from` up to `to`.
    pub fn vectors(self) -> impl Iterator<Item = f32x8> {
        let step = (self.to - self.from) / BLOCK as f32;
        let first = LANE_NUMBERS * step + self.from;
        (0..(BLOCK / LANES) as u16).map(move |index| first + f32::from(index) * (step * LANES as f32))
    }
}

/// The vector that begins at `start`.
#[inline(always)]
pub(crate) fn vector_at(samples: &[f32], start: usize) -> f32x8 {
    f32x8::from_array(samples[start..start + LANES].try_into().expect("the range is one vector long"))
}

/// Adds `input` to `sum`, at a gain that ramps.
pub(crate) fn add(sum: &mut Channel, input: &Channel, gain: Ramp) {
    if gain.is_zero() {
        return;
    }
    for ((sum, &input), gain) in sum.as_chunks_mut().0.iter_mut().zip(input.as_chunks().0).zip(gain.vectors()) {
        *sum = (f32x8::from_array(*sum) + f32x8::from_array(input) * gain).to_array();
    }
}

pub(crate) fn add_stereo(sum: &mut Stereo, input: &Stereo, gain: Ramp) {
    sum.iter_mut().zip(input).for_each(|(sum, input)| add(sum, input, gain));
}

/// The sum of the products of two channels' samples.
pub(crate) fn dot(a: &Channel, b: &Channel) -> f32 {
    let pairs = a.as_chunks().0.iter().zip(b.as_chunks().0);
    pairs.fold(f32x8::ZERO, |sum, (&a, &b)| sum + f32x8::from_array(a) * f32x8::from_array(b)).reduce_add()
}

/// The sum of the squares of all the samples. It is not finite if any of them is not.
pub(crate) fn energy(stereo: &Stereo) -> f32 {
    stereo.iter().map(|channel| dot(channel, channel)).sum()
}

pub(crate) fn deinterleave(frames: &[Frame; BLOCK]) -> Stereo {
    [0, 1].map(|side| std::array::from_fn(|frame| frames[frame][side]))
}

pub(crate) fn interleave([left, right]: &Stereo, frames: &mut [Frame; BLOCK]) {
    frames.iter_mut().zip(left.iter().zip(right)).for_each(|(frame, (&left, &right))| *frame = [left, right]);
}
