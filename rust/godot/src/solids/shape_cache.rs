//! Turns Godot's shapes into the core's, once for each shape however many bodies use it.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use godot::classes::{
    BoxShape3D, CapsuleShape3D, ConcavePolygonShape3D, ConvexPolygonShape3D, CsgShape3D, CylinderShape3D,
    HeightMapShape3D, Mesh, ProjectSettings, Shape3D, SphereShape3D, WorldBoundaryShape3D,
};
use godot::init::GdextBuild;
use godot::prelude::*;
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::scene::{Material, Part};
use rustc_hash::FxHashMap;

use super::mesh::MeshSurface;
use super::original::Original;
use crate::background::{self, Promise};
use crate::convert::{to_affine, to_vec3};

/// An infinite plane is represented by a slab of this size.
const SLAB_METERS: Vec3 = Vec3::new(4000.0, 100.0, 4000.0);

/// Where shapes with many points are converted.
#[derive(Clone, Copy, Default, PartialEq)]
enum Conversion {
    #[default]
    Here,
    OnWorker,
    /// On the worker, which also builds the tree that rays need. That is far slower.
    ForRays,
}

impl Conversion {
    fn most_points_here(self) -> usize {
        match self {
            Self::Here => usize::MAX,
            Self::OnWorker => 30_000,
            Self::ForRays => 48,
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

struct Entry {
    /// `None` for a shape that is described by a few numbers.
    original: Option<Arc<Original>>,
    converted: Promise<Arc<CollisionShape>>,
    /// Whether the result has been asked for since it was ready.
    is_delivered: bool,
    /// For a CSG node, the mesh that it had.
    csg_mesh: Option<InstanceId>,
}

/// A cache of converted shapes by their resource, since converting a mesh builds a tree of its triangles. An entry is
/// stale when the resource no longer equals its [`Original`].
#[derive(Default)]
pub struct ShapeCache {
    entries: FxHashMap<InstanceId, Entry>,
    /// Entries that have been replaced, and that a body may still use.
    replaced: Vec<Entry>,
    conversion: Conversion,
    /// The shapes that were left out of an answer, because the worker had yet to prepare them.
    pub awaited: Vec<Promise<Arc<CollisionShape>>>,
}

impl ShapeCache {
    /// One that has large shapes prepared for rays on a worker thread. See [`Self::awaited`].
    pub fn for_rays() -> Self {
        Self { conversion: Conversion::ForRays, ..Self::default() }
    }

    /// One that has huge shapes converted on a worker thread. See [`Self::awaited`].
    pub fn with_worker() -> Self {
        Self { conversion: Conversion::OnWorker, ..Self::default() }
    }

    /// `None` for a shape that rays cannot hit.
    pub fn of_shape(&mut self, shape: Gd<Shape3D>) -> Option<PlacedShape> {
        let (id, mut place) = (shape.instance_id(), Affine3A::IDENTITY);
        let converted = match_class! { shape,
            mesh @ ConcavePolygonShape3D => self.of_points(id, Original::Faces(mesh.get_faces().into())),
            hull @ ConvexPolygonShape3D => self.of_points(id, Original::Hull(hull.get_points().into())),
            terrain @ HeightMapShape3D => {
                let (width, heights) = (terrain.get_map_width(), terrain.get_map_data().into());
                self.of_points(id, Original::Heights { width, heights })
            },
            boundary @ WorldBoundaryShape3D => {
                let plane = boundary.get_plane();
                let up = to_vec3(plane.normal).try_normalize()?;
                let center = up * (plane.d * plane_sign() / plane.normal.length() - SLAB_METERS.y / 2.0);
                place = Affine3A::from_rotation_translation(Quat::from_rotation_arc(Vec3::Y, up), center);
                self.of_primitive(id, Shape::Box { size: SLAB_METERS })
            },
            other => self.of_primitive(id, convex_shape(other)?),
        };
        Some(PlacedShape { shape: converted?, transform: place })
    }

    /// `None` until Godot has built the CSG, which is at the end of the frame in which it changed.
    pub fn of_csg(&mut self, csg: &mut Gd<CsgShape3D>) -> Option<PlacedShape> {
        let built = csg.get_meshes();
        let (place, mesh) = (built.get(0)?.try_to().ok()?, built.get(1)?.object_id()?);
        // Only the mesh's id is compared, since CSG makes a new mesh whenever it changes.
        let id = csg.instance_id();
        if self.entries.get(&id).is_none_or(|entry| entry.is_delivered && entry.csg_mesh != Some(mesh)) {
            self.convert(id, Original::Faces(csg.bake_collision_shape()?.get_faces().into())).csg_mesh = Some(mesh);
        }
        Some(PlacedShape { shape: self.deliver(id)?, transform: to_affine(place) })
    }

    /// Converts a visible mesh, which is assumed not to change while the result is in use.
    pub fn of_mesh(&mut self, mesh: &Gd<Mesh>) -> Option<PlacedShape> {
        if !self.entries.contains_key(&mesh.instance_id()) {
            let surfaces = (self.conversion == Conversion::OnWorker).then(|| MeshSurface::all_of(mesh)).flatten();
            self.convert(
                mesh.instance_id(),
                surfaces.map_or_else(|| Original::Faces(mesh.get_faces().into()), Original::Surfaces),
            );
        }
        Some(PlacedShape { shape: self.deliver(mesh.instance_id())?, transform: Affine3A::IDENTITY })
    }

    /// Drops the entries that no body uses or waits for.
    pub fn remove_unused(&mut self) {
        let is_unused = |entry: &Entry| {
            let is_unheld = |shape: &Option<Arc<_>>| shape.as_ref().is_none_or(|it| Arc::strong_count(it) == 1);
            Arc::strong_count(&entry.converted) == 1 && entry.converted.get().is_some_and(is_unheld)
        };
        let mut unused: Vec<_> = self.entries.extract_if(|_, entry| is_unused(entry)).map(|(_, entry)| entry).collect();
        unused.extend(self.replaced.extract_if(.., |entry| is_unused(entry)));
        if self.conversion != Conversion::Here && unused.iter().any(|entry| entry.original.is_some()) {
            background::SHAPES.send(|| drop(unused));
        }
    }

    fn of_primitive(&mut self, id: InstanceId, shape: Shape) -> Option<Arc<CollisionShape>> {
        self.deliver(id).filter(|known| known.is(&shape)).or_else(|| {
            let converted = Arc::new(CollisionShape::convex(shape).map(Arc::new).into());
            self.entries.insert(id, Entry { original: None, converted, is_delivered: false, csg_mesh: None });
            self.deliver(id)
        })
    }

    fn of_points(&mut self, id: InstanceId, original: Original) -> Option<Arc<CollisionShape>> {
        // A shape that is edited all the time is delivered late, rather than never.
        let holds = |entry: &Entry| !entry.is_delivered || entry.original.iter().any(|it| it.is_same_as(&original));
        if !self.entries.get(&id).is_some_and(holds) {
            self.convert(id, original);
        }
        self.deliver(id)
    }

    fn convert(&mut self, id: InstanceId, original: Original) -> &mut Entry {
        let original = Arc::new(original);
        let is_for_rays = self.conversion == Conversion::ForRays;
        let converted = if original.point_count() > self.conversion.most_points_here() {
            let original = original.clone();
            let prepare = move |shape: CollisionShape| if is_for_rays { shape.prepared() } else { shape };
            background::SHAPES.run(move || original.convert().map(prepare).map(Arc::new))
        } else {
            Arc::new(original.convert().map(Arc::new).into())
        };
        self.replaced.extend(self.entries.remove(&id).filter(|_| is_for_rays));
        self.entries.entry(id).or_insert(Entry {
            original: Some(original),
            converted,
            is_delivered: false,
            csg_mesh: None,
        })
    }

    fn deliver(&mut self, id: InstanceId) -> Option<Arc<CollisionShape>> {
        let entry = self.entries.get_mut(&id)?;
        entry.is_delivered = entry.converted.get().is_some();
        self.awaited.extend((!entry.is_delivered).then(|| entry.converted.clone()));
        entry.converted.get()?.clone()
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
