//! Every route between two points, each solved from scratch by a method that the core does not use.

use glam::{DAffine3, DVec3, Vec3};

use crate::level::Building;

/// One route's length and its level in dB.
#[derive(Clone, Copy, Debug)]
pub struct Solved {
    pub length: f64,
    pub level: f64,
}

/// Each portal with the side that the route enters.
pub type Path = Vec<(usize, usize)>;

/// Every path that passes no zone twice, and that its doors and `distance` leave a chance of reaching `floor`.
pub fn paths(building: &Building, from: usize, to: usize, distance: f64, floor: f64) -> Vec<Path> {
    let mut found = Vec::new();
    let mut open = vec![(vec![from], Path::new(), -20.0 * distance.max(1.0).log10())];
    while let Some((zones, path, level)) = open.pop() {
        if zones.last() == Some(&to) {
            found.push(path);
            continue;
        }
        for (index, (portal, sides)) in building.portals.iter().enumerate() {
            let Some(left) = sides.iter().position(|side| Some(side) == zones.last()) else { continue };
            let level = level + 20.0 * f64::from(portal.door.transmission()).log10();
            if level >= floor && !zones.contains(&sides[1 - left]) {
                open.push((
                    [&zones[..], &[sides[1 - left]]].concat(),
                    [&path[..], &[(index, 1 - left)]].concat(),
                    level,
                ));
            }
        }
    }
    found
}

/// `None` if it cannot reach `floor`, which the gaps between its portals often show at once.
pub fn solve(building: &Building, path: &Path, zone: usize, ends: [Vec3; 2], floor: f64) -> Option<Solved> {
    let frames: Vec<DAffine3> =
        path.iter().map(|&(portal, _)| building.portals[portal].0.transform.as_daffine3()).collect();
    let inverses: Vec<_> = frames.iter().map(DAffine3::inverse).collect();
    let doors: f64 =
        path.iter().map(|&(portal, _)| 20.0 * f64::from(building.portals[portal].0.door.transmission()).log10()).sum();
    let centers = frames.iter().map(|frame| frame.translation);
    let mut points: Vec<_> = [ends[0].as_dvec3()].into_iter().chain(centers).chain([ends[1].as_dvec3()]).collect();
    let half = DVec3::new(0.5, 0.5, 0.0);
    let mut solved = None;
    // Weiszfeld's iteration, projected onto each rectangle. A hopeless path is dropped after a rough pass.
    for (sweeps, allowance) in [(10, 15.0), (100, 3.0), (2000, 0.0)] {
        for index in (0..sweeps).flat_map(|_| 1..=path.len()) {
            let [before, here, after] = [points[index - 1], points[index], points[index + 1]];
            let (near, far) = (here.distance(before) + 1e-9, here.distance(after) + 1e-9);
            let local = inverses[index - 1].transform_point3(before.lerp(after, near / (near + far)));
            points[index] = frames[index - 1].transform_point3(local.clamp(-half, half));
        }
        let legs: Vec<_> = points.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let length: f64 = legs.iter().map(|leg| leg.length()).sum();
        let zones = [zone].into_iter().chain(path.iter().map(|&(portal, side)| building.portals[portal].1[side]));
        let muffling: f64 = zones
            .zip(&legs)
            .map(|(zone, leg)| f64::from(building.zones[zone].muffling_db_per_meter) * leg.length())
            .sum();
        let bends = path.iter().enumerate().map(|(index, &(_, side))| {
            let through = frames[index].matrix3.z_axis * (side as f64 * 2.0 - 1.0);
            let behind = |leg: DVec3| (leg.angle_between(through) - 90f64.to_radians()).max(0.0);
            let angle = legs[index].angle_between(legs[index + 1]).max(behind(legs[index]) + behind(legs[index + 1]));
            let before: f64 = legs[..=index].iter().map(|leg| leg.length()).sum();
            let unfolded = DVec3::X * before + DVec3::new(angle.cos(), angle.sin(), 0.0) * (length - before);
            10.0 * (1.0 + 40.0 * (length - unfolded.length()) * 180.0 / 343.0).log10()
        });
        let sum = bends.sum::<f64>();
        let bends = if sum > 36.0 { 43.0 - 49.0 / (sum - 29.0) } else { sum };
        let level = doors - muffling - bends - 20.0 * length.max(1.0).log10();
        solved = Some((level + allowance >= floor).then_some(Solved { length, level })?);
    }
    solved
}
