//! Headphones, and the heads that they use.

use std::sync::Arc;

use glam::Vec3;
use propagation_harness::synth;
use propagation_render::{Hrtf, SofaError};

use crate::rig::{Rig, heard_from, near, to_the_right};

#[test]
fn the_ears_differ_alike_at_any_mix_rate() {
    let head = Arc::new(Hrtf::built_in());
    let [usual, others @ ..] = [48_000.0, 22_050.0, 44_100.0, 96_000.0].map(|rate| {
        let mut rig = Rig::new(rate);
        rig.control.set_headphones(Some(&head));
        rig.record(0.1);
        let _ = rig.start(&[1.0, 0.0], 0.05, heard_from(to_the_right(60.0)));
        let heard = rig.record(0.1);
        let edges = [350.0, 700.0, 1400.0, 2800.0, 5600.0];
        heard.ear(1).bands_db(&edges).iter().zip(heard.ear(0).bands_db(&edges)).map(|(a, b)| a - b).collect::<Vec<_>>()
    });
    assert!(usual.iter().all(|&difference| difference > 4.0), "{usual:?}");
    others.iter().flatten().zip(usual.iter().cycle()).for_each(|(&other, &usual)| near("ILD", other, usual, 1.0));
}

#[test]
fn a_sound_keeps_its_level_as_it_widens() {
    let (head, noise) = (Arc::new(Hrtf::built_in()), synth::noise(1.0, 1, |hertz| (hertz + 100.0).powf(-0.5)));
    for direction in [Vec3::X, Vec3::NEG_Z, Vec3::Y, Vec3::NEG_Y] {
        let [all_round, between, point] = [0.0, 0.5, 1.0].map(|focus| {
            let mut rig = Rig::new(synth::RATE);
            rig.control.set_headphones(Some(&head));
            let _ = rig.start(&noise, 0.0, heard_from(direction * focus));
            rig.record(0.9).between(0.1, 0.9).db()
        });
        near("half way", between, (all_round + point) / 2.0, 1.0);
    }
}

#[test]
fn a_file_that_is_not_sofa_is_refused() {
    for bytes in [&b""[..], b"RIFF", b"\x89HDF\r\n\x1a\n\0\0\0\0\0\x08\x08\0"] {
        assert_eq!(Hrtf::from_sofa(bytes).err(), Some(SofaError::Unreadable));
    }
}

/// This runs only on Linux, where the measurements can be fetched.
#[cfg(target_os = "linux")]
#[test]
fn the_built_in_table_is_made_from_its_measurements_and_a_cut_copy_of_those_is_refused() {
    let bytes = std::fs::read(propagation_harness::kemar_sofa().unwrap()).unwrap();
    let [built_in, fresh] = [Hrtf::built_in(), Hrtf::from_sofa(&bytes).unwrap()].map(|head| {
        let numbers = |line: &str| line.split(',').map(|number| number.parse().unwrap()).collect::<Vec<i32>>();
        head.to_table().lines().filter(|line| !line.starts_with('#')).flat_map(numbers).collect::<Vec<_>>()
    });
    // Another processor may round the other way.
    assert!(built_in.len() == fresh.len() && built_in.iter().zip(&fresh).all(|(a, b)| a.abs_diff(*b) <= 1));
    for length in [100, 5000, bytes.len() / 2] {
        assert!(Hrtf::from_sofa(&bytes[..length]).is_err());
    }
}
