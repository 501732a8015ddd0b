//! The early reflections of a room, as energy. Unlike the reverb that follows them, they fall with distance.

use glam::{Vec3, Vec3A, vec3a};

/// These three are fitted to the ray tracer: see `docs/accuracy.md`. The first scales the mean order of the later
/// reflections. The others scale the power of those between two opposite walls, and of those round all four sides.
const ORDER: f32 = 2.8;
const BETWEEN_WALLS: f32 = 7.4;
const ROUND_SIDES: f32 = 5.4;

/// The image sources of a box, in groups. Each adds `strength / (d² + offset²)` at a distance `d` from the source.
#[derive(Clone, Copy, Default)]
pub(crate) struct EarlyField {
    strengths: [Vec3A; 2],
    square_offsets: [Vec3A; 2],
}

impl EarlyField {
    /// `sides` are the box's, shortest first. Each reflection passes on the share `reflected` of the power, and the
    /// share `mirrored` without scattering it.
    pub fn of(sides: Vec3, reflected: f32, mirrored: f32) -> Self {
        let squares = Vec3A::from(sides * sides);
        // The reflections between two opposite walls form a geometric series, whose mean order grows as it lengthens.
        let (series, order) = (2.0 * mirrored / (1.0 - mirrored), ORDER / (1.0 - mirrored));
        let between_walls = BETWEEN_WALLS * series * mirrored;
        Self {
            strengths: [
                Vec3A::splat(2.0 * reflected),
                vec3a(between_walls, between_walls, ROUND_SIDES * series * series),
            ],
            square_offsets: [squares, order * order * squares.with_z(squares.x + squares.y)],
        }
    }

    /// The same field, turned down if need be so that it is nowhere above a power.
    pub fn at_most(self, power: f32) -> Self {
        let scale = (power / self.power_at(0.0)).min(1.0);
        Self { strengths: self.strengths.map(|strengths| strengths * scale), ..self }
    }

    /// The power at a distance, relative to the sound at 1 m.
    pub fn power_at(&self, square_meters: f32) -> f32 {
        let groups = self.strengths.iter().zip(self.square_offsets);
        groups
            .map(|(strengths, offsets)| (strengths / (offsets + square_meters).max(Vec3A::splat(1e-6))).element_sum())
            .sum()
    }
}
