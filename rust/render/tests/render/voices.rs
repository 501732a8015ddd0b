//! Voices: their timing, their delay, their faults and their panning on speakers.

use glam::Vec3;
use propagation_render::{Arrival, BLOCK, Frame, Input, PanLaw, VoiceSettings, VoiceStatus};

use crate::rig::{RATE, Rig, arrival, clicks_db, heard_from, near, sine, to_the_right};

/// The frames at which an impulse begins.
fn onsets(frames: &[Frame]) -> Vec<usize> {
    let mut loud: Vec<_> = (0..frames.len()).filter(|&frame| frames[frame][0].abs() > 0.2).collect();
    loud.dedup_by(|later, first| *later - *first < 32);
    loud
}

#[test]
fn starts_keep_their_rhythm_however_the_ticks_and_the_blocks_interleave() {
    // A driver asks for this many blocks at a time.
    for burst in [1, 2, 8] {
        let (mut rig, mut frames) = (Rig::new(RATE), Vec::new());
        for tick in 0..600 {
            if tick >= 60 && tick % 6 == 0 {
                let _ = rig.start(&[1.0, 0.0], 0.003, heard_from(Vec3::ZERO));
            }
            rig.control.finish_tick(1.0 / 60.0);
            while frames.len() < (tick + 1) * 800 {
                (0..burst).for_each(|_| frames.extend(rig.block()));
            }
        }
        let onsets = onsets(&frames);
        assert!(onsets.len() >= 88, "{onsets:?}");
        onsets.windows(2).for_each(|pair| near("frames apart", (pair[1] - pair[0]) as f32, 4800.0, 48.0));
    }
}

#[test]
fn the_latency_that_a_hitch_adds_is_taken_back() {
    let mut rig = Rig::new(RATE);
    (0..10).for_each(|_| _ = rig.block());
    (0..10).for_each(|_| rig.control.finish_tick(BLOCK as f32 / RATE));
    rig.record(0.6);
    let _ = rig.start(&[1.0, 0.0], 0.0, heard_from(Vec3::ZERO));
    near("frames late", onsets(&rig.record(0.2).frames)[0] as f32, 0.0, 100.0);
}

#[test]
fn each_arrival_has_its_own_delay_and_the_voice_plays_out_after_the_last() {
    let (mut rig, mut settings) = (Rig::new(RATE), VoiceSettings { delay: 0.25, ..heard_from(Vec3::ZERO) });
    settings.mix.arrivals[2] = Some(Arrival { delay: 0.125, ..arrival(Vec3::ZERO) });
    let (_voice, status) = rig.start(&[1.0, 0.0], 0.0, settings);
    let mut frames = rig.record(0.3).frames;
    assert!(status.has_ended() && !status.has_played_out());
    frames.extend(rig.record(0.1).frames);
    assert!(status.has_played_out());
    assert_eq!(onsets(&frames), [12_000, 18_000]);
}

#[test]
fn a_growing_delay_neither_bends_the_pitch_nor_clicks() {
    let mut rig = Rig::new(RATE);
    let (voice, _) = rig.start(&sine(200.0, 5.0), 0.0, VoiceSettings { delay: 0.05, ..heard_from(Vec3::ZERO) });
    let mut clip = rig.record(0.5);
    for step in 0..300 {
        rig.control.set(&voice, VoiceSettings { delay: 0.05 + 0.001 * step as f32, ..heard_from(Vec3::ZERO) });
        clip.frames.extend(rig.record(0.01).frames);
    }
    // Sliding the tap would lower the tone by 9%.
    let clip = clip.between(0.3, 3.5);
    let [bent, _, kept] = clip.bands_db(&[176.0, 186.0, 194.0, 206.0])[..] else { unreachable!() };
    assert!(kept - bent > 15.0 && clicks_db(&clip) < -60.0, "{kept} {bent} {}", clicks_db(&clip));
}

#[test]
fn pausing_resuming_and_stopping_do_not_click_and_end_in_silence() {
    let mut rig = Rig::new(RATE);
    let (voice, _) = rig.start(&sine(130.0, 5.0), 0.0, heard_from(Vec3::X));
    rig.record(0.1);
    let mut clip = rig.record(0.1);
    for paused in [true, false] {
        rig.control.set(&voice, VoiceSettings { paused, ..heard_from(Vec3::X) });
        let heard = rig.record(0.1);
        assert_eq!(heard.between(0.02, 0.1).is_silent(), paused);
        clip.frames.extend(heard.frames);
    }
    rig.control.stop(voice, 0.004);
    let end = rig.record(0.1);
    assert!(end.between(0.022, 0.1).is_silent());
    clip.frames.extend(end.frames);
    assert!(clicks_db(&clip) < -55.0, "{}", clicks_db(&clip));
}

#[test]
fn an_input_that_panics_ends_only_its_own_voice() {
    struct Panicking;
    impl Input for Panicking {
        fn pull(&mut self, _: f32, _: &mut [Frame]) -> usize {
            // A panic allocates, which is allowed for once.
            assert_no_alloc::permit_alloc(|| std::panic::resume_unwind(Box::new(())))
        }
    }
    let (mut rig, status) = (Rig::new(RATE), std::sync::Arc::<VoiceStatus>::default());
    let bad = rig.control.start(Box::new(Panicking), status.clone(), 0.0);
    rig.control.set(&bad, heard_from(Vec3::X));
    let _ = rig.start(&sine(200.0, 1.0), 0.0, heard_from(Vec3::ZERO));
    rig.control.finish_tick(BLOCK as f32 / RATE);
    rig.renderer.end_block();
    near("the other voice", rig.record(0.5).db(), -26.02, 0.1);
    assert!(status.take_failure() && status.has_played_out());
}

#[test]
fn stereo_follows_the_law_of_each_version_of_godot() {
    let raised = (Vec3::X + Vec3::Y).normalize();
    for (law, focus, expected) in [
        (PanLaw::Sine, Vec3::X, [-6.99, -0.97]),
        (PanLaw::Spcap, Vec3::X, [-15.44, -0.13]),
        (PanLaw::Spcap, to_the_right(-45.0), [-0.97, -6.99]),
        (PanLaw::Spcap, raised, [-10.0, -0.46]),
        (PanLaw::Spcap, Vec3::ZERO, [-3.01, -3.01]),
    ] {
        let mut rig = Rig::panning_by(law, RATE);
        let _ = rig.start(&[1.0; 2 * BLOCK], 0.0, heard_from(focus));
        for (sample, expected) in rig.record(0.01).frames[400].into_iter().zip(expected) {
            near(&format!("from {focus}"), 20.0 * sample.log10(), expected, 0.01);
        }
    }
}

#[test]
fn surround_keeps_the_power_all_round_and_puts_a_sound_on_the_speaker_that_it_faces() {
    let speakers = [(0, -45.0), (1, 45.0), (2, 0.0), (4, -135.0), (5, 135.0), (6, -90.0), (7, 90.0)];
    for pairs in 2..=4 {
        for degrees in (-180..180).step_by(15).map(|degrees| degrees as f32) {
            let powers: Vec<f32> = (0..pairs)
                .flat_map(|recorded_pair| {
                    let mut rig = Rig { pairs, recorded_pair, ..Rig::new(RATE) };
                    let _ = rig.start(&[1.0; 2 * BLOCK], 0.0, heard_from(to_the_right(degrees)));
                    rig.record(0.01).frames[400].map(|sample| sample * sample)
                })
                .collect();
            near("the subwoofer", powers[3], 1.0, 1e-3);
            near("the others", powers.iter().sum::<f32>() - powers[3], 1.0, 1e-3);
            for (channel, _) in speakers[..2 * pairs - 1].iter().filter(|speaker| speaker.1 == degrees) {
                near(&format!("{pairs} pairs, {degrees} degrees"), powers[*channel], 1.0, 1e-3);
            }
        }
    }
}

#[test]
fn an_insert_silences_a_block_that_is_not_finite_and_passes_the_next() {
    let mut rig = Rig::new(RATE);
    rig.control.place_insert(0, arrival(Vec3::X).placement);
    rig.record(0.01);
    for (sample, expected) in [(f32::NAN, 0.0), (0.5, 0.5)] {
        let mut block = [[0.5, sample]; BLOCK];
        rig.renderer.process_insert(0, 0, 1, &mut block);
        assert_eq!(block, [[expected; 2]; BLOCK]);
    }
}
