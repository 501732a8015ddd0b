use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use propagation_bake::{Opening, OpeningKind};
use propagation_harness::levels::{Hole, LevelBuilder, cuboid};

use crate::shapes::*;
use crate::{bake, holders, somewhere};

#[test]
fn each_opening_has_its_size_its_angle_and_its_kind() {
    let holes =
        [hole(1.0, 1.9, 0.0, 2.1), hole(3.0, 4.2, 1.0, 2.0), hole(5.5, 8.5, 0.0, 2.4), hole(9.5, 10.1, 1.2, 1.8)];
    let kinds = [OpeningKind::Door, OpeningKind::Window, OpeningKind::Arch, OpeningKind::Window];
    at_each_angle(&hall(11.0, 6.0, &holes), |Baked { plan, seed }| {
        assert_eq!((plan.rooms.len(), plan.rooms[0].shapes.len(), plan.openings.len()), (1, 1, 4));
        for ([low, high], kind) in holes.into_iter().zip(kinds) {
            let middle = somewhere(seed).transform_point3(low.midpoint(high).extend(0.0));
            let found =
                plan.openings.iter().find(|opening| opening.center.distance(middle) < 0.12).expect("none is there");
            assert!(found.size.truncate().abs_diff_eq(high - low, 0.06) && found.kind == kind, "{found:?}");
            let inwards = (found.rotation * Vec3::Z).dot(somewhere(seed).transform_vector3(Vec3::Z));
            assert!(inwards.abs() > 0.9999 && found.rooms[usize::from(inwards > 0.0)] == Some(0));
        }
    });
}

#[test]
fn an_l_shaped_room_is_whole_and_leaves_its_yard_outdoors() {
    for [arm, other] in [[4.0, 4.0], [3.0, 5.0]] {
        let outline = [[0.0, 0.0], [9.0, 0.0], [9.0, arm], [other, arm], [other, 9.0], [0.0, 9.0]];
        let mut level = shell(&outline, &[hole(1.0, 2.0, 0.0, 2.1)]);
        level.parts.remove(1);
        [[9.0, arm], [other, 9.0]].into_iter().for_each(|[x, z]| level.block([0.0, HEIGHT, 0.0], [x, HEIGHT + 0.2, z]));
        at_each_angle(&level, |baked| {
            assert_eq!((baked.counts(), baked.plan.rooms[0].shapes.len()), ((1, 1), 2));
            assert_eq!(
                [baked.room_over([0.0, 0.0], [9.0, arm]), baked.room_over([0.0, 0.0], [other, 9.0])],
                [Some(0); 2]
            );
            assert_eq!(baked.room_over([other, arm], [9.0, 9.0]), None);
        });
    }
}

#[test]
fn a_corridor_is_one_room_through_its_bends_and_crossings() {
    let level = dungeon(&[
        "###################",
        "#....########.....#",
        "#.................#",
        "#....###.####.....#",
        "#....###.####.....#",
        "########.##########",
        "#####.........#####",
        "#####.##.####.#####",
        "#####.##.####.#####",
        "###....#####....###",
        "###....#####....###",
        "###....#####....###",
        "###################",
    ]);
    at_each_angle(&level, |baked| {
        assert_eq!(baked.counts(), (5, 4));
        let stretches = [([10.4, 4.0], [25.6, 6.0]), ([16.0, 4.0], [18.0, 18.0]), ([10.0, 12.0], [28.0, 14.0])];
        let [corridor, others @ ..] = stretches.map(|(from, to)| baked.room_over(from, to).unwrap());
        assert!(others == [corridor; 2] && baked.plan.rooms[corridor].shapes.len() <= 6);
        let tiles = baked.plan.rooms[corridor].region().volume() / 12.0;
        assert!((24.0..28.0).contains(&tiles), "it has 26 tiles, and its shapes hold {tiles}");
        assert_eq!(baked.plan.rooms.iter().filter(|room| room.is_corridor).count(), 1);
        assert!(baked.room_over([2.0, 2.0], [10.0, 10.0]).is_some_and(|room| room != corridor));
    });
}

#[test]
fn pillars_and_low_shelves_divide_nothing_but_tall_shelving_does() {
    let mut pillared = hall(16.0, 12.0, &[]);
    for (x, z) in [4.0, 8.0, 12.0].into_iter().flat_map(|x| [(x, 4.0), (x, 8.0)]) {
        pillared.block([x - 0.4, 0.0, z - 0.4], [x + 0.4, HEIGHT, z + 0.4]);
    }
    at_each_angle(&pillared, |baked| assert_eq!((baked.counts(), baked.plan.rooms[0].shapes.len()), ((1, 0), 1)));
    for (height, rooms) in [(1.0, 1), (2.4, 2), (HEIGHT, 2)] {
        let mut level = hall(9.0, 6.0, &[]);
        level.block([4.2, 0.0, 0.0], [4.7, height, 4.9]);
        at_each_angle(&level, |baked| {
            let area: f32 = baked.plan.openings.iter().map(|opening| opening.size.x * opening.size.y).sum();
            let gap = if rooms == 2 { 1.0 * HEIGHT + 4.85 * (HEIGHT - height) } else { 0.0 };
            assert!(
                baked.plan.rooms.len() == rooms && (area - gap).abs() <= 0.2 * gap,
                "{height}: {:?}",
                baked.plan.openings
            );
        });
    }
}

#[test]
fn round_and_slanted_rooms_get_a_shape_that_fits() {
    for sides in [3, 6, 20] {
        let corner = |index: usize| Vec2::from_angle(TAU * index as f32 / sides as f32) * 5.0;
        let outline: Vec<_> = (0..sides).map(|index| corner(index).into()).collect();
        at_each_angle(&shell(&outline, &[hole(0.35, 1.2, 0.0, 2.1)]), |Baked { plan, seed }| {
            assert_eq!((plan.rooms.len(), plan.rooms[0].shapes.len(), plan.openings.len()), (1, 1, 1));
            let at = |side: usize, meters: f32| {
                let middle = corner(side).midpoint(corner(side + 1));
                let point = middle + middle.normalize() * meters;
                somewhere(seed).transform_point3(Vec3::new(point.x, 2.4, point.y))
            };
            assert!(holders(&plan, (0..sides).map(|side| at(side, -0.15))).iter().all(|rooms| rooms == &[0]));
            let outside = holders(&plan, (0..sides).map(|side| at(side, 0.15)));
            assert!(outside.iter().all(Vec::is_empty), "{outside:?} {:?}", plan.openings);
        });
    }
}

#[test]
fn a_garage_is_indoors_and_a_porch_a_pavilion_and_a_courtyard_are_not() {
    at_each_angle(&hall(4.0, 7.0, &[hole(0.075, 3.925, 0.0, HEIGHT)]), |baked| {
        assert_eq!(baked.counts(), (1, 1));
        assert_eq!(baked.room_over([0.0, 0.4], [4.0, 7.0]), Some(0));
    });
    let mut level = hall(6.0, 5.0, &[hole(2.0, 3.0, 0.0, 2.1)]);
    level.block([0.0, HEIGHT, -2.5], [6.0, HEIGHT + 0.2, 0.0]);
    level.block([12.0, HEIGHT, 0.0], [18.0, HEIGHT + 0.2, 6.0]);
    for (from, to) in [([0.0, 5.0], [0.0, 11.0]), ([0.0, 11.0], [6.0, 11.0]), ([6.0, 11.0], [6.0, 5.0])] {
        wall(&mut level, from, to, &[]);
    }
    at_each_angle(&level, |baked| {
        assert_eq!(baked.counts(), (1, 1));
        assert_eq!([baked.room_over([0.0, -2.5], [6.0, 0.0]), baked.room_over([0.0, 5.0], [6.0, 11.0])], [None; 2]);
    });
}

#[test]
fn the_inside_of_a_solid_is_no_room_unless_its_faces_look_inwards() {
    let mut level = hall(8.0, 8.0, &[]);
    level.block([1.0, 0.0, 1.0], [3.5, 2.0, 3.5]);
    level.block([12.0, 0.0, 0.0], [17.0, 4.0, 5.0]);
    level.block([14.0, 1.0, 2.0], [19.0, 5.0, 7.0]);
    at_each_angle(&level, |baked| assert_eq!(baked.counts(), (1, 0)));
    let inverted = cuboid(Vec3::ZERO, Vec3::new(5.0, HEIGHT, 4.0)).into_iter().map(|[a, b, c]| [c, b, a]).collect();
    at_each_angle(&LevelBuilder { parts: vec![inverted] }, |baked| {
        assert_eq!((baked.counts(), baked.room_over([0.0, 0.0], [5.0, 4.0])), ((1, 0), Some(0)));
    });
}

#[test]
fn a_head_on_the_stairs_is_never_outdoors() {
    let mut level = hall(7.0, 5.0, &[]);
    level.parts.remove(1);
    level.slab(Vec3::Y * 3.0, Vec2::new(7.0, 5.0), 0.2, &[[Vec2::new(2.0, 0.0), Vec2::new(5.5, 1.2)]]);
    let upstairs = hall(7.0, 5.0, &[]).moved(glam::Affine3A::from_translation(Vec3::Y * 3.0));
    level.parts.extend(upstairs.parts.into_iter().skip(1));
    for (x, y) in (0..15).map(|step| (1.3 + 0.28 * step as f32, 0.2 * (step + 1) as f32)) {
        level.block([x, y - 0.25, 0.0], [x + 0.28, y, 1.2]);
        [x, x + 0.14].into_iter().for_each(|x| level.block([x, y, 1.16], [x + 0.03, y + 0.9, 1.19]));
    }
    at_each_angle(&level, |Baked { plan, seed }| {
        assert!(plan.rooms.len() == 2 && plan.openings.iter().all(|opening| !opening.rooms.contains(&None)));
        let heads = (0..=90).map(|step| Vec3::new(1.0 + 0.05 * step as f32, 3.0 * step as f32 / 90.0, 0.0));
        let heads = heads.flat_map(|at| [(1.0, 0.4), (1.3, 0.6), (1.65, 0.85)].map(|(y, z)| at + Vec3::new(0.0, y, z)));
        let heads: Vec<_> = heads.map(|at| somewhere(seed).transform_point3(at)).collect();
        for (head, rooms) in heads.iter().zip(holders(&plan, heads.clone())) {
            let holds = |opening: &Opening| opening.to_local(*head).abs().cmple(opening.portal_size() / 2.0).all();
            assert!(!rooms.is_empty() || plan.openings.iter().any(holds), "{seed}: {head}");
        }
    });
}

#[test]
fn the_lining_says_what_the_surfaces_are() {
    let lining = &bake(&hall(6.0, 6.0, &[])).rooms[0].lining;
    let share = |part: usize| lining.iter().find(|known| known.0 == part).unwrap().1;
    let whole = 2.0 * 36.0 + 24.0 * HEIGHT;
    assert!((share(0) - 36.0 / whole).abs() < 0.04 && (share(2) - 6.0 * HEIGHT / whole).abs() < 0.04, "{lining:?}");
}

/// Slots that are each too narrow for a portal.
fn grille(from: f32, count: usize, sill: f32, lintel: f32) -> Vec<Hole> {
    (0..count).map(|index| from + 0.3 * index as f32).map(|left| hole(left, left + 0.26, sill, lintel)).collect()
}

#[test]
fn rooms_that_see_each_other_through_bars_are_not_cut_off() {
    let mut level = hall(10.0, 5.0, &[]);
    wall(&mut level, [5.0, 0.0], [5.0, 5.0], &grille(0.4, 14, 0.1, 2.6));
    let plan = bake(&level);
    assert_eq!(holders(&plan, [Vec3::new(2.0, 1.5, 2.5), Vec3::new(8.0, 1.5, 2.5)]), [[0], [0]]);
}

#[test]
fn a_room_with_a_barred_window_stays_a_room_and_gets_an_opening_there() {
    let plan = bake(&hall(5.0, 4.0, &grille(1.6, 6, 0.9, 2.1)));
    assert_eq!(holders(&plan, [Vec3::new(2.5, 1.5, 2.0), Vec3::new(2.5, 1.5, -2.0)]), [vec![0], vec![]]);
    assert!(!plan.openings.is_empty());
    for opening in &plan.openings {
        assert!(opening.center.distance(Vec3::new(2.5, 1.5, 0.0)) < 1.0 && opening.size.x < 2.5, "{opening:?}");
    }
}
