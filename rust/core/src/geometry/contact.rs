//! Estimates by sampling how much of one region's surface faces another region across a wall.

use glam::{Affine3A, Mat3, Vec3};
use parry3d::bounding_volume::BoundingVolume;

use super::overlap::{Member, TOUCHING_METERS, in_cube, in_triangle};
use super::region::Region;

/// Two regions that are further apart than this share no wall.
pub(crate) const CONTACT_METERS: f32 = 1.0;
/// The other region is looked for at these distances from the surface.
const PROBES_METERS: [f32; 3] = [0.1, 0.5, CONTACT_METERS];
/// Each sample stands for this much surface, unless that would give a triangle more than `MOST_SAMPLES`.
const SAMPLE_SQUARE_METERS: f32 = 1.0;
const MOST_SAMPLES: f32 = 24.0;

/// A piece of surface.
#[derive(Clone, Copy, Default)]
pub(crate) struct Patch {
    pub area: f32,
    pub center: Vec3,
    /// From the centre to one end of its longest extent.
    pub reach: Vec3,
}

impl Patch {
    /// The same patch in another space.
    pub fn transformed(self, transform: Affine3A) -> Self {
        Self { center: transform.transform_point3(self.center), reach: transform.transform_vector3(self.reach), ..self }
    }

    /// Cuts it across into equal pieces.
    pub fn pieces(self, count: usize) -> impl Iterator<Item = Self> {
        let Self { area, center, reach } = self;
        (0..count).map(move |index| Self {
            area: area / count as f32,
            center: center + reach * ((2 * index + 1) as f32 / count as f32 - 1.0),
            reach: reach / count as f32,
        })
    }
}

impl Region {
    /// The wall between this region and another. It is the same whichever of them is asked.
    pub(crate) fn contact_with(&self, other: &Self) -> Patch {
        let [own, theirs] = [self.facing(other), other.facing(self)];
        let share = theirs.area / (own.area + theirs.area).max(f32::MIN_POSITIVE);
        // Only the inner one of two nested regions faces the other.
        let reach = std::cmp::max_by(own.reach, theirs.reach, |a, b| a.length().total_cmp(&b.length()));
        Patch { area: own.area.max(theirs.area), center: own.center * (1.0 - share) + theirs.center * share, reach }
    }

    fn facing(&self, other: &Self) -> Patch {
        let (mut patch, mut spread) = (Patch::default(), Mat3::ZERO);
        let Some(reach) = other.bounds().map(|bounds| bounds.loosened(CONTACT_METERS)) else { return patch };
        let holders = |point: Vec3| self.parts.iter().filter(|part| part.contains(point)).count() as f32;
        let triangles = self.parts.iter().flat_map(|part| part.triangles());
        for triangle in triangles.filter(|triangle| triangle.local_aabb().intersects(&reach)) {
            let count = (triangle.area() / SAMPLE_SQUARE_METERS).ceil().min(MOST_SAMPLES);
            let (normal, area) = (triangle.normal().unwrap_or_default(), triangle.area() / count);
            let points = (0..count as usize).map(|index| in_triangle(&triangle, in_cube(index).truncate()));
            for point in points.filter(|&point| reach.contains_local_point(point)) {
                let [front, back] = [normal, -normal].map(|side| holders(point + side * TOUCHING_METERS));
                let outwards = if front == 0.0 { normal } else { -normal };
                let is_in_other =
                    |meters: &f32| other.parts.iter().any(|part| part.contains(point + outwards * meters));
                if front.min(back) == 0.0 && PROBES_METERS.iter().any(is_in_other) {
                    // A face that several shapes have in common counts once.
                    let area = area / front.max(back).max(1.0);
                    patch.area += area;
                    let offset = point - patch.center;
                    patch.center += offset * (area / patch.area);
                    let moment = (point - patch.center) * area;
                    spread += Mat3::from_cols(offset * moment.x, offset * moment.y, offset * moment.z);
                }
            }
        }
        // Power iteration finds the axis of the greatest variance, which for a rectangle is a third of its reach
        // squared.
        let axis = (0..8).fold(Vec3::new(0.8, 0.3, 0.5), |axis, _| (spread * axis).normalize_or_zero());
        Patch { reach: axis * (3.0 * axis.dot(spread * axis) / patch.area).max(0.0).sqrt(), ..patch }
    }
}
