//! What must hold for a query between any two points of any building.

use glam::{Affine3A, IVec3, Vec3};
use propagation_core::Decibels;
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{Carriers, Door, Portal, PortalId, ZoneId};
use propagation_core::solver::{Query, QueryListener, QueryResult};
use proptest::array::uniform2;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::brute_force::{self, Crossing};
use crate::building::{Building, building, registration_order, spot};
use crate::level::{Rig, close};
use crate::random::{check, sequence};

/// The zone that a point is in, or `None` if the point is near a doorway or a wall, where two zones are blended.
fn clear_zone_at(building: &Building, rig: &Rig, point: Vec3) -> Option<usize> {
    let is_clear = building.portals.iter().all(|(portal, _)| {
        portal.transform.inverse().transform_point3(point).abs().cmpgt(Vec3::new(0.7, 0.7, 1.2)).any()
    });
    let zone_at = |point| rig.core.scene.zone_at(point).unwrap().0 as usize;
    let corners = [Vec3::ONE, Vec3::new(1.0, 1.0, -1.0), Vec3::new(1.0, -1.0, 1.0), Vec3::new(-1.0, 1.0, 1.0)];
    (is_clear && corners.iter().all(|corner| zone_at(point + corner * 0.16) == zone_at(point - corner * 0.16)))
        .then(|| zone_at(point))
}

/// A source on a door radiates into both rooms, whereas a listener there is in only one, so the two cannot be swapped.
fn is_on_a_door(building: &Building, point: Vec3) -> bool {
    building.portals.iter().any(|(portal, _)| {
        let reach = portal.transform.matrix3.to_cols_array_2d().map(|axis| 0.16 / Vec3::from(axis).length());
        let local = portal.transform.inverse().transform_point3(point).abs();
        portal.door.openness < 1.0 && local.cmplt(Vec3::from(reach) + Vec3::new(0.5, 0.5, 0.0)).all()
    })
}

/// A source just outside a room or a doorway is on its surface, and so in it. A listener there is outside.
fn is_just_outside(building: &Building, rig: &Rig, point: Vec3) -> bool {
    let is_indoors = |point| {
        let in_box = |portal: &Portal| portal.transform.inverse().transform_point3(point).abs().max_element() <= 0.5;
        rig.core.scene.zone_at(point) != Some(ZoneId(building.zones.len() as u64 - 1))
            || building.portals.iter().any(|(portal, _)| in_box(portal))
    };
    let mut around = (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1);
    !is_indoors(point) && around.any(|step| is_indoors(point + step.as_vec3() * 0.16))
}

/// Half of the buildings have every door open, which gives the search the most paths to choose from.
fn often_open_building() -> impl Strategy<Value = Building> {
    (building(), any::<bool>()).prop_map(|(mut building, is_open)| {
        if is_open {
            building.portals.iter_mut().for_each(|(portal, _)| portal.door = Door::default());
        }
        building
    })
}

#[test]
fn the_level_is_within_1_db_of_the_best_of_all_paths() {
    let (mut worst_level, mut worst_length, mut pairs, mut long_paths) = (0.0f32, 0.0f32, 0, 0);
    check(60, (sequence(spot(), 80), often_open_building()), |(candidates, building)| {
        let mut rig = building.rig();
        let with_zone = |point| Some((point, clear_zone_at(&building, &rig, point)?));
        let endpoints: Vec<_> = building.points(candidates).into_iter().filter_map(with_zone).take(12).collect();
        for &[(source, from), (listener, to)] in endpoints.as_chunks().0 {
            pairs += 1;
            for search_root in [SearchRoot::Source, SearchRoot::Listener] {
                let heard =
                    rig.core.query(&Query { search_root, reverberant: false, ..Query::between(source, listener) });
                let floor = heard.as_ref().map_or(-99.0, |heard| f64::from(heard.gain.0) - 1.0);
                let paths = brute_force::paths(&building, from, to, source.distance(listener).into(), floor);
                let solved = paths
                    .iter()
                    .filter_map(|path| brute_force::solve(&building, path, from, [source, listener], floor));
                let best = solved.map(|solved| solved.level as f32).reduce(f32::max);
                assert_eq!(heard.is_some(), best.is_some(), "{heard:?} against {best:?}");
                let Some((heard, best)) = heard.zip(best) else { continue };
                let level_error = (heard.gain.0 - best).abs();

                let mut zone = from;
                let reported = heard.portals.iter().map(|portal| {
                    let sides = building.portals[portal.0 as usize].1;
                    let entered = usize::from(sides[0] == zone);
                    assert_eq!(sides[1 - entered], zone, "the portals do not join up");
                    zone = sides[entered];
                    Crossing { portal: portal.0 as usize, side: entered }
                });
                let reported = brute_force::solve(&building, &reported.collect(), from, [source, listener], f64::MIN);
                assert_eq!(zone, to);
                let length_error = (heard.distance - reported.unwrap().length as f32).abs();
                assert!(level_error <= 1.0 && length_error < 0.01, "{source} to {listener}: {heard:?} against {best}");
                (worst_level, worst_length) = (worst_level.max(level_error), worst_length.max(length_error));
                long_paths += usize::from(heard.portals.len() > 1);
            }
        }
    });
    println!("worst: {worst_level} dB, {worst_length} m, over {long_paths} paths of several portals");
    assert!(pairs == 360 && long_paths > 150, "{pairs} pairs of points, and {long_paths} paths of several portals");
}

#[test]
fn swapping_source_and_listener_keeps_the_distance_and_level() {
    let mut pairs = 0;
    check(150, (sequence(uniform2(spot()), 70), often_open_building()), |(candidates, building)| {
        let mut rig = building.rig();
        let candidates = candidates.into_iter().map(|pair| pair.map(|spot| building.point(spot)));
        let can_swap = |&point: &Vec3| !is_on_a_door(&building, point) && !is_just_outside(&building, &rig, point);
        for [a, b] in candidates.filter(|pair| pair.iter().all(can_swap)).take(20).collect::<Vec<_>>() {
            pairs += 1;
            match [(a, b), (b, a)].map(|(source, listener)| rig.core.query(&Query::between(source, listener))) {
                [Some(there), Some(back)] => {
                    close(there.distance, back.distance, 0.01);
                    close(there.gain.0, back.gain.0, 0.5);
                    // Outdoor reverb is carried indoors only when the search starts outdoors, so it is not symmetric.
                    let outdoors = ZoneId(building.zones.len() as u64 - 1);
                    if [a, b].iter().all(|&point| rig.core.scene.zone_at(point) != Some(outdoors)) {
                        close(there.total.0, back.total.0, 0.5);
                    }
                }
                [there, back] => assert_eq!(there, back),
            }
        }
    });
    assert!(pairs >= 3000, "too many points were on doors");
}

#[test]
fn a_result_does_not_depend_on_node_order_culling_or_earlier_queries() {
    // Each round has the position of the game's listener, and the listener and floor of a query.
    let rounds = sequence((spot(), spot(), -60.0..0.0f32), 10);
    let mut shared = 0;
    check(60, (rounds, often_open_building(), registration_order(), spot()), |(rounds, building, order, source)| {
        let (mut busy, source) = (building.shuffled_rig(&order), building.point(source));
        busy.configure(|settings| (settings.max_active_zones, settings.max_active_portals) = (1, 1));
        for (player, listener, floor) in rounds {
            busy.tick(building.point(player));
            let (query, floor) = (Query::between(source, building.point(listener)), Decibels(floor));
            let fresh = building.rig().core.query(&query);
            assert_eq!(busy.core.query(&query), fresh);
            assert_eq!(busy.core.query(&Query { floor, ..query }), fresh.filter(|heard| heard.total >= floor));
        }
        if !is_on_a_door(&building, source) {
            assert!(busy.core.stats().hearing_searches <= 2, "the search was not shared");
            shared += 1;
        }
    });
    assert!(shared >= 40, "only {shared} sources were off the doors");
}

#[test]
fn no_bound_drops_a_sound_that_only_just_reaches_its_floor() {
    check(120, (sequence(spot(), 40), often_open_building(), spot()), |(listeners, building, source)| {
        let mut rig = building.rig();
        for listener in building.points(listeners) {
            let query = Query::between(building.point(source), listener);
            let Some(heard) = rig.core.query(&query).filter(|heard| heard.total.0 > -99.0) else { continue };
            let floor = heard.total - Decibels(0.01);
            assert_eq!(rig.core.query(&Query { floor, ..query }), Some(heard));
        }
    });
}

#[test]
fn a_listener_who_walks_to_a_point_hears_the_same_as_one_who_teleports_there() {
    let cases = (sequence(spot(), 4), often_open_building(), uniform2(spot()), spot());
    check(20, cases, |(goals, building, sources, start)| {
        let (mut walking, mut teleporting, mut listener) = (building.rig(), building.rig(), building.point(start));
        for goal in building.points(goals) {
            for step in 0..100 {
                listener = listener.move_towards(goal, 0.17);
                let query = Query::between(building.point(sources[step % 2]), listener);
                teleporting.core.query(&Query::between(Vec3::ZERO, Vec3::splat(50.0)));
                assert_eq!(walking.core.query(&query), teleporting.core.query(&query));
            }
        }
    });
}

#[test]
fn a_broadcast_gives_each_listener_what_its_own_query_would() {
    let (mut answers, mut silences, carriers) = (0, 0, &Carriers::new());
    let cases = (sequence(uniform2(spot()), 8), often_open_building(), vec(spot(), 24), 0..24usize);
    check(40, cases, |(rounds, building, starts, misplaced)| {
        let (mut together, mut in_turn) = (building.rig(), building.rig());
        let mut listeners: Vec<_> = (0..)
            .zip(building.points(starts))
            .map(|(index, position)| {
                let floor = Decibels([-10.0, -25.0, -25.0, -200.0][index % 4]);
                // The numbers of the last two collide with those of the first two in the core's endpoint cache.
                QueryListener { number: index % 22 + index / 22 * 1024, position, floor, carriers }
            })
            .collect();
        listeners[misplaced].position.y = f32::NAN;
        for (round, spots) in rounds.into_iter().enumerate() {
            let [source, goal] = spots.map(|spot| building.point(spot));
            listeners.iter_mut().for_each(|listener| listener.position = listener.position.move_towards(goal, 0.25));
            let query = Query { reverberant: round != 3, ..Query::between(source, goal) };
            let mut results = Vec::new();
            together.core.broadcast(
                &query,
                listeners.iter().copied(),
                || true,
                |number, heard| results.push((number, heard)),
            );
            let query_alone = |&QueryListener { number, position, floor, .. }| {
                Some((number, in_turn.core.query(&Query { listener: position, floor, ..query.clone() })?))
            };
            assert_eq!(results, listeners.iter().filter_map(query_alone).collect::<Vec<_>>());
            (answers, silences) = (answers + results.len(), silences + listeners.len() - results.len());
        }
    });
    assert!(answers.min(silences) > 1000, "{answers} answers and {silences} silences");
}

#[test]
fn the_same_query_follows_a_level_that_moves() {
    check(60, (often_open_building(), spot(), spot()), |(mut building, source, listener)| {
        let (mut rig, query) = (building.rig(), Query::between(building.point(source), building.point(listener)));
        for shift in [Vec3::X * 6.0, Vec3::Z * 100.0, Vec3::Z * -103.0] {
            rig.core.query(&query);
            let shift = Affine3A::from_translation(shift);
            for (id, zone) in building.zones.iter_mut().enumerate() {
                zone.transform = shift * zone.transform;
                rig.core.scene.set_zone(ZoneId(id as u64), zone.clone());
            }
            for (id, (portal, _)) in building.portals.iter_mut().enumerate() {
                portal.transform = shift * portal.transform;
                rig.core.scene.set_portal(PortalId(id as u64), portal.clone());
            }
            assert_eq!(rig.core.query(&query), building.rig().core.query(&query));
        }
    });
}

#[test]
fn non_finite_or_huge_points_are_inaudible_and_awkward_ones_are_finite() {
    check(40, (often_open_building(), spot()), |(building, inside)| {
        let (mut rig, inside) = (building.rig(), building.point(inside));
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
    });
}
