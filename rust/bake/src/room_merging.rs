//! Merges rooms whose openings have already been fitted.

use petgraph::unionfind::UnionFind;

use crate::grid::{Grid, NO_AIR, OUTDOORS};
use crate::plan::{Opening, Room};
use crate::portal_fitting::{FittedBorder, FittedBorders};
use crate::slab::Slab;

/// A room is a nook of its neighbour if a ragged gap between them is more than this share of its surface.
const NOOK_SHARE: f32 = 0.08;
/// An opening adjoins another whose middle is this close to it.
const ADJOINING_METERS: f32 = 1.0;
/// A room is an arcade, and so outdoors, if ragged gaps of at least this size make up this share of its surface.
const WIDE_SQUARE_METERS: f32 = 50.0;
const ARCADE_SHARE: f32 = 0.05;
/// A usual room's surface area is this many times its volume to the power of 2/3.
const SURFACE_FACTOR: f32 = 6.5;

/// Joins each arcade to the outdoors, and each nook to the room that it is most open to. The space under a staircase is
/// a nook, and so is a cubicle with low walls. A room behind a door is not, whatever its opening is like.
pub(crate) fn find_nooks(borders: &FittedBorders, volumes: &[f32], doors: &[Slab]) -> UnionFind<u32> {
    let surface = |label: u32| SURFACE_FACTOR * volumes[label as usize - 1].powf(2.0 / 3.0);
    let mut widest = vec![None::<(f32, u32)>; volumes.len() + 1];
    for (&pair, border) in borders.iter().filter(|(pair, border)| is_ragged(border) && !pair.contains(&OUTDOORS)) {
        let [small, large] = if surface(pair[0]) <= surface(pair[1]) { pair } else { [pair[1], pair[0]] };
        let area: f32 = border.openings.iter().map(Opening::area).sum();
        if area > NOOK_SHARE * surface(small)
            && widest[small as usize].is_none_or(|(most, _)| area > most)
            && !doors.iter().any(|door| border.openings.iter().any(|opening| opening.is_shut_by(door)))
        {
            widest[small as usize] = Some((area, large));
        }
    }
    let mut merged = UnionFind::new(widest.len());
    for (&[room, _], border) in borders.iter().filter(|(pair, _)| pair[1] == OUTDOORS) {
        let wide: f32 = border.ragged.iter().map(Opening::area).filter(|&area| area > WIDE_SQUARE_METERS).sum();
        if wide > ARCADE_SHARE * surface(room) {
            merged.union(OUTDOORS, room);
            widest[room as usize] = None;
        }
    }
    for (nook, (_, room)) in (0..).zip(widest).filter_map(|(nook, room)| Some((nook, room?))) {
        merged.union(nook, room);
    }
    merged
}

/// Whether a border has a gap that is not a plain hole, or has holes so close together that they are one gap.
fn is_ragged(FittedBorder { openings, ragged }: &FittedBorder) -> bool {
    let adjoins = |a: &Opening| openings.iter().any(|b| a != b && a.distance_to(b.center) < ADJOINING_METERS);
    !ragged.is_empty() || openings.iter().any(adjoins)
}

/// Gives one label to each set of labels. A room that has changed becomes `None`, since it needs new shapes.
pub(crate) fn merge(
    merged: UnionFind<u32>,
    grid: &mut Grid,
    rooms: &mut Vec<Option<Room>>,
    openings: &mut Vec<Opening>,
) {
    // The outdoors comes first, so it keeps the label 0 and takes in the rooms that are merged with it.
    let (roots, mut kept) = (merged.into_labeling(), Vec::new());
    let mut of_root = vec![None; roots.len()];
    let mut labels = Vec::new();
    for (&root, room) in roots.iter().zip([None].into_iter().chain(rooms.drain(..))) {
        let label = *of_root[root as usize].get_or_insert(kept.len());
        if label == kept.len() {
            kept.push(room)
        } else {
            kept[label] = None
        }
        labels.push(label as u32);
    }
    rooms.extend(kept.into_iter().skip(1));
    grid.labels.iter_mut().for_each(|label| *label = labels.get(*label as usize).copied().unwrap_or(NO_AIR));
    for opening in openings.iter_mut() {
        opening.rooms = opening.labels().map(|label| (labels[label as usize] as usize).checked_sub(1));
    }
    openings.retain(|opening| opening.rooms[0] != opening.rooms[1]);
}
