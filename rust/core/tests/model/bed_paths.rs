//! The level, cutoff and direction of an ambient bed in simple levels.

use glam::{Vec3, vec3};
use propagation_core::scene::{Bed, PortalId, ZoneId};
use propagation_core::{Decibels, Hertz};

use crate::level::*;

#[test]
fn a_leg_follows_the_opening_s_solid_angle_and_the_room_s_diffuse_share() {
    // A 1 x 2 m opening fills 0.2081 sr from 3 m away. The diffuse share is 2 / (0.2 x 144 + 2), from the opening's
    // area and the room's absorption and surface area.
    let power: f32 = 0.06494 + (1.0 - 0.06494) * 0.2081 / std::f32::consts::TAU;
    let mut rig = Rig::row(1);
    for falloff in [0.0, 0.5, 1.0, 2.0] {
        rig.core.scene.set_bed(RAIN, Bed { falloff, ..rain() });
        close(rig.solved_db(RAIN, Vec3::ZERO), falloff * 10.0 * power.log10(), 0.01);
    }
    assert_eq!(rig.arrivals(RAIN)[0].direction.round(), Vec3::NEG_X);
}

#[test]
fn transmissions_multiply_and_the_lowest_cutoff_stands() {
    let mut rig = Rig::row(2);
    rig.core.scene.set_bed(RAIN, Bed { falloff: 0.0, ..rain() });
    rig.edit_portal(0, |portal| (portal.door.open_transmission, portal.door.open_cutoff) = (0.5, Hertz(900.0)));
    rig.edit_portal(1, |portal| (portal.door.open_transmission, portal.door.open_cutoff) = (0.5, Hertz(4000.0)));
    close(rig.solved_db(RAIN, Vec3::X * 6.0), -12.04, 0.01);
    close(rig.arrivals(RAIN)[0].cutoff.0, 900.0, 0.1);
}

#[test]
fn muffling_adds_by_the_metre_and_never_lifts_a_bed_above_its_own_level() {
    let mut rig = Rig::row(1);
    let plain = rig.solved_db(RAIN, Vec3::ZERO);
    for (muffling, expected) in [(2.0, plain - 6.0), (-1.0, plain + 3.0), (-50.0, 0.0)] {
        rig.edit_zone(ZoneId(0), |zone| zone.muffling_db_per_meter = muffling);
        close(rig.solved_db(RAIN, Vec3::ZERO), expected, 0.01);
    }
}

#[test]
fn the_distance_penalty_picks_the_shorter_path_and_costs_no_level() {
    let mut rig = Rig::row(3);
    rig.core.scene.set_bed(RAIN, Bed { falloff: 0.0, ..rain() });
    rig.edit_portal(1, |portal| portal.door.open_transmission = 0.8);
    rig.core.scene.set_portal(PortalId(9), doorway(3.0, 2.4));
    let listener = Vec3::X * 12.0;
    close(rig.solved_db(RAIN, listener), 0.0, 0.01);
    rig.configure(|settings| settings.distance_penalty_db_per_meter = 10.0);
    close(rig.solved_db(RAIN, listener), -1.94, 0.01);
}

#[test]
fn a_second_window_adds_3_db_in_its_room_and_beyond() {
    let mut rig = Rig::row(2);
    rig.core.scene.set_portal(PortalId(0), doorway(-3.0, -1.5));
    let one = [0.0, 6.0].map(|x| rig.solved_db(RAIN, Vec3::X * x));
    rig.core.scene.set_portal(PortalId(9), doorway(-3.0, 1.5));
    for (x, one, openings) in [(0.0, one[0], 2), (6.0, one[1], 1)] {
        close(rig.solved_db(RAIN, Vec3::X * x), one + 3.01, 0.01);
        assert_eq!(rig.arrivals(RAIN).len(), openings);
    }
}

#[test]
fn the_path_limit_changes_direction_and_not_loudness() {
    let mut rig = Rig::row(1);
    for index in 0..8 {
        let wall = if index < 4 { -3.0 } else { 3.0 };
        rig.core
            .scene
            .set_portal(PortalId(index), portal(vec3((index % 4) as f32 - 1.5, 0.0, wall), Vec3::splat(0.5), 0.0));
    }
    let all = rig.solved_db(RAIN, Vec3::Z);
    for limit in 1..=7 {
        rig.core.scene.set_bed(RAIN, Bed { max_paths: Some(limit), ..rain() });
        close(rig.solved_db(RAIN, Vec3::Z), all, 1e-3);
        assert_eq!(rig.arrivals(RAIN).len(), limit.min(6));
    }
}

#[test]
fn a_bed_is_unattenuated_outside_every_zone_or_when_disabled() {
    let mut rig = Rig::row(2);
    rig.configure(|settings| settings.enabled = false);
    assert_eq!(rig.solved_db(RAIN, Vec3::X * 6.0), 0.0);
    rig.edit_zone(OUTDOORS, |zone| zone.base_volume = Decibels(-9.0));
    assert_eq!(rig.solved_db(RAIN, Vec3::X * 6.0), -9.0, "as in its own zone");
    rig.configure(|settings| settings.enabled = true);
    rig.core.scene.remove_zone(OUTDOORS);
    assert_eq!(rig.solved_db(RAIN, Vec3::X * 6.0), 0.0, "the bed is in no zone");
    rig.core.scene.set_bed(RAIN, Bed { position: Vec3::ZERO, ..rain() });
    assert_eq!(rig.solved_db(RAIN, Vec3::X * 60.0), 0.0, "the listener is in no zone");
}

#[test]
fn doorways_are_continuous_even_across_a_gap_or_to_an_unreachable_side() {
    for (openness, transmission) in [(1.0, 1.0), (0.5, 1.0), (1.0, 0.0)] {
        let mut rig = Rig::row(2);
        rig.edit_zone(ZoneId(1), |zone| *zone = room(Vec3::X * 6.1, ROOM - Vec3::X * 0.2));
        rig.edit_portal(1, |portal| (portal.door.openness, portal.door.open_transmission) = (openness, transmission));
        let amplitudes: Vec<_> = (0..200)
            .map(|step| 10f32.powf(rig.solved_db(RAIN, vec3(1.5 + step as f32 / 40.0, 0.3, 0.2)) / 20.0))
            .collect();
        // The listener moves 2.5 cm in each step, so this bound fails any crossfade that is shorter than a metre.
        for pair in amplitudes.windows(2) {
            close(pair[1], pair[0], 0.026 * amplitudes[0]);
        }
        assert_eq!(rig.starts, 1, "one voice plays for the whole walk");
    }
}

#[test]
fn leaning_on_a_shut_door_does_not_open_it() {
    let mut rig = Rig::row(1);
    rig.edit_portal(0, |portal| portal.door.openness = 0.0);
    close(rig.solved_db(RAIN, Vec3::X * -2.98), -20.0, 0.2);
    close(rig.arrivals(RAIN)[0].cutoff.0, 500.0, 0.1);
    assert_eq!(rig.solved_db(RAIN, Vec3::X * -3.02), 0.0);
}

#[test]
fn leaning_on_a_pane_of_glass_does_not_open_it() {
    let mut rig = Rig::row(1);
    rig.edit_portal(0, |portal| (portal.door.open_transmission, portal.door.open_cutoff) = (0.1, Hertz(800.0)));
    close(rig.solved_db(RAIN, Vec3::X * -2.98), -20.0, 0.2);
    close(rig.arrivals(RAIN)[0].cutoff.0, 800.0, 0.1);
    rig.edit_portal(0, |portal| portal.door.open_transmission = 0.0);
    assert_eq!(rig.solved_db(RAIN, Vec3::X * -2.98), f32::NEG_INFINITY);
}

#[test]
fn solves_run_on_schedule_or_at_once_and_reuse_an_unchanged_result() {
    let mut rig = Rig::row(2);
    rig.stay(Vec3::ZERO, 0.1);
    let before = rig.core.stats();
    (0..120).for_each(|_| rig.tick(Vec3::ZERO));
    assert_eq!((rig.core.stats().solves - before.solves, rig.core.stats().searches), (30, before.searches));

    rig.configure(|settings| settings.solve_rate_hz = 0.1);
    rig.stay(Vec3::ZERO, 0.2);
    let before = rig.core.stats().solves;
    rig.edit_portal(0, |portal| portal.door.openness = 0.0);
    rig.edit_portal(1, |portal| portal.door.openness = 0.0);
    rig.tick(Vec3::ZERO);
    assert_eq!(rig.core.stats().solves, before + 1);
    close(rig.arrivals(RAIN)[0].cutoff.0, 500.0, 0.1);
}
