//! A voice's reflections.

use std::sync::Arc;

use glam::{Mat3, Vec3};
use propagation_render::{Hearer, Hrtf, Reflection, VoiceSettings};

use crate::rig::*;

/// A voice of which only reflections are heard, from the right, at these delays.
fn reflected(delays: &[f32]) -> VoiceSettings {
    let mut settings = heard_from(Vec3::NEG_Z);
    settings.mix.arrivals[0].as_mut().unwrap().gain = 0.0;
    settings.mix.hearer = Hearer { id: 7, head: Mat3::IDENTITY, strength: 1.0 };
    for (place, &delay) in settings.mix.reflections.iter_mut().zip(delays) {
        *place = Some(Reflection { gain: 1.0, treble: 1.0, direction: Vec3::X, delay });
    }
    settings
}

#[test]
fn an_echo_arrives_after_its_voice_has_stopped_and_follows_the_head() {
    for is_binaural in [false, true] {
        let mut rig = Rig::new(RATE);
        rig.control.set_headphones(is_binaural.then(|| Arc::new(Hrtf::built_in())).as_ref());
        let (handle, status) = rig.start(&sine(2000.0, 0.02), 0.0, reflected(&[0.2, 0.45]));
        assert!(rig.record(0.1).db_or_silence() < -150.0);
        rig.control.stop(handle, 0.0);
        let first = rig.record(0.2);
        rig.control.turn_head(7, Mat3::from_rotation_y(std::f32::consts::PI));
        let second = rig.record(0.2);
        assert!(first.balance_db() > 5.0 && second.balance_db() < -5.0, "{}", second.balance_db());
        near("the second echo", second.db() - first.db(), 0.0, 1.0);
        rig.record(0.1);
        assert!(rig.record(0.1).is_silent() && Arc::strong_count(&status) == 1);
    }
}

#[test]
fn a_reflection_that_appears_moves_or_goes_neither_clicks_nor_bends_the_pitch() {
    let mut rig = Rig::new(RATE);
    let (handle, _) = rig.start(&sine(200.0, 9.0), 0.0, reflected(&[]));
    let mut clip = rig.record(0.1);
    let gliding = (0..30).map(|step| vec![0.02 + step as f32 * 0.0007]);
    for delays in gliding.chain(vec![vec![0.04, 0.3]; 5]).chain([vec![]]) {
        rig.control.set(&handle, reflected(&delays));
        clip.frames.extend(rig.record(0.1).frames);
    }
    assert!(clicks_db(&clip) < -55.0, "{}", clicks_db(&clip));
}

#[test]
fn reflections_that_arrive_together_add_in_power_and_treble_is_their_own() {
    let level = |hertz: f32, settings: VoiceSettings| {
        let mut rig = Rig::new(RATE);
        let _voice = rig.start(&sine(hertz, 1.0), 0.0, settings);
        rig.record(0.5).between(0.2, 0.5).db()
    };
    near("four at once", level(200.0, reflected(&[0.02; 4])) - level(200.0, reflected(&[0.02])), 6.0, 0.1);
    let mut dull = reflected(&[0.02]);
    dull.mix.reflections[0].as_mut().unwrap().treble = 0.5;
    for (hertz, expected) in [(200.0, 0.0), (6000.0, -5.0)] {
        near("a dull one", level(hertz, dull.clone()) - level(hertz, reflected(&[0.02])), expected, 0.7);
    }
}

#[test]
fn a_voice_that_comes_and_goes_mid_sound_leaves_no_edge_in_its_echo() {
    let mut rig = Rig::new(RATE);
    let mut unheard = reflected(&[0.15]);
    unheard.mix.arrivals[0] = None;
    let (handle, _) = rig.start(&sine(200.0, 9.0), 0.0, unheard.clone());
    let mut clip = rig.record(0.1);
    for settings in [reflected(&[0.15]), unheard, reflected(&[0.15])] {
        rig.control.set(&handle, settings);
        clip.frames.extend(rig.record(0.31).frames);
    }
    assert!(clicks_db(&clip) < -55.0, "{}", clicks_db(&clip));
}

#[test]
fn only_so_many_stopped_voices_go_on_echoing() {
    let mut rig = Rig::new(RATE);
    let voices: Vec<_> = (0..40).map(|_| rig.start(&sine(200.0, 0.02), 0.0, reflected(&[1.0]))).collect();
    rig.record(0.05);
    let statuses: Vec<_> =
        voices.into_iter().map(|(handle, status)| (rig.control.stop(handle, 0.0), status).1).collect();
    rig.record(0.2);
    assert_eq!(statuses.iter().filter(|status| Arc::strong_count(status) > 1).count(), 24);
}
