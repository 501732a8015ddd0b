//! Synthesises the demo's loops. Every part of each is periodic in the loop's length, so there is no seam.

use std::f32::consts::TAU;
use std::fs;
use std::path::Path;

use anyhow::Result;
use propagation_harness::audio::Clip;
use propagation_harness::synth::{RATE, noise};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

/// Makes Godot's own players loop the file too, for the demo's comparison, and leaves it uncompressed.
const IMPORT_SETTINGS: &str = "[remap]\n\nimporter=\"wav\"\n\n[params]\n\nedit/loop_mode=2\ncompress/mode=0\n";

pub fn write_all(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for (name, sound) in [("rain", rain()), ("machinery", machinery()), ("stove", stove())] {
        sound.0.save(&folder.join(format!("{name}.wav")))?;
        let settings = folder.join(format!("{name}.wav.import"));
        if !settings.exists() {
            fs::write(settings, IMPORT_SETTINGS)?;
        }
    }
    Ok(())
}

/// A hiss that swells with the gusts, the drumming of the roof, and single drops near by.
fn rain() -> Loop {
    let (mut sound, mut random) = (Loop::silent(14.0), Pcg32::seed_from_u64(1));
    let gust = |phase: f32| 1.0 + 0.1 * (TAU * 2.0 * phase).sin() + 0.06 * (TAU * 5.0 * phase + 1.0).sin();
    sound.add_noise(1, |hertz| band(hertz, 350.0, 7500.0) * hertz.powf(-0.35), |phase| 0.5 * gust(phase));
    sound.add_noise(3, |hertz| band(hertz, 70.0, 320.0), |_| 0.3);
    for _ in 0..9000 {
        let hertz = 900.0 * 2f32.powf(random.random_range(0.0..3.2));
        let strength = 2.4 * random.random::<f32>().powi(5);
        sound.add_ring(random.random(), hertz, random.random_range(0.0004..0.0018), strength, random.random());
    }
    for _ in 0..70 {
        let (hertz, strength) = (random.random_range(600.0..1900.0), random.random_range(0.3..1.1));
        sound.add_ring(random.random(), hertz, 0.012, strength, random.random());
    }
    sound.at_level(-22.0)
}

/// A motor's hum, and a piston that knocks and breathes twice a second.
fn machinery() -> Loop {
    const STROKES: usize = 12;
    let (mut sound, mut random) = (Loop::silent(6.0), Pcg32::seed_from_u64(2));
    for (hertz, strength) in [(50.0, 0.6), (100.0, 0.8), (150.5, 0.35), (200.0, 0.3), (301.0, 0.14), (1180.0, 0.03)] {
        for (index, frame) in sound.0.frames.iter_mut().enumerate() {
            let sample = strength * (TAU * (hertz * index as f64 / f64::from(RATE)).fract() as f32).sin();
            *frame = frame.map(|ear| ear + sample);
        }
    }
    let breath = |phase: f32| 0.08 + 0.4 * (0.5 - 0.5 * (TAU * STROKES as f32 * phase).cos()).powi(4);
    sound.add_noise(5, |hertz| band(hertz, 1200.0, 5000.0), breath);
    sound.add_noise(7, |hertz| band(hertz, 60.0, 300.0), |_| 0.25);
    for stroke in 0..STROKES {
        let (phase, force) = (stroke as f32 / STROKES as f32, random.random_range(0.8..1.0));
        for (hertz, decay, strength) in [(72.0, 0.07, 2.2), (233.0, 0.04, 1.1), (617.0, 0.03, 0.7), (1710.0, 0.02, 0.4)]
        {
            sound.add_ring(phase, hertz, decay, strength * force, 0.5);
        }
        sound.add_ring(phase + 0.3 / STROKES as f32, 2630.0, 0.008, 0.6, 0.3);
    }
    sound.at_level(-21.0)
}

/// The draught of a fire, with crackles that come in bunches.
fn stove() -> Loop {
    let (mut sound, mut random) = (Loop::silent(11.0), Pcg32::seed_from_u64(3));
    sound.add_noise(9, |hertz| band(hertz, 60.0, 260.0), |phase| 0.5 + 0.12 * (TAU * 7.0 * phase).sin());
    sound.add_noise(11, |hertz| band(hertz, 1500.0, 5000.0), |_| 0.04);
    for _ in 0..90 {
        let (phase, side, strength) = (random.random::<f32>(), random.random(), 5.0 * random.random::<f32>().powi(2));
        for _ in 0..random.random_range(1..6) {
            let hertz = random.random_range(900.0..6000.0);
            sound.add_ring(phase + random.random_range(0.0..0.006), hertz, 0.0006, strength, side);
        }
    }
    sound.at_level(-27.0)
}

/// A gentle band-pass.
fn band(hertz: f32, low: f32, high: f32) -> f32 {
    ((1.0 + (low / hertz).powi(4)) * (1.0 + (hertz / high).powi(4))).sqrt().recip()
}

/// A loop in the making. A phase is a place in it, from 0 to 1.
struct Loop(Clip);

impl Loop {
    fn silent(seconds: f32) -> Self {
        Self(Clip { frames: vec![[0.0; 2]; (seconds * RATE) as usize], rate: RATE })
    }

    /// Adds different noise to each ear.
    fn add_noise(&mut self, seed: u64, spectrum: impl Fn(f32) -> f32, envelope: impl Fn(f32) -> f32) {
        let [left, right] = [seed, seed + 1].map(|seed| noise(self.0.seconds(), seed, &spectrum));
        for (index, frame) in self.0.frames.iter_mut().enumerate() {
            let gain = envelope(index as f32 / left.len() as f32);
            *frame = [frame[0] + gain * left[index], frame[1] + gain * right[index]];
        }
    }

    /// Adds a damped sine, whose tail wraps round. `side` is 0 for the left and 1 for the right.
    fn add_ring(&mut self, phase: f32, hertz: f32, decay_seconds: f32, strength: f32, side: f32) {
        let length = self.0.frames.len();
        for step in 0..(8.0 * decay_seconds * RATE) as usize {
            let seconds = step as f32 / RATE;
            let sample = strength * (TAU * hertz * seconds).sin() * (-seconds / decay_seconds).exp();
            let frame = &mut self.0.frames[((phase * length as f32) as usize + step) % length];
            *frame = [frame[0] + sample * (1.0 - side).sqrt(), frame[1] + sample * side.sqrt()];
        }
    }

    fn at_level(mut self, db: f32) -> Self {
        let gain = 10f32.powf((db - self.0.db()) / 20.0);
        self.0.frames.as_flattened_mut().iter_mut().for_each(|sample| *sample *= gain);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_loop_clips_or_has_a_seam() {
        for Loop(Clip { frames, .. }) in [rain(), machinery(), stove()] {
            assert!(frames.as_flattened().iter().all(|sample| sample.abs() < 1.0));
            let steps = frames.windows(2).map(|pair| (pair[1][0] - pair[0][0]).powi(2));
            let usual_step = (steps.sum::<f32>() / frames.len() as f32).sqrt();
            assert!((frames[0][0] - frames[frames.len() - 1][0]).abs() < 3.0 * usual_step);
        }
    }
}
