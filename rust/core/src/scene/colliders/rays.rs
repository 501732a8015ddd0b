//! The interfaces through which the model casts rays and queries a navigation mesh.

use arrayvec::ArrayVec;
use glam::Vec3;

use crate::scene::material::Material;

/// The host's id for a collider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyId(pub u64);

/// The bodies that a source or a listener is carried by, which do not occlude it. The nearest comes first.
pub type Carriers = ArrayVec<BodyId, 4>;

/// One shape of a collider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartId {
    /// The collider.
    pub body: BodyId,
    /// An index that has meaning only to the [`RayCaster`] that returned it.
    pub index: u64,
}

/// Where a ray stopped.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The point on the surface.
    pub point: Vec3,
    /// A unit vector out of the surface, on the side that the ray came from.
    pub normal: Vec3,
    /// What it hit.
    pub part: PartId,
}

/// Colliders that rays can be cast at.
pub trait RayCaster {
    /// The first surface between two points. A ray does not hit a convex shape that it starts in, and may pass through
    /// the back of a triangle.
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit>;

    /// A convex shape that holds the point.
    fn part_around(&self, point: Vec3, ignored: &[BodyId]) -> Option<PartId>;

    /// Whether one particular shape is convex and holds the point. Where shapes overlap, [`Self::part_around`] names
    /// only one of them.
    fn holds(&self, part: PartId, point: Vec3) -> bool {
        let mut others = ArrayVec::<BodyId, 8>::new();
        while let Some(found) = self.part_around(point, &others) {
            if found.body == part.body || others.try_push(found.body).is_err() {
                return found == part;
            }
        }
        false
    }

    /// What a shape that was just hit is made of.
    fn material(&self, part: PartId) -> Material;

    /// Tells the host that its copy of a body is out of date at a point.
    fn mark_stale(&self, _body: BodyId, _point: Vec3) {}

    /// Tells the host that its copy of a body is occluding a sound on the strength of one real ray, and so is worth
    /// checking.
    fn mark_relied_on(&self, _body: BodyId) {}
}

/// A navigation mesh. A worker thread may query it between ticks.
pub trait Navigation: Send + Sync {
    /// Appends the mesh's path between its points nearest to `from` and `to`. It appends nothing if there is no mesh,
    /// or if no path goes all the way.
    fn find_path(&self, from: Vec3, to: Vec3, path: &mut Vec<Vec3>);

    /// Whether it is known to have no mesh, so that it changes no answer.
    fn is_empty(&self) -> bool {
        false
    }
}
