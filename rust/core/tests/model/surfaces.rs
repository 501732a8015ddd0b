//! Sources on and in surfaces, and walls of no thickness.

use glam::{Affine3A, EulerRot, IVec3, Quat, Vec3, vec3};
use propagation_core::Decibels;
use propagation_core::geometry::CollisionShape;
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{BodyId, BodyKind, Carriers, Material, PortalId, SoundId, Zone, ZoneId};
use propagation_core::solver::{Query, QueryListener};
use proptest::array::{uniform2, uniform3};
use proptest::bool::weighted;
use proptest::prelude::*;
use proptest::sample::select;

use crate::level::*;
use crate::mix::{Mix, plain};
use crate::random::{check, vec3_in};
use crate::yard::{Yard, body, cuboid, sheet};

/// A box as a triangle mesh with Godot's winding, which is clockwise when seen from outside.
fn box_mesh(size: Vec3) -> CollisionShape {
    let faces = cuboid(size).faces().flat_map(|[a, b, c]| [c, b, a]).collect();
    CollisionShape::triangles(faces).unwrap()
}

/// A wall at any angle, with a source just under its front face. Positions are in the wall's space, in which that face
/// is the plane Z = 0.
#[derive(Debug)]
struct SunkenSource {
    rotation: Quat,
    thickness: f32,
    is_mesh: bool,
    is_mirrored: bool,
    /// Whether the space in front of the wall is a zone.
    has_zone: bool,
    depth: f32,
    listener: Vec3,
}

prop_compose! {
    fn sunken_source()(
        [x, y, z] in uniform3(-3.0..3.0f32),
        thickness in 0.35..1.2f32,
        [is_mesh, has_zone] in any::<[bool; 2]>(),
        is_mirrored in weighted(0.2),
        depth in 0.021..0.15f32,
        listener in vec3_in(vec3(-20.0, -3.0, 0.5), vec3(20.0, 3.0, 4.0)),
    ) -> SunkenSource {
        let rotation = Quat::from_euler(EulerRot::XYZ, x, y, z);
        SunkenSource { rotation, thickness, is_mesh, is_mirrored, has_zone, depth, listener }
    }
}

#[test]
fn a_source_just_inside_a_wall_at_any_angle_is_heard_as_from_its_face() {
    check(400, sunken_source(), |case| {
        let SunkenSource { rotation, thickness, is_mesh, is_mirrored, has_zone, depth, listener } = case;
        let (mut yard, size) = (Yard::default(), vec3(90.0, 90.0, thickness));
        let scale = vec3(1.0, 1.0, if is_mirrored { -1.0 } else { 1.0 });
        let wall = Affine3A::from_scale_rotation_translation(scale, rotation, rotation * (Vec3::Z * -thickness / 2.0));
        yard.add(if is_mesh { box_mesh(size) } else { cuboid(size) }, wall, Material::default());
        let source = rotation * (Vec3::Z * -depth);
        let behind_the_wall = listener * vec3(0.2, 1.0, -1.0) - Vec3::Z * thickness;
        assert!(yard.query(source, rotation * behind_the_wall).occlusion > 0.9);
        if has_zone {
            yard.core.scene.set_zone(OUTDOORS, outdoors());
            let transform = Affine3A::from_rotation_translation(rotation, rotation * (Vec3::Z * 2.5));
            yard.core.scene.set_zone(ZoneId(0), Zone { transform, ..room(Vec3::ZERO, vec3(50.0, 8.0, 5.0)) });
        }
        assert_eq!(yard.query(source, rotation * listener).occlusion, 0.0);
    });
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
    let cases = (select(&[0.1, 0.3, 1.0][..]), any::<bool>(), -20..20, -4..4);
    check(300, cases, |(thickness, is_mesh, decimeters_up, half_meters_across)| {
        let (mut yard, size, top) = (Yard::default(), vec3(90.0, thickness, 90.0), decimeters_up as f32 / 10.0);
        let shape = if is_mesh { box_mesh(size) } else { cuboid(size) };
        yard.add(shape, Affine3A::from_translation(Vec3::Y * (top - thickness / 2.0)), Material::default());
        let source = vec3(half_meters_across as f32 / 2.0, top, 0.0);
        assert_eq!([2.0, -3.0].map(|y| yard.query(source, Vec3::Y * (top + y)).occlusion), [0.0, 1.0]);
    });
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
    // The zones alone would mislead: the lower storey's zone includes the floor slab, and the upper storey's zone ends
    // in the middle of its wall.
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
fn a_playing_sound_follows_a_floor_that_is_built_round_it_and_taken_away() {
    let mut yard = Yard::default();
    yard.core.scene.set_zone(ZoneId(0), room(Vec3::ZERO, ROOM));
    yard.core.scene.set_zone(ZoneId(1), room(Vec3::Y * -3.0, ROOM));
    yard.play(1, vec3(1.0, -1.62, 0.0));
    let voices_upstairs = |yard: &mut Yard| {
        (0..120).for_each(|step| yard.run(Vec3::X * 0.001 * step as f32, 1));
        yard.core.stats().sound_voices
    };
    let before = voices_upstairs(&mut yard);
    let floor = yard.block(Vec3::Y * -1.7, vec3(6.0, 0.4, 6.0));
    let with_floor = voices_upstairs(&mut yard);
    yard.core.obstacles.colliders.remove(floor);
    assert_eq!([before, with_floor, voices_upstairs(&mut yard)], [0, 1, 0]);
}

/// Whole-number coordinates often put a ray's hit exactly on the sheet's plane or on its diagonal.
#[test]
fn a_sheet_fully_occludes_any_two_points_with_whole_number_coordinates() {
    let points = uniform2([-3..4, 0..3, 1..5].prop_map(|point| IVec3::from(point).as_vec3()));
    let cases = (select(&[0.0, 3.0, 1000.0][..]), any::<bool>(), select(&[1.0, -1.0][..]), points);
    check(1500, cases, |(sheet_z, has_ground, side, [source, listener])| {
        let (mut yard, place) = (Yard::default(), Affine3A::from_translation(Vec3::Z * sheet_z));
        yard.add(sheet(Vec3::X * 30.0, Vec3::Y * 30.0), place, Material::default());
        if has_ground {
            yard.ground();
        }
        let on_side = |point: Vec3, side: f32| place.transform_point3(point * vec3(1.0, 1.0, side));
        assert_eq!(yard.query(on_side(source, side), on_side(listener, -side)).occlusion, 1.0);
    });
}

#[test]
fn a_sound_on_a_shut_door_reaches_both_sides_by_broadcast_and_by_query() {
    let carriers = &Carriers::new();
    for (openness, closed_transmission) in [(0.0, 0.1), (0.0, 0.0), (0.1, 0.1)] {
        let mut rig = Rig::row(4);
        rig.edit_portal(2, |portal| {
            (portal.door.openness, portal.door.closed_transmission) = (openness, closed_transmission)
        });
        for source in [vec3(9.0, 0.0, 0.0), vec3(9.05, -1.0, 0.55), vec3(8.9, 0.3, -0.5)] {
            // Two listeners are in the rooms that the door joins, and two are one room further away.
            let places = [6.5, 11.5, 2.0, 16.0].map(|x| vec3(x, 0.0, 0.2));
            let listeners = (0..).zip(places).map(|(number, position)| QueryListener {
                number,
                position,
                floor: Decibels::SILENT,
                carriers,
            });
            let mut results = Vec::new();
            rig.core.broadcast(&Query::between(source, source), listeners, || true, |_, heard| results.push(heard));
            assert_eq!(results.len(), 4);
            for (place, heard) in places.into_iter().zip(results) {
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
            let mut yard = Yard::default();
            yard.add(sheet(Vec3::X * width * flip, Vec3::Y * height), Affine3A::IDENTITY, Material::default());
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
            let leaf = body(cuboid(vec3(0.08, 2.0, width)), Material::default(), BodyKind::Moving);
            yard.core.obstacles.colliders.set(
                BodyId(id),
                Default::default(),
                leaf,
                Affine3A::from_translation(vec3(x, 0.0, z)),
            );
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

#[test]
fn queries_and_playback_agree_on_whether_a_listener_is_in_a_room() {
    let on_surfaces = [Vec3::X * 3.003, Vec3::Y * 1.5, Vec3::Y * -1.5, Vec3::Y * -1.64].map(|point| (point, true));
    let outside = [Vec3::X * 3.008, Vec3::X * 3.05, Vec3::Y * 1.55, Vec3::Y * -1.7].map(|point| (point, false));
    for (listener, is_inside) in on_surfaces.into_iter().chain(outside) {
        let mut rig = Rig::row(1);
        rig.core.scene.remove_portal(PortalId(0));
        let queried = rig.core.query(&Query::between(Vec3::ZERO, listener));
        let mut mix = Mix::physical(rig.core);
        mix.core.sounds.set(SoundId(1), plain(1, Vec3::ZERO, LOOP));
        mix.run(listener, 90);
        assert_eq!([queried.is_some(), mix.voice.is_some()], [is_inside; 2], "{listener}: {queried:?}");
    }
}
