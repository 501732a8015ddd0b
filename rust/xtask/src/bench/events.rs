//! The longest frame after each kind of sudden event, against the same event with Godot's players.

use anyhow::Result;
use serde_json::{Value, json};

use super::print_heading;
use super::project::{Cost, Project};

/// The median round is shown, since a shared machine stalls now and then by itself.
const ROUNDS: usize = 3;
/// Godot's own longest frame counts as at least this many microseconds.
const LEAST_BASELINE: f64 = 1000.0;

fn building(side: u32, sounds: u32, more: Value) -> Value {
    with(json!({"scene": "building", "side": side, "walls": true, "zones": true, "sounds": sounds}), more)
}

fn field(options: Value) -> Value {
    with(json!({"scene": "field"}), options)
}

fn street(windows: u32, more: Value) -> Value {
    with(json!({"scene": "street", "windows": windows}), more)
}

fn with(mut case: Value, more: Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(option, value)| case[option] = value.clone());
    case
}

fn events() -> Vec<(&'static str, Value)> {
    vec![
        ("The first sound over a mesh of a million triangles", field(json!({"triangles": 1e6, "event": "shot"}))),
        (
            "Running up to that mesh",
            field(json!({"triangles": 1e6, "mesh_meters": 400, "sounds": 4, "event": "approach"})),
        ),
        ("One `GridMap` cell is set, among 100,000", field(json!({"cells": 1e5, "sounds": 4, "event": "cell"}))),
        ("A bed starts: 30 s of QOA", field(json!({"wav_seconds": 30, "qoa": true, "event": "bed"}))),
        ("A bed starts: ten minutes of PCM", field(json!({"wav_seconds": 600, "event": "bed"}))),
        ("The same as a point sound whose `loop_end` is 0", field(json!({"wav_seconds": 600, "event": "loop"}))),
        ("A door swings in a street of 1,000 open windows", street(1000, json!({"event": "far_shot"}))),
        ("The same, heard from outdoors", street(1000, json!({"outside": true, "event": "far_shot"}))),
        ("Ten shots among 200 walls and 100 sensors", field(json!({"bodies": 200, "sensors": 100, "event": "shots"}))),
        ("A teleport in 1,024 rooms", building(32, 64, json!({"bed": true, "warm_up": 240, "event": "teleport"}))),
        ("That level's first two seconds", building(32, 64, json!({"bed": true, "warm_up": 0}))),
        ("A ship of 196 rooms under way", building(14, 16, json!({"ship": true}))),
        ("The first sound among 8,000 static bodies", field(json!({"bodies": 8000, "event": "shot"}))),
        ("A lift moves among those", field(json!({"bodies": 8000, "lift": true, "sounds": 4, "warm_up": 240}))),
        ("The first sound over a `GridMap` of 100,000 cells", field(json!({"cells": 1e5, "event": "shot"}))),
        ("`bake_async()` swaps in 256 rooms", building(16, 16, json!({"zones": false, "event": "bake"}))),
    ]
}

/// These take long, so a short run leaves them out.
fn huge_bakes() -> Vec<(&'static str, Value)> {
    vec![
        (
            "`bake_async()` reads a `GridMap` of 100,000 cells",
            field(json!({"cells": 1e5, "cell_size": 1, "event": "bake"})),
        ),
        (
            "It reads a collider of a million triangles",
            field(json!({"triangles": 1e6, "cell_size": 1, "event": "bake"})),
        ),
        (
            "It reads a visible mesh of as many",
            field(json!({"triangles": 1e6, "visible": true, "cell_size": 1, "event": "bake"})),
        ),
    ]
}

impl Project {
    fn time_event<const N: usize>(&self, cases: [Value; N]) -> Result<[Cost; N]> {
        let cases = cases.map(|case| with(json!({"frames": 120, "warm_up": 60}), case));
        self.time(if self.is_short { 1 } else { ROUNDS }, cases)
    }

    pub fn events(&self) -> Result<()> {
        print_heading(&["Event", "Worst frame, ms", "With Godot's players", "Ratio, counting theirs as at least 1 ms"]);
        for (name, case) in events().into_iter().chain(huge_bakes().into_iter().filter(|_| !self.is_short)) {
            let plain = with(case.clone(), json!({"plain": true, "zones": false}));
            let [ours, theirs] = self.time_event([case, plain])?.map(|cost| cost.worst.percentile(50));
            let ratio = ours / theirs.max(LEAST_BASELINE);
            println!("| {name} | {:.1} | {:.1} | {ratio:.1} |", ours / 1000.0, theirs / 1000.0);
        }
        println!();
        print_heading(&["Level", "Mean frame, ms", "With ten times as much", "Ratio"]);
        for (name, cases) in [
            ("A street of 100 windows", [100, 1000].map(|windows| street(windows, json!({})))),
            ("A ship of 25 rooms", [5, 16].map(|side| building(side, 16, json!({"ship": true})))),
        ] {
            let [small, large] = self.time_event(cases)?.map(|cost| cost.frames.mean() / 1000.0);
            println!("| {name} | {small:.2} | {large:.2} | {:.1} |", large / small);
        }
        Ok(())
    }
}
