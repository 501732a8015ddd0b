//! Compares a bake with the truth.

use std::collections::BTreeSet;

use glam::{Affine3A, Vec3};
use propagation_bake::{Plan, Room};
use propagation_core::geometry::Region;
use serde::Deserialize;

/// An opening is found if a portal's middle is this close to its own.
const FOUND_METERS: f32 = 0.5;

/// What a level's `truth.json` holds.
#[derive(Clone, Default, Deserialize)]
pub struct Truth {
    /// Its rooms.
    pub spaces: Vec<Space>,
    /// Its doors, windows and skylights.
    pub openings: Vec<TrueOpening>,
    /// The spaces that share their air when all of those are shut. When it is empty, none do.
    #[serde(default)]
    pub air_volumes_all_shut: Vec<Vec<String>>,
    /// The spaces that have no roof.
    #[serde(default)]
    pub outdoor_spaces: Vec<String>,
}

/// A true room.
#[derive(Clone, Deserialize)]
pub struct Space {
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
    /// The spaces on its two sides. Any other name is the outdoors.
    pub between: [String; 2],
}

impl Truth {
    /// The same for a level that has been moved.
    pub fn moved(mut self, transform: Affine3A) -> Self {
        let points = self.spaces.iter_mut().map(|space| &mut space.probe);
        let points = points.chain(self.openings.iter_mut().map(|opening| &mut opening.centre));
        points.for_each(|point| *point = transform.transform_point3(*point));
        self
    }

    fn indoors(&self) -> impl Iterator<Item = &Space> {
        self.spaces.iter().filter(|space| !self.outdoor_spaces.contains(&space.id))
    }

    fn volume_of<'a>(&'a self, space: &'a Space) -> &'a str {
        let shared = self.air_volumes_all_shut.iter().find(|volume| volume.contains(&space.id));
        shared.map_or(&space.id, |volume| &volume[0])
    }
}

/// How a bake compares with the truth.
#[derive(Debug)]
pub struct Score {
    /// The baked rooms, as the addon sees them.
    pub regions: Vec<Region>,
    /// How many baked rooms hold spaces that share no air.
    pub merged: usize,
    /// The spaces that are indoors and in no baked room, or outdoors and in one.
    pub misplaced: Vec<String>,
    /// The indices of the true openings that have no portal of their own, close by and between the right rooms.
    pub missed: Vec<usize>,
    /// The indices of the portals that are no true opening, and lie within one volume of air: passages and stairwells.
    pub passages: Vec<usize>,
    /// The indices of the other portals that are no true opening.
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
        let room_of = |space: &Space| {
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
        let is_misplaced = |space: &&Space| room_of(space).is_some() == truth.outdoor_spaces.contains(&space.id);
        let misplaced = truth.spaces.iter().filter(is_misplaced).map(|space| space.id.clone()).collect();
        let merged = volumes.iter().filter(|held| held.len() > 1).count();
        Self { regions, merged, misplaced, missed, passages, false_portals }
    }
}
