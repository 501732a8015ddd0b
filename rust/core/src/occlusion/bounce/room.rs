//! Bounces rays about one zone, for its reverb.

use super::trace::Trace;
use crate::geometry::Region;
use crate::occlusion::line_of_sight::LineOfSight;
use crate::occlusion::ray_log::RayLog;
use crate::scene::{Colliders, Hit, Material, RayStatistics, WithoutActors};
use crate::settings::Settings;

/// A zone may stop this far short of its walls.
const MARGIN_METERS: f32 = 0.5;
/// With more of its rays escaping than this, a zone has no walls to measure.
const MAX_ESCAPED: f32 = 0.99;

/// A ray that leaves the zone has escaped. A collider with the default material has the zone's. `None` if the zone
/// is not enclosed at all.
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
