//! Single traces, for people to look at.

use glam::Vec3;

use super::trace::Trace;
use super::{Openness, Scout};
use crate::Settings;
use crate::shade::ledger::Ledger;
use crate::shade::sight::Sight;
use crate::shade::solids::Scenery;
use crate::shade::{Carriers, Geometry};

/// Enough to spill through a doorway and round a corner.
const FLIGHTS: usize = 3;

/// Visits each place where a source's rays land, with its normal and the metres to it. Each `pass` has other rays.
pub(crate) fn scatter(
    geometry: &Geometry,
    (source, carriers): (Vec3, &Carriers),
    rays: usize,
    pass: u64,
    mut visit: impl FnMut(Vec3, Vec3, f32),
) {
    let (solids, ledger, mut trace) = (geometry.current(), Ledger::default(), Trace::default());
    let (scenery, ignored) =
        (Scenery(&solids), solids.ignored_between(solids.prop_around(source), [carriers, &Carriers::new()]));
    let mut sight = Sight::new(&scenery, &ignored, &ledger, [source; 2]);
    sight.find_shapes_around_ends();
    let settings = Settings { ray_count: rays, ray_bounces: FLIGHTS, ..Settings::default() };
    trace.run(&sight, |hit| Some(sight.material(hit)), source, &settings, pass);
    trace.bounces.iter().for_each(|bounce| visit(bounce.point, bounce.normal, bounce.travelled));
}

/// How far outdoors a point is, as a listener who had just come there would find.
pub(crate) fn openness_at(geometry: &Geometry, point: Vec3, settings: &Settings) -> Option<Openness> {
    let mut scout = Scout::default();
    scout.statistics_at(geometry, point, settings);
    scout.openness()
}
