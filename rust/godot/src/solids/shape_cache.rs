//! Turns Godot's shapes into the core's, once for each shape however many bodies use it.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use glam::{Affine3A, Quat, Vec3};
use godot::classes::{
    BoxShape3D, CapsuleShape3D, ConcavePolygonShape3D, ConvexPolygonShape3D, CsgShape3D, CylinderShape3D,
    HeightMapShape3D, Mesh, ProjectSettings, Shape3D, SphereShape3D, WorldBoundaryShape3D,
};
use godot::init::GdextBuild;
use godot::prelude::*;
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::scene::{Material, Part};

use crate::convert::{to_affine, to_vec3};

/// An infinite plane is represented by a slab of this size.
const SLAB_METERS: Vec3 = Vec3::new(4000.0, 100.0, 4000.0);

/// The data that a shape was converted from. Godot's packed arrays are copy-on-write, so an array held here has the
/// same address as the shape's until the shape is edited.
enum Original {
    Convex,
    Faces(PackedVector3Array),
    Heights {
        width: i32,
        heights: PackedFloat32Array,
    },
    /// A mesh is never compared, since CSG makes a new mesh whenever it changes.
    Mesh,
}

impl PartialEq for Original {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Faces(a), Self::Faces(b)) => std::ptr::eq(a.as_slice(), b.as_slice()),
            (Self::Heights { width: x, heights: a }, Self::Heights { width: y, heights: b }) => {
                x == y && std::ptr::eq(a.as_slice(), b.as_slice())
            }
            (Self::Mesh, Self::Mesh) => true,
            _ => false,
        }
    }
}

/// A converted shape, and its transform within whatever holds it.
#[derive(Clone)]
pub struct PlacedShape {
    shape: Arc<CollisionShape>,
    transform: Affine3A,
}

impl PlacedShape {
    pub fn moved_by(self, outer: Affine3A) -> Self {
        Self { transform: outer * self.transform, ..self }
    }

    pub fn into_part(self, material: Material) -> Part {
        Part { shape: self.shape, transform: self.transform, material }
    }
}

/// A cache of converted shapes by their resource, since converting a mesh builds a tree of its triangles. An entry is
/// stale when the resource no longer equals its [`Original`], and lasts only while a body holds the shape.
#[derive(Default)]
pub struct ShapeCache {
    entries: BTreeMap<InstanceId, (Original, Weak<CollisionShape>)>,
}

impl ShapeCache {
    /// `None` for a shape that rays cannot hit.
    pub fn of_shape(&mut self, shape: Gd<Shape3D>) -> Option<PlacedShape> {
        let (id, mut place) = (shape.instance_id(), Affine3A::IDENTITY);
        let converted = match_class! { shape,
            mesh @ ConcavePolygonShape3D => {
                let faces = mesh.get_faces();
                self.reuse(id, Original::Faces(faces.clone()), || triangles(&faces))
            },
            terrain @ HeightMapShape3D => {
                let (width, heights) = (terrain.get_map_width(), terrain.get_map_data());
                let original = Original::Heights { width, heights: heights.clone() };
                self.reuse(id, original, || CollisionShape::heights(width as usize, heights.as_slice()))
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
        Some(PlacedShape { shape: converted?, transform: place })
    }

    /// `None` until Godot has built the CSG, which is at the end of the frame in which it changed.
    pub fn of_csg(&mut self, csg: &mut Gd<CsgShape3D>) -> Option<PlacedShape> {
        let built = csg.get_meshes();
        let (place, mesh) = (built.get(0)?.try_to().ok()?, built.get(1)?.object_id()?);
        let shape = self.reuse(mesh, Original::Mesh, || triangles(&csg.bake_collision_shape()?.get_faces()))?;
        Some(PlacedShape { shape, transform: to_affine(place) })
    }

    /// Converts a visible mesh, which is assumed not to change while the result is in use.
    pub fn of_mesh(&mut self, mesh: &Gd<Mesh>) -> Option<Arc<CollisionShape>> {
        self.reuse(mesh.instance_id(), Original::Mesh, || triangles(&mesh.get_faces()))
    }

    /// Drops the entries that no body uses.
    pub fn remove_unused(&mut self) {
        self.entries.retain(|_, (_, converted)| converted.strong_count() > 0);
    }

    fn of_convex(&mut self, id: InstanceId, shape: Shape) -> Option<Arc<CollisionShape>> {
        let known = self
            .entries
            .get(&id)
            .and_then(|(_, converted)| converted.upgrade())
            .filter(|converted| converted.is(&shape));
        known.or_else(|| self.keep(id, Original::Convex, CollisionShape::convex(shape)))
    }

    fn reuse(
        &mut self,
        id: InstanceId,
        original: Original,
        make: impl FnOnce() -> Option<CollisionShape>,
    ) -> Option<Arc<CollisionShape>> {
        let known = self
            .entries
            .get(&id)
            .filter(|(before, _)| *before == original)
            .and_then(|(_, converted)| converted.upgrade());
        known.or_else(|| self.keep(id, original, make()))
    }

    fn keep(
        &mut self,
        id: InstanceId,
        original: Original,
        converted: Option<CollisionShape>,
    ) -> Option<Arc<CollisionShape>> {
        let converted = Arc::new(converted?);
        self.entries.insert(id, (original, Arc::downgrade(&converted)));
        Some(converted)
    }
}

/// `None` for a shape that has no inside.
pub fn convex_shape(shape: Gd<Shape3D>) -> Option<Shape> {
    match_class! { shape,
        shape @ BoxShape3D => Some(Shape::Box { size: to_vec3(shape.get_size()) }),
        shape @ SphereShape3D => Some(Shape::Sphere { radius: shape.get_radius() }),
        shape @ CylinderShape3D => Some(Shape::Cylinder { radius: shape.get_radius(), height: shape.get_height() }),
        shape @ CapsuleShape3D => Some(Shape::Capsule { radius: shape.get_radius(), height: shape.get_height() }),
        shape @ ConvexPolygonShape3D => {
            Some(Shape::Convex { points: shape.get_points().as_slice().iter().copied().map(to_vec3).collect() })
        },
        _ => None,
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
