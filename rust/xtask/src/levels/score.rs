//! `cargo xtask score`: compares bakes with the ground truth.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use propagation_bake::DEFAULT_CELL_METERS;
use propagation_harness::levels::{Score, Truth};
use propagation_harness::repository;

use super::{bake, files, floor_plan};

const TRUTH: &str = "truth.json";
/// The share of a level's openings that must be found.
const LEAST_FOUND: f32 = 0.9;
/// The number of false portals that a level may have.
const MOST_FALSE_PORTALS: usize = 2;

/// Scores the level in `folder`, or each level in its subfolders. Fails if any level scores too low.
pub fn run(folder: &Path) -> Result<()> {
    let mut levels = [vec![folder.to_owned()], files::entries(folder)?].concat();
    levels.retain(|level| level.join(TRUTH).is_file());
    ensure!(!levels.is_empty(), "{} has no {TRUTH}, and nor has any folder in it", folder.display());
    let pictures = repository().join("target/score");
    fs::create_dir_all(&pictures)?;
    println!(
        "| Level | Rooms | Right answer | Merged | Misplaced | Openings found | Passages | False portals | Shapes |"
    );
    let (mut failures, mut faults) = (Vec::new(), String::new());
    for level in levels {
        let file = level.join(TRUTH);
        let truth: Truth =
            serde_json::from_slice(&fs::read(&file)?).with_context(|| format!("cannot read {}", file.display()))?;
        let (name, meshes) = (
            level.canonicalize()?.file_name().unwrap_or_default().display().to_string(),
            [level.join("shell.obj"), level.join("clutter.obj")],
        );
        for (count, name) in
            [(1, name.clone()), (2, name + " with clutter")].into_iter().take(1 + usize::from(meshes[1].is_file()))
        {
            let geometry = files::read(&meshes[..count])?;
            let plan = bake(|| Ok(geometry.level()), DEFAULT_CELL_METERS)?.0;
            let score = Score::of(&plan, &truth);
            let most = truth.spaces.len() - truth.outdoor_spaces.len().min(truth.spaces.len());
            let least = Some(truth.air_volumes_all_shut.len()).filter(|&count| count > 0).unwrap_or(most);
            let (rooms, openings, found) =
                (plan.rooms.len(), truth.openings.len(), truth.openings.len() - score.missed.len());
            println!(
                "| {name} | {rooms} | {least} to {most} | {} | {} | {found} of {openings} | {} | {} | {} |",
                score.merged,
                score.misplaced.len(),
                score.passages.len(),
                score.false_portals.len(),
                plan.rooms.iter().map(|room| room.shapes.len()).sum::<usize>()
            );
            for portal in score.false_portals.iter().map(|&index| plan.openings[index]) {
                let (size, sides) =
                    (portal.size.truncate(), if portal.rooms.contains(&None) { "outdoors" } else { "a room" });
                faults += &format!("{name}: a false portal of {size:.1} to {sides}, at {:.1}\n", portal.center);
            }
            for &index in &score.missed {
                faults += &format!("{name}: the opening at {:.1} is missed\n", truth.openings[index].centre);
            }
            floor_plan::draw(&geometry, &plan, &truth, &score, &pictures.join(name.replace(' ', "-") + ".png"))?;
            let is_sound = score.merged == 0
                && score.false_portals.len() <= MOST_FALSE_PORTALS
                && score.misplaced.is_empty()
                && found as f32 >= LEAST_FOUND * openings as f32;
            failures.extend((!is_sound || !(least..=most).contains(&rooms)).then_some(name));
        }
    }
    println!("{faults}Floor plans are in {}", pictures.display());
    ensure!(failures.is_empty(), "these fall short: {}", failures.join(", "));
    Ok(())
}
