//! The large surfaces round a listener, which a fan of rays finds, and the reflections that they give.

use std::f32::consts::TAU;

use arrayvec::ArrayVec;
use glam::Vec3;
use ordered_float::OrderedFloat;

use super::probe::{Met, Probe};
use super::{Reflection, Reflections};
use crate::geometry::Plane;
use crate::ranking::keep_highest;
use crate::scene::{Carriers, Colliders, Hit, RayCaster, WithoutActors};

/// With this many rays, the fan cannot miss a building 9 m wide at the edge of its range.
const RAYS: usize = 128;
const RANGE_METERS: f32 = 180.0;
/// A ray climbs by the first of these in each metre. If it meets the ground, it is cast again with the next.
const CLIMBS: [f32; 4] = [0.01, 0.06, 0.15, 0.3];
/// A surface whose normal is steeper than this is a floor or a ceiling.
const FLOOR_NORMAL: f32 = 0.75;
/// Two hits can be on one surface if the cosine between their normals is at least this.
const ALIGNED: f32 = 0.94;
/// A surface is judged large or small at this wavelength, which is that of 500 Hz.
const WAVELENGTH_METERS: f32 = 0.7;
/// A surface that is too low for that wavelength passes on this share. One that passes on less than `FAINTEST` is left
/// out.
const LOW_SHARE: f32 = 0.25;
const FAINTEST: f32 = 0.03;
/// Under a roof, a reflection counts as an echo if its path is this much longer than the straight line: 50 ms.
const ECHO_METERS: f32 = 17.0;
const MOST_REFLECTORS: usize = 24;
/// Only this many of the loudest are tested with rays for each sound.
const MOST_TESTED: usize = 10;
/// The fan is cast again once the listener has moved by the first of these or a collider has changed, but at most once
/// in `SURVEY_SECONDS`. After a move by the second it is cast at once.
const MOVES_METERS: [f32; 2] = [0.5, 8.0];
const SURVEY_SECONDS: f32 = 0.5;

#[derive(Clone, Copy)]
struct Reflector {
    plane: Plane,
    /// How far the real surface may stray from the plane.
    margin: f32,
    /// The share of an endless wall's reflection that a surface of its size gives.
    share: f32,
    /// The least height at which it is known to show above rising ground.
    lowest: f32,
}

#[derive(Default)]
pub(crate) struct Reflectors {
    list: ArrayVec<Reflector, MOST_REFLECTORS>,
    has_roof: bool,
    /// The listener and the colliders' revision at the last survey.
    key: Option<(Vec3, u64)>,
    pub age: f32,
    /// Counts the surveys.
    pub revision: u64,
}

impl Reflectors {
    /// Casts the fan again if the last one is stale.
    pub fn update(&mut self, colliders: &Colliders, listener: Vec3, carriers: &Carriers) {
        let is_current = self.key.is_some_and(|(root, revision)| {
            let has_changed = root.distance(listener) > MOVES_METERS[0] || revision != colliders.revision();
            root.distance(listener) <= MOVES_METERS[1] && (!has_changed || self.age < SURVEY_SECONDS)
        });
        if !is_current {
            (self.key, self.age, self.revision) = (Some((listener, colliders.revision())), 0.0, self.revision + 1);
            let colliders = colliders.current();
            let (scenery, ignored) = (WithoutActors(&colliders), colliders.without_buildings(carriers));
            self.survey(listener, |to| scenery.cast(listener, to, &ignored));
        }
    }

    fn survey(&mut self, root: Vec3, cast: impl Fn(Vec3) -> Option<Hit>) {
        self.list.clear();
        // Open ground would comb-filter every sound, so a floor counts only under a roof.
        let roof = level_surface(root, Vec3::Y, &cast).filter(|roof| roof.share > 0.5);
        self.has_roof = roof.is_some();
        self.list.extend(roof.into_iter().chain(roof.and_then(|_| level_surface(root, Vec3::NEG_Y, &cast))));
        let hits: [Option<Hit>; RAYS] = std::array::from_fn(|ray| {
            let (sin, cos) = (TAU * ray as f32 / RAYS as f32).sin_cos();
            let mut hits = CLIMBS.iter().map_while(|&climb| cast(root + Vec3::new(sin, climb, cos) * RANGE_METERS));
            hits.find(|hit| hit.normal.y < FLOOR_NORMAL).filter(|hit| hit.normal.y > -FLOOR_NORMAL)
        });
        let mut walls: ArrayVec<Plane, RAYS> = (0..RAYS).filter_map(|ray| wall_at(&hits, ray, root)).collect();
        walls.sort_unstable_by_key(|wall| OrderedFloat(-wall.point.distance_squared(root)));
        while let Some(&plane) = walls.last() {
            let (margin, mut width) = (margin_at(plane.point.distance(root)), 0.0);
            walls.retain(|wall| {
                let is_member = wall.normal.dot(plane.normal) >= ALIGNED && plane.height_of(wall.point).abs() <= margin;
                width += if is_member { wall.point.distance(root) * TAU / RAYS as f32 } else { 0.0 };
                !is_member && wall.point != plane.point
            });
            let reflector = upright_surface(root, plane, width, &cast);
            if reflector.share >= FAINTEST {
                keep_highest(&mut self.list, reflector, |it| it.share / it.plane.point.distance_squared(root));
            }
        }
    }

    /// The reflections of one sound.
    pub fn reflections(&self, probe: &Probe) -> Reflections {
        let ends @ [source, listener] = probe.ends;
        let mut candidates = ArrayVec::<(&Reflector, Vec3, f32), MOST_TESTED>::new();
        for reflector in &self.list {
            if let Some(point) = reflector.plane.mirror_point(ends) {
                let point = point.with_y(point.y.max(reflector.lowest));
                let power = reflector.share / (source.distance(point) + point.distance(listener)).powi(2);
                keep_highest(&mut candidates, (reflector, point, power), |&(.., power)| power);
            }
        }
        let mut reflections = Reflections::new();
        for (&Reflector { plane, margin, share, .. }, point, _) in candidates {
            let Met::Surface(hit, material) = probe.look_at(point, &plane, margin) else { continue };
            let mut found = Reflection::at(hit.point, plane.normal, ends, material.absorption.map(|lost| 1.0 - lost));
            found.is_echo = !self.has_roof || found.length - source.distance(listener) > ECHO_METERS;
            // A slope sends its mirror reflection into the sky. With no reverb to hold it, about half of what a surface
            // scatters comes back with its echo.
            let tilt = hit.normal.y - plane.normal.y;
            let mirrored = (1.0 - material.scattering) * (1.0 - tilt * tilt).max(0.0).powi(8);
            let scattered = if found.is_echo { material.scattering / 2.0 } else { 0.0 };
            found.powers = found.powers.map(|power| power * share * (mirrored + scattered));
            if reflections.iter().all(|other| !other.coincides_with(&found)) {
                keep_highest(&mut reflections, found, |found| found.powers[0]);
            }
        }
        reflections
    }
}

/// The ceiling or the floor that lies straight up or down.
fn level_surface(root: Vec3, way: Vec3, cast: &impl Fn(Vec3) -> Option<Hit>) -> Option<Reflector> {
    let Hit { point, normal, .. } = cast(root + way * RANGE_METERS)?;
    let (meters, (across, along)) = (point.distance(root), normal.any_orthonormal_pair());
    let is_covered = |side: &&Vec3| cast(root.lerp(point + **side * fresnel_meters(meters), 1.2)).is_some();
    let share = ([across, -across, along, -along].iter().filter(is_covered).count() as f32 / 4.0).powi(2);
    Some(Reflector { plane: Plane { point, normal }, margin: margin_at(meters), share, lowest: f32::NEG_INFINITY })
}

/// Sizes up a wall whose hits in the fan span `width` metres.
fn upright_surface(root: Vec3, plane: Plane, width: f32, cast: &impl Fn(Vec3) -> Option<Hit>) -> Reflector {
    let meters = plane.point.distance(root);
    let (margin, fresnel, spacing) = (margin_at(meters), fresnel_meters(meters), meters * TAU / RAYS as f32);
    let look = |offset: Vec3| cast(root.lerp(plane.point + offset, 1.3));
    // A single hit proves no width, since it may be on a post. Far away the fan is too coarse to tell, so more rays
    // are cast beside the hit.
    let mut width = (width - 0.7 * spacing).max(0.0);
    if width < fresnel && spacing > fresnel / 3.0 {
        let step = plane.normal.cross(Vec3::Y) * fresnel / 3.0;
        let is_wall = |&steps: &f32| look(step * steps).is_some_and(|hit| plane.height_of(hit.point).abs() <= margin);
        let reach = |side: f32| [side, 2.0 * side, 3.0 * side].into_iter().take_while(is_wall).count();
        width = (reach(-1.0) + reach(1.0)) as f32 * step.length();
    }
    let share = (width / fresnel).min(1.0).powi(2);
    let is_low = share >= FAINTEST && look(Vec3::Y * fresnel / 2.0).is_none();
    let is_uphill = plane.point.y - root.y > 2.0 * CLIMBS[0] * meters;
    let lowest = if is_uphill { plane.point.y } else { f32::NEG_INFINITY };
    Reflector { plane, margin, share: if is_low { share * LOW_SHARE } else { share }, lowest }
}

/// The upright plane through one of the fan's hits. On a rough surface it follows the neighbouring hits, and not the
/// facet that the ray happened to meet.
fn wall_at(hits: &[Option<Hit>; RAYS], ray: usize, root: Vec3) -> Option<Plane> {
    let Hit { point, normal, .. } = hits[ray]?;
    let facet = Plane { point, normal: normal.with_y(0.0).try_normalize()? };
    let beside = |steps: usize| {
        let is_joined = |other: &Vec3| (other.distance(root) / point.distance(root) - 1.0).abs() < 0.25;
        [ray + RAYS - steps, ray + steps].map(|other| hits[other % RAYS].map(|hit| hit.point).filter(is_joined))
    };
    let is_flat = beside(1).into_iter().flatten().any(|other| facet.height_of(other).abs() < 0.01);
    let [Some(before), Some(after)] = beside(2) else { return Some(facet) };
    let normal = (after - before).cross(Vec3::Y).try_normalize().filter(|_| !is_flat);
    Some(normal.map_or(facet, |normal| Plane { point, normal: normal * normal.dot(root - point).signum() }))
}

/// How wide a surface must be to reflect as an endless one does, for a source and a listener at this distance.
fn fresnel_meters(meters: f32) -> f32 {
    (WAVELENGTH_METERS * meters).sqrt().max(f32::EPSILON)
}

/// A distant surface may be rougher, and still give one echo.
fn margin_at(meters: f32) -> f32 {
    0.3 + 0.08 * meters
}
