//! A soak test that makes bursts of random changes, called storms. Set `CHAOS_SECONDS` for a longer run, and
//! `CHAOS_SEED` for different changes.

use std::time::Duration;

use serde_json::Value;

use crate::case::{GODOT, Project};
use crate::measure::*;

#[test]
fn storms_of_changes_leave_no_error_no_bad_sample_and_nothing_behind() {
    let chosen = |name: &str, usual: u64| std::env::var(name).map_or(usual, |value| value.parse().unwrap());
    let (seconds, seed) = (chosen("CHAOS_SECONDS", 30), chosen("CHAOS_SEED", 1));
    let project = Project::new().with_physics("Jolt Physics").with("audio_propagation/adopt_players=true");
    let mut command = GODOT.open(&project.root);
    command.args(["--headless", "--max-fps", "60", "--", "chaos", "storms"]);
    command.env("CHAOS_SECONDS", seconds.to_string()).env("CHAOS_SEED", seed.to_string());
    // By default glibc keeps up to 20 MB of large freed blocks, which would look like a leak.
    command.env("MALLOC_MMAP_THRESHOLD_", "32768");
    let finished = project.run_within(&mut command, Duration::from_secs(2 * seconds + 300));

    // The addon's warnings about bad input are expected, up to a limit. Any other message is a failure.
    let lines = finished.log.lines().zip(finished.log.lines().skip(1));
    let is_on_bad_input = |(_, place): &(&str, &str)| place.contains("at: audio_propagation::input::");
    let warnings: Vec<_> = lines.filter(is_on_bad_input).map(|(line, _)| line).collect();
    let errors: Vec<_> = finished.complaints().into_iter().filter(|line| !warnings.contains(line)).collect();
    assert!(finished.status.success() && errors.is_empty(), "{}: {errors:#?}", finished.status);
    within("warnings", warnings.len() as f32, 20.0..700.0);

    let notes = project.notes();
    let number = |value: &Value| value.as_f64().unwrap() as f32;
    within("changes", number(&notes["changes"]), 4000.0..);
    within("those from within signals", number(&notes["from_signals"]), 50.0..);
    within("the most voices", number(&notes["most_voices"]), 12.0..);
    within("adopted players, summed over the frames", number(&notes["adopted"]), 1000.0..);
    within("the loudest sample", number(&notes["loudest"]), 0.01..);

    // The pools grow to the highest limits that the storms have set, so growth in the first third is not a leak.
    let calms = notes["calms"].as_array().unwrap();
    let (early, last) = (&calms[calms.len() / 3], &calms[calms.len() - 1]);
    let growth = |key: &str| number(&last[key]) - number(&early[key]);
    println!("storms: {}, and at the end: {last}", calms.len());
    within("megabytes gained, beyond new voices", growth("kilobytes") / 1024.0 - 0.02 * growth("players"), ..16.0);
    within(
        "objects gained, beyond new voices",
        growth("objects") - 5.0 * growth("players") - 2.0 * growth("captures"),
        ..=10.0,
    );
}
