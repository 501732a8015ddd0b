//! A portal's door leaves: how much of its opening they leave free, and whether they have moved.

use std::sync::Arc;

use glam::Affine3A;
use godot::classes::{CollisionObject3D, CollisionPolygon3D, CollisionShape3D, VisualInstance3D};
use godot::prelude::*;
use propagation_core::scene::{Part, gap_left_by};

use crate::convert::placement;
use crate::pace::at_once;
use crate::solids::{SolidReader, family_of};

/// A leaf that has moved by less than this, relative to its portal, is not measured again.
const STILL_METERS: f32 = 0.002;

/// Measures the gap that some leaves leave in a portal, and keeps the answer while they stand still.
#[derive(Default)]
pub(super) struct LeafGap {
    reader: SolidReader,
    /// The shapes that were measured, in the space of the portal's node.
    parts: Vec<Part>,
    portal_box: Affine3A,
    gap: Option<f32>,
}

impl LeafGap {
    /// `place` is the portal's global transform, and `portal_box` its box relative to that.
    pub fn measure(&mut self, leaves: &[Gd<Node3D>], place: Affine3A, portal_box: Affine3A) -> f32 {
        let shown = leaves.iter().filter(|leaf| leaf.is_inside_tree() && leaf.is_visible_in_tree());
        let read =
            |leaf: &Gd<Node3D>| at_once(self.reader.whole_of(&leaf.clone().upcast(), &|_| true, &|| place.inverse()));
        let parts: Vec<_> = shown.flat_map(read).collect();
        let is_still = |(now, before): (&Part, &Part)| {
            Arc::ptr_eq(&now.shape, &before.shape) && now.transform.abs_diff_eq(before.transform, STILL_METERS)
        };
        let is_unchanged = portal_box == self.portal_box
            && parts.len() == self.parts.len()
            && parts.iter().zip(&self.parts).all(is_still);
        self.gap.filter(|_| is_unchanged).unwrap_or_else(|| {
            let gap = gap_left_by(&parts, portal_box);
            (self.parts, self.portal_box, self.gap) = (parts, portal_box, Some(gap));
            self.reader.shape_cache.remove_unused();
            gap
        })
    }
}

/// Notices that a portal's leaves have changed, for far less than it costs to read their shapes. Godot sends no signal
/// when a node moves.
pub struct LeafWatch {
    portal: Gd<Node3D>,
    /// The leaves, and those of their descendants that have a shape, each with its state when the watch was made.
    pieces: Vec<(Gd<Node3D>, Option<PieceState>)>,
}

struct PieceState {
    /// Whether it is shown, and a number that changes when its collider is switched.
    switches: (bool, u32),
    /// Relative to the portal, since a door that only sails with its ship has not moved.
    transform: Affine3A,
}

impl LeafWatch {
    /// `None` if there are no leaves.
    pub fn of(portal: &Gd<Node3D>, leaves: &[Gd<Node3D>]) -> Option<Self> {
        let families = leaves.iter().flat_map(|leaf| family_of(&leaf.clone().upcast(), |_| true));
        let has_shape = |node: &Gd<Node3D>| {
            ["PhysicsBody3D", "CollisionShape3D", "CollisionPolygon3D", "GeometryInstance3D"]
                .iter()
                .any(|class| node.is_class(*class))
        };
        let nodes = families.filter_map(|node| node.try_cast::<Node3D>().ok());
        let with_state = |piece: Gd<Node3D>| (piece.clone(), PieceState::of(&piece, placement(portal).inverse()));
        let watched = nodes.filter(|node| has_shape(node) || leaves.contains(node));
        let pieces: Vec<_> = watched.map(with_state).collect();
        (!pieces.is_empty()).then(|| Self { portal: portal.clone(), pieces })
    }

    /// Whether a leaf has moved, been hidden, shown or freed, or had a collider switched since the watch was made.
    pub fn has_changed(&self) -> bool {
        let Some(to_portal) = self.portal.is_instance_valid().then(|| placement(&self.portal).inverse()) else {
            return false;
        };
        self.pieces.iter().any(|(piece, before)| match (PieceState::of(piece, to_portal), before) {
            (Some(now), Some(before)) => {
                now.switches != before.switches || !now.transform.abs_diff_eq(before.transform, STILL_METERS / 2.0)
            }
            (now, before) => now.is_some() != before.is_some(),
        })
    }
}

impl PieceState {
    /// `None` if the piece has left the tree, or has no usable transform.
    fn of(piece: &Gd<Node3D>, to_portal: Affine3A) -> Option<Self> {
        let transform = (piece.is_instance_valid() && piece.is_inside_tree()).then(|| to_portal * placement(piece))?;
        let collider = match_class! { piece.clone(),
            shape @ CollisionShape3D => u32::from(shape.is_disabled()),
            body @ CollisionObject3D => body.get_collision_layer(),
            // The bounds change when CSG is built or resized.
            mesh @ VisualInstance3D => mesh.get_aabb().size.length_squared().to_bits(),
            polygon @ CollisionPolygon3D => u32::from(polygon.is_disabled()),
            _ => 0,
        };
        transform.is_finite().then(|| Self { switches: (piece.is_visible_in_tree(), collider), transform })
    }
}
