//! Which colliders occlude a point sound, by how much, and at what cost.

use assert_no_alloc::{assert_no_alloc, violation_count};
use glam::{Affine3A, Quat, Vec3, vec3};
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::scene::{BodyId, BodyKind, Extent, Material, PortalId, Sound, SoundId, ZoneId};
use propagation_core::voices::VoiceCommand;
use propagation_core::{Decibels, Hertz, OcclusionModel};
use proptest::array::uniform2;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::level::*;
use crate::random::{check, vec3_in};
use crate::yard::{Yard, body, cuboid, sheet};

pub const WALL: Vec3 = vec3(8.0, 40.0, 0.2);

#[test]
fn occlusion_grows_evenly_from_nothing_past_any_edge() {
    for (name, center, size, along) in [
        ("a wall's end", Vec3::ZERO, WALL, Vec3::X),
        ("a building's corner", Vec3::ZERO, vec3(8.0, 40.0, 3.0), Vec3::X),
        ("a long wall's top", Vec3::Y * -16.0, vec3(100.0, 40.0, 0.2), Vec3::Y),
    ] {
        let mut yard = Yard::default();
        yard.block(center, size);
        let amounts: Vec<_> = (0..=180)
            .map(|step| yard.query(Vec3::Z * -4.0 + along * 2.0, Vec3::Z * 4.0 + along * (10.0 - step as f32 * 0.05)))
            .map(|heard| heard.occlusion)
            .collect();
        let largest_step = amounts.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max);
        let most = if along == Vec3::Y { 0.09 } else { 0.03 };
        assert!(amounts[0] == 0.0 && amounts[180] > 0.25 && largest_step < most, "{name}: {amounts:.2?}");
    }
}

#[test]
fn what_an_endpoint_rests_on_or_is_inside_does_not_occlude_it() {
    for is_mesh in [false, true] {
        let mut yard = Yard::default();
        yard.configure(|settings| settings.occlusion_model = OcclusionModel::PathLength);
        if is_mesh {
            yard.add(
                sheet(Vec3::X * 50.0, Vec3::Z * 50.0),
                Affine3A::from_translation(Vec3::Y * -1.5),
                Material::default(),
            );
        } else {
            yard.ground();
        }
        yard.block(Vec3::ZERO, vec3(1.5, 3.0, 1.5));
        for height in [-1.51, -1.5, -1.49, -1.3] {
            assert_eq!(
                yard.query(vec3(0.0, height, -10.0), vec3(3.0, 0.0, -20.0)).occlusion,
                0.0,
                "{is_mesh} {height}"
            );
        }
        assert_eq!(yard.query(Vec3::ZERO, Vec3::Z * 10.0).occlusion, 0.0, "from inside a box");
        assert_eq!(yard.query(Vec3::Z * 10.0, Vec3::ZERO).occlusion, 0.0, "into a box");
        assert_eq!(yard.query(Vec3::Z * 0.75, Vec3::Z * 10.0).occlusion, 0.0, "an impact on the near face");
        assert!(yard.query(Vec3::Z * -0.75, Vec3::Z * 10.0).occlusion > 0.3, "an impact on the far face");
    }
}

#[test]
fn a_prop_is_ignored_only_while_the_source_is_in_it() {
    let (mut yard, cube) = (Yard::default(), cuboid(Vec3::splat(1.8)));
    let crate_mesh = CollisionShape::triangles(cube.faces().flatten().collect()).unwrap();
    let prop = yard.add(crate_mesh, Affine3A::IDENTITY, Material::default());
    let mut occlusion_with = |place: Vec3| {
        yard.core.obstacles.colliders.place(prop, Affine3A::from_translation(place));
        yard.query(Vec3::ZERO, Vec3::X * 4.0).occlusion
    };
    let [inside, behind, again] = [Vec3::ZERO, Vec3::X * 2.0, Vec3::ZERO].map(&mut occlusion_with);
    assert!(inside == 0.0 && behind > 0.0 && again == 0.0, "{inside}, {behind} and {again}");
}

/// The core casts rays with different code when many shapes are nearby, so this adds 40 that are buried in the ground.
#[test]
fn shapes_that_no_ray_can_reach_change_nothing() {
    let centers = vec3_in(vec3(-3.0, -0.9, -7.5), vec3(3.0, 0.9, 7.5));
    let blocks = (centers, vec3_in(Vec3::splat(0.2), Vec3::splat(3.5)), -3.0..3.0f32, 0.01..0.9f32);
    let mut occluded = 0;
    check(200, (vec(blocks.no_shrink(), 4..24), uniform2(-1.4..1.4f32)), |(blocks, [source_z, listener_z])| {
        let [few, many] = [0, 40].map(|buried| {
            let mut yard = Yard::default();
            for &(center, size, yaw, transmission) in &blocks {
                // Half of the blocks stay aligned with the axes.
                let place = Affine3A::from_rotation_translation(Quat::from_rotation_y(yaw.max(0.0)), center);
                yard.add(cuboid(size), place, Material { transmission, ..Material::default() });
            }
            yard.block(Vec3::NEG_Y * 2.2, vec3(40.0, 2.0, 40.0));
            (0..buried).for_each(|_| _ = yard.block(Vec3::NEG_Y * 1.4, Vec3::splat(0.1)));
            yard.query(vec3(-5.5, 0.0, source_z), vec3(5.5, 0.0, listener_z))
        });
        assert_eq!(few, many);
        occluded += usize::from(few.occlusion > 0.0);
    });
    assert!(occluded > 100, "only {occluded} were occluded");
}

#[test]
fn the_densest_obstacle_on_the_line_sets_the_level_and_cutoff() {
    let mut yard = Yard::default();
    for (z, transmission, hertz) in [(-1.0, 0.5, 4000.0), (0.0, 0.01, 300.0), (1.0, 0.5, 4000.0)] {
        let material = Material { transmission, cutoff: Hertz(hertz), ..Material::default() };
        let pane = cuboid(vec3(100.0, 100.0, 0.1));
        yard.add(pane, Affine3A::from_translation(Vec3::Z * z), material);
    }
    let heard = yard.query(Vec3::Z * -5.0, Vec3::Z * 5.0);
    close(heard.gain.0, -60.0, 0.01);
    close(heard.cutoff.0, 300.0, 0.1);
}

#[test]
fn room_centers_ease_two_points_that_hug_a_short_wall() {
    let amounts = [false, true].map(|use_room_centers| {
        let mut yard = Yard::default();
        yard.configure(|settings| settings.use_room_centers = use_room_centers);
        yard.block(Vec3::ZERO, vec3(4.0, 40.0, 0.2));
        [0.3, 4.0].map(|meters| yard.query(Vec3::Z * -meters, Vec3::Z * meters).occlusion)
    });
    close(amounts[0][0], (2.0 * 2f32.hypot(0.2) + 0.2 - 0.6) / 5.0, 0.04);
    close(amounts[1][0], (2.0 * 2f32.hypot(1.5) + 0.2 - 3.2) / 5.0, 0.04);
    assert_eq!(amounts[0][1], amounts[1][1]);
}

#[test]
fn walls_and_doors_that_zones_know_of_are_not_counted_twice() {
    let [mut bare, mut built] = [Yard::default(), Yard::two_rooms(&[2.0])];
    built.block(vec3(0.0, -0.45, 2.0), vec3(0.1, 2.1, 1.0));
    for yard in [&mut bare, &mut built] {
        for (id, x) in [(0, -3.0), (1, 3.0)] {
            let mut zone = room(Vec3::X * x, vec3(6.0, 3.0, 8.0));
            zone.wall_transmission = 0.02;
            yard.core.scene.set_zone(ZoneId(id), zone);
        }
        let mut door = portal(vec3(0.0, -0.45, 2.0), vec3(1.0, 2.1, 0.6), std::f32::consts::FRAC_PI_2);
        door.door.openness = 0.0;
        yard.core.scene.set_portal(PortalId(0), door);
    }
    check(300, uniform2(vec3_in(vec3(0.2, -1.5, -3.7), vec3(5.7, 1.3, 3.7))), |[source, mirrored]| {
        let listener = mirrored.with_x(-mirrored.x);
        assert_eq!(built.query(source, listener), bare.query(source, listener));
    });
    let (source, listener) = (vec3(4.0, 0.0, 2.0), vec3(-4.0, 0.0, 2.0));
    for x in [-2.0, 2.0] {
        let screen = built.block(vec3(x, 0.0, 2.0), vec3(0.1, 3.0, 2.4));
        assert!(built.query(source, listener).gain < bare.query(source, listener).gain - Decibels(2.0));
        built.core.obstacles.colliders.remove(screen);
    }
}

#[test]
fn rays_go_to_the_loudest_first_and_keep_to_their_budget() {
    let mut yard = Yard::default();
    yard.configure(|settings| settings.rays_per_tick = 30);
    let wall = yard.block(Vec3::Y * 100.0, WALL);
    for id in 0..20 {
        let position = vec3(0.1 * id as f32, 0.0, -3.0);
        yard.core.sounds.set(SoundId(id), Sound { volume: Decibels(id as f32 - 30.0), ..sound(id, position, LOOP) });
    }
    yard.run(Vec3::Z * 3.0, 5);
    yard.core.obstacles.colliders.place(wall, Affine3A::IDENTITY);
    let (before, mut order) = (yard.core.stats().rays, Vec::new());
    for _ in 0..600 {
        yard.run(Vec3::Z * 3.0, 1);
        let newly: Vec<_> =
            (0..20).filter(|id| !order.contains(id) && yard.heard(*id).occlusion.amount > 0.0).collect();
        order.extend(newly);
    }
    assert_eq!(order, (0..20).rev().collect::<Vec<_>>());
    let spent = yard.core.stats().rays - before;
    assert!((29 * 600..30 * 600 + 300).contains(&spent), "{spent}");
}

#[test]
fn a_one_shot_is_measured_before_it_sounds_whatever_the_budget() {
    let mut yard = Yard::default();
    yard.configure(|settings| settings.rays_per_tick = 1);
    yard.block(Vec3::ZERO, vec3(100.0, 100.0, 0.2));
    let mut starts = 0;
    for tick in 0..100 {
        if tick % 5 == 0 {
            yard.core.sounds.set(SoundId(tick), sound(tick, Vec3::Z * -5.0, Extent::Once(0.3)));
        }
        yard.run(Vec3::Z * 5.0, 1);
        for (_, command) in yard.core.sounds.commands() {
            match command {
                VoiceCommand::Start { playhead, .. } => starts += usize::from(*playhead == 0.0),
                VoiceCommand::Set(params) => close(params.gain, 0.1, 1e-4),
                VoiceCommand::Stop => {}
            }
        }
    }
    assert_eq!(starts, 20);
}

#[test]
fn a_steady_tick_among_colliders_allocates_nothing() {
    let mut yard = Yard::two_rooms(&[-2.0, 2.0]);
    (0..8).for_each(|id| yard.play(id, vec3(4.0, 0.0, id as f32 * 0.8 - 3.0)));
    let listener = |tick: usize| vec3(-3.0, 0.0, 3.0 * (tick as f32 / 100.0).sin());
    (0..60).for_each(|tick| yard.run(listener(tick), 1));
    let before = yard.core.stats();
    (60..600).for_each(|tick| assert_no_alloc(|| yard.run(listener(tick), 1)));
    assert_eq!(violation_count(), 0);
    assert!(yard.core.stats().rays > before.rays && yard.core.stats().bounced_rays > before.bounced_rays);
}

#[test]
fn a_character_does_not_shut_a_doorway_or_lend_its_material_to_a_curtain() {
    let (source, listener) = (vec3(3.0, 0.0, 0.5), vec3(-3.0, 0.0, 0.5));
    let mut curtained = Yard::default();
    let curtain = Material { transmission: 0.9, ..Material::default() };
    curtained.add(cuboid(vec3(0.1, 99.0, 99.0)), Affine3A::IDENTITY, curtain);
    for mut yard in [Yard::two_rooms(&[2.0]), curtained] {
        let alone = yard.query(source, listener).gain.0;
        let capsule = CollisionShape::convex(Shape::Capsule { radius: 0.35, height: 1.8 }).unwrap();
        let character = body(capsule, Material::default(), BodyKind::Character);
        for step in 0..40 {
            let place = Affine3A::from_translation(vec3(-1.5, -0.6, step as f32 * 0.1 - 1.0));
            yard.core.obstacles.colliders.set(BodyId(99), Default::default(), character.clone(), place);
            close(yard.query(source, listener).gain.0, alone, 0.3);
        }
    }
}

#[test]
fn none_of_the_overlapping_shapes_round_a_source_occludes_it() {
    let sizes = [vec3(4.0, 4.0, 2.0), vec3(2.0, 4.0, 4.0), vec3(3.0, 3.0, 3.0)];
    for first in 0..sizes.len() {
        let mut yard = Yard::default();
        sizes.iter().cycle().skip(first).take(sizes.len()).for_each(|&size| _ = yard.block(Vec3::ZERO, size));
        for [source, listener] in [[Vec3::ZERO, Vec3::Z * 8.0], [Vec3::Z * 8.0, Vec3::ZERO]] {
            assert_eq!(yard.query(source, listener).occlusion, 0.0);
        }
    }
}

#[test]
fn neither_of_two_props_round_a_source_occludes_it() {
    let mut yard = Yard::default();
    for z in [0.3, 0.5] {
        let faces = [[-0.9, -0.9, z], [0.9, -0.9, z], [0.0, 0.9, z], [-0.9, -0.9, -z], [0.9, -0.9, -z], [0.0, 0.9, -z]];
        let prop = CollisionShape::triangles(faces.map(Vec3::from).to_vec()).unwrap();
        yard.add(prop, Affine3A::IDENTITY, Material::default());
    }
    assert_eq!(yard.query(Vec3::ZERO, Vec3::Z * 8.0).occlusion, 0.0);
}
