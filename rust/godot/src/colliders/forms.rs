//! Turns Godot's shapes into the core's, once for each shape however many bodies use it.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use glam::{Affine3A, Quat, Vec3};
use godot::classes::{
    ConcavePolygonShape3D, CsgShape3D, HeightMapShape3D, Mesh, ProjectSettings, Shape3D, WorldBoundaryShape3D,
};
use godot::init::GdextBuild;
use godot::prelude::*;
use propagation_core::geometry::{CollisionShape, Shape};

use crate::convert::{to_affine, to_vec3};
use crate::nodes::convex_shape;

/// An endless plane is a slab of this size.
const SLAB_METERS: Vec3 = Vec3::new(4000.0, 100.0, 4000.0);

/// What a form was made from. Godot copies an array that is edited while it is shared, so one that is held here has
/// the same address as the shape's for as long as they are equal.
enum Original {
    Convex,
    Faces(PackedVector3Array),
    Heights(i32, PackedFloat32Array),
    /// CSG makes a new mesh whenever it changes.
    Mesh,
}

impl PartialEq for Original {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Faces(a), Self::Faces(b)) => std::ptr::eq(a.as_slice(), b.as_slice()),
            (Self::Heights(x, a), Self::Heights(y, b)) => x == y && std::ptr::eq(a.as_slice(), b.as_slice()),
            (Self::Mesh, Self::Mesh) => true,
            _ => false,
        }
    }
}

#[derive(Default)]
pub struct Forms {
    made: BTreeMap<InstanceId, (Original, Weak<CollisionShape>)>,
}

impl Forms {
    /// The form, and where it lies in the shape's space. `None` if rays cannot hit it.
    pub fn of_shape(&mut self, shape: Gd<Shape3D>) -> Option<(Arc<CollisionShape>, Affine3A)> {
        let (id, mut place) = (shape.instance_id(), Affine3A::IDENTITY);
        let form = match_class! { shape,
            mesh @ ConcavePolygonShape3D => {
                let faces = mesh.get_faces();
                self.reuse(id, Original::Faces(faces.clone()), || triangles(&faces))
            },
            terrain @ HeightMapShape3D => {
                let (width, heights) = (terrain.get_map_width(), terrain.get_map_data());
                self.reuse(id, Original::Heights(width, heights.clone()), || CollisionShape::heights(width as usize, heights.as_slice()))
            },
            boundary @ WorldBoundaryShape3D => {
                let plane = boundary.get_plane();
                let up = to_vec3(plane.normal).try_normalize()?;
                let center = up * (plane.d * plane_sign() / plane.normal.length() - SLAB_METERS.y / 2.0);
                place = Affine3A::from_rotation_translation(Quat::from_rotation_arc(Vec3::Y, up), center);
                self.of_convex(id, Shape::Box { size: SLAB_METERS })
            },
            other => self.of_convex(id, convex_shape(other)?),
        };
        Some((form?, place))
    }

    /// `None` until it has been built, which is at the end of the frame in which it changed.
    pub fn of_csg(&mut self, csg: &mut Gd<CsgShape3D>) -> Option<(Arc<CollisionShape>, Affine3A)> {
        let built = csg.get_meshes();
        let (place, mesh) = (built.get(0)?.try_to().ok()?, built.get(1)?.object_id()?);
        Some((
            self.reuse(mesh, Original::Mesh, || triangles(&csg.bake_collision_shape()?.get_faces()))?,
            to_affine(place),
        ))
    }

    /// A visible mesh, which is taken to stay as it is while its form lives.
    pub fn of_mesh(&mut self, mesh: &Gd<Mesh>) -> Option<Arc<CollisionShape>> {
        self.reuse(mesh.instance_id(), Original::Mesh, || triangles(&mesh.get_faces()))
    }

    /// Lets go of what no body uses.
    pub fn tidy(&mut self) {
        self.made.retain(|_, (_, form)| form.strong_count() > 0);
    }

    fn of_convex(&mut self, id: InstanceId, shape: Shape) -> Option<Arc<CollisionShape>> {
        let known = self.made.get(&id).and_then(|(_, form)| form.upgrade()).filter(|form| form.is(&shape));
        known.or_else(|| self.keep(id, Original::Convex, CollisionShape::convex(shape)))
    }

    fn reuse(
        &mut self,
        id: InstanceId,
        original: Original,
        make: impl FnOnce() -> Option<CollisionShape>,
    ) -> Option<Arc<CollisionShape>> {
        let known = self.made.get(&id).filter(|(before, _)| *before == original).and_then(|(_, form)| form.upgrade());
        known.or_else(|| self.keep(id, original, make()))
    }

    fn keep(
        &mut self,
        id: InstanceId,
        original: Original,
        form: Option<CollisionShape>,
    ) -> Option<Arc<CollisionShape>> {
        let form = Arc::new(form?);
        self.made.insert(id, (original, Arc::downgrade(&form)));
        Some(form)
    }
}

/// Before 4.7, Godot's Jolt put a `WorldBoundaryShape3D` on the other side of its origin (godotengine/godot#118948).
fn plane_sign() -> f32 {
    let engine = ProjectSettings::singleton().get_setting_with_override("physics/3d/physics_engine");
    if engine.stringify() == "Jolt Physics" && GdextBuild::before_api("4.7") { -1.0 } else { 1.0 }
}

fn triangles(faces: &PackedVector3Array) -> Option<CollisionShape> {
    CollisionShape::triangles(faces.as_slice().iter().copied().map(to_vec3).collect())
}
