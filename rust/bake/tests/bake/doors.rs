//! Doors that show where a room ends, although the air does not narrow there.

use glam::Vec3;
use propagation_bake::Plan;
use propagation_harness::levels::{LevelBuilder, PlainSight, cuboid};

use crate::shapes::*;
use crate::{bake_level, holders, somewhere};

/// Bakes with moving boxes in the level, at each of three angles.
fn with_leaves(level: &LevelBuilder, leaves: &[[[f32; 3]; 2]], check: impl Fn(&Plan, &dyn Fn([f32; 3]) -> Vec3)) {
    for place in (0..3).map(somewhere) {
        let (level, leaf) = (
            level.clone().moved(place),
            LevelBuilder { parts: leaves.iter().map(|&[low, high]| cuboid(low.into(), high.into())).collect() },
        );
        let mut input = level.level();
        input.moving_objects = leaf.moved(place).parts;
        let plan = bake_level(input);
        check(&plan, &|point| place.transform_point3(point.into()));
        let sight = PlainSight::of(&plan, &level);
        assert!(sight.percent() < 0.5 && sight.faults == 0, "{sight:?}");
    }
}

#[test]
fn a_cupboard_that_is_as_wide_as_its_door_is_a_room() {
    let mut level = hall(8.0, 6.0, &[]);
    [3.0, 4.5].into_iter().for_each(|x| level.block([x, 0.0, 2.0], [x + 0.1, 2.4, 3.5]));
    level.block([3.0, 0.0, 3.4], [4.6, 2.4, 3.5]);
    level.block([3.0, 2.3, 2.0], [4.6, 2.4, 3.5]);
    with_leaves(&level, &[[[3.12, 0.02, 2.0], [4.48, 2.28, 2.06]]], |plan, at| {
        let rooms = holders(plan, [[3.8, 1.2, 2.9], [3.8, 1.2, 1.0]].map(at));
        assert!(plan.rooms.len() == 2 && rooms[0] != rooms[1] && !rooms[0].is_empty(), "{rooms:?}");
        let [door] = plan.openings[..] else { panic!("{:?}", plan.openings) };
        assert!(door.center.distance(at([3.8, 1.15, 2.03])) < 0.3, "{door:?}");
    });
}

#[test]
fn each_door_of_a_cupboard_has_a_portal() {
    let mut level = hall(8.0, 6.0, &[]);
    [3.0, 5.0].into_iter().for_each(|x| level.block([x, 0.0, 2.0], [x + 0.1, 2.4, 2.9]));
    level.block([4.0, 0.0, 2.0], [4.1, 2.4, 2.06]);
    level.block([3.0, 0.0, 2.8], [5.1, 2.4, 2.9]);
    level.block([3.0, 2.3, 2.0], [5.1, 2.4, 2.9]);
    with_leaves(&level, &[3.1, 4.1].map(|x| [[x, 0.0, 2.0], [x + 0.9, 2.3, 2.06]]), |plan, at| {
        let has_portal = |x: f32| plan.openings.iter().any(|it| it.center.distance(at([x, 1.15, 2.03])) < 0.3);
        assert!(plan.openings.len() == 2 && has_portal(3.55) && has_portal(4.55), "{:?}", plan.openings);
    });
}

#[test]
fn a_door_in_a_wall_that_stops_short_of_the_ceiling_has_a_portal_of_its_own() {
    let mut level = hall(8.0, 14.0, &[]);
    level.parts.remove(1);
    level
        .parts
        .extend(hall(8.0, 14.0, &[]).moved(glam::Affine3A::from_translation(Vec3::Y * HEIGHT)).parts.split_off(1));
    wall(&mut level, [0.0, 4.0], [8.0, 4.0], &[hole(5.0, 5.9, 0.0, 2.0)]);
    with_leaves(&level, &[[[5.0, 0.0, 3.97], [5.9, 2.0, 4.03]]], |plan, at| {
        assert_eq!((plan.rooms.len(), plan.openings.len()), (2, 2));
        for (middle, size) in [([5.45, 1.0, 4.0], [0.9, 2.0]), ([4.0, 1.5 * HEIGHT, 4.0], [7.85, HEIGHT])] {
            let found = plan.openings.iter().find(|opening| opening.center.distance(at(middle)) < 0.25);
            assert!(found.is_some_and(|it| it.size.truncate().abs_diff_eq(size.into(), 0.3)), "{:?}", plan.openings);
        }
    });
}

#[test]
fn a_board_that_stands_in_a_room_or_leans_on_a_wall_divides_nothing() {
    let mut level = hall(8.0, 8.0, &[]);
    level.block([1.0, 0.0, 5.0], [5.0, 2.0, 5.1]);
    for z in [3.0, 4.9] {
        with_leaves(&level, &[[[2.5, 0.0, z], [3.5, 2.0, z + 0.05]]], |plan, _| assert_eq!(plan.rooms.len(), 1));
    }
}
