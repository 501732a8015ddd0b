//! Moves one sound smoothly round the listener, on speakers, on headphones, or between the two.

use glam::{Vec2, Vec3};

use crate::binaural::Binaural;
use crate::block::{BLOCK, MOST_CHANNELS, MOST_PAIRS, Ramp, Stereo, add, add_stereo, usable_gain, within};
use crate::head::HeadFilters;
use crate::speakers::{CENTER, Pan, PanLaw, SpeakerGains};

/// Directions arrive in steps, once a tick, and steps in the ears' delays would be heard as roughness. So a direction
/// passes through two smoothing stages, each with this time constant.
const SMOOTHING_SECONDS: f32 = 0.012;
/// A direction this close to its goal snaps to it.
const SETTLED: f32 = 1e-5;

/// The channels of one destination, in Godot's order.
pub(crate) type Channels = [Stereo; MOST_PAIRS];

/// Where a sound is heard from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    /// Its direction from a head that faces -Z, with +X on its right. The length is 1 for a point and 0 for all round.
    pub focus: Vec3,
    /// Godot's `panning_strength`, where 1 is usual. Headphones treat anything higher as 1.
    pub strength: f32,
}

/// What the listener is listening on, in one block.
pub(crate) struct Device {
    pub rate: f32,
    pub pairs: usize,
    /// The project's `3d_panning_strength`, which applies to speakers.
    pub panning_strength: f32,
    pub pan_law: PanLaw,
    /// From 0 for speakers to 1 for headphones.
    pub binaural_share: Ramp,
    pub head: Option<Box<HeadFilters>>,
}

impl Device {
    /// Where to pan a sound on the speakers. They have no height, so a sound widens as it rises.
    pub fn pan(&self, focus: Vec3, strength: f32) -> Pan {
        let level = Vec2::new(focus.x, -focus.z);
        let strength = within(strength * self.panning_strength, 0.0, f32::MAX);
        let stereo = self.pan_law.stereo(level, strength);
        let strength = level.length().min(1.0) * strength.min(1.0);
        Pan { azimuth: level.normalize_or(Vec2::Y), strength, stereo, pairs: self.pairs }
    }
}

#[derive(Default)]
pub(crate) struct Panner {
    /// The output of each smoothing stage. `None` before the first block, which starts in place.
    stages: Option<[Vec3; 2]>,
    strength: f32,
    gain: Ramp,
    /// Each speaker's gain in this block.
    pub speakers: [Ramp; MOST_CHANNELS],
    /// The left and the right gain of Godot's stereo law in this block, whatever the device.
    pub stereo: [Ramp; 2],
    /// `None` while it is not in use.
    binaural: Option<Binaural>,
}

impl Panner {
    /// Moves one block towards a gain and a placement. `law` pans it on speakers.
    pub fn advance(&mut self, gain: f32, placement: Placement, law: fn(Pan) -> SpeakerGains, device: &Device) {
        let goal = Some(placement.focus).filter(|focus| focus.is_finite()).unwrap_or_default().clamp_length_max(1.0);
        let (is_new, gain) = (self.stages.is_none(), usable_gain(gain));
        let amount = 1.0 - (-(BLOCK as f32) / (SMOOTHING_SECONDS * device.rate)).exp();
        let follow = |now: Vec3, goal: Vec3| if now.abs_diff_eq(goal, SETTLED) { goal } else { now.lerp(goal, amount) };
        let [first, second] = self.stages.unwrap_or([goal; 2]);
        let first = follow(first, goal);
        self.stages = Some([first, follow(second, first)]);
        self.strength = within(placement.strength, 0.0, f32::MAX);
        self.gain = if is_new { Ramp::steady(gain) } else { self.gain.on_to(gain) };

        // Speakers follow the goal at once, as Godot's players do.
        let pan = device.pan(goal, self.strength);
        for (side, to) in self.stereo.iter_mut().zip(pan.stereo) {
            *side = if is_new { Ramp::steady(to) } else { side.on_to(to) };
        }
        for (speaker, panned) in self.speakers.iter_mut().zip(law(pan)) {
            let to = usable_gain(panned * gain * (1.0 - device.binaural_share.to));
            *speaker = if is_new { Ramp::steady(to) } else { speaker.on_to(to) };
        }
    }

    /// Adds a dry sound to the speakers. Those on each side play that side of it, and the others play both.
    pub fn add_to_speakers(&self, input: &Stereo, output: &mut Channels) {
        for (pair, (output, gains)) in output.iter_mut().zip(self.speakers.as_chunks::<2>().0).enumerate() {
            for (side, (output, &gain)) in output.iter_mut().zip(gains).enumerate() {
                if pair == CENTER / 2 {
                    input.iter().for_each(|input| add(output, input, gain.map(|gain| gain / 2.0)));
                } else {
                    add(output, &input[side], gain);
                }
            }
        }
    }

    /// Adds a sound to the headphones, if they are in use.
    pub fn add_to_headphones(&mut self, input: &Stereo, device: &Device, output: &mut Stereo) {
        let (Some(head), Some([_, focus])) = (device.head.as_ref(), self.stages) else { return };
        if device.binaural_share.is_zero() {
            self.binaural = None;
            return;
        }
        let binaural = self.binaural.get_or_insert(Binaural::EMPTY);
        let heard = binaural.process(input, focus * self.strength.min(1.0), head, device.rate);
        add_stereo(output, &heard, self.gain.times(device.binaural_share));
    }
}
