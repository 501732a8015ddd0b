//! The detours that a point sound takes round colliders.

use std::sync::Arc;

use glam::{Affine3A, Vec3, vec3};
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::scene::{Material, Navigation};
use propagation_core::solver::Query;
use propagation_core::{Hertz, OcclusionModel};
use proptest::array::uniform2;

use crate::level::*;
use crate::occlusion::WALL;
use crate::random::{check, vec3_in};
use crate::yard::{Yard, cuboid};

/// A navigation mesh that returns the same path for any two points.
struct FixedNavigation(Vec<Vec3>);

impl Navigation for FixedNavigation {
    fn find_path(&self, _: Vec3, _: Vec3, path: &mut Vec<Vec3>) {
        path.extend(&self.0);
    }
}

/// The length of the shortest horizontal detour round a box, past either of its ends.
fn round_the_box(source: Vec3, listener: Vec3, half: Vec3) -> f32 {
    let round = |x: f32| {
        let [near, far] = [vec3(x, 0.0, -half.z), vec3(x, 0.0, half.z)];
        let corners = [(source.x * x < x * x).then_some(near), (listener.x * x < x * x).then_some(far)];
        let points: Vec<_> = [source].into_iter().chain(corners.into_iter().flatten()).chain([listener]).collect();
        points.windows(2).map(|leg| leg[0].distance(leg[1])).sum::<f32>()
    };
    round(half.x).min(round(-half.x))
}

#[test]
fn the_detour_round_a_deep_box_is_the_shortest() {
    let mut yard = Yard::default();
    yard.configure(|settings| (settings.use_room_centers, settings.full_occlusion_detour_meters) = (false, 30.0));
    yard.block(Vec3::ZERO, 2.0 * vec3(3.4957545, 20.0, 1.472031));
    close(yard.query(vec3(-1.1164033, 0.0, -5.7731204), vec3(0.32015255, 0.0, 1.972031)).distance, 11.708, 0.1);
}

#[test]
fn the_detour_round_a_box_at_any_angle_is_the_shortest() {
    let half_sizes = vec3_in(vec3(0.3, 20.0, 0.02), vec3(4.0, 20.0, 1.5));
    // X is a share of the box's half width, and Z is the distance from its face.
    let offsets = uniform2(vec3_in(vec3(-1.0, 0.0, 0.5), vec3(1.0, 0.0, 8.0)));
    check(300, (half_sizes, offsets, 0.0..7.0f32), |(half, [behind, in_front], yaw)| {
        let [source, listener] = [(behind, -1.0), (in_front, 1.0)]
            .map(|(offset, side)| vec3(offset.x * half.x, 0.0, side * (half.z + offset.z)));
        let expected = round_the_box(source, listener, half);
        if expected - source.distance(listener) > 4.0 {
            return;
        }
        let (mut yard, place) = (Yard::default(), Affine3A::from_rotation_y(yaw));
        yard.configure(|settings| (settings.use_room_centers, settings.full_occlusion_detour_meters) = (false, 30.0));
        yard.add(cuboid(2.0 * half), place, Material::default());
        let heard = yard.query(place.transform_point3(source), place.transform_point3(listener));
        assert!(
            (heard.distance - expected).abs() < 0.3,
            "{} for {expected}: {source} {listener} {half}",
            heard.distance
        );
    });
}

#[test]
fn a_blocked_line_with_a_10_m_detour_and_a_25_m_range_is_two_fifths_occluded() {
    let mut yard = Yard::default();
    yard.configure(|settings| (settings.occlusion_model, settings.ray_count) = (OcclusionModel::PathLength, 0));
    yard.block(Vec3::ZERO, vec3(7.0, 40.0, 0.2));
    let (source, listener) = (Vec3::Z * -3.0, Vec3::Z * 3.0);
    assert_eq!(yard.query(source, listener).occlusion, 1.0, "with no detour");

    let waypoints = [source, Vec3::X * 4.0, listener].map(|point| point - Vec3::Y * 1.5);
    yard.core.obstacles.navigation = Some(Arc::new(FixedNavigation(waypoints.to_vec())));
    let heard = yard.query(source, listener);
    close(heard.occlusion, 0.4, 1e-5);
    close(heard.distance, 10.0, 1e-4);
    close(heard.gain.0, -20.0 * 6f32.log10() - 0.4 * 20.0, 1e-3);
    close(heard.cutoff.0, Hertz::OPEN.lerp(Hertz::MUFFLED, 0.4).0, 1.0);
    assert!(heard.direction.abs_diff_eq(vec3(0.8, 0.0, -0.6), 1e-4));
    let short_range = Query { range: 20.0, ..Query::between(source, listener) };
    close(yard.core.query(&short_range).unwrap().occlusion, 0.5, 1e-5);

    yard.play(1, source);
    yard.run(listener, 2);
    let diffraction = yard.heard(1).occlusion.diffraction.unwrap();
    assert!(diffraction.position.abs_diff_eq(Vec3::X * 4.0, 1e-4));
    close(diffraction.dry_angle, 106.26, 0.01);
    close(diffraction.wet_angle, 53.13, 0.01);

    yard.block(vec3(2.0, 0.0, 1.5), Vec3::ONE);
    assert_eq!(yard.query(source, listener).occlusion, 1.0, "a crate stands on the path");
}

#[test]
fn an_incomplete_or_non_finite_navigation_path_is_no_detour() {
    let mut yard = Yard::default();
    yard.configure(|settings| settings.ray_count = 0);
    yard.block(Vec3::ZERO, WALL);
    let (source, listener) = (Vec3::Z * -3.0, Vec3::Z * 3.0);
    for waypoints in [vec![], vec![source], vec![source, Vec3::NAN, listener], vec![Vec3::NAN, Vec3::X * 5.0, listener]]
    {
        yard.core.obstacles.navigation = Some(Arc::new(FixedNavigation(waypoints)));
        assert_eq!(yard.query(source, listener).occlusion, 1.0);
    }
}

#[test]
fn a_diffraction_point_does_not_flicker_between_the_ends_of_a_wall() {
    let mut yard = Yard::default();
    yard.block(Vec3::ZERO, WALL);
    yard.play(1, Vec3::Z * -5.0);
    let sides = [-0.5, 0.1, -0.1, 0.2, 1.0, -0.2].map(|x| {
        yard.run(vec3(x, 0.0, 5.0), 10);
        yard.heard(1).occlusion.diffraction.unwrap().position.x.signum()
    });
    assert_eq!(sides, [-1.0, -1.0, -1.0, -1.0, 1.0, 1.0]);
}

/// Walks the listener at 1.5 m/s, and returns the occlusion of sound 1 in each tick.
fn walk(yard: &mut Yard, from: Vec3, to: Vec3) -> Vec<f32> {
    let ticks = (from.distance(to) / 1.5 / DT) as usize;
    let step = |tick: usize| {
        yard.run(from.lerp(to, tick as f32 / ticks as f32), 1);
        yard.heard(1).occlusion.amount
    };
    (0..=ticks).map(step).collect()
}

#[test]
fn a_crack_round_a_door_is_no_detour() {
    for (gap, frame_depth) in [(0.005, 0.2), (0.05, 0.2), (0.02, 1.0), (0.05, 1.0)] {
        let mut yard = Yard::two_rooms(&[2.0]);
        for offset in [vec3(0.0, 1.1, 0.0), vec3(0.0, -0.45, 1.0), vec3(0.0, -0.45, -1.0)] {
            yard.block(Vec3::Z * 2.0 + offset, vec3(frame_depth, if offset.y > 0.0 { 1.0 } else { 2.1 }, 1.0));
        }
        yard.block(vec3(0.0, -0.45, 2.0), vec3(0.05, 2.1 - 2.0 * gap, 1.0 - 2.0 * gap));
        yard.play(1, vec3(4.0, 0.0, 2.0));
        let amounts = walk(&mut yard, Vec3::X * -3.0, vec3(-3.0, 0.0, 3.5));
        assert!(amounts.iter().all(|&amount| amount > 0.7), "{gap}: {amounts:.2?}");
    }
}

#[test]
fn pillars_and_rolling_ground_never_shut_a_sound_out() {
    let mut pillars = Yard::default();
    pillars.ground();
    for (x, z) in (-3..4).flat_map(|x| (-2..3).map(move |z| (x as f32, z as f32))) {
        let pillar = CollisionShape::convex(Shape::Cylinder { radius: 0.3, height: 6.0 }).unwrap();
        pillars.add(pillar, Affine3A::from_translation(vec3(3.0 * x, 1.5, 3.0 * z)), Material::default());
    }
    let mut hills = Yard::default();
    let height = |index: usize| 0.5 * ((index / 65) as f32 * 0.4).sin() * ((index % 65) as f32 * 0.13).cos() - 0.9;
    hills.add(
        CollisionShape::heights(65, &(0..65 * 65).map(height).collect::<Vec<_>>()).unwrap(),
        Affine3A::IDENTITY,
        Material::default(),
    );
    for (mut yard, source) in [(pillars, vec3(1.0, 0.0, -9.0)), (hills, vec3(0.0, height(20 * 65 + 32) + 0.05, -12.0))]
    {
        yard.play(1, source);
        let worst = walk(&mut yard, vec3(-10.0, 0.0, 9.0), vec3(10.0, 0.0, 9.0)).into_iter().fold(0.0, f32::max);
        assert!(worst > 0.0 && worst < 0.3, "{source}: {worst}");
    }
}

#[test]
fn a_diffraction_point_is_given_up_when_its_doorway_shuts() {
    let mut yard = Yard::two_rooms(&[-2.0, 2.0]);
    yard.play(1, Vec3::X * 4.0);
    yard.run(vec3(-3.0, 0.0, 0.1), 30);
    let side = yard.heard(1).occlusion.diffraction.unwrap().position.z.signum();
    yard.block(Vec3::Z * 2.0 * side, vec3(0.1, 3.0, 1.2));
    yard.run(vec3(-3.0, 0.0, 0.1), 10);
    assert!(yard.heard(1).occlusion.diffraction.unwrap().position.z * side < 0.0);
}

#[test]
fn a_window_beats_a_long_navigation_path() {
    let mut yard = Yard::two_rooms(&[-3.4, 1.2]);
    let (source, listener) = (Vec3::X * 3.0, Vec3::X * -3.0);
    let by_rays = yard.query(source, listener).occlusion;
    let waypoints = [source, vec3(2.5, 0.0, -3.4), vec3(-2.5, 0.0, -3.4), listener];
    yard.core.obstacles.navigation = Some(Arc::new(FixedNavigation(waypoints.to_vec())));
    assert!(by_rays < 0.1);
    close(yard.query(source, listener).occlusion, by_rays, 0.02);
}
