//! Which zone a point is in, and which zones a portal joins.

use std::sync::{Arc, Mutex};

use glam::{Affine3A, Quat, Vec3, vec2, vec3};
use propagation_core::geometry::{CustomGeometry, CustomShape, Shape};
use propagation_core::scene::{Bed, PortalId, Zone, ZoneId};
use propagation_core::{Decibels, Scene};

use crate::level::*;

fn zone_of(shape: Shape, transform: Affine3A) -> Zone {
    Zone { transform, shapes: vec![(shape, Affine3A::IDENTITY)], ..Zone::default() }
}

struct ShapeSample {
    shape: Shape,
    inside: Vec3,
    /// The distance from `inside` to the surface.
    depth: f32,
    /// A point just outside the shape. Where the shape allows, it is within the bounding box.
    outside: Vec3,
}

fn shapes() -> [ShapeSample; 6] {
    let octahedron = Vec3::AXES.into_iter().flat_map(|axis| [axis * 3.0, axis * -3.0]).collect();
    let l_shape = [(0., 0.), (4., 0.), (4., 2.), (2., 2.), (2., 4.), (0., 4.)].map(|(x, y)| vec2(x, y));
    [
        (Shape::Box { size: vec3(4.0, 2.0, 6.0) }, vec3(1.5, 0.0, 0.0), 0.5, vec3(0.0, 1.01, 0.0)),
        (Shape::Sphere { radius: 2.0 }, vec3(0.0, 1.2, 0.9), 0.5, Vec3::splat(1.2)),
        (Shape::Cylinder { radius: 2.0, height: 3.0 }, vec3(0.5, 1.25, 0.0), 0.25, vec3(1.5, 0.0, 1.5)),
        (Shape::Capsule { radius: 1.0, height: 6.0 }, vec3(0.0, 2.6, 0.0), 0.4, vec3(0.8, 2.8, 0.0)),
        (Shape::Convex { points: octahedron }, Vec3::ZERO, 3f32.sqrt(), Vec3::splat(1.1)),
        (Shape::Prism { outline: l_shape.into(), depth: 2.0 }, vec3(1.0, 3.0, 0.7), 0.3, vec3(3.0, 3.0, 0.0)),
    ]
    .map(|(shape, inside, depth, outside)| ShapeSample { shape, inside, depth, outside })
}

#[test]
fn every_shape_holds_and_measures_points_when_moved_turned_and_scaled() {
    let turn = Quat::from_axis_angle(vec3(1.0, 2.0, 3.0).normalize(), 0.9);
    for ShapeSample { shape, inside, depth, outside } in shapes() {
        for scale in [Vec3::splat(2.0), vec3(-2.0, 2.0, 2.0), vec3(3.0, 0.5, 2.0)] {
            let transform = Affine3A::from_scale_rotation_translation(scale, turn, vec3(40.0, -3.0, 7.0));
            let zone = zone_of(shape.clone(), transform);
            let [inside, outside] = [inside, outside].map(|point| transform.transform_point3(point));
            let mut scene = Scene::default();
            scene.set_zone(ZoneId(1), zone.clone());
            assert_eq!((scene.zone_at(inside), scene.zone_at(outside)), (Some(ZoneId(1)), None), "{shape:?}");
            if scale.y == 2.0 {
                close(zone.region().membership(inside, 10.0), depth * 2.0 / 10.0, 1e-3);
            }
        }
    }
}

#[test]
fn depth_is_in_metres_under_uneven_scale() {
    let stretched = Affine3A::from_scale(vec3(20.0, 3.0, 20.0));
    let hall = zone_of(Shape::Box { size: Vec3::ONE }, stretched).region();
    close(hall.membership(vec3(7.0, 0.0, 0.0), 10.0), 0.15, 1e-4);
    let dome = zone_of(Shape::Sphere { radius: 0.5 }, stretched).region();
    close(dome.membership(vec3(0.5, 0.0, 0.0), 10.0), 0.15, 2e-3);
}

#[test]
fn unusable_shapes_are_left_out() {
    let flat = vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::X + Vec3::Y];
    for shape in [
        Shape::Box { size: vec3(1.0, 0.0, 1.0) },
        Shape::Box { size: Vec3::splat(1e30) },
        Shape::Sphere { radius: f32::NAN },
        Shape::Convex { points: flat },
        Shape::Convex { points: vec![Vec3::ONE; 5] },
        Shape::Convex { points: vec![] },
        Shape::Prism { outline: vec![], depth: 1.0 },
    ] {
        assert!(zone_of(shape.clone(), Affine3A::IDENTITY).region().is_empty(), "{shape:?}");
    }
    let mut rig = Rig::row(1);
    for (transform, expected) in
        [(Affine3A::ZERO, OUTDOORS), (Affine3A::NAN, OUTDOORS), (Affine3A::IDENTITY, ZoneId(0))]
    {
        rig.edit_zone(ZoneId(0), |zone| zone.transform = transform);
        assert_eq!(rig.core.scene.zone_at(Vec3::ZERO), Some(expected));
    }
}

#[test]
fn priority_wins_then_the_smaller_then_the_outdoors() {
    let mut rig = Rig::row(1);
    rig.core.scene.set_zone(ZoneId(7), room(Vec3::ZERO, Vec3::ONE));
    let zones = [0.0, 2.0, 9.0].map(|x| rig.core.scene.zone_at(Vec3::X * x).unwrap());
    assert_eq!(zones, [ZoneId(7), ZoneId(0), OUTDOORS]);
    rig.edit_zone(ZoneId(0), |zone| zone.priority = 1);
    rig.edit_zone(OUTDOORS, |zone| zone.priority = 9);
    assert_eq!(rig.core.scene.zone_at(Vec3::ZERO), Some(ZoneId(0)));
    assert_eq!(rig.core.scene.zone_at(Vec3::NAN), None);
}

#[test]
fn base_volume_follows_membership() {
    let mut rig = Rig::row(1);
    rig.edit_zone(ZoneId(0), |zone| (zone.base_volume, zone.entry_fade_meters) = (Decibels(-12.0), 1.0));
    for (x, expected) in [(0.0, -12.0), (2.5, -6.0), (2.75, -3.0), (50.0, -12.0)] {
        rig.core.scene.set_bed(RAIN, Bed { position: Vec3::X * x, zone: Some(ZoneId(0)), ..rain() });
        close(rig.solved_db(RAIN, Vec3::ZERO), expected, 1e-3);
    }
}

#[test]
fn a_house_on_a_train_sounds_as_it_does_at_rest() {
    let mut rig = Rig::row(2);
    let seat = vec3(6.5, 0.0, 1.0);
    let at_rest = rig.solved_db(RAIN, seat);
    let step = Affine3A::from_rotation_translation(Quat::from_rotation_y(0.002), Vec3::X * 0.7);
    let mut listener = seat;
    for _ in 0..600 {
        for index in 0..2 {
            rig.edit_zone(ZoneId(index), |zone| zone.transform = step * zone.transform);
            rig.edit_portal(index, |portal| portal.transform = step * portal.transform);
        }
        listener = step.transform_point3(listener);
        rig.tick(listener);
        assert_eq!(rig.core.listener_zone(), Some(ZoneId(1)));
        close(rig.arrivals(RAIN)[0].gain.0, at_rest, 0.02);
    }
    assert_eq!(rig.starts, 1);
}

#[test]
fn a_portal_follows_rooms_that_come_and_go() {
    let mut rig = Rig::row(2);
    let listener = Vec3::X * 6.0;
    let two_rooms_in = rig.solved_db(RAIN, listener);
    rig.core.scene.remove_zone(ZoneId(0));
    assert!(rig.solved_db(RAIN, listener) > two_rooms_in + 6.0, "the doorway now leads outdoors");
    rig.edit_portal(1, |portal| portal.zones = [Some(ZoneId(1)), Some(ZoneId(0))]);
    assert_eq!(rig.solved_db(RAIN, listener), f32::NEG_INFINITY, "a named room is not replaced by the outdoors");
    rig.core.scene.set_zone(ZoneId(50), room(Vec3::ZERO, ROOM));
    close(rig.solved_db(RAIN, listener), two_rooms_in, 1e-4);
    assert_eq!(rig.core.arrivals(RAIN).next().unwrap().1, [PortalId(0), PortalId(1)]);
}

#[test]
fn a_custom_shape_is_asked_and_sized() {
    struct Ball;
    impl CustomGeometry for Ball {
        fn contains(&self, point: Vec3) -> bool {
            point.length() < 1.0
        }
        fn closest_surface_point(&self, point: Vec3) -> Option<Vec3> {
            point.try_normalize()
        }
    }
    let custom = CustomShape(Arc::new(Ball));
    let stand_in = custom.stand_in(Affine3A::IDENTITY);
    assert_eq!(stand_in.0, Shape::Box { size: Vec3::splat(2.0) });
    let mut rig = Rig::row(1);
    rig.core.scene.set_zone(ZoneId(7), Zone { custom: Some(custom), shapes: vec![stand_in], ..Zone::default() });
    assert_eq!([0.5, 0.9].map(|at| rig.core.scene.zone_at(Vec3::splat(at)).unwrap()), [ZoneId(7), ZoneId(0)]);
}

#[test]
fn a_window_that_names_only_its_room_recovers_when_the_room_is_reloaded() {
    for zones in [[Some(ZoneId(0)), None], [None, Some(ZoneId(0))]] {
        let mut rig = Rig::row(2);
        rig.edit_portal(0, |portal| portal.zones = zones);
        rig.edit_portal(1, |portal| portal.zones = zones);
        let before = rig.solved_db(RAIN, Vec3::X * 6.0);
        rig.core.scene.remove_zone(ZoneId(0));
        assert_eq!(rig.solved_db(RAIN, Vec3::X * 6.0), f32::NEG_INFINITY);
        rig.core.scene.set_zone(ZoneId(50), room(Vec3::ZERO, ROOM));
        close(rig.solved_db(RAIN, Vec3::X * 6.0), before, 1e-4);
    }
}

#[test]
fn a_box_that_pokes_into_a_third_room_leaves_it_sealed() {
    for size in [Vec3::splat(2.0), ROOM * 2.0] {
        let mut rig = Rig::row(1);
        rig.edit_portal(0, |portal| portal.transform *= Affine3A::from_scale(vec3(1.0, 2.0, 1.0)));
        rig.core.scene.set_zone(ZoneId(7), room(vec3(-3.0, 1.5, 0.0) + size * vec3(0.5, 0.5, 0.0), size));
        assert_eq!(rig.solved_db(RAIN, vec3(-2.8, 1.8, 0.0)), f32::NEG_INFINITY);
        assert_eq!(rig.core.listener_zone(), Some(ZoneId(7)));
    }
}

#[test]
fn a_thin_box_in_a_thick_wall_leaves_no_gap_to_the_outdoors_or_to_a_hall() {
    for in_hall in [false, true] {
        let mut rig = Rig::row(2);
        if in_hall {
            rig.core.scene.set_zone(ZoneId(7), room(Vec3::ZERO, ROOM * 9.0));
        }
        rig.edit_zone(ZoneId(1), |zone| *zone = room(Vec3::X * 6.3, ROOM));
        let thin = portal(Vec3::X * 3.15, vec3(1.0, 2.0, 0.1), std::f32::consts::FRAC_PI_2);
        rig.core.scene.set_portal(PortalId(1), thin);
        rig.edit_portal(1, |portal| portal.zones = [Some(ZoneId(0)), Some(ZoneId(1))]);
        for step in 0..80 {
            let x = 2.21 + step as f32 * 0.025;
            rig.tick(Vec3::X * x);
            assert_eq!(rig.core.listener_zone(), Some(ZoneId(u64::from(x > 3.15))), "at {x}");
        }
    }
}

#[test]
fn a_bed_joins_a_custom_shape_that_grows_round_it() {
    struct Bubble(Mutex<f32>);
    impl CustomGeometry for Bubble {
        fn contains(&self, point: Vec3) -> bool {
            point.length() < *self.0.lock().unwrap()
        }
        fn closest_surface_point(&self, _: Vec3) -> Option<Vec3> {
            None
        }
    }
    let (mut rig, bubble) = (Rig::row(0), Arc::new(Bubble(Mutex::new(1.0))));
    rig.core.scene.set_zone(ZoneId(0), Zone { custom: Some(CustomShape(bubble.clone())), ..Zone::default() });
    assert_eq!(rig.solved_db(RAIN, Vec3::ZERO), f32::NEG_INFINITY);
    *bubble.0.lock().unwrap() = 200.0;
    assert_eq!(rig.solved_db(RAIN, Vec3::ZERO), 0.0);
}
