//! The first reflections in a room, from the faces of its shapes.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::probe::{Met, Probe};
use super::{Reflection, Reflections};
use crate::geometry::Plane;
use crate::paths::Crossing;
use crate::ranking::keep_highest;
use crate::scene::{Material, PlacedZone, Scene, World};
use crate::slots::Slot;
use crate::units::Decibels;

/// A collider or a portal this close to a face belongs to it, because zones are seldom drawn exactly.
const MARGIN_METERS: f32 = 0.5;
/// A reflection's legs end this far in front of its face.
const SKIN_METERS: f32 = 0.05;
/// A reflection fades over this distance as it slides across the edge of an opening.
const EDGE_METERS: f32 = 0.4;
/// Only this many of the nearest faces are tested with rays.
const MOST_TESTED: usize = 8;

/// The reflections between two points of a zone.
pub(crate) fn in_room(&World { scene, obstacles, .. }: &World, zone: Slot, probe: &Probe) -> Reflections {
    let (PlacedZone { region, zone: room, .. }, ends @ [source, listener]) = (&scene.zones[zone], probe.ends);
    let mut faces = ArrayVec::<(Plane, Reflection), MOST_TESTED>::new();
    region.for_each_mirror(ends, |plane @ Plane { point, normal }| {
        let inside = point + normal * SKIN_METERS;
        let seen = region.sight([source, inside]) * region.sight([inside, listener]);
        let found = Reflection::at(point, normal, ends, [seen * solidity(scene, zone, point, normal); 2]);
        if found.powers[0] > 0.0 && faces.iter().all(|(_, other)| !other.coincides_with(&found)) {
            keep_highest(&mut faces, (plane, found), |(_, found)| found.powers[0]);
        }
    });
    let mut reflections = Reflections::new();
    for (plane, mut found) in faces {
        let material = match probe.look_at(plane.point, &plane, MARGIN_METERS) {
            Met::Obstacle => continue,
            Met::Nothing if room.has_walls_on(obstacles.layers) => continue,
            Met::Surface(_, own) if own != Material::default() => own,
            Met::Surface(..) | Met::Nothing => room.material,
        };
        // What the surface scatters stays in the reverb.
        let kept = (1.0 - material.scattering) * Decibels(-room.muffling_db_per_meter.max(0.0) * found.length).power();
        found.powers = [0, 1].map(|band| found.powers[band] * kept * (1.0 - material.absorption[band]));
        keep_highest(&mut reflections, found, |found| found.powers[0]);
    }
    reflections
}

/// The share of power that the zone's openings leave to be reflected at a point of one of its faces.
fn solidity(scene: &Scene, zone: Slot, point: Vec3, normal: Vec3) -> f32 {
    let passed = Crossing::all_into(scene, None, zone).map(|crossing| {
        let placed = &scene.portals[crossing.portal()];
        let past = placed.opening.to_local(point).abs() - placed.opening.half_size;
        let is_in_face = past.z <= MARGIN_METERS && placed.opening.axes[2].dot(normal).abs() > 0.7;
        let inside = (0.5 - past.x.max(past.y) / EDGE_METERS).clamp(0.0, 1.0);
        if is_in_face { inside * placed.portal.door.transmission().powi(2) } else { 0.0 }
    });
    (1.0 - passed.sum::<f32>()).max(0.0)
}
