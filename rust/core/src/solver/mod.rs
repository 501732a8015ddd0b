//! The one solver for point sounds: `solve` goes from a source and a listener to a `Solution`.
//!
//! Playback, `query()`, hearing sensors, the Why panel and the heat map all call it. They differ only in the
//! `Caches` that they pass, and in the `Threshold` below which they do not need an answer.

mod explanation;
mod lazy_reverb;
mod listener;
mod mix;
mod openings;
mod parts;
mod queries;
mod query;
mod query_reverb;
mod solution;
mod threshold;

use crate::occlusion::{OcclusionRequest, OcclusionTracer, PathOcclusions};
use crate::paths::{EndpointPair, Immersion, PathFinder, PathKey, best_path};
use crate::scene::{Carriers, World};
use crate::units::Decibels;
pub use explanation::{DrawnPath, Explanation};
use lazy_reverb::{LazyReverb, ReverbInput};
pub(crate) use listener::Listener;
pub(crate) use mix::{Mirrors, ReflectionMix, SoundMix, arrival_by};
pub(crate) use openings::LateArrival;
pub use openings::MAX_EXTRA_ARRIVALS;
pub(crate) use parts::{MOST_PARTS, Width, is_in_plain_view, other_parts};
pub(crate) use queries::Queries;
pub use query::{Query, QueryListener, QueryResult};
pub(crate) use solution::Solution;
pub(crate) use threshold::PlaybackThreshold;
use threshold::Threshold;

/// What to solve.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a, 'reverb> {
    pub world: World<'a>,
    pub endpoints: EndpointPair<'a>,
    /// When false, the sound ignores zones and portals, and is heard as in the open.
    pub propagated: bool,
    /// What the source's zone adds to its level.
    pub zone_volume: Decibels,
    /// `None` for a sound that has no reverb.
    pub reverb: Option<ReverbInput<'reverb>>,
    /// The bodies that carry the source and the listener. They do not occlude the sound.
    pub carriers: [&'a Carriers; 2],
    /// The sound's range in metres, for the path-length occlusion model.
    pub range: f32,
    /// The best path of the previous solve, which stays the best until another is clearly better.
    pub previous_best: Option<PathKey>,
}

/// The state that a caller keeps from one solve to the next.
pub(crate) struct Caches<'a> {
    /// Holds the portal search, which all solves from the same root share.
    pub finder: &'a mut PathFinder,
    /// This sound's last measured occlusion.
    pub occlusions: &'a mut PathOcclusions,
    /// Casts rays to measure `occlusions` again. With `None`, the last measurement is used as it is.
    pub tracer: Option<&'a mut OcclusionTracer>,
}

/// Finds how a sound reaches a listener. Returns `None` if it cannot reach the threshold, or if the search ran out of
/// steps (see [`PathFinder::within`]).
#[inline]
pub(crate) fn solve<'a>(
    request: &Request<'a, '_>,
    threshold: &impl Threshold,
    caches: Caches<'a>,
) -> Option<Solution<'a>> {
    let &Request { world, endpoints, propagated, zone_volume, carriers, range, .. } = request;
    let Caches { finder, occlusions, tracer } = caches;
    let reverb = LazyReverb::new(world.scene, request.reverb, endpoints);

    // 1. Paths: through portals, round their edges, through walls, and along a clear line that no portal is on.
    let floors = threshold.search_floors(request, &reverb);
    finder.find(&world, endpoints, propagated, floors);
    let is_in_level = propagated && world.settings.enabled;
    if is_in_level {
        finder.add_clear_line(&world, endpoints, carriers, floors);
    }
    if is_in_level && world.scene.overlay_zones > 0 {
        let muffling = world.scene.overlay_muffling(endpoints.line());
        finder.change_all(|path| path.muffle(muffling));
    }
    if finder.is_out_of_steps() || !threshold.can_be_met(finder.found().first(), &reverb) {
        return None;
    }

    // 2. Occlusion: what colliders take from those paths.
    if let Some(tracer) = tracer {
        occlusions.measure(tracer, finder, OcclusionRequest { world, endpoints, carriers, range });
    }
    occlusions.apply(finder, endpoints.listener.position);

    // 3. Reverb, which depends on the length and the occlusion of the best path.
    let best = best_path(finder.found(), request.previous_best, world.settings).copied();
    let mut best = best.or_else(|| reverb.substitute_path())?;
    let mut reverb = reverb.along(&best);

    // 4. Water, which acts on every path alike.
    let immersion = if is_in_level { Immersion::between(world.scene, endpoints.line()) } else { Immersion::default() };
    if !immersion.is_dry() {
        finder.change_all(|path| immersion.apply(&mut path.arrival));
        immersion.apply(&mut best.arrival);
        reverb.immerse(world.scene, immersion);
    }
    Some(Solution { world, endpoints, finder, reverb, best, zone_volume, immersion })
}
