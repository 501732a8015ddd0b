//! `cargo xtask bench`: times each kind of work beside its baseline, and draws how it scales.

mod baking;
mod curves;
mod events;
mod project;
mod samples;
mod solve;
mod steady;

use anyhow::Result;
use clap::ValueEnum;
use propagation_harness::repository;

pub use baking::Levels;

/// A table of the benchmark.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Part {
    /// The core's solve, against one Dijkstra search for each source.
    Solve,
    /// Playing sounds in Godot, against its own players.
    Sounds,
    /// The worst frame after each sudden event, against Godot's players.
    Events,
    /// Adopting Godot's players, against the same number of `PropagatedSound3D` nodes.
    Adoption,
    /// Rivers against point sounds, and four listeners against one.
    Variants,
    /// Sensors in the demo's arena, against the arena without them.
    Hearing,
    /// A large level that is idle, and one whose rooms are streamed.
    Levels,
    /// The baker, against its simpler levels.
    Baking,
}

/// Runs the given benchmarks, or all of them if `parts` is empty. A short run has only the sounds and the events.
pub fn run(parts: &[Part], levels: &Levels, is_short: bool) -> Result<()> {
    let (folder, mut project) = (repository().join("target/bench"), None);
    std::fs::create_dir_all(&folder)?;
    let all = if is_short { &[Part::Sounds, Part::Events] } else { Part::value_variants() };
    for part in if parts.is_empty() { all } else { parts } {
        if project.is_none() && ![Part::Solve, Part::Baking].contains(part) {
            project = Some(project::Project::prepare(&folder, is_short)?);
        }
        match (part, &project) {
            (Part::Solve, _) => solve::run(&folder.join("solve.png"))?,
            (Part::Sounds, Some(project)) => project.sounds(&folder.join("sounds.png"))?,
            (Part::Events, Some(project)) => project.events()?,
            (Part::Adoption, Some(project)) => project.adoption()?,
            (Part::Variants, Some(project)) => project.variants()?,
            (Part::Hearing, Some(project)) => project.hearing()?,
            (Part::Levels, Some(project)) => project.levels()?,
            _ => baking::run(levels)?,
        }
        println!();
    }
    Ok(())
}

fn print_heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
