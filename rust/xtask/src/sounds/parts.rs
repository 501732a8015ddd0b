//! The building blocks of the demo's sounds. Each is periodic in the sound's length, so that loops are seamless.

use std::f32::consts::TAU;

use propagation_harness::audio::Clip;
use propagation_harness::synth::{RATE, noise};

/// The gain at `hertz` of a gentle band-pass filter from `low` to `high`.
pub fn band(hertz: f32, low: f32, high: f32) -> f32 {
    ((1.0 + (low / hertz).powi(4)) * (1.0 + (hertz / high).powi(4))).sqrt().recip()
}

/// A sound that is being synthesised. A phase is a position in it, from 0 at the start to 1 at the end.
pub struct Loop(pub Clip);

impl Loop {
    pub fn silent(seconds: f32) -> Self {
        Self(Clip { frames: vec![[0.0; 2]; (seconds * RATE) as usize], rate: RATE })
    }

    /// Adds different noise to each ear.
    pub fn add_noise(&mut self, seed: u64, spectrum: impl Fn(f32) -> f32, envelope: impl Fn(f32) -> f32) {
        let [left, right] = [seed, seed + 1].map(|seed| noise(self.0.seconds(), seed, &spectrum));
        for (index, frame) in self.0.frames.iter_mut().enumerate() {
            let gain = envelope(index as f32 / left.len() as f32);
            *frame = [frame[0] + gain * left[index], frame[1] + gain * right[index]];
        }
    }

    /// Adds a steady sine, which must fit the loop a whole number of times.
    pub fn add_hum(&mut self, hertz: f64, strength: f32) {
        for (index, frame) in self.0.frames.iter_mut().enumerate() {
            let sample = strength * (TAU * (hertz * index as f64 / f64::from(RATE)).fract() as f32).sin();
            *frame = frame.map(|ear| ear + sample);
        }
    }

    /// Adds a damped sine, whose tail wraps round to the start. `side` pans it, from 0 for left to 1 for right.
    pub fn add_ring(&mut self, phase: f32, hertz: f32, decay_seconds: f32, strength: f32, side: f32) {
        let length = self.0.frames.len();
        for step in 0..(8.0 * decay_seconds * RATE) as usize {
            let seconds = step as f32 / RATE;
            let sample = strength * (TAU * hertz * seconds).sin() * (-seconds / decay_seconds).exp();
            let frame = &mut self.0.frames[((phase * length as f32) as usize + step) % length];
            *frame = [frame[0] + sample * (1.0 - side).sqrt(), frame[1] + sample * side.sqrt()];
        }
    }

    /// Mixes the sound down to mono, as a point source needs.
    pub fn in_mono(mut self) -> Self {
        self.0.frames.iter_mut().for_each(|frame| *frame = [frame[0].midpoint(frame[1]); 2]);
        self
    }

    pub fn at_level(mut self, db: f32) -> Self {
        let gain = 10f32.powf((db - self.0.db()) / 20.0);
        self.0.frames.as_flattened_mut().iter_mut().for_each(|sample| *sample *= gain);
        self
    }
}
