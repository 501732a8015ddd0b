//! A tick must not allocate once the level has been loaded.

use assert_no_alloc::{AllocDisabler, assert_no_alloc, reset_violation_count, violation_count};
use glam::Vec3;
use propagation_core::scene::PortalId;

use crate::building::{building, spot};
use crate::level::DT;
use crate::random::{check, sequence};

#[global_allocator]
static ALLOCATOR: AllocDisabler = AllocDisabler;

#[test]
fn a_steady_tick_allocates_nothing() {
    check(20, (sequence(spot(), 12), building(), spot()), |(goals, building, start)| {
        reset_violation_count();
        let mut rig = building.rig();
        rig.configure(|settings| settings.max_active_portals = 12);
        let mut listener = building.point(start);
        rig.tick(listener);
        for goal in building.points(goals) {
            for step in 0..60 {
                listener = listener.lerp(goal, 1.0 / (60 - step) as f32);
                let door = building.portals.first().map(|(portal, _)| {
                    let mut portal = portal.clone();
                    portal.door.openness = step as f32 / 60.0;
                    portal
                });
                assert_no_alloc(|| {
                    if let Some(door) = door {
                        rig.core.scene.set_portal(PortalId(0), door);
                    }
                    rig.core.tick(Some(listener), DT);
                });
            }
        }
        assert_eq!(violation_count(), 0);
    });
    assert_no_alloc(|| std::hint::black_box(vec![Vec3::ZERO]).len());
    assert!(violation_count() > 0, "the allocator is not being watched");
}
