use propagation_harness::audio::Clip;

use crate::case::record;
use crate::measure::*;

/// The level of what follows a step, after its first reflections.
fn tail_db(step: &Clip) -> f32 {
    step.between(0.06, 0.3).db()
}

#[test]
fn under_a_roof_steps_ring_and_a_sound_outside_stays_as_it_was() {
    let take = record("open_zones.porch");
    for label in ["outside from -6", "outside from -4", "outside from 0"] {
        near(label, take.span(label).db() - take.span("outside from -16").db(), 0.0, 1.0);
    }
    within("the tail gains", tail_db(&take.span("step inside")) - tail_db(&take.span("step outside")), 10.0..);
    assert_eq!(take.note("entered"), true);
}

#[test]
fn an_open_zone_s_bed_is_heard_from_its_side_and_falls_with_distance() {
    let take = record("open_zones.market");
    let [far, close, inside] = ["at 60", "at 20", "at 0"].map(|label| take.span(label));
    near("inside", inside.db(), TONE_DB, 0.1);
    near("its balance", inside.balance_db(), 0.0, 0.1);
    within("10 m outside", close.db() - inside.db(), -15.0..-6.0);
    within("50 m outside", far.db() - close.db(), -15.0..-9.0);
    within("its balance there", far.balance_db().max(close.balance_db()), ..-3.0);
    within("click ratio", click_ratio(&take.span("leaving"), 200.0), ..2.0);
}

#[test]
fn water_takes_30_db_and_the_treble_within_100_ms_and_carries_sound_fast() {
    let take = record("open_zones.pool");
    let loss = |hertz| tone_db(&take.span("air"), hertz) - tone_db(&take.span("water"), hertz);
    within("bass", loss(200.0), 24.0..36.0);
    within("treble", loss(4000.0) - loss(200.0), 15.0..);
    for what in ["bed", "sound"] {
        let [above, diving, surfacing] = ["above", "diving", "surfacing"].map(|it| take.span(&format!("{what} {it}")));
        near(&format!("{what}, 100 ms after diving"), diving.between(0.1, 0.11).db() - above.db(), -30.0, 3.0);
        near(&format!("{what}, 100 ms after surfacing"), surfacing.between(0.1, 0.11).db() - above.db(), 0.0, 1.0);
        within(&format!("{what}, click ratio"), click_ratio(&diving, 200.0).max(click_ratio(&surfacing, 200.0)), ..2.0);
    }
    let far = take.span("far");
    near("seconds over 148 m", onset(&far), 0.1, 0.035);
    within("its balance", far.between(0.3, 0.8).balance_db(), 0.2..3.0);
}

#[test]
fn the_baker_makes_open_zones_for_a_roof_and_a_courtyard() {
    let take = record("open_zones.baked");
    for label in ["step at 30", "step at 0"] {
        within(label, tail_db(&take.span(label)) - tail_db(&take.span("step at 18")), 4.0..);
    }
}
