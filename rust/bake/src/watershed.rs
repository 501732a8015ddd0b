//! Watershed segmentation of the distance field. Each cell follows the steepest rise in clearance to a local maximum,
//! and the cells that reach the same maximum form a basin.
//!
//! A room usually has many basins, but no basin extends through a doorway or past the mouth of a corridor.

use std::ops::Range;

use glam::IVec3;
use rustc_hash::FxHashMap;

use crate::distance_field::STRETCH;
use crate::grid::{
    BRICK, BRICK_CELLS, Cell, Grid, Halo, NO_AIR, OUTDOORS, STEP_METERS, STEPS, in_halo, index_in_brick, stride,
    within_brick,
};
use crate::progress::Stage;
use crate::region_stats::{Border, RegionStats};
use crate::threads;

/// Until the basins are numbered, a cell's label is the index of its parent in a forest. That saves a separate
/// structure, which would almost double the memory of a bake. This bit is set if the parent is uphill. A cell without
/// it is on a plateau, and its parent is a cell of that plateau with no higher an index.
const UPHILL: u32 = 1 << 31;
/// This bit is set once a label is the number of a basin.
const NUMBERED: u32 = 1 << 30;
/// The number of steps that lead to a neighbour which comes earlier in the brick.
const BACKWARD_STEPS: usize = 13;

pub(crate) struct Basins {
    /// Indexed by label. The first entry is the outdoors beyond the grid.
    pub regions: Vec<RegionStats>,
    /// Keyed by the labels of the two basins, the lower first.
    pub borders: FxHashMap<[u32; 2], Border>,
}

/// Labels the cells with their basins.
pub(crate) fn find_basins(grid: &mut Grid, threads: usize, stage: Stage) -> Option<Basins> {
    let (mut parents, steps) = (std::mem::take(&mut grid.labels), steps(grid.lattice.cell));
    let climb = |(brick, parents)| Some(climb(grid, brick, parents, &steps));
    let has_plateau =
        threads::map(parents.chunks_exact_mut(BRICK_CELLS).enumerate(), threads, &stage.part(0.0..0.4), || climb)?;
    let links_of = |bricks: Range<usize>| {
        let bricks = bricks.filter(|&brick| has_plateau[brick]);
        Some(bricks.flat_map(|brick| plateau_links(grid, brick, &parents, &steps)).collect::<Vec<_>>())
    };
    for link in threads::map(grid.batches(), threads, &stage.part(0.4..0.5), || links_of)?.into_iter().flatten() {
        union(&mut parents, 0, link);
    }
    let regions = vec![RegionStats::empty(grid.lattice.cell); number_trees(&mut parents, &stage.part(0.5..0.7))?];
    grid.labels = parents;

    let mut basins = Basins { regions, borders: FxHashMap::default() };
    let measure = |bricks: Range<usize>| {
        let mut sums = BatchSums::default();
        bricks.for_each(|brick| sums.add_brick(grid, brick));
        Some(sums)
    };
    for sums in threads::map(grid.batches(), threads, &stage.part(0.7..1.0), || measure)? {
        sums.regions.iter().for_each(|(&label, part)| basins.regions[label as usize].add_part(part));
        sums.borders.into_iter().for_each(|(pair, border)| basins.borders.entry(pair).or_default().add(border));
    }
    Some(basins)
}

/// A step to one of a cell's 26 neighbours.
struct Step {
    offset: IVec3,
    stride: isize,
    /// Turns a rise into a slope. It is 128 for the shortest step, so that a slope fits in 16 bits.
    weight: i16,
    /// The step is allowed only if the two cells' clearances add up to more than this. Otherwise a thin wall could pass
    /// between diagonal neighbours.
    min_clearance_sum: i16,
}

impl Step {
    /// Whether the step joins two cells of one plateau, if both are on a plateau. A plateau is split at the edge of a
    /// roof, to keep covered air apart from open air.
    fn stays_level(&self, [from, to]: [Cell; 2]) -> bool {
        from.clearance == to.clearance
            && from.is(Cell::COVERED) == to.is(Cell::COVERED)
            && 2 * i16::from(from.clearance) > self.min_clearance_sum
    }
}

fn steps(cell: f32) -> Vec<Step> {
    let all = (0..27).map(|step| IVec3::new(step % 3, step / 3 % 3, step / 9) - 1).filter(|&step| step != IVec3::ZERO);
    let describe = |offset: IVec3| {
        let cells = (offset.as_vec3() * STRETCH).length();
        let min_clearance_sum = if offset.length_squared() == 1 { 0 } else { (cells * cell / STEP_METERS) as i16 + 2 };
        Step { offset, stride: stride(offset), weight: (128.0 / cells).round() as i16, min_clearance_sum }
    };
    all.map(describe).collect()
}

fn is_in_brick(at: IVec3) -> bool {
    at & !(BRICK - 1) == IVec3::ZERO
}

/// Gives each cell of a brick its steepest uphill neighbour as a parent. A cell with none is on a plateau, and is
/// joined to the plateau cells next to it in the brick. Returns whether there are any.
fn climb(grid: &Grid, brick: usize, parents: &mut [u32], steps: &[Step]) -> bool {
    let (around, first, mut has_plateau) = (grid.neighbourhood(brick), (brick * BRICK_CELLS) as u32, false);
    let cells = around.gather(&grid.cells, Cell::default());
    let ascents = steepest_ascents(&cells, steps);
    for index in 0..BRICK_CELLS {
        let (here, at) = (in_halo(index), within_brick(index));
        if cells[here].clearance == 0 {
            continue;
        }
        if let Some(uphill) = steps.get(ascents[here] as usize).and_then(|step| around.index_of(at + step.offset)) {
            parents[index] = UPHILL | uphill as u32;
            continue;
        }
        (parents[index], has_plateau) = (first + index as u32, true);
        for step in &steps[..BACKWARD_STEPS] {
            let (there, other) = (here.wrapping_add_signed(step.stride), at + step.offset);
            if ascents[there] < 0 && step.stays_level([cells[here], cells[there]]) && is_in_brick(other) {
                let pair = [parents[index], parents[index_in_brick(other)]];
                if pair[0] != pair[1] {
                    parents[index] = union(parents, first, pair);
                }
            }
        }
    }
    has_plateau
}

/// The number of the step to each cell's steepest uphill neighbour, or -1 if it has none. The outer loop is over
/// directions, so that the compiler can vectorise the inner loop over cells.
fn steepest_ascents(cells: &Halo<Cell>, steps: &[Step]) -> Halo<i16> {
    let (mut heights, mut slopes, mut ascents): (Halo<i16>, Halo<i16>, Halo<i16>) = ([0; _], [0; _], [-1; _]);
    heights.iter_mut().zip(cells).for_each(|(height, cell)| *height = cell.clearance.into());
    // Far from every surface, the clearance is at its limit throughout.
    if heights.iter().min() == Some(&u8::MAX.into()) {
        return ascents;
    }
    let inner = in_halo(0)..in_halo(BRICK_CELLS - 1) + 1;
    for (number, step) in (0..).zip(steps) {
        let pairs = heights[inner.clone()].iter().zip(&heights[inner.start.wrapping_add_signed(step.stride)..]);
        for ((own, other), (best, ascent)) in
            pairs.zip(slopes[inner.clone()].iter_mut().zip(&mut ascents[inner.clone()]))
        {
            let slope = (other - own) * step.weight;
            let is_steeper = (slope > *best) & (own + other > step.min_clearance_sum);
            (*best, *ascent) = if is_steeper { (slope, number) } else { (*best, *ascent) };
        }
    }
    ascents
}

/// The pairs of plateau cells that continue a plateau of this brick in another.
fn plateau_links(grid: &Grid, brick: usize, parents: &[u32], steps: &[Step]) -> Vec<[u32; 2]> {
    let (around, mut links) = (grid.neighbourhood(brick), Vec::new());
    let (cells, parents) = (around.gather(&grid.cells, Cell::default()), around.gather(parents, NO_AIR));
    let is_on_plateau = |at: usize| parents[at] & UPHILL == 0;
    for index in (0..BRICK_CELLS).filter(|&index| is_on_plateau(in_halo(index))) {
        let (here, at) = (in_halo(index), within_brick(index));
        for step in steps[..BACKWARD_STEPS].iter().filter(|_| !is_in_brick(at - 1) || !is_in_brick(at + 1)) {
            let there = here.wrapping_add_signed(step.stride);
            let link = [parents[here], parents[there]];
            if link[0] != link[1] && is_on_plateau(there) && step.stays_level([cells[here], cells[there]]) {
                links.extend((!links.iter().rev().take(16).any(|known| *known == link)).then_some(link));
            }
        }
    }
    links
}

/// Joins the plateaus of two cells, and returns the root. `parents` begins with the cell whose index is `first`.
fn union(parents: &mut [u32], first: u32, cells: [u32; 2]) -> u32 {
    let [a, b] = cells.map(|mut index| {
        let place = |index: u32| (index - first) as usize;
        while parents[place(index)] != index {
            parents[place(index)] = parents[place(parents[place(index)])];
            index = parents[place(index)];
        }
        index
    });
    parents[(a.max(b) - first) as usize] = a.min(b);
    a.min(b)
}

/// Replaces the forest with one label for each tree, counting from 1. Returns the number of labels, including that of
/// the outdoors.
fn number_trees(labels: &mut [u32], stage: &Stage) -> Option<usize> {
    let mut last = OUTDOORS;
    for first in 0..labels.len() {
        if first % (64 * BRICK_CELLS) == 0 {
            stage.report(first, labels.len())?;
        }
        let mut top = first;
        while labels[top] & NUMBERED == 0 {
            match (labels[top] & !UPHILL) as usize {
                parent if parent == top => (last, labels[top]) = (last + 1, NUMBERED | (last + 1)),
                parent => top = parent,
            }
        }
        let (label, mut index) = (labels[top], first);
        while index != top {
            index = (std::mem::replace(&mut labels[index], label) & !UPHILL) as usize;
        }
    }
    labels.iter_mut().for_each(|label| *label &= if *label == NO_AIR { NO_AIR } else { !NUMBERED });
    Some(last as usize + 1)
}

/// What some of the bricks add to the basins' statistics.
#[derive(Default)]
struct BatchSums {
    regions: FxHashMap<u32, RegionStats>,
    borders: FxHashMap<[u32; 2], Border>,
}

impl BatchSums {
    fn add_brick(&mut self, grid: &Grid, brick: usize) {
        let around = grid.neighbourhood(brick);
        let labels = around.gather(&grid.labels, OUTDOORS);
        // A border with the air beyond the grid has the clearance of the cell inside.
        let cells = around.gather(&grid.cells, Cell { clearance: u8::MAX, flags: 0 });
        for mut index in (0..BRICK_CELLS).step_by(BRICK as usize) {
            for run in labels[in_halo(index)..][..BRICK as usize].chunk_by(|a, b| a == b) {
                let (label, start, at) = (run[0], in_halo(index), grid.bricks[brick] * BRICK + within_brick(index));
                index += run.len();
                if label == NO_AIR {
                    continue;
                }
                let region = self.regions.entry(label).or_insert_with(|| RegionStats::empty(grid.lattice.cell));
                region.add_row(grid.lattice.point(at), &cells[start..start + run.len()]);
                for step in STEPS {
                    for here in start..start + run.len() {
                        let there = here.wrapping_add_signed(stride(step));
                        region.faces += u32::from(labels[there] != label);
                        if labels[there] < label {
                            let clearance = cells[here].meters().min(cells[there].meters());
                            let border = self.borders.entry([labels[there], label]).or_default();
                            border.add(Border::of_face(-step.as_vec3(), clearance));
                        }
                    }
                }
            }
        }
    }
}
