//! How a node's move reaches the core, when the rest of the node need not be read again.

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::geometry::is_usable_point;
use propagation_core::scene::{PortalId, SoundId, ZoneId};

use crate::convert::to_core_id;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RecordKind {
    Sound,
    Zone,
    /// With its box, relative to the node.
    Portal(Affine3A),
    /// It is read again.
    Other,
}

impl RecordKind {
    pub fn is_area(&self) -> bool {
        matches!(self, Self::Zone | Self::Portal(_))
    }

    /// Returns false if the node must be read again after all.
    pub fn place(&self, core: &mut Propagator, node: InstanceId, placement: Affine3A) -> bool {
        let id = to_core_id(node);
        is_usable(placement)
            && match *self {
                Self::Sound => {
                    let forward = -Vec3::from(placement.z_axis).normalize_or(Vec3::Z);
                    core.sounds.place(SoundId(id), placement.translation.into(), forward);
                    true
                }
                Self::Zone => core.scene.place_zone(ZoneId(id), placement),
                Self::Portal(own_box) => core.scene.place_portal(PortalId(id), placement * own_box),
                Self::Other => false,
            }
    }
}

pub(super) fn is_usable(placement: Affine3A) -> bool {
    placement.is_finite() && is_usable_point(placement.translation.into())
}
