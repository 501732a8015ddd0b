//! Decides which side of a surface or a door a source or a listener is on, where its position alone would mislead.

use std::cell::Cell;

use arrayvec::ArrayVec;
use glam::Vec3;
use parry3d::bounding_volume::Aabb;

use super::endpoint::Endpoint;
use crate::geometry::{Opening, by_position};
use crate::scene::{Carriers, Location, Obstacles, REACH_METERS, SURFACE_METERS, Scene, World};

/// The zone of a source on a surface is looked up this far in front of it, so that the room behind the surface cannot
/// win.
const LOOKUP_METERS: f32 = SURFACE_METERS + 0.02;
/// A door's leaf is looked for at least this far inside its opening, clear of the frame.
const FRAME_METERS: f32 = 0.1;

/// Remembers that a source lies on no surface, as most do not. It holds the source's position, and the latest revision
/// of the colliders that is known to have left it so.
#[derive(Clone, Default)]
pub(crate) struct MidAir(Cell<Option<(Vec3, u64)>>);

impl MidAir {
    /// As [`Obstacles::over_surfaces`]. The carriers must be the same in each call.
    fn over_surfaces(&self, source: Vec3, obstacles: &Obstacles, carriers: &Carriers) -> ArrayVec<Vec3, 2> {
        let holds = self.0.get().is_some_and(|(position, revision)| {
            position == source && !obstacles.colliders.has_changed_near(Aabb::new(source, source), revision)
        });
        let lifted = if holds { ArrayVec::new() } else { obstacles.over_surfaces(source, LOOKUP_METERS, carriers) };
        self.0.set(lifted.is_empty().then(|| (source, obstacles.colliders.revision())));
        lifted
    }
}

/// Corrects the endpoint that a source's position gives. On a shut door or in a thin wall the source has one on each
/// side, and each listener hears the louder.
pub(crate) fn source_endpoints(
    found: Endpoint,
    world: &World,
    carriers: &Carriers,
    mid_air: &MidAir,
) -> ArrayVec<Endpoint, 2> {
    let World { scene, obstacles, .. } = *world;
    if let Some(both) = on_leaf(found.position, scene, obstacles) {
        return both.into();
    }
    if found.doorway.is_some() || scene.room_count() == 0 {
        return [found].into_iter().collect();
    }
    let aboard = aboard_vehicle(found.position, scene, obstacles);
    let endpoint_at = |&point: &Vec3| Endpoint { position: found.position, ..Endpoint::at(scene, point) };
    let lifted = mid_air.over_surfaces(aboard.unwrap_or(found.position), obstacles, carriers);
    let mut endpoints: ArrayVec<Endpoint, 2> = lifted.iter().map(endpoint_at).collect();
    match endpoints.as_slice() {
        [] => endpoints.push(aboard.as_ref().map_or(found, endpoint_at)),
        [near, far] if near.zone == far.zone => endpoints.truncate(1),
        _ => {}
    }
    endpoints
}

/// Where a listener is, for playback, queries and explanations alike. A passenger who has run a step ahead of a vehicle
/// still counts as inside it.
pub(crate) fn find_listener(position: Vec3, scene: &Scene, obstacles: &Obstacles) -> Location {
    let aboard = aboard_vehicle(position, scene, obstacles);
    Location { position, ..Location::find_standing(scene, aboard.unwrap_or(position)) }
}

/// Moves a passenger back into a vehicle's room, if being a tick ahead of the vehicle has put them outside it.
fn aboard_vehicle(point: Vec3, scene: &Scene, obstacles: &Obstacles) -> Option<Vec3> {
    let is_indoors = |point| Location::find_resting(scene, point).zone.is_some_and(|it| !scene.zones[it].zone.outdoors);
    obstacles.step_back_aboard(point).filter(|&aboard| scene.room_at(point).is_none() && is_indoors(aboard))
}

fn on_leaf(position: Vec3, scene: &Scene, obstacles: &Obstacles) -> Option<[Endpoint; 2]> {
    let near = scene.portal_index.overlapping(Aabb::from_half_extents(position, Vec3::splat(REACH_METERS)));
    let leaves = near.filter_map(|slot| {
        let placed = Some(&scene.portals[slot]).filter(|placed| placed.portal.door.is_filled())?;
        let meters = distance_to_leaf(position, &placed.opening, obstacles).filter(|&it| it <= SURFACE_METERS)?;
        Some((meters, placed.opening.center, slot, placed.link?.sides))
    });
    let (.., portal, sides) = leaves.min_by(|a, b| a.0.total_cmp(&b.0).then(by_position(a.1, b.1)))?;
    Some([0, 1].map(|side| Endpoint::on_leaf(position, portal, side, sides[side])))
}

/// The distance to a door's leaf, which is either in the portal's plane or wherever its collider stands in the doorway.
fn distance_to_leaf(position: Vec3, opening: &Opening, obstacles: &Obstacles) -> Option<f32> {
    let (local, depth) = (opening.to_local(position), opening.half_size.z + REACH_METERS);
    let beside = (local.abs() - opening.half_size).truncate().max_element();
    (beside <= SURFACE_METERS && local.z.abs() <= depth).then_some(())?;
    // Two lines are cast, because one may pass between the leaves of a double door.
    let reach = (opening.half_size - FRAME_METERS).max(Vec3::ZERO).with_z(0.0);
    let to_colliders = [-FRAME_METERS, FRAME_METERS].into_iter().filter_map(|shift| {
        let across = (local + Vec3::splat(shift / 2.0)).clamp(-reach, reach);
        let faces = obstacles.faces_between([-depth, depth].map(|z| opening.to_world(across.with_z(z))))?;
        let [back, front] = faces.map(|face| opening.to_local(face).z);
        Some((back - local.z).max(local.z - front))
    });
    Some(to_colliders.fold(local.z.abs(), f32::min).max(beside))
}
