//! Reads any node's colliders or meshes, a portion at a time.

use glam::Affine3A;
use godot::classes::{CsgShape3D, GridMap, MeshInstance3D, MultiMeshInstance3D, PhysicsBody3D};
use godot::prelude::*;
use propagation_core::scene::Part;

use super::grid::{GridCells, GridItems};
use super::instances::instances_of;
use super::parts::parts_of_owners;
use super::shape_cache::ShapeCache;
use crate::convert::placement;
use crate::pace::{Pace, pause};
use crate::resources::PropagationMaterial;

/// The most shape nodes, cells or instances that are read between two rests.
const PORTION: usize = 64;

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

/// What to read of a node, and the space to read it into.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub source: GeometrySource,
    /// The physics layers whose colliders count.
    pub mask: u32,
    /// Tells which descendants and shape nodes count.
    pub is_wanted: &'a dyn Fn(&Gd<Node>) -> bool,
    /// From the world's space. It is asked for each node, since a level may move while the reader rests.
    pub to_space: &'a dyn Fn() -> Affine3A,
}

/// The default one never rests. The game may free any node while another does.
#[derive(Default)]
pub struct SolidReader {
    pub shape_cache: ShapeCache,
    pace: Pace,
}

impl SolidReader {
    /// One that rests when a frame's time is up, and while a worker converts a huge shape.
    pub fn paced(pace: Pace) -> Self {
        Self { shape_cache: ShapeCache::with_worker(), pace }
    }

    /// The colliders of a node and its descendants on any layer, or their meshes if they have none. The node may be
    /// one shape of a body.
    pub async fn whole_of(
        &mut self,
        node: &Gd<Node>,
        is_wanted: &dyn Fn(&Gd<Node>) -> bool,
        to_space: &dyn Fn() -> Affine3A,
    ) -> Vec<Part> {
        let (family, mut parts) = (family_of(node, is_wanted), Vec::new());
        let all = Selection { source: GeometrySource::Colliders, mask: u32::MAX, is_wanted, to_space };
        if let Some(body) = node.get_parent().and_then(|parent| parent.try_cast::<PhysicsBody3D>().ok()) {
            let own = Selection { is_wanted: &|shape| shape.instance_id() == node.instance_id_unchecked(), ..all };
            self.add_body(&body, own, &mut parts).await;
        }
        for source in [GeometrySource::Colliders, GeometrySource::Meshes] {
            for node in &family {
                self.add_parts(node, Selection { source, ..all }, &mut parts).await;
            }
            if !parts.is_empty() {
                break;
            }
        }
        parts
    }

    /// Adds one node's own meshes or colliders to a list.
    pub async fn add_parts(&mut self, node: &Gd<Node>, selection: Selection<'_>, parts: &mut Vec<Part>) {
        let Some(node) = node.is_instance_valid().then(|| node.clone().try_cast::<Node3D>().ok()).flatten() else {
            return;
        };
        let collides = |layer: u32| selection.source != GeometrySource::Meshes && layer & selection.mask != 0;
        let shows = selection.source != GeometrySource::Colliders && node.is_visible_in_tree();
        let material = || PropagationMaterial::of(node.clone().upcast());
        match_class! { node.clone(),
            body @ PhysicsBody3D => if collides(body.get_collision_layer()) {
                self.add_body(&body, selection, parts).await;
            },
            mut csg @ CsgShape3D => {
                if csg.is_root_shape() && (shows || (csg.is_using_collision() && collides(csg.get_collision_layer()))) {
                    let read = |cache: &mut ShapeCache| Vec::from_iter(cache.of_csg(&mut csg).map(|it| it.into_part(material())));
                    self.add_portion(&node, selection.place_of(&node), read, parts).await;
                }
            },
            grid @ GridMap => {
                let kinds = [collides(grid.get_collision_layer()).then(GridItems::colliders), shows.then(GridItems::meshes)];
                self.add_grid(&grid, kinds.into_iter().flatten().collect(), selection, parts).await;
            },
            instance @ MeshInstance3D => {
                if let Some(mesh) = instance.get_mesh().filter(|_| shows && instance.get_skin().is_none()) {
                    let read = |cache: &mut ShapeCache| Vec::from_iter(cache.of_mesh(&mesh).map(|it| it.into_part(material())));
                    self.add_portion(&node, selection.place_of(&node), read, parts).await;
                }
            },
            many @ MultiMeshInstance3D => if shows {
                self.add_instances(&many, selection, parts).await;
            },
            _ => {},
        }
    }

    async fn add_body(&mut self, body: &Gd<PhysicsBody3D>, selection: Selection<'_>, parts: &mut Vec<Part>) {
        let node = body.clone().upcast::<Node3D>();
        let (place, material) = (selection.place_of(&node), PropagationMaterial::of(node.clone().upcast()));
        for owners in body.get_shape_owners().as_slice().chunks(PORTION) {
            let read = |cache: &mut ShapeCache| {
                // The body may have lost some while the reader rested. Godot keeps them in order.
                let (now, mut owners) = (body.get_shape_owners(), owners.to_vec());
                owners.retain(|owner| now.as_slice().binary_search(owner).is_ok());
                parts_of_owners(body, &owners, material, cache, selection.is_wanted)
            };
            self.add_portion(&node, place, read, parts).await;
        }
    }

    async fn add_grid(
        &mut self,
        grid: &Gd<GridMap>,
        kinds: Vec<GridItems>,
        selection: Selection<'_>,
        parts: &mut Vec<Part>,
    ) {
        let Some(cells) = (!kinds.is_empty()).then(|| GridCells::of(grid)) else { return };
        let node = grid.clone().upcast::<Node3D>();
        let (place, material) = (selection.place_of(&node), PropagationMaterial::of(node.clone().upcast()));
        for mut items in kinds {
            for first in (0..cells.count()).step_by(PORTION) {
                let read = |cache: &mut ShapeCache| {
                    items.parts_of(grid, cells.places(first..first + PORTION), material, cache)
                };
                self.add_portion(&node, place, read, parts).await;
            }
        }
    }

    async fn add_instances(&mut self, many: &Gd<MultiMeshInstance3D>, selection: Selection<'_>, parts: &mut Vec<Part>) {
        let Some(mesh) = many.get_multimesh().and_then(|many| many.get_mesh()) else { return };
        let node = many.clone().upcast::<Node3D>();
        let (place, material) = (selection.place_of(&node), PropagationMaterial::of(node.clone().upcast()));
        for portion in instances_of(many).unwrap_or_default().chunks(PORTION) {
            let read = |cache: &mut ShapeCache| {
                let shapes = portion.iter().filter_map(|&within| Some(cache.of_mesh(&mesh)?.moved_by(within)));
                shapes.map(|shape| shape.into_part(material)).collect()
            };
            self.add_portion(&node, place, read, parts).await;
        }
    }

    /// Adds the parts that `read` gives in a node's space, unless that is freed first.
    async fn add_portion(
        &mut self,
        node: &Gd<Node3D>,
        place: Affine3A,
        mut read: impl FnMut(&mut ShapeCache) -> Vec<Part>,
        parts: &mut Vec<Part>,
    ) {
        while node.is_instance_valid() {
            let (portion, awaited) = (read(&mut self.shape_cache), std::mem::take(&mut self.shape_cache.awaited));
            if awaited.is_empty() {
                parts.extend(portion.into_iter().map(|part| Part { transform: place * part.transform, ..part }));
                return self.pace.rest().await;
            }
            while awaited.iter().any(|shape| shape.get().is_none()) {
                pause().await;
            }
        }
    }
}

impl Selection<'_> {
    fn place_of(&self, node: &Node3D) -> Affine3A {
        (self.to_space)() * placement(node)
    }
}
