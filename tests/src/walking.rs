use crate::case::{Recording, record};
use crate::measure::*;

fn assert_smooth(case: &str) -> Recording {
    let take = record(case);
    let deepest = take.span("out").between(0.0, 0.5).db();
    within(&format!("{case}, three rooms in"), deepest - take.span("outdoors").db(), -45.0..-10.0);
    for direction in ["in", "out"] {
        within(&format!("{case}, largest step going {direction}"), take.span(direction).largest_step_db(), ..3.0);
    }
    take
}

#[test]
fn a_tone_never_steps_or_clicks_through_doorways() {
    for case in ["walking.tone", "walking.thin_tone", "walking.tone_with_many_windows"] {
        let take = assert_smooth(case);
        for direction in ["in", "out", "run in", "run out"] {
            within(&format!("{case}, click ratio, {direction}"), click_ratio(&take.span(direction), 200.0), ..2.0);
        }
    }
}

#[test]
fn noise_never_steps_through_doorways() {
    for case in ["walking.pink", "walking.thin_pink", "walking.pink_with_many_windows"] {
        assert_smooth(case);
    }
}

#[test]
fn backing_out_of_a_doorway_retraces_level_and_cutoff() {
    let take = record("walking.backing_out");
    for hertz in [200.0, 6000.0] {
        let at = |stop: usize| tone_db(&take.span(&stop.to_string()), hertz);
        within("change up to the middle", at(0) - at(3), 1.0..);
        for stop in 0..3 {
            near("out against in", at(6 - stop) - at(stop), 0.0, 0.02);
        }
    }
}

#[test]
fn a_house_on_a_train_sounds_as_it_does_at_rest() {
    let take = record("walking.on_a_train");
    for window in take.span("moving").windows(0.25, 0.25) {
        near("moving against still", window.db() - take.span("at rest").db(), 0.0, 0.05);
    }
}
