//! Finds the cells where two rooms touch, and groups them into connected patches.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::grid::{BRICK_CELLS, Cell, Grid, NO_AIR, STEPS, in_halo, stride};

/// A cell of one room that touches another room.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    coordinates: IVec3,
    pub point: Vec3,
    /// The sum of the offsets to those of its neighbours that are in the other room.
    pub direction: Vec3,
    pub cell: Cell,
}

/// The contacts between each pair of rooms. The key has the higher label first, and the contacts are that room's cells.
pub(super) type Contacts = BTreeMap<[u32; 2], Vec<Contact>>;

pub(super) fn find_contacts(grid: &Grid, brick: usize, borders: &mut Contacts) {
    let labels = grid.labels_around(brick);
    let lowest = labels.iter().copied().min().unwrap_or(NO_AIR);
    if labels.iter().fold(true, |is_one_room, &label| is_one_room & ((label == lowest) | (label == NO_AIR))) {
        return;
    }
    for index in (brick * BRICK_CELLS..).take(BRICK_CELLS).filter(|&index| grid.cells[index].is(Cell::BOUNDARY)) {
        let (here, coordinates) = (in_halo(index), grid.coordinates_of(index));
        for step in STEPS {
            let other = labels[here.wrapping_add_signed(stride(step))];
            if other < labels[here] && labels[here] != NO_AIR {
                let (point, direction) = (grid.lattice.point(coordinates), step.as_vec3());
                let contacts = borders.entry([labels[here], other]).or_default();
                match contacts.last_mut().filter(|last| last.coordinates == coordinates) {
                    Some(last) => last.direction += direction,
                    None => contacts.push(Contact { coordinates, point, direction, cell: grid.cells[index] }),
                }
            }
        }
    }
}

/// Splits a border's contacts into connected patches. Each patch is sorted by clearance, the largest first.
pub(super) fn patches(mut contacts: Vec<Contact>) -> Vec<Vec<Contact>> {
    contacts.sort_by_key(|contact| Reverse(contact.cell.clearance));
    let mut left: FxHashMap<_, _> = contacts.iter().map(|&contact| (contact.coordinates, contact)).collect();
    let grow = |start: &Contact| {
        let (mut patch, mut next) = (vec![left.remove(&start.coordinates)?], 0);
        while let Some(&Contact { coordinates, .. }) = patch.get(next) {
            let around = (0..27).map(|step| coordinates + IVec3::new(step % 3, step / 3 % 3, step / 9) - 1);
            patch.extend(around.filter_map(|at| left.remove(&at)));
            next += 1;
        }
        patch.sort_by_key(|contact| Reverse(contact.cell.clearance));
        Some(patch)
    };
    contacts.iter().filter_map(grow).collect()
}
