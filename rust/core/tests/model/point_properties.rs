//! What must hold between any two points of any building.

use glam::{Affine3A, Vec3};
use propagation_core::Decibels;
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{Carriers, Door, Portal, PortalId, ZoneId};
use propagation_core::solver::{Query, QueryListener, QueryResult};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::brute_force;
use crate::level::{Building, Rig, close};

/// A point that is clear of every doorway and wall, with its zone.
fn in_a_zone(building: &mut Building, rig: &Rig) -> (Vec3, usize) {
    loop {
        let point = building.anywhere();
        let is_clear = building.portals.iter().all(|(portal, _)| {
            portal.transform.inverse().transform_point3(point).abs().cmpgt(Vec3::new(0.7, 0.7, 1.2)).any()
        });
        let zone_at = |point| rig.core.scene.zone_at(point).unwrap().0 as usize;
        let corners = [Vec3::ONE, Vec3::new(1.0, 1.0, -1.0), Vec3::new(1.0, -1.0, 1.0), Vec3::new(-1.0, 1.0, 1.0)];
        if is_clear && corners.iter().all(|way| zone_at(point + way * 0.16) == zone_at(point - way * 0.16)) {
            return (point, zone_at(point));
        }
    }
}

/// Any point but one on a door, where a source sounds on both sides and a listener is on one.
fn off_the_doors(building: &mut Building) -> Vec3 {
    loop {
        let point = building.anywhere();
        let is_on = |portal: &Portal| {
            let reach = portal.transform.matrix3.to_cols_array_2d().map(|axis| 0.16 / Vec3::from(axis).length());
            let local = portal.transform.inverse().transform_point3(point).abs();
            portal.door.openness < 1.0 && local.cmplt(Vec3::from(reach) + Vec3::new(0.5, 0.5, 0.0)).all()
        };
        if !building.portals.iter().any(|(portal, _)| is_on(portal)) {
            return point;
        }
    }
}

/// Half of the buildings have every door open, which leaves the most routes to choose from.
fn building(seed: u64) -> Building {
    let mut building = Building::random(seed);
    if seed.is_multiple_of(2) {
        building.portals.iter_mut().for_each(|(portal, _)| portal.door = Door::default());
    }
    building
}

#[test]
fn the_level_is_within_1_db_of_the_best_of_all_paths() {
    let (mut worst, mut worst_length, mut routed) = (0.0f32, 0.0f32, 0);
    for seed in 0..60 {
        let mut building = building(seed);
        let mut rig = building.rig();
        for _ in 0..6 {
            let [(source, from), (listener, to)] = [0; 2].map(|_| in_a_zone(&mut building, &rig));
            for search_root in [SearchRoot::Source, SearchRoot::Listener] {
                let heard =
                    rig.core.query(&Query { search_root, reverberant: false, ..Query::between(source, listener) });
                let floor = heard.as_ref().map_or(-99.0, |heard| f64::from(heard.gain.0) - 1.0);
                let paths = brute_force::paths(&building, from, to, source.distance(listener).into(), floor);
                let solved = paths
                    .iter()
                    .filter_map(|path| brute_force::solve(&building, path, from, [source, listener], floor));
                let best = solved.map(|solved| solved.level as f32).reduce(f32::max);
                assert_eq!(heard.is_some(), best.is_some(), "seed {seed}: {heard:?} against {best:?}");
                let Some((heard, best)) = heard.zip(best) else { continue };
                worst = worst.max((heard.gain.0 - best).abs());

                let mut zone = from;
                let reported = heard.portals.iter().map(|portal| {
                    let sides = building.portals[portal.0 as usize].1;
                    let entered = usize::from(sides[0] == zone);
                    assert_eq!(sides[1 - entered], zone, "seed {seed}: the portals do not join up");
                    zone = sides[entered];
                    (portal.0 as usize, entered)
                });
                let reported = brute_force::solve(&building, &reported.collect(), from, [source, listener], f64::MIN);
                assert_eq!(zone, to);
                worst_length = worst_length.max((heard.distance - reported.unwrap().length as f32).abs());
                routed += usize::from(heard.portals.len() > 1);
            }
        }
    }
    println!("worst: {worst} dB, {worst_length} m, over {routed} routes of several portals");
    assert!(worst <= 1.0 && worst_length < 0.01 && routed > 150);
}

#[test]
fn swapping_source_and_listener_keeps_the_distance_and_level() {
    for seed in 0..150 {
        let mut building = building(seed);
        let mut rig = building.rig();
        for _ in 0..20 {
            let [a, b] = [0; 2].map(|_| off_the_doors(&mut building));
            match [(a, b), (b, a)].map(|(source, listener)| rig.core.query(&Query::between(source, listener))) {
                [Some(there), Some(back)] => {
                    close(there.distance, back.distance, 0.01);
                    close(there.gain.0, back.gain.0, 0.5);
                    // The outdoor tail is followed indoors only when the search begins there.
                    let outdoors = ZoneId(building.zones.len() as u64 - 1);
                    if [a, b].iter().all(|&end| rig.core.scene.zone_at(end) != Some(outdoors)) {
                        close(there.total.0, back.total.0, 0.5);
                    }
                }
                [there, back] => assert_eq!(there, back, "seed {seed}"),
            }
        }
    }
}

#[test]
fn an_answer_owes_nothing_to_node_order_culling_or_earlier_questions() {
    for seed in 0..60 {
        let mut building = building(seed);
        let mut order: Vec<_> = (0..building.item_count()).collect();
        order.shuffle(&mut building.rng);
        let mut busy = building.rig_in_order(&order);
        busy.configure(|settings| (settings.max_active_zones, settings.max_active_portals) = (1, 1));
        let is_shared = seed % 3 > 0;
        let source = if is_shared { off_the_doors(&mut building) } else { building.anywhere() };
        for _ in 0..10 {
            busy.tick(building.anywhere());
            let question = Query::between(source, building.anywhere());
            let fresh = building.rig().core.query(&question);
            assert_eq!(busy.core.query(&question), fresh, "seed {seed}");
            let floor = Decibels(building.rng.random_range(-60.0..0.0));
            assert_eq!(busy.core.query(&Query { floor, ..question }), fresh.filter(|heard| heard.total >= floor));
        }
        assert!(!is_shared || busy.core.stats().hearing_searches <= 2, "the search was not shared");
    }
}

#[test]
fn no_bound_drops_a_sound_that_only_just_reaches_its_floor() {
    for seed in 0..120 {
        let mut building = building(seed);
        let (mut rig, source) = (building.rig(), building.anywhere());
        for _ in 0..40 {
            let question = Query::between(source, building.anywhere());
            let Some(heard) = rig.core.query(&question).filter(|heard| heard.total.0 > -99.0) else { continue };
            let floor = heard.total - Decibels(0.01);
            assert_eq!(rig.core.query(&Query { floor, ..question }), Some(heard), "seed {seed}");
        }
    }
}

#[test]
fn an_ear_that_walks_is_found_where_one_that_jumps_is() {
    for seed in 0..20 {
        let mut building = building(seed);
        let (mut walking, mut jumping) = (building.rig(), building.rig());
        let (sources, mut ear) = ([building.anywhere(), building.anywhere()], building.anywhere());
        for _ in 0..4 {
            let goal = building.anywhere();
            for step in 0..100 {
                ear = ear.move_towards(goal, 0.17);
                let question = Query::between(sources[step % 2], ear);
                jumping.core.query(&Query::between(Vec3::ZERO, Vec3::splat(50.0)));
                assert_eq!(walking.core.query(&question), jumping.core.query(&question), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_broadcast_tells_each_hearer_what_its_own_question_would() {
    let (mut answers, mut silences, carriers) = (0, 0, &Carriers::new());
    for seed in 0..40 {
        let mut building = building(seed);
        let (mut together, mut in_turn) = (building.rig(), building.rig());
        let mut hearers: Vec<_> = (0..24)
            .map(|index| {
                let floor = Decibels([-10.0, -25.0, -25.0, -200.0][index % 4]);
                // The last two share their remembered places with the first two.
                QueryListener { number: index % 22 + index / 22 * 1024, position: building.anywhere(), floor, carriers }
            })
            .collect();
        hearers[seed as usize % 24].position.y = f32::NAN;
        for round in 0..8 {
            let goal = building.anywhere();
            hearers.iter_mut().for_each(|hearer| hearer.position = hearer.position.move_towards(goal, 0.25));
            let question = Query { reverberant: round != 3, ..Query::between(building.anywhere(), goal) };
            let mut told = Vec::new();
            together.core.broadcast(&question, hearers.iter().copied(), |number, heard| told.push((number, heard)));
            let ask = |&QueryListener { number, position, floor, .. }| {
                Some((number, in_turn.core.query(&Query { listener: position, floor, ..question.clone() })?))
            };
            assert_eq!(told, hearers.iter().filter_map(ask).collect::<Vec<_>>(), "seed {seed}");
            (answers, silences) = (answers + told.len(), silences + hearers.len() - told.len());
        }
    }
    assert!(answers.min(silences) > 1000, "{answers} answers and {silences} silences");
}

#[test]
fn the_same_question_follows_a_level_that_moves() {
    for seed in 0..60 {
        let mut building = building(seed);
        let (mut asked, question) = (building.rig(), Query::between(building.anywhere(), building.anywhere()));
        for shift in [Vec3::X * 6.0, Vec3::Z * 100.0, Vec3::Z * -103.0] {
            asked.core.query(&question);
            let shift = Affine3A::from_translation(shift);
            for (id, zone) in building.zones.iter_mut().enumerate() {
                zone.transform = shift * zone.transform;
                asked.core.scene.set_zone(ZoneId(id as u64), zone.clone());
            }
            for (id, (portal, _)) in building.portals.iter_mut().enumerate() {
                portal.transform = shift * portal.transform;
                asked.core.scene.set_portal(PortalId(id as u64), portal.clone());
            }
            assert_eq!(asked.core.query(&question), building.rig().core.query(&question), "seed {seed}");
        }
    }
}

#[test]
fn hostile_points_are_inaudible_and_awkward_ones_are_finite() {
    for seed in 0..40 {
        let mut building = building(seed);
        let mut rig = building.rig();
        let inside = building.anywhere();
        for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 2e7] {
            assert_eq!(rig.core.query(&Query::between(inside.with_y(bad), inside)), None);
            assert_eq!(rig.core.query(&Query::between(inside, inside.with_x(bad))), None);
        }
        let on_portals = (0..building.portals.len().min(4) as u64).flat_map(|id| {
            let transform = rig.core.scene.portal(PortalId(id)).unwrap().transform;
            [Vec3::ZERO, Vec3::X / 2.0, Vec3::new(0.5, -0.5, 0.0)].map(|local| transform.transform_point3(local))
        });
        let points: Vec<_> = on_portals.chain([inside, Vec3::splat(9e6)]).collect();
        for (&source, &listener) in points.iter().flat_map(|a| points.iter().map(move |b| (a, b))) {
            let Some(heard) = rig.core.query(&Query::between(source, listener)) else { continue };
            let QueryResult { gain, cutoff, distance, delay, direction, spread, .. } = heard;
            assert!([gain.0, cutoff.0, distance, delay].iter().all(|number| number.is_finite()), "{heard:?}");
            assert!(gain.0 <= 0.0 && direction.is_normalized() && (0.0..=1.0).contains(&spread), "{heard:?}");
        }
    }
}
