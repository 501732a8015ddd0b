//! The reverb and its return.

use glam::Vec3;
use propagation_harness::audio::Clip;
use propagation_harness::synth;
use propagation_render::{Arrival, Character, MOST_SLOTS, Placement, Return, ReverbSend, VoiceSettings};

use crate::rig::{Rig, arrival, heard_from, near, sine};

const LOW: [f32; 2] = [250.0, 500.0];
const HIGH: [f32; 2] = [2500.0, 3200.0];

fn ringing(decay: [f32; 2]) -> Return {
    Return { character: Character { decay, ..Character::default() }, gain: 1.0, ..Return::default() }
}

/// A voice that is sent whole into the first reverb, at a gain that makes up for its being centred.
fn wet_only() -> VoiceSettings {
    let mut settings = heard_from(Vec3::ZERO);
    settings.mix.arrivals[0] = Some(Arrival { gain: 0.0, ..arrival(Vec3::ZERO) });
    settings.mix.sends.push(ReverbSend { slot: 0, gain: std::f32::consts::SQRT_2 });
    settings
}

impl Rig {
    fn with_reverb(rate: f32, heard: Return) -> Self {
        let mut rig = Self::new(rate);
        rig.control.set_reverb(0, heard);
        rig
    }

    /// Starts a voice into the reverb, and records.
    fn play(&mut self, input: &[f32], seconds: f32) -> Clip {
        // The silence keeps an impulse from being taken for a wave that was cut off.
        let _ = self.start(&[input, &[0.0]].concat(), 0.0, wet_only());
        self.record(seconds)
    }
}

fn noise([low, high]: [f32; 2]) -> Vec<f32> {
    synth::noise(8.0, 1, |hertz| f32::from((low..high).contains(&hertz)))
}

#[test]
fn each_band_decays_in_its_own_time_at_any_rate() {
    for rate in [22_050.0, 48_000.0, 96_000.0] {
        for decay in [[0.15, 0.15], [0.4, 0.2], [1.0, 1.5], [2.0, 0.6], [15.0, 6.0]] {
            let tail = Rig::with_reverb(rate, ringing(decay)).play(&[1.0], decay[0].max(decay[1]) + 0.2);
            for (band, seconds) in [LOW, HIGH].into_iter().zip(decay) {
                near(&format!("{rate} Hz, {decay:?}, {band:?}"), tail.band(band).decay_seconds() / seconds, 1.0, 0.15);
            }
        }
    }
}

#[test]
fn the_level_does_not_depend_on_the_character() {
    let input = noise([100.0, 1000.0]);
    let level = Clip { frames: input.iter().map(|&sample| [sample; 2]).collect(), rate: synth::RATE }.db();
    for seconds in [0.15, 0.5, 2.0, 15.0] {
        for (diffusion, density) in [(1.0, 1.0), (0.0, 1.0), (0.7, 0.0)] {
            let character = Character { decay: [seconds; 2], pre_delay: 0.02, diffusion, density };
            let heard = Rig::with_reverb(synth::RATE, Return { character, ..ringing([1.0; 2]) })
                .play(&input, 8.0)
                .between(4.0, 8.0);
            near(&format!("{character:?}"), heard.db() - level, 0.0, 0.7);
            near("balance", heard.balance_db(), 0.0, 1.5);
        }
    }
}

#[test]
fn the_pre_delay_is_when_it_begins() {
    for pre_delay in [0.005, 0.1, 0.5] {
        let character = Character { decay: [4.0; 2], pre_delay, ..Character::default() };
        let tail = Rig::with_reverb(48_000.0, Return { character, ..ringing([1.0; 2]) }).play(&[1.0], 1.0);
        let onset = tail.frames.iter().position(|frame| frame[0].abs() > 1e-3).unwrap();
        near("onset", onset as f32 / 48_000.0, pre_delay, 1e-4);
    }
}

/// The share of samples beyond one standard deviation, over that of Gaussian noise. It is 1 for a wash.
fn echo_density(clip: &Clip) -> f32 {
    let deviation = (clip.frames.iter().map(|frame| frame[0].powi(2)).sum::<f32>() / clip.frames.len() as f32).sqrt();
    clip.frames.iter().filter(|frame| frame[0].abs() > deviation).count() as f32 / clip.frames.len() as f32 / 0.3173
}

#[test]
fn the_tail_is_soon_a_wash_unless_it_is_asked_to_be_sparse() {
    let density_at = |seconds: f32, at: f32, diffusion: f32, density: f32| {
        let character = Character { decay: [seconds; 2], pre_delay: 0.0, diffusion, density };
        let tail = Rig::with_reverb(48_000.0, Return { character, ..ringing([1.0; 2]) }).play(&[1.0], at + 0.1);
        echo_density(&tail.between(at, at + 0.02))
    };
    for (seconds, at) in [(0.15, 0.03), (0.5, 0.05), (2.0, 0.1), (15.0, 0.2)] {
        near(&format!("{seconds} s, after {at} s"), density_at(seconds, at, 1.0, 1.0), 1.0, 0.2);
    }
    assert!(density_at(2.0, 0.1, 0.0, 1.0) < 0.8 && density_at(2.0, 0.1, 1.0, 0.0) < 0.8);
}

#[test]
fn no_frequency_rings_out_from_the_rest() {
    for seconds in [0.3, 1.0, 4.0, 15.0] {
        let tail = Rig::with_reverb(48_000.0, ringing([seconds; 2])).play(&[1.0], seconds);
        // Decaying Gaussian noise scores about 4.
        let ringing = tail.between(0.2 * seconds, 0.9 * seconds).ringing_db();
        println!("{seconds} s: {ringing:.1} dB");
        assert!(ringing < 7.0);
    }
}

#[test]
fn a_change_of_any_control_neither_clicks_nor_pumps() {
    let hum = sine(200.0, 8.0);
    let goals = [
        Return {
            character: Character { decay: [8.0, 2.0], pre_delay: 0.2, diffusion: 0.2, density: 0.3 },
            ..ringing([1.0; 2])
        },
        Return { cutoff: 400.0, placement: Placement { focus: Vec3::X, strength: 1.0 }, ..ringing([0.15; 2]) },
    ];
    for goal in goals {
        let [tone, wash] = [&hum, &noise([100.0, 250.0])].map(|input| {
            let mut rig = Rig::with_reverb(48_000.0, ringing([0.6; 2]));
            let before = rig.play(input, 3.2).between(1.0, 3.2).db();
            rig.control.set_reverb(0, goal);
            (before, rig.record(4.0))
        });
        let clicks = tone.1.windows(0.02, 0.01).map(|window| window.bands_db(&[2000.0, 20_000.0])[0]);
        let loudest = clicks.fold(f32::MIN, f32::max) - tone.0;
        assert!(loudest < -45.0, "{goal:?}: {loudest}");
        wash.1.windows(0.5, 0.25).for_each(|window| near("level", window.db() - wash.0, 0.0, 2.5));
    }
}

#[test]
fn a_narrow_return_keeps_its_side_at_every_frequency_and_any_width_keeps_the_level() {
    let input = noise([100.0, 4000.0]);
    let [narrow, between, wide] = [1.0, 0.5, 0.0]
        .map(|focus| Placement { focus: Vec3::X * focus, strength: 1.0 })
        .map(|placement| Rig::with_reverb(48_000.0, Return { placement, ..ringing([0.5; 2]) }).play(&input, 3.0));
    for hertz in [200.0, 310.0, 440.0, 770.0] {
        near("right over left", narrow.band([hertz, hertz + 2.0]).balance_db(), 6.02, 0.01);
    }
    [narrow, between].iter().for_each(|heard| near("level", heard.db(), wide.db(), 0.5));
}

#[test]
fn bad_samples_and_controls_do_no_harm() {
    let mut rig = Rig::with_reverb(48_000.0, ringing([0.5; 2]));
    let clean = Rig::with_reverb(48_000.0, ringing([0.5; 2])).play(&[1.0], 0.5).db();
    for bad in [f32::NAN, f32::INFINITY, -1e30, 1e5] {
        let _ = rig.start(&[bad, 0.0], 0.0, wet_only());
    }
    near("beside bad samples", rig.play(&[1.0], 0.5).db(), clean, 0.01);
    for bad in [f32::NAN, f32::INFINITY, -1.0, 0.0] {
        let character = Character { decay: [bad; 2], pre_delay: bad, diffusion: bad, density: bad };
        let (placement, send) =
            (Placement { focus: Vec3::splat(bad), strength: bad }, ReverbSend { slot: 0, gain: bad });
        let feed = Some(ReverbSend { slot: 1, ..send });
        rig.control.set_reverb(0, Return { character, gain: bad, placement, cutoff: bad, feed, ..Return::default() });
        rig.control.set_reverb(MOST_SLOTS, Return::default());
        let mut settings = VoiceSettings { delay: bad.min(1.0), ..wet_only() };
        settings.mix.arrivals[0] = Some(Arrival { gain: bad, cutoff: bad, placement, delay: bad });
        (settings.mix.sends[0], settings.mix.send_cutoff) = (send, bad);
        let (voice, _) = rig.start(&[0.5; 2000], 0.0, settings);
        assert!(rig.play(&[0.5; 2000], 0.1).frames.as_flattened().iter().all(|sample| sample.is_finite()), "{bad}");
        rig.control.stop(voice, 0.0);
    }
    rig.record(0.1);
    rig.control.set_reverb(0, Return { generation: 1, ..ringing([0.5; 2]) });
    rig.control.set_reverb(1, Return { generation: 1, ..Return::default() });
    rig.record(0.1);
    near("in its next generation", rig.play(&[1.0], 0.5).db(), clean, 0.01);
}

#[test]
fn a_tail_ends_in_true_silence_with_no_denormals_on_the_way() {
    let tail = Rig::with_reverb(48_000.0, ringing([1.0, 0.1])).play(&[1.0], 3.0);
    assert!(!tail.frames.as_flattened().iter().any(|sample| sample.is_subnormal()));
    assert!(tail.between(1.0, 1.1).db() > -130.0);
    assert!(tail.between(2.5, 3.0).frames.iter().all(|&frame| frame == [0.0; 2]));
}

#[test]
fn one_reverb_feeds_another_by_the_gain_that_it_is_given() {
    let input = noise([100.0, 8000.0]);
    let straight = Rig::with_reverb(48_000.0, ringing([0.5; 2])).play(&input, 4.0).db();
    let mut rig = Rig::with_reverb(
        48_000.0,
        Return { gain: 0.0, feed: Some(ReverbSend { slot: 1, gain: 0.5 }), ..ringing([0.5; 2]) },
    );
    rig.control.set_reverb(1, ringing([0.3; 2]));
    near("fed", rig.play(&input, 4.0).db() - straight, -6.0, 0.7);
}
