//! A tick must not allocate once the level has been loaded.

use assert_no_alloc::{AllocDisabler, assert_no_alloc, reset_violation_count, violation_count};
use glam::{Affine3A, Vec3, vec3};
use propagation_core::SolveAhead;
use propagation_core::scene::PortalId;

use crate::building::{building, spot};
use crate::level::DT;
use crate::random::{check, sequence};
use crate::yard::Yard;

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

#[test]
fn a_vehicle_that_moves_while_a_worker_has_the_colliders_copies_none_of_the_scenery() {
    let allocations_among = |walls: u32| {
        let mut yard = Yard::default();
        for wall in 0..walls {
            let (id, colliders) = (yard.block(Vec3::ZERO, Vec3::splat(2.0)), &yard.core.obstacles.colliders);
            colliders.place(id, Affine3A::from_translation(Vec3::X * (20 + wall) as f32));
            colliders.park(id);
        }
        let occlusion_at = |yard: &mut Yard, x: f32| yard.query(vec3(x, 0.0, 5.0), vec3(x, 0.0, -5.0)).occlusion;
        assert!(occlusion_at(&mut yard, 20.0) > 0.01 && occlusion_at(&mut yard, 0.0) == 0.0);
        let (lift, colliders) = (yard.block(Vec3::ZERO, Vec3::splat(3.0)), yard.core.obstacles.colliders.clone());
        colliders.place(lift, Affine3A::from_translation(Vec3::Y));
        let mut work = SolveAhead::default();
        yard.core.lend(&mut work);
        reset_violation_count();
        assert_no_alloc(|| colliders.place(lift, Affine3A::from_translation(Vec3::Y * 2.0)));
        assert!(colliders.is_lent() && colliders.is_vehicle(lift));
        yard.core.take_back(&mut work);
        assert!(!colliders.is_lent());
        violation_count()
    };
    assert_eq!(allocations_among(1000), allocations_among(1));
}
