//! Bakes generated levels, whose rooms and openings are known.

mod buildings;
mod doors;
mod limits;
mod messy;
mod rooms;
mod shapes;

use glam::{Affine3A, Vec3};
use propagation_bake::{DEFAULT_CELL_METERS, Job, Level, Plan, Progress};
use propagation_harness::levels::{LevelBuilder, Score, Truth};

fn bake(level: &LevelBuilder) -> Plan {
    bake_level(level.level())
}

fn bake_level(level: Level) -> Plan {
    Job::new(level, DEFAULT_CELL_METERS).unwrap().run(2, &Progress::default()).unwrap()
}

/// A different rotation and position for each seed. Seed 0 gives the identity.
fn somewhere(seed: u64) -> Affine3A {
    Affine3A::from_rotation_y(seed as f32 * 0.53)
        * Affine3A::from_translation(Vec3::new(1.37, 0.31, -2.11) * seed as f32)
}

/// For each point, the indices of the rooms whose shapes contain it.
fn holders(plan: &Plan, points: impl IntoIterator<Item = Vec3>) -> Vec<Vec<usize>> {
    let regions = Score::of(plan, &Truth::default()).regions;
    points.into_iter().map(|point| (0..regions.len()).filter(|&room| regions[room].contains(point)).collect()).collect()
}

/// A 5 x 5 x 5 grid of points that fills a box, including its faces.
fn throughout([low, high]: [Vec3; 2]) -> impl Iterator<Item = Vec3> {
    (0..125).map(move |index| {
        low + (high - low) * Vec3::new((index % 5) as f32, (index / 5 % 5) as f32, (index / 25) as f32) / 4.0
    })
}
