//! Measures how the time and memory of a bake grow with the level.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glam::{Affine3A, Vec3};
use propagation_bake::{DEFAULT_CELL_METERS, Level, Plan, Refusal};
use propagation_core::geometry::CollisionShape;
use propagation_harness::levels::{LevelBuilder, PlainSight, Style, grid_of_rooms, random_building};

use super::print_heading;
use crate::levels::{bake, files};

/// The number of heights along a side of the terrain.
const TERRAIN_SIDE: usize = 2049;
/// A level with more rooms than this is not put through Check Level, which would take longer than its bake.
const MOST_CHECKED_ROOMS: usize = 200;

/// Levels to time beside the generated ones.
#[derive(clap::Args)]
pub struct Levels {
    /// A folder of OBJ and GLB files, or of levels as for `score`, whose baking is timed too.
    #[arg(long, value_name = "FOLDER")]
    pub levels: Option<PathBuf>,
    /// How many of those levels' units make a metre.
    #[arg(long, default_value_t = 1.0, requires = "levels")]
    pub units_per_meter: f32,
}

/// Prints rows whose times are relative to the first of their table.
#[derive(Default)]
struct Table {
    baseline: Option<f32>,
}

impl Table {
    fn start(more_columns: &[&str]) -> Self {
        let columns = ["Level", "Rooms", "Openings", "Seconds", "Time over the first row's", "Peak memory, MB"];
        print_heading(&[&columns, more_columns].concat());
        Self::default()
    }

    /// Prints a row's first columns, and leaves it open.
    fn time(&mut self, name: &str, read: impl FnOnce() -> Result<Level, Refusal>, cell: f32) -> Result<Plan> {
        // On Linux this write resets the process's peak memory. Other systems get no memory figure.
        let is_reset = fs::write("/proc/self/clear_refs", "5").is_ok();
        let (plan, seconds) = bake(read, cell)?;
        let (rooms, openings, ratio) =
            (plan.rooms.len(), plan.openings.len(), seconds / *self.baseline.get_or_insert(seconds));
        let peak = peak_megabytes().filter(|_| is_reset).map_or(String::new(), |megabytes| megabytes.to_string());
        print!("| {name} | {rooms} | {openings} | {seconds:.2} | {ratio:.2} | {peak} |");
        Ok(plan)
    }

    fn time_and_check(&mut self, name: &str, level: &LevelBuilder) -> Result<()> {
        let plan = self.time(name, || Ok(level.level()), DEFAULT_CELL_METERS)?;
        match (plan.rooms.len() <= MOST_CHECKED_ROOMS).then(|| PlainSight::of(&plan, level)) {
            Some(sight) => println!(" {:.2}% of {} | {} |", sight.percent(), sight.pairs, sight.faults),
            None => println!(" | |"),
        }
        Ok(())
    }
}

/// The small levels come first, since the process keeps some of the memory that a large one has used.
pub fn run(Levels { levels: folder, units_per_meter }: &Levels) -> Result<()> {
    terrain()?;
    cell_sizes()?;
    let mut table = Table::start(&["Pairs in plain sight that lose 6 dB", "Check Level"]);
    table.time_and_check("A 10 x 10 grid", &grid_of_rooms(10))?;
    table.time_and_check("Twelve houses on a 1 km slab", &village())?;
    table.time_and_check("A 32 x 32 grid", &grid_of_rooms(32))?;
    let name_of = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    let has_extension = |path: &Path, wanted: &str| path.extension().is_some_and(|kind| kind == wanted);
    let mut row = |name: String, meshes: &[PathBuf]| {
        table.time_and_check(
            &name,
            &files::read(meshes)?.moved(Affine3A::from_scale(Vec3::splat(units_per_meter.recip()))),
        )
    };
    for level in folder.as_deref().map(files::entries).transpose()?.into_iter().flatten() {
        if has_extension(&level, "obj") || has_extension(&level, "glb") {
            row(name_of(&level), &[level])?;
        } else if level.is_dir() {
            let (mut meshes, mut models) = (files::entries(&level)?, files::entries(&level)?);
            meshes.retain(|file| file.ends_with("shell.obj") || file.ends_with("clutter.obj"));
            row(name_of(&level), &meshes)?;
            models.retain(|file| has_extension(file, "glb"));
            models
                .into_iter()
                .try_for_each(|model| row(format!("{}, {}", name_of(&level), name_of(&model)), &[model]))?;
        }
    }
    Ok(())
}

/// These bakes are short, so the two take turns and their times are averaged.
fn cell_sizes() -> Result<()> {
    const ROUNDS: u16 = 8;
    let mut rows = [(0.1, 0.0), (0.05, 0.0)];
    for _ in 0..ROUNDS {
        for (cell, mean) in &mut rows {
            *mean += bake(|| Ok(grid_of_rooms(1).level()), *cell)?.1 / f32::from(ROUNDS);
        }
    }
    print_heading(&["Level", "Seconds", "Time over the first row's"]);
    for (cell, seconds) in rows {
        println!("| One room, in cells of {cell} m | {seconds:.2} | {:.2} |", seconds / rows[0].1);
    }
    println!();
    Ok(())
}

/// The height map itself is in memory for both rows, as a game's is.
fn terrain() -> Result<()> {
    let height = |index: usize| {
        let [x, z] = [index % TERRAIN_SIDE, index / TERRAIN_SIDE].map(|step| step as f32 - (TERRAIN_SIDE / 2) as f32);
        0.1 * (x.hypot(z) - 40.0).max(0.0) * (1.5 + (x / 50.0).sin()) - 0.05
    };
    let heights: Vec<_> = (0..TERRAIN_SIDE.pow(2)).map(height).collect();
    let terrain = CollisionShape::heights(TERRAIN_SIDE, &heights).context("the terrain is unusable")?;
    drop(heights);
    let (mut table, house) = (Table::start(&[]), grid_of_rooms(2).parts);
    for (name, parts) in [("Four rooms", house.len()), ("The same on a 2049 x 2049 height map", house.len() + 1)] {
        let triangles_of =
            |part: usize| house.get(part).map_or_else(|| terrain.faces(), |it| Box::new(it.iter().copied()));
        table.time(name, || Level::read(parts, triangles_of), DEFAULT_CELL_METERS)?;
        println!();
    }
    println!();
    Ok(())
}

fn village() -> LevelBuilder {
    let mut village = LevelBuilder::default();
    village.block([-500.0, -2.0, -500.0], [500.0, 0.0, 500.0]);
    for seed in 0..12 {
        let house =
            random_building(seed, Style { storeys: 2, wall_meters: 0.2, crack_meters: 0.0, is_furnished: true }).level;
        let place =
            Affine3A::from_rotation_y(seed as f32) * Affine3A::from_translation(Vec3::X * (100.0 + 30.0 * seed as f32));
        village.parts.extend(house.moved(place).parts);
    }
    village
}

fn peak_megabytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
}
