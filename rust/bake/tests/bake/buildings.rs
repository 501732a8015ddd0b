use propagation_harness::levels::{Building, Score, Style, random_building};

use crate::{bake, holders, somewhere, throughout};

const PLAIN: Style = Style { storeys: 2, wall_meters: 0.2, crack_meters: 0.0, is_furnished: false };

fn check(first_seed: u64, style: Style) {
    let (mut faults, mut totals) = (Vec::new(), [0; 3]);
    for seed in first_seed..first_seed + 4 {
        let Building { level, truth, boxes } = random_building(seed, style);
        let (plan, truth) = (bake(&level.moved(somewhere(seed))), truth.moved(somewhere(seed)));
        let score = Score::of(&plan, &truth);
        let home = |point| somewhere(seed).inverse().transform_point3(point);
        for found in score.false_portals.iter().map(|&index| plan.openings[index]) {
            println!("{seed}: false at {:.2}, of {:.2}", home(found.center), found.size);
        }
        score.missed.iter().for_each(|&index| println!("{seed}: missed at {:.2}", home(truth.openings[index].centre)));
        let shapes: usize = plan.rooms.iter().map(|room| room.shapes.len()).sum();
        let wrong_air = boxes.iter().flat_map(|&[low, high]| {
            let points = throughout([low + 0.05, high - 0.05]).map(|point| somewhere(seed).transform_point3(point));
            let held = holders(&plan, points);
            let points = throughout([low + 0.05, high - 0.05]).zip(held.clone());
            points.filter(move |(_, rooms)| rooms.len() != 1 || *rooms != held[62])
        });
        let counts = [
            ("rooms too many or few", plan.rooms.len().abs_diff(truth.spaces.len())),
            ("merged", score.merged),
            ("misplaced", score.misplaced.len()),
            ("missed", score.missed.len()),
            ("false", score.false_portals.len() + score.passages.len()),
            ("points in the wrong zone", wrong_air.inspect(|wrong| println!("{seed}: {wrong:.2?}")).count()),
            ("shapes over two a room", shapes.saturating_sub(2 * plan.rooms.len())),
        ];
        faults.extend(counts.iter().filter(|count| count.1 > 0).map(|(what, count)| format!("{seed}: {count} {what}")));
        totals = [totals[0] + plan.rooms.len(), totals[1] + plan.openings.len(), totals[2] + shapes];
    }
    println!("{style:?}: rooms, openings and shapes {totals:?}");
    assert!(faults.is_empty(), "{faults:?}");
}

#[test]
fn plain_buildings_at_any_angle() {
    check(0, PLAIN);
}

#[test]
fn three_storeys_with_thick_walls() {
    check(100, Style { storeys: 3, wall_meters: 0.6, ..PLAIN });
}

#[test]
fn one_sided_walls() {
    check(200, Style { wall_meters: 0.0, ..PLAIN });
}

#[test]
fn thin_walls_that_stop_short_of_the_ceiling() {
    check(300, Style { wall_meters: 0.04, crack_meters: 0.08, ..PLAIN });
}

#[test]
fn furniture_makes_no_rooms() {
    check(400, Style { wall_meters: 0.12, is_furnished: true, ..PLAIN });
}
