//! Runs the steps of a bake in order.

use rustc_hash::FxHashSet;

use crate::footprint::Footprint;
use crate::grid::Grid;
use crate::level::Level;
use crate::limits::{CELL_METERS, MOST_TRIANGLES, Refusal};
use crate::plan::Plan;
use crate::progress::Progress;
use crate::surfaces::Surfaces;
use crate::{
    border_snapping, distance_field, leaf_finding, mending, portal_fitting, region_merging, shape_fitting, sight_lines,
    watershed,
};

/// A bake is checked and mended at most this many times.
const MENDING_ROUNDS: usize = 4;

/// A bake that is known to be within the limits.
pub struct Job {
    level: Level,
    footprint: Footprint,
}

impl Job {
    /// Checks that a level is within the limits for cells that are `cell` metres wide. This is much faster than baking
    /// it.
    pub fn new(level: Level, cell: f32) -> Result<Self, Refusal> {
        if !CELL_METERS.contains(&cell) {
            return Err(Refusal::UnusableCell);
        }
        match level.faces.len() {
            0 => return Err(Refusal::Empty),
            count if count > MOST_TRIANGLES => return Err(Refusal::TooDetailed),
            _ => {}
        }
        match Footprint::of(&level, cell) {
            Some(footprint) => Ok(Self { level, footprint }),
            None => {
                let mut larger = [0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75, 1.0, 1.5, 2.0].into_iter();
                Err(Refusal::TooLarge {
                    cell: larger.find(|&size| size > cell && Footprint::of(&level, size).is_some()),
                })
            }
        }
    }

    /// Bakes on up to `threads` threads. The result is the same for any number. Returns `None` if the bake is
    /// cancelled.
    pub fn run(self, threads: usize, progress: &Progress) -> Option<Plan> {
        let (surfaces, objects) = (Surfaces::of(self.level.faces), self.level.loose_objects);
        let leaves = leaf_finding::find(&surfaces, &objects, progress.stage(0.0..0.02))?;
        let left_out: FxHashSet<_> =
            leaves.iter().filter(|leaf| leaf.is_left_out).flat_map(|leaf| objects[leaf.object].parts.clone()).collect();
        let surfaces = surfaces.without(|part| left_out.contains(&part));
        let mut grid = Grid::new(self.footprint.lattice, self.footprint.bricks());
        distance_field::measure(&mut grid, &surfaces, threads, progress.stage(0.02..0.55))?;
        let basins = watershed::find_basins(&mut grid, threads, progress.stage(0.55..0.8))?;
        let volumes = region_merging::into_rooms(basins, &mut grid, &surfaces, threads, progress.stage(0.8..0.85))?;
        let mut openings = portal_fitting::fit_all(&grid, &surfaces, threads, progress.stage(0.85..0.88))?;
        if border_snapping::snap_to_openings(&mut grid, &openings, &volumes) {
            openings = portal_fitting::fit_all(&grid, &surfaces, threads, progress.stage(0.88..0.9))?;
        }
        let mut rooms = shape_fitting::fit_all(
            &grid,
            &surfaces,
            vec![None; volumes.len()],
            &openings,
            threads,
            progress.stage(0.9..0.96),
        )?;
        for round in 0..MENDING_ROUNDS {
            let stage = progress
                .stage(0.96..1.0)
                .part(round as f32 / MENDING_ROUNDS as f32..(round + 1) as f32 / MENDING_ROUNDS as f32);
            let findings = sight_lines::check(&grid, &surfaces, &rooms, &openings, threads, stage.part(0.0..0.5))?;
            let mut fitted = rooms.iter().cloned().map(Some).collect();
            if !mending::mend(&findings, &mut grid, &mut fitted, &mut openings) {
                break;
            }
            rooms = shape_fitting::fit_all(&grid, &surfaces, fitted, &openings, threads, stage.part(0.5..1.0))?;
        }
        Some(Plan::sorted(rooms, openings, leaves.iter().map(|leaf| leaf.object).collect()))
    }
}
