use propagation_harness::audio::Clip;

use crate::case::{Recording, record};
use crate::measure::*;
use crate::streams::with_imported_tones;

/// The same span as played by an `AudioStreamPlayer3D`, and then by a `PropagatedSound3D`.
fn both(take: &Recording, label: &str) -> [Clip; 2] {
    ["AudioStreamPlayer3D", "PropagatedSound3D"].map(|class| take.span(&format!("{class} {label}")))
}

#[test]
fn every_name_and_default_is_godot_s_and_a_scene_survives_a_change_of_type() {
    with_imported_tones().record("drop_in.names");
}

#[test]
fn scripts_see_the_same_states_and_signals() {
    record("drop_in.states");
}

#[test]
fn in_the_open_it_is_as_loud_and_as_far_to_the_side() {
    let take = record("drop_in.falloff");
    let (mut level, mut side) = (0f32, 0f32);
    for (model, variant) in (0..4).flat_map(|model| [(model, 0), (model, 1)]) {
        for meters in [1, 2, 5, 10, 30, 100] {
            let [plain, ours] = both(&take, &format!("{model} {variant} {meters}"));
            assert!(plain.db() > -115.0, "too quiet to compare");
            level = level.max((ours.db() - plain.db()).abs());
            side = side.max((ours.balance_db() - plain.balance_db()).abs());
        }
    }
    within("largest difference of level", level, ..1.0);
    within("largest difference of balance", side, ..1.0);
}

#[test]
fn tweens_animations_polyphony_and_every_kind_of_stream_sound_the_same() {
    let take = with_imported_tones().record("drop_in.performances");
    let labels = ["tween", "polyphony", "value track", "audio track", "generator", "interactive"];
    for label in labels.into_iter().chain(["ogg false", "ogg true", "mp3 false", "mp3 true"]) {
        let [plain, ours] = both(&take, label);
        within(&format!("{label}, Godot's level"), plain.db(), -45.0..);
        // The renderer keeps a little latency in hand, so that it can start each sound at its exact sample.
        let late = onset(&ours) - onset(&plain);
        within(&format!("{label}, milliseconds later"), 1000.0 * late, -1.0..25.0);
        let [plain, ours] =
            [plain.between(0.0, plain.seconds() - late.max(0.0)), ours.between(late.max(0.0), ours.seconds())]
                .map(|clip| clip.windows(0.05, 0.05).map(|part| part.db_or_silence().max(-70.0)).collect::<Vec<_>>());
        // Starts and stops are left out, because Godot's player ramps in an attack and stops between physics ticks.
        let is_steady = |&index: &usize| (plain[index - 1] - plain[index + 1]).abs() < 10.0;
        let differences =
            (1..plain.len().min(ours.len()) - 1).filter(is_steady).map(|index| (plain[index] - ours[index]).abs());
        within(&format!("{label}, largest difference in 50 ms"), differences.fold(0.0, f32::max), ..0.7);
    }
    let [_, switched] = both(&take, "interactive").map(|clip| clip.between(0.7, 1.2));
    within("the second clip over the first", tone_db(&switched, 200.0) - tone_db(&switched, 400.0), 40.0..);
}

#[test]
fn the_emission_cone_and_doppler_do_what_godot_s_do() {
    let take = record("drop_in.cone_and_doppler");
    for (label, hertz, tolerance) in
        [("facing", 10_000.0, 0.5), ("facing away", 1000.0, 1.5), ("facing away", 10_000.0, 3.0)]
    {
        let [plain, ours] = both(&take, label).map(|clip| tone_db(&clip, hertz));
        near(&format!("{label}, {hertz} Hz"), ours - plain, 0.0, tolerance);
    }
    for clip in both(&take, "approaching") {
        near("pitch at 30 m/s", pitch(&clip), 1000.0 * 343.0 / 313.0, 5.0);
    }
}

#[test]
fn extreme_pitches_and_a_scaled_parent_do_what_they_do_to_godot_s_player() {
    let take = record("drop_in.extremes");
    for (label, hertz) in [("0.002", 40.0), ("40.0", 800.0)] {
        let [plain, ours] = both(&take, label).map(|clip| tone_db(&clip, hertz));
        within(&format!("pitch {label}, Godot's level"), plain, -50.0..);
        near(&format!("pitch {label}"), ours - plain, 0.0, 1.0);
    }
}

/// Godot's player has a distance filter. `PropagatedSound3D` models air absorption instead, which takes less treble.
#[test]
fn in_the_open_only_the_bass_is_that_of_godot_s_player() {
    let take = record("drop_in.treble");
    let [plain, ours] = both(&take, "at 20 m").map(|clip| clip.bands_db(&[200.0, 400.0, 4000.0, 8000.0]));
    near("200 to 400 Hz", ours[0] - plain[0], 0.0, 0.5);
    near("4 to 8 kHz", ours[2] - plain[2], 13.0, 1.0);
}
