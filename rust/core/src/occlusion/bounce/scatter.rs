//! One-off traces for the visualiser and the Why panel.

use glam::Vec3;

use super::BounceTracer;
use super::trace::Trace;
use crate::occlusion::line_of_sight::LineOfSight;
use crate::occlusion::ray_log::RayLog;
use crate::paths::OpenAir;
use crate::scene::{Carriers, Colliders, WithoutActors};
use crate::settings::Settings;

/// Three flights are enough for a ray to go through a doorway and round a corner.
const FLIGHTS: usize = 3;

/// Calls `visit` with the point, normal and distance of each place where a source's rays land. Each `pass` casts
/// different rays.
pub(crate) fn scatter(
    colliders: &Colliders,
    source: Vec3,
    carriers: &Carriers,
    rays: usize,
    pass: u64,
    mut visit: impl FnMut(Vec3, Vec3, f32),
) {
    let (colliders, log, mut trace) = (colliders.current(), RayLog::default(), Trace::default());
    let (scenery, ignored) = (
        WithoutActors(&colliders),
        colliders.ignored_between(colliders.props_around(source), [carriers, &Carriers::new()]),
    );
    let mut sight = LineOfSight::new(&scenery, &ignored, &log, [source; 2]);
    sight.find_shapes_around_ends();
    let settings = Settings { ray_count: rays, ray_bounces: FLIGHTS, ..Settings::default() };
    trace.run(&sight, |hit| Some(sight.material(hit)), source, &settings, pass);
    trace.bounces.iter().for_each(|bounce| visit(bounce.point, bounce.normal, bounce.travelled));
}

/// How much of the open air reaches a point, as a listener who had just arrived there would find.
pub(crate) fn open_air_at(colliders: &Colliders, point: Vec3, settings: &Settings) -> Option<OpenAir> {
    let mut bounces = BounceTracer::default();
    bounces.statistics_at(colliders, point, settings);
    bounces.open_air()
}
