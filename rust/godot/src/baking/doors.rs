//! Gives a portal the door or the glazing that stands in its opening.

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use propagation_bake::Opening;
use propagation_bake::fittings::{Fitting, Swing};
use propagation_core::scene::{DoorPoses, Material, Part};

use super::checksum::{self, Checksum};
use super::edits::Edits;
use super::geometry::{Geometry, Mover, faces_of};
use crate::convert::{alive, to_affine, to_transform};
use crate::nodes::{AudioPortal3D, PortalDoorFollower3D, PortalDoorSource};

/// What fills an opening.
enum Filling {
    Glazing(Material),
    /// A door that already has a door source.
    Source(Gd<Node>),
    /// A door leaf, for a new follower to watch.
    Leaf(Gd<Node3D>, DoorPoses),
}

pub(super) struct DoorFitter<'a> {
    panes: Vec<(Fitting, Material)>,
    movers: Vec<(Fitting, &'a Mover)>,
    root: Gd<Node>,
}

impl<'a> DoorFitter<'a> {
    pub fn of(geometry: &'a Geometry, root: Gd<Node>) -> Self {
        let fitting = |parts: &[Part]| Fitting::new(parts.iter().flat_map(faces_of).collect());
        let panes = geometry.panes.iter().filter_map(|parts| Some((fitting(parts)?, parts.first()?.material)));
        let movers = geometry.movers.iter().filter_map(|mover| Some((fitting(&mover.parts)?, mover)));
        Self { panes: panes.collect(), movers: movers.collect(), root }
    }

    /// Sets a portal's door source. One that the user chose is kept, and so is one from an earlier bake whose door or
    /// pane still exists.
    pub fn fit(&self, portal: &Gd<AudioPortal3D>, opening: &Opening, edits: &mut Edits) {
        let (node, filling) = (portal.clone().upcast::<Node>(), self.filling(opening));
        let source = portal.bind().get_door_source();
        if let Some(source) = source {
            let stays = match source.clone().try_cast::<PortalDoorFollower3D>() {
                _ if !source.has_meta(checksum::DOOR) => true,
                Ok(follower) => follower
                    .bind()
                    .watched()
                    .is_some_and(|door| door.is_inside_tree() && !door.is_queued_for_deletion()),
                Err(_) => matches!(filling, Some(Filling::Glazing(_))),
            };
            if stays {
                return;
            }
            edits.remove(&source);
        }
        let source = filling.map(|filling| match filling {
            Filling::Source(source) => source,
            Filling::Glazing(material) => {
                set_glass(portal, material, edits);
                add_source(&node, PortalDoorSource::new_alloc().upcast(), "Glazing", edits)
            }
            Filling::Leaf(door, DoorPoses { closed, open }) => {
                let mut follower = PortalDoorFollower3D::new_alloc();
                follower.set("door", &door.to_variant());
                follower.set("closed_transform", &to_transform(closed).to_variant());
                follower.set("open_transform", &to_transform(open).to_variant());
                add_source(&node, follower.upcast(), "Follower", edits)
            }
        });
        edits.set(&node, "door_source", source.to_variant());
    }

    fn filling(&self, opening: &Opening) -> Option<Filling> {
        let sourced = self.movers.iter().filter_map(|(leaf, mover)| Some((alive::<Node>(mover.source)?, leaf, *mover)));
        let mut sourced = sourced.filter(|(_, leaf, mover)| {
            leaf.share_filled(opening).is_some() || self.hinged(leaf, mover, opening).is_some()
        });
        let unsourced = || self.movers.iter().filter(|(_, mover)| mover.source.is_none());
        let glazed = || self.panes.iter().filter_map(|(pane, material)| Some((pane.share_filled(opening)?, *material)));
        // A follower from an earlier bake is not reused, since it is removed along with its own portal.
        let source = sourced.find(|(source, ..)| !source.has_meta(checksum::DOOR));
        source
            .map(|(source, ..)| Filling::Source(source))
            .or_else(|| self.followed_before(opening))
            .or_else(|| unsourced().find_map(|(leaf, mover)| self.hinged(leaf, mover, opening)))
            .or_else(|| unsourced().find(|(leaf, _)| leaf.is_shut_leaf(opening)).and_then(|(_, mover)| unhinged(mover)))
            .or_else(|| {
                glazed()
                    .next()
                    .filter(|_| glazed().map(|pane| pane.0).sum::<f32>() > 0.6)
                    .map(|pane| Filling::Glazing(pane.1))
            })
    }

    /// The leaf and poses of an earlier bake's follower for this opening. The user may have corrected those poses.
    fn followed_before(&self, opening: &Opening) -> Option<Filling> {
        self.movers.iter().filter(|(leaf, _)| leaf.share_filled(opening).is_some()).find_map(|(_, mover)| {
            let follower = alive::<PortalDoorFollower3D>(mover.source)?;
            let pose = |property: &str| to_affine(follower.get(property).to());
            Some(Filling::Leaf(
                alive(Some(mover.node))?,
                DoorPoses { closed: pose("closed_transform"), open: pose("open_transform") },
            ))
        })
    }

    /// Tries the leaf as a hinged door. The hinge is the body's origin, or that of a parent that holds no other body.
    fn hinged(&self, leaf: &Fitting, mover: &Mover, opening: &Opening) -> Option<Filling> {
        let swing = |level: usize| leaf.swing([mover.place, mover.parent_place][level].translation.into(), opening);
        let (level, swing) = (0..2).find_map(|level| Some((level, swing(level)?)))?;
        let body = alive::<Node3D>(Some(mover.node))?;
        if level == 0 || body.is_class("RigidBody3D") {
            return Some(Filling::Leaf(body, poses(mover.pose, mover.place, swing)));
        }
        let is_only_a_hinge = |parent: &Gd<Node3D>| {
            let mut others = parent
                .get_children()
                .iter_shared()
                .filter(|child| child.instance_id() != mover.node)
                .collect::<Vec<_>>()
                .into_iter();
            parent.instance_id() != self.root.instance_id() && !others.any(|child| child.is_class("PhysicsBody3D"))
        };
        let hinge = body.get_parent_node_3d().filter(is_only_a_hinge)?;
        let pose = to_affine(hinge.get_transform());
        Some(Filling::Leaf(hinge, poses(pose, mover.parent_place, swing)))
    }
}

/// A node's local transforms at the two ends of a swing about the world's vertical axis.
fn poses(pose: Affine3A, place: Affine3A, swing: Swing) -> DoorPoses {
    let up = place.inverse().transform_vector3(Vec3::Y).normalize_or(Vec3::Y) * place.matrix3.determinant().signum();
    let turned = |angle: f32| Affine3A::from_axis_angle(pose.transform_vector3(up).normalize_or(Vec3::Y), angle) * pose;
    let [closed, open] =
        [swing.to_shut, swing.to_open].map(|angle| Affine3A { translation: pose.translation, ..turned(angle) });
    DoorPoses { closed, open }
}

/// For a shut leaf with no hinge in sight. A rigid body is taken to turn on a joint. Any other is taken to slide, in a
/// direction that only the user knows, so its follower gets two equal poses and warns about them.
fn unhinged(mover: &Mover) -> Option<Filling> {
    let body = alive::<Node3D>(Some(mover.node))?;
    let is_jointed = body.is_class("RigidBody3D");
    Some(Filling::Leaf(
        body,
        if is_jointed {
            poses(mover.pose, mover.place, Swing::FROM_SHUT)
        } else {
            DoorPoses { closed: mover.pose, open: mover.pose }
        },
    ))
}

fn add_source(portal: &Gd<Node>, mut source: Gd<Node>, name: &str, edits: &mut Edits) -> Gd<Node> {
    source.set_name(name);
    source.set_meta(checksum::DOOR, &true.to_variant());
    edits.add(portal, &source);
    source
}

/// Gives a glazed portal the transmission and cutoff of its pane, unless the user has changed them.
fn set_glass(portal: &Gd<AudioPortal3D>, material: Material, edits: &mut Edits) {
    let (node, door) = (portal.clone().upcast::<Node>(), portal.bind().door_at(0.0));
    let (now, glass) = ([door.closed_transmission, door.closed_cutoff.0], [material.transmission, material.cutoff.0]);
    let default = propagation_core::scene::Door::default();
    let is_default = now == [default.closed_transmission, default.closed_cutoff.0];
    if glass != now && Checksum::of(now).is_marked_on(&node, checksum::MATERIAL).unwrap_or(is_default) {
        edits.set(&node, "closed_transmission", crate::resources::exact(glass[0]));
        edits.set(&node, "closed_low_pass_hz", crate::resources::exact(glass[1]));
        Checksum::of(glass).mark(&node, checksum::MATERIAL, edits);
    }
}
