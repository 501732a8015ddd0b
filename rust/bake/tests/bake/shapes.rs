//! Small levels to bake, and questions to ask of the result.

use glam::{Vec2, Vec3};
use propagation_bake::Plan;
use propagation_harness::levels::{Hole, LevelBuilder};

use crate::{bake, holders, somewhere, throughout};

pub const HEIGHT: f32 = 2.8;

pub fn hole(from: f32, to: f32, sill: f32, lintel: f32) -> Hole {
    [Vec2::new(from, sill), Vec2::new(to, lintel)]
}

pub fn wall(level: &mut LevelBuilder, [x, z]: [f32; 2], [to_x, to_z]: [f32; 2], holes: &[Hole]) {
    level.wall([Vec3::new(x, 0.0, z), Vec3::new(to_x, 0.0, to_z)], HEIGHT, 0.15, holes);
}

/// Builds the ground, a roof, and a wall along each side of an outline. The holes are in the first wall.
pub fn shell(outline: &[[f32; 2]], holes: &[Hole]) -> LevelBuilder {
    let mut level = LevelBuilder::default();
    let (low, high) =
        outline.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), &at| (low.min(at.into()), high.max(at.into())));
    level.block([-60.0, -1.0, -60.0], [60.0, 0.0, 60.0]);
    level.block([low.x - 0.2, HEIGHT, low.y - 0.2], [high.x + 0.2, HEIGHT + 0.2, high.y + 0.2]);
    for side in 0..outline.len() {
        wall(&mut level, outline[side], outline[(side + 1) % outline.len()], if side == 0 { holes } else { &[] });
    }
    level
}

pub fn hall(width: f32, depth: f32, holes: &[Hole]) -> LevelBuilder {
    shell(&[[0.0, 0.0], [width, 0.0], [width, depth], [0.0, depth]], holes)
}

/// Builds a floor, a roof, and a 2 m block wherever the map has `#`.
pub fn dungeon(map: &[&str]) -> LevelBuilder {
    let mut level = LevelBuilder::default();
    for (z, row) in map.iter().enumerate() {
        for (x, tile) in row.chars().enumerate() {
            let at = Vec3::new(2.0 * x as f32, 0.0, 2.0 * z as f32);
            for (low, high) in [(-0.5, 0.0), (3.0, 3.5), (0.0, 3.0)].into_iter().take(2 + usize::from(tile == '#')) {
                level.block(at.with_y(low), at + Vec3::new(2.0, high, 2.0));
            }
        }
    }
    level
}

pub struct Baked {
    pub plan: Plan,
    pub seed: u64,
}

impl Baked {
    pub fn counts(&self) -> (usize, usize) {
        (self.plan.rooms.len(), self.plan.openings.len())
    }

    /// The room that contains all the air above a rectangle of the floor, or `None` if no room contains any of it.
    /// Panics if the air is divided.
    #[track_caller]
    pub fn room_over(&self, [x, z]: [f32; 2], [to_x, to_z]: [f32; 2]) -> Option<usize> {
        let air = throughout([Vec3::new(x + 0.2, 0.1, z + 0.2), Vec3::new(to_x - 0.2, HEIGHT - 0.1, to_z - 0.2)]);
        let held = holders(&self.plan, air.map(|point| somewhere(self.seed).transform_point3(point)));
        assert!(held.iter().all(|rooms| *rooms == held[0] && rooms.len() < 2), "{}: {held:?}", self.seed);
        held[0].first().copied()
    }
}

pub fn at_each_angle(level: &LevelBuilder, check: impl Fn(Baked)) {
    for seed in 0..3 {
        let plan = bake(&level.clone().moved(somewhere(seed)));
        println!("{seed}: {:?}", plan.rooms.iter().map(|room| room.shapes.len()).collect::<Vec<_>>());
        check(Baked { plan, seed });
    }
}
