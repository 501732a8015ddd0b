//! Levels made of colliders.

use std::sync::Arc;

use glam::{Affine3A, Vec3, vec3};
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::scene::{Body, BodyId, Material, Part, SoundId};
use propagation_core::solver::{Query, QueryResult};
use propagation_core::voices::SoundArrival;
use propagation_core::{Propagator, Settings};

use crate::level::DT;
use crate::point_voices::{LOOP, sound};

#[derive(Default)]
pub struct Yard {
    pub core: Propagator,
    bodies: u64,
}

impl Yard {
    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.core.settings();
        change(&mut settings);
        self.core.set_settings(settings);
    }

    pub fn add(&mut self, form: CollisionShape, transform: Affine3A, material: Material) -> BodyId {
        self.bodies += 1;
        let parts = vec![Part { shape: Arc::new(form), transform: Affine3A::IDENTITY, material }];
        self.core.obstacles.colliders.set(BodyId(self.bodies), Body { parts, ..Body::default() }, transform);
        BodyId(self.bodies)
    }

    pub fn block(&mut self, center: Vec3, size: Vec3) -> BodyId {
        self.add(
            CollisionShape::convex(Shape::Box { size }).unwrap(),
            Affine3A::from_translation(center),
            Material::default(),
        )
    }

    /// Its top is 1.5 m below the origin.
    pub fn ground(&mut self) -> BodyId {
        self.block(Vec3::Y * -2.0, vec3(400.0, 1.0, 400.0))
    }

    /// A wall 3 m high in the plane `x`, from `-half` to `half`, with a gap 1 m wide and 2.1 m high at each `z`.
    pub fn wall_with_doors(&mut self, x: f32, half: f32, doors: &[f32]) {
        let edges: Vec<_> =
            [-half].into_iter().chain(doors.iter().flat_map(|z| [z - 0.5, z + 0.5])).chain([half]).collect();
        for pair in edges.chunks(2) {
            self.block(vec3(x, 0.0, pair[0].midpoint(pair[1])), vec3(0.2, 3.0, pair[1] - pair[0]));
        }
        self.block(vec3(x, 1.05, 0.0), vec3(0.2, 0.9, 2.0 * half));
    }

    /// Floor, roof and three walls from `x` = -6 to 6, which leaves the +X side open.
    pub fn shed(&mut self) {
        self.ground();
        self.block(Vec3::Y * 1.6, vec3(12.2, 0.2, 8.2));
        self.wall_with_doors(-6.0, 4.0, &[]);
        for z in [-4.0, 4.0] {
            self.block(Vec3::Z * z, vec3(12.2, 3.0, 0.2));
        }
    }

    /// Two shut rooms, with doors in the wall between them.
    pub fn two_rooms(doors: &[f32]) -> Self {
        let mut yard = Self::default();
        yard.shed();
        yard.wall_with_doors(6.0, 4.0, &[]);
        yard.wall_with_doors(0.0, 4.0, doors);
        yard
    }

    pub fn query(&mut self, source: Vec3, listener: Vec3) -> QueryResult {
        self.core.query(&Query::between(source, listener)).unwrap()
    }

    pub fn play(&mut self, id: u64, position: Vec3) {
        self.core.sounds.set(SoundId(id), sound(id, position, LOOP));
    }

    pub fn run(&mut self, listener: Vec3, ticks: usize) {
        for _ in 0..ticks {
            self.core.tick(Some(listener), DT);
        }
    }

    pub fn heard(&mut self, id: u64) -> SoundArrival {
        self.core.sound_arrivals(SoundId(id)).remove(0)
    }
}
