//! Compares a bake with the ground truth.

use std::collections::BTreeSet;

use glam::{Affine3A, Vec3};
use propagation_bake::{Plan, Room};
use propagation_core::geometry::Region;
use serde::Deserialize;

/// A true opening counts as found if the centre of a portal is this close to its centre.
const FOUND_METERS: f32 = 0.5;

/// The ground truth of a level, as stored in its `truth.json`.
#[derive(Clone, Default, Deserialize)]
pub struct Truth {
    /// Its rooms.
    pub spaces: Vec<TrueRoom>,
    /// Its doors, windows and skylights.
    pub openings: Vec<TrueOpening>,
    /// The groups of spaces that are still connected when every door and window is shut. If the list is empty, each
    /// space is separate.
    #[serde(default)]
    pub air_volumes_all_shut: Vec<Vec<String>>,
    /// The spaces that have no roof.
    #[serde(default)]
    pub outdoor_spaces: Vec<String>,
}

/// A true room.
#[derive(Clone, Deserialize)]
pub struct TrueRoom {
    /// Its name.
    pub id: String,
    /// A point in its air.
    pub probe: Vec3,
}

/// A true opening.
#[derive(Clone, Deserialize)]
pub struct TrueOpening {
    /// Its middle.
    pub centre: Vec3,
    /// The names of the spaces on its two sides. A name that is not an indoor space means the outdoors.
    pub between: [String; 2],
}

impl Truth {
    /// Applies a transform, to match a level that has been moved.
    pub fn moved(mut self, transform: Affine3A) -> Self {
        let points = self.spaces.iter_mut().map(|space| &mut space.probe);
        let points = points.chain(self.openings.iter_mut().map(|opening| &mut opening.centre));
        points.for_each(|point| *point = transform.transform_point3(*point));
        self
    }

    fn indoors(&self) -> impl Iterator<Item = &TrueRoom> {
        self.spaces.iter().filter(|space| !self.outdoor_spaces.contains(&space.id))
    }

    fn volume_of<'a>(&'a self, space: &'a TrueRoom) -> &'a str {
        let shared = self.air_volumes_all_shut.iter().find(|volume| volume.contains(&space.id));
        shared.map_or(&space.id, |volume| &volume[0])
    }
}

/// How a bake compares with the truth.
#[derive(Debug)]
pub struct Score {
    /// The baked rooms, as the addon sees them.
    pub regions: Vec<Region>,
    /// The number of baked rooms that wrongly combine separate spaces.
    pub merged: usize,
    /// The indoor spaces that no baked room contains, and the outdoor spaces that one does.
    pub misplaced: Vec<String>,
    /// The indices of the true openings that have no portal of their own nearby, between the right rooms.
    pub missed: Vec<usize>,
    /// The indices of the portals that match no true opening but lie within a group of connected spaces, such as in a
    /// passage or a stairwell. These are not errors.
    pub passages: Vec<usize>,
    /// The indices of the remaining portals that match no true opening.
    pub false_portals: Vec<usize>,
}

impl Score {
    /// Scores a bake.
    pub fn of(plan: &Plan, truth: &Truth) -> Self {
        let regions: Vec<_> = plan.rooms.iter().map(Room::region).collect();
        let in_doorway = |point: Vec3| {
            let sides = plan.openings.iter().map(|opening| (opening, opening.to_local(point)));
            let mut held = sides.filter(|(opening, local)| local.abs().cmple(opening.portal_size() / 2.0).all());
            held.find_map(|(opening, local)| opening.rooms[usize::from(local.z > 0.0)])
        };
        let room_of = |space: &TrueRoom| {
            regions.iter().position(|region| region.contains(space.probe)).or_else(|| in_doorway(space.probe))
        };
        let mut volumes = vec![BTreeSet::new(); regions.len()];
        for space in truth.indoors() {
            room_of(space).map(|room| volumes[room].insert(truth.volume_of(space)));
        }
        let mut unmatched: BTreeSet<_> = (0..plan.openings.len()).collect();
        let is_missed = |&index: &usize| {
            let TrueOpening { centre, between } = &truth.openings[index];
            let [a, b] = between.each_ref().map(|id| truth.indoors().find(|space| space.id == *id).and_then(room_of));
            let is_it = |&portal: &usize| {
                let portal = &plan.openings[portal];
                portal.center.distance(*centre) <= FOUND_METERS && [[a, b], [b, a]].contains(&portal.rooms)
            };
            !unmatched.iter().copied().find(is_it).is_some_and(|portal| unmatched.remove(&portal))
        };
        let missed = (0..truth.openings.len()).filter(is_missed).collect();
        let (passages, false_portals) = unmatched.into_iter().partition(|&portal| match plan.openings[portal].rooms {
            [Some(a), Some(b)] => !volumes[a].is_disjoint(&volumes[b]),
            _ => false,
        });
        let is_misplaced = |space: &&TrueRoom| room_of(space).is_some() == truth.outdoor_spaces.contains(&space.id);
        let misplaced = truth.spaces.iter().filter(is_misplaced).map(|space| space.id.clone()).collect();
        let merged = volumes.iter().filter(|held| held.len() > 1).count();
        Self { regions, merged, misplaced, missed, passages, false_portals }
    }
}
