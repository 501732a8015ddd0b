//! A voice's reflections: taps on a line that holds it in mono, whole and low-passed.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec3;

use super::settings::{Hearer, MOST_REFLECTIONS, Reflection};
use crate::block::{
    BLOCK, Channel, DENORMAL_GUARD, MOST_CHANNELS, Ramp, SILENT_STEREO, Stereo, add, energy, usable_gain, within,
};
use crate::delay_line::DelayLine;
use crate::panner::{Channels, Device};
use crate::virtual_speakers::{SIDES, VirtualSpeakers};

/// The frequency that divides the bass from the treble.
const CROSSOVER_HERTZ: f32 = 1500.0;
/// A tap moves when it is this far out. It crossfades over this many blocks, so it never bends the pitch.
const TOLERANCE_SECONDS: f32 = 0.0003;
const FADE_BLOCKS: usize = 4;
/// Reflections that are closer together than this add in amplitude, as those of a symmetrical room do.
const COHERENT_SECONDS: f32 = 0.0005;
const MOST_TREBLE: f32 = 4.0;

struct Tap {
    last: Reflection,
    /// Its delay in frames.
    frames: usize,
    /// The delay that it is moving to, and for how many blocks it has been.
    moving: Option<(usize, usize)>,
    treble: Ramp,
    speakers: [Ramp; MOST_CHANNELS],
    sides: [Ramp; SIDES],
}

#[derive(Default)]
pub(super) struct Reflections {
    line: Option<DelayLine>,
    /// The state of the low-pass.
    bass: f32,
    taps: [Option<Tap>; MOST_REFLECTIONS],
    /// For how many frames the line has been fed silence. `None` if it holds nothing else.
    silent_frames: Option<usize>,
    /// The gain with which the line was being fed at the end of the last block.
    feed_gain: f32,
}

impl Reflections {
    /// Swaps in a longer delay line.
    pub fn swap_line(&mut self, line: &mut Option<DelayLine>) {
        std::mem::swap(&mut self.line, line);
        if let (Some(longer), Some(shorter)) = (&mut self.line, line) {
            longer.continue_from(shorter);
        }
    }

    /// Whether some of the voice has yet to come out of a tap.
    pub fn are_on_their_way(&self) -> bool {
        let latest = self.taps.iter().flatten().map(|tap| tap.frames.max(tap.moving.map_or(0, |(to, _)| to))).max();
        latest.zip(self.silent_frames).is_some_and(|(latest, silent)| silent <= latest + BLOCK)
    }

    /// Silences them without freeing the line.
    pub fn reset(&mut self) {
        (self.taps, self.silent_frames, self.bass) = Default::default();
    }

    /// Takes the next block of the voice, or silence. The line fades in and out of a sound that is under way, so that
    /// no tap plays an edge. `is_wanted` is false in the last block before the voice is no longer heard.
    pub fn feed(&mut self, input: Option<&Stereo>, is_wanted: bool, follows_silence: bool, rate: f32) {
        let Some(line) = &mut self.line else { return };
        let to = if is_wanted && input.is_some() { 0.5 } else { 0.0 };
        let before = std::mem::replace(&mut self.feed_gain, to);
        let (mut block, input) = (SILENT_STEREO, input.filter(|input| energy(input) > 0.0));
        for channel in input.into_iter().flatten() {
            add(&mut block[0], channel, Ramp { from: if follows_silence { to } else { before }, to });
        }
        if input.is_some() || self.silent_frames == Some(0) {
            let (step, [whole, low]) = (1.0 - (-TAU * CROSSOVER_HERTZ / rate).exp(), &mut block);
            for (whole, low) in whole.iter().zip(low) {
                self.bass = self.bass * (1.0 - step) + (whole * step + DENORMAL_GUARD);
                *low = self.bass;
            }
        }
        line.write(&block);
        self.silent_frames =
            if input.is_some() { Some(0) } else { self.silent_frames.map(|it| it.saturating_add(BLOCK)) };
    }

    /// Moves each tap one block towards what is wanted. With `is_first`, a new one starts at its gain at once.
    pub fn advance(
        &mut self,
        wanted: &[Option<Reflection>; MOST_REFLECTIONS],
        hearer: &Hearer,
        is_first: bool,
        device: &Device,
    ) {
        let Some(longest) = self.line.as_ref().map(DelayLine::longest) else { return };
        for (place, reflection) in self.taps.iter_mut().zip(wanted) {
            // A tap that is no longer wanted has faded out in the last block.
            place.take_if(|tap| reflection.is_none() && tap.last.gain == 0.0);
            let faded = place.as_ref().map(|tap| Reflection { gain: 0.0, ..tap.last });
            let Some(now) = reflection.or(faded) else { continue };
            let (frames, treble) =
                (((now.delay * device.rate).round() as usize).min(longest), within(now.treble, 0.0, MOST_TREBLE));
            let gain = usable_gain(now.gain) / coherence(&now, wanted).sqrt();
            let direction =
                Some(hearer.head.transpose() * now.direction).filter(|it| it.is_finite()).unwrap_or(Vec3::ZERO);
            let (strength, binaural) = (within(hearer.strength, 0.0, f32::MAX), device.binaural_share.to);
            let speakers = device.pan(direction, strength).dry().map(|it| usable_gain(it * gain * (1.0 - binaural)));
            let sides = VirtualSpeakers::gains(direction, strength).map(|it| usable_gain(it * gain * binaural));
            let start = |gain: f32| Ramp::steady(if is_first { gain } else { 0.0 });
            let tap = place.get_or_insert_with(|| Tap {
                last: now,
                frames,
                moving: None,
                treble: Ramp::steady(treble),
                speakers: speakers.map(start),
                sides: sides.map(start),
            });
            let is_quiet =
                tap.last.gain == 0.0 || self.silent_frames.is_none_or(|it| it > frames.max(tap.frames) + BLOCK);
            tap.move_to(frames, is_quiet, device.rate);
            (tap.last, tap.treble) = (now, tap.treble.on_to(treble));
            let ramps = tap.speakers.iter_mut().zip(speakers).chain(tap.sides.iter_mut().zip(sides));
            ramps.for_each(|(ramp, to)| *ramp = ramp.on_to(to));
        }
    }

    pub fn render(&self, speakers: &mut Channels, virtual_speakers: &mut VirtualSpeakers) {
        let Some(line) = &self.line else { return };
        for tap in self.taps.iter().flatten() {
            let mut block = [0.0; BLOCK];
            match tap.moving {
                None => tap.read(line, tap.frames, Ramp::steady(1.0), &mut block),
                Some((to, blocks)) => {
                    let eased = |blocks: usize| (FRAC_PI_2 * blocks as f32 / FADE_BLOCKS as f32).sin().powi(2);
                    let rising = Ramp { from: eased(blocks - 1), to: eased(blocks) };
                    tap.read(line, tap.frames, rising.map(|share| 1.0 - share), &mut block);
                    tap.read(line, to, rising, &mut block);
                }
            }
            speakers.as_flattened_mut().iter_mut().zip(tap.speakers).for_each(|(sum, gain)| add(sum, &block, gain));
            virtual_speakers.receive(&block, tap.sides);
        }
    }
}

impl Tap {
    /// While it carries no sound, it moves at once.
    fn move_to(&mut self, goal: usize, is_quiet: bool, rate: f32) {
        if let Some((to, _)) = self.moving.take_if(|(_, blocks)| *blocks == FADE_BLOCKS) {
            self.frames = to;
        }
        match &mut self.moving {
            Some((_, blocks)) => *blocks += 1,
            None if is_quiet => self.frames = goal,
            None if self.frames.abs_diff(goal) as f32 > TOLERANCE_SECONDS * rate => self.moving = Some((goal, 1)),
            None => {}
        }
    }

    fn read(&self, line: &DelayLine, frames: usize, gain: Ramp, sum: &mut Channel) {
        let [whole, low] = &line.read(frames);
        add(sum, whole, gain.times(self.treble));
        add(sum, low, gain.times(self.treble.map(|treble| 1.0 - treble)));
    }
}

/// How many times its own power a reflection contributes, because others arrive in step with it.
fn coherence(one: &Reflection, all: &[Option<Reflection>]) -> f32 {
    let overlap = |other: &Reflection| {
        let in_step = within(1.0 - (other.delay - one.delay).abs() / COHERENT_SECONDS, 0.0, 1.0);
        in_step * within(other.gain / one.gain, 0.0, 1.0)
    };
    all.iter().flatten().map(overlap).sum::<f32>().max(1.0)
}
