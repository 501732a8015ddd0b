//! Bakes folders of levels, to score the baker and to time it.

pub mod files;
mod floor_plan;
pub mod score;

use std::time::Instant;

use anyhow::{Result, anyhow};
use propagation_bake::{DEFAULT_CELL_METERS, Job, Plan, Progress};
use propagation_harness::levels::LevelBuilder;

/// Bakes with the default settings, and returns the plan and the time that it took, in seconds.
pub fn bake(level: &LevelBuilder) -> Result<(Plan, f32)> {
    let start = Instant::now();
    let job = Job::new(level.level(), DEFAULT_CELL_METERS).map_err(|refusal| anyhow!("it was refused: {refusal:?}"))?;
    Ok((
        job.run(std::thread::available_parallelism()?.get(), &Progress::default())
            .ok_or(anyhow!("it was cancelled"))?,
        start.elapsed().as_secs_f32(),
    ))
}
