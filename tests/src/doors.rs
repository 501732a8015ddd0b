use crate::case::record;
use crate::measure::*;

#[test]
fn a_door_opens_steadily_and_promptly() {
    let take = record("doors.steps");
    let [bass, treble] = [100.0, 8000.0]
        .map(|hertz| ["0.00", "0.25", "0.50", "0.75", "1.00"].map(|step| tone_db(&take.span(step), hertz)));
    for step in 1..5 {
        within("bass gained", bass[step] - bass[step - 1], 2.0..);
        within("treble gained over the bass", (treble[step] - bass[step]) - (treble[step - 1] - bass[step - 1]), 0.5..);
    }
    near("shut, bass", bass[0] - bass[4], -20.0, 0.5);

    for (label, from, to) in [("shutting", "1.00", "0.00"), ("opening", "0.00", "1.00")] {
        let levels: Vec<_> = take.span(label).windows(0.01, 0.01).map(|window| window.db()).collect();
        let [from, to] = [from, to].map(|step| take.span(step).db());
        let starts = levels.iter().position(|level| (level - from).abs() > 1.0).unwrap() + 1;
        let ends = levels.iter().rposition(|level| (level - to).abs() > 1.0).unwrap() + 1;
        within(&format!("{label}, seconds to move 1 dB"), starts as f32 / 100.0, ..=0.1);
        within(&format!("{label}, seconds to come within 1 dB"), ends as f32 / 100.0, ..=0.75);
    }
}

#[test]
fn a_slammed_door_does_not_click() {
    let slamming = record("doors.slammed").span("slamming");
    within("it moves the level", slamming.largest_step_db(), 6.0..);
    within("click ratio", click_ratio(&slamming, 200.0), ..2.0);
}

#[test]
fn each_kind_of_change_forces_one_solve() {
    within("level", record("doors.forced_solves").mix.db(), -60.0..);
}

#[test]
fn a_door_without_a_signal_is_polled_and_a_freed_one_is_open() {
    let take = record("doors.polled");
    for (label, expected) in [("shut", -20.0), ("curved", -5.19), ("freed", 0.0)] {
        near(label, take.span(label).db() - take.span("open").db(), expected, 0.1);
    }
}

#[test]
fn a_follower_watches_a_hinged_or_sliding_door() {
    let take = record("doors.followed");
    for (label, expected) in [("half", 14.81), ("slid open", 20.0)] {
        near(label, take.span(label).db() - take.span("shut").db(), expected, 0.1);
    }
}
