use propagation_harness::audio::Clip;

use crate::case::{Project, record};
use crate::measure::*;

/// The largest change of balance between two moments that are 85 ms apart.
fn largest_pan_step(clip: &Clip) -> f32 {
    let balances: Vec<_> = clip.windows(0.02, 0.017).map(|window| window.balance_db()).collect();
    balances.windows(6).map(|span| (span[5] - span[0]).abs()).fold(0.0, f32::max)
}

#[test]
fn a_river_holds_its_level_and_side_and_its_pan_never_jumps() {
    let take = record("extent.walking");
    let beside: Vec<_> = take.span("beside").windows(0.1, 0.1).collect();
    let levels = || beside.iter().map(Clip::db);
    within("the level's range", levels().fold(f32::MIN, f32::max) - levels().fold(f32::MAX, f32::min), ..1.0);
    near("its level, against a point 5.1 m away", beside[0].db() - POINT_TONE_DB, -14.15, 0.2);
    within("the least balance", beside.iter().map(Clip::balance_db).fold(f32::MAX, f32::min), 3.0..);
    let crossing = take.span("crossing");
    within("the balance beyond it", crossing.between(6.0, 6.5).balance_db(), ..-3.0);
    for label in ["crossing", "bend"] {
        within(&format!("{label}, pan in 85 ms"), largest_pan_step(&take.span(label)), ..3.0);
        within(&format!("{label}, click ratio"), click_ratio(&take.span(label), 200.0), ..2.0);
    }
}

#[test]
fn a_crowd_is_all_round_from_inside_and_a_point_from_afar() {
    let take = record("extent.crowd");
    for label in ["speakers at 2", "speakers at 9", "headphones at 2", "headphones at 9"] {
        near(label, take.span(label).balance_db(), 0.0, 1.0);
    }
    near("level from 200 m", take.span("far").db() - take.span("point").db(), 0.0, 1.0);
    near("balance from 200 m", take.span("far").balance_db() - take.span("point").balance_db(), 0.0, 1.0);
}

#[test]
fn a_sound_follows_every_change_to_its_path_and_its_shape() {
    let take = record("extent.editing");
    near("a sensor 2 m from the bank", take.number("sensor"), -6.0, 0.5);
    for (label, meters) in [
        ("at first", 10.0),
        ("moved", 20.0),
        ("extended", 5.0),
        ("scaled", 9.02),
        ("sheared", 19.61),
        ("freed", 4.0),
        ("boxed", 2.2),
        ("shrunk", 4.0),
        ("turned", 2.2f32),
    ] {
        near(label, take.span(label).db() - POINT_TONE_DB, -20.0 * meters.log10(), 0.3);
    }
}

#[test]
fn an_unusable_path_or_shape_is_a_point_with_one_warning() {
    let (take, finished) = Project::new().record_with_log("extent.faulty");
    assert_warns_once_each(&finished, &["Emitter Path has no curve", "Emitter Shape has no inside"]);
    for hertz in [200.0, 300.0] {
        near("level", tone_db(&take.span("points"), hertz), POINT_TONE_DB - 6.02, 0.2);
    }
}
