//! What must hold for ambient beds in any building.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use glam::{DVec3, Vec3};
use petgraph::algo::dijkstra;
use petgraph::graphmap::DiGraphMap;
use propagation_core::scene::{BedId, Portal};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::brute_force::Crossing;
use crate::building::{Building, building, registration_order, spot};
use crate::level::close;
use crate::random::{check, sequence};

/// Whether a listener may be in a portal's box. One that is just under it stands in the doorway's floor, and one that
/// is within 5 mm is on its side.
fn is_in_box(portal: &Portal, point: Vec3) -> bool {
    let (size, rotation, center) = portal.transform.to_scale_rotation_translation();
    let (local, half) = (rotation.inverse() * (point - center), size / 2.0 + 0.005);
    local.cmple(half).all() && local.cmpge(-half - Vec3::Y * 0.15).all()
}

/// The loss in dB from a portal to a point in the zone that the sound has just entered.
fn leg_loss(building: &Building, crossing: Crossing, to: DVec3, falloff: f64) -> f64 {
    let transform = building.portals[crossing.portal].0.transform.as_daffine3();
    let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
        .map(|(x, y)| (transform.transform_point3(DVec3::new(x, y, 0.0)) - to).normalize());
    // Van Oosterom and Strackee's formula, which shares nothing with the one in the core.
    let triangle =
        |a: DVec3, b: DVec3, c: DVec3| 2.0 * a.dot(b.cross(c)).abs().atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a));
    let local = transform.inverse().transform_point3(to);
    let (width, height) = (transform.x_axis.length(), transform.y_axis.length());
    let (area, offset) = (width * height, to - transform.translation);
    // To save time, the core treats an opening as a point from eight times its size away.
    let solid_angle = if offset.length() > 8.0 * width.max(height) {
        area * offset.dot(transform.z_axis.normalize()).abs() / offset.length().powi(3)
    } else {
        triangle(corners[0], corners[1], corners[2]) + triangle(corners[0], corners[2], corners[3])
    };
    let in_view = if local.z * crossing.heading() > 0.0 { solid_angle / TAU } else { 0.0 };
    let direct = in_view.max(0.1 * area / (area + TAU * to.distance_squared(transform.translation)));
    let zone = &building.zones[crossing.zone_entered(building)];
    let diffuse = if zone.outdoors { 0.0 } else { area / (0.2 * 144.0 + area) };
    let nearest = transform.transform_point3(local.clamp(DVec3::new(-0.5, -0.5, 0.0), DVec3::new(0.5, 0.5, 0.0)));
    -10.0 * (diffuse + (1.0 - diffuse) * direct).log10() * falloff
        + f64::from(zone.muffling_db_per_meter) * nearest.distance(to)
}

/// A bed's level in dB, found by one petgraph search from each portal of the bed's zone. The core searches in the
/// opposite direction, from the listener.
fn oracle(building: &Building, bed: usize, listener_zone: usize, listener: Vec3) -> f64 {
    let (falloff, home) = (f64::from(building.beds[bed].0.falloff), building.beds[bed].1);
    let crossings = (0..building.portals.len()).flat_map(|portal| [0, 1].map(|side| Crossing { portal, side }));
    let into = |crossing: Crossing| crossing.zone_entered(building);
    let from = |crossing: Crossing| crossing.zone_left(building);
    let door_loss = |crossing: Crossing| -crossing.door_db(building);
    let leg = |crossing: Crossing, to: DVec3| leg_loss(building, crossing, to, falloff);
    let crossings: Vec<_> = crossings.filter(|crossing| door_loss(*crossing).is_finite()).collect();
    let mut graph: DiGraphMap<_, _, std::hash::RandomState> = DiGraphMap::new();
    for &first in &crossings {
        graph.add_node(first);
        let passable = into(first) != listener_zone && !(into(first) == home && building.zones[home].outdoors);
        for &second in
            crossings.iter().filter(|&&second| passable && second.portal != first.portal && from(second) == into(first))
        {
            let center = building.portals[second.portal].0.transform.as_daffine3().translation;
            graph.add_edge(first, second, leg(first, center) + door_loss(second));
        }
    }
    let join = |losses: Vec<f64>| {
        let least = losses.iter().copied().fold(f64::INFINITY, f64::min);
        let sum: f64 = losses.iter().map(|loss| 10f64.powf((least - loss) / falloff / 10.0)).sum();
        (if falloff > 0.0 && least.is_finite() { least - falloff * 10.0 * sum.log10() } else { least }).max(0.0)
    };
    let mut by_entrance = BTreeMap::<Crossing, Vec<f64>>::new();
    for &exit in crossings.iter().filter(|&&exit| from(exit) == home) {
        let reached = dijkstra(&graph, exit, None, |(_, _, &loss)| loss).into_iter();
        let mut paths: Vec<_> = reached.filter(|&(entrance, _)| into(entrance) == listener_zone).collect();
        let whole = |&(entrance, loss): &(Crossing, f64)| loss + leg(entrance, listener.as_dvec3());
        // A path counts if it is audible where it enters the listener's zone, since the listener may walk there.
        paths.retain(|path| door_loss(exit) + whole(path).min(path.1) < 100.0);
        paths.sort_by(|a, b| whole(a).total_cmp(&whole(b)));
        for (entrance, loss) in paths.into_iter().take(6) {
            by_entrance.entry(entrance).or_default().push(loss + door_loss(exit));
        }
    }
    let heard = by_entrance.into_iter().map(|(entrance, losses)| join(losses) + leg(entrance, listener.as_dvec3()));
    -join(heard.filter(|&loss| loss < 100.0).collect())
}

#[test]
fn the_search_agrees_with_a_petgraph_oracle() {
    let mut compared = 0;
    check(150, (sequence(spot(), 6), building()), |(listeners, building)| {
        let mut rig = building.rig();
        for listener in building.points(listeners) {
            if building.portals.iter().any(|(portal, _)| is_in_box(portal, listener)) {
                continue;
            }
            rig.tick(listener);
            let zone = rig.core.listener_zone().unwrap().0 as usize;
            for bed in (0..3).filter(|&bed| building.beds[bed].1 != zone) {
                let expected = oracle(&building, bed, zone, listener) as f32;
                let actual = rig.solved_db(BedId(bed as u64), listener);
                assert!(
                    actual == expected || (actual - expected).abs() < 0.01,
                    "bed {bed} at {listener}: {actual} against {expected}"
                );
                compared += usize::from(actual.is_finite());
            }
        }
    });
    assert!(compared > 800, "only {compared} cases were audible");
}

#[test]
fn results_are_finite_capped_and_independent_of_registration_order() {
    check(100, (sequence(spot(), 8), building(), registration_order()), |(listeners, building, order)| {
        let (mut rig, mut shuffled) = (building.rig(), building.shuffled_rig(&order));
        for listener in building.points(listeners) {
            for bed in (0..3).map(BedId) {
                assert!(rig.solved_db(bed, listener) < 1e-4, "louder than in its own zone");
                shuffled.solved_db(bed, listener);
                assert_eq!(rig.arrivals(bed).len(), shuffled.arrivals(bed).len());
                for ((a, a_path), (b, b_path)) in rig.core.arrivals(bed).zip(shuffled.core.arrivals(bed)) {
                    assert_eq!((a.opening, a_path), (b.opening, b_path));
                    assert!((1..a_path.len()).all(|step| !a_path[step..].contains(&a_path[step - 1])));
                    close(a.gain.0, b.gain.0, 1e-4);
                    close(a.cutoff.0 / b.cutoff.0, 1.0, 1e-4);
                    close(a.direction.distance(b.direction) + (a.spread - b.spread).abs(), 0.0, 1e-4);
                }
            }
        }
    });
}

/// A level, joined by a path that is just too quiet to hear.
///
/// The search keeps six paths from each opening. A door can let in a better seventh, which displaces one of them and is
/// then dropped for being under -100 dB. What the bed loses by that is less than such a path.
fn with_an_inaudible_path(db: f32, falloff: f32) -> f32 {
    if falloff == 0.0 || !db.is_finite() {
        return db;
    }
    db + falloff * 10.0 * (1.0 + 10f32.powf((-100.0 - db) / falloff / 10.0)).log10()
}

#[test]
fn opening_a_door_never_makes_a_bed_quieter() {
    let mut rises = 0;
    // Each case uses as many pushes as it has doors, which is at most 80.
    check(200, (sequence((any::<Index>(), 0.0..0.7f32), 80), building(), spot()), |(pushes, building, listener)| {
        let (mut rig, listener) = (building.rig(), building.point(listener));
        let mut levels = [0, 1, 2].map(|bed| rig.solved_db(BedId(bed), listener));
        for (door, push) in pushes.into_iter().take(building.portals.len()) {
            let door = door.index(building.portals.len());
            // A listener in a doorway hears a blend of both sides, so opening that door also adds the quieter side.
            if is_in_box(&building.portals[door].0, listener) {
                continue;
            }
            rig.edit_portal(door as u64, |portal| portal.door.openness = (portal.door.openness + push).min(1.0));
            let after = [0, 1, 2].map(|bed| rig.solved_db(BedId(bed), listener));
            for ((before, after), (bed, _)) in levels.into_iter().zip(after).zip(&building.beds) {
                assert!(with_an_inaudible_path(after, bed.falloff) >= before - 1e-3, "{before} fell to {after}");
                rises += usize::from(after > before + 0.1);
            }
            levels = after;
        }
    });
    assert!(rises > 300, "only {rises} doors mattered");
}
