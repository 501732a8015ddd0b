//! Six speakers round the head, one on each side of it, which play any number of reflections on headphones at a fixed
//! cost.

use glam::Vec3;

use crate::binaural::Binaural;
use crate::block::{BLOCK, Channel, Ramp, Stereo, add, add_stereo};
use crate::panner::Device;

pub(crate) const SIDES: usize = 6;
const DIRECTIONS: [Vec3; SIDES] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

struct VirtualSpeaker {
    /// What it plays in this block, if anything.
    input: Option<Channel>,
    /// `None` while it is silent.
    ears: Option<Binaural>,
}

pub(crate) struct VirtualSpeakers([VirtualSpeaker; SIDES]);

impl VirtualSpeakers {
    pub const SILENT: Self = Self([const { VirtualSpeaker { input: None, ears: None } }; SIDES]);

    /// Each speaker's gain for a sound from a direction. With a `strength` of 0 they are all the same.
    pub fn gains(direction: Vec3, strength: f32) -> [f32; SIDES] {
        // The speakers add in amplitude in the bass and in power in the treble, so this scale lies between the two.
        let scale = direction.abs().element_sum().max(1.0).sqrt().recip();
        let even = (SIDES as f32).powf(-0.75);
        DIRECTIONS.map(|side| even + (side.dot(direction).max(0.0) * scale - even) * strength.min(1.0))
    }

    pub fn receive(&mut self, input: &Channel, gains: [Ramp; SIDES]) {
        for (speaker, gain) in self.0.iter_mut().zip(gains).filter(|(_, gain)| !gain.is_zero()) {
            add(speaker.input.get_or_insert([0.0; BLOCK]), input, gain);
        }
    }

    /// Adds what has been received to the headphones.
    pub fn play(&mut self, device: &Device, output: &mut Stereo) {
        for (VirtualSpeaker { input, ears }, direction) in self.0.iter_mut().zip(DIRECTIONS) {
            let Some(head) = device.head.as_ref().filter(|_| input.is_some() || ears.is_some()) else { continue };
            let block = [input.unwrap_or([0.0; BLOCK]); 2];
            let heard = ears.get_or_insert(Binaural::EMPTY).process(&block, direction, head, device.rate);
            add_stereo(output, &heard, Ramp::steady(1.0));
            // One block of silence has now flushed the filters.
            if input.take().is_none() {
                *ears = None;
            }
        }
    }
}
