use crate::case::{Clock, Project, record};
use crate::measure::*;

#[test]
fn sources_follow_their_process_mode_and_fades_ignore_time_scale() {
    let take = record("lifecycle.paused");
    let open = tone_db(&take.span("open"), 200.0);
    within("a pausable source", tone_db(&take.span("paused"), 200.0), ..SILENT_DB);
    within("a source that always runs", tone_db(&take.span("paused"), 700.0), -65.0..open - 20.0);
    let unbroken = tone_db(&take.span("unbroken").between(0.13, 0.17), 200.0);
    within("the fade was under way", unbroken - open, -12.0..-3.0);
    near("resumed against unbroken", tone_db(&take.span("resumed").between(0.03, 0.07), 200.0) - unbroken, 0.0, 1.0);
    near("time scale 0", tone_db(&take.span("frozen time"), 200.0), open, 0.05);
}

#[test]
fn voices_follow_their_bus_through_any_change_of_layout() {
    let take = record("lifecycle.buses");
    let plain = take.span("plain").db();
    for (label, expected) in [("lowered", -10.0), ("later bus", -20.0), ("restored", 0.0), ("emptied", 0.0)] {
        near(label, take.span(label).db() - plain, expected, 0.2);
    }
    within("the old stream", tone_db(&take.span("new stream and bus").between(0.0, 0.1), 200.0) - plain, ..-20.0);
    silent("muted", &take.span("muted"));
    for label in ["restored", "emptied"] {
        within("loudest moment of the swap", loudest_db(&take.span(label)) - plain, ..0.5);
    }
}

#[test]
fn sources_and_scenes_leave_nothing_behind() {
    let take = record("lifecycle.churn");
    within("while changing", take.span("changing").db(), -60.0..);
    silent("half a second after", &take.span("after"));
}

#[test]
fn rooms_join_in_any_order_and_fade_when_freed() {
    let take = record("lifecycle.instanced_in_every_order");
    for order in ["012", "021", "102", "120", "201", "210"] {
        near("joined", take.span(&format!("joined {order}")).db(), TONE_DB - 10.18, 0.1);
        let fading = take.span(&format!("fading {order}"));
        within("click ratio", click_ratio(&fading, 200.0), ..2.0);
        silent("faded", &fading.between(0.5, 1.0));
    }
}

#[test]
fn quitting_with_32_voices_leaks_nothing() {
    Project::new().run_headless("lifecycle.quit_while_playing", Clock::RealTime).ensure_clean().unwrap();
}

#[test]
fn a_fresh_project_imports_cleanly_the_first_time() {
    let project = Project::fresh();
    project.import().ensure_clean().unwrap();
    assert!(project.read(".godot/extension_list.cfg").contains("audio_propagation"));
}

#[test]
fn voices_still_muffle_when_the_project_plays_samples() {
    let take = Project::new().with("audio/general/default_playback_type=1").record("ambience.two_doors");
    near("treble", tone_db(&take.span("one shut"), 5000.0) - tone_db(&take.span("open"), 5000.0), -40.0, 1.5);
}
