//! Sources on and in surfaces, and walls of no thickness.

use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};
use propagation_core::locate::Shape;
use propagation_core::route::Shared;
use propagation_core::scene::{PortalId, Zone, ZoneId};
use propagation_core::shade::{Carriers, Form, Material};
use propagation_core::{Decibels, Hearer, Question};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::level::*;
use crate::yard::Yard;

/// A box as Godot's triangles have it, which is clockwise from outside.
fn box_mesh(size: Vec3) -> Form {
    let faces = Form::convex(Shape::Box { size }).unwrap().faces().flat_map(|[a, b, c]| [c, b, a]).collect();
    Form::triangles(faces).unwrap()
}

#[test]
fn a_source_just_inside_a_wall_at_any_angle_is_heard_as_from_its_face() {
    let mut rng = Pcg32::seed_from_u64(15);
    for case in 0..400 {
        let [a, b, c] = [0; 3].map(|_| rng.random_range(-3.0..3.0));
        let (turn, size) = (Quat::from_euler(EulerRot::XYZ, a, b, c), vec3(90.0, 90.0, rng.random_range(0.35..1.2)));
        let (mut yard, place) = (Yard::default(), |point: Vec3| turn * point);
        let form = if case % 2 == 0 { box_mesh(size) } else { Form::convex(Shape::Box { size }).unwrap() };
        let scale = vec3(1.0, 1.0, if case % 5 == 0 { -1.0 } else { 1.0 });
        let wall = Affine3A::from_scale_rotation_translation(scale, turn, place(Vec3::Z * -size.z / 2.0));
        yard.add(form, wall, Material::default());
        let source = place(Vec3::Z * -rng.random_range(0.021..0.15));
        let listener = vec3(rng.random_range(-20.0..20.0), rng.random_range(-3.0..3.0), rng.random_range(0.5..4.0));
        assert!(
            yard.query(source, place(listener * vec3(0.2, 1.0, -1.0) - Vec3::Z * size.z)).occlusion > 0.9,
            "{case}"
        );
        if case % 4 >= 2 {
            yard.core.scene.set_zone(OUTDOORS, outdoors());
            let transform = Affine3A::from_rotation_translation(turn, place(Vec3::Z * 2.5));
            yard.core.scene.set_zone(ZoneId(0), Zone { transform, ..room(Vec3::ZERO, vec3(50.0, 8.0, 5.0)) });
        }
        assert_eq!(yard.query(source, place(listener)).occlusion, 0.0, "case {case}");
    }
}

#[test]
fn a_footstep_just_under_the_ground_carries_over_it() {
    let mut yard = Yard::default();
    yard.add(Form::heights(99, &[0.0; 99 * 99]).unwrap(), Affine3A::IDENTITY, Material::default());
    for depth in [0.03, 0.15] {
        assert_eq!(yard.query(vec3(0.3, -depth, 0.2), vec3(40.0, 1.6, 3.0)).occlusion, 0.0);
    }
    assert_eq!(yard.query(vec3(0.3, -0.3, 0.2), vec3(40.0, 1.6, 3.0)).occlusion, 1.0);
}

#[test]
fn a_source_beside_a_thin_wall_is_not_taken_through_it() {
    for thickness in [0.06, 0.1] {
        let mut yard = Yard::default();
        yard.add(box_mesh(vec3(90.0, 90.0, thickness)), Affine3A::IDENTITY, Material::default());
        let source = Vec3::Z * (thickness / 2.0 + 0.03);
        assert_eq!([3.0, -3.0].map(|z| yard.query(source, Vec3::Z * z).occlusion), [0.0, 1.0]);
    }
}

#[test]
fn a_source_exactly_on_a_wall_is_on_that_face_alone() {
    let mut rng = Pcg32::seed_from_u64(21);
    for case in 0..300 {
        let (mut yard, size) = (Yard::default(), vec3(90.0, [0.1, 0.3, 1.0][case % 3], 90.0));
        let form = if case % 2 == 0 { box_mesh(size) } else { Form::convex(Shape::Box { size }).unwrap() };
        let top = rng.random_range(-20..20) as f32 / 10.0;
        yard.add(form, Affine3A::from_translation(Vec3::Y * (top - size.y / 2.0)), Material::default());
        let source = vec3(rng.random_range(-4..4) as f32 / 2.0, top, 0.0);
        assert_eq!([2.0, -3.0].map(|y| yard.query(source, Vec3::Y * (top + y)).occlusion), [0.0, 1.0], "case {case}");
    }
}

#[test]
fn a_source_under_the_corner_of_a_room_made_of_blocks_is_in_that_room() {
    let mut yard = Yard::default();
    for z in -3..=3 {
        for (x, y) in [(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (0, 2)] {
            yard.block(vec3(x as f32 - 0.5, y as f32 - 0.5, z as f32), Vec3::ONE);
        }
    }
    for (x, y) in [(0.03, 0.03), (0.03, 0.1), (0.15, 0.15), (0.12, 0.06)] {
        assert_eq!(yard.query(vec3(-x, -y, 0.2), vec3(2.5, 1.5, 1.0)).occlusion, 0.0, "{x} and {y} m deep");
    }
}

#[test]
fn colliders_say_which_room_a_source_on_a_surface_is_in() {
    let mut yard = Yard::default();
    // The lower storey's zone reaches up through the slab, and the upper one's wall is drawn to its middle.
    for (id, zone) in
        [(OUTDOORS, outdoors()), (ZoneId(0), room(Vec3::ZERO, ROOM)), (ZoneId(1), room(Vec3::Y * -3.0, ROOM))]
    {
        yard.core.scene.set_zone(id, zone);
    }
    yard.block(Vec3::Y * -1.7, vec3(6.0, 0.4, 6.0));
    yard.block(Vec3::X * 3.0, vec3(0.2, 3.0, 6.0));
    let mut is_heard = |source, listener| yard.core.query(&Question::between(source, listener)).is_some();
    assert_eq!([0.0, -3.0].map(|y| is_heard(vec3(1.0, -1.62, 0.0), Vec3::Y * y)), [true, false]);
    for x in [3.08, 3.1, 3.12] {
        assert_eq!([0.0, 6.0].map(|listener| is_heard(Vec3::X * x, Vec3::X * listener)), [false, true], "{x}");
    }
}

#[test]
fn a_sheet_has_no_way_through_it_between_any_round_numbers() {
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let mut rng = Pcg32::seed_from_u64(25);
    for case in 0..1500 {
        let mut yard = Yard::default();
        let place = Affine3A::from_translation(Vec3::Z * [0.0, 3.0, 1000.0][case % 3]);
        let sheet = corners.map(|[x, y]| vec3(30.0 * x, 30.0 * y, 0.0));
        yard.add(Form::triangles(sheet.to_vec()).unwrap(), place, Material::default());
        if case % 2 == 0 {
            yard.ground();
        }
        let mut point = |side: f32| {
            let [x, y, z] = [-3..4, 0..3, 1..5].map(|range| rng.random_range(range) as f32);
            place.transform_point3(vec3(x, y, z * side))
        };
        let side = if case % 4 < 2 { 1.0 } else { -1.0 };
        let (source, listener) = (point(side), point(-side));
        assert_eq!(yard.query(source, listener).occlusion, 1.0, "{source} to {listener}");
    }
}

#[test]
fn a_sound_on_a_shut_door_reaches_both_sides_however_it_is_asked_about() {
    let carriers = &Carriers::new();
    for (openness, closed_transmission) in [(0.0, 0.1), (0.0, 0.0), (0.1, 0.1)] {
        let mut rig = Rig::row(4);
        rig.edit_portal(2, |portal| {
            (portal.door.openness, portal.door.closed_transmission) = (openness, closed_transmission)
        });
        for source in [vec3(9.0, 0.0, 0.0), vec3(9.05, -1.0, 0.55), vec3(8.9, 0.3, -0.5)] {
            // Two are in the door's rooms, and two are a room further on.
            let places = [6.5, 11.5, 2.0, 16.0].map(|x| vec3(x, 0.0, 0.2));
            let hearers = (0..).zip(places).map(|(number, position)| Hearer {
                number,
                position,
                floor: Decibels::SILENT,
                carriers,
            });
            let mut told = Vec::new();
            rig.core.broadcast(&Question::between(source, source), hearers, |_, heard| told.push(heard));
            assert_eq!(told.len(), 4);
            for (place, heard) in places.into_iter().zip(told) {
                close(heard.gain.0, -20.0 * source.distance(place).log10(), 0.5);
                assert!(!heard.portals.contains(&PortalId(2)));
                let polled = Question { shared: Shared::Listener, ..Question::between(source, place) };
                close(rig.core.query(&polled).unwrap().total.0, heard.total.0, 0.5);
            }
        }
    }
}

#[test]
fn a_leaf_at_one_end_of_a_deep_doorway_is_found_by_its_collider() {
    let mut yard = Yard::default();
    yard.core = Rig::row(2).core;
    let mut portal = doorway(3.0, 0.0);
    portal.door.openness = 0.0;
    yard.core.scene.set_portal(PortalId(1), portal);
    let (source, listener) = (Vec3::X * 3.42, Vec3::ZERO);
    let behind = yard.query(source, listener).gain;
    yard.block(Vec3::X * 3.4, vec3(0.05, 2.0, 1.0));
    close((yard.query(source, listener).gain - behind).0, 20.0, 0.01);
}
