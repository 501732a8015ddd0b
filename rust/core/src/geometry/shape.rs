//! The solids that zones are made of, each in its own space.

use arrayvec::ArrayVec;
use glam::{Vec2, Vec3, Vec4};
use parry3d::bounding_volume::Aabb;
use parry3d::shape::{Ball, Capsule, Cuboid, Cylinder};
use parry3d::transformation::try_convex_hull;
use serde::{Deserialize, Serialize};

use super::points::is_usable_point;

/// Segments round a curved shape's mesh.
const SEGMENTS: u32 = 32;
/// A margin that keeps rounding from opening a crack between shapes that touch.
const SKIN: f32 = 1e-5;
/// A line is followed across at most this many of a prism's sides.
const MOST_CROSSINGS: usize = 32;

/// A solid, centred on its origin and sized as Godot's shapes are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Shape {
    /// A box with these full side lengths.
    Box { size: Vec3 },
    /// A ball.
    Sphere { radius: f32 },
    /// A cylinder along Y.
    Cylinder { radius: f32, height: f32 },
    /// A capsule along Y. The height includes the caps.
    Capsule { radius: f32, height: f32 },
    /// The convex hull of the points.
    Convex { points: Vec<Vec3> },
    /// An outline in the XY plane, concave or not, extruded along Z.
    Prism { outline: Vec<Vec2>, depth: f32 },
}

impl Shape {
    /// The surface of a convex shape, anticlockwise from outside. It has none if it encloses nothing.
    pub(crate) fn faces(&self) -> Vec<[Vec3; 3]> {
        let mut faces = Solid::of(self).map(|solid| solid.triangles).unwrap_or_default();
        let middle = faces.as_flattened().iter().sum::<Vec3>() / (3 * faces.len()) as f32;
        faces.iter_mut().filter(|[a, b, c]| (b - a).cross(c - a).dot(a - middle) < 0.0).for_each(|face| face.reverse());
        faces
    }
}

/// A [`Shape`] with the mesh that measures it.
#[derive(Clone, Debug)]
pub(super) struct Solid {
    shape: Shape,
    /// The surface, wound outwards for a hull. A prism's two ends are left out: they may be concave.
    pub triangles: Vec<[Vec3; 3]>,
    pub volume: f32,
    pub bounds: Aabb,
    /// The distinct planes of the flat faces in `triangles`, each an outward normal and the negative of its distance
    /// from the origin.
    planes: Vec<Vec4>,
}

impl Solid {
    /// `None` if the shape encloses nothing or is not finite.
    pub fn of(shape: &Shape) -> Option<Self> {
        let sized = |size: Vec3| (is_usable_point(size) && size.min_element() > 0.0).then_some(());
        let (points, faces) = match shape {
            &Shape::Box { size } => sized(size).map(|()| Cuboid::new(size / 2.0).to_trimesh())?,
            &Shape::Sphere { radius } => {
                sized(Vec3::splat(radius)).map(|()| Ball::new(radius).to_trimesh(SEGMENTS, SEGMENTS / 2))?
            }
            &Shape::Cylinder { radius, height } => {
                sized(Vec3::new(radius, height, radius))?;
                Cylinder::new(height / 2.0, radius).to_trimesh(SEGMENTS)
            }
            &Shape::Capsule { radius, height } => {
                sized(Vec3::new(radius, height, radius))?;
                Capsule::new_y(half_spine(radius, height), radius).to_trimesh(SEGMENTS, SEGMENTS / 2)
            }
            Shape::Convex { points } if points.len() >= 4 && points.iter().copied().all(is_usable_point) => {
                try_convex_hull(points).ok()?
            }
            Shape::Prism { outline, depth } if outline.iter().all(|corner| is_usable_point(corner.extend(*depth))) => {
                let walls = edges(outline).flat_map(|(a, b)| {
                    let [a0, a1, b0, b1] =
                        [(a, -0.5), (a, 0.5), (b, -0.5), (b, 0.5)].map(|(at, z)| at.extend(z * depth));
                    [[a0, b0, b1], [a0, b1, a1]]
                });
                return Self::new(shape, walls.collect(), outline_area(outline) * depth);
            }
            Shape::Convex { .. } | Shape::Prism { .. } => return None,
        };
        let triangles: Vec<_> = faces.iter().map(|face| face.map(|corner| points[corner as usize])).collect();
        let apex = *points.first()?;
        let volume: f32 = triangles.iter().map(|&[a, b, c]| (a - apex).dot((b - apex).cross(c - apex)).abs()).sum();
        Self::new(shape, triangles, volume / 6.0)
    }

    fn new(shape: &Shape, triangles: Vec<[Vec3; 3]>, volume: f32) -> Option<Self> {
        let mut planes: Vec<Vec4> = Vec::new();
        let is_flat = matches!(shape, Shape::Box { .. } | Shape::Convex { .. } | Shape::Prism { .. });
        let winding = if let Shape::Prism { outline, .. } = shape { signed_area(outline).signum() } else { 1.0 };
        for &[a, b, c] in triangles.iter().filter(|_| is_flat) {
            let normal = winding * (b - a).cross(c - a).normalize_or_zero();
            let plane = normal.extend(-normal.dot(a));
            // A face's triangles are usually listed close together, so the latest planes are enough to compare with.
            if !planes.iter().rev().take(32).any(|known| known.abs_diff_eq(plane, 1e-6)) {
                planes.push(plane);
            }
        }
        let bounds = || Aabb::from_points(triangles.as_flattened().iter().copied());
        let bounds = (volume > 1e-9).then(bounds)?;
        Some(Self { shape: shape.clone(), triangles, volume, bounds, planes })
    }

    pub fn contains(&self, point: Vec3) -> bool {
        match &self.shape {
            &Shape::Box { size } => point.abs().cmple(size / 2.0 + SKIN).all(),
            &Shape::Sphere { radius } => point.length() <= radius,
            &Shape::Cylinder { radius, height } => {
                point.y.abs() <= height / 2.0 + SKIN && point.with_y(0.0).length() <= radius
            }
            &Shape::Capsule { radius, height } => point.distance(on_spine(point, radius, height)) <= radius,
            Shape::Convex { .. } => self.planes.iter().all(|plane| plane.dot(point.extend(1.0)) <= SKIN),
            Shape::Prism { outline, depth } => {
                point.z.abs() <= depth / 2.0 + SKIN && encloses(outline, point.truncate())
            }
        }
    }

    /// Visits each stretch of a line that is inside it, as the shares of the line at which that starts and ends. A
    /// curved shape counts as the box round it.
    pub fn for_each_span(&self, [from, to]: [Vec3; 2], mut visit: impl FnMut([f32; 2])) {
        let Aabb { mins, maxs } = self.bounds;
        let sides =
            Vec3::AXES.into_iter().flat_map(|axis| [axis.extend(-axis.dot(maxs)), (-axis).extend(axis.dot(mins))]);
        let hull = self.planes.iter().copied().filter(|_| matches!(self.shape, Shape::Convex { .. }));
        let (mut start, mut end) = (0.0f32, 1.0f32);
        for plane in sides.chain(hull) {
            match [from, to].map(|point| plane.dot(point.extend(1.0)) - SKIN) {
                [before, after] if before > 0.0 && after > 0.0 => return,
                [before, after] if before > 0.0 => start = start.max(before / (before - after)),
                [before, after] if after > 0.0 => end = end.min(before / (before - after)),
                _ => {}
            }
        }
        let (origin, step) = (from.truncate(), (to - from).truncate());
        let outline = self.ends().map(|(outline, _)| outline);
        let crossings = outline.into_iter().flat_map(edges).filter_map(|(a, b)| {
            let is_crossed = (step.perp_dot(a - origin) > 0.0) != (step.perp_dot(b - origin) > 0.0);
            is_crossed.then(|| (a - origin).perp_dot(b - a) / step.perp_dot(b - a)).filter(|&at| start < at && at < end)
        });
        let mut cuts: ArrayVec<f32, MOST_CROSSINGS> =
            [start, end].into_iter().chain(crossings).take(MOST_CROSSINGS).collect();
        cuts.sort_unstable_by(f32::total_cmp);
        for pair in cuts.windows(2).filter(|_| start < end) {
            if outline.is_none_or(|outline| encloses(outline, origin + step * pair[0].midpoint(pair[1]))) {
                visit([pair[0], pair[1]]);
            }
        }
    }

    /// Visits the planes of its faces, in the form of `planes`. A curved side gives the two that touch it in line with
    /// `near`.
    pub fn for_each_face(&self, near: Vec3, mut visit: impl FnMut(Vec4)) {
        self.planes.iter().copied().for_each(&mut visit);
        let mut visit_both = |axis: Vec3, distance: f32| {
            [axis, -axis].into_iter().for_each(|normal| visit(normal.extend(-distance)));
        };
        match self.shape {
            Shape::Box { .. } | Shape::Convex { .. } => {}
            Shape::Prism { depth, .. } => visit_both(Vec3::Z, depth / 2.0),
            Shape::Sphere { radius } => visit_both(near.normalize_or(Vec3::X), radius),
            Shape::Cylinder { radius, .. } | Shape::Capsule { radius, .. } => {
                visit_both(near.with_y(0.0).normalize_or(Vec3::X), radius);
                visit_both(Vec3::Y, self.bounds.maxs.y);
            }
        }
    }

    /// The nearest surface point, if a formula gives it. That is quicker than the mesh, and exact for a curved shape.
    pub fn closest_by_formula(&self, point: Vec3) -> Option<Vec3> {
        let out_from = |core: Vec3, radius: f32| core + (point - core).normalize_or(Vec3::X) * radius;
        match self.shape {
            Shape::Box { size } => {
                let mut nearest = point.clamp(size / -2.0, size / 2.0);
                let axis = (point.abs() - size / 2.0).max_position();
                nearest[axis] = (size[axis] / 2.0).copysign(point[axis]);
                Some(nearest)
            }
            Shape::Sphere { radius } => Some(out_from(Vec3::ZERO, radius)),
            Shape::Capsule { radius, height } => Some(out_from(on_spine(point, radius, height), radius)),
            Shape::Cylinder { radius, height } => {
                let wall = out_from(Vec3::Y * point.y, radius).with_y(point.y.clamp(-height / 2.0, height / 2.0));
                let end = point.with_y(0.0).clamp_length_max(radius).with_y((height / 2.0).copysign(point.y));
                Some(if wall.distance(point) < end.distance(point) { wall } else { end })
            }
            _ => None,
        }
    }

    /// A prism's outline, and the distance from its middle to each end.
    pub fn ends(&self) -> Option<(&[Vec2], f32)> {
        match &self.shape {
            Shape::Prism { outline, depth } => Some((outline, depth / 2.0)),
            _ => None,
        }
    }

    /// Half the size of a box round the origin that holds it, if a formula gives that.
    pub fn extent_by_formula(&self) -> Option<Vec3> {
        match self.shape {
            Shape::Box { size } => Some(size / 2.0),
            Shape::Sphere { radius } => Some(Vec3::splat(radius)),
            Shape::Cylinder { radius, height } => Some(Vec3::new(radius, height / 2.0, radius)),
            Shape::Capsule { radius, height } => Some(Vec3::new(radius, half_spine(radius, height) + radius, radius)),
            _ => None,
        }
    }
}

fn half_spine(radius: f32, height: f32) -> f32 {
    (height / 2.0 - radius).max(0.0)
}

fn on_spine(point: Vec3, radius: f32, height: f32) -> Vec3 {
    let half = half_spine(radius, height);
    Vec3::Y * point.y.clamp(-half, half)
}

fn edges(outline: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> {
    outline.iter().copied().zip(outline.iter().copied().cycle().skip(1))
}

pub(super) fn outline_area(outline: &[Vec2]) -> f32 {
    signed_area(outline).abs()
}

/// It is positive for an outline that runs anticlockwise.
fn signed_area(outline: &[Vec2]) -> f32 {
    edges(outline).map(|(a, b)| a.perp_dot(b)).sum::<f32>() / 2.0
}

pub(super) fn encloses(outline: &[Vec2], point: Vec2) -> bool {
    let crossings = edges(outline).filter(|(a, b)| {
        (a.y > point.y) != (b.y > point.y) && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
    });
    crossings.count() % 2 == 1
}
