use glam::{Affine3A, Vec3};
use propagation_bake::{Job, Level, Progress, Refusal};
use propagation_harness::levels::{LevelBuilder, Style, grid_of_rooms, random_building};

use crate::{bake, bake_level};

#[test]
fn open_ground_costs_no_cells_however_large_or_steep() {
    for tilt in [0.0, 0.02] {
        let mut level = grid_of_rooms(1);
        level.parts.extend(grid_of_rooms(1).moved(Affine3A::from_translation(Vec3::new(900.0, 0.0, -700.0))).parts);
        level.block([-5000.0, -50.0, -5000.0], [5000.0, -0.1, 5000.0]);
        let plan = bake(&level.moved(Affine3A::from_rotation_z(tilt)));
        assert_eq!((plan.rooms.len(), plan.openings.len()), (2, 8));
    }
}

#[test]
fn a_level_past_the_limit_is_refused_with_a_cell_size_that_would_do() {
    let hangar = |side: f32| {
        let mut level = LevelBuilder::default();
        [0.0, 30.0].into_iter().for_each(|y| level.block([0.0, y, 0.0], [side, y + 1.0, side]));
        level.level()
    };
    let advice = |side: f32, cell: f32| match Job::new(hangar(side), cell) {
        Err(Refusal::TooLarge { cell, .. }) => cell,
        _ => panic!("it is not too large"),
    };
    assert_eq!(advice(400.0, 0.2), Some(0.3));
    assert!(Job::new(hangar(400.0), 0.3).is_ok() && Job::new(hangar(400.0), 0.25).is_err());
    assert_eq!(advice(90_000.0, 1.0), None);
}

#[test]
fn unusable_input_is_refused_or_left_out() {
    for cell in [f32::NAN, 0.0, -1.0, 1e-9, f32::INFINITY] {
        assert_eq!(Job::new(grid_of_rooms(1).level(), cell).err(), Some(Refusal::UnusableCell));
    }
    let junk = [f32::NAN, f32::INFINITY, 1e30, 0.0].map(|bad| [Vec3::ZERO, Vec3::ONE, Vec3::splat(bad)]);
    let level = Level::read(1, |_| junk.into_iter()).unwrap();
    assert_eq!(Job::new(level, 0.2).err(), Some(Refusal::Empty));
    let mut level = grid_of_rooms(2);
    level.parts.push(junk.into());
    assert_eq!(bake(&level), bake(&grid_of_rooms(2)));
}

#[test]
fn progress_only_rises_and_a_cancelled_bake_gives_nothing() {
    let (job, progress) = (|| Job::new(grid_of_rooms(3).level(), 0.2).unwrap(), Progress::default());
    std::thread::scope(|scope| {
        let (baking, mut last) = (scope.spawn(|| job().run(2, &progress)), 0.0);
        while !baking.is_finished() {
            let done = progress.done();
            assert!(std::mem::replace(&mut last, done) <= done);
            std::thread::yield_now();
        }
    });
    assert!(progress.done() > 0.95);
    progress.cancel();
    assert!(job().run(2, &progress).is_none());
}

#[test]
fn too_many_triangles_are_refused_after_counting_them_once() {
    let (calls, wall) = (std::cell::Cell::new(0), [Vec3::ZERO, Vec3::X, Vec3::Z]);
    let outcome = Level::read(1_000_000, |_| {
        calls.set(calls.get() + 1);
        std::iter::repeat_n(wall, 1_000_000)
    });
    assert_eq!((outcome.err(), calls.get()), (Some(Refusal::TooDetailed), 11));
}

/// The terrain alone has more triangles than a bake may, and is the rooms' only floor.
#[test]
fn only_the_terrain_near_buildings_is_read() {
    let (mut house, side) = (grid_of_rooms(2), 2300);
    house.parts.remove(house.parts.len() - 2);
    let corner = |x: i32, z: i32| {
        let at = Vec3::new((x - side / 2) as f32, 0.0, (z - side / 2) as f32);
        at.with_y(0.2 * (at.x.abs().max(at.z.abs()) - 25.0).max(0.0))
    };
    let square = move |(x, z)| {
        [[(0, 0), (0, 1), (1, 0)], [(1, 0), (0, 1), (1, 1)]].map(|it| it.map(|(a, b)| corner(x + a, z + b)))
    };
    let level = Level::read(house.parts.len() + 1, |part| -> Box<dyn Iterator<Item = [Vec3; 3]>> {
        match house.parts.get(part) {
            Some(triangles) => Box::new(triangles.clone().into_iter()),
            None => Box::new((0..side * side).map(move |index| (index % side, index / side)).flat_map(square)),
        }
    });
    let plan = bake_level(level.unwrap());
    assert_eq!((plan.rooms.len(), plan.openings.len()), (4, 12));
    assert!(
        plan.rooms
            .iter()
            .all(|room| room.lining.iter().any(|&(part, share)| part == house.parts.len() && share > 0.15))
    );
}

#[test]
fn a_level_that_is_not_in_metres_is_noticed() {
    let house = random_building(1, Style { storeys: 1, wall_meters: 0.2, crack_meters: 0.0, is_furnished: false });
    let height = house.boxes[0][1].y;
    let scaled = |scale: f32| house.level.clone().moved(Affine3A::from_scale(Vec3::splat(scale))).level();
    let headroom = |scale: f32, cell: f32| match Job::new(scaled(scale), cell) {
        Ok(job) => job.run(2, &Progress::default()).unwrap().odd_headroom,
        Err(Refusal::TooLarge { odd_headroom, .. }) => odd_headroom,
        Err(other) => panic!("{other:?}"),
    };
    assert_eq!([headroom(1.0, 0.2), headroom(2.0, 0.4)], [None; 2]);
    for (scale, cell) in [(0.01, 0.2), (8.0, 1.0), (100.0, 0.2)] {
        let share = headroom(scale, cell).unwrap() / (scale * height);
        assert!((0.99..1.01).contains(&share), "{scale}: {share}");
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let house = random_building(2, Style { storeys: 2, wall_meters: 0.2, crack_meters: 0.0, is_furnished: true });
    let [one, five] =
        [1, 5].map(|threads| Job::new(house.level.level(), 0.2).unwrap().run(threads, &Progress::default()));
    assert!(one == five && one.is_some_and(|plan| plan.rooms.len() > 2));
}
