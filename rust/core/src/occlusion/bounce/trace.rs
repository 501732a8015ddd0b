//! Rays that leave one point and bounce about the level.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::openness::EscapeSums;
use super::sums::RaySums;
use crate::occlusion::line_of_sight::LineOfSight;
use crate::scene::{Hit, Material};
use crate::settings::Settings;

/// A ray that flies this far has escaped.
const HORIZON_METERS: f32 = 200.0;
/// One ray in this many tests at each bounce whether it can see the origin.
const LOOKING_BACK: usize = 8;
/// A ray restarts this far off the surface, so that it does not hit the same one again.
const CLEARANCE_METERS: f32 = 0.05;

/// Where a ray met a surface.
#[derive(Clone, Copy)]
pub(super) struct Bounce {
    /// A point just off the surface.
    pub point: Vec3,
    pub normal: Vec3,
    /// Metres from the origin, along the ray.
    pub travelled: f32,
    /// Whether this is its ray's first bounce. If not, the previous bounce is the previous entry of [`Trace::bounces`].
    pub is_first: bool,
}

#[derive(Clone, Default)]
pub(super) struct Trace {
    pub origin: Vec3,
    pub bounces: Vec<Bounce>,
    pub escape: EscapeSums,
    pub sums: RaySums,
}

impl Trace {
    /// Bounces the rays. Each `pass` aims them between those of other passes. If `surface` gives no material for a hit,
    /// the ray escapes there.
    pub fn run(
        &mut self,
        sight: &LineOfSight,
        surface: impl Fn(&Hit) -> Option<Material>,
        origin: Vec3,
        settings: &Settings,
        pass: u64,
    ) {
        let mut rng = Pcg32::seed_from_u64(pass);
        let twist = Vec2::from_array(rng.random());
        (self.origin, self.escape, self.sums) = (origin, EscapeSums::default(), RaySums::default());
        self.bounces.clear();
        self.bounces.reserve(settings.ray_count * settings.ray_bounces);
        for index in 0..settings.ray_count {
            let launch = on_spiral(index, settings.ray_count, twist);
            let (mut at, mut direction, mut travelled) = (origin, launch, 0.0);
            let (mut wall, mut left, mut escaped_after) = (None::<Material>, 1.0, None);
            for depth in 0..settings.ray_bounces {
                let hit = sight.hit(at, at + direction * HORIZON_METERS);
                let Some((hit, material)) = hit.zip(hit.as_ref().and_then(&surface)) else {
                    escaped_after = Some(depth);
                    break;
                };
                self.sums.add_hit(at.distance(hit.point), depth == 0, &material);
                // The first bounce loses nothing, because sound in the open air bounces off the ground too.
                left *= if wall.is_some() { 1.0 - material.absorption[0] } else { 1.0 };
                wall = wall.or(Some(material));
                travelled += at.distance(hit.point);
                at = hit.point + hit.normal * CLEARANCE_METERS;
                self.bounces.push(Bounce { point: at, normal: hit.normal, travelled, is_first: depth == 0 });
                if index.is_multiple_of(LOOKING_BACK) {
                    self.sums.add_look_back(depth == 0 || sight.hit(at, origin).is_none());
                }
                direction = if rng.random::<f32>() < material.scattering {
                    (hit.normal + on_sphere(Vec2::from_array(rng.random()))).normalize_or(hit.normal)
                } else {
                    direction.reflect(hit.normal)
                };
            }
            self.sums.add_ray(escaped_after.is_some());
            match escaped_after {
                Some(bounces) => self.escape.add_escaped(launch, bounces, left),
                None => self.escape.add_trapped(wall.unwrap_or_default()),
            }
        }
    }

    /// The points of one ray, from a bounce back to its first.
    pub fn back_from(&self, index: usize) -> impl Iterator<Item = Vec3> {
        let first = (0..=index).rfind(|&earlier| self.bounces[earlier].is_first).unwrap_or(0);
        self.bounces[first..=index].iter().rev().map(|bounce| bounce.point)
    }
}

/// One of `count` directions that cover the sphere evenly.
fn on_spiral(index: usize, count: usize, twist: Vec2) -> Vec3 {
    let golden_turn = (3.0 - 5f32.sqrt()) * PI / TAU;
    on_sphere(Vec2::new((index as f32 * golden_turn + twist.x).fract(), (index as f32 + twist.y) / count as f32))
}

/// Maps the unit square onto the sphere, keeping areas in proportion.
fn on_sphere(square: Vec2) -> Vec3 {
    let height = 1.0 - 2.0 * square.y;
    let level = Vec2::from_angle(TAU * square.x) * (1.0 - height * height).max(0.0).sqrt();
    Vec3::new(level.x, height, level.y)
}
