//! The host's colliders, navigation mesh and vehicles.

use std::rc::Rc;
use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::{Affine3A, Vec3};

use super::rays::{BodyId, Carriers, Hit, Navigation, RayCaster};
use super::shared::Colliders;
use super::{ColliderSet, Ignored, Role, WithoutActors};
use crate::scene::location::SURFACE_METERS;

/// A gap that is narrower than this is a crack.
const CRACK_METERS: f32 = 0.1;

/// Everything that can stand in a sound's way, or show a detour.
#[derive(Default)]
pub struct Obstacles {
    /// The copy of the colliders, which takes most of the rays.
    pub colliders: Colliders,
    /// Whether the host has yet to copy some of the colliders. The physics engine then stands in for the copy.
    pub is_copying: bool,
    /// The physics engine. It is `None` while the host cannot query it, and then the copy is used alone.
    pub live: Option<Rc<dyn RayCaster>>,
    /// The physics layers whose bodies the host has copied: its occlusion mask.
    pub layers: u32,
    /// The navigation mesh.
    pub navigation: Option<Arc<dyn Navigation>>,
    /// The large bodies that are moving.
    pub vehicles: Vec<Vehicle>,
}

/// A large body that is moving. Its copy is up to date, while the physics engine has it where it was a tick ago.
#[derive(Clone, Copy)]
pub struct Vehicle {
    /// The body.
    pub body: BodyId,
    /// The transform that undoes its last step. It is set when the body's own transform is a tick late, so that
    /// passengers whom the game moves with it may be a step ahead.
    pub step_back: Option<Affine3A>,
}

impl Obstacles {
    /// The physics engine, if it must take the rays that the copy usually does.
    pub(crate) fn stand_in(&self) -> Option<&dyn RayCaster> {
        self.live.as_deref().filter(|_| self.is_copying)
    }

    /// Whether there is nothing for a ray to hit.
    pub(crate) fn is_empty(&self) -> bool {
        self.colliders.is_empty() && self.stand_in().is_none()
    }

    /// The vehicle that a point is in or on.
    pub fn vehicle_at(&self, point: Vec3) -> Option<BodyId> {
        let is_ridden = |body: BodyId| !self.colliders.is_leaf(body) && self.colliders.current().is_aboard(body, point);
        self.vehicles.iter().map(|vehicle| vehicle.body).find(|&body| is_ridden(body))
    }

    fn late_vehicles(&self) -> impl Iterator<Item = (BodyId, Affine3A)> {
        self.vehicles.iter().filter_map(|vehicle| Some((vehicle.body, vehicle.step_back?)))
    }

    /// Moves a point back by a late vehicle's step, if that puts it aboard the vehicle.
    pub(crate) fn step_back_aboard(&self, point: Vec3) -> Option<Vec3> {
        self.late_vehicles().find_map(|(body, back)| {
            Some(back.transform_point3(point)).filter(|&point| self.colliders.current().is_aboard(body, point))
        })
    }

    /// Moves a line from a source to a listener back by a late vehicle's step, if it then crosses fewer of the
    /// vehicle's walls. There is no way to tell whether passengers really are a step ahead, so the less occluded line
    /// is used.
    pub(crate) fn align_with_vehicle(&self, colliders: &ColliderSet, ends: [Vec3; 2]) -> [Vec3; 2] {
        let aligned = self.late_vehicles().find_map(|(body, back)| {
            let moved = ends.map(|end| back.transform_point3(end));
            let layers = |[source, listener]: [Vec3; 2]| colliders.count_layers(body, listener, source);
            // The surface that the source lies on is not in its way.
            let lifted = [moved[0].move_towards(moved[1], SURFACE_METERS), moved[1]];
            (moved.iter().any(|&end| colliders.is_aboard(body, end)) && layers(lifted) < layers(ends)).then_some(moved)
        });
        aligned.unwrap_or(ends)
    }

    /// The point `height` above each surface that a source lies on.
    pub(crate) fn over_surfaces(&self, source: Vec3, height: f32, carriers: &Carriers) -> ArrayVec<Vec3, 2> {
        let colliders = self.colliders.current();
        colliders.over_surfaces(source, height, &colliders.without_buildings(carriers))
    }

    /// Whether nothing stands on a line but characters, and the small bodies that carry its two ends. A line through a
    /// crack is not clear.
    pub(crate) fn is_clear(&self, [from, to]: [Vec3; 2], carriers: [&Carriers; 2]) -> bool {
        let colliders = self.colliders.current();
        let ignored: Ignored = carriers.into_iter().flatten().copied().filter(|&id| colliders.is_small(id)).collect();
        // An end may lie on a wall or in it, and a ray does not hit the convex shape that it starts in.
        let direction = (to - from).normalize_or(Vec3::X);
        let [start, end] = [from - direction * 0.01, to + direction * 0.01];
        let cast = |from: Vec3, to: Vec3| WithoutActors(&colliders).cast(from, to, &ignored);
        if let Some(hit) = cast(end, start).or_else(|| cast(start, end)) {
            self.live.iter().for_each(|live| live.mark_relied_on(hit.part.body));
            return false;
        }
        let across = direction.cross(Vec3::Y).normalize_or(Vec3::X);
        let is_blocked = |side: Vec3| cast(to + side * CRACK_METERS / 2.0, from + side * CRACK_METERS / 2.0).is_some();
        let is_crack = [across, across.cross(direction)].into_iter().any(|side| is_blocked(side) && is_blocked(-side));
        let is_actor = |hit: Hit| colliders.role_of(hit.part.body) == Role::Actor;
        !is_crack && self.live.as_ref().is_none_or(|live| live.cast(from, to, &ignored).is_none_or(is_actor))
    }

    /// The two points where a line enters and leaves a single body, such as a door's leaf.
    pub(crate) fn faces_between(&self, [from, to]: [Vec3; 2]) -> Option<[Vec3; 2]> {
        let colliders = self.colliders.current();
        let (near, far) =
            (WithoutActors(&colliders).cast(from, to, &[])?, WithoutActors(&colliders).cast(to, from, &[])?);
        (near.part.body == far.part.body).then_some([near.point, far.point])
    }
}
