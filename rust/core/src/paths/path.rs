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

/// The portals of a route.
pub type Portals = SmallVec<[PortalId; 4]>;

/// Names a route for as long as it passes the same portals.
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

/// One way from a source to a listener.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    /// Its gain holds every loss but that of distance, which each kind of sound takes in its own way.
    pub arrival: Arrival,
    /// That of distance, as in nature.
    pub(super) spreading: Decibels,
    /// The part of that gain which its bends took.
    pub bends: Decibels,
    /// The unit vector along which it leaves the source.
    pub departure: Vec3,
    pub key: PathKey,
    /// It is the straight line between two zones.
    pub is_through_wall: bool,
    /// What colliders have done to `arrival`.
    pub occlusion: Occlusion,
    /// Its portals, as an entry of the search that found it. `None` if it crosses none.
    pub(super) chain: Option<ChainIndex>,
}

impl Path {
    /// One that passes no portal.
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

    /// Relative to the same sound at 1 m in the open.
    pub fn level(&self) -> Decibels {
        self.arrival.gain + self.spreading
    }

    /// The metres that the sound travels. A way round costs level by its occlusion, and not again by its length.
    pub fn distance(&self) -> f32 {
        self.arrival.length + self.occlusion.diffraction.map_or(0.0, |diffraction| diffraction.extra_path)
    }
}
