//! A host for the renderer, with one tick for each block.

use std::sync::Arc;

use assert_no_alloc::{assert_no_alloc, violation_count};
use glam::Vec3;
use propagation_harness::audio::Clip;
use propagation_render::{
    Arrival, BLOCK, Control, Frame, Input, PanLaw, Placement, Renderer, VoiceHandle, VoiceMix, VoiceSettings,
    VoiceStatus,
};

pub const RATE: f32 = 48_000.0;

/// Plays mono samples once.
pub struct Samples(std::vec::IntoIter<f32>);

impl Input for Samples {
    fn pull(&mut self, _: f32, frames: &mut [Frame]) -> usize {
        frames.iter_mut().zip(&mut self.0).map(|(frame, sample)| *frame = [sample; 2]).count()
    }
}

pub struct Rig {
    pub control: Control,
    pub renderer: Renderer,
    pub rate: f32,
    /// How many pairs of speakers there are, and which of them is recorded.
    pub pairs: usize,
    pub recorded_pair: usize,
}

impl Rig {
    pub fn new(rate: f32) -> Self {
        Self::panning_by(PanLaw::Sine, rate)
    }

    pub fn panning_by(law: PanLaw, rate: f32) -> Self {
        let (control, renderer) = Control::new(rate, 0.5, law);
        let mut rig = Self { control, renderer, rate, pairs: 1, recorded_pair: 0 };
        // Once a tick has been late by a block, the timeline has no latency left, and starts fall on the next block.
        rig.control.finish_tick(0.0);
        rig.block();
        rig
    }

    pub fn start(&mut self, samples: &[f32], wait: f32, settings: VoiceSettings) -> (VoiceHandle, Arc<VoiceStatus>) {
        let status = Arc::<VoiceStatus>::default();
        let handle = self.control.start(Box::new(Samples(Vec::from(samples).into_iter())), status.clone(), wait);
        self.control.set(&handle, settings);
        (handle, status)
    }

    pub fn block(&mut self) -> [Frame; BLOCK] {
        let mut block = [[0.0; 2]; BLOCK];
        assert_no_alloc(|| {
            self.renderer.read(0, self.recorded_pair, self.pairs, &mut block);
            self.renderer.end_block();
        });
        assert_eq!(violation_count(), 0);
        block
    }

    pub fn record(&mut self, seconds: f32) -> Clip {
        let mut frames = Vec::new();
        while (frames.len() as f32) < seconds * self.rate {
            self.control.finish_tick(BLOCK as f32 / self.rate);
            frames.extend(self.block());
        }
        Clip { frames, rate: self.rate }
    }
}

pub fn arrival(focus: Vec3) -> Arrival {
    Arrival { gain: 1.0, cutoff: 22_000.0, placement: Placement { focus, strength: 1.0 }, delay: 0.0 }
}

pub fn heard_from(focus: Vec3) -> VoiceSettings {
    let mix = VoiceMix { arrivals: [Some(arrival(focus)), None, None], send_cutoff: 22_000.0, ..VoiceMix::default() };
    VoiceSettings { pitch: 1.0, mix, ..VoiceSettings::default() }
}

/// A unit vector this many degrees to the right of straight ahead.
pub fn to_the_right(degrees: f32) -> Vec3 {
    Vec3::NEG_Z.rotate_y(-degrees.to_radians())
}

pub fn sine(hertz: f32, seconds: f32) -> Vec<f32> {
    let phase = |index: usize| (index as f64 * f64::from(hertz / RATE)).fract() as f32;
    (0..(seconds * RATE) as usize).map(|index| 0.1 * (phase(index) * std::f32::consts::TAU).sin()).collect()
}

/// The level of the treble in the loudest 20 ms, relative to the whole clip. A click in a low tone raises it.
pub fn clicks_db(clip: &Clip) -> f32 {
    let windows = clip.windows(0.02, 0.01).filter(|window| !window.is_silent());
    windows.map(|window| window.bands_db(&[2000.0, 20_000.0])[0]).fold(f32::MIN, f32::max) - clip.db()
}

#[track_caller]
pub fn near(what: &str, figure: f32, expected: f32, tolerance: f32) {
    println!("{what}: {figure:.3}");
    assert!((figure - expected).abs() <= tolerance, "{what} is {figure}, not within {tolerance} of {expected}");
}
