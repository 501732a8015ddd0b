//! Sounds that run along a line or fill a solid.

use std::f32::consts::{FRAC_2_PI, FRAC_PI_2};

use assert_no_alloc::{assert_no_alloc, violation_count};
use glam::{Quat, Vec3, vec3};
use propagation_core::geometry::Shape;
use propagation_core::inspect::Source;
use propagation_core::scene::{EmitterShape, Outline, PortalId, Sound, SoundId, Zone, ZoneId};
use propagation_core::solver::Query;
use propagation_core::{Decibels, Propagator, Snapshot};

use crate::level::*;
use crate::mix::{Mix, plain};
use crate::random::{check, sequence, vec3_in};
use crate::yard::Yard;

/// A straight line along Z, 400 m long.
fn river(x: f32) -> EmitterShape {
    EmitterShape::new(Outline::Line((0..=200).map(|index| vec3(x, 0.0, index as f32 * 2.0 - 200.0)).collect())).unwrap()
}

fn shaped(shape: EmitterShape) -> Sound {
    Sound { shape: Some(shape), reverberant: false, delayed: false, ..plain(1, Vec3::splat(500.0), LOOP) }
}

fn playing(core: Propagator, shape: EmitterShape, listener: Vec3) -> Mix {
    let mut mix = Mix::physical(core);
    mix.core.sounds.set(SoundId(1), shaped(shape));
    mix.run(listener, 90);
    mix
}

fn asked(core: &mut Propagator, shape: EmitterShape, listener: Vec3) -> f32 {
    let query = Query { shape: Some(shape), reverberant: false, ..Query::between(Vec3::ZERO, listener) };
    core.query(&query).unwrap().total.0
}

#[test]
fn any_line_is_as_near_and_as_wide_as_a_sum_over_its_points_says() {
    let spot = || vec3_in(Vec3::splat(-30.0), Vec3::splat(30.0));
    check(60, (sequence(spot(), 12), spot(), spot()), |(mut corners, start, listener)| {
        corners.extend([start, start + Vec3::X]);
        let steps = |leg: &[Vec3]| {
            let ([from, to], count) = ([leg[0], leg[1]], (leg[0].distance(leg[1]) * 20.0).ceil());
            (0..count as usize).map(move |step| (from.lerp(to, step as f32 / count), from.distance(to) / count))
        };
        let points: Vec<_> = corners.windows(2).flat_map(steps).collect();
        let nearest = points.iter().map(|(point, _)| point.distance(listener)).fold(f32::MAX, f32::min);
        let (sum, weight) = points.iter().fold((Vec3::ZERO, 0.0), |(sum, weight), &(point, meters)| {
            let square = point.distance_squared(listener) + 2.25;
            (sum + (point - listener) * meters / square.powf(1.5), weight + meters / square)
        });
        let line = EmitterShape::new(Outline::Line(points.iter().step_by(10).map(|it| it.0).collect())).unwrap();
        close(line.nearest(listener).distance(listener), nearest, 0.5 + 0.01 * nearest);
        let voice = playing(Propagator::default(), line, listener).voice.unwrap();
        assert!(nearest < 1.0 || voice.focus().distance(sum / weight) < 0.15, "{} {}", voice.focus(), sum / weight);
    });
}

#[test]
fn a_river_is_heard_from_its_bank_and_is_wide_until_it_is_far() {
    let near = playing(Propagator::default(), river(5.0), Vec3::Z * 33.0);
    close(near.steady_db(), -13.98, 0.01);
    close(near.voice.unwrap().focus().x, FRAC_2_PI, 0.03);
    assert!(playing(Propagator::default(), river(2000.0), Vec3::ZERO).voice.unwrap().spread < 0.01);
}

#[test]
fn every_solid_is_all_round_inside_and_a_point_from_afar() {
    let corners = (0..8).map(|bits| vec3((bits & 1) as f32, (bits >> 1 & 1) as f32, (bits >> 2) as f32) * 20.0 - 10.0);
    for solid in [
        Shape::Box { size: Vec3::splat(20.0) },
        Shape::Sphere { radius: 10.0 },
        Shape::Capsule { radius: 10.0, height: 30.0 },
        Shape::Cylinder { radius: 10.0, height: 4.0 },
        Shape::Convex { points: corners.collect() },
    ] {
        let shape = EmitterShape::new(Outline::Solid(solid)).unwrap();
        let shape = shape.placed(Quat::from_rotation_y(FRAC_PI_2), Vec3::X * 100.0).unwrap();
        let heard = [105.0, 110.1, 115.0, 300.0].map(|x| playing(Propagator::default(), shape.clone(), Vec3::X * x));
        let spreads = heard.each_ref().map(|mix| mix.voice.unwrap().spread);
        assert!(spreads[0] == 1.0 && spreads[1] > 0.9 && spreads[2] > 0.2 && spreads[3] < 0.02, "{spreads:?}");
        close(heard[2].steady_db(), -14.3, 0.1);
        close(heard[3].steady_db(), -46.0, 0.5);
    }
}

#[test]
fn a_pillar_hides_only_a_part_and_a_long_wall_hides_it_all() {
    for (width, loss) in [(4.0, 0.0..1.5), (300.0, 12.0..30.0)] {
        let mut yard = Yard::default();
        yard.block(Vec3::X * 5.0, vec3(1.0, 60.0, width));
        let point = yard.query(Vec3::X * 10.0, Vec3::ZERO).gain.0;
        let mut mix = playing(yard.core, river(10.0), Vec3::ZERO);
        assert!(loss.contains(&(-20.0 - mix.steady_db())) && point < -23.0, "{}, {point}", mix.steady_db());
        close(asked(&mut mix.core, river(10.0), Vec3::ZERO), mix.steady_db(), 0.1);
        assert!(mix.voice.unwrap().direction.x > 0.9);
    }
}

#[test]
fn indoors_it_comes_through_each_opening_that_faces_it() {
    let mut rig = Rig::row(1);
    rig.core.scene.set_portal(PortalId(0), doorway(-3.0, 2.4));
    rig.core.scene.set_portal(PortalId(1), doorway(-3.0, -2.4));
    let point = query(&mut rig.core, Vec3::X * -13.0, Vec3::ZERO).gain.0;
    let mut mix = playing(rig.core, river(-13.0), Vec3::ZERO);
    let (voice, straight) = (mix.voice.unwrap(), -20.0 * vec3(13.0, 0.0, 13.0 * 1.9 / 3.0).length().log10());
    let extra = voice.extras[0].unwrap();
    assert!(voice.direction.z * extra.focus.z < -0.2 && point < straight - 2.0, "{voice:?}, {point}");
    close(Decibels::from_amplitude(voice.gain / extra.gain).0, 0.0, 1.0);
    close(mix.steady_db(), straight, 1.0);
    let explained = mix.core.inspector().explain(&Source::Sound(shaped(river(-13.0)).into()), Vec3::ZERO).unwrap();
    close(explained.heard.0, mix.steady_db(), 0.1);
}

#[test]
fn a_river_survives_a_snapshot_and_allocates_nothing_as_the_listener_walks_indoors() {
    let mut mix = playing(Rig::row(2).core, river(-13.0), Vec3::X * -8.0);
    let restored = Snapshot::from_json(&Snapshot::of(&mix.core).to_json().unwrap()).unwrap().restore().unwrap();
    assert_eq!(restored.sounds.get(SoundId(1)), mix.core.sounds.get(SoundId(1)));
    let mut walk = || (0..300).for_each(|step| mix.run(vec3(step as f32 / 20.0 - 8.0, 0.0, 0.2), 1));
    // The first walk starts the thread that bounces rays.
    walk();
    let before = violation_count();
    assert_no_alloc(walk);
    assert_eq!(violation_count(), before);
    assert!(mix.steady_db() > -30.0);
}

#[test]
fn an_empty_or_endless_outline_is_refused() {
    for outline in
        [Outline::Line(vec![]), Outline::Line(vec![Vec3::NAN]), Outline::Solid(Shape::Sphere { radius: 0.0 })]
    {
        assert_eq!(EmitterShape::new(outline), None);
    }
    for points in [vec![Vec3::X * 4.0], vec![Vec3::X * 4.0; 5]] {
        let mix = playing(Propagator::default(), EmitterShape::new(Outline::Line(points)).unwrap(), Vec3::ZERO);
        assert!(mix.voice.unwrap().focus().abs_diff_eq(Vec3::X, 1e-3));
    }
}

#[test]
fn a_machine_hall_that_is_unloaded_does_not_burst_into_the_open() {
    let mut core = Propagator::default();
    core.scene.set_zone(OUTDOORS, outdoors());
    core.scene.set_zone(ZoneId(0), Zone { wall_transmission: 0.01, ..room(Vec3::X * 100.0, ROOM) });
    let shape = EmitterShape::new(Outline::Solid(Shape::Box { size: ROOM })).unwrap();
    let mut mix = Mix::of(core);
    mix.core
        .sounds
        .set(SoundId(1), Sound { delayed: true, ..shaped(shape.placed(Quat::IDENTITY, Vec3::X * 100.0).unwrap()) });
    mix.run(Vec3::ZERO, 60);
    let before = mix.steady_db();
    mix.core.sounds.release(SoundId(1));
    mix.core.scene.remove_zone(ZoneId(0));
    mix.run(Vec3::ZERO, 12);
    close(before, -79.8, 0.3);
    close(mix.steady_db(), before, 0.1);
}
