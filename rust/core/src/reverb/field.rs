//! The reverb of a long, low or bent room, whose level differs from one cell to the next.
//!
//! Each pair of cells that see each other exchange energy as two rooms do through an opening. Distant pairs count too,
//! because mirror reflections carry sound much further down a corridor than diffusion does. Those equations are
//! inverted once, so that the room then takes one step of the energy balance, like any other.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::room::Room;
use crate::geometry::{Blend, Cells, MOST_CELLS};
use crate::scene::PlacedZone;

/// The area over which cells exchange energy, as a share of the room's surface. It is fitted to the ray tracer.
const EXCHANGE: f32 = 1.1;
/// The usual distance between two points of one cell, as a share of the cells' spacing.
const WITHIN_CELL: f32 = 0.35;

/// Levels here are power over absorption area. In an even field that is the power received over the room's loss.
#[derive(Clone, Default)]
pub(super) struct Field {
    /// Each cell's level for a unit of power into each cell, row by row.
    responses: Vec<f32>,
    /// They are stale when this changes: the zone's `reshaped`, the room's loss and mirrored share, and a checksum of
    /// its leaks.
    key: Option<(u64, [f32; 3])>,
    /// Each cell's level from everything received, from what has yet to be passed on, and from what is being passed on.
    levels: Vec<f32>,
    surplus: Vec<f32>,
    passing: Vec<f32>,
}

impl Field {
    /// Whether the room is one even field, with no cells.
    pub fn is_even(&self) -> bool {
        self.levels.is_empty()
    }

    pub fn resize(&mut self, cells: usize) {
        self.key.take_if(|_| self.levels.len() != cells);
        self.responses.resize(cells * cells, 0.0);
        [&mut self.levels, &mut self.surplus, &mut self.passing].into_iter().for_each(|list| list.resize(cells, 0.0));
    }

    /// Works out the responses. `leaks` gives the cell and the area of each opening, which the room's loss includes.
    pub fn couple(&mut self, placed: &PlacedZone, room: &Room, leaks: impl Iterator<Item = (usize, f32)> + Clone) {
        let Cells { list, spacing, sight } = &placed.cells;
        let count = list.len();
        let checksum = || leaks.clone().map(|(cell, area)| (cell as f32 + 1.0).sqrt() * area).sum();
        let key = (count > 0).then(|| (placed.reshaped, [room.loss, room.mirrored, checksum()]));
        if std::mem::replace(&mut self.key, key) == key || count == 0 {
            return;
        }
        // Between two parallel walls, Lambert's law spreads sound as the inverse fourth power of distance. Mirror
        // reflections lengthen each flight.
        let flight = placed.region.mean_free_path() / (1.0 - room.mirrored).sqrt();
        let mut totals = [0.0; MOST_CELLS];
        for (row, (links, sight)) in self.responses.chunks_mut(count).zip(sight.chunks(count)).enumerate() {
            for ((link, other), sight) in links.iter_mut().zip(list).zip(sight) {
                let square_meters =
                    list[row].center.distance_squared(other.center).max((WITHIN_CELL * spacing).powi(2));
                *link = other.share * sight / (1.0 + square_meters / (flight * flight)).powi(2);
            }
            totals[row] = links.iter().sum::<f32>().sqrt();
        }
        let exchange = EXCHANGE * placed.region.surface_area();
        let absorbed = (room.loss - leaks.clone().map(|(_, area)| area).sum::<f32>()).max(1e-3 * room.loss);
        for (row, links) in self.responses.chunks_mut(count).enumerate() {
            links[row] = 0.0;
            let scale = -exchange * list[row].share / totals[row];
            links.iter_mut().zip(totals).for_each(|(link, total)| *link *= scale / total);
            links[row] = absorbed * list[row].share - links.iter().sum::<f32>();
        }
        leaks.for_each(|(cell, area)| self.responses[cell * (count + 1)] += area);
        invert(&mut self.responses, count);
    }

    /// Forgets the last solve.
    pub fn clear(&mut self) {
        self.levels.fill(0.0);
        self.surplus.fill(0.0);
    }

    pub fn receive(&mut self, cell: usize, power: f32) {
        let count = self.levels.len();
        let responses = &self.responses[cell * count..][..count];
        for ((level, surplus), response) in self.levels.iter_mut().zip(&mut self.surplus).zip(responses) {
            (*level, *surplus) = (*level + power * response, *surplus + power * response);
        }
    }

    /// Takes the surplus, to be read with [`Self::passing`].
    pub fn begin_passing(&mut self) {
        std::mem::swap(&mut self.surplus, &mut self.passing);
        self.surplus.fill(0.0);
    }

    /// This and the next are `None` in an even field.
    pub fn passing(&self, cell: usize) -> Option<f32> {
        self.passing.get(cell).copied()
    }

    pub fn level(&self, cell: usize) -> Option<f32> {
        self.levels.get(cell).copied()
    }

    pub fn highest_level(&self) -> Option<f32> {
        self.levels.iter().copied().reduce(f32::max)
    }

    pub fn level_at(&self, blend: &Blend) -> f32 {
        blend.iter().map(|&(cell, weight)| weight * self.levels[cell]).sum()
    }

    /// For a source in each cell, the gradient at a point of the logarithm of its level. Sound flows down that
    /// gradient.
    pub fn gradients_at(&self, cells: &Cells, blend: &Blend) -> ArrayVec<Vec3, MOST_CELLS> {
        let middle: Vec3 = blend.iter().map(|&(cell, weight)| weight * cells.list[cell].center).sum();
        let gradient = |responses: &[f32]| {
            let (mut moment, mut level) = (Vec3::ZERO, 0.0);
            for &(cell, weight) in blend {
                moment += weight * responses[cell] * (cells.list[cell].center - middle);
                level += weight * responses[cell];
            }
            moment / (level * cells.blur().powi(2)).max(f32::MIN_POSITIVE)
        };
        self.responses.chunks(cells.list.len().max(1)).map(gradient).collect()
    }
}

/// Inverts a square matrix in place, by Gauss-Jordan elimination. Its diagonal dominates, so it needs no pivoting.
fn invert(matrix: &mut [f32], count: usize) {
    for pivot in 0..count {
        let (before, rest) = matrix.split_at_mut(pivot * count);
        let (row, after) = rest.split_at_mut(count);
        let scale = std::mem::replace(&mut row[pivot], 1.0).max(1e-9).recip();
        row.iter_mut().for_each(|value| *value *= scale);
        for other in before.chunks_mut(count).chain(after.chunks_mut(count)) {
            let factor = std::mem::take(&mut other[pivot]);
            other.iter_mut().zip(&*row).for_each(|(value, own)| *value -= factor * own);
        }
    }
}
