//! How point sounds get voices, and when those start, stop and change.

use assert_no_alloc::{assert_no_alloc, reset_violation_count, violation_count};
use glam::{Vec3, vec3};
use propagation_core::scene::{Extent, PlayId, PortalId, Sound, SoundId, ZoneId};
use propagation_core::voices::VoiceParams;
use propagation_core::{Decibels, Snapshot};
use proptest::collection::vec;

use crate::building::{building, spot};
use crate::level::*;
use crate::random::{check, sequence};
use crate::sound_rig::SoundRig;

#[test]
fn starts_and_stops_are_delayed_by_distance_but_the_finished_event_is_not() {
    let mut rig = SoundRig::with_voices(32);
    let far = Vec3::X * 171.5;
    rig.set(1, sound(1, far, Extent::Once(0.09)));
    // Each shot cuts off the one before, and the whole burst is over before the first shot reaches the listener.
    for shot in 10..13 {
        rig.set(2, sound(shot, far, LOOP));
        rig.run(Vec3::ZERO, 6);
    }
    rig.core.sounds.release(SoundId(1));
    rig.set(2, Sound { position: far, ..Sound::default() });
    rig.run(Vec3::ZERO, 60);
    assert_eq!(rig.finishes, [(1, 6)]);
    rig.starts.sort_by_key(|start| start.0);
    rig.stops.sort_unstable();
    assert_eq!(rig.starts, [(1, 30, 0.0), (10, 30, 0.0), (11, 36, 0.0), (12, 42, 0.0)]);
    assert_eq!(rig.stops[1..], [(10, 36), (11, 42), (12, 48)]);
    assert_eq!(rig.core.stats().sounds, 0);
}

#[test]
fn a_start_falls_between_ticks_when_its_delay_does() {
    for meters in [1.0, 7.0, 40.0, 333.0] {
        let mut rig = SoundRig::with_voices(1);
        rig.set(1, sound(1, Vec3::X * meters, LOOP));
        rig.run(Vec3::ZERO, 70);
        close(rig.start_seconds[0], meters / 343.0, 2e-5);
    }
}

#[test]
fn a_sound_is_split_between_two_far_doors_at_its_whole_level_and_merged_as_they_close_up() {
    for (apart, is_split) in [(2.4, true), (0.55, false)] {
        let mut rig = Rig::row(2);
        for (id, z) in [(1, -apart), (2, apart)] {
            rig.core.scene.set_portal(PortalId(id), doorway(3.0, z));
        }
        let mut rig = SoundRig::of(rig);
        rig.set(1, sound(1, Vec3::X * 0.5, LOOP));
        rig.run(Vec3::X * 6.0, 60);
        let (params, loudest) = (rig.params(1), rig.core.sound_arrivals(SoundId(1))[0].arrival.gain);
        let extras: Vec<_> = params.extras.into_iter().flatten().collect();
        let power = params.gain.powi(2) + extras.iter().map(|extra| extra.gain.powi(2)).sum::<f32>();
        close(Decibels::from_power(power).0, loudest.0, 0.05);
        assert_eq!(extras.len(), usize::from(is_split));
        for extra in extras {
            close(extra.focus.z, -params.focus().z, 0.01);
            assert!(extra.focus.z.abs() > 0.4 && extra.delay >= 0.02, "{extra:?}");
        }
    }
}

#[test]
fn the_loudest_of_thousands_get_the_voices_and_the_rest_keep_time() {
    let mut rig = SoundRig::with_voices(8);
    for id in 0..3000 {
        rig.set(id, Sound { delayed: false, ..sound(id, vec3(id as f32 * 10.0, 20.0, 0.0), Extent::Once(1.99)) });
    }
    rig.run(Vec3::X * -5.0, 60);
    assert_eq!(rig.voiced(), (0..8).collect::<Vec<_>>());
    rig.run(Vec3::X * 30_000.0, 40);
    assert_eq!(rig.voiced(), (2992..3000).collect::<Vec<_>>());
    for &(_, tick, playhead) in &rig.starts {
        close(playhead as f32, tick as f32 * DT, 1e-3);
    }
    rig.run(Vec3::X * 30_000.0, 40);
    assert!(rig.finishes.len() == 3000 && rig.finishes.iter().all(|finish| finish.1 == 120));
    assert_eq!((rig.voices.len(), rig.core.stats().sounds), (0, 0));
}

#[test]
fn a_sound_below_the_virtualisation_threshold_gets_a_voice_that_comes_free() {
    let mut rig = SoundRig::with_voices(1);
    rig.set(1, sound(1, Vec3::X * 5.0, LOOP));
    rig.set(2, Sound { volume: Decibels(-60.0), ..sound(2, Vec3::X * 6.0, LOOP) });
    rig.run(Vec3::ZERO, 10);
    rig.run(Vec3::Z * 0.1, 10);
    rig.core.sounds.cut(SoundId(1));
    rig.run(Vec3::Z * 0.1, 10);
    assert_eq!(rig.voiced(), [2]);
}

#[test]
fn priority_beats_loudness_and_near_equals_do_not_trade_places() {
    let mut rig = SoundRig::with_voices(1);
    rig.set(1, sound(1, Vec3::X * 20.0, LOOP));
    rig.set(2, sound(2, Vec3::X * -20.0, LOOP));
    for sway in 0..20 {
        rig.run(Vec3::X * if sway % 2 == 0 { 1.0 } else { -1.0 }, 10);
    }
    assert_eq!(rig.starts.len(), 1);
    rig.set(3, Sound { priority: 1, ..sound(3, Vec3::X * 200.0, LOOP) });
    rig.run(Vec3::ZERO, 60);
    assert_eq!(rig.voiced(), [3]);
}

#[test]
fn a_one_shot_keeps_its_attack_when_it_steals_a_voice_and_a_resumed_sound_fades_in() {
    for (meters, tick) in [(10.0, 30), (34.3, 36)] {
        let mut rig = SoundRig::with_voices(1);
        rig.set(1, sound(1, Vec3::X * 50.0, LOOP));
        rig.run(Vec3::ZERO, 30);
        rig.set(2, Sound { delayed: meters > 10.0, ..sound(2, Vec3::X * -meters, Extent::Once(0.2)) });
        rig.run(Vec3::ZERO, tick - 29);
        assert_eq!(rig.starts[1], (2, tick, 0.0));
        close(rig.params(2).gain, 10.0 / meters, 1e-4);
        assert_eq!(rig.params(2).direction, Vec3::NEG_X);
        while rig.starts.len() < 3 {
            rig.run(Vec3::ZERO, 1);
        }
        assert_eq!(rig.params(1).gain, 0.0);
        rig.run(Vec3::ZERO, 2);
        assert!(rig.params(1).gain < 0.15);
        rig.run(Vec3::ZERO, 2);
        close(rig.params(1).gain, 0.2, 1e-4);
    }
}

#[test]
fn volume_and_motion_in_the_open_are_followed_at_once_and_doors_are_not() {
    let mut rig = Rig::row(2);
    rig.configure(|settings| settings.max_room_gain = None);
    let mut rig = SoundRig::of(rig);
    let mut machine = sound(1, Vec3::X * 8.0, LOOP);
    machine.attenuation.unit_size = 1.0;
    rig.set(1, machine.clone());
    rig.set(2, sound(2, Vec3::X * 2.0, LOOP));
    rig.run(Vec3::X * -2.0, 30);
    machine.volume = Decibels(-20.0);
    rig.set(1, machine);
    rig.set(2, Sound { volume: Decibels(-20.0), ..sound(2, vec3(1.0, 0.0, 1.5), LOOP) });
    rig.run(Vec3::X * -2.0, 1);
    close(rig.params(1).gain, 0.01, 1e-5);
    close(rig.params(2).gain, 1.0 / 11.25f32.sqrt(), 1e-4);
    close(rig.params(2).direction.angle_between(vec3(3.0, 0.0, 1.5)), 0.0, 1e-3);

    let mut door = rig.core.scene.portal(PortalId(1)).unwrap().clone();
    door.door.openness = 0.0;
    rig.core.scene.set_portal(PortalId(1), door);
    rig.run(Vec3::X * -2.0, 1);
    close(rig.params(1).gain, 0.0089, 1e-4);
}

#[test]
fn a_path_is_kept_until_another_is_half_a_metre_better() {
    let mut rig = Rig::row(2);
    rig.configure(|settings| settings.diffraction_strength = 0.0);
    for (id, z) in [(1, -2.0), (2, 2.0)] {
        rig.core.scene.set_portal(PortalId(id), doorway(3.0, z));
    }
    let mut rig = SoundRig::of(rig);
    let mut path_at = |z: f32| {
        rig.set(1, sound(1, vec3(1.0, 0.0, z), LOOP));
        rig.run(Vec3::X * 6.0, 2);
        rig.core.sound_arrivals(SoundId(1))[0].portals[0].0
    };
    // The two paths differ in length by 0.5 m when the source is 0.42 m off centre.
    assert_eq!([-1.0, 0.39, 0.45, -0.39, -0.45].map(&mut path_at), [1, 1, 2, 2, 1]);
}

/// The dry level of a sound behind a distant door, `ticks` after the door has begun to open. Returns the level that
/// inspection reports, and then the level of the sound's voice.
fn behind_a_far_door(closed_transmission: f32, ticks_to_open: usize, ticks: usize) -> [f32; 2] {
    let mut rig = Rig::default();
    for id in 0..100 {
        let at = vec3((id % 10) as f32, 0.0, (id / 10) as f32) * 6.0;
        rig.core.scene.set_zone(ZoneId(id), room(at, ROOM));
        rig.core.scene.set_portal(PortalId(id), doorway(at.x + 3.0, at.z));
        rig.core.scene.set_portal(PortalId(100 + id), portal(at + Vec3::Z * 3.0, vec3(1.0, 2.0, 1.0), 0.0));
    }
    let vault = vec3(60.0, 0.0, 24.0);
    rig.core.scene.set_zone(ZoneId(100), room(vault, ROOM));
    rig.edit_portal(49, |portal| (portal.door.openness, portal.door.closed_transmission) = (0.0, closed_transmission));
    rig.configure(|settings| settings.smooth_speed = 1000.0);
    let mut door = rig.core.scene.portal(PortalId(49)).unwrap().clone();
    let mut rig = SoundRig::of(rig);
    for (id, at) in [(1, vault), (2, vec3(55.0, 0.0, 53.0))] {
        rig.set(id, Sound { reverberant: false, ..sound(id, at, LOOP) });
    }
    rig.run(Vec3::ZERO, 30);
    for tick in 1..=ticks {
        door.door.openness = (tick as f32 / ticks_to_open as f32).min(1.0);
        rig.core.scene.set_portal(PortalId(49), door.clone());
        rig.run(Vec3::ZERO, 1);
    }
    let voice = rig.voices.values().find(|voice| voice.0 == 1).and_then(|voice| voice.1);
    let voiced = voice.map_or(-200.0, |params| Decibels::from_amplitude(params.gain).0);
    [rig.core.sound_arrivals(SoundId(1)).first().map_or(-200.0, |heard| heard.arrival.gain.0), voiced]
}

/// The listener's search is spread over ticks, so the voice may take up to a second to follow.
#[test]
fn a_far_door_that_opens_is_heard_though_the_search_is_a_long_one() {
    let [open, _] = behind_a_far_door(1.0, 1, 20);
    for closed_transmission in [0.0, 1e-5, 1e-3, 0.1] {
        for (ticks_to_open, ticks) in [(1, 20), (1, 60), (40, 120)] {
            let [reported, voiced] = behind_a_far_door(closed_transmission, ticks_to_open, ticks);
            assert!(reported > open - 0.1 && open > -60.0, "{closed_transmission}: {reported} against {open}");
            assert!(ticks < 60 || voiced > open - 0.1, "{closed_transmission}: {voiced} against {open}");
        }
    }
}

#[test]
fn doppler_follows_the_path_and_not_the_straight_line() {
    let mut rig = SoundRig::of(Rig::row(2));
    // The source moves towards the listener, who is behind the wall, and so it moves away from the door.
    for tick in 0..30 {
        rig.set(1, Sound { doppler: true, ..sound(1, vec3(2.9, 0.0, 1.0 + 3.0 * DT * tick as f32), LOOP) });
        rig.run(vec3(3.1, 0.0, 2.9), 1);
    }
    close(rig.params(1).pitch, 343.0 / 346.0, 2e-4);
    rig.set(1, Sound { doppler: true, ..sound(1, Vec3::Y * 500.0, LOOP) });
    rig.run(vec3(3.1, 0.0, 2.9), 1);
    close(rig.params(1).pitch, 1.0, 0.01);
}

#[test]
fn a_play_catches_up_with_audio_that_ran_on_through_a_stall() {
    let mut rig = SoundRig::with_voices(1);
    rig.set(1, sound(1, Vec3::X, Extent::Once(10.0)));
    rig.run(Vec3::ZERO, 60);
    for (reported, expected) in [(1.03, 1.0), (4.0, 4.0)] {
        rig.core.sounds.follow(SoundId(1), PlayId(1), Some(reported), DT);
        close(rig.core.sounds.position(SoundId(1), PlayId(1)).unwrap() as f32, expected, 1e-3);
    }
    rig.core.sounds.follow(SoundId(1), PlayId(1), None, DT);
    rig.run(Vec3::ZERO, 1);
    assert_eq!((rig.finishes, rig.stops), (vec![(1, 60)], vec![(1, 60)]));
}

#[test]
fn a_short_play_waits_for_its_voice_while_the_game_catches_up() {
    let mut rig = SoundRig::with_voices(1);
    rig.set(1, sound(1, Vec3::X, Extent::Once(0.05)));
    for _ in 0..20 {
        rig.run(Vec3::ZERO, 1);
        rig.core.sounds.follow(SoundId(1), PlayId(1), Some(0.0), DT);
    }
    assert!(rig.finishes.is_empty() && rig.stops.is_empty());
}

#[test]
fn rapid_shots_keep_their_attacks_when_their_tails_fill_the_voices() {
    let mut rig = SoundRig::with_voices(8);
    for shot in 0..100 {
        rig.set(shot, sound(shot, Vec3::X * 5.0, Extent::Once(4.0)));
        rig.run(Vec3::ZERO, 6);
    }
    let attacks = rig.starts.iter().filter(|start| start.2 == 0.0).count();
    assert_eq!((attacks, rig.starts.len()), (100, 100));
}

#[test]
fn a_tail_stays_muffled_when_its_level_is_unloaded() {
    let mut rig = Rig::row(2);
    rig.edit_portal(1, |portal| portal.door.openness = 0.0);
    rig.configure(|settings| settings.speed_of_sound = 20.0);
    let mut rig = SoundRig::of(rig);
    rig.set(1, sound(1, Vec3::X * 8.0, LOOP));
    rig.run(Vec3::ZERO, 60);
    let before = rig.params(1);
    rig.core.sounds.release(SoundId(1));
    [OUTDOORS, ZoneId(0), ZoneId(1)].into_iter().for_each(|zone| rig.core.scene.remove_zone(zone));
    rig.run(Vec3::ZERO, 20);
    assert_eq!(rig.params(1), VoiceParams { sends: Default::default(), ..before });
    rig.run(Vec3::ZERO, 6);
    assert!(rig.voices.is_empty());
}

#[test]
fn a_snapshot_keeps_sounds_and_leaves_out_those_that_are_nowhere() {
    let mut rig = SoundRig::of(Rig::row(2));
    rig.set(1, sound(1, vec3(7.0, 0.0, 2.0), LOOP));
    rig.set(2, sound(2, Vec3::NAN, Extent::Once(0.09)));
    rig.run(Vec3::ZERO, 5);
    let mut restored = Snapshot::from_json(&Snapshot::of(&rig.core).to_json().unwrap()).unwrap().restore().unwrap();
    restored.tick(Some(Vec3::ZERO), DT);
    assert_eq!(restored.sound_arrivals(SoundId(1)), rig.core.sound_arrivals(SoundId(1)));
    assert_eq!(restored.stats().sounds, 1);
    rig.run(Vec3::ZERO, 5);
    assert_eq!((rig.voiced(), rig.finishes), (vec![1], vec![(2, 6)]));
}

#[test]
fn a_steady_tick_with_point_sounds_allocates_nothing() {
    check(10, (sequence(spot(), 6), building(), vec(spot(), 50), spot()), |(goals, building, sounds, start)| {
        reset_violation_count();
        let mut core = building.rig().core;
        for (id, position) in (0..).zip(building.points(sounds)) {
            core.sounds.set(SoundId(id), Sound { doppler: true, ..sound(id, position, LOOP) });
        }
        let mut listener = building.point(start);
        core.tick(Some(listener), DT);
        for goal in building.points(goals) {
            for step in 0..40 {
                listener = listener.lerp(goal, 1.0 / (40 - step) as f32);
                assert_no_alloc(|| core.tick(Some(listener), DT).len());
            }
        }
        assert_eq!(violation_count(), 0);
        assert!(core.stats().sounds == 50);
    });
}
