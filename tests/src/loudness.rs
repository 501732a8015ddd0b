use propagation_harness::audio::Clip;

use crate::case::{Recording, record};
use crate::measure::*;

fn low_db(clip: &Clip) -> f32 {
    clip.band([150.0, 1500.0]).db()
}

/// The level of a span as played by an `AudioStreamPlayer3D`, and then by a `PropagatedSound3D`.
fn levels(take: &Recording, label: &str) -> [f32; 2] {
    ["AudioStreamPlayer3D", "PropagatedSound3D"].map(|class| low_db(&take.span(&format!("{class} {label}"))))
}

#[test]
fn a_room_adds_up_to_six_decibels_and_no_sound_grows_as_one_backs_away() {
    let take = record("loudness.backing_away");
    for tuning in ["default", "near", "loud", "steep", "ranged", "level"] {
        let mut quietest = f32::INFINITY;
        for meters in [1, 2, 4, 7, 14] {
            let [plain, ours] = levels(&take, &format!("{tuning} {meters}"));
            within(&format!("{tuning}, {meters} m, over Godot's player"), ours - plain, 0.0..6.5);
            quietest = quietest.min(ours);
            within(&format!("{tuning}, {meters} m, over any nearer place"), ours - quietest, ..0.5);
        }
    }
}

#[test]
fn the_limit_holds_in_a_closet_and_with_no_zones_and_can_be_changed() {
    let take = record("loudness.limits");
    let cases = [("closet", 6.0), ("no zone", 6.0), ("limit 0", 0.0), ("limit 12", 12.0), ("limit inf", 17.7)];
    for (label, limit) in cases {
        let [plain, ours] = levels(&take, label);
        within(label, ours - plain, limit - 1.5..limit + 0.5);
    }
}

#[test]
fn reverb_send_db_moves_the_tail_and_the_dry_sound_makes_up_for_one_that_is_gone() {
    let take = record("loudness.sends");
    for send in [-12.0, 6.0] {
        let tail = low_db(&take.span(&format!("tail {send}"))) - low_db(&take.span("tail 0"));
        near(&format!("the tail at {send} dB"), tail, send, 1.0);
    }
    silent("the tail at -INF", &take.span("tail -inf"));
    near("the sound at -INF", low_db(&take.span("steady -inf")), low_db(&take.span("dry")), 0.3);
}

#[test]
fn a_shut_door_takes_off_as_much_as_with_no_limit() {
    let take = record("loudness.shutting");
    for label in ["0 1", "0 10", "1 1", "1 10"] {
        let [unlimited, limited] = ["inf", "6"].map(|limit| {
            let [open, shut] = [1, 0].map(|door| take.span(&format!("{label} {limit} {door}")).band([200.0, 400.0]));
            open.db() - shut.db()
        });
        within(&format!("{label}, against {unlimited:.1} dB"), limited, (unlimited - 1.0).max(17.0)..24.0);
    }
}

#[test]
fn with_no_zones_a_query_is_as_loud_as_what_is_heard() {
    let take = record("loudness.yard");
    let bass = |label: &str| take.span(label).band([200.0, 350.0]).db();
    for label in ["in to out", "in to far", "out to in", "far to in"] {
        near(label, bass(label) - bass("reference"), take.number(label), 3.0);
    }
}
