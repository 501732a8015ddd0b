//! The mistakes in placing a portal that the core detects.

use glam::{Affine3A, Vec3, vec3};
use propagation_core::scene::PortalFault::{self, *};
use propagation_core::scene::{Portal, PortalId, ZoneId};

use crate::level::*;

/// The faults of a portal between rooms 0 and 1. Also checks that rotating the whole level does not change them.
fn faults(portal: Portal, with_outdoors: bool) -> Vec<PortalFault> {
    let [straight, turned] = [0.0, 0.6].map(|yaw| {
        let turn = Affine3A::from_rotation_y(yaw);
        let mut rig = Rig::row(2);
        if !with_outdoors {
            rig.core.scene.remove_zone(OUTDOORS);
        }
        for zone in [0, 1] {
            rig.edit_zone(ZoneId(zone), |zone| zone.transform = turn * zone.transform);
        }
        rig.core.scene.set_portal(PortalId(1), Portal { transform: turn * portal.transform, ..portal.clone() });
        rig.core.scene.portal_faults(PortalId(1))
    });
    assert_eq!(straight, turned);
    straight
}

fn named(portal: Portal, a: u64, b: u64) -> Portal {
    Portal { zones: [Some(ZoneId(a)), Some(ZoneId(b))], ..portal }
}

#[test]
fn well_placed_portals_have_no_faults() {
    for portal in [doorway(3.0, 0.0), doorway(-3.0, 1.0), doorway(3.44, 0.0), named(doorway(3.0, 0.0), 1, 0)] {
        assert_eq!(faults(portal, true), []);
    }
}

#[test]
fn a_shallow_overlap_names_its_zone() {
    assert_eq!(faults(doorway(3.46, 0.0), true), [ShallowOverlap(ZoneId(0))]);
    assert_eq!(faults(named(doorway(2.0, 0.0), 1, 0), true), [ShallowOverlap(ZoneId(1))]);
    assert_eq!(faults(doorway(-2.52, 0.0), true), [ShallowOverlap(OUTDOORS)]);
}

#[test]
fn a_missing_or_repeated_zone_is_found() {
    assert_eq!(faults(doorway(-3.0, 0.0), false), [MissingZone]);
    assert_eq!(faults(named(doorway(3.0, 0.0), 1, 1), true), [SameZone(ZoneId(1))]);
    assert_eq!(faults(doorway(0.0, 0.0), true), [SameZone(ZoneId(0))]);
}

#[test]
fn a_box_that_faces_along_the_wall_is_found() {
    let sideways = portal(Vec3::X * 3.01, vec3(1.0, 2.0, 1.0), 0.0);
    assert_eq!(faults(sideways.clone(), true), [WrongAxis]);
    assert_eq!(faults(named(sideways, 0, 1), false), [WrongAxis]);
}
