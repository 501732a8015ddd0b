//! Runs the steps of a bake in order.

use crate::footprint::Footprint;
use crate::grid::Grid;
use crate::level::Level;
use crate::limits::{CELL_METERS, MOST_TRIANGLES, Refusal};
use crate::plan::Plan;
use crate::progress::Progress;
use crate::surfaces::Surfaces;
use crate::{border_snapping, distance_field, portal_fitting, region_merging, shape_fitting, watershed};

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
        let surfaces = Surfaces::of(self.level);
        let mut grid = Grid::new(self.footprint.lattice, self.footprint.bricks());
        distance_field::measure(&mut grid, &surfaces, threads, progress.stage(0.0..0.55))?;
        let basins = watershed::find_basins(&mut grid, progress.stage(0.55..0.8))?;
        let volumes = region_merging::into_rooms(basins, &mut grid, progress.stage(0.8..0.85))?;
        let mut openings = portal_fitting::fit_all(&grid, &surfaces, progress.stage(0.85..0.89))?;
        if border_snapping::snap_to_openings(&mut grid, &openings, &volumes) {
            openings = portal_fitting::fit_all(&grid, &surfaces, progress.stage(0.89..0.92))?;
        }
        let rooms = shape_fitting::fit_all(&grid, &surfaces, volumes.len(), &openings, progress.stage(0.92..1.0))?;
        Some(Plan::sorted(rooms, openings))
    }
}
