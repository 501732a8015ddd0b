//! Moves the borders between rooms to the planes of their openings. Furniture near a wide window can make the
//! watershed's border bulge far into the room.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use glam::{IVec3, Vec3};
use ordered_float::OrderedFloat;
use rustc_hash::FxHashSet;

use crate::grid::{Grid, OUTDOORS, STEPS};
use crate::plan::Opening;

/// Air that extends further than this from an opening is not a bulge, and keeps its label.
const BULGE_METERS: Vec3 = Vec3::new(1.2, 1.2, 3.0);
/// A room may lose at most this fraction of its volume.
const BULGE_SHARE: f32 = 0.25;
/// A crevice, such as the gap behind a sofa, may extend this far and still be part of a bulge.
const CREVICE_METERS: f32 = 8.0;

/// Returns the labels whose borders moved.
pub(crate) fn snap_to_openings(grid: &mut Grid, openings: &[Opening], volumes: &[f32]) -> BTreeSet<u32> {
    let mut moved = BTreeSet::new();
    let mut budgets: Vec<_> = volumes.iter().map(|volume| BULGE_SHARE * volume).collect();
    // Large openings go first, because a small one may only be the side of a large one's bulge.
    let mut openings: Vec<_> = openings.iter().collect();
    openings.sort_by_key(|opening| Reverse(OrderedFloat(opening.area())));
    for opening in openings {
        let [back, front] = opening.rooms;
        for (side, own, intruder) in [(-1.0, back, front), (1.0, front, back)] {
            let label = |room: Option<usize>| room.map_or(OUTDOORS, |room| room as u32 + 1);
            let cells = bulge(grid, opening, side, label(intruder)).unwrap_or_default();
            let volume = cells.len() as f32 * grid.lattice.cell.powi(3);
            let is_own = |at: IVec3| grid.index_of(at).is_some_and(|index| grid.labels[index] == label(own));
            let bulges = cells.iter().any(|&at| STEPS.iter().any(|&step| is_own(at + step)));
            if !bulges || intruder.is_some_and(|room| budgets[room] < volume) {
                continue;
            }
            intruder.into_iter().for_each(|room| budgets[room] -= volume);
            for at in cells {
                if opening.distance_to(grid.lattice.point(at)) > 2.0 * grid.lattice.cell {
                    moved.extend(opening.labels());
                }
                grid.relabel(at, label(own));
            }
        }
    }
    moved
}

/// Flood-fills the cells with `label` on one side of an opening. Returns `None` if they extend too far to be a bulge.
fn bulge(grid: &Grid, opening: &Opening, side: f32, label: u32) -> Option<Vec<IVec3>> {
    let (cell, mut seen) = (grid.lattice.cell, FxHashSet::default());
    let mut is_new = |&at: &IVec3| {
        opening.to_local(grid.lattice.point(at)).z * side > 0.0
            && grid.index_of(at).is_some_and(|index| grid.labels[index] == label)
            && seen.insert(at)
    };
    let half = (opening.size / 2.0 / cell).as_ivec3();
    let seeds =
        (-half.x..=half.x).flat_map(|x| (-half.y..=half.y).map(move |y| Vec3::new(x as f32, y as f32, side / 2.0)));
    let seeds = seeds.map(|seed| grid.lattice.cell_at(opening.center + opening.rotation * seed * cell));
    let (mut cells, mut next) = (seeds.filter(&mut is_new).collect::<Vec<_>>(), 0);
    while let Some(&at) = cells.get(next) {
        let beyond = opening.to_local(grid.lattice.point(at)).abs() - opening.size / 2.0;
        let is_crevice = grid.index_of(at).is_some_and(|index| grid.cells[index].is_crevice());
        if beyond.cmpgt(if is_crevice { Vec3::splat(CREVICE_METERS) } else { BULGE_METERS }).any() {
            return None;
        }
        cells.extend(STEPS.into_iter().map(|step| at + step).filter(&mut is_new));
        next += 1;
    }
    Some(cells)
}
