//! Runs the steps of a bake in order.

use rustc_hash::FxHashSet;

use crate::footprint::Footprint;
use crate::grid::{Grid, OUTDOORS};
use crate::level::Level;
use crate::limits::{CELL_METERS, Refusal};
use crate::plan::{Opening, Plan, Room};
use crate::portal_fitting::FittedBorders;
use crate::progress::{Progress, Stage};
use crate::slab::Slab;
use crate::surfaces::Surfaces;
use crate::{
    border_snapping, distance_field, door_cutting, leaf_finding, mending, portal_checks, portal_fitting,
    region_merging, room_merging, scale, shape_fitting, shelters, sight_lines, watershed,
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
        if level.faces.is_empty() {
            return Err(Refusal::Empty);
        }
        match Footprint::of(&level, cell) {
            Some(footprint) => Ok(Self { level, footprint }),
            None => {
                let mut larger = [0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75, 1.0, 1.5, 2.0].into_iter();
                Err(Refusal::TooLarge {
                    cell: larger.find(|&size| size > cell && Footprint::of(&level, size).is_some()),
                    odd_headroom: scale::odd_headroom(&Surfaces::of(level.faces)),
                })
            }
        }
    }

    /// Bakes on up to `threads` threads. The result is the same for any number. Returns `None` if the bake is
    /// cancelled.
    pub fn run(self, threads: usize, progress: &Progress) -> Option<Plan> {
        let Level { faces, loose_objects: objects, moving_objects } = self.level;
        let surfaces = Surfaces::of(faces);
        let leaves = leaf_finding::find(&surfaces, &objects, progress.stage(0.01..0.02))?;
        let left_out = || leaves.iter().filter(|leaf| leaf.is_left_out);
        let moving = moving_objects.iter().filter_map(|faces| Slab::around(faces));
        let doors: Vec<_> = left_out().map(|leaf| leaf.slab).chain(moving).collect();
        let parts: FxHashSet<_> = left_out().flat_map(|leaf| objects[leaf.object].parts.clone()).collect();
        let surfaces = surfaces.without(|part| parts.contains(&part));

        let mut steps = Steps { grid: Grid::new(self.footprint.lattice, self.footprint.bricks()), surfaces, threads };
        let volumes = steps.find_rooms(progress.stage(0.02..0.6))?;
        let (unfitted, mut openings) = steps.find_openings(volumes, &doors, progress.stage(0.6..0.75))?;
        let rooms = steps.fit_rooms(unfitted, &mut openings, progress.stage(0.75..0.97))?;
        let shelters = shelters::find(&steps.grid, &steps.surfaces, threads, progress.stage(0.97..1.0))?;
        progress.stage(0.0..1.0).report(1, 1)?;
        let plan = Plan::sorted(rooms, openings, leaves.iter().map(|leaf| leaf.object).collect());
        Some(Plan { odd_headroom: scale::odd_headroom_of(&plan, &steps.surfaces), shelters, ..plan })
    }
}

/// What the steps of a bake share.
struct Steps {
    grid: Grid,
    surfaces: Surfaces,
    threads: usize,
}

impl Steps {
    /// Labels the cells with their rooms, and returns the volume of each.
    fn find_rooms(&mut self, stage: Stage) -> Option<Vec<f32>> {
        let Self { grid, surfaces, threads } = self;
        distance_field::measure(grid, surfaces, *threads, stage.part(0.0..0.55))?;
        let basins = watershed::find_basins(grid, *threads, stage.part(0.55..0.9))?;
        region_merging::into_rooms(basins, grid, surfaces, *threads, stage.part(0.9..1.0))
    }

    /// Fits the openings, and corrects the rooms by them. Returns a place for each room's shapes, and the openings.
    fn find_openings(
        &mut self,
        mut volumes: Vec<f32>,
        doors: &[Slab],
        stage: Stage,
    ) -> Option<(Vec<Option<Room>>, Vec<Opening>)> {
        let Self { grid, surfaces, threads } = self;
        let all = |borders: &FittedBorders| borders.values().flat_map(|it| it.openings.clone()).collect::<Vec<_>>();
        let mut borders =
            portal_fitting::fit_all(grid, surfaces, &FittedBorders::new(), *threads, stage.part(0.0..0.6))?;
        let openings = all(&borders);
        let mut moved = border_snapping::snap_to_openings(grid, &openings, &volumes);
        let divisions = door_cutting::cut(grid, surfaces, doors, &openings, &mut volumes, stage.part(0.6..0.65))?;
        moved.extend(divisions.iter().map(|division| division.label));
        if !moved.is_empty() {
            // The outdoors borders on many rooms, most of which have not changed.
            borders.retain(|pair, _| pair.iter().all(|label| *label == OUTDOORS || !moved.contains(label)));
            divisions.iter().for_each(|division| division.add_borders(grid, surfaces, &mut borders));
            borders = portal_fitting::fit_all(grid, surfaces, &borders, *threads, stage.part(0.65..1.0))?;
        }
        let (mut rooms, mut openings) = (vec![None; volumes.len()], all(&borders));
        room_merging::merge(room_merging::find_nooks(&borders, &volumes, doors), grid, &mut rooms, &mut openings);
        Some((rooms, openings))
    }

    /// Fits the rooms' shapes, and mends what the checks find wrong with the result.
    fn fit_rooms(
        &mut self,
        mut fitted: Vec<Option<Room>>,
        openings: &mut Vec<Opening>,
        stage: Stage,
    ) -> Option<Vec<Room>> {
        let Self { grid, surfaces, threads } = self;
        for round in 0.. {
            // Most bakes need one round, so each has most of the progress that is left.
            let stage = stage.part(1.0 - 0.2_f32.powi(round)..1.0 - 0.2_f32.powi(round + 1));
            let rooms = shape_fitting::fit_all(grid, surfaces, fitted, openings, *threads, stage.part(0.0..0.7))?;
            portal_checks::mend(&rooms, openings, stage.part(0.7..0.8))?;
            if round as usize == MENDING_ROUNDS {
                return Some(rooms);
            }
            let findings = sight_lines::check(grid, surfaces, &rooms, openings, *threads, stage.part(0.8..1.0))?;
            fitted = rooms.iter().cloned().map(Some).collect();
            if !mending::mend(&findings, grid, &mut fitted, openings) {
                return Some(rooms);
            }
        }
        None
    }
}
