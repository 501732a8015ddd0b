//! One path from a source to a listener.

use std::hash::Hasher;

use glam::Vec3;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::arrival::Arrival;
use super::occlusion::Occlusion;
use super::portal_search::ChainIndex;
use crate::scene::PortalId;
use crate::slots::Slot;
use crate::units::{Decibels, spreading};

/// The portals of a path.
pub type Portals = SmallVec<[PortalId; 4]>;

/// Identifies a path from one solve to the next, by the portals that it crosses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PathKey(u64);

impl PathKey {
    const NONE: Self = Self(0);

    pub(super) fn of(portals: impl Iterator<Item = Slot>) -> Self {
        // The seed keeps a path that crosses no portal apart from `NONE`.
        let mut hasher = FxHasher::with_seed(1);
        portals.for_each(|portal| hasher.write_usize(portal));
        Self(hasher.finish())
    }
}

/// One path from a source to a listener: a clear line, a line through portals, or a line through a wall.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    /// Its gain includes every loss except that of distance, because playback applies the sound's own distance curve
    /// instead.
    pub arrival: Arrival,
    /// The loss to distance by the inverse law.
    pub(super) spreading: Decibels,
    /// The part of the arrival's gain that is lost at bends.
    pub bends: Decibels,
    /// The unit vector along which it leaves the source.
    pub departure: Vec3,
    pub key: PathKey,
    /// Whether it is the straight line through the wall between two zones.
    pub is_through_wall: bool,
    /// What colliders have done to `arrival`.
    pub occlusion: Occlusion,
    /// Its portals, as an entry of the search that found it. `None` if it crosses none.
    pub(super) chain: Option<ChainIndex>,
}

impl Path {
    /// A path that crosses no portal.
    pub fn straight(arrival: Arrival, departure: Vec3) -> Self {
        let (bends, key, occlusion) = (Decibels::UNITY, PathKey::NONE, Occlusion::CLEAR);
        Self {
            arrival,
            spreading: spreading(arrival.length),
            bends,
            departure,
            key,
            is_through_wall: false,
            occlusion,
            chain: None,
        }
    }

    /// The path's level, relative to the same sound at 1 m in the open.
    pub fn level(&self) -> Decibels {
        self.arrival.gain + self.spreading
    }

    /// Adds muffling. If that is negative, it can at most undo the path's other losses.
    pub fn muffle(&mut self, muffling: Decibels) {
        self.arrival.gain = (self.arrival.gain + muffling).min(Decibels::UNITY - self.spreading);
    }

    /// The metres that the sound travels, including any detour. That affects only its delay, because the occlusion
    /// covers the detour's loss.
    pub fn distance(&self) -> f32 {
        self.arrival.length + self.occlusion.diffraction.map_or(0.0, |diffraction| diffraction.extra_path)
    }
}
