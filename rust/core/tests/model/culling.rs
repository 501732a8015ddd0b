//! Activation radii and limits, which keep distant zones and portals out of the search for beds.

use glam::Vec3;
use propagation_core::scene::ZoneId;

use crate::level::*;

#[test]
fn the_search_stops_at_inaudibility() {
    let mut rig = Rig::row(12);
    assert!(rig.solved_db(RAIN, Vec3::X * 6.0 * 7.0) > -100.0);
    assert_eq!(rig.solved_db(RAIN, Vec3::X * 6.0 * 11.0), f32::NEG_INFINITY);
}

#[test]
fn a_zone_or_portal_beyond_its_radius_carries_nothing_unless_culling_is_off() {
    let edits: [fn(&mut Rig); 2] = [
        |rig| rig.edit_zone(ZoneId(0), |zone| zone.activation_radius = Some(2.0)),
        |rig| rig.edit_portal(0, |portal| portal.activation_radius = Some(7.5)),
    ];
    for edit in edits {
        let mut rig = Rig::row(2);
        edit(&mut rig);
        assert!(rig.solved_db(RAIN, Vec3::X * 4.5).is_finite(), "the first solve is not empty");
        rig.stay(Vec3::X * 6.5, 0.2);
        assert!(rig.arrivals(RAIN).is_empty());
        rig.configure(|settings| settings.cull_check_frame_interval = 0);
        assert!(rig.solved_db(RAIN, Vec3::X * 6.5).is_finite());
    }
}

#[test]
fn caps_keep_the_nearest_and_always_the_listener_s_zone() {
    let mut rig = Rig::row(6);
    rig.edit_zone(ZoneId(0), |zone| zone.activation_radius = Some(-1.0));
    rig.configure(|settings| (settings.max_active_zones, settings.max_active_portals) = (3, 1));
    assert!(rig.solved_db(RAIN, Vec3::NEG_X).is_finite());
    assert_eq!((rig.core.stats().active_zones, rig.core.stats().active_portals), (3, 1));
    rig.configure(|settings| settings.max_active_zones = 1);
    assert_eq!(rig.solved_db(RAIN, Vec3::NEG_X), f32::NEG_INFINITY);
    assert!(rig.solved_db(RAIN, Vec3::X * -2.9).is_finite(), "both sides of the listener's doorway count");
}
