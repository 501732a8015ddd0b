//! A reference solver for point sounds. It tries every path between two points, by a method that the core does not use.

use glam::{DAffine3, DVec3, Vec3};

use crate::building::Building;

/// One path's length in metres and its level in dB.
#[derive(Clone, Copy, Debug)]
pub struct SolvedPath {
    pub length: f64,
    pub level: f64,
}

/// One pass through a portal, in one direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Crossing {
    pub portal: usize,
    /// The side that the sound enters: 0 for the portal's -Z side, and 1 for +Z.
    pub side: usize,
}

impl Crossing {
    pub fn zone_entered(self, building: &Building) -> usize {
        building.portals[self.portal].1[self.side]
    }

    pub fn zone_left(self, building: &Building) -> usize {
        building.portals[self.portal].1[1 - self.side]
    }

    /// The sign of the sound's direction along the portal's Z axis.
    pub fn heading(self) -> f64 {
        self.side as f64 * 2.0 - 1.0
    }

    /// The gain of the portal's door, in dB.
    pub fn door_db(self, building: &Building) -> f64 {
        20.0 * f64::from(building.portals[self.portal].0.door.transmission()).log10()
    }
}

pub type Path = Vec<Crossing>;

/// Every path between two zones that enters no zone twice. A path is left out if its doors and the straight-line
/// `distance` alone take it below `floor`.
pub fn paths(building: &Building, from: usize, to: usize, distance: f64, floor: f64) -> Vec<Path> {
    let mut found = Vec::new();
    let mut open = vec![(vec![from], Path::new(), -20.0 * distance.max(1.0).log10())];
    while let Some((zones, path, level)) = open.pop() {
        if zones.last() == Some(&to) {
            found.push(path);
            continue;
        }
        for (portal, (_, sides)) in building.portals.iter().enumerate() {
            let Some(left) = sides.iter().position(|side| Some(side) == zones.last()) else { continue };
            let crossing = Crossing { portal, side: 1 - left };
            let level = level + crossing.door_db(building);
            if level >= floor && !zones.contains(&sides[1 - left]) {
                open.push(([&zones[..], &[sides[1 - left]]].concat(), [&path[..], &[crossing]].concat(), level));
            }
        }
    }
    found
}

/// Finds the shortest line along a path that starts in `zone`. Returns `None` if its level is below `floor`.
pub fn solve(building: &Building, path: &Path, zone: usize, endpoints: [Vec3; 2], floor: f64) -> Option<SolvedPath> {
    let frames: Vec<DAffine3> =
        path.iter().map(|crossing| building.portals[crossing.portal].0.transform.as_daffine3()).collect();
    let inverses: Vec<_> = frames.iter().map(DAffine3::inverse).collect();
    let doors: f64 = path.iter().map(|crossing| crossing.door_db(building)).sum();
    let centers = frames.iter().map(|frame| frame.translation);
    let mut points: Vec<_> =
        [endpoints[0].as_dvec3()].into_iter().chain(centers).chain([endpoints[1].as_dvec3()]).collect();
    let half = DVec3::new(0.5, 0.5, 0.0);
    let mut solved = None;
    // Weiszfeld's iteration, projected onto each portal's rectangle. To save time, a path that is still far below the
    // floor after a few sweeps is dropped.
    for (sweeps, allowance) in [(10, 15.0), (100, 3.0), (2000, 0.0)] {
        for index in (0..sweeps).flat_map(|_| 1..=path.len()) {
            let [before, here, after] = [points[index - 1], points[index], points[index + 1]];
            let (near, far) = (here.distance(before) + 1e-9, here.distance(after) + 1e-9);
            let local = inverses[index - 1].transform_point3(before.lerp(after, near / (near + far)));
            points[index] = frames[index - 1].transform_point3(local.clamp(-half, half));
        }
        let legs: Vec<_> = points.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let length: f64 = legs.iter().map(|leg| leg.length()).sum();
        let zones = [zone].into_iter().chain(path.iter().map(|crossing| crossing.zone_entered(building)));
        let muffling: f64 = zones
            .zip(&legs)
            .map(|(zone, leg)| f64::from(building.zones[zone].muffling_db_per_meter) * leg.length())
            .sum();
        let bends = path.iter().enumerate().map(|(index, crossing)| {
            let through = frames[index].matrix3.z_axis * crossing.heading();
            let behind = |leg: DVec3| (leg.angle_between(through) - 90f64.to_radians()).max(0.0);
            let angle = legs[index].angle_between(legs[index + 1]).max(behind(legs[index]) + behind(legs[index + 1]));
            let before: f64 = legs[..=index].iter().map(|leg| leg.length()).sum();
            let unfolded = DVec3::X * before + DVec3::new(angle.cos(), angle.sin(), 0.0) * (length - before);
            10.0 * (1.0 + 40.0 * (length - unfolded.length()) * 180.0 / 343.0).log10()
        });
        let sum = bends.sum::<f64>();
        let bends = if sum > 36.0 { 43.0 - 49.0 / (sum - 29.0) } else { sum };
        let level = doors - muffling - bends - 20.0 * length.max(1.0).log10();
        solved = Some((level + allowance >= floor).then_some(SolvedPath { length, level })?);
    }
    solved
}
