use propagation_core::Snapshot;
use propagation_core::scene::BedId;

use crate::level::*;

#[test]
fn a_restored_snapshot_sounds_the_same() {
    for seed in 0..20 {
        let mut building = Building::random(seed);
        let (mut rig, listener) = (building.rig(), building.anywhere());
        rig.tick(listener);
        let saved = Snapshot::of(&rig.core);
        let loaded = Snapshot::from_json(&saved.to_json().unwrap()).unwrap();
        assert_eq!(loaded, saved);
        let mut restored = Rig { core: loaded.restore(), ..Rig::default() };
        restored.tick(loaded.listener.unwrap());
        for bed in (0..3).map(BedId) {
            assert_eq!(restored.arrivals(bed), rig.arrivals(bed));
        }
    }
}

#[test]
fn a_damaged_or_newer_snapshot_is_refused() {
    let text = Snapshot::of(&Rig::row(1).core).to_json().unwrap();
    assert!(Snapshot::from_json(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).is_ok());
    assert!(Snapshot::from_json(&text[..text.len() / 2]).is_err());
    let newer = Snapshot::from_json(&text.replace("\"format_version\": 1", "\"format_version\": 7"));
    assert!(newer.unwrap_err().to_string().contains("format 7"));
}
