//! Gives a portal the door or the glazing that stands in its opening.

use godot::prelude::*;
use ordered_float::OrderedFloat;
use propagation_bake::fittings::Fitting;
use propagation_bake::{Opening, Plan};
use propagation_core::scene::Material;

use super::checksum::{self, Checksum};
use super::edits::Edits;
use super::geometry::{Geometry, LeafKind, PossibleLeaf, faces_of};
use crate::convert::alive;
use crate::nodes::{AudioPortal3D, PortalDoorFollower3D, PortalDoorSource};
use crate::pace::Pace;

/// Glazing that fills this share of an opening, with no other leaf, shuts it for good.
const GLAZED_SHARE: f32 = 0.6;
/// An animated body that fills this share of an opening is its door, however thick it is.
const PLUGGED_SHARE: f32 = 0.8;

pub(super) struct DoorFitter<'a> {
    leaves: Vec<(Fitting, &'a PossibleLeaf)>,
    openings: &'a [Opening],
}

impl<'a> DoorFitter<'a> {
    pub async fn of(geometry: &'a Geometry, plan: &'a Plan, pace: &Pace) -> Self {
        let all = geometry.left_out.iter().chain(plan.leaves.iter().map(|&index| &geometry.loose[index]));
        let fitting =
            |&leaf: &&'a PossibleLeaf| Some((Fitting::new(leaf.parts.iter().flat_map(faces_of).collect())?, leaf));
        let fitted = pace.map(&all.collect::<Vec<_>>(), fitting).await;
        Self { leaves: fitted.into_iter().flatten().collect(), openings: &plan.openings }
    }

    /// Sets a portal's door source or its leaves. A source that the user chose is kept, and so is a working follower
    /// that an earlier release's bake saved.
    pub fn fit(&self, portal: &Gd<AudioPortal3D>, opening: &Opening, edits: &mut Edits) {
        let (node, found) = (portal.clone().upcast::<Node>(), self.leaves_of(opening));
        let is_glazed = found.iter().all(|(_, leaf)| leaf.kind == LeafKind::Glazing)
            && found.iter().map(|(share, _)| share).sum::<f32>() > GLAZED_SHARE
            && portal.bind().living_leaves().is_empty();
        let source = portal.bind().get_door_source();
        if let Some(source) = source {
            let stays = match source.clone().try_cast::<PortalDoorFollower3D>() {
                _ if !source.has_meta(checksum::DOOR) => true,
                Ok(follower) => is_working(&follower.bind()),
                Err(_) => is_glazed,
            };
            if stays {
                return;
            }
            edits.remove(&source);
        }
        // A follower that a bake made is not reused, since it is removed along with its own portal.
        let mut sources = found.iter().filter_map(|(_, leaf)| match leaf.kind {
            LeafKind::Sourced(source) => alive::<Node>(Some(source)).filter(|source| !source.has_meta(checksum::DOOR)),
            _ => None,
        });
        let source = sources.next().or_else(|| is_glazed.then(|| add_glazing(&node, edits)));
        if source.is_none() {
            add_leaves(portal, found.iter().filter_map(|(_, leaf)| alive(Some(leaf.node))), edits);
        }
        if let Some(part) = found.first().and_then(|(_, leaf)| leaf.parts.first()) {
            set_material(portal, part.material, edits);
        }
        edits.set(&node, "door_source", source.to_variant());
    }

    /// An opening's leaves, each with the share of it that it fills. The fullest comes first.
    fn leaves_of(&self, opening: &Opening) -> Vec<(f32, &PossibleLeaf)> {
        let belongs = |(fitting, leaf): &&(Fitting, &PossibleLeaf)| match leaf.kind {
            LeafKind::Marked => fitting.is_at(opening),
            LeafKind::Glazing => fitting.share_filled(opening) > 0.0,
            // A leaf that covers nothing does no harm, but a door source would shut its neighbour's opening too.
            LeafKind::Sourced(_) if !fitting.is_at(opening) || fitting.best_of(self.openings) != Some(opening) => false,
            LeafKind::Sourced(_) | LeafKind::Animated if fitting.share_filled(opening) >= PLUGGED_SHARE => true,
            LeafKind::Free if !fitting.is_thin() => false,
            _ => fitting.is_leaf_of(opening),
        };
        let mut found: Vec<_> =
            self.leaves.iter().filter(belongs).map(|(fitting, leaf)| (fitting.share_filled(opening), *leaf)).collect();
        found.sort_by_key(|&(share, _)| OrderedFloat(-share));
        found
    }
}

fn is_working(follower: &PortalDoorFollower3D) -> bool {
    follower.progress().is_some()
        && follower.watched().is_some_and(|door| door.is_inside_tree() && !door.is_queued_for_deletion())
}

/// Adds to a portal's leaves, and drops those that are gone. A leaf's own descendants are not listed again.
fn add_leaves(portal: &Gd<AudioPortal3D>, found: impl Iterator<Item = Gd<Node3D>>, edits: &mut Edits) {
    let mut leaves = portal.bind().living_leaves();
    leaves.retain(|leaf| leaf.is_inside_tree() && !leaf.is_queued_for_deletion());
    for leaf in found {
        if !leaves.iter().any(|listed| *listed == leaf || listed.is_ancestor_of(&leaf)) {
            leaves.push(leaf);
        }
    }
    edits.set(&portal.clone().upcast(), "leaves", leaves.into_iter().map(Some).collect::<Array<_>>());
}

fn add_glazing(portal: &Gd<Node>, edits: &mut Edits) -> Gd<Node> {
    let mut source = PortalDoorSource::new_alloc().upcast::<Node>();
    source.set_name("Glazing");
    source.set_meta(checksum::DOOR, &true.to_variant());
    edits.add(portal, &source);
    source
}

/// Gives a shut portal the transmission and cutoff of its leaf, unless the user has changed them.
fn set_material(portal: &Gd<AudioPortal3D>, material: Material, edits: &mut Edits) {
    let (node, door) = (portal.clone().upcast::<Node>(), portal.bind().door_at(0.0));
    let (now, leaf) = ([door.closed_transmission, door.closed_cutoff.0], [material.transmission, material.cutoff.0]);
    let default = propagation_core::scene::Door::default();
    let is_default = now == [default.closed_transmission, default.closed_cutoff.0];
    if leaf != now && Checksum::of(now).is_marked_on(&node, checksum::MATERIAL).unwrap_or(is_default) {
        edits.set(&node, "closed_transmission", crate::resources::exact(leaf[0]));
        edits.set(&node, "closed_low_pass_hz", crate::resources::exact(leaf[1]));
        Checksum::of(leaf).mark(&node, checksum::MATERIAL, edits);
    }
}
