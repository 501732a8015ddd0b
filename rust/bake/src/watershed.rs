//! Watershed segmentation of the distance field. Each cell follows the steepest rise in clearance to a local maximum,
//! and the cells that reach the same maximum form a basin.
//!
//! A room usually has many basins, but no basin extends through a doorway or past the mouth of a corridor.

use glam::IVec3;
use rustc_hash::FxHashMap;

use crate::distance_field::STRETCH;
use crate::grid::{BRICK_CELLS, Cell, Grid, Halo, NO_AIR, OUTDOORS, STEP_METERS, STEPS, in_halo, stride};
use crate::progress::Stage;
use crate::region_stats::{Border, RegionStats};

pub(crate) struct Basins {
    /// Indexed by label. The first entry is the outdoors beyond the grid.
    pub regions: Vec<RegionStats>,
    /// Keyed by the labels of the two basins, the lower first.
    pub borders: FxHashMap<[u32; 2], Border>,
}

/// Labels the cells with their basins.
pub(crate) fn find_basins(grid: &mut Grid, stage: Stage) -> Option<Basins> {
    let (bricks, steps) = (grid.bricks.len(), steps(grid.lattice.cell));
    for (index, (label, cell)) in (0..).zip(grid.labels.iter_mut().zip(&grid.cells)) {
        *label = if cell.clearance > 0 { index } else { NO_AIR };
    }
    for brick in 0..bricks {
        stage.report(brick, 2 * bricks)?;
        climb(grid, brick, &steps);
    }
    let regions = vec![RegionStats::empty(grid.lattice.cell); label_trees(&mut grid.labels)];
    let mut basins = Basins { regions, borders: FxHashMap::default() };
    for brick in 0..bricks {
        stage.report(bricks + brick, 2 * bricks)?;
        basins.measure(grid, brick);
    }
    Some(basins)
}

/// A step to one of a cell's 26 neighbours.
struct Step {
    stride: isize,
    inverse_length: f32,
    /// The step is allowed only if the two cells' clearances add up to more than this. Otherwise a thin wall could pass
    /// between diagonal neighbours.
    min_clearance_sum: f32,
}

fn steps(cell: f32) -> Vec<Step> {
    let all = (0..27).map(|step| IVec3::new(step % 3, step / 3 % 3, step / 9) - 1).filter(|&step| step != IVec3::ZERO);
    let describe = |step: IVec3| {
        let length = (step.as_vec3() * STRETCH).length() * cell / STEP_METERS;
        let min_clearance_sum = if step.length_squared() == 1 { 0.0 } else { length.floor() + 2.0 };
        Step { stride: stride(step), inverse_length: length.recip(), min_clearance_sum }
    };
    all.map(describe).collect()
}

/// Joins each cell of a brick to its steepest uphill neighbour. A cell with none is on a plateau, and is joined to the
/// plateau cells next to it.
fn climb(grid: &mut Grid, brick: usize, steps: &[Step]) {
    let halo = grid.halo(brick);
    let cells = halo.map(|index| grid.cells.get(index as usize).copied().unwrap_or_default());
    let steepest_ascents = steepest_ascents(&cells.map(|cell| f32::from(cell.clearance)), steps);
    for here in (0..BRICK_CELLS).map(in_halo).filter(|&here| cells[here].clearance > 0) {
        let own = f32::from(cells[here].clearance);
        if steepest_ascents[here] != 0 {
            union(&mut grid.labels, halo[here], halo[here.wrapping_add_signed(steepest_ascents[here] as isize)]);
            continue;
        }
        // Only neighbours that were visited earlier have the flag, and later ones will join this cell in their turn. A
        // plateau is split at the edge of a roof, to keep covered air apart from open air.
        grid.cells[halo[here] as usize].flags |= Cell::PLATEAU;
        for step in steps.iter().filter(|step| 2.0 * own > step.min_clearance_sum) {
            let there = here.wrapping_add_signed(step.stride);
            let is_alike = cells[there].clearance == cells[here].clearance
                && cells[there].is(Cell::COVERED) == cells[here].is(Cell::COVERED);
            if is_alike && grid.cells[halo[there] as usize].is(Cell::PLATEAU) {
                union(&mut grid.labels, halo[here], halo[there]);
            }
        }
    }
}

/// The stride to each cell's steepest uphill neighbour, or 0 if it has none. The outer loop is over directions, so that
/// the compiler can vectorise the inner loop over cells.
fn steepest_ascents(heights: &Halo<f32>, steps: &[Step]) -> Halo<i32> {
    let (mut slopes, mut ascents): (Halo<f32>, Halo<i32>) = ([0.0; _], [0; _]);
    let inner = in_halo(0)..in_halo(BRICK_CELLS - 1) + 1;
    for step in steps {
        let pairs = heights[inner.clone()].iter().zip(&heights[inner.start.wrapping_add_signed(step.stride)..]);
        for ((own, other), (best, ascent)) in
            pairs.zip(slopes[inner.clone()].iter_mut().zip(&mut ascents[inner.clone()]))
        {
            let slope = (other - own) * step.inverse_length;
            let is_steeper = (slope > *best) & (own + other > step.min_clearance_sum);
            (*best, *ascent) = if is_steeper { (slope, step.stride as i32) } else { (*best, *ascent) };
        }
    }
    ascents
}

/// Union-find, in which a cell's parent never has a higher index than the cell. It works in the grid's label array,
/// because a separate structure would almost double the memory of a bake.
fn union(parents: &mut [u32], a: u32, b: u32) {
    let [a, b] = [a, b].map(|mut index| {
        while parents[index as usize] != index {
            parents[index as usize] = parents[parents[index as usize] as usize];
            index = parents[index as usize];
        }
        index
    });
    parents[a.max(b) as usize] = a.min(b);
}

/// Replaces the union-find forest with one label for each tree, counting from 1. Returns the number of labels,
/// including that of the outdoors.
fn label_trees(labels: &mut [u32]) -> usize {
    let mut last = OUTDOORS;
    for index in 0..labels.len() {
        match labels[index] {
            NO_AIR => {}
            parent if parent as usize == index => (last, labels[index]) = (last + 1, last + 1),
            parent => labels[index] = labels[parent as usize],
        }
    }
    last as usize + 1
}

impl Basins {
    fn measure(&mut self, grid: &Grid, brick: usize) {
        let halo = grid.halo(brick);
        let labels = grid.labels_of(&halo);
        for here in (0..BRICK_CELLS).map(in_halo).filter(|&here| labels[here] != NO_AIR) {
            let (index, label) = (halo[here] as usize, labels[here]);
            let (cell, region) = (grid.cells[index], &mut self.regions[label as usize]);
            region.add_cell(grid.lattice.point(grid.coordinates_of(index)), cell);
            for step in STEPS {
                let there = here.wrapping_add_signed(stride(step));
                if labels[there] == label {
                    continue;
                }
                region.faces += 1;
                if labels[there] < label {
                    let other = grid.cells.get(halo[there] as usize).unwrap_or(&cell);
                    let clearance = cell.meters().min(other.meters());
                    self.borders
                        .entry([labels[there], label])
                        .or_default()
                        .add(Border::of_face(-step.as_vec3(), clearance));
                }
            }
        }
    }
}
