//! Reads the nodes under a baker's parent: what stands still, and what may be a door or a pane.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use godot::classes::CsgShape3D;
use godot::prelude::*;
use propagation_bake::LooseObject;
use propagation_core::scene::Part;

use super::omissions::{IGNORED_GROUP, Omissions};
use crate::background;
use crate::convert::{placement, to_affine};
use crate::input::Subject;
use crate::nodes::{DOOR_METHOD, PortalDoorFollower3D, all_in};
use crate::pace::Pace;
use crate::solids::{GeometrySource, Selection, SolidReader, family_of};

const DOOR_GROUP: &str = "audio_door";
const GLAZING_GROUP: &str = "audio_glazing";
/// A script this many levels above a static object may move it, as a pivot's or a door scene's does.
const SCRIPT_LEVELS: usize = 3;
/// A scripted node with more descendants than this is a room or a level, and not a door.
const DOOR_NODES: usize = 24;
/// This many solids are checked between two rests.
const CHECKED_AT_ONCE: usize = 1024;

/// Why a node may be a leaf.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LeafKind {
    /// It is in the group `audio_door`.
    Marked,
    /// It is in the group `audio_glazing`.
    Glazing,
    /// This door source already reports its progress.
    Sourced(InstanceId),
    /// It is an `AnimatableBody3D`.
    Animated,
    /// It is a rigid body or a character, which is more often a prop.
    Free,
    /// It is a static object, which only the bake can judge.
    Static,
}

/// A node that may be a door leaf or a pane, with all that moves with it.
pub(super) struct PossibleLeaf {
    pub node: InstanceId,
    pub kind: LeafKind,
    /// Its shapes. If a follower knows the door's shut pose, they are placed in that pose.
    pub parts: Vec<Part>,
}

/// What a bake reads. All transforms are in the bake's space, which has the world's axes and the baker's origin.
#[derive(Default)]
pub(super) struct Geometry {
    pub solids: Arc<Vec<Part>>,
    /// The physics layers that each solid is on. They count only in a bake of colliders alone, and are 0 in any other.
    pub layers: Vec<u32>,
    pub omissions: Omissions,
    /// The nodes that move or are marked as leaves. They are not among the solids.
    pub left_out: Vec<PossibleLeaf>,
    /// The separate nodes that the solids came from, which the bake may find to be leaves.
    pub loose: Vec<PossibleLeaf>,
    /// The same nodes, as the bake knows them.
    pub loose_objects: Vec<LooseObject>,
}

impl Geometry {
    /// Frees it on a worker, since a large level's solids would take more than a frame can spare.
    pub fn discard(self) {
        background::SHAPES.send(move || drop(self));
    }
}

/// A part's triangles, with its transform applied.
pub(super) fn faces_of(part: &Part) -> impl Iterator<Item = [Vec3; 3]> {
    let is_mirrored = part.transform.matrix3.determinant() < 0.0;
    let faces = part.shape.faces().map(|face| face.map(|corner| part.transform.transform_point3(corner)));
    faces.map(move |[a, b, c]| if is_mirrored { [c, b, a] } else { [a, b, c] })
}

/// Reads a node at a time. `to_bake` is asked each time, since the level may be on the move.
pub(super) async fn read(
    root: &Gd<Node>,
    source: GeometrySource,
    mask: u32,
    to_bake: &dyn Fn() -> Affine3A,
    solids: SolidReader,
    pace: &Pace,
) -> Geometry {
    let followers =
        all_in(&root.get_tree()).into_iter().filter_map(|node| node.try_cast::<PortalDoorFollower3D>().ok());
    let followers = followers.filter_map(|follower| Some((follower.clone().bind().watched()?.instance_id(), follower)));
    let mut reader = LevelReader {
        solids,
        pace,
        root: root.clone(),
        source,
        mask,
        to_bake,
        followers: followers.collect(),
        is_door_sized: BTreeMap::new(),
        geometry: Geometry::default(),
    };
    // The root always counts as static, so that the inside of a moving ship can be baked.
    reader.add_parts(root).await;
    let mut waiting = children(root);
    while let Some(node) = waiting.pop() {
        pace.rest().await;
        if !node.is_instance_valid() || !node.is_inside_tree() || !is_read(&node) {
            continue;
        }
        if let Some(kind) = reader.leaf_kind(&node) {
            reader.leave_out(&node, kind).await;
        } else {
            waiting.extend(children(&node));
            reader.add_solid(&node).await;
        }
    }
    reader.geometry
}

fn is_read(node: &Gd<Node>) -> bool {
    !(node.is_in_group(IGNORED_GROUP) || node.is_queued_for_deletion() || node.is_class("Viewport"))
}

/// The first comes last.
fn children(node: &Gd<Node>) -> Vec<Gd<Node>> {
    let mut children: Vec<_> = node.get_children().iter_shared().collect();
    children.reverse();
    children
}

/// Builds a node's CSG now. Godot would otherwise rebuild changed CSG only at the end of the frame.
fn build_csg(node: &Gd<Node>) {
    if let Ok(mut csg) = node.clone().try_cast::<CsgShape3D>()
        && csg.is_root_shape()
        && csg.has_method("_update_shape")
    {
        csg.call("_update_shape", &[]);
    }
}

struct LevelReader<'a> {
    solids: SolidReader,
    pace: &'a Pace,
    root: Gd<Node>,
    source: GeometrySource,
    mask: u32,
    to_bake: &'a dyn Fn() -> Affine3A,
    /// Each door that a follower watches, with that follower.
    followers: BTreeMap<InstanceId, Gd<PortalDoorFollower3D>>,
    /// For each scripted node that has been asked about, whether it has few enough descendants to be a door.
    is_door_sized: BTreeMap<InstanceId, bool>,
    geometry: Geometry,
}

impl LevelReader<'_> {
    fn follower_of(&self, door: &Gd<Node>) -> Option<&Gd<PortalDoorFollower3D>> {
        self.followers.get(&door.instance_id()).filter(|follower| follower.is_instance_valid())
    }

    /// `None` for a node that is static and has no mark.
    fn leaf_kind(&self, node: &Gd<Node>) -> Option<LeafKind> {
        let is_source = node.get_script().is_some()
            && node.has_method(DOOR_METHOD)
            && node.is_class("Node3D")
            && !node.is_class("AudioPortal3D");
        Some(match self.follower_of(node) {
            _ if node.is_in_group(GLAZING_GROUP) => LeafKind::Glazing,
            Some(follower) => LeafKind::Sourced(follower.instance_id()),
            None if is_source => LeafKind::Sourced(node.instance_id()),
            None if node.is_in_group(DOOR_GROUP) => LeafKind::Marked,
            None if node.is_class("AnimatableBody3D") => LeafKind::Animated,
            None if node.is_class("PhysicsBody3D") && !node.is_class("StaticBody3D") => LeafKind::Free,
            None => return None,
        })
    }

    async fn leave_out(&mut self, node: &Gd<Node>, kind: LeafKind) {
        family_of(node, is_read).iter().for_each(build_csg);
        let follower = self.follower_of(node).filter(|follower| follower.bind().progress().is_some());
        let door = follower.map(|it| to_affine(it.bind().closed_transform)).zip(node.clone().try_cast::<Node3D>().ok());
        let to_shut = || {
            let (shut, door) = door.as_ref().filter(|(_, door)| door.is_instance_valid())?;
            let (place, pose) = (placement(door), to_affine(door.get_transform()));
            Some(place * pose.inverse() * *shut * place.inverse())
        };
        let parts = self.solids.whole_of(node, &is_read, &|| (self.to_bake)() * to_shut().unwrap_or_default()).await;
        if !node.is_instance_valid() {
            return;
        }
        if node.clone().try_cast::<CsgShape3D>().is_ok_and(|csg| !csg.is_root_shape()) {
            Subject::of(node).warn_once("joined leaf", || {
                "It is marked as a door or a pane, but is baked as a wall since it is joined to its parent's CSG. Move \
                it out from under that."
                    .to_owned()
            });
        }
        if matches!(kind, LeafKind::Animated | LeafKind::Free) {
            self.geometry.omissions.note_moving(node, &parts);
        }
        self.geometry.left_out.push(PossibleLeaf { node: node.instance_id(), kind, parts });
    }

    async fn add_solid(&mut self, node: &Gd<Node>) {
        let (first, is_many) =
            (self.geometry.solids.len(), node.is_class("GridMap") || node.is_class("MultiMeshInstance3D"));
        self.add_parts(node).await;
        let parts = if is_many { Vec::new() } else { self.geometry.solids[first..].to_vec() };
        // A hidden leaf would cover nothing, so a hidden collider stays a wall.
        let is_shown = || node.clone().try_cast::<Node3D>().is_ok_and(|node| node.is_visible_in_tree());
        if !parts.is_empty() && node.is_instance_valid() && is_shown() {
            let object = LooseObject { parts: first..first + parts.len(), can_move: self.can_move(node) };
            self.geometry.loose_objects.push(object);
            self.geometry.loose.push(PossibleLeaf { node: node.instance_id(), kind: LeafKind::Static, parts });
        }
    }

    /// Whether a script that belongs to little else is on the node or just above it.
    fn can_move(&mut self, node: &Gd<Node>) -> bool {
        let lineage = std::iter::successors(Some(node.clone()), |node| node.get_parent()).take(SCRIPT_LEVELS + 1);
        lineage.take_while(|node| *node != self.root).filter(|node| node.get_script().is_some()).any(|node| {
            let is_small = || family_of(&node, is_read).len() <= DOOR_NODES;
            *self.is_door_sized.entry(node.instance_id()).or_insert_with(is_small)
        })
    }

    async fn add_parts(&mut self, node: &Gd<Node>) {
        build_csg(node);
        let is_solid =
            |shape: &Gd<Node>| is_read(shape) && !shape.is_in_group(GLAZING_GROUP) && !shape.is_in_group(DOOR_GROUP);
        let selection =
            Selection { source: self.source, mask: self.mask, is_wanted: &is_solid, to_space: self.to_bake };
        let Geometry { solids, layers, omissions, .. } = &mut self.geometry;
        let first = solids.len();
        self.solids.add_parts(node, selection, Arc::make_mut(solids)).await;
        if !node.is_instance_valid() {
            return Arc::make_mut(solids).truncate(first);
        }
        if solids.len() == first {
            return omissions.note_unread(node, self.source);
        }
        let has_collision = self.source == GeometrySource::Colliders;
        layers.resize(
            solids.len(),
            has_collision.then(|| node.get("collision_layer").try_to().ok()).flatten().unwrap_or(0),
        );
        for parts in solids[first..].chunks(CHECKED_AT_ONCE) {
            if !node.is_instance_valid() || omissions.note_if_distant(node, parts) {
                break;
            }
            self.pace.rest().await;
        }
    }
}
