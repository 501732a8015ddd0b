//! Casts rays between a source and a listener, ignoring the surfaces and shapes that those two rest on or are inside.

use glam::{Vec2, Vec3};

use super::ray_log::RayLog;
use crate::scene::{BodyId, ColliderSet, Hit, Material, PartId, RayCaster, Role};

/// A ray's target that is up to this far behind a surface counts as lying on it, as a footstep or an impact does.
const RESTING_METERS: f32 = 0.05;
/// The same margin for a ray's start. It is smaller, so that both ends cannot lie on one pane of glass.
const LEAVING_METERS: f32 = 0.02;
/// A hit further than this from an end is never the surface that the end lies on, even at a grazing angle.
const GRAZING_METERS: f32 = 1.0;
/// An end is inside a shape, and not on it, if the shape also holds the points this far to either side.
const DEPTH: Vec3 = Vec3::new(0.02, 0.04, 0.025);
/// A ray continues from this far past a surface that it has hit.
const STEP_METERS: f32 = 0.01;
/// A leg is tested to this far past its corner. Otherwise a corner that lies exactly in a wall of no thickness would be
/// visible from both sides, and make a detour through the wall.
const OVERSHOOT_METERS: f32 = 0.005;
const SHORTEST_RAY_METERS: f32 = 0.001;
/// The most surfaces that one ray passes through in search of the densest material.
const MAX_LAYERS: usize = 4;
/// A clear line is also tested this far to either side, to tell a real view from a crack.
const CRACK_METERS: f32 = 0.07;
/// A line with no collider this close to it is certainly clear.
pub(super) const CLEARANCE_METERS: f32 = 1.5 * CRACK_METERS;

#[derive(Clone, Copy)]
pub(super) struct LineOfSight<'a> {
    rays: &'a dyn RayCaster,
    ignored: &'a [BodyId],
    pub log: &'a RayLog,
    /// The source, then the listener.
    pub ends: [Vec3; 2],
    /// Each end that is inside a shape. Shapes overlap, so it may be inside several.
    enclosed: [Option<Vec3>; 2],
    /// Whether rays are cast from the listener's side, because the obstacle is one-sided and faces the listener.
    reversed: bool,
    /// If set, rays pass through the bodies that this set classes as actors.
    skips_actors_of: Option<&'a ColliderSet>,
}

impl<'a> LineOfSight<'a> {
    pub fn new(rays: &'a dyn RayCaster, ignored: &'a [BodyId], log: &'a RayLog, ends: [Vec3; 2]) -> Self {
        Self { rays, ignored, log, ends, enclosed: [None; 2], reversed: false, skips_actors_of: None }
    }

    /// The same line of sight, with another ray caster for the same shapes.
    pub fn by(self, rays: &'a dyn RayCaster) -> Self {
        Self { rays, ..self }
    }

    /// The straight line's first hit from the source and from the listener. `None` if it is clear.
    ///
    /// An actor counts only if nothing else is in the way, so that someone walking past does not block the detour.
    pub fn find_obstacle(&mut self, colliders: &'a ColliderSet, is_line_clear: bool) -> Option<[Hit; 2]> {
        let faces = if is_line_clear { None } else { self.find_faces() }.or_else(|| self.look_past_crack())?;
        let has_actor = faces.iter().any(|face| colliders.role_of(face.part.body) == Role::Actor);
        let mut past = Self { skips_actors_of: Some(colliders), ..*self };
        match if has_actor { past.find_faces() } else { Some(faces) } {
            Some(faces) => {
                *self = past;
                Some(faces)
            }
            None => Some(faces),
        }
    }

    /// If the line is clear only because it passes through a crack, moves it aside and returns the hits there.
    fn look_past_crack(&mut self) -> Option<[Hit; 2]> {
        let offset = self.across(Vec2::ONE) * CRACK_METERS;
        let is_shut = |offset: Vec3| !self.is_clear(self.ends[0] + offset, self.ends[1] + offset);
        if !(is_shut(offset) && is_shut(-offset) && self.has_room_for(offset) && self.has_room_for(-offset)) {
            return None;
        }
        self.ends = self.ends.map(|end| end + offset);
        self.find_faces()
    }

    fn find_faces(&mut self) -> Option<[Hit; 2]> {
        let [source, listener] = self.ends;
        let look = |sight: &Self| [sight.hit(source, listener), sight.hit(listener, source)];
        let mut hits = look(self);
        // A shape that contains one of the ends is hit from one side only, so a shape hit from both needs no check.
        let is_seen_twice = hits[0].zip(hits[1]).is_some_and(|(a, b)| a.part == b.part);
        if hits.iter().any(Option::is_some) && !is_seen_twice && self.find_shapes_around_ends() {
            hits = look(self);
        }
        self.reversed = hits[0].is_none() && hits[1].is_some();
        let behind = |hit: Hit| Hit { normal: -hit.normal, ..hit };
        Some([hits[0].or(hits[1].map(behind))?, hits[1].or(hits[0].map(behind))?])
    }

    /// Makes rays pass through the shapes that the ends are inside. Returns whether there may be any.
    pub fn find_shapes_around_ends(&mut self) -> bool {
        let is_inside = |point: Vec3| {
            self.log.spend(1);
            self.rays.part_around(point, self.ignored).is_some()
        };
        self.enclosed = self.ends.map(|end| (is_inside(end + DEPTH) && is_inside(end - DEPTH)).then_some(end));
        self.enclosed != [None; 2]
    }

    fn is_around_an_end(&self, part: PartId) -> bool {
        let is_around = |&end: &Vec3| self.rays.holds(part, end + DEPTH) && self.rays.holds(part, end - DEPTH);
        self.enclosed.iter().flatten().any(is_around)
    }

    /// The first surface between two points that is not ignored.
    pub fn hit(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        self.layers(from, to).next()
    }

    /// The first few surfaces between two points that are not ignored.
    pub fn layers(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = Hit> {
        let (direction, mut at) = ((to - from).normalize_or_zero(), from);
        let next = move || {
            ((to - at).dot(direction) > SHORTEST_RAY_METERS).then(|| self.log.spend(1))?;
            self.rays.cast(at, to, self.ignored).inspect(|hit| at = hit.point + direction * STEP_METERS)
        };
        let lies_on = |point: Vec3, hit: &Hit, meters: f32| {
            let offset = point - hit.point;
            self.ends.contains(&point) && offset.length() < GRAZING_METERS && offset.dot(hit.normal).abs() < meters
        };
        std::iter::from_fn(next).take(MAX_LAYERS).filter(move |hit| {
            !self.is_around_an_end(hit.part)
                && self.skips_actors_of.is_none_or(|colliders| colliders.role_of(hit.part.body) != Role::Actor)
                && !lies_on(from, hit, LEAVING_METERS)
                && !lies_on(to, hit, RESTING_METERS)
        })
    }

    /// Orders the ends of a leg, given from the source's side, as a ray must take them to hit a one-sided obstacle.
    pub fn as_cast(&self, [from, to]: [Vec3; 2]) -> [Vec3; 2] {
        if self.reversed { [to, from] } else { [from, to] }
    }

    /// Whether a leg of a detour, given from the source's side, is open.
    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        let [from, to] = self.as_cast([from, to]);
        let overshoot = if self.ends.contains(&to) { 0.0 } else { OVERSHOOT_METERS };
        self.hit(from, to + (to - from).normalize_or_zero() * overshoot).is_none()
    }

    /// How far it is from a point to the first surface along a unit vector, up to `reach`.
    pub fn free_distance(&self, from: Vec3, direction: Vec3, reach: f32) -> f32 {
        self.hit(from, from + direction * reach).map_or(reach, |hit| hit.point.distance(from))
    }

    pub fn material(&self, hit: &Hit) -> Material {
        self.rays.material(hit.part)
    }

    /// A vector at right angles to the line, with `parts.x` to the side and `parts.y` upwards.
    pub fn across(&self, parts: Vec2) -> Vec3 {
        let forward = (self.ends[1] - self.ends[0]).normalize_or(Vec3::Z);
        let side = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        side * parts.x + side.cross(forward) * parts.y
    }

    /// Whether both ends could be moved by `offset`. The test starts a little behind each, so as to hit a surface that
    /// it lies on.
    pub fn has_room_for(&self, offset: Vec3) -> bool {
        self.ends.iter().all(|&end| self.hit(end - offset / 2.0, end + offset).is_none())
    }
}
