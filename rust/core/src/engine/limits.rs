//! Limits on the number of zones, portals, beds and sounds in one world.

use std::fmt;

use super::Propagator;
use crate::scene::{BedId, PortalId, SoundId, ZoneId};

/// An item that the host is about to add, whose number is limited.
#[derive(Clone, Copy, Debug)]
pub enum Limited {
    /// A zone.
    Zone(ZoneId),
    /// A portal.
    Portal(PortalId),
    /// A bed.
    Bed(BedId),
    /// A point sound that plays.
    Sound(SoundId),
}

/// The error for an item that would exceed its limit.
#[derive(Clone, Copy, Debug)]
pub struct Full {
    what: &'static str,
    most: usize,
}

impl fmt::Display for Full {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "a world can have at most {} {}", self.most, self.what)
    }
}

impl std::error::Error for Full {}

impl Propagator {
    /// Checks whether an item may be added. One that is in the world already is always admitted.
    pub fn admit(&self, item: Limited) -> Result<(), Full> {
        let Self { scene, sounds, .. } = self;
        let (what, most, count) = match item {
            Limited::Zone(id) if scene.zones.slot(id).is_none() => ("zones", 10_000, scene.zones.len()),
            Limited::Portal(id) if scene.portals.slot(id).is_none() => ("portals", 20_000, scene.portals.len()),
            Limited::Bed(id) if scene.beds.slot(id).is_none() => ("ambient sources", 2_000, scene.beds.len()),
            Limited::Sound(id) if !sounds.contains(id) => ("playing sounds", 50_000, sounds.len()),
            _ => return Ok(()),
        };
        if count < most { Ok(()) } else { Err(Full { what, most }) }
    }
}
