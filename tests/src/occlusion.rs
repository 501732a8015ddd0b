use propagation_harness::audio::{Clip, STEP_SECONDS};

use crate::case::{PHYSICS_ENGINES, Project, Recording, record, run_checks};
use crate::measure::*;

const BANDS: [f32; 4] = [125.0, 500.0, 2000.0, 8000.0];

/// Records a case under each physics engine, with physics on the main thread and on a separate one.
fn under_every_physics(case: &str) -> Vec<Recording> {
    let kinds = PHYSICS_ENGINES.into_iter().flat_map(|engine| [(engine, false), (engine, true)]);
    let run = |(engine, threaded)| {
        println!("{engine}, threaded: {threaded}");
        let project = Project::new().with_physics(engine);
        project.with(&format!("physics/3d/run_on_separate_thread={threaded}")).record(case)
    };
    kinds.map(run).collect()
}

fn change(take: &Recording, label: &str, reference: &str, hertz: f32) -> f32 {
    tone_db(&take.span(label), hertz) - tone_db(&take.span(reference), hertz)
}

fn levels(clip: &Clip, hertz: f32) -> Vec<f32> {
    clip.windows(STEP_SECONDS, STEP_SECONDS / 4.0).map(|window| tone_db(&window, hertz)).collect()
}

fn largest_step(clip: &Clip, hertz: f32) -> f32 {
    let levels = levels(clip, hertz);
    levels.iter().zip(&levels[4..]).map(|(before, after)| (after - before).abs()).fold(0.0, f32::max)
}

#[test]
fn walking_behind_a_wall_is_a_smooth_loss_and_the_sound_moves_to_its_nearer_end() {
    for case in ["occlusion.wall_by_rays", "occlusion.wall_by_mesh"] {
        let take = record(case);
        let [bass, treble] = [125.0, 8000.0].map(|hertz| -change(&take, "at 0", "clear", hertz));
        within(&format!("{case}, bass lost"), bass, 2.0..30.0);
        within(&format!("{case}, more treble lost"), treble - bass, 6.0..);
        for hertz in BANDS {
            within(&format!("{case}, largest step at {hertz} Hz"), largest_step(&take.span("walk"), hertz), ..4.0);
        }
        // The straight line to the source points to the opposite side, so this shows that the detour sets the panning.
        within(&format!("{case}, right over left near the right end"), take.span("at 2").balance_db(), 1.0..);
        within(&format!("{case}, right over left near the left end"), take.span("at -2").balance_db(), ..-1.0);
    }
}

#[test]
fn the_top_of_the_treble_falls_smoothly_however_close_the_wall() {
    let take = record("occlusion.wall_from_close_by");
    for metres in ["3 3", "8 1", "1 8", "2 2"] {
        within(&format!("{metres}, largest step at 14 kHz"), largest_step(&take.span(metres), 14_000.0), ..4.0);
    }
}

#[test]
fn a_pole_changes_little_and_plain_sight_nothing() {
    let take = record("occlusion.pole");
    for hertz in BANDS {
        near(&format!("in plain sight, {hertz} Hz"), change(&take, "in plain sight", "bare", hertz), 0.0, 0.01);
        for label in ["pole -4.5", "pole 0", "pole 4.5"] {
            let lowest = levels(&take.span(label), hertz).into_iter().fold(0.0, f32::min);
            within(&format!("{label}, most lost at {hertz} Hz"), tone_db(&take.span("bare"), hertz) - lowest, ..2.0);
        }
    }
}

#[test]
fn a_collider_on_a_shut_portal_door_changes_nothing() {
    let take = record("occlusion.door_with_a_collider");
    for place in ["ahead", "aside", "leaning"] {
        let [with, without] = ["with", "without"].map(|label| take.span(&format!("{place}, {label}")).db());
        near(place, with - without, 0.0, 0.1);
        within(&format!("{place}, level"), with, -70.0..);
    }
}

#[test]
fn a_sound_that_starts_hidden_or_is_hidden_again_is_muffled() {
    for take in under_every_physics("occlusion.glimpse") {
        near("hidden", change(&take, "hidden", "seen", 125.0), -20.0, 0.1);
        near("hidden again", change(&take, "hidden again", "hidden", 125.0), 0.0, 0.1);
        within(
            "loudest moment of the start",
            loudest_db(&take.span("start")) - loudest_db(&take.span("hidden")),
            ..1.0,
        );
    }
}

#[test]
fn a_one_shot_is_measured_before_it_sounds() {
    let take = record("occlusion.one_shots");
    let attack = |label: &str| {
        let clip = take.span(label);
        clip.between(onset(&clip), onset(&clip) + 0.024)
    };
    within("hidden attack", loudest_db(&attack("hidden")) - attack("seen").db(), ..-20.0);
    near("attack when seen again", attack("seen again").db() - attack("seen").db(), 0.0, 0.3);
}

#[test]
fn a_gap_that_opens_beside_the_line_is_found_among_many_bodies() {
    run_checks("occlusion.opening_beside_the_line");
}

#[test]
fn colliders_count_as_they_move_and_only_on_the_mask() {
    for take in under_every_physics("occlusion.movers") {
        let lost = -change(&take, "pushed in", "clear", 125.0);
        within("pushed in", lost, 8.0..16.0);
        for (label, expected) in
            [("on another layer", 0.0), ("in the mask", lost), ("freed", 0.0), ("dropped in", lost)]
        {
            near(label, -change(&take, label, "clear", 125.0), expected, 0.5);
        }
        near("queried outside the step", 20.0 * take.number("occlusion"), lost, 0.5);
    }
}

#[test]
fn the_bodies_that_carry_a_source_or_a_listener_do_not_hide_it() {
    for take in under_every_physics("occlusion.carriers") {
        near("between", change(&take, "between", "bare", 125.0), -20.0, 0.1);
        near("carried", change(&take, "carried", "bare", 8000.0), 0.0, 0.05);
    }
}

#[test]
fn a_building_hides_its_own_sounds_and_a_prop_does_not_hide_the_one_inside_it() {
    record("occlusion.props_and_buildings");
}

#[test]
fn each_switch_turns_occlusion_off_and_on() {
    let take = record("occlusion.switches");
    for switch in ["use_occlusion", "use_propagation", "direct_line_of_sight", "enabled"] {
        near(switch, change(&take, switch, "bare", 8000.0), 0.0, 0.05);
        near(&format!("after {switch}"), change(&take, &format!("after {switch}"), "bare", 125.0), -20.0, 0.1);
    }
}

#[test]
fn glass_and_concrete_differ_and_the_nearest_material_counts() {
    let take = record("occlusion.materials");
    for (label, bass, middle) in [("glass", -17.7, -22.8), ("concrete", -32.0, -53.8), ("curtain", -1.0, -3.4)] {
        near(&format!("{label}, 125 Hz"), change(&take, label, "bare", 125.0), bass, 0.3);
        near(&format!("{label}, 2 kHz"), change(&take, label, "bare", 2000.0), middle, 1.0);
    }
    let presets = take.note("presets").as_object().unwrap();
    assert_eq!(presets.len(), 12);
    assert!(
        presets.values().all(|gain| (gain.as_f64().unwrap() + 40.0).abs() > 0.5),
        "one is the default: {presets:?}"
    );
}

#[test]
fn a_house_sounds_the_same_whatever_it_is_built_of() {
    // The detour runs to the doorway's jamb, along the wall's thickness of 1 m, and on to the listener.
    let (straight, detour) = (6.0, 2.0 * 2.5f32.hypot(2.5) + 1.0);
    for take in under_every_physics("colliders.houses") {
        for kind in ["boxes", "hulls", "mesh", "csg", "grid"] {
            near(kind, change(&take, kind, "bare", 125.0), -20.0 * (detour - straight) / 5.0, 1.0);
            for distance in take.note(kind).as_array().unwrap() {
                near(&format!("{kind}, metres"), distance.as_f64().unwrap() as f32, detour, 0.25);
            }
        }
    }
}

#[test]
fn a_navigation_path_scales_occlusion_and_a_partial_one_does_not() {
    record("occlusion.path_length");
}

#[test]
fn with_no_zones_rain_is_as_loud_as_the_listener_is_outdoors_and_keeps_its_side() {
    let take = record("occlusion.rain_in_a_shed");
    let level = |label: &str| take.span(label).db() - take.span("bare").db();
    near("with no bounce after the ground", level("ground alone"), -3.0, 0.3);
    near("outdoors", level("outdoors"), 0.0, 0.3);
    within("porch", level("porch"), -10.0..-2.0);
    within("inside", level("inside") - level("porch"), ..-6.0);
    for label in ["inside", "to the door", "porch"] {
        let balances = take.span(label).windows(0.1, 0.1).map(|window| window.balance_db()).collect::<Vec<_>>();
        within(&format!("{label}, least right over left"), balances.iter().copied().fold(99.0, f32::min), 0.5..);
        let steps = balances.windows(2).map(|pair| (pair[1] - pair[0]).abs());
        within(&format!("{label}, largest change of side"), steps.fold(0.0, f32::max), ..1.0);
    }
    within("largest step on the way out", take.span("out").largest_step_db(), ..3.0);
    within("loudest moment of a start", loudest_db(&take.span("restart")) - loudest_db(&take.span("inside")), ..3.0);
}

#[test]
fn bodies_with_no_node_and_walls_with_one_side_hide_a_sound() {
    for engine in PHYSICS_ENGINES {
        let take = Project::new().with_physics(engine).record("colliders.odd_colliders");
        for key in ["server", "front", "back"] {
            near(key, take.number(key), (2.0 * 5f32.hypot(4.0) - 10.0) / 5.0, 0.05);
        }
    }
}

#[test]
fn a_hill_hides_a_sound() {
    for take in under_every_physics("colliders.terrain") {
        within("behind a ridge 4.5 m above the ears", take.number("hill"), 0.9..);
    }
}

#[test]
fn bounced_rays_follow_edits_to_the_level() {
    let take = record("colliders.edits");
    for kind in ["boxes", "csg", "grid"] {
        for (amount, expected) in take.note(kind).as_array().unwrap().iter().zip([1.0, 0.41, 1.0]) {
            near(kind, amount.as_f64().unwrap() as f32, expected, 0.05);
        }
    }
}

#[test]
fn drawing_the_rays_changes_no_sound_and_leaves_nothing_behind() {
    let take = record("occlusion.drawing");
    near("drawn", change(&take, "on", "off", 2000.0), 0.0, 0.01);
}

#[test]
fn bad_materials_and_settings_get_one_message_each() {
    let (take, finished) = Project::new().record_with_log("occlusion.bad_input");
    let topics =
        ["Mislabelled", "transmission", "scattering", "ray_count", "ray_bounces", "full_occlusion", "occlusion_model"];
    assert_warns_once_each(&finished, &topics);
    near("repaired", change(&take, "repaired", "mislabelled", 125.0), 0.0, 0.1);
    within("opaque", take.span("opaque").db_or_silence(), ..-100.0);
}
