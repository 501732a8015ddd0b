//! A feedback delay network of sixteen lines, behind a pre-delay and two chains of all-passes.

use std::array::from_fn;
use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use wide::{f32x4, f32x8};

use super::damping::Shelf;
use super::delay::{CHUNK, Chunk, Delay};
use crate::block::{DENORMAL_GUARD, within};

/// The range of decay times, which are the seconds to fall by 60 dB.
pub const DECAY_SECONDS: RangeInclusive<f32> = 0.15..=15.0;
/// The longest pre-delay.
pub const LONGEST_PRE_DELAY_SECONDS: f32 = 0.5;

pub(super) const LINES: usize = 16;
/// The lengths of the lines relative to their mean, spread unevenly so that few echoes coincide.
const LINE_SHARES: [f32; LINES] =
    [0.531, 0.587, 0.619, 0.683, 0.739, 0.787, 0.853, 0.929, 0.983, 1.069, 1.151, 1.229, 1.319, 1.427, 1.523, 1.657];
/// The lengths of the left and the right all-passes, relative to the same mean. Their sums are far apart, to
/// decorrelate the two inputs.
const DIFFUSER_SHARES: [[f32; 4]; 2] = [[0.097, 0.163, 0.241, 0.379], [0.059, 0.083, 0.131, 0.199]];
/// The signs with which each input enters the lines. They are orthogonal, and unlike any row of the mixing matrix.
const INPUT_SIGNS: [u16; 2] = [0b0111_1000_1000_1000, 0b0010_0010_1101_0010];
/// The mean length of a line at the longest decay, and how much longer a density of 0 makes it.
const LONGEST_MEAN_SECONDS: f32 = 0.09;
const SPARSEST: f32 = 2.5;
/// A line changes its length only when that is off by more than this share.
const LENGTH_TOLERANCE: f32 = 0.2;
const MOST_ALL_PASS_GAIN: f32 = 0.7;
/// In a long tail, single modes would be heard to ring. So the mixing matrix rotates, by up to this many radians a
/// second.
const FASTEST_ROTATION: f32 = 2.4;
/// The rotation starts at the first of these decay times, and reaches full speed at the second.
const ROTATION_DECAY_SECONDS: [f32; 2] = [0.8, 4.0];
const SMOOTHING_SECONDS: f32 = 0.15;
/// While the character changes, the coefficients follow it once in this many chunks.
const CHUNKS_PER_STEP: usize = 4;

/// How a reverb rings. It does not change the level: steady noise in the low band comes out as loud as it went in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Character {
    /// The seconds to fall 60 dB, at 250 to 500 Hz and at 2 to 4 kHz.
    pub decay: [f32; 2],
    /// The seconds before the tail begins.
    pub pre_delay: f32,
    /// From 0 (the first echoes are distinct) to 1 (they are a wash).
    pub diffusion: f32,
    /// From 0 (sparse, fluttering echoes) to 1 (dense ones).
    pub density: f32,
}

impl Default for Character {
    fn default() -> Self {
        Self { decay: [1.0; 2], pre_delay: 0.0, diffusion: 1.0, density: 1.0 }
    }
}

impl Character {
    fn in_range(self) -> Self {
        let bass = within(self.decay[0], *DECAY_SECONDS.start(), *DECAY_SECONDS.end());
        Self {
            decay: [bass, within(self.decay[1], 0.05 * bass, (2.0 * bass).min(*DECAY_SECONDS.end()))],
            pre_delay: within(self.pre_delay, 0.0, LONGEST_PRE_DELAY_SECONDS),
            diffusion: within(self.diffusion, 0.0, 1.0),
            density: within(self.density, 0.0, 1.0),
        }
    }

    /// Longer lines give a long tail the modes that it needs, and shorter ones let a short tail be smooth.
    fn mean_line_seconds(&self, decay: f32) -> f32 {
        (0.03 * decay.powf(0.6)).min(LONGEST_MEAN_SECONDS) * (SPARSEST - (SPARSEST - 1.0) * self.density)
    }
}

pub(super) struct Reverb {
    rate: f32,
    /// The character that was last set, and the one that smoothing has reached.
    goal: Character,
    now: Character,
    pre_delays: [Delay; 2],
    diffusers: [[Delay; 4]; 2],
    lines: [Delay; LINES],
    shelves: [Shelf; LINES],
    shelf_states: [f32x4; LINES / 4],
    angles: [f32; LINES / 2],
    input_gain: f32,
    /// The delay lengths or coefficients have yet to catch up with the goal.
    is_changing: bool,
    chunks: usize,
}

impl Reverb {
    pub fn new(rate: f32) -> Self {
        let sized = |share: f32| Delay::new(share * LONGEST_MEAN_SECONDS * SPARSEST * rate);
        Self {
            rate,
            goal: Character::default(),
            now: Character::default(),
            pre_delays: from_fn(|_| Delay::new(LONGEST_PRE_DELAY_SECONDS * rate)),
            diffusers: DIFFUSER_SHARES.map(|shares| shares.map(sized)),
            lines: LINE_SHARES.map(sized),
            shelves: Default::default(),
            shelf_states: Default::default(),
            angles: [0.0; LINES / 2],
            input_gain: 0.0,
            is_changing: false,
            chunks: 0,
        }
    }

    /// Empties the reverb, and sets its character without smoothing.
    pub fn reset(&mut self, character: Character) {
        (self.goal, self.now) = (character.in_range(), character.in_range());
        self.delays().for_each(|(delay, frames, _)| delay.reset(frames));
        (self.shelf_states, self.angles) = Default::default();
        self.tune();
    }

    /// Sets a character to move to smoothly.
    pub fn set(&mut self, character: Character) {
        self.is_changing |= std::mem::replace(&mut self.goal, character.in_range()) != self.goal;
    }

    /// For how many frames the output can be silent while a signal is still in the delays.
    pub fn longest_silence(&self) -> usize {
        self.pre_delays[0].length() + 2 * self.lines[LINES - 1].length()
    }

    /// Prepares to process so many frames.
    pub fn fetch_ahead(&self, frames: usize) {
        let delays = self.pre_delays.iter().chain(self.diffusers.as_flattened()).chain(&self.lines);
        delays.for_each(|delay| delay.fetch_ahead(frames));
    }

    /// Each delay, with its target length and the tolerance on that.
    fn delays(&mut self) -> impl Iterator<Item = (&mut Delay, f32, f32)> {
        let Character { decay: [bass, treble], pre_delay, .. } = self.goal;
        let mean = |decay: f32| self.goal.mean_line_seconds(decay) * self.rate;
        // The all-passes ring on their own, and must not outlast the treble.
        let (for_diffusers, for_lines, pre_delay) = (mean(bass.min(treble)), mean(bass), pre_delay * self.rate);
        let diffusers = DIFFUSER_SHARES.as_flattened().iter().map(move |share| share * for_diffusers);
        let lengths = diffusers.chain(LINE_SHARES.map(|share| share * for_lines));
        let sized = self.diffusers.as_flattened_mut().iter_mut().chain(&mut self.lines).zip(lengths);
        let pre_delays = self.pre_delays.iter_mut().map(move |delay| (delay, pre_delay, LENGTH_TOLERANCE / 4.0));
        pre_delays.chain(sized.map(|(delay, frames)| (delay, frames, LENGTH_TOLERANCE)))
    }

    fn follow_goal(&mut self) {
        let (goal, amount) = (self.goal, (CHUNKS_PER_STEP * CHUNK) as f32 / (SMOOTHING_SECONDS * self.rate));
        let follow = |now: f32, goal: f32| if (goal - now).abs() < 1e-4 { goal } else { now + (goal - now) * amount };
        let decay = from_fn(|band| follow(self.now.decay[band], goal.decay[band]));
        self.now = Character { decay, diffusion: follow(self.now.diffusion, goal.diffusion), ..goal };
        // Only a few delays crossfade at a time, so that the tail as a whole never dips.
        let (mut fading, mut waiting) = (self.delays().filter(|(delay, ..)| delay.is_fading()).count(), false);
        for (delay, frames, tolerance) in self.delays().filter(|(delay, ..)| !delay.is_fading()) {
            if (delay.fit(frames) as f32 / delay.length() as f32 - 1.0).abs() > tolerance {
                waiting = true;
                if fading < LINES / 4 {
                    delay.fade_to(frames);
                    fading += 1;
                }
            }
        }
        self.is_changing = waiting || fading > 0 || self.now != goal;
        self.tune();
    }

    fn tune(&mut self) {
        let mut kept = 0.0;
        for (shelf, line) in self.shelves.iter_mut().zip(&self.lines) {
            let powers = self.now.decay.map(|seconds| 1e-6f32.powf(line.length() as f32 / (self.rate * seconds)));
            *shelf = Shelf::fitted(powers, self.rate);
            kept += powers[0] / LINES as f32;
        }
        // Each pass round the loop keeps the share `kept`, so the passes sum to 1 / (1 - kept). This gain cancels that.
        self.input_gain = (1.0 - kept).sqrt();
    }

    /// Gives sixteen uncorrelated outputs for a chunk of stereo input. Each has the power of both inputs together.
    pub fn process(&mut self, input: [&Chunk; 2], lines: &mut [Chunk; LINES]) {
        self.chunks = (self.chunks + 1) % CHUNKS_PER_STEP;
        if self.is_changing && self.chunks == 0 {
            self.follow_goal();
        }
        let (left, right) = (self.diffuse(0, input[0]), self.diffuse(1, input[1]));
        lines.iter_mut().zip(&mut self.lines).for_each(|(chunk, line)| *chunk = line.read());
        self.damp(lines);
        self.rotate(lines);
        hadamard(lines);
        let scale = (LINES as f32).sqrt().recip();
        for (index, (line, mixed)) in self.lines.iter_mut().zip(lines).enumerate() {
            let [a, b] = INPUT_SIGNS.map(|signs| if signs >> index & 1 == 1 { -scale } else { scale });
            let fed: Chunk = from_fn(|frame| mixed[frame] * scale + a * left[frame] + b * right[frame]);
            line.write(&fed);
            // The input also goes straight to the output, so that the pre-delay alone sets when the tail begins.
            let sign = if index % 2 == 0 { 1.0 } else { -1.0 };
            *mixed = from_fn(|frame| mixed[frame] + left[frame] + sign * right[frame]);
        }
    }

    #[inline(always)]
    fn diffuse(&mut self, side: usize, input: &Chunk) -> Chunk {
        let gain = MOST_ALL_PASS_GAIN * self.now.diffusion;
        let mut signal = self.pre_delays[side].read().map(|sample| sample * self.input_gain + DENORMAL_GUARD);
        self.pre_delays[side].write(input);
        for delay in &mut self.diffusers[side] {
            let delayed = delay.read();
            let fed: Chunk = from_fn(|frame| signal[frame] + gain * delayed[frame]);
            delay.write(&fed);
            signal = from_fn(|frame| delayed[frame] - gain * fed[frame]);
        }
        signal
    }

    fn damp(&mut self, lines: &mut [Chunk; LINES]) {
        // Each sample needs the one before, so the vectors run across four lines and not along one. The groups take
        // turns, so that one can be worked on while another waits for its last result.
        let of_groups = |part: fn(Shelf) -> f32| -> [f32x4; LINES / 4] {
            from_fn(|group| f32x4::from_array(from_fn(|line| part(self.shelves[4 * group + line]))))
        };
        let [poles, highs, extra_bass] =
            [of_groups(|it| it.pole), of_groups(|it| it.high), of_groups(|it| it.low - it.high)];
        for start in (0..CHUNK).step_by(4) {
            for (group, (lines, state)) in
                lines.as_chunks_mut::<4>().0.iter_mut().zip(&mut self.shelf_states).enumerate()
            {
                let mut frames =
                    f32x4::transpose(from_fn(|line| f32x4::from_array(from_fn(|at| lines[line][start + at]))));
                for frame in &mut frames {
                    let step = (*frame - *state) * poles[group];
                    let low = *state + step;
                    *state = low + step;
                    *frame = highs[group] * *frame + extra_bass[group] * low;
                }
                for (line, samples) in lines.iter_mut().zip(f32x4::transpose(frames)) {
                    line[start..start + 4].copy_from_slice(&samples.to_array());
                }
            }
        }
    }

    /// Rotates pairs of lines into each other. Unlike modulating their lengths, this is lossless and needs no
    /// interpolation.
    fn rotate(&mut self, lines: &mut [Chunk; LINES]) {
        let [from, to] = ROTATION_DECAY_SECONDS;
        let step =
            FASTEST_ROTATION * within((self.now.decay[0] - from) / (to - from), 0.0, 1.0) * CHUNK as f32 / self.rate;
        for (pair, angle) in self.angles.iter_mut().enumerate() {
            *angle += step * LINE_SHARES[pair] * if pair % 2 == 0 { 1.0 } else { -1.0 };
            *angle -= if angle.abs() >= TAU { TAU.copysign(*angle) } else { 0.0 };
        }
        if self.angles == [0.0; LINES / 2] {
            return;
        }
        let ((sines, cosines), (firsts, seconds)) =
            (f32x8::from_array(self.angles).sin_cos(), lines.split_at_mut(LINES / 2));
        for ((first, second), (sin, cos)) in
            firsts.iter_mut().zip(seconds).zip(sines.to_array().into_iter().zip(cosines.to_array()))
        {
            for (a, b) in first.iter_mut().zip(second) {
                (*a, *b) = (cos * *a - sin * *b, sin * *a + cos * *b);
            }
        }
    }
}

/// Mixes every line into every other. It multiplies their power by their number.
fn hadamard(lines: &mut [Chunk; LINES]) {
    for start in (0..CHUNK).step_by(4) {
        let mut mixed: [f32x4; LINES] = from_fn(|line| f32x4::from_array(from_fn(|at| lines[line][start + at])));
        for stride in [1, 2, 4, 8] {
            for a in (0..LINES).filter(|line| line & stride == 0) {
                (mixed[a], mixed[a + stride]) = (mixed[a] + mixed[a + stride], mixed[a] - mixed[a + stride]);
            }
        }
        lines.iter_mut().zip(mixed).for_each(|(line, mixed)| line[start..start + 4].copy_from_slice(&mixed.to_array()));
    }
}
