//! Solves a saved snapshot without the engine.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use propagation_core::Snapshot;

pub fn describe(file: &Path) -> Result<String> {
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let snapshot = Snapshot::from_json(&text)
        .with_context(|| format!("{} is damaged, or is not a snapshot; save it again", file.display()))?;
    let listener = snapshot.listener.context("the snapshot has no listener; save it while a camera is current")?;
    let mut core = snapshot.restore()?;
    core.tick(Some(listener), 1.0 / 60.0);
    let zone = core.listener_zone().and_then(|id| core.scene.zone(id)).map_or("no zone", |zone| &zone.name);
    let mut report = format!("The listener is at {listener:.2}, in {zone}.\n");
    let of_bed = |id| core.arrivals(id).map(|(arrival, path)| (*arrival, path.to_vec())).collect::<Vec<_>>();
    let mut heard: Vec<_> = snapshot.beds.iter().map(|(id, bed)| (&bed.name, "all round", of_bed(*id))).collect();
    let of_sound = |id| core.sound_arrivals(id).into_iter().map(|path| (path.arrival, path.portals)).collect();
    heard.extend(snapshot.sounds.iter().map(|(id, sound)| (&sound.name, "straight", of_sound(*id))));
    for (name, without_portals, arrivals) in heard {
        if arrivals.is_empty() {
            writeln!(report, "{name}: not heard")?;
        }
        for (arrival, path) in arrivals {
            let names: Vec<_> = path.iter().filter_map(|&id| Some(core.scene.portal(id)?.name.as_str())).collect();
            let via =
                if names.is_empty() { without_portals.to_owned() } else { format!("through {}", names.join(", ")) };
            writeln!(report, "{name}: {:.1} dB, {:.0} Hz, {via}", arrival.gain.0, arrival.cutoff.0)?;
        }
    }
    Ok(report)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_snapshot_of_format_1_still_replays() {
        let report = super::describe(&propagation_harness::repository().join("tests/fixtures/snapshot-1.json"));
        assert_eq!(
            report.unwrap(),
            "The listener is at [6.00, 0.00, 0.00], in Room1.\nRain: -41.5 dB, 500 Hz, through Window, Door\n"
        );
    }
}
