//! Reads any node's colliders or meshes, in the world's space.

use glam::Affine3A;
use godot::classes::{CsgShape3D, GridMap, Mesh, MeshInstance3D, MultiMeshInstance3D, PhysicsBody3D};
use godot::prelude::*;
use propagation_core::scene::Part;

use super::instances::instances_of;
use super::parts::{parts_of_body, parts_of_grid};
use super::shape_cache::ShapeCache;
use crate::convert::{placement, to_affine};
use crate::resources::PropagationMaterial;

/// Which of a node's geometry is read.
#[derive(Clone, Copy, PartialEq)]
pub enum GeometrySource {
    Colliders,
    Meshes,
    Both,
}

/// A node and its descendants, leaving out each branch that `is_wanted` rejects.
pub fn family_of(node: &Gd<Node>, is_wanted: impl Fn(&Gd<Node>) -> bool) -> Vec<Gd<Node>> {
    let (mut nodes, mut next) = (vec![node.clone()], 0);
    while let Some(children) = nodes.get(next).map(|node| node.get_children()) {
        nodes.extend(children.iter_shared().filter(&is_wanted));
        next += 1;
    }
    nodes
}

#[derive(Default)]
pub struct SolidReader {
    pub shape_cache: ShapeCache,
}

impl SolidReader {
    /// The colliders of a node and its descendants on any layer, or their meshes if they have none. The node may be
    /// one shape of a body.
    pub fn whole_of(&mut self, node: &Gd<Node>, is_wanted: impl Fn(&Gd<Node>) -> bool) -> Vec<Part> {
        let family = family_of(node, &is_wanted);
        let body = node.get_parent().and_then(|parent| parent.try_cast::<PhysicsBody3D>().ok());
        let mut parts = body.map_or_else(Vec::new, |body| {
            let material = PropagationMaterial::of(body.clone().upcast());
            placed(parts_of_body(&body, material, &mut self.shape_cache, |shape| shape == node), &body.upcast())
        });
        for source in [GeometrySource::Colliders, GeometrySource::Meshes] {
            parts.extend(family.iter().flat_map(|node| self.own_parts(node, source, u32::MAX, &is_wanted)));
            if !parts.is_empty() {
                break;
            }
        }
        parts
    }

    /// One node's meshes, or its colliders on the layers in `mask`. Shapes that `is_wanted` rejects are left out.
    pub fn own_parts(
        &mut self,
        node: &Gd<Node>,
        source: GeometrySource,
        mask: u32,
        is_wanted: impl Fn(&Gd<Node>) -> bool,
    ) -> Vec<Part> {
        let Ok(node) = node.clone().try_cast::<Node3D>() else { return Vec::new() };
        let shape_cache = &mut self.shape_cache;
        let collides = |layer: u32| source != GeometrySource::Meshes && layer & mask != 0;
        let shows = source != GeometrySource::Colliders && node.is_visible_in_tree();
        let material = || PropagationMaterial::of(node.clone().upcast());
        let of_mesh = |shape_cache: &mut ShapeCache, mesh: Gd<Mesh>, transform: Affine3A| {
            shape_cache.of_mesh(&mesh).map(|shape| Part { shape, transform, material: material() })
        };
        let parts = match_class! { node.clone(),
            body @ PhysicsBody3D => {
                collides(body.get_collision_layer()).then(|| parts_of_body(&body, material(), shape_cache, is_wanted))
            },
            mut csg @ CsgShape3D => {
                let is_solid = csg.is_using_collision() && collides(csg.get_collision_layer());
                let placed = (csg.is_root_shape() && (shows || is_solid)).then(|| shape_cache.of_csg(&mut csg));
                placed.flatten().map(|placed| vec![placed.into_part(material())])
            },
            grid @ GridMap => {
                let colliders = collides(grid.get_collision_layer()).then(|| parts_of_grid(&grid, material(), shape_cache));
                let listed: Vec<_> = if shows { grid.get_meshes().iter_shared().collect() } else { Vec::new() };
                let pairs = listed.chunks_exact(2).filter_map(|pair| Some((pair[1].try_to().ok()?, pair[0].try_to().ok()?)));
                let meshes = pairs.filter_map(|(mesh, place)| of_mesh(shape_cache, mesh, to_affine(place)));
                Some(colliders.into_iter().flatten().chain(meshes).collect())
            },
            instance @ MeshInstance3D => {
                let mesh = instance.get_mesh().filter(|_| shows && instance.get_skin().is_none());
                mesh.map(|mesh| Vec::from_iter(of_mesh(shape_cache, mesh, Affine3A::IDENTITY)))
            },
            many @ MultiMeshInstance3D => {
                let places = shows.then(|| instances_of(&many)).flatten().filter(|places| !places.is_empty());
                places.and_then(|places| {
                    let part = of_mesh(shape_cache, many.get_multimesh()?.get_mesh()?, Affine3A::IDENTITY)?;
                    Some(places.into_iter().map(|transform| Part { transform, ..part.clone() }).collect())
                })
            },
            _ => None,
        };
        placed(parts.unwrap_or_default(), &node)
    }
}

fn placed(mut parts: Vec<Part>, node: &Gd<Node3D>) -> Vec<Part> {
    let place = if parts.is_empty() { Affine3A::IDENTITY } else { placement(node) };
    parts.iter_mut().for_each(|part| part.transform = place * part.transform);
    parts
}
