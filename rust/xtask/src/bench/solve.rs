//! Runs the core's own benchmark, which needs an optimised build, and prints its results as a table.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use propagation_harness::cargo;
use serde::Deserialize;

use super::curves::{self, Curves, Line};
use super::print_heading;
use super::samples::Samples;

/// The number of zones that the other sizes are compared with.
const REFERENCE_ZONES: f64 = 200.0;

#[derive(Deserialize)]
struct Row {
    zones: f64,
    solves: Samples,
    ticks: Samples,
    baseline: Samples,
    bytes: f64,
}

pub fn run(picture: &Path) -> Result<()> {
    let arguments = ["bench", "--quiet", "--package", "propagation-core", "--bench", "solve"];
    let output = cargo().args(arguments).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the core's benchmark failed");
    let rows: Vec<Row> = serde_json::from_slice(&output.stdout)?;
    let reference = rows.iter().find(|row| row.zones == REFERENCE_ZONES).context("a size is missing")?;
    print_heading(&[
        "Zones",
        "A full solve, ms (mean / median / 99%)",
        "Dijkstra for each source, ms",
        "Times faster",
        "Time, over 200 zones'",
        "Memory, MB",
        "Memory, over 200 zones'",
        "99% tick over mean",
    ]);
    for Row { zones, solves, ticks, baseline, bytes } in &rows {
        let (faster, longer) = (baseline.mean() / solves.mean(), solves.mean() / reference.solves.mean());
        let (megabytes, larger, spikes) = (bytes / 1e6, bytes / reference.bytes, ticks.spikiness());
        println!(
            "| {zones} | {solves} | {baseline} | {faster:.0} | {longer:.1} | {megabytes:.1} | {larger:.1} | {spikes:.1} |"
        );
    }
    let line = |times: fn(&Row) -> &Samples| rows.iter().map(|row| times(row).mean() / 1000.0).collect();
    let chart = Curves {
        title: "A full solve, with 2 portals and 5 sources for each zone",
        unit: "Zones",
        sizes: rows.iter().map(|row| row.zones).collect(),
        lines: vec![
            Line { name: "Dijkstra for each source", times: line(|row| &row.baseline) },
            Line { name: "Audio Propagation", times: line(|row| &row.solves) },
        ],
    };
    curves::draw(&[chart], picture)
}
