//! Measures how the time and memory of a bake grow with the level.

use std::fs;
use std::path::Path;

use anyhow::Result;
use glam::{Affine3A, Vec3};
use propagation_harness::levels::{LevelBuilder, Style, grid_of_rooms, random_building};

use super::print_heading;
use crate::levels::{bake, files};

/// Times generated levels, and then the levels in `folder`, which is laid out as for `cargo xtask score`.
pub fn run(folder: Option<&Path>) -> Result<()> {
    print_heading(&[
        "Level",
        "Rooms",
        "Openings",
        "Seconds",
        "Time for each room, over the first row's",
        "Peak memory, MB",
    ]);
    let mut baseline = None;
    let mut row = |name: &str, level: LevelBuilder| -> Result<()> {
        // On Linux this write resets the process's peak memory. Other systems get no memory figure.
        let is_reset = fs::write("/proc/self/clear_refs", "5").is_ok();
        let (plan, seconds) = bake(&level)?;
        let (rooms, openings, each) = (plan.rooms.len(), plan.openings.len(), seconds / plan.rooms.len() as f32);
        let peak = peak_megabytes().filter(|_| is_reset).map_or(String::new(), |megabytes| megabytes.to_string());
        println!(
            "| {name} | {rooms} | {openings} | {seconds:.1} | {:.2} | {peak} |",
            each / *baseline.get_or_insert(each)
        );
        Ok(())
    };
    row("A 10 x 10 grid", grid_of_rooms(10))?;
    row("Twelve houses on a 1 km slab", village())?;
    row("A 32 x 32 grid", grid_of_rooms(32))?;
    for level in folder.map(files::entries).transpose()?.into_iter().flatten().filter(|level| level.is_dir()) {
        let (entries, name) = (files::entries(&level)?, level.file_name().unwrap_or_default().display().to_string());
        let meshes: Vec<_> = entries
            .iter()
            .filter(|file| file.ends_with("shell.obj") || file.ends_with("clutter.obj"))
            .cloned()
            .collect();
        row(&name, files::read(&meshes)?)?;
        for model in entries.into_iter().filter(|file| file.extension().is_some_and(|kind| kind == "glb")) {
            row(&format!("{name}, {}", model.file_name().unwrap_or_default().display()), files::read(&[model])?)?;
        }
    }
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
