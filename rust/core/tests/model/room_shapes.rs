//! Reverb in long and bent rooms, through walls, and in coupled rooms.

use std::f32::consts::FRAC_PI_2;

use assert_no_alloc::{assert_no_alloc, reset_violation_count, violation_count};
use glam::{Affine3A, Quat, Vec3, vec2, vec3};
use propagation_core::geometry::Shape;
use propagation_core::scene::{Extent, Material, PortalId, SoundId, Zone, ZoneId};
use propagation_core::{Decibels, Propagator};

use crate::level::*;
use crate::mix::{Mix, plain};
use crate::random::{check, vec3_in};
use crate::yard::Yard;

const CORRIDOR: Vec3 = vec3(40.0, 3.0, 2.0);

fn wet_db(core: &mut Propagator, source: Vec3, listener: Vec3) -> f32 {
    let heard = query(core, source, listener);
    Decibels::from_power(heard.total.power() - heard.gain.power()).0
}

fn with_zones(zones: impl IntoIterator<Item = Zone>) -> Propagator {
    let mut core = Propagator::default();
    (0..).zip(zones).for_each(|(id, zone)| core.scene.set_zone(ZoneId(id), zone));
    core
}

fn lined(absorption: f32, scattering: f32, zone: Zone) -> Zone {
    Zone { material: Material { absorption: [absorption; 2], scattering, ..Material::default() }, ..zone }
}

fn of_shapes(shapes: Vec<(Shape, Affine3A)>) -> Zone {
    Zone { shapes, ..Zone::default() }
}

fn cuboid(center: Vec3, size: Vec3) -> (Shape, Affine3A) {
    (Shape::Box { size }, Affine3A::from_translation(center))
}

/// A corridor 2 m wide that runs 20 m along Z, and turns at the origin to run 20 m along X.
fn bent() -> Zone {
    of_shapes(vec![cuboid(Vec3::Z * 9.0, vec3(2.0, 3.0, 20.0)), cuboid(Vec3::X * 9.0, vec3(20.0, 3.0, 2.0))])
}

/// The figures are the ray tracer's.
#[test]
fn mirror_walls_carry_sound_further_down_a_corridor_than_rough_ones() {
    for (scattering, expected) in [(0.1, -4.0), (0.3, -7.0), (1.0, -16.0)] {
        let mut core = with_zones([lined(0.1, scattering, room(Vec3::X * 20.0, CORRIDOR))]);
        close(query(&mut core, Vec3::X, Vec3::X * 31.0).total.0, expected, 2.0);
    }
}

#[test]
fn a_corridor_sounds_the_same_however_it_is_drawn_placed_or_scaled() {
    let levels = |core: &mut Propagator, place: Affine3A| {
        [-15.0, 0.0, 18.0]
            .map(|x| wet_db(core, place.transform_point3(Vec3::X * -18.0), place.transform_point3(Vec3::X * x)))
    };
    let expected = levels(&mut with_zones([room(Vec3::ZERO, CORRIDOR)]), Affine3A::IDENTITY);
    assert!(expected[0] > expected[2] + 12.0, "{expected:?}");
    let corners =
        (0..8).map(|bits| CORRIDOR * (vec3((bits & 1) as f32, (bits >> 1 & 1) as f32, (bits >> 2) as f32) - 0.5));
    let outline = [[-20.0, -1.5], [20.0, -1.5], [20.0, 1.5], [-20.0, 1.5]].map(Into::into).to_vec();
    let askew = Affine3A::from_rotation_y(0.7);
    let drawings = [
        vec![cuboid(Vec3::X * -8.0, CORRIDOR.with_x(24.0)), cuboid(Vec3::X * 8.0, CORRIDOR.with_x(24.0))],
        (0..10).map(|index| cuboid(Vec3::X * (4.0 * index as f32 - 18.0), CORRIDOR.with_x(4.0))).collect(),
        vec![(Shape::Convex { points: corners.clone().collect() }, Affine3A::IDENTITY)],
        vec![(Shape::Convex { points: corners.map(|it| askew.transform_point3(it)).collect() }, askew.inverse())],
        vec![(Shape::Prism { outline, depth: 2.0 }, Affine3A::IDENTITY)],
        vec![(Shape::Box { size: Vec3::ONE }, Affine3A::from_scale(CORRIDOR))],
    ];
    let place = Affine3A::from_rotation_translation(Quat::from_rotation_y(2.0), vec3(300.0, 20.0, -70.0));
    for (index, shapes) in drawings.into_iter().enumerate() {
        let small = Zone { transform: Affine3A::from_scale(vec3(0.1, 1.0, 1.0)), ..of_shapes(shapes.clone()) };
        let mut core = with_zones([small]);
        for transform in [Affine3A::IDENTITY, place] {
            core.scene.set_zone(ZoneId(0), Zone { transform, ..of_shapes(shapes.clone()) });
            let found = levels(&mut core, transform);
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1.5), "{index}: {found:?} {expected:?}");
        }
    }
}

#[test]
fn a_corridor_that_is_cut_into_zones_sounds_as_it_does_whole() {
    let mut whole = with_zones([room(Vec3::ZERO, CORRIDOR)]);
    for count in [2, 4] {
        let length = CORRIDOR.x / count as f32;
        let start = |index: u64| Vec3::X * (index as f32 * length - 20.0);
        let mut cut =
            with_zones((0..count).map(|it| room(start(it) + Vec3::X * length / 2.0, CORRIDOR.with_x(length))));
        (1..count).for_each(|it| cut.scene.set_portal(PortalId(it), portal(start(it), vec3(2.0, 3.0, 1.0), FRAC_PI_2)));
        let (source, mut last) = (Vec3::X * -18.0, None);
        for listener in (-160..190).map(|step| Vec3::X * step as f32 / 10.0) {
            let level = query(&mut cut, source, listener).total.0;
            close(level, query(&mut whole, source, listener).total.0, 3.0);
            close(level, query(&mut cut, listener, source).total.0, 0.2);
            close(level, last.replace(level).unwrap_or(level), 0.4);
        }
    }
}

#[test]
fn round_a_bend_the_reverb_is_smooth_and_reciprocal_and_its_walls_take_nothing_more() {
    let outline = [[-1.0, -1.0], [19.0, -1.0], [19.0, 1.0], [1.0, 1.0], [1.0, 19.0], [-1.0, 19.0]];
    let prism = Shape::Prism { outline: outline.map(|[x, z]| vec2(x, z)).to_vec(), depth: 3.0 };
    let mut as_prism = with_zones([of_shapes(vec![(prism, Affine3A::from_rotation_x(FRAC_PI_2))])]);
    let mut walled = Yard::default();
    walled.core = with_zones([bent()]);
    walled.block(vec3(10.0, 0.0, 10.0), vec3(18.0, 40.0, 18.0));
    let (mut core, source) = (with_zones([bent()]), Vec3::Z * 17.0);
    let along = |meters: f32| if meters < 0.0 { Vec3::Z * -meters } else { Vec3::X * meters };
    let levels: Vec<_> = (-140..180).map(|step| wet_db(&mut core, source, along(step as f32 / 10.0))).collect();
    assert!(levels.windows(2).all(|pair| (-0.8..0.1).contains(&(pair[1] - pair[0]))), "{levels:.1?}");
    for listener in [4.0, 10.0, 17.0].map(along) {
        let level = wet_db(&mut core, source, listener);
        close(wet_db(&mut core, listener, source), level, 0.01);
        close(wet_db(&mut as_prism, source, listener), level, 2.0);
        close(wet_db(&mut walled.core, source, listener), level, 0.3);
    }
}

#[test]
fn a_room_of_any_size_has_a_finite_reverb() {
    let doublings = vec3_in(Vec3::splat(-5.0), Vec3::splat(13.0));
    check(200, (doublings, 0.0..=1.0f32, 0.0..=1.0f32), |(doublings, absorption, scattering)| {
        let size = doublings.map(f32::exp2);
        let mut core = with_zones([lined(absorption.powi(4), scattering, room(Vec3::ZERO, size))]);
        let heard = query(&mut core, size * 0.4, size * -0.4);
        assert!(heard.total >= heard.gain && heard.total.0 < 12.3 && heard.decay.is_finite(), "{size}: {heard:?}");
    });
}

#[test]
fn the_tail_comes_from_the_source_s_end_of_a_corridor_and_round_its_corner() {
    for (zone, source, towards) in [
        (room(Vec3::ZERO, CORRIDOR), Vec3::X * -18.0, Vec3::NEG_X),
        (room(Vec3::ZERO, CORRIDOR), Vec3::X * 18.0, Vec3::X),
        (bent(), Vec3::Z * 17.0, Vec3::NEG_X),
    ] {
        let mut mix = Mix::of(with_zones([zone]));
        mix.core.sounds.set(SoundId(1), plain(1, source, Extent::Once(0.1)));
        mix.run(Vec3::X * 6.0, 60);
        let focus = mix.reverbs()[0].heard.focus();
        assert!((0.3..0.71).contains(&focus.dot(towards)) && focus.reject_from(towards).length() < 0.1, "{focus}");
    }
}

#[test]
fn walking_a_corridor_with_a_swinging_door_allocates_nothing() {
    let mut core = with_zones([bent(), Zone { wall_transmission: 0.1, ..room(vec3(4.2, 0.0, 10.0), ROOM) }]);
    let mut door = doorway(1.1, 10.0);
    core.scene.set_portal(PortalId(0), door.clone());
    [vec3(5.0, 0.0, 9.0), Vec3::X * 5.0]
        .into_iter()
        .zip(0..)
        .for_each(|(at, id)| core.sounds.set(SoundId(id), plain(id, at, LOOP)));
    for tick in 0..600 {
        door.door.openness = (tick % 60) as f32 / 60.0;
        let (door, listener) = (door.clone(), Vec3::Z * tick as f32 / 40.0);
        assert_no_alloc(|| {
            core.scene.set_portal(PortalId(0), door);
            core.tick(Some(listener), DT);
        });
        if tick < 30 {
            reset_violation_count();
        }
    }
    assert_eq!(violation_count(), 0);
}

fn thin_walled(x: f32, wall_transmission: f32) -> Zone {
    Zone { wall_transmission, ..room(Vec3::X * x, ROOM) }
}

/// The textbook's level difference is the wall's loss, and the ratio of its area to the absorption of the far room.
#[test]
fn reverb_passes_a_wall_by_its_area_and_its_transmission() {
    let (party, neighbour) = (vec3(-1.0, 0.0, 1.0), vec3(7.0, 0.0, -1.0));
    let mut core = with_zones([thin_walled(0.0, 0.1), thin_walled(6.3, 0.0)]);
    let loss = -144.0 * 0.8f32.ln();
    let expected = 10.0 * (16.0 * std::f32::consts::PI * 0.64 / loss * 0.01 * 18.0 / loss).log10();
    close(wet_db(&mut core, party, neighbour), expected, 0.3);
    close(wet_db(&mut core, neighbour, party), expected, 0.3);
    core.scene.set_zone(ZoneId(1), room(vec3(6.3, 0.0, 3.0), ROOM));
    close(wet_db(&mut core, party, vec3(7.0, 0.0, 2.0)), expected - 3.0, 0.8);
    core.scene.set_zone(ZoneId(1), thin_walled(8.0, 0.0));
    let apart = query(&mut core, party, neighbour);
    assert_eq!((apart.total, apart.decay), (apart.gain, 0.0));
}

#[test]
fn reverb_passes_an_outside_wall_both_ways_and_is_muffled_both_ways() {
    let (inside, outside) = (Vec3::Z, Vec3::X * 8.0);
    let levels = [[inside, outside], [outside, inside]].map(|[source, listener]| {
        let mut mix = Mix::physical(with_zones([thin_walled(0.0, 0.1), outdoors()]));
        let level = wet_db(&mut mix.core, source, listener);
        mix.core.sounds.set(SoundId(1), plain(1, source, LOOP));
        mix.run(listener, 90);
        close(mix.steady_db(), query(&mut mix.core, source, listener).total.0, 0.2);
        let [reverb] = mix.reverbs()[..] else { panic!("{:?}", mix.reverbs()) };
        assert!(reverb.heard.cutoff.min(mix.voice.unwrap().send_cutoff).0 < 510.0, "{reverb:?}");
        level
    });
    close(levels[0], levels[1], 0.01);
    close(levels[0], -31.0, 3.0);
}

#[test]
fn a_dry_room_also_rings_in_its_live_neighbour_unless_the_door_is_shut() {
    let mut core = with_zones([lined(0.2, 0.3, room(Vec3::ZERO, ROOM)), lined(0.02, 0.3, room(Vec3::X * 6.0, ROOM))]);
    let (source, listener, mut door) = (vec3(-2.0, 0.0, 2.0), vec3(-1.0, 0.0, -2.0), doorway(3.0, 0.0));
    core.scene.set_portal(PortalId(0), door.clone());
    let mut mix = Mix::physical(core);
    mix.core.sounds.set(SoundId(1), plain(1, source, LOOP));
    let slow_share_db = |mix: &mut Mix| {
        mix.run(listener, 120);
        close(mix.steady_db(), query(&mut mix.core, source, listener).total.0, 0.1);
        let sent = mix.voice.unwrap().sends.into_iter().zip(mix.core.sounds.reverbs());
        let slow =
            sent.filter_map(|(send, it)| it.filter(|it| it.character.decay[0] > 2.0).map(|it| send * it.heard.gain));
        Decibels::from_amplitude(slow.sum()).0 - mix.steady_db()
    };
    close(slow_share_db(&mut mix), -19.0, 3.0);
    door.door.openness = 0.0;
    mix.core.scene.set_portal(PortalId(0), door);
    assert!(slow_share_db(&mut mix) < -60.0);
}

#[test]
fn a_corridor_can_be_stretched_in_any_tick_while_a_sound_plays_in_it() {
    let mut mix = Mix::physical(with_zones([room(Vec3::ZERO, CORRIDOR)]));
    for (tick, length) in [10.0, 80.0, 5.0, 200.0, 40.0].into_iter().cycle().take(15).enumerate() {
        let (zone, source) = (room(Vec3::ZERO, CORRIDOR.with_x(length)), Vec3::X * 0.45 * length);
        mix.core.scene.set_zone(ZoneId(0), zone);
        mix.core.sounds.set(SoundId(1), plain(1, source, LOOP));
        mix.core.sound_arrivals(SoundId(1));
        mix.run(Vec3::ZERO, 1 + tick % 3);
    }
    mix.run(Vec3::ZERO, 120);
    close(mix.steady_db(), query(&mut mix.core, Vec3::X * 18.0, Vec3::ZERO).total.0, 0.1);
}

#[test]
fn a_long_wall_passes_reverb_straight_across_wherever_the_sound_is() {
    let corridor = |z: f32| Zone { wall_transmission: 0.1, ..room(Vec3::Z * z, CORRIDOR) };
    let mut core = with_zones([corridor(0.0), corridor(2.2)]);
    let [middle, end] = [0.0, 16.0].map(|x| wet_db(&mut core, Vec3::X * x, vec3(x, 0.0, 2.2)));
    close(end, middle, 2.0);
    assert!(wet_db(&mut core, Vec3::X * -16.0, vec3(16.0, 0.0, 2.2)) < end - 10.0);
}

#[test]
fn from_outside_a_room_behind_another_is_heard_through_both_walls() {
    let mut core = with_zones([thin_walled(0.0, 0.1), thin_walled(6.2, 0.1), outdoors()]);
    let [behind, in_front] = [0.0, 6.2].map(|x| wet_db(&mut core, Vec3::X * x, Vec3::X * 15.0));
    close(behind - in_front, -22.5, 2.0);
}

#[test]
fn a_query_hears_reverb_that_has_come_where_no_dry_sound_can() {
    let mut core = with_zones([thin_walled(0.0, 0.0), thin_walled(6.0, 0.3), thin_walled(12.2, 0.0)]);
    core.scene.set_portal(PortalId(0), doorway(3.0, 0.0));
    let heard = query(&mut core, Vec3::ZERO, Vec3::X * 12.0);
    assert!(!heard.gain.is_audible() && heard.direction == Vec3::NEG_X && heard.decay > 0.4, "{heard:?}");
    let mut mix = Mix::physical(core);
    mix.core.sounds.set(SoundId(1), plain(1, Vec3::ZERO, LOOP));
    mix.run(Vec3::X * 12.0, 90);
    close(mix.steady_db(), heard.total.0, 0.2);
}
