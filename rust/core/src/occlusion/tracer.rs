//! Measures the occlusion of one straight segment: how much of it is blocked, and how long a detour the sound must
//! take.

use std::sync::Arc;

use glam::Vec3;

use super::bounce::BounceTracer;
use super::copy_check::ColliderCopyCheck;
use super::coverage::Coverage;
use super::detour::Detour;
use super::detour_search::DetourSearch;
use super::foreseen::Foreseen;
use super::line_of_sight::{CLEARANCE_METERS, LineOfSight};
use super::ray_log::{DebugLine, DebugLineKind, RayLog};
use super::rules;
use super::segment_cache::SegmentCache;
use crate::paths::{DiffractionPoint, EndpointPair, Occlusion, Segment};
use crate::scene::{BodyId, Carriers, ColliderSet, Ignored, NearbyColliders, Role, World};
use crate::settings::OcclusionModel;
use crate::units::{Decibels, Hertz};

/// Bounced rays serve many sounds, so this many of them count as one ray of the budget.
const BOUNCED_RAYS_PER_RAY: usize = 4;

/// While the physics engine stands in for the copy, each of its rays counts as this many.
const RAYS_PER_REAL_RAY: usize = 3;

/// The sound and the listener whose paths are measured.
#[derive(Clone, Copy)]
pub(crate) struct OcclusionRequest<'a> {
    pub world: World<'a>,
    pub endpoints: EndpointPair<'a>,
    /// The bodies that carry the source and the listener.
    pub carriers: [&'a Carriers; 2],
    /// The sound's range in metres, for [`OcclusionModel::PathLength`].
    pub range: f32,
}

/// What the measurements of all the segments of one request share.
pub(super) struct RayContext<'a> {
    request: OcclusionRequest<'a>,
    colliders: Arc<ColliderSet>,
    ignored: Ignored,
}

impl<'a> RayContext<'a> {
    pub fn new(request: OcclusionRequest<'a>) -> Self {
        let colliders = request.world.obstacles.colliders.current();
        let props = colliders.props_around(request.endpoints.source.position);
        Self { request, ignored: colliders.ignored_between(props, request.carriers), colliders }
    }
}

/// Casts the occlusion rays for one listener, and owns their caches.
#[derive(Default)]
pub(crate) struct OcclusionTracer {
    pub bounces: BounceTracer,
    pub segment_cache: SegmentCache,
    log: RayLog,
    /// A buffer for the navigation mesh's paths.
    navmesh_points: Vec<Vec3>,
    is_for_queries: bool,
    /// What a worker's tracer has measured for this one, or what this one measures for another if `is_ahead`.
    pub foreseen: Option<Foreseen>,
    pub is_ahead: bool,
    /// Counts the segments along which the copy of the colliders could not stand in for the real ones.
    pub differences: usize,
}

impl OcclusionTracer {
    /// One that answers queries. Their far endpoints seldom repeat, so it does not cache the segments that touch those.
    pub fn for_queries() -> Self {
        Self { is_for_queries: true, ..Self::default() }
    }

    /// The number of rays that it has cast so far.
    pub fn casts(&self) -> usize {
        self.log.casts.get()
    }

    /// Records the rays that `measure` casts. They are cast by a copy of this tracer, so that looking changes nothing.
    pub fn record_lines(&self, measure: impl FnOnce(&mut Self)) -> Vec<DebugLine> {
        let log = RayLog { lines: Some(Default::default()), ..RayLog::default() };
        let mut copy = Self { bounces: self.bounces.copy_of_findings(), log, ..Self::default() };
        measure(&mut copy);
        self.bounces.draw(&copy.log);
        copy.log.lines.unwrap_or_default().into_inner()
    }

    /// Measures a segment, or reads it from the cache. `kept` is the diffraction point that the sound has been heard
    /// from.
    pub(super) fn measure(
        &mut self,
        context: &RayContext,
        segment: &Segment,
        kept: Option<DiffractionPoint>,
    ) -> Occlusion {
        let RayContext { request, colliders, .. } = context;
        let is_shared = segment.touches != [true; 2]
            && request.world.settings.occlusion_model == OcclusionModel::Detour
            && self.log.lines.is_none();
        if !is_shared {
            let occlusion = self.cast(context, &context.ignored, segment, kept);
            if let Some(foreseen) = self.foreseen.as_ref().filter(|_| self.is_ahead) {
                foreseen.keep(segment.ends, request.range, &context.ignored, colliders.revision(), occlusion);
            }
            return occlusion;
        }
        // A character who carries one end need only be ignored in that end's segment. The others can then be shared
        // between sounds.
        let is_here = |id: &BodyId| (0..2).any(|end| segment.touches[end] && request.carriers[end].contains(id));
        let mut ignored = context.ignored.clone();
        ignored.retain(|id| is_here(id) || colliders.role_of(*id) != Role::Actor);
        if self.is_for_queries && segment.root.is_none() && segment.touches.contains(&true) {
            return self.cast(context, &ignored, segment, kept);
        }
        self.segment_cache.recall(segment.ends, &ignored, colliders).unwrap_or_else(|| {
            let occlusion = self.cast(context, &ignored, segment, kept);
            self.segment_cache.keep(segment, ignored, colliders, occlusion);
            occlusion
        })
    }

    fn cast(
        &mut self,
        context: &RayContext,
        ignored: &Ignored,
        segment: &Segment,
        kept: Option<DiffractionPoint>,
    ) -> Occlusion {
        let OcclusionRequest { world: World { obstacles, settings, .. }, range, .. } = context.request;
        let colliders = &*context.colliders;
        let (asked, casts_before) = (segment.ends, self.casts());
        let mut ends = obstacles.align_with_vehicle(colliders, segment.ends);
        let is_in_the_clear =
            obstacles.stand_in().is_none() && colliders.is_all_beyond(CLEARANCE_METERS, ends, ignored);
        if segment.touches[0] && !is_in_the_clear {
            ends[0] = colliders.bring_to_surface(ends[0], ends[1], ignored);
        }
        let segment = &Segment { ends, ..*segment };
        let live = obstacles.live.as_deref().filter(|_| segment.ends[0] != segment.ends[1]);
        let [from, to] = segment.ends;
        let real = live.map(|live| live.cast(from, to, ignored));
        self.log.spend(if live.is_some() { 2 } else { 0 });
        // Most segments pass near no collider, which one look at the index has shown.
        if real.flatten().is_none() && settings.occlusion_model == OcclusionModel::Detour && is_in_the_clear {
            self.log.spend(1);
            self.log.draw(DebugLineKind::Clear, segment.ends);
            return Occlusion::CLEAR;
        }
        let check = live.zip(real).map(|(live, real)| match obstacles.is_copying {
            true => ColliderCopyCheck::Differs,
            false => ColliderCopyCheck::of(live, real, colliders, segment.ends, ignored, &obstacles.vehicles),
        });
        let real_rays = live.filter(|_| check == Some(ColliderCopyCheck::Differs));
        self.differences += usize::from(real_rays.is_some());
        let foreseen = self.foreseen.as_ref().filter(|_| !self.is_ahead && real_rays.is_none());
        if let Some(occlusion) = foreseen.and_then(|foreseen| foreseen.take(asked, range, ignored, colliders)) {
            return occlusion;
        }
        let mut sight = LineOfSight::new(real_rays.unwrap_or(colliders), ignored, &self.log, segment.ends);
        let faces = sight.find_obstacle(colliders, check == Some(ColliderCopyCheck::Clear));
        let nearby =
            (faces.is_some() && real_rays.is_none()).then(|| NearbyColliders::of(colliders, segment.ends)).flatten();
        let sight = nearby.as_ref().map_or(sight, |nearby| sight.by(nearby));
        let mut search = DetourSearch::new(sight, settings, segment, range, kept);
        if faces.is_none() {
            search.offer(Detour::of(segment.ends).unwrap_or_default(), 0.0);
            // The occlusion would be scaled to zero, so the other eight rays are not needed.
            if search.amount() == 0.0 {
                self.log.draw(DebugLineKind::Clear, segment.ends);
                return Occlusion::CLEAR;
            }
        }
        let coverage = Coverage::of(&sight);
        if !rules::needs_detour(coverage.share) {
            return Occlusion::CLEAR;
        }
        if let Some(faces) = faces {
            search.move_probes(&faces);
            let navigation = obstacles.navigation.as_deref();
            let has_mesh = navigation.is_some_and(|mesh| search.search_navmesh(mesh, &faces, &mut self.navmesh_points));
            let wants_bounces = search.search_edges(&faces, has_mesh);
            if let Some(root) = segment.root.filter(|_| wants_bounces) {
                if self.is_for_queries {
                    self.bounces.invalidate_unless_from(root.first(sight.ends)[0]);
                }
                let before = self.bounces.casts_here();
                self.bounces
                    .detours(colliders, settings, ignored, sight.ends, root)
                    .iter()
                    .for_each(|detour| search.offer_bounced(detour));
                self.log.spend((self.bounces.casts_here() - before) / BOUNCED_RAYS_PER_RAY);
            }
        }

        let best = search.finish();
        self.log.spend(if obstacles.stand_in().is_some() {
            (self.casts() - casts_before) * (RAYS_PER_REAL_RAY - 1)
        } else {
            0
        });
        let taken = best.as_ref().filter(|best| rules::takes_detour(coverage.share, best.amount, kept.is_some()));
        let diffraction = taken.and_then(|taken| DiffractionPoint::of(&taken.detour, taken.amount));
        if let Some((taken, diffraction)) = taken.zip(diffraction) {
            taken.detour.legs().for_each(|leg| self.log.draw(DebugLineKind::Detour, leg));
            self.log.draw(
                DebugLineKind::DiffractionPoint,
                [diffraction.position - Vec3::Y, diffraction.position + Vec3::Y],
            );
        }
        let amount = rules::occlusion(coverage.share, best.map(|scored| scored.amount));
        Occlusion {
            amount,
            diffraction,
            gain: Decibels(coverage.gain.0 * amount),
            cutoff: Hertz::OPEN.lerp(coverage.cutoff, amount),
        }
    }
}
