//! Geometry as games really have it.

use glam::{Affine3A, Vec3};
use propagation_bake::{OpeningKind, Plan, Progress};
use propagation_harness::levels::{LevelBuilder, PlainSight, Style, cuboid, random_building};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::shapes::*;
use crate::{bake, bake_level, holders, somewhere};

#[track_caller]
fn assert_no_worse_than_unbaked(plan: &Plan, level: &LevelBuilder) {
    let sight = PlainSight::of(plan, level);
    assert!(sight.percent() < 0.5 && sight.faults == 0, "{sight:?}");
}

#[test]
fn a_block_that_a_wall_and_a_floor_pass_through_stays_solid() {
    let mut level = LevelBuilder::default();
    level.block([-20.0, -0.1, -20.0], [20.0, 0.1, 20.0]);
    level.block([-0.1, -5.0, -15.0], [0.1, 5.0, 15.0]);
    level.block([-2.0, -2.0, -8.0], [2.0, 2.0, 8.0]);
    let one_mesh = LevelBuilder { parts: vec![level.parts.concat()] };
    [level, one_mesh].iter().for_each(|level| at_each_angle(level, |baked| assert_eq!(baked.counts(), (0, 0))));
}

#[test]
fn walls_of_part_height_get_upright_portals_that_do_not_overlap() {
    let mut level = hall(16.0, 24.0, &[]);
    level.parts.remove(1);
    level.parts.extend(hall(16.0, 24.0, &[]).moved(Affine3A::from_translation(Vec3::Y * 2.4)).parts.split_off(1));
    let holes = [hole(3.0, 5.2, 0.0, 2.0), hole(10.0, 12.2, 0.8, 2.0)];
    level.wall([Vec3::Z * 12.0, Vec3::new(16.0, 0.0, 12.0)], 3.0, 1.0, &holes);
    at_each_angle(&level, |Baked { plan, seed }| {
        let through = somewhere(seed).transform_vector3(Vec3::Z);
        let area: f32 = plan.openings.iter().map(|opening| opening.size.x * opening.size.y).sum();
        assert!(
            plan.openings.iter().all(|it| (it.rotation * Vec3::Z).dot(through).abs() > 0.999),
            "{:?}",
            plan.openings
        );
        assert!(plan.rooms.len() == 1 || (area - 42.0).abs() < 4.0, "{area} {:?}", plan.openings);
        assert_no_worse_than_unbaked(&plan, &level.clone().moved(somewhere(seed)));
    });
}

#[test]
fn the_space_beside_and_under_a_staircase_belongs_to_its_room() {
    let mut level = hall(6.0, 8.0, &[]);
    wall(&mut level, [2.0, 5.0], [2.0, 8.0], &[]);
    for step in (0..13).map(|step| step as f32) {
        let (y, z) = (0.2 * (step + 1.0), 3.6 + 0.28 * step);
        level.block([0.0, y - 0.05, z], [1.0, y, z + 0.3]);
        level.block([0.95, (y - 0.4).max(0.0), z], [1.0, y + 0.9, z + 0.3]);
    }
    at_each_angle(&level, |baked| {
        assert!(baked.plan.openings.len() < baked.plan.rooms.len(), "{:?}", baked.plan.openings)
    });
}

/// Each face of the map's air is one inward quad, shrunk so that none meets its neighbours. Behind them is nothing.
#[test]
fn a_map_of_one_sided_faces_with_cracks_between_them_has_its_rooms() {
    let map = ["...###...", "...###...", ".........", "...#.#...", "####.####", "###...###", "###...###", "###...###"];
    let is_air = |at: Vec3| {
        let row = (at.y == 0.0 && at.min_element() >= 0.0).then(|| map.get(at.z as usize)).flatten();
        row.and_then(|row| row.as_bytes().get(at.x as usize)) == Some(&b'.')
    };
    let (size, mut faces) = (Vec3::new(2.0, HEIGHT, 2.0), Vec::new());
    for at in (0..72).map(|index| Vec3::new((index % 9) as f32, 0.0, (index / 9) as f32)).filter(|&at| is_air(at)) {
        for [a, b, c] in cuboid(at * size, (at + 1.0) * size) {
            let (outwards, middle) = ((b - a).cross(c - a).normalize().round(), (at + 0.5) * size);
            let shrunk = [c, b, a].map(|corner| corner - (corner - middle).reject_from(outwards) * 0.02);
            faces.extend((!is_air(at + outwards)).then_some(shrunk));
        }
    }
    let level = LevelBuilder { parts: vec![faces] };
    at_each_angle(&level, |baked| {
        assert_eq!(baked.counts(), (4, 3));
        let rooms = [[0.0, 0.0], [12.0, 0.0], [6.0, 10.0]].map(|[x, z]| baked.room_over([x, z], [x + 5.6, z + 5.6]));
        assert!(!rooms.contains(&None) && rooms[0] != rooms[1] && rooms[1] != rooms[2]);
        assert_no_worse_than_unbaked(&baked.plan, &level.clone().moved(somewhere(baked.seed)));
    });
}

/// An arena of halls and roofs, strewn with blocks at every angle that overlap each other and the walls.
#[test]
fn no_rough_arena_is_worse_for_its_bake() {
    for seed in 0..6 {
        let (mut random, mut level) = (Pcg32::seed_from_u64(seed), LevelBuilder::default());
        level.block([-30.0, -1.0, -30.0], [50.0, 0.0, 50.0]);
        for (x, z) in (0..9).map(|index| (7.0 * (index % 3) as f32, 7.0 * (index / 3) as f32)) {
            let height = random.random_range(3.0..5.0);
            for [from, to] in [[0, 1], [1, 3], [3, 2], [2, 0]]
                .map(|ends| ends.map(|it| Vec3::new((it % 2) as f32, 0.0, (it / 2) as f32)))
            {
                let (start, top) = (random.random_range(0.5..3.0), random.random_range(2.0..height));
                let holes = [hole(start, start + random.random_range(1.0..3.5), 0.0, top)];
                level.wall([from, to].map(|end| Vec3::new(x, 0.0, z) + 7.0 * end), height, 0.4, &holes);
            }
            if random.random_bool(0.8) {
                level.block([x, height, z], [x + random.random_range(5.0..8.5), height + 0.4, z + 7.0]);
            }
        }
        for _ in 0..30 {
            let [size, at] = [(); 2].map(|()| Vec3::from_array(random.random()));
            let turn = glam::Quat::from_euler(
                glam::EulerRot::YXZ,
                3.0 * random.random::<f32>(),
                random.random::<f32>().powi(3),
                0.0,
            );
            let block = LevelBuilder { parts: vec![cuboid(Vec3::ZERO, 0.3 + 2.5 * size)] };
            level
                .parts
                .extend(block.moved(Affine3A::from_rotation_translation(turn, at * Vec3::new(20.0, 2.0, 20.0))).parts);
        }
        let plan = bake(&level);
        let sight = PlainSight::of(&plan, &level);
        println!("{seed}: {} rooms, {} openings, {sight:?}", plan.rooms.len(), plan.openings.len());
        assert!(!plan.rooms.is_empty() && sight.percent() < 0.5 && sight.faults == 0, "{seed}: {sight:?}");
    }
}

fn bake_with_lids(level: &LevelBuilder) -> Plan {
    let mut level = level.level();
    level.add_lids(&Progress::default()).unwrap();
    bake_level(level)
}

#[test]
fn rooms_with_no_ceiling_are_found_when_they_are_asked_for() {
    for seed in 0..4 {
        let mut house =
            random_building(seed, Style { storeys: 1, wall_meters: 0.2, crack_meters: 0.0, is_furnished: seed > 1 });
        let height = house.boxes[0][1].y;
        house.level.parts.retain(|part| part.as_flattened().iter().any(|corner| corner.y < height - 0.01));
        let (level, place) = (house.level.moved(somewhere(seed)), |point| somewhere(seed).transform_point3(point));
        assert_eq!(bake(&level).rooms.len(), 0);
        let (plan, in_walls) = (bake_with_lids(&level), house.truth.openings.iter().filter(|it| it.centre.y < height));
        let mut rooms = holders(&plan, house.boxes.iter().map(|[low, high]| place(low.midpoint(*high)))).concat();
        rooms.sort_unstable();
        assert_eq!(rooms, Vec::from_iter(0..house.boxes.len()), "{seed}");
        assert_eq!((plan.rooms.len(), plan.openings.len()), (rooms.len(), in_walls.count()), "{seed}");
        assert!(plan.rooms.iter().all(|room| room.has_lid));
        assert!(holders(&plan, [place(Vec3::new(-1.0, 1.5, 3.0))]).concat().is_empty());
    }
}

/// Nothing in it faces down, as in a terrain.
#[test]
fn an_open_topped_level_may_be_one_large_mesh_with_no_undersides() {
    let mut level = hall(12.0, 6.0, &[]);
    level.parts.drain(..2);
    for (x, z) in (0..160 * 160).map(|index| ((index % 160) as f32 - 80.0, (index / 160) as f32 - 80.0)) {
        level.block([x, 0.0, z], [x + 1.0, 0.0, z + 1.0]);
    }
    let mut faces = level.parts.concat();
    faces.retain(|&[a, b, c]| (b - a).cross(c - a).y > -1e-6);
    assert_eq!(bake_with_lids(&LevelBuilder { parts: vec![faces] }).rooms.len(), 1);
}

#[test]
fn an_open_topped_dungeon_has_doorways_with_no_lintels_and_a_roofed_room_keeps_its_roof() {
    let mut level = hall(12.0, 6.0, &[hole(2.0, 3.5, 0.0, HEIGHT)]);
    level.parts.remove(1);
    wall(&mut level, [6.0, 0.0], [6.0, 6.0], &[hole(2.0, 3.5, 0.0, HEIGHT)]);
    level.parts.extend(hall(5.0, 5.0, &[]).moved(Affine3A::from_translation(Vec3::X * 20.0)).parts.split_off(1));
    for seed in 0..3 {
        let baked = Baked { plan: bake_with_lids(&level.clone().moved(somewhere(seed))), seed };
        assert_eq!(baked.counts(), (3, 2));
        assert!(baked.plan.openings.iter().all(|opening| opening.kind == OpeningKind::Door));
        assert!(!baked.plan.rooms[baked.room_over([20.0, 0.0], [25.0, 5.0]).unwrap()].has_lid);
    }
}
