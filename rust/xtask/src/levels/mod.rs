//! Bakes folders of levels, to score the baker and to time it.

pub mod files;
mod floor_plan;
pub mod score;

use std::time::Instant;

use anyhow::{Result, anyhow};
use propagation_bake::{Job, Level, Plan, Progress, Refusal};

/// Reads a level and bakes it. Returns the plan and the time that both took, in seconds.
pub fn bake(read: impl FnOnce() -> Result<Level, Refusal>, cell: f32) -> Result<(Plan, f32)> {
    let start = Instant::now();
    let job =
        read().and_then(|level| Job::new(level, cell)).map_err(|refusal| anyhow!("it was refused: {refusal:?}"))?;
    let plan = job.run(std::thread::available_parallelism()?.get(), &Progress::default());
    Ok((plan.ok_or(anyhow!("it was cancelled"))?, start.elapsed().as_secs_f32()))
}
