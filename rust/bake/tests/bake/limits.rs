use glam::{Affine3A, Vec3};
use propagation_bake::{Job, Level, Progress, Refusal};
use propagation_harness::levels::{LevelBuilder, grid_of_rooms};

use crate::bake;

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
    assert_eq!(Job::new(hangar(400.0), 0.2).err(), Some(Refusal::TooLarge { cell: Some(0.3) }));
    assert!(Job::new(hangar(400.0), 0.3).is_ok() && Job::new(hangar(400.0), 0.25).is_err());
    assert_eq!(Job::new(hangar(90_000.0), 1.0).err(), Some(Refusal::TooLarge { cell: None }));
}

#[test]
fn unusable_input_is_refused_or_left_out() {
    for cell in [f32::NAN, 0.0, -1.0, 1e-9, f32::INFINITY] {
        assert_eq!(Job::new(grid_of_rooms(1).level(), cell).err(), Some(Refusal::UnusableCell));
    }
    let junk = [f32::NAN, f32::INFINITY, 1e30, 0.0].map(|bad| [Vec3::ZERO, Vec3::ONE, Vec3::splat(bad)]);
    let mut level = Level::default();
    level.add_part(junk);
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
