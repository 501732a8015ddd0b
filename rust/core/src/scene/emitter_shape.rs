//! The shape of a sound that has extent: a line that it runs along, or a solid that it fills.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::geometry::{Polyline, Region, Shape, is_usable_point};

/// A line is heard as if it had this radius, so that its direction turns smoothly as the listener crosses it.
const LINE_RADIUS_METERS: f32 = 1.5;
/// A solid is heard from this far inside its surface, so that one which fills a room is heard from within that room.
const INSET_METERS: f32 = 0.2;
/// The flanks lie this many times the listener's distance to each side of the nearest part.
const FLANKS: [f32; 4] = [-0.5, 0.5, -1.5, 1.5];
/// They lie no closer together than they do from this distance, so that they still clear a pillar.
const LEAST_FLANK_METERS: f32 = 2.0;

/// What a sound runs along or fills, in its own space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outline {
    /// A line through these points.
    Line(Vec<Vec3>),
    /// A solid.
    Solid(Shape),
}

#[derive(Debug)]
enum Measured {
    Line(Polyline),
    Solid(Region),
}

/// An [`Outline`] that is ready to be measured, and its place in the world. Copies share the outline.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "SavedShape", into = "SavedShape")]
pub struct EmitterShape {
    shared: Arc<(Outline, Measured)>,
    rotation: Quat,
    origin: Vec3,
}

impl EmitterShape {
    /// `None` if the outline is empty or not finite.
    pub fn new(outline: Outline) -> Option<Self> {
        let measured = match &outline {
            Outline::Line(points) if points.is_empty() || !points.iter().copied().all(is_usable_point) => return None,
            Outline::Line(points) => Measured::Line(Polyline::new(points.clone())),
            Outline::Solid(shape) => {
                let region = Region::new(&[(shape.clone(), Affine3A::IDENTITY)], Affine3A::IDENTITY, None);
                Measured::Solid(Some(region).filter(|region| !region.is_empty())?)
            }
        };
        Some(Self { shared: Arc::new((outline, measured)), rotation: Quat::IDENTITY, origin: Vec3::ZERO })
    }

    /// The same outline at another place. `None` if that is not usable.
    pub fn placed(&self, rotation: Quat, origin: Vec3) -> Option<Self> {
        let rotation = rotation.normalize();
        (rotation.is_finite() && is_usable_point(origin)).then(|| Self { rotation, origin, ..self.clone() })
    }

    /// The same outline after a rigid move.
    pub fn moved_by(&self, step: Affine3A) -> Option<Self> {
        self.placed(step.to_scale_rotation_translation().1 * self.rotation, step.transform_point3(self.origin))
    }

    /// The outline, in its own space.
    pub fn outline(&self) -> &Outline {
        &self.shared.0
    }

    /// Converts a point of the outline to the world's space.
    pub fn to_world(&self, point: Vec3) -> Vec3 {
        self.origin + self.rotation * point
    }

    fn to_local(&self, point: Vec3) -> Vec3 {
        self.rotation.inverse() * (point - self.origin)
    }

    /// The part of it that is nearest to a point. Inside a solid, that is the point itself.
    pub fn nearest(&self, to: Vec3) -> Vec3 {
        let local = self.to_local(to);
        match &self.shared.1 {
            Measured::Line(line) => self.to_world(line.nearest(local).0),
            Measured::Solid(region) if region.contains(local) => to,
            Measured::Solid(region) => {
                let surface = region.closest_surface_point(local).unwrap_or_default();
                let inside = surface + (surface - local).normalize_or_zero() * INSET_METERS;
                self.to_world(if region.contains(inside) { inside } else { surface })
            }
        }
    }

    /// Parts to each side of the `nearest`, which may be in view when that is hidden.
    pub(crate) fn flanks(&self, listener: Vec3, nearest: Vec3) -> [Vec3; 4] {
        let meters = nearest.distance(listener).max(LEAST_FLANK_METERS);
        if let Measured::Line(line) = &self.shared.1 {
            let (_, along) = line.nearest(self.to_local(nearest));
            return FLANKS.map(|side| self.to_world(line.point_at(along + side * meters)));
        }
        let across = (nearest - listener).cross(Vec3::Y).normalize_or(Vec3::X);
        FLANKS.map(|side| self.nearest(nearest + across * side * meters))
    }

    /// The direction that the whole of it is heard from. Its length is 1 for a point and 0 for all round.
    pub(crate) fn focus_from(&self, listener: Vec3) -> Vec3 {
        let local = self.to_local(listener);
        let focus = match &self.shared.1 {
            Measured::Line(line) => line
                .mean_direction(local, LINE_RADIUS_METERS)
                .unwrap_or_else(|| (line.point_at(0.0) - local).normalize_or_zero()),
            Measured::Solid(region) if region.contains(local) => Vec3::ZERO,
            Measured::Solid(region) => {
                region.view_from(local).map_or(Vec3::ZERO, |view| view.direction * (1.0 - view.coverage))
            }
        };
        self.rotation * focus
    }
}

impl PartialEq for EmitterShape {
    fn eq(&self, other: &Self) -> bool {
        (self.rotation, self.origin) == (other.rotation, other.origin)
            && (Arc::ptr_eq(&self.shared, &other.shared) || self.outline() == other.outline())
    }
}

/// An emitter shape in a snapshot.
#[derive(Serialize, Deserialize)]
struct SavedShape {
    outline: Outline,
    rotation: Quat,
    position: Vec3,
}

impl From<EmitterShape> for SavedShape {
    fn from(shape: EmitterShape) -> Self {
        Self { outline: shape.outline().clone(), rotation: shape.rotation, position: shape.origin }
    }
}

impl TryFrom<SavedShape> for EmitterShape {
    type Error = &'static str;

    fn try_from(SavedShape { outline, rotation, position }: SavedShape) -> Result<Self, Self::Error> {
        let shape = Self::new(outline).and_then(|shape| shape.placed(rotation, position));
        shape.ok_or("a sound's shape is empty, or its place is not usable")
    }
}
