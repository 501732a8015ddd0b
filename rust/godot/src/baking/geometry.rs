//! Reads the nodes under a baker's parent: what stands still, what is glazing, and what may be a door.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use godot::classes::{AnimatableBody3D, CsgShape3D, GridMap, Mesh, MeshInstance3D, PhysicsBody3D, RigidBody3D};
use godot::prelude::*;
use propagation_core::scene::Part;

use crate::convert::{placement, to_affine};
use crate::input::Subject;
use crate::nodes::{AudioPortal3D, DOOR_METHOD, PortalDoorFollower3D, all_in};
use crate::resources::PropagationMaterial;
use crate::sync::{ShapeCache, parts_of_body, parts_of_grid};

pub(super) const GLAZING_GROUP: &str = "audio_glazing";
pub(super) const IGNORED_GROUP: &str = "audio_bake_ignore";

/// Which of a level's geometry is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum GeometrySource {
    Colliders,
    Meshes,
    Both,
}

/// A node that may be a door leaf, with all that moves with it.
pub(super) struct Mover {
    pub node: InstanceId,
    /// The door source that already reports its progress, if any.
    pub source: Option<InstanceId>,
    /// Its shapes. If a follower knows the door's shut pose, they are placed in that pose.
    pub parts: Vec<Part>,
    /// Its transform and its parent's, in the bake's space.
    pub place: Affine3A,
    pub parent_place: Affine3A,
    /// Its transform within its parent.
    pub pose: Affine3A,
}

/// What a bake reads. All transforms are in the bake's space, which has the world's axes and the baker's origin.
#[derive(Default)]
pub(super) struct Geometry {
    pub solids: Vec<Part>,
    pub panes: Vec<Vec<Part>>,
    pub movers: Vec<Mover>,
}

/// A part's triangles, with its transform applied.
pub(super) fn faces_of(part: &Part) -> impl Iterator<Item = [Vec3; 3]> {
    let is_mirrored = part.transform.matrix3.determinant() < 0.0;
    let faces = part.shape.faces().map(|face| face.map(|corner| part.transform.transform_point3(corner)));
    faces.map(move |[a, b, c]| if is_mirrored { [c, b, a] } else { [a, b, c] })
}

struct Reader {
    shape_cache: ShapeCache,
    mask: u32,
    to_bake: Affine3A,
    /// Each door that a follower watches, with that follower.
    doors: BTreeMap<InstanceId, Gd<Node>>,
    geometry: Geometry,
}

pub(super) fn read(root: &Gd<Node>, kind: GeometrySource, mask: u32, to_bake: Affine3A) -> Geometry {
    let mut reader = Reader {
        shape_cache: ShapeCache::default(),
        mask,
        to_bake,
        doors: BTreeMap::new(),
        geometry: Geometry::default(),
    };
    for node in all_in(&root.get_tree()) {
        if let Ok(follower) = node.try_cast::<PortalDoorFollower3D>() {
            let door = follower.bind().watched();
            reader.doors.extend(door.map(|door| (door.instance_id(), follower.upcast())));
        }
    }
    // The root always counts as static, so that the inside of a moving ship can be baked.
    let mut solids = reader.parts_of(root, kind);
    let mut waiting: Vec<_> = children(root).collect();
    while let Some(node) = waiting.pop() {
        if node.is_in_group(GLAZING_GROUP) {
            let pane = reader.pane(&node);
            reader.geometry.panes.push(pane);
        } else if let Some(source) = reader.source_for(&node) {
            reader.add_mover(&node, Some(source));
        } else if node.clone().try_cast::<AnimatableBody3D>().is_ok() || node.clone().try_cast::<RigidBody3D>().is_ok()
        {
            reader.add_mover(&node, None);
        } else if !node.is_class("PhysicsBody3D") || node.is_class("StaticBody3D") {
            solids.extend(reader.parts_of(&node, kind));
            waiting.extend(children(&node));
        }
    }
    Geometry { solids, ..reader.geometry }
}

fn is_ignored(node: &Gd<Node>) -> bool {
    node.is_in_group(IGNORED_GROUP) || node.is_queued_for_deletion() || node.is_class("Viewport")
}

fn children(node: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> + use<> {
    node.get_children().iter_shared().filter(|child| !is_ignored(child)).collect::<Vec<_>>().into_iter().rev()
}

impl Reader {
    fn source_for(&self, node: &Gd<Node>) -> Option<Gd<Node>> {
        let is_scripted = node.get_script().is_some() && node.has_method(DOOR_METHOD);
        let is_door = is_scripted && node.is_class("Node3D") && node.clone().try_cast::<AudioPortal3D>().is_err();
        self.doors.get(&node.instance_id()).cloned().or_else(|| is_door.then(|| node.clone()))
    }

    fn add_mover(&mut self, node: &Gd<Node>, source: Option<Gd<Node>>) {
        let Ok(body) = node.clone().try_cast::<Node3D>() else { return };
        let (mut parts, pose) = (self.everything_in(node), to_affine(body.get_transform()));
        let place = self.to_bake * placement(&body);
        let parent_place = place * pose.inverse();
        let follower = source.clone().and_then(|source| source.try_cast::<PortalDoorFollower3D>().ok());
        if let Some(follower) = follower.filter(|follower| follower.bind().progress().is_some()) {
            let to_shut = parent_place * to_affine(follower.bind().closed_transform) * place.inverse();
            parts.iter_mut().for_each(|part| part.transform = to_shut * part.transform);
        }
        let source = source.map(|source| source.instance_id());
        self.geometry.movers.push(Mover { node: node.instance_id(), source, parts, place, parent_place, pose });
    }

    fn pane(&mut self, node: &Gd<Node>) -> Vec<Part> {
        let body = node.get_parent().and_then(|parent| parent.try_cast::<PhysicsBody3D>().ok());
        let mut parts = self.everything_in(node);
        if let Some(body) = body {
            let material = PropagationMaterial::of(body.clone().upcast());
            let shapes = parts_of_body(&body, material, &mut self.shape_cache, |shape| shape == node);
            parts.extend(self.placed(shapes, &body.upcast()));
        }
        if parts.is_empty() && node.clone().try_cast::<CsgShape3D>().is_ok_and(|csg| !csg.is_root_shape()) {
            Subject::of(node).warn_once(GLAZING_GROUP, || {
                format!("It is in the group {GLAZING_GROUP}, but is baked as a wall since it is joined to its parent's CSG. Move it out from under that.")
            });
        }
        parts
    }

    /// The colliders of a node and its descendants on any layer, or their meshes if they have none.
    fn everything_in(&mut self, node: &Gd<Node>) -> Vec<Part> {
        let (mut nodes, mut next) = (vec![node.clone()], 0);
        while let Some(node) = nodes.get(next) {
            nodes.extend(children(node));
            next += 1;
        }
        let mask = std::mem::replace(&mut self.mask, u32::MAX);
        let mut read = |kind| nodes.iter().flat_map(|node| self.parts_of(node, kind)).collect::<Vec<_>>();
        let parts = Some(read(GeometrySource::Colliders))
            .filter(|parts| !parts.is_empty())
            .unwrap_or_else(|| read(GeometrySource::Meshes));
        self.mask = mask;
        parts
    }

    fn parts_of(&mut self, node: &Gd<Node>, kind: GeometrySource) -> Vec<Part> {
        let Ok(node) = node.clone().try_cast::<Node3D>() else { return Vec::new() };
        let (mask, shape_cache) = (self.mask, &mut self.shape_cache);
        let collides = |layer: u32| kind != GeometrySource::Meshes && layer & mask != 0;
        let shows = kind != GeometrySource::Colliders && node.is_visible_in_tree();
        let material = || PropagationMaterial::of(node.clone().upcast());
        let of_mesh = |shape_cache: &mut ShapeCache, mesh: Gd<Mesh>, transform: Affine3A| {
            shape_cache.of_mesh(&mesh).map(|shape| Part { shape, transform, material: material() })
        };
        let parts = match_class! { node.clone(),
            body @ PhysicsBody3D => {
                let is_solid = |shape: &Gd<Node>| !is_ignored(shape) && !shape.is_in_group(GLAZING_GROUP);
                collides(body.get_collision_layer()).then(|| parts_of_body(&body, material(), shape_cache, is_solid))
            },
            mut csg @ CsgShape3D => {
                let counts = csg.is_root_shape() && (shows || (csg.is_using_collision() && collides(csg.get_collision_layer())));
                // Godot would otherwise rebuild changed CSG only at the end of the frame.
                if counts && csg.has_method("_update_shape") {
                    csg.call("_update_shape", &[]);
                }
                let placed = counts.then(|| shape_cache.of_csg(&mut csg)).flatten();
                placed.map(|placed| vec![placed.into_part(material())])
            },
            grid @ GridMap => {
                let mut parts = if collides(grid.get_collision_layer()) { parts_of_grid(&grid, material(), shape_cache) } else { Vec::new() };
                let listed: Vec<_> = if shows { grid.get_meshes().iter_shared().collect() } else { Vec::new() };
                let pairs = listed.chunks_exact(2).filter_map(|pair| Some((pair[1].try_to().ok()?, pair[0].try_to().ok()?)));
                parts.extend(pairs.filter_map(|(mesh, place)| of_mesh(shape_cache, mesh, to_affine(place))));
                Some(parts)
            },
            instance @ MeshInstance3D => {
                let mesh = instance.get_mesh().filter(|_| shows && instance.get_skin().is_none());
                mesh.map(|mesh| Vec::from_iter(of_mesh(shape_cache, mesh, Affine3A::IDENTITY)))
            },
            _ => None,
        };
        self.placed(parts.unwrap_or_default(), &node)
    }

    fn placed(&self, mut parts: Vec<Part>, node: &Gd<Node3D>) -> Vec<Part> {
        let place = if parts.is_empty() { Affine3A::IDENTITY } else { self.to_bake * placement(node) };
        parts.iter_mut().for_each(|part| part.transform = place * part.transform);
        parts
    }
}
