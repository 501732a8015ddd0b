use propagation_harness::audio::Clip;

use crate::case::record;
use crate::measure::*;

fn balances(clip: &Clip) -> Vec<f32> {
    clip.windows(0.1, 0.1).map(|window| window.balance_db()).collect()
}

#[test]
fn a_machine_behind_the_left_wall_comes_late_from_the_corridor_on_the_right() {
    let take = record("point_paths.corridor");
    // The path runs to the door's jamb, along two corridors, and across the machine's room.
    let meters = 3f32.hypot(0.5) + 8.5 + 8.0 + 9f32.hypot(1.0);
    near("length of the path", take.number("distance"), meters, 0.01);
    for speed in [343.0, 34.3] {
        let [prompt, late] = [false, true].map(|delayed| take.span(&format!("{speed} {delayed}")));
        within("right over left", late.balance_db(), 3.0..);
        near("delay less the path's, in ticks", (onset(&late) - onset(&prompt) - meters / speed) * 60.0, 0.0, 2.0);
    }
}

#[test]
fn a_source_that_orbits_between_two_doorways_moves_evenly_from_side_to_side() {
    for case in ["point_paths.orbit_tone", "point_paths.orbit_noise"] {
        let orbit = record(case).span("orbit");
        within(&format!("{case}, largest step"), orbit.largest_step_db(), ..3.0);
        let balances = balances(&orbit);
        // The source is right of the middle for the first 4 s of every 8.
        for (index, balance) in balances.iter().enumerate().filter(|(index, _)| (5..38).contains(&(index % 40))) {
            assert!((*balance > 0.0) == (index / 40 % 2 == 0), "{case}: {balance} dB at {index}: {balances:.1?}");
        }
        let flips = balances[5..].windows(2).filter(|pair| (pair[0] > 0.0) != (pair[1] > 0.0)).count();
        assert_eq!(flips, 3, "{case}: {balances:.1?}");
        within("furthest to the right", balances.iter().copied().fold(0.0, f32::max), 3.0..);
    }
}

#[test]
fn a_listener_who_walks_through_an_arch_off_centre_keeps_the_sound_on_its_side() {
    let take = record("point_paths.arch");
    for label in ["tone in", "tone out", "noise in", "noise out"] {
        for x in [-2.5, 2.0, 2.7] {
            let clip = take.span(&format!("{label} {x}"));
            within(&format!("{label} {x}, largest step"), clip.largest_step_db(), ..3.0);
            within(
                &format!("{label} {x}, least right over left"),
                balances(&clip).into_iter().fold(99.0, f32::min),
                0.0..,
            );
        }
    }
}

#[test]
fn a_source_crosses_doorways_as_smoothly_as_a_listener() {
    let take = record("point_paths.doorways");
    for (walker, largest_step) in [("listener", 3.0), ("source", 3.0), ("carried", 0.5)] {
        within(&format!("{walker}, largest step"), take.span(walker).largest_step_db(), ..largest_step);
        within(&format!("{walker}, click ratio"), click_ratio(&take.span(walker), 200.0), ..2.0);
    }
}

#[test]
fn reverb_leaves_a_sound_its_side_and_its_smoothness() {
    within(
        "corridor, right over left",
        record("point_paths.corridor_with_reverb").span("343 true").balance_db(),
        3.0..,
    );
    let orbit = record("point_paths.orbit_with_reverb").span("orbit");
    within("orbit, largest step", orbit.largest_step_db(), ..3.0);
    within("orbit, to the right", orbit.between(1.0, 3.0).balance_db(), 0.5..);
    within("orbit, to the left", orbit.between(5.0, 7.0).balance_db(), ..-0.5);
    let take = record("point_paths.arch_with_reverb");
    for label in ["tone in", "tone out", "noise in", "noise out"]
        .map(|walk| [-2.5, 2.0, 2.7].map(|x| format!("{walk} {x}")))
        .as_flattened()
    {
        within(&format!("arch, {label}, largest step"), take.span(label).largest_step_db(), ..3.0);
    }
    let take = record("point_paths.doorways_with_reverb");
    for walker in ["listener", "source", "carried"] {
        within(&format!("{walker}, largest step"), take.span(walker).largest_step_db(), ..3.0);
        within(&format!("{walker}, click ratio"), click_ratio(&take.span(walker), 200.0), ..2.0);
    }
}

#[test]
fn portals_walls_and_rooms_take_what_they_are_set_to() {
    let take = record("point_paths.losses");
    let change = |label: &str, hertz: f32| tone_db(&take.span(label), hertz) - tone_db(&take.span("open"), hertz);
    for (label, expected) in [("a tenth", -20.0), ("two halves", -12.04), ("muffled", -9.0), ("disabled", 0.0)] {
        near(&format!("{label}, bass"), change(label, 200.0), expected, 0.1);
        near(&format!("{label}, treble"), change(label, 10_000.0), expected, 0.1);
    }
    silent("sealed", &take.span("sealed"));
    near("wall, bass", change("wall", 200.0), -20.0, 0.2);
    within("wall, treble", change("wall", 10_000.0), ..-60.0);
}

#[test]
fn a_sound_in_no_zone_is_clear_unless_the_project_silences_it() {
    let take = record("point_paths.outside_the_graph");
    near("not silenced", take.span("not silenced").db(), POINT_TONE_DB, 0.1);
    silent("silenced", &take.span("silenced"));
    near("not propagated", take.span("not propagated").db(), POINT_TONE_DB, 0.1);
}

#[test]
fn a_sound_behind_a_shut_door_is_muffled_from_its_first_block() {
    let take = record("point_paths.behind_a_shut_door");
    let steady = take.span("steady").db();
    near("steady", steady, POINT_TONE_DB - 20.0, 0.2);
    near("after 0.1 s", take.span("start").between(0.1, 0.5).db(), steady, 0.1);
    for label in ["start", "swapped"] {
        within(&format!("{label}, loudest moment"), loudest_db(&take.span(label)) - steady, ..1.5);
        within(&format!("{label}, click ratio"), click_ratio(&take.span(label).between(0.06, 0.5), 300.0), ..2.0);
    }
    within("the new stream's treble", tone_db(&take.span("swapped").between(0.0, 0.1), 7000.0) - steady, ..-40.0);
}

#[test]
fn a_hundred_metres_of_air_take_what_iso_9613_says() {
    let take = record("point_paths.air");
    for (hertz, expected, tolerance) in [(200.0, -0.1, 0.2), (4200.0, -3.3, 0.5), (8400.0, -11.5, 2.5)] {
        let loss = tone_db(&take.span("usual"), hertz) - tone_db(&take.span("none"), hertz);
        near(&format!("{hertz} Hz"), loss, expected, tolerance);
    }
}

#[test]
fn a_dry_sound_is_still_heard_round_four_corners() {
    let take = record("point_paths.four_corners");
    within("metres", take.number("distance"), 28.0..36.0);
    within("against 3 m", take.span("far").db() - take.span("near").db(), -70.0..-15.0);
    within("right over left", take.span("far").balance_db(), 3.0..);
}
