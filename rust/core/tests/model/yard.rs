//! Levels made of colliders, for the tests of occlusion.

use std::sync::Arc;

use glam::{Affine3A, Vec3, vec3};
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::scene::{Body, BodyId, BodyKind, Material, Part, SoundId};
use propagation_core::solver::QueryResult;
use propagation_core::voices::SoundArrival;
use propagation_core::{Propagator, Settings};

use crate::level::{DT, LOOP, configure, query, sound};

pub fn cuboid(size: Vec3) -> CollisionShape {
    CollisionShape::convex(Shape::Box { size }).unwrap()
}

/// A rectangle of two triangles round the origin, which reaches `across` and `up` in both directions.
pub fn sheet(across: Vec3, up: Vec3) -> CollisionShape {
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    CollisionShape::triangles(corners.map(|[x, y]| across * x + up * y).to_vec()).unwrap()
}

/// A body with a single shape.
pub fn body(shape: CollisionShape, material: Material, kind: BodyKind) -> Body {
    Body { parts: vec![Part { shape: Arc::new(shape), transform: Affine3A::IDENTITY, material }], kind }
}

/// A propagator, with methods that add static colliders to its level.
#[derive(Default)]
pub struct Yard {
    pub core: Propagator,
    bodies: u64,
}

impl Yard {
    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        configure(&mut self.core, change);
    }

    pub fn add(&mut self, shape: CollisionShape, transform: Affine3A, material: Material) -> BodyId {
        self.bodies += 1;
        self.core.obstacles.colliders.set(
            BodyId(self.bodies),
            Default::default(),
            body(shape, material, BodyKind::Static),
            transform,
        );
        BodyId(self.bodies)
    }

    pub fn block(&mut self, center: Vec3, size: Vec3) -> BodyId {
        self.add(cuboid(size), Affine3A::from_translation(center), Material::default())
    }

    /// Adds a ground whose top is 1.5 m below the origin.
    pub fn ground(&mut self) -> BodyId {
        self.block(Vec3::Y * -2.0, vec3(400.0, 1.0, 400.0))
    }

    /// Adds a wall 3 m high at `x`, from Z = `-half` to `half`. It has a gap 1 m by 2.1 m at each Z in `doors`.
    pub fn wall_with_doors(&mut self, x: f32, half: f32, doors: &[f32]) {
        let edges: Vec<_> =
            [-half].into_iter().chain(doors.iter().flat_map(|z| [z - 0.5, z + 0.5])).chain([half]).collect();
        for pair in edges.chunks(2) {
            self.block(vec3(x, 0.0, pair[0].midpoint(pair[1])), vec3(0.2, 3.0, pair[1] - pair[0]));
        }
        self.block(vec3(x, 1.05, 0.0), vec3(0.2, 0.9, 2.0 * half));
    }

    /// Adds a floor, a roof and three walls, from X = -6 to 6. The +X side is left open.
    pub fn shed(&mut self) {
        self.ground();
        self.block(Vec3::Y * 1.6, vec3(12.2, 0.2, 8.2));
        self.wall_with_doors(-6.0, 4.0, &[]);
        for z in [-4.0, 4.0] {
            self.block(Vec3::Z * z, vec3(12.2, 3.0, 0.2));
        }
    }

    /// Two closed rooms, with an open doorway at each Z in `doors` in the wall between them.
    pub fn two_rooms(doors: &[f32]) -> Self {
        let mut yard = Self::default();
        yard.shed();
        yard.wall_with_doors(6.0, 4.0, &[]);
        yard.wall_with_doors(0.0, 4.0, doors);
        yard
    }

    pub fn query(&mut self, source: Vec3, listener: Vec3) -> QueryResult {
        query(&mut self.core, source, listener)
    }

    pub fn play(&mut self, id: u64, position: Vec3) {
        self.core.sounds.set(SoundId(id), sound(id, position, LOOP));
    }

    pub fn run(&mut self, listener: Vec3, ticks: usize) {
        for _ in 0..ticks {
            self.core.tick(Some(listener), DT);
        }
    }

    /// The first arrival of a playing sound.
    pub fn heard(&mut self, id: u64) -> SoundArrival {
        self.core.sound_arrivals(SoundId(id)).remove(0)
    }
}
