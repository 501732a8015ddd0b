use crate::case::{Clock, Project};
use crate::measure::assert_warns_once_each;

fn refuses(case: &str, topics: &[&str]) {
    assert_warns_once_each(&Project::new().run_headless(case, Clock::Fixed), topics);
}

#[test]
fn a_zone_too_many_is_refused_until_there_is_room() {
    refuses("limits.zones", &["Last\": It is ignored, since a world can have at most 10000 zones"]);
}

#[test]
fn a_portal_too_many_is_refused_until_there_is_room() {
    refuses("limits.portals", &["Last\": It is ignored, since a world can have at most 20000 portals"]);
}

#[test]
fn a_source_too_many_is_refused_until_there_is_room() {
    refuses("limits.sources", &["Last\": It is ignored, since a world can have at most 2000 ambient sources"]);
}

#[test]
fn a_sound_too_many_finishes_at_once() {
    refuses("limits.sounds", &["Last\": It is not played, since", "PropagationManager: It is not played, since"]);
}

#[test]
fn too_many_voices_or_rays_become_the_most() {
    let settings =
        ["max_ambient_emitters", "max_sound_voices", "max_reverbs", "ray_count", "ray_bounces", "rays_per_tick"];
    refuses("limits.settings", &settings);
}
