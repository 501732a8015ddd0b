//! The flat box round an object that may be a door leaf or a window pane.

use glam::{Affine3A, Mat3, Vec3};
use ordered_float::OrderedFloat;

use crate::plan::Opening;
use crate::surfaces::dominant_yaw;

/// The maximum thickness of a door leaf, including its handles.
const THICKEST_METERS: f32 = 0.4;
/// The range of a leaf's width and height.
const SIDE_METERS: [f32; 2] = [0.25, 8.0];
/// The number of faces that are tried as the object's front.
const TRIED_FACES: usize = 8;

/// A box whose local Z is its thin axis. Local Y is up, unless the slab lies flat.
#[derive(Clone, Copy)]
pub(crate) struct Slab {
    /// From the slab's space, whose origin is its middle, to the level's.
    pub place: Affine3A,
    pub size: Vec3,
}

impl Slab {
    /// `None` unless the faces are flat and of the size of a leaf.
    pub fn around(faces: &[[Vec3; 3]]) -> Option<Self> {
        let mut normals: Vec<_> = faces.iter().map(|&[a, b, c]| (b - a).cross(c - a)).collect();
        normals.sort_by_key(|normal| OrderedFloat(-normal.length_squared()));
        let along = |normal: Vec3| {
            let across = match normal.y.abs() > 0.98 {
                true => Mat3::from_rotation_y(dominant_yaw(normals.iter().map(|it| it.normalize_or_zero()))) * Vec3::X,
                false => Vec3::Y.cross(normal),
            };
            let across = across.reject_from_normalized(normal).normalize();
            let (axes, origin) = (Mat3::from_cols(across, normal.cross(across), normal), faces[0][0]);
            let corners = faces.as_flattened().iter().map(|&corner| axes.transpose() * (corner - origin));
            let (low, high) = corners.fold((Vec3::ZERO, Vec3::ZERO), |(low, high), at| (low.min(at), high.max(at)));
            Self { place: Affine3A::from_mat3_translation(axes, origin + axes * low.midpoint(high)), size: high - low }
        };
        let tried = normals.iter().take(TRIED_FACES).filter_map(|normal| normal.try_normalize());
        tried.map(along).min_by_key(|slab| OrderedFloat(slab.size.z)).filter(|slab| {
            let sides = slab.size.truncate();
            slab.size.z <= THICKEST_METERS.min(sides.min_element() / 2.0)
                && sides.min_element() >= SIDE_METERS[0]
                && sides.max_element() <= SIDE_METERS[1]
        })
    }

    /// Whether another slab is the same object again, as a mesh and its collider are.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        self.place.translation.distance(other.place.translation) < 0.15 && self.is_like(other)
    }

    /// Whether another slab has about the same width and height.
    pub fn is_like(&self, other: &Self) -> bool {
        self.size.truncate().abs_diff_eq(other.size.truncate(), 0.15)
    }
}

impl Opening {
    /// Whether a slab stands across the opening.
    pub(crate) fn is_shut_by(&self, slab: &Slab) -> bool {
        let is_parallel = (self.rotation * Vec3::Z).dot(slab.place.z_axis.into()).abs() > 0.9;
        is_parallel && self.to_local(slab.place.translation.into()).abs().cmple(self.portal_size() / 2.0).all()
    }
}
