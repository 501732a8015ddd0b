//! Bounces rays about one zone, for its reverb.

use super::trace::Trace;
use crate::geometry::Region;
use crate::occlusion::line_of_sight::LineOfSight;
use crate::occlusion::ray_log::RayLog;
use crate::scene::{Colliders, Hit, Material, RayStatistics, WithoutActors};
use crate::settings::Settings;

/// A hit this far outside the zone still counts as one of its walls, because zones are often drawn a little small.
const MARGIN_METERS: f32 = 0.5;
/// If a larger share of the rays escapes, the zone has no walls to measure.
const MAX_ESCAPED: f32 = 0.99;

/// Bounces rays from the middle of a zone. A ray that leaves the zone counts as escaped, and a collider with the
/// default material takes the zone's. `None` if the zone is not enclosed.
pub(crate) fn survey_room(
    colliders: &Colliders,
    region: &Region,
    material: Material,
    settings: &Settings,
) -> Option<RayStatistics> {
    let (colliders, log, origin) = (colliders.current(), RayLog::default(), region.middle()?);
    let scenery = WithoutActors(&colliders);
    let mut sight = LineOfSight::new(&scenery, &[], &log, [origin; 2]);
    sight.find_shapes_around_ends();
    let surface = |hit: &Hit| {
        let is_inside =
            [MARGIN_METERS / 10.0, MARGIN_METERS].into_iter().any(|off| region.contains(hit.point + hit.normal * off));
        is_inside.then(|| Some(sight.material(hit)).filter(|&own| own != Material::default()).unwrap_or(material))
    };
    let mut trace = Trace::default();
    trace.run(&sight, surface, origin, settings, 0);
    trace.sums.statistics(settings.ray_bounces).filter(|rays| rays.escaped <= MAX_ESCAPED)
}
