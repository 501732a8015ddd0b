//! A collider's shape, in its own space.

use std::sync::OnceLock;

use glam::Vec3;
use parry3d::bounding_volume::Aabb;
use parry3d::query::Ray;
use parry3d::shape::{FeatureId, HeightField, HeightFieldCellStatus, SharedShape};
use parry3d::utils::Array2;

use super::points::is_usable_point;
use super::shape::Shape;

/// A shape that rays can hit. Its acceleration structure is built by [`Self::prepared`], or else when the first ray
/// comes near.
pub struct CollisionShape {
    data: ShapeData,
    bounds: Aabb,
    built: OnceLock<Option<SharedShape>>,
}

enum ShapeData {
    Convex(Shape),
    Triangles(Vec<Vec3>),
    Heights(usize, Vec<f32>),
}

impl CollisionShape {
    /// A convex shape. `None` for a prism, or if it is not finite.
    pub fn convex(shape: Shape) -> Option<Self> {
        let centered = |half: Vec3| Aabb::from_half_extents(Vec3::ZERO, half);
        let bounds = match shape {
            Shape::Box { size } => centered(size / 2.0),
            Shape::Sphere { radius } => centered(Vec3::splat(radius)),
            Shape::Cylinder { radius, height } | Shape::Capsule { radius, height } => {
                centered(Vec3::new(radius, height / 2.0, radius))
            }
            Shape::Convex { ref points } => bounds_of(points)?,
            Shape::Prism { .. } => return None,
        };
        let is_usable = is_usable_point(bounds.maxs) && bounds.mins.cmple(bounds.maxs).all();
        is_usable.then(|| Self { data: ShapeData::Convex(shape), bounds, built: OnceLock::new() })
    }

    /// A surface, with three corners for each triangle. `None` if it is empty or not finite.
    pub fn triangles(corners: Vec<Vec3>) -> Option<Self> {
        Some(Self { bounds: bounds_of(&corners)?, data: ShapeData::Triangles(corners), built: OnceLock::new() })
    }

    /// A height map with cells one unit wide, in rows along X, centred on the origin. A height that is not finite is a
    /// hole.
    pub fn heights(width: usize, heights: &[f32]) -> Option<Self> {
        let depth = heights.len().checked_div(width).filter(|&depth| depth.min(width) >= 2)?;
        let usable = heights.iter().copied().filter(|&height| is_usable_point(Vec3::Y * height));
        let (low, high) =
            usable.fold((0.0, 0.0), |(low, high): (f32, f32), height| (low.min(height), high.max(height)));
        let half = Vec3::new(width as f32 - 1.0, 0.0, depth as f32 - 1.0) / 2.0;
        let bounds = Aabb::new((-half).with_y(low), half.with_y(high));
        Some(Self { data: ShapeData::Heights(width, heights.to_vec()), bounds, built: OnceLock::new() })
    }

    /// The same shape, ready for rays. That takes most of a second for a million triangles.
    pub fn prepared(self) -> Self {
        self.built();
        self
    }

    /// Whether it is one solid, with nothing hollow about it.
    pub fn is_convex(&self) -> bool {
        matches!(self.data, ShapeData::Convex(_))
    }

    pub(crate) fn is_triangles(&self) -> bool {
        matches!(self.data, ShapeData::Triangles(_))
    }

    /// Whether it is this convex shape.
    pub fn is(&self, shape: &Shape) -> bool {
        matches!(&self.data, ShapeData::Convex(own) if own == shape)
    }

    /// The shape's triangles, wound anticlockwise from outside. A mesh is assumed to have been given clockwise, as in
    /// Godot.
    pub fn faces(&self) -> Box<dyn Iterator<Item = [Vec3; 3]> + '_> {
        match &self.data {
            ShapeData::Convex(shape) => Box::new(shape.faces().into_iter()),
            ShapeData::Triangles(corners) => Box::new(corners.chunks_exact(3).map(|face| [face[2], face[1], face[0]])),
            &ShapeData::Heights(width, ref heights) => {
                let origin = self.bounds.mins.with_y(0.0);
                let at = move |index: usize| {
                    origin + Vec3::new((index % width) as f32, heights[index], (index / width) as f32)
                };
                let cells = (0..heights.len() / width * width - width).filter(move |index| (index + 1) % width != 0);
                let halves = move |a: usize| [[a, a + width, a + 1], [a + 1, a + width, a + width + 1]];
                Box::new(cells.flat_map(halves).map(move |face| face.map(at)))
            }
        }
    }

    /// The box round it.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// Casts a ray. Returns the distance to the surface in lengths of `displacement`, up to `limit`, and the normal
    /// there.
    pub(crate) fn cast(&self, from: Vec3, displacement: Vec3, limit: f32) -> Option<(f32, Vec3)> {
        let hit = self.built()?.cast_local_ray_and_get_normal(&Ray::new(from, displacement), limit, true)?;
        (hit.time_of_impact > 0.0).then_some((hit.time_of_impact, hit.normal))
    }

    /// Finds where a segment first enters or leaves the shape. Returns the share of `displacement` and the outward
    /// normal.
    pub(crate) fn cross(&self, from: Vec3, displacement: Vec3, starts_inside: bool) -> Option<(f32, Vec3)> {
        if starts_inside {
            return self.cast(from + displacement, -displacement, 1.0).map(|(share, normal)| (1.0 - share, normal));
        }
        let hit = self.built()?.cast_local_ray_and_get_normal(&Ray::new(from, displacement), 1.0, true)?;
        // Parry returns the normal on the ray's side, and calls the front of an anticlockwise triangle face 0.
        let is_outwards = match self.data {
            ShapeData::Convex(_) => true,
            ShapeData::Triangles(_) => (hit.feature == FeatureId::Face(1)) == (hit.normal.dot(displacement) < 0.0),
            ShapeData::Heights(..) => hit.normal.y > 0.0,
        };
        Some((hit.time_of_impact, if is_outwards { hit.normal } else { -hit.normal }))
    }

    pub(crate) fn is_within(&self, distance: f32, point: Vec3) -> bool {
        self.built().is_some_and(|shape| shape.project_local_point_with_max_dist(point, true, distance).is_some())
    }

    pub(crate) fn holds(&self, point: Vec3) -> bool {
        self.is_convex() && self.built().is_some_and(|shape| shape.contains_local_point(point))
    }

    fn built(&self) -> Option<&SharedShape> {
        let build = || match self.data {
            ShapeData::Convex(Shape::Box { size }) => {
                Some(SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0))
            }
            ShapeData::Convex(Shape::Sphere { radius }) => Some(SharedShape::ball(radius)),
            ShapeData::Convex(Shape::Cylinder { radius, height }) => Some(SharedShape::cylinder(height / 2.0, radius)),
            ShapeData::Convex(Shape::Capsule { radius, height }) => {
                Some(SharedShape::capsule_y((height / 2.0 - radius).max(0.0), radius))
            }
            ShapeData::Convex(Shape::Convex { ref points }) => SharedShape::convex_hull(points),
            ShapeData::Convex(Shape::Prism { .. }) => None,
            ShapeData::Heights(width, ref heights) => Some(SharedShape::new(terrain(width, heights))),
            ShapeData::Triangles(ref corners) => {
                let faces = (0..corners.len() as u32 / 3).map(|face| [0, 1, 2].map(|corner| 3 * face + corner));
                SharedShape::trimesh(corners.as_chunks().0.iter().flat_map(overlapping).collect(), faces.collect()).ok()
            }
        };
        self.built.get_or_init(build).as_ref()
    }
}

/// Grows a triangle by a little more than rounding, so that no ray slips between it and its neighbour.
fn overlapping(corners: &[Vec3; 3]) -> [Vec3; 3] {
    let center = corners.iter().sum::<Vec3>() / 3.0;
    let margin = 64.0 * f32::EPSILON * corners.iter().map(|corner| corner.abs().max_element()).fold(0.0, f32::max);
    corners.map(|corner| corner + (corner - center).normalize_or_zero() * margin)
}

fn bounds_of(points: &[Vec3]) -> Option<Aabb> {
    let is_usable = points.len() >= 3 && points.iter().copied().all(is_usable_point);
    is_usable.then(|| Aabb::from_points(points.iter().copied()))
}

fn terrain(width: usize, heights: &[f32]) -> HeightField {
    let depth = heights.len() / width;
    let at = |z: usize, x: usize| Some(heights[z * width + x]).filter(|&height| is_usable_point(Vec3::Y * height));
    let grid = Array2::from_fn(depth, width, |z, x| at(z, x).unwrap_or(0.0));
    let mut field = HeightField::new(grid, Vec3::new(width as f32 - 1.0, 1.0, depth as f32 - 1.0));
    for (z, x) in (1..depth).flat_map(|z| (1..width).map(move |x| (z, x))) {
        if [at(z - 1, x - 1), at(z - 1, x), at(z, x - 1), at(z, x)].contains(&None) {
            field.set_cell_status(z - 1, x - 1, HeightFieldCellStatus::CELL_REMOVED);
        }
    }
    field
}
