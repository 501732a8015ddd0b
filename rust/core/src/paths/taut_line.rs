//! String pulling: finds the shortest line through a chain of portal rectangles, and the loss at its bends.

use glam::{BVec3A, Vec3, Vec3A, Vec4};

use super::bends_and_air::bend_loss;
use super::crossing::Crossing;
use crate::geometry::Opening;
use crate::scene::Scene;
use crate::slots::Slot;
use crate::units::Decibels;

const MAX_SWEEPS: usize = 24;
/// The line counts as taut once no bend moves further than this. The error in its length is then far smaller.
const SETTLED_METERS: f32 = 0.005;
/// A leg shorter than this has no direction of its own.
const SHORTEST_LEG_METERS: f32 = 0.002;
/// A bend is heard up to this far inside the opening: about a quarter of a wavelength at the frequencies that give
/// direction.
const CLEARANCE_METERS: f32 = 0.2;

/// Where the line passes one portal.
#[derive(Clone, Copy)]
struct Waypoint {
    crossing: Crossing,
    point: Vec3A,
    /// Whether the line bends at the portal's edge here, rather than passing straight through.
    bent: bool,
    /// The diffraction loss at this bend.
    loss: Decibels,
}

impl Waypoint {
    /// Where a bend is heard. A wave does not hug an edge, so the sharper the bend, the further inside the opening.
    fn heard_at(&self, scene: &Scene) -> Vec3 {
        let opening = &scene.portals[self.crossing.portal()].opening;
        let clear = (opening.half_size - CLEARANCE_METERS * (1.0 - self.loss.power())).max(Vec3::ZERO);
        opening.to_world(opening.to_local(self.point.into()).clamp(-clear, clear))
    }
}

/// The result of measuring a line.
#[derive(Clone, Copy)]
pub(super) struct LineMeasure {
    pub length: f32,
    pub muffling: Decibels,
    /// The sum of the losses at its bends, before that is saturated and scaled.
    pub bends: Decibels,
}

#[derive(Default)]
pub(super) struct TautLine {
    waypoints: Vec<Waypoint>,
}

impl TautLine {
    pub fn reserve(&mut self, portals: usize) {
        self.waypoints.reserve(portals.saturating_sub(self.waypoints.len()));
    }

    /// Sets the portals that the line must pass through, given from the last to the first.
    pub fn thread(&mut self, backwards: impl Iterator<Item = Crossing>) {
        self.waypoints.clear();
        self.waypoints.extend(backwards.map(|crossing| Waypoint {
            crossing,
            point: Vec3A::ZERO,
            bent: false,
            loss: Decibels::UNITY,
        }));
        self.waypoints.reverse();
    }

    pub fn portals(&self) -> impl Iterator<Item = Slot> + Clone {
        self.waypoints.iter().map(|waypoint| waypoint.crossing.portal())
    }

    /// One of its portals, and where the measured line passes it.
    pub fn waypoint(&self, index: usize) -> (Crossing, Vec3) {
        (self.waypoints[index].crossing, self.waypoints[index].point.into())
    }

    /// Pulls the line taut between two points, the first of which is in `zone`.
    pub fn measure(&mut self, scene: &Scene, zone: Option<Slot>, ends: [Vec3; 2]) -> LineMeasure {
        let ends = ends.map(Vec3A::from);
        for _ in 0..MAX_SWEEPS {
            if self.sweep(scene, ends) {
                break;
            }
        }
        let muffling_in = |zone: Option<Slot>| zone.map_or(0.0, |zone| scene.zones[zone].zone.muffling_db_per_meter);
        let (mut length, mut muffling, mut from, mut zone) = (0.0, 0.0, ends[0], zone);
        for (to, next) in self
            .waypoints
            .iter()
            .map(|waypoint| (waypoint.point, waypoint.crossing.destination(scene)))
            .chain([(ends[1], None)])
        {
            let leg = from.distance(to);
            (length, muffling) = (length + leg, muffling - leg * muffling_in(zone));
            (from, zone) = (to, next);
        }
        LineMeasure { length, muffling: Decibels(muffling), bends: self.bend_losses(scene, ends, length) }
    }

    pub fn last_bend(&self) -> Option<Vec3> {
        self.waypoints.iter().rfind(|waypoint| waypoint.bent).map(|waypoint| waypoint.point.into())
    }

    /// Unit vectors from each end of the measured line towards the nearest bend, or else the other end.
    pub fn headings(&self, scene: &Scene, ends: [Vec3; 2]) -> [Vec3; 2] {
        let [start, end] = ends.map(Vec3A::from);
        let bends =
            || self.waypoints.iter().filter(|waypoint| waypoint.bent).map(|waypoint| waypoint.heard_at(scene).into());
        [heading(start, bends().chain([end])), heading(end, bends().rev().chain([start]))].map(Vec3::from)
    }

    /// Moves each waypoint to its best place between the bends on either side. Skipping the straight waypoints lets a
    /// long straight run settle in one sweep. Returns whether the line was taut already.
    fn sweep(&mut self, scene: &Scene, [start, end]: [Vec3A; 2]) -> bool {
        let (mut behind, mut ahead, mut settled) = (start, 0, true);
        let mut last = start;
        for index in 0..self.waypoints.len() {
            if ahead <= index {
                ahead = (index + 1..self.waypoints.len()).find(|&next| self.waypoints[next].bent).unwrap_or(usize::MAX);
            }
            let towards = self.waypoints.get(ahead).map_or(end, |next| next.point);
            let waypoint = &mut self.waypoints[index];
            let (mut point, mut bent) = touch(scene, waypoint.crossing, behind, towards);
            // Round a building, a straight line can meet its portals in the wrong order.
            if !bent && point.distance_squared(behind) < last.distance_squared(behind) - SETTLED_METERS {
                (point, bent) = (touch(scene, waypoint.crossing, last, towards).0, true);
            }
            // If this waypoint has moved, the ones before it were placed by its old position and need another sweep.
            settled &= index == 0
                || (bent == waypoint.bent
                    && (!bent || point.distance_squared(waypoint.point) < SETTLED_METERS.powi(2)));
            (waypoint.point, waypoint.bent, last) = (point, bent, point);
            if bent {
                behind = point;
            }
        }
        settled
    }

    fn bend_losses(&mut self, scene: &Scene, [start, end]: [Vec3A; 2], length: f32) -> Decibels {
        let (mut loss, mut from, mut travelled) = (Decibels::UNITY, start, 0.0);
        let mut rest = &mut self.waypoints[..];
        while let Some(waypoint) = rest.split_off_first_mut() {
            let leg = from.distance(waypoint.point);
            // Portals that share an edge make one bend there.
            if !waypoint.bent || leg < SHORTEST_LEG_METERS {
                continue;
            }
            travelled += leg;
            let incoming = (waypoint.point - from) / leg;
            let outgoing =
                heading(waypoint.point, rest.iter().filter(|next| next.bent).map(|next| next.point).chain([end]));
            // Sound that meets a portal from behind has had to turn round its wall.
            let through =
                Vec3A::from(scene.portals[waypoint.crossing.portal()].opening.axes[2]) * waypoint.crossing.heading();
            let [a, b] = [incoming, outgoing].map(|offset| (-offset.dot(through)).clamp(0.0, 1.0));
            let turning_back = ((1.0 - a * a) * (1.0 - b * b)).sqrt() - a * b;
            waypoint.loss =
                bend_loss(incoming.dot(outgoing).min(turning_back), travelled, (length - travelled).max(0.0));
            (loss, from) = (loss + waypoint.loss, waypoint.point);
        }
        loss
    }
}

/// The unit vector towards the first of `points` that is not at `from`.
fn heading(from: Vec3A, points: impl Iterator<Item = Vec3A>) -> Vec3A {
    let mut offsets = points.map(|point| (point - from, point.distance(from)));
    offsets.find(|&(_, length)| length >= SHORTEST_LEG_METERS).map_or(Vec3A::NEG_Z, |(offset, length)| offset / length)
}

/// The point of a portal's rectangle that gives the shortest line between two others, and whether the line bends there.
#[inline(always)]
pub(super) fn touch(scene: &Scene, crossing: Crossing, from: Vec3A, to: Vec3A) -> (Vec3A, bool) {
    let Opening { frame, half_size, .. } = &scene.portals[crossing.portal()].opening;
    let (a, b, half) = (frame.local(from), frame.local(to), Vec3A::from(*half_size).with_z(0.0));
    let share = |near: f32, far: f32| if near + far > 0.0 { near / (near + far) } else { 0.5 };
    let free = (a + (b - a) * share(a.z.abs(), b.z.abs())).with_z(0.0);
    let outside = free.abs().cmpgt(half);
    if !outside.any() {
        return (frame.global(free), a.z * crossing.heading() > 0.0 || b.z * crossing.heading() < 0.0);
    }
    // If the two legs are unfolded about an edge into one plane, the shortest line over that edge is straight.
    let edges = half.copysign(free);
    let [to_a, to_b] = [a, b].map(|end| end - edges);
    let (across, depth) = (Vec4::new(to_a.x, to_b.x, to_a.y, to_b.y), Vec4::new(a.z, b.z, a.z, b.z));
    let reach = (across * across + depth * depth).sqrt();
    let along = |share: f32| (a + (b - a) * share).max(-half).min(half);
    let over_side = || Vec3A::select(BVec3A::new(true, false, false), edges, along(share(reach.x, reach.y)));
    let over_top = || Vec3A::select(BVec3A::new(false, true, false), edges, along(share(reach.z, reach.w)));
    let length = |point: &Vec3A| point.distance(a) + point.distance(b);
    let local = match outside.bitmask() {
        0b01 => over_side(),
        0b10 => over_top(),
        _ => std::cmp::min_by(over_side(), over_top(), |x, y| length(x).total_cmp(&length(y))),
    };
    (frame.global(local), true)
}
