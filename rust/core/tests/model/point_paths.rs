//! The results of queries in simple levels of zones and portals.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec3, vec3};
use propagation_core::scene::{PortalId, ZoneId};
use propagation_core::solver::{Query, QueryResult};
use propagation_core::{Decibels, Hertz, Propagator};

use crate::level::*;

/// The largest change of level between two points 1 mm apart, along a line.
fn largest_jump(from: Vec3, to: Vec3, mut level_at: impl FnMut(Vec3) -> f32) -> f32 {
    let steps = (from.distance(to) * 1000.0) as usize;
    let levels: Vec<_> = (0..=steps).map(|step| level_at(from.lerp(to, step as f32 / steps as f32))).collect();
    levels.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max)
}

#[test]
fn a_clear_line_through_any_number_of_rooms_costs_only_its_length() {
    let heard = query(&mut Rig::row(300).core, vec3(0.0, 0.5, 0.4), vec3(1794.0, -0.5, -0.4));
    close(heard.gain.0, -20.0 * 1794f32.log10(), 0.01);
    close(heard.delay, 1794.0 / 343.0, 0.001);
    assert_eq!(heard.portals[..], (1..300).map(PortalId).collect::<Vec<_>>());
}

#[test]
fn a_bend_is_at_the_jamb_and_costs_level_and_treble_by_its_strength() {
    let (mut rig, source, listener) = (Rig::row(2), vec3(1.0, 0.0, 2.5), vec3(5.0, 0.0, 2.5));
    let mut at_strength = |strength| {
        rig.configure(|settings| settings.diffraction_strength = strength);
        query(&mut rig.core, source, listener)
    };
    let [none, usual, double] = [0.0, 1.0, 2.0].map(&mut at_strength);
    close(usual.distance, 32f32.sqrt(), 1e-4);
    close(usual.direction.angle_between(vec3(-1.0, 0.0, -1.0)).to_degrees(), 0.0, 3.0);
    close(none.gain.0, -15.05, 0.01);
    // This is Maekawa's law for a path difference of 1.66 m at 180 Hz, less its 5 dB at the shadow's edge.
    close(usual.gain.0 - none.gain.0, -15.5, 0.1);
    close(double.gain.0 - none.gain.0, -31.0, 0.2);
    assert!(double.cutoff < usual.cutoff && usual.cutoff < Hertz(4000.0) && none.cutoff > Hertz(17_000.0));
}

#[test]
fn the_level_has_no_step_at_a_shadow_s_edge_or_in_a_doorway() {
    for openness in [1.0, 0.5] {
        let mut rig = Rig::row(2);
        rig.edit_portal(1, |portal| portal.door.openness = openness);
        rig.edit_zone(ZoneId(1), |zone| (zone.base_volume, zone.muffling_db_per_meter) = (Decibels(-6.0), 1.0));
        let fixed = vec3(1.0, 0.3, 2.5);
        for (from, to) in [(vec3(2.0, 0.0, 0.2), vec3(4.0, 0.0, 0.2)), (vec3(5.0, 0.0, -2.9), vec3(5.0, 0.0, 2.9))] {
            assert!(largest_jump(from, to, |moving| query(&mut rig.core, fixed, moving).gain.0) < 0.05);
            assert!(largest_jump(from, to, |moving| query(&mut rig.core, moving, fixed).gain.0) < 0.05);
        }
    }
}

#[test]
fn a_sound_that_is_carried_through_a_door_is_never_behind_it() {
    let mut rig = Rig::row(2);
    rig.edit_portal(1, |portal| portal.door.openness = 0.5);
    for step in 0..=20 {
        let listener = Vec3::X * (2.0 + step as f32 / 10.0);
        close(query(&mut rig.core, listener + Vec3::Z * 0.3, listener).gain.0, 0.0, 0.01);
    }
}

#[test]
fn an_arch_of_two_portals_is_as_loud_as_the_open_air() {
    let mut rig = Rig::row(2);
    for (id, z) in [(1, -1.5), (2, 1.5)] {
        rig.core.scene.set_portal(PortalId(id), portal(vec3(3.0, 0.0, z), vec3(3.0, 3.0, 1.0), FRAC_PI_2));
    }
    for z in [-0.4, -0.01, 0.0, 0.01, 0.4] {
        close(query(&mut rig.core, vec3(1.0, 0.0, z), vec3(5.0, 0.0, z)).gain.0, -12.04, 0.01);
    }
}

#[test]
fn two_doors_widen_a_sound_and_a_shut_one_loses_the_path() {
    let mut rig = Rig::row(2);
    for (id, z) in [(1, -2.0), (2, 2.0)] {
        rig.core.scene.set_portal(PortalId(id), doorway(3.0, z));
    }
    let (source, listener) = (vec3(0.0, 0.0, -0.1), Vec3::X * 5.0);
    let both = query(&mut rig.core, source, listener);
    rig.edit_portal(1, |portal| portal.door.openness = 0.0);
    let one = query(&mut rig.core, source, listener);
    assert_eq!([&both.portals[..], &one.portals[..]], [[PortalId(1)], [PortalId(2)]]);
    assert!(both.spread > 0.2 && one.spread == 0.0 && one.direction.z > 0.5);
}

#[test]
fn muffling_counts_each_leg_and_air_takes_treble() {
    let mut rig = Rig::row(2);
    rig.edit_zone(ZoneId(0), |zone| zone.muffling_db_per_meter = 2.0);
    rig.edit_zone(ZoneId(1), |zone| zone.muffling_db_per_meter = -0.5);
    close(query(&mut rig.core, Vec3::X * -2.0, Vec3::X * 8.0).gain.0, -20.0 - 10.0 + 2.5, 0.01);
    rig.edit_zone(ZoneId(0), |zone| zone.muffling_db_per_meter = -100.0);
    close(query(&mut rig.core, Vec3::X * -2.0, Vec3::X * 8.0).gain.0, 0.0, 0.01);
    let (usual, floor) = (Query::between(Vec3::X * -2.0, Vec3::X * 2.0), Decibels(-3.0));
    assert!(rig.core.query(&Query { floor, reverberant: false, ..usual }).is_some(), "louder than in the open");

    // ISO 9613-1 gives 30 dB per kilometre at 4 kHz, so the 3 dB cutoff is there after 100 m.
    let far_apart = [Vec3::Y * 10.0, Vec3::Y * 110.0];
    close(query(&mut rig.core, far_apart[0], far_apart[1]).cutoff.0, 4000.0, 250.0);
    rig.configure(|settings| settings.air_absorption = 0.0);
    assert_eq!(query(&mut rig.core, far_apart[0], far_apart[1]).cutoff, Hertz::OPEN);
}

#[test]
fn a_thin_wall_is_one_more_path() {
    let (mut rig, source, listener) = (Rig::row(2), vec3(2.0, 0.0, 2.5), vec3(4.0, 0.0, 2.5));
    let round = query(&mut rig.core, source, listener);
    let clear = query(&mut rig.core, source.with_z(0.0), listener.with_z(0.0));
    rig.edit_zone(ZoneId(1), |zone| (zone.wall_transmission, zone.wall_cutoff) = (0.5, Hertz(300.0)));
    let through = query(&mut rig.core, source, listener);
    close(through.gain.0, -12.04, 0.01);
    assert!(through.portals.is_empty() && through.direction == Vec3::NEG_X && through.cutoff < Hertz(400.0));
    let by_door = query(&mut rig.core, source.with_z(0.0), listener.with_z(0.0));
    assert!(by_door.total > clear.total, "reverb passes the wall too");
    assert_eq!(QueryResult { total: clear.total, decay: clear.decay, ..by_door }, clear);
    rig.edit_zone(ZoneId(0), |zone| zone.wall_transmission = 0.001);
    let thick = query(&mut rig.core, source, listener);
    close(thick.total.0, round.total.0, 0.001);
    assert_eq!(QueryResult { total: round.total, decay: round.decay, ..thick }, round);
}

#[test]
fn outside_every_zone_a_sound_has_only_distance_loss_or_is_silenced() {
    let mut rig = Rig::row(1);
    rig.core.scene.remove_zone(OUTDOORS);
    let queries = [Query::between(Vec3::ZERO, Vec3::Z * 10.0), Query::between(Vec3::Z * 10.0, Vec3::ZERO)];
    for query in queries.clone() {
        assert_eq!(rig.core.query(&query).unwrap().gain, Decibels(-20.0));
    }
    rig.configure(|settings| settings.silence_outside_graph = true);
    assert_eq!(queries.clone().map(|query| rig.core.query(&query)), [None, None]);
    assert_eq!(Propagator::default().query(&queries[0]).unwrap().distance, 10.0);
}

#[test]
fn a_footstep_or_an_impact_belongs_to_the_room_whose_surface_it_is_on() {
    let mut rig = Rig::row(1);
    rig.core.scene.set_zone(ZoneId(5), room(Vec3::Y * -3.0, ROOM * vec3(0.9, 1.0, 0.9)));
    for source in [vec3(0.0, -1.5, 2.0), vec3(0.0, -1.505, 2.0), vec3(0.0, 0.0, 3.02), vec3(2.0, 1.5, 0.0)] {
        close(query(&mut rig.core, source, Vec3::ZERO).distance, source.length(), 1e-4);
    }
    assert_eq!(query(&mut rig.core, Vec3::Z * 3.2, Vec3::ZERO).portals[..], [PortalId(0)]);
}

#[test]
fn portals_that_share_a_corner_bend_a_path_once() {
    let mut core = Propagator::default();
    for (id, center) in [vec3(-3.0, 0.0, 3.0), vec3(3.0, 0.0, 3.0), vec3(3.0, 0.0, -3.0)].into_iter().enumerate() {
        core.scene.set_zone(ZoneId(id as u64), room(center, ROOM));
    }
    core.scene.set_portal(PortalId(0), portal(Vec3::Z * 3.0, vec3(6.0, 3.0, 0.6), FRAC_PI_2));
    core.scene.set_portal(PortalId(1), portal(Vec3::X * 3.0, vec3(6.0, 3.0, 0.6), 0.0));
    for (low, high) in [(0.0, 0.0), (-1.2, 1.0), (0.7, -1.4)] {
        let (source, listener) = (vec3(-4.0, low, 1.0), vec3(1.0, high, -4.0));
        let heard = core.query(&Query::between(source, listener)).unwrap();
        close(heard.distance, (2.0 * 17f32.sqrt()).hypot(high - low), 0.01);
        close(heard.gain.0, -32.5, 0.7);
    }
}

/// The table is that of ISO 9613-1 for 20 °C and 50% humidity, in dB per kilometre.
#[test]
fn the_air_s_cutoff_is_where_iso_9613_takes_three_decibels() {
    let table =
        [(125.0, 0.445), (250.0, 1.32), (500.0, 2.73), (1000.0, 4.66), (2000.0, 9.86), (4000.0, 29.4), (8000.0, 104.0)];
    for (hertz, loss) in table {
        let heard = query(&mut Propagator::default(), Vec3::ZERO, Vec3::X * 3000.0 / loss);
        assert!((1.0..1.07).contains(&(heard.cutoff.0 / hertz)), "{hertz} Hz: {heard:?}");
    }
}

#[test]
fn each_corner_takes_more_but_no_number_of_them_takes_over_43_decibels() {
    let mut rig = Rig::row(12);
    for id in 1..12 {
        rig.core.scene.set_portal(PortalId(id), doorway(id as f32 * 6.0 - 3.0, if id % 2 == 0 { 2.4 } else { -2.4 }));
    }
    let losses = [1, 2, 3, 5, 11].map(|rooms| {
        let heard = query(&mut rig.core, Vec3::X * 6.0 * rooms as f32, Vec3::ZERO);
        -heard.gain.0 - 20.0 * heard.distance.log10()
    });
    assert!(losses.is_sorted() && losses[0] < 20.0 && (42.0..43.0).contains(&losses[4]), "{losses:?}");
}
