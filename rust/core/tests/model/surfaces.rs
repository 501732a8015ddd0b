//! Sources on and in surfaces, and walls of no thickness.

use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};
use propagation_core::Decibels;
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{Body, BodyId, BodyKind, Carriers, Material, Part, PortalId, Zone, ZoneId};
use propagation_core::solver::{Query, QueryListener};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::level::*;
use crate::yard::Yard;

/// A box as Godot's triangles have it, which is clockwise from outside.
fn box_mesh(size: Vec3) -> CollisionShape {
    let faces = CollisionShape::convex(Shape::Box { size }).unwrap().faces().flat_map(|[a, b, c]| [c, b, a]).collect();
    CollisionShape::triangles(faces).unwrap()
}

#[test]
fn a_source_just_inside_a_wall_at_any_angle_is_heard_as_from_its_face() {
    let mut rng = Pcg32::seed_from_u64(15);
    for case in 0..400 {
        let [a, b, c] = [0; 3].map(|_| rng.random_range(-3.0..3.0));
        let (turn, size) = (Quat::from_euler(EulerRot::XYZ, a, b, c), vec3(90.0, 90.0, rng.random_range(0.35..1.2)));
        let (mut yard, place) = (Yard::default(), |point: Vec3| turn * point);
        let form = if case % 2 == 0 { box_mesh(size) } else { CollisionShape::convex(Shape::Box { size }).unwrap() };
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
    yard.add(CollisionShape::heights(99, &[0.0; 99 * 99]).unwrap(), Affine3A::IDENTITY, Material::default());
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
        let form = if case % 2 == 0 { box_mesh(size) } else { CollisionShape::convex(Shape::Box { size }).unwrap() };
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
    let mut is_heard = |source, listener| yard.core.query(&Query::between(source, listener)).is_some();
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
        yard.add(CollisionShape::triangles(sheet.to_vec()).unwrap(), place, Material::default());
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
            let hearers = (0..).zip(places).map(|(number, position)| QueryListener {
                number,
                position,
                floor: Decibels::SILENT,
                carriers,
            });
            let mut told = Vec::new();
            rig.core.broadcast(&Query::between(source, source), hearers, |_, heard| told.push(heard));
            assert_eq!(told.len(), 4);
            for (place, heard) in places.into_iter().zip(told) {
                close(heard.gain.0, -20.0 * source.distance(place).log10(), 0.5);
                assert!(!heard.portals.contains(&PortalId(2)));
                let polled = Query { search_root: SearchRoot::Listener, ..Query::between(source, place) };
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

#[test]
fn no_ray_slips_between_the_two_triangles_of_a_sheet() {
    for (width, height) in [(30.0, 30.0), (30.0, 10.0), (30.0, 15.0), (40.0, 20.0), (25.0, 25.0)] {
        for flip in [1.0, -1.0] {
            let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
            let (mut yard, sheet) = (Yard::default(), corners.map(|[x, y]| vec3(width * x * flip, height * y, 0.0)));
            yard.add(CollisionShape::triangles(sheet.to_vec()).unwrap(), Affine3A::IDENTITY, Material::default());
            for place in 0..216 {
                let source = vec3((place % 6) as f32, (place / 6 % 3) as f32, (place / 18) as f32 - 6.0);
                let source = source + Vec3::Z * f32::from(source.z >= 0.0);
                let heard = yard.query(source, source * vec3(1.0, 1.0, -1.0));
                assert!(heard.occlusion == 1.0 || heard.distance > 18.0, "{width} x {height}, {source}: {heard:?}");
            }
        }
    }
}

/// Two rooms with no portal, and a wall 0.2 m thick in the plane `x` = 3.
fn party_wall() -> Yard {
    let mut yard = Yard::default();
    yard.core = Rig::row(2).core;
    (0..2).for_each(|id| yard.core.scene.remove_portal(PortalId(id)));
    yard.block(Vec3::X * 3.0, vec3(0.2, 3.0, 6.0));
    yard
}

fn is_heard_on_each_side(yard: &mut Yard, source: Vec3) -> [bool; 2] {
    [2.8, 5.0].map(|x| yard.core.query(&Query::between(source, vec3(x, 0.0, 2.5))).is_some_and(|it| it.occlusion < 0.5))
}

#[test]
fn a_source_past_the_middle_of_a_thin_wall_is_still_on_its_first_face() {
    for (depth, expected) in [(0.03, [true, false]), (0.11, [true, true]), (0.15, [true, true]), (0.17, [false, true])]
    {
        assert_eq!(is_heard_on_each_side(&mut party_wall(), Vec3::X * (2.9 + depth)), expected, "{depth} m deep");
    }
}

#[test]
fn a_source_between_a_box_and_a_wall_stays_in_its_room() {
    let mut yard = party_wall();
    yard.block(Vec3::X * 2.69, Vec3::splat(0.3));
    assert_eq!(is_heard_on_each_side(&mut yard, Vec3::X * 2.85), [true, false]);
}

#[test]
fn a_sound_on_a_moving_leaf_reaches_both_sides_with_no_portal_and_in_a_double_door() {
    for (has_zones, x, leaves) in [(false, 3.0, vec![(0.0, 1.0)]), (true, 3.2, vec![(-0.252, 0.496), (0.252, 0.496)])] {
        let mut yard = Yard::default();
        if has_zones {
            let mut rig = Rig::row(2);
            rig.edit_portal(1, |portal| portal.door.openness = 0.0);
            yard.core = rig.core;
        }
        yard.block(Vec3::new(3.0, 11.0, 0.0), vec3(0.2, 20.0, 1.0));
        yard.block(Vec3::new(3.0, -11.0, 0.0), vec3(0.2, 20.0, 1.0));
        [-20.5, 20.5].into_iter().for_each(|z| _ = yard.block(vec3(3.0, 0.0, z), vec3(0.2, 40.0, 40.0)));
        for (id, (z, width)) in (100..).zip(leaves) {
            let form = CollisionShape::convex(Shape::Box { size: vec3(0.08, 2.0, width) }).unwrap().into();
            let parts = vec![Part { shape: form, transform: Affine3A::IDENTITY, material: Material::default() }];
            let body = Body { parts, kind: BodyKind::Moving };
            yard.core.obstacles.colliders.set(BodyId(id), body, Affine3A::from_translation(vec3(x, 0.0, z)));
        }
        for source in [vec3(x, 0.0, 0.0), vec3(x + 0.04, 0.0, 0.2), vec3(x + 0.08, 0.0, -0.4)] {
            let [near, far] = [-2.5, 2.5].map(|side| yard.query(source, vec3(x + side, 0.0, 0.0)).gain.0);
            close(near, far, 1.0);
        }
    }
}

#[test]
fn a_footstep_that_has_sunk_a_little_is_not_heard_from_the_ceiling_below() {
    let mut yard = Yard::default();
    yard.block(Vec3::Y * -0.1, vec3(90.0, 0.2, 90.0));
    assert_eq!([2.0, -2.0].map(|y| yard.query(Vec3::Y * -0.05, Vec3::Y * y).occlusion), [0.0, 1.0]);
}
