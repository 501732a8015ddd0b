use crate::case::{Clock, Project, record};
use crate::measure::*;

#[test]
fn two_players_in_sealed_rooms_each_hear_their_own_as_they_would_alone() {
    let take = record("split_screen.sealed_rooms");
    for (alone, tones) in [("first alone", [200.0, 500.0, 800.0]), ("second alone", [300.0, 600.0, 900.0])] {
        for (label, hertz) in ["both", "tracked"].into_iter().flat_map(|label| tones.map(|hertz| (label, hertz))) {
            let [heard, expected] = [label, alone].map(|label| take.span(label).band([hertz - 20.0, hertz + 20.0]));
            near(&format!("{label}, {hertz} Hz"), heard.db() - expected.db(), 0.0, 0.2);
            near("its balance", heard.balance_db() - expected.balance_db(), 0.0, 0.2);
        }
    }
    for label in ["limited", "hidden", "never updated", "left"] {
        assert_sounds_like(&take, label, "first alone", 1.0);
        within("the other room", tone_db(&take.span(label), 600.0), ..-90.0);
    }
}

#[test]
fn a_room_rings_for_the_player_in_it_and_is_never_doubled() {
    let take = record("split_screen.ringing_rooms");
    for (label, part) in ["side by side", "apart"].into_iter().flat_map(|label| [(label, ""), (label, ", tail")]) {
        let [heard, alone] = [label, "alone"].map(|label| take.span(&format!("{label}{part}")).between(0.1, 1.0));
        near(&format!("{label}{part}"), heard.db() - alone.db(), 0.0, 1.0);
    }
}

#[test]
fn a_sound_crossfades_as_it_passes_from_one_player_to_the_other() {
    let passing = record("split_screen.handover").span("passing");
    let [first, last] = [0.0, 2.5].map(|from| passing.between(from, from + 0.1));
    near("level", last.db() - first.db(), 0.0, 1.0);
    within("on the first player's right", first.balance_db(), 3.0..);
    within("on the second player's left", last.balance_db(), ..-3.0);
    within("click ratio", click_ratio(&passing, 200.0), ..2.0);
    let levels: Vec<_> = passing.windows(0.02, 0.02).map(|window| window.db()).collect();
    within("the largest step", levels.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max), ..0.5);
}

#[test]
fn a_tracker_warns_if_its_player_s_viewport_does_not_listen() {
    let project = Project::new();
    project.run_headless("split_screen.deaf_viewport", Clock::Fixed).ensure_clean().unwrap();
    let notes = project.notes();
    assert_eq!(notes["listening"], 0);
    let [only] = &notes["deaf"].as_array().unwrap()[..] else { panic!("{}", notes["deaf"]) };
    assert!(only.as_str().unwrap().contains("Turn on its audio_listener_enable_3d"), "{only}");
}
