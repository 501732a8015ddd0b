//! The demo's point sounds.

use std::f32::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::parts::{Loop, band};

/// A compressor's drone, a fan, and a loose panel that buzzes.
pub fn dehumidifier() -> Loop {
    let mut sound = Loop::silent(5.0);
    for (hertz, strength) in [(98.0, 0.5), (147.2, 0.6), (294.4, 0.5), (441.6, 0.35), (736.0, 0.2), (1619.0, 0.08)] {
        sound.add_hum(hertz, strength);
    }
    sound.add_noise(13, |hertz| band(hertz, 300.0, 2500.0), |phase| 0.5 + 0.15 * (TAU * 90.0 * phase).sin());
    for tick in 0..245 {
        let phase = tick as f32 / 245.0;
        sound.add_ring(phase, 2900.0, 0.002, 1.6 * (TAU * phase).sin().powi(4), 0.5);
    }
    sound.in_mono().at_level(-20.0)
}

/// A small drone's motors and rotors. The rotors' hiss has the treble that the ear needs to tell its direction.
pub fn drone() -> Loop {
    let mut sound = Loop::silent(2.0);
    for overtone in (1..=8).map(|number| number as f32) {
        [186.0, 193.5].into_iter().for_each(|hertz| sound.add_hum(hertz * f64::from(overtone), 0.4 / overtone));
    }
    sound.add_noise(21, |hertz| band(hertz, 1500.0, 13_000.0), |phase| 0.4 + 0.2 * (TAU * 62.0 * phase).sin());
    sound.in_mono().at_level(-20.0)
}

/// A waltz for plucked strings, through a small loudspeaker.
pub fn radio() -> Loop {
    const BEATS: f32 = 24.0;
    /// Each bar's bass note and chord, then its tune, in semitones from middle C.
    const BARS: [([i8; 3], [Option<i8>; 3]); 8] = [
        ([-12, 4, 7], [Some(16), Some(19), Some(16)]),
        ([-15, 0, 4], [Some(21), None, Some(19)]),
        ([-10, 5, 9], [Some(17), Some(16), Some(14)]),
        ([-17, 2, 5], [Some(19), None, None]),
        ([-8, 4, 7], [Some(12), Some(16), Some(19)]),
        ([-7, 0, 9], [Some(24), None, Some(21)]),
        ([-17, 2, 5], [Some(19), Some(11), Some(14)]),
        ([-12, 4, 7], [Some(12), None, None]),
    ];
    let mut sound = Loop::silent(10.0);
    let mut pluck = |beat: usize, note: i8, decay: f32, strength: f32| {
        for overtone in (1..=8).map(|number| number as f32) {
            let hertz = 261.63 * (f32::from(note) / 12.0).exp2() * overtone;
            let strength = strength * band(hertz, 200.0, 4500.0) / overtone;
            sound.add_ring(beat as f32 / BEATS, hertz, decay / overtone.sqrt(), strength, 0.5);
        }
    };
    for (bar, ([bass, low, high], tune)) in BARS.into_iter().enumerate() {
        pluck(3 * bar, bass, 0.45, 1.0);
        for (beat, note) in [(1, low), (1, high), (2, low), (2, high)] {
            pluck(3 * bar + beat, note, 0.14, 0.35);
        }
        for (beat, note) in tune.into_iter().enumerate().filter_map(|(beat, note)| Some((beat, note?))) {
            pluck(3 * bar + beat, note, 0.5, 0.8);
        }
    }
    sound.add_noise(15, |hertz| band(hertz, 800.0, 4500.0), |_| 0.012);
    sound.in_mono().at_level(-20.0)
}

/// A boot on floorboards: the heel, then the sole.
pub fn step(seed: u64) -> Loop {
    let (mut sound, mut random) = (Loop::silent(0.45), Pcg32::seed_from_u64(seed));
    let sole = random.random_range(0.14..0.2);
    for (phase, force) in [(0.0, 1.0), (sole, 0.45)] {
        for (hertz, decay, strength) in
            [(95.0, 0.04, 1.0), (210.0, 0.03, 0.9), (470.0, 0.016, 0.7), (1250.0, 0.006, 0.5)]
        {
            sound.add_ring(phase, hertz * random.random_range(0.88..1.12), decay, strength * force, 0.5);
        }
    }
    let scuff = |phase: f32| 0.25 * (-phase * 40.0).exp() + 0.1 * (-((phase - sole) * 22.0).powi(2)).exp();
    sound.add_noise(20 + 2 * seed, |hertz| band(hertz, 900.0, 6000.0), scuff);
    sound.in_mono().at_level(-24.0)
}

/// An empty tin that strikes something hard.
pub fn can() -> Loop {
    let mut sound = Loop::silent(0.9);
    let modes = [
        (310.0, 0.03, 0.8),
        (742.0, 0.1, 1.0),
        (1187.0, 0.08, 0.8),
        (2113.0, 0.07, 0.7),
        (3340.0, 0.04, 0.5),
        (5270.0, 0.02, 0.4),
    ];
    for (hertz, decay, strength) in modes {
        sound.add_ring(0.0, hertz, decay, strength, 0.5);
    }
    sound.add_noise(31, |hertz| band(hertz, 1500.0, 9000.0), |phase| 0.5 * (-phase * 120.0).exp());
    sound.in_mono().at_level(-26.0)
}

/// A dry clap with cupped hands.
pub fn clap() -> Loop {
    let mut sound = Loop::silent(0.12);
    sound.add_noise(41, |hertz| band(hertz, 500.0, 3000.0), |phase| (-phase * 22.0).exp());
    sound.add_noise(43, |hertz| band(hertz, 2000.0, 12_000.0), |phase| 0.7 * (-phase * 70.0).exp());
    sound.add_ring(0.0, 380.0, 0.005, 0.9, 0.5);
    sound.in_mono().at_level(-27.0)
}

/// A rifle: the crack, and the thump of the blast.
pub fn shot() -> Loop {
    let mut sound = Loop::silent(0.4);
    sound.add_noise(51, |hertz| band(hertz, 1200.0, 10_000.0), |phase| (-phase * 60.0).exp());
    sound.add_noise(53, |hertz| band(hertz, 90.0, 900.0), |phase| 1.2 * (-phase * 14.0).exp());
    sound.add_ring(0.0, 72.0, 0.04, 1.6, 0.5);
    sound.in_mono().at_level(-25.0)
}

/// Steel on stone, and the grit that falls.
pub fn pick() -> Loop {
    let mut sound = Loop::silent(0.4);
    for (hertz, decay, strength) in [(180.0, 0.015, 1.0), (2480.0, 0.03, 0.6), (4130.0, 0.02, 0.5)] {
        sound.add_ring(0.0, hertz, decay, strength, 0.5);
    }
    let grit = |phase: f32| 0.6 * (-phase * 50.0).exp() + 0.07 * (-((phase - 0.3) * 7.0).powi(2)).exp();
    sound.add_noise(61, |hertz| band(hertz, 1000.0, 7000.0), grit);
    sound.in_mono().at_level(-27.0)
}

/// A mallet on a plank.
pub fn hammer() -> Loop {
    let mut sound = Loop::silent(0.3);
    for (hertz, decay, strength) in [(165.0, 0.03, 0.9), (410.0, 0.022, 1.0), (830.0, 0.014, 0.7), (1720.0, 0.006, 0.5)]
    {
        sound.add_ring(0.0, hertz, decay, strength, 0.5);
    }
    sound.add_noise(71, |hertz| band(hertz, 800.0, 5000.0), |phase| 0.4 * (-phase * 90.0).exp());
    sound.in_mono().at_level(-25.0)
}
