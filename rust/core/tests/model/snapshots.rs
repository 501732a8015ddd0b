//! Saving a level as JSON, and loading it again.

use propagation_core::Snapshot;
use propagation_core::scene::{BedId, SoundId};
use serde_json::Value;

use crate::building::{building, spot};
use crate::level::*;
use crate::random::check;

#[test]
fn a_restored_snapshot_sounds_the_same() {
    check(20, (building(), spot()), |(building, listener)| {
        let (mut rig, listener) = (building.rig(), building.point(listener));
        rig.tick(listener);
        let saved = Snapshot::of(&rig.core);
        let loaded = Snapshot::from_json(&saved.to_json().unwrap()).unwrap();
        assert_eq!(loaded, saved);
        let mut restored = Rig { core: loaded.restore().unwrap(), ..Rig::default() };
        restored.tick(loaded.listener.unwrap());
        for bed in (0..3).map(BedId) {
            assert_eq!(restored.arrivals(bed), rig.arrivals(bed));
        }
    });
}

/// The JSON pointer of every number in `value`, which is itself at `pointer`.
fn pointers_to_numbers(value: &Value, pointer: &str) -> Vec<String> {
    let under = |key: &dyn std::fmt::Display, value| pointers_to_numbers(value, &format!("{pointer}/{key}"));
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| under(key, value)).collect(),
        Value::Array(items) => items.iter().enumerate().flat_map(|(index, item)| under(&index, item)).collect(),
        Value::Number(_) => vec![pointer.to_owned()],
        _ => Vec::new(),
    }
}

#[test]
fn a_snapshot_with_any_number_damaged_is_refused_by_name_or_plays() {
    let mut rig = Rig::row(2);
    rig.core.sounds.set(SoundId(1), sound(1, glam::Vec3::X * 7.0, LOOP));
    rig.tick(glam::Vec3::ZERO);
    let whole: Value = serde_json::from_str(&Snapshot::of(&rig.core).to_json().unwrap()).unwrap();
    let damage = |pointer: &str, number: &str| {
        let mut damaged = whole.clone();
        *damaged.pointer_mut(pointer).unwrap() = serde_json::from_str(number).unwrap();
        Snapshot::from_json(&damaged.to_string())
    };
    for pointer in pointers_to_numbers(&whole, "") {
        for number in ["0", "-1", "1e-30", "1e29", "-1e29", "1e300", "4000000000"] {
            let Ok(snapshot) = damage(&pointer, number) else { continue };
            let mut rig = Rig { core: snapshot.restore().unwrap(), ..Rig::default() };
            rig.stay(snapshot.listener.unwrap(), 0.05);
            let arrivals = rig.core.sound_arrivals(SoundId(1));
            assert!(arrivals.iter().all(|heard| heard.arrival.gain.0.is_finite()), "{pointer} as {number}");
        }
    }
    let error = damage("/portals/1/1/door/openness", "-1").unwrap_err().to_string();
    assert_eq!(error, "portals[1][1].door.openness is -1, which is not between 0 and 1");
}

#[test]
fn a_damaged_or_newer_snapshot_is_refused() {
    let text = Snapshot::of(&Rig::row(1).core).to_json().unwrap();
    assert!(Snapshot::from_json(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).is_ok());
    assert!(Snapshot::from_json(&text[..text.len() / 2]).is_err());
    let newer = Snapshot::from_json(&text.replace("\"format_version\": 1", "\"format_version\": 7"));
    assert!(newer.unwrap_err().to_string().contains("format 7"));
}
