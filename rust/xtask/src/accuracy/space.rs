//! Rooms made of boxes, with the right answer at each of some listeners.

use std::collections::BTreeMap;

use glam::{Affine3A, Mat3, Vec3};
use propagation_core::Propagator;
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::scene::{Body, BodyId, Material, Part, Portal, PortalId, Zone, ZoneId};
use serde::Deserialize;

/// A portal reaches this far through its wall.
const PORTAL_METERS: f32 = 0.6;

#[derive(Deserialize)]
pub struct Space {
    pub scattering: f32,
    /// Boxes that have the same name are one room.
    pub rooms: Vec<AirBox>,
    pub openings: Vec<AirBox>,
    pub source: Vec3,
    pub listeners: Vec<Vec3>,
    pub results: Vec<Answer>,
}

#[derive(Clone, Deserialize)]
pub struct AirBox {
    #[serde(default)]
    pub name: String,
    pub min: Vec3,
    pub max: Vec3,
    #[serde(default)]
    pub absorption: f32,
}

#[derive(Deserialize)]
pub struct Answer {
    /// All the energy, relative to the source at 1 m in the open.
    pub total_db: f32,
    /// The first 50 ms over the rest.
    pub c50_db: f32,
}

impl Space {
    /// A zone for each room and a portal for each opening. `has_walls` also fills the rest of the plan with colliders.
    pub fn build(&self, has_walls: bool) -> Propagator {
        let (mut core, mut zones) = (Propagator::default(), BTreeMap::<&str, Zone>::new());
        for AirBox { name, min, max, absorption } in &self.rooms {
            let zone = zones.entry(name).or_default();
            zone.material =
                Material { absorption: [*absorption; 2], scattering: self.scattering, ..Material::default() };
            zone.shapes.push((Shape::Box { size: max - min }, Affine3A::from_translation(min.midpoint(*max))));
        }
        (0..).zip(zones.into_values()).for_each(|(id, zone)| core.scene.set_zone(ZoneId(id), zone));
        for (id, &AirBox { min, max, .. }) in (0..).zip(&self.openings) {
            let size = max - min;
            let [x, y, z] = [1, 2, 3].map(|turn| Vec3::AXES[(size.min_position() + turn) % 3]);
            let axes = Mat3::from_cols(x * size, y * size, z * PORTAL_METERS);
            let transform = Affine3A::from_mat3_translation(axes, min.midpoint(max));
            core.scene.set_portal(PortalId(id), Portal { transform, ..Portal::default() });
        }
        if has_walls {
            let body = Body { parts: self.solids().collect(), ..Body::default() };
            core.obstacles.colliders.set(BodyId(0), Default::default(), body, Affine3A::IDENTITY);
        }
        core
    }

    /// A tall block for each rectangle between the rooms' sides that holds no air.
    fn solids(&self) -> impl Iterator<Item = Part> {
        let [xs, zs] = [0, 2].map(|axis| {
            let mut sides: Vec<_> = self.rooms.iter().flat_map(|air| [air.min[axis], air.max[axis]]).collect();
            sides.sort_by(f32::total_cmp);
            sides.dedup();
            Vec::from_iter(sides.windows(2).map(|pair| (pair[0].midpoint(pair[1]), pair[1] - pair[0])))
        });
        let rectangles = xs.into_iter().flat_map(move |x| zs.clone().into_iter().map(move |z| (x, z)));
        rectangles.filter_map(|((x, width), (z, depth))| {
            let center = self.source.with_x(x).with_z(z);
            let is_air = self.rooms.iter().any(|air| center.clamp(air.min, air.max) == center);
            let shape =
                CollisionShape::convex(Shape::Box { size: Vec3::new(width, 100.0, depth) }).filter(|_| !is_air)?;
            Some(Part {
                shape: shape.into(),
                transform: Affine3A::from_translation(center),
                material: Material::default(),
            })
        })
    }
}
