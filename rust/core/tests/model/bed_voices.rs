//! How ambient beds get voices, and how those fade and are smoothed.

use glam::{Vec3, vec3};
use propagation_core::Decibels;
use propagation_core::scene::{Bed, BedId, Playback, PortalId};

use crate::level::*;

fn bed(volume: f32) -> Bed {
    Bed { volume: Decibels(volume), ..rain() }
}

fn voiced(rig: &Rig) -> Vec<u64> {
    let mut beds: Vec<_> = rig.voices.values().map(|(bed, _)| bed.0).collect();
    beds.sort_unstable();
    beds
}

#[test]
fn over_budget_extra_paths_go_first_then_low_priority_then_the_quietest() {
    let mut rig = Rig::row(1);
    rig.core.scene.set_portal(PortalId(9), doorway(3.0, 0.0));
    for (id, volume) in [(1, -10.0), (2, -20.0)] {
        rig.core.scene.set_bed(BedId(id), bed(volume));
    }
    rig.core.scene.set_bed(BedId(3), Bed { priority: 1, ..bed(-60.0) });
    for (limit, expected) in [(8, &[0, 0, 1, 1, 2, 2, 3, 3][..]), (4, &[0, 1, 2, 3]), (2, &[0, 3]), (0, &[])] {
        rig.configure(|settings| settings.max_ambient_emitters = limit);
        rig.stay(Vec3::ZERO, 0.5);
        assert_eq!(voiced(&rig), expected);
    }
}

#[test]
fn near_equals_do_not_trade_places_but_a_louder_bed_gets_in_quickly() {
    let mut rig = Rig::row(0);
    rig.configure(|settings| settings.max_ambient_emitters = 1);
    rig.stay(Vec3::ZERO, 0.5);
    for (volume, expected) in [(1.0, 0), (3.0, 1)] {
        rig.core.scene.set_bed(BedId(1), bed(volume));
        rig.stay(Vec3::ZERO, 0.5);
        assert_eq!(voiced(&rig), [expected]);
    }
}

#[test]
fn volume_follows_the_smoothing_law_and_takes_50_ms_to_rise() {
    let mut rig = Rig::row(0);
    (0..15).for_each(|_| rig.tick(Vec3::ZERO));
    close(rig.sounding(RAIN)[0].gain, 1.0 - (-8.0f32 * 0.25).exp(), 1e-4);

    let mut rig = Rig::row(0);
    rig.configure(|settings| settings.smooth_speed = 1000.0);
    for expected in [0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0] {
        rig.tick(Vec3::ZERO);
        close(rig.sounding(RAIN)[0].gain, expected, 1e-3);
    }
}

#[test]
fn a_settled_scene_sends_no_commands() {
    let mut rig = Rig::row(1);
    rig.stay(Vec3::X * -4.0, 1.0);
    rig.stay(vec3(-2.0, 0.0, 1.0), 3.0);
    assert_eq!(rig.core.tick(Some(vec3(-2.0, 0.0, 1.0)), DT), []);
}

#[test]
fn an_audible_target_cancels_a_fade_out() {
    let mut rig = Rig::row(0);
    for playback in [Playback::Playing, Playback::Stopped, Playback::Playing] {
        rig.core.scene.set_bed(RAIN, Bed { playback, ..rain() });
        rig.stay(Vec3::ZERO, 0.8);
    }
    assert_eq!(rig.starts, 1);
    close(rig.sounding_db(RAIN), 0.0, 0.05);
}

#[test]
fn a_voice_that_joins_or_leaves_does_not_dent_the_level() {
    let mut rig = Rig::row(1);
    rig.core.scene.set_portal(PortalId(9), doorway(3.0, 0.0));
    rig.stay(Vec3::ZERO, 2.0);
    let steady = rig.sounding_db(RAIN);
    for limit in [1, 2] {
        rig.configure(|settings| settings.max_paths_per_source = limit);
        for _ in 0..120 {
            rig.tick(Vec3::ZERO);
            close(rig.sounding_db(RAIN), steady, 0.2);
        }
        assert_eq!(rig.voices.len(), limit);
    }
}

#[test]
fn a_new_path_sweeps_round_the_head_and_a_teleport_crossfades() {
    let widest = |rig: &mut Rig, listener: Vec3| {
        let spreads = (0..60).map(|_| {
            rig.tick(listener);
            rig.sounding(RAIN)[0].spread
        });
        spreads.fold(0.0, f32::max)
    };
    let mut rig = Rig::row(1);
    rig.stay(Vec3::ZERO, 1.0);
    rig.core.scene.remove_portal(PortalId(0));
    rig.core.scene.set_portal(PortalId(9), doorway(3.0, 0.0));
    assert!(widest(&mut rig, Vec3::ZERO) < 0.01);
    assert!(rig.sounding(RAIN)[0].direction.x > 0.99);

    let mut rig = Rig::row(1);
    rig.core.scene.set_portal(PortalId(0), portal(vec3(0.0, 0.0, 3.0), Vec3::splat(0.5), 0.0));
    rig.stay(vec3(-2.5, 0.0, 2.5), 1.0);
    assert!(widest(&mut rig, vec3(2.5, 0.0, 2.5)) > 0.7);
    assert_eq!(rig.starts, 1);
}

#[test]
fn a_paused_bed_holds_its_level_and_yields_its_voice_when_needed() {
    let mut rig = Rig::row(0);
    rig.configure(|settings| settings.max_ambient_emitters = 1);
    rig.stay(Vec3::ZERO, 0.1);
    let gain = rig.sounding(RAIN)[0].gain;
    rig.core.scene.set_bed(RAIN, Bed { playback: Playback::Paused, ..rain() });
    rig.stay(Vec3::ZERO, 1.0);
    assert_eq!((rig.sounding(RAIN)[0].gain, rig.sounding(RAIN)[0].paused), (gain, true));
    rig.core.scene.set_bed(BedId(1), bed(-30.0));
    rig.stay(Vec3::ZERO, 0.1);
    assert_eq!(voiced(&rig), [1]);
}

#[test]
fn a_new_sound_takes_a_new_voice_and_a_removed_bed_frees_its_voice() {
    let mut rig = Rig::row(0);
    rig.stay(Vec3::ZERO, 0.5);
    rig.core.scene.set_bed(RAIN, Bed { sound: 1, ..rain() });
    rig.stay(Vec3::ZERO, 0.5);
    assert_eq!((rig.starts, rig.voices.len()), (2, 1));
    rig.core.scene.remove_bed(RAIN);
    rig.stay(Vec3::ZERO, 0.4);
    assert_eq!((rig.voices.len(), rig.core.stats().voices), (0, 0));
}

#[test]
fn a_bed_that_was_paused_in_another_place_does_not_resume_with_a_burst() {
    let mut rig = Rig::row(1);
    for (playback, x) in [(Playback::Playing, -4.0), (Playback::Paused, -4.0), (Playback::Paused, -2.0)] {
        rig.core.scene.set_bed(RAIN, Bed { playback, ..rain() });
        rig.stay(Vec3::X * x, 1.0);
    }
    rig.core.scene.set_bed(RAIN, rain());
    let solved = rig.solved_db(RAIN, Vec3::X * -2.0);
    assert!(rig.sounding_db(RAIN) < solved);
}
