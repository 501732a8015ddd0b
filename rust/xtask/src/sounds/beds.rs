//! The loops that fill the demo's rooms and run along its river.

use std::f32::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::parts::{Loop, band};

/// A hiss that swells with the gusts, the drumming of the roof, and single drops near by.
pub fn rain() -> Loop {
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
pub fn machinery() -> Loop {
    const STROKES: usize = 12;
    let (mut sound, mut random) = (Loop::silent(6.0), Pcg32::seed_from_u64(2));
    for (hertz, strength) in [(50.0, 0.6), (100.0, 0.8), (150.5, 0.35), (200.0, 0.3), (301.0, 0.14), (1180.0, 0.03)] {
        sound.add_hum(hertz, strength);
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
pub fn stove() -> Loop {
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

/// The rush of shallow water, with bubbles of every size.
pub fn river() -> Loop {
    let (mut sound, mut random) = (Loop::silent(9.0), Pcg32::seed_from_u64(4));
    let surge = |phase: f32| 0.4 + 0.05 * (TAU * 4.0 * phase).sin();
    sound.add_noise(13, |hertz| band(hertz, 150.0, 4000.0) * hertz.powf(-0.3), surge);
    for _ in 0..2500 {
        let (hertz, strength) = (350.0 * 2f32.powf(random.random_range(0.0..3.0)), random.random::<f32>().powi(3));
        sound.add_ring(random.random(), hertz, 7.0 / hertz, 1.2 * strength, 0.5);
    }
    sound.in_mono().at_level(-22.0)
}
