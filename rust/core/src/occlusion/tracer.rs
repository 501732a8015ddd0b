//! Measures one straight line: how much of it is hidden, and how far round the sound must go.

use std::sync::Arc;

use glam::Vec3;

use super::bounce::BounceTracer;
use super::copy_check::ColliderCopyCheck;
use super::coverage::Coverage;
use super::detour::Detour;
use super::detour_search::DetourSearch;
use super::line_of_sight::{CLEARANCE_METERS, LineOfSight};
use super::ray_log::{DebugLine, DebugLineKind, RayLog};
use super::rules;
use super::segment_cache::SegmentCache;
use crate::paths::{DiffractionPoint, EndpointPair, Occlusion, Segment};
use crate::scene::{BodyId, Carriers, ColliderSet, Ignored, NearbyColliders, Role, World};
use crate::settings::OcclusionModel;
use crate::units::{Decibels, Hertz};

/// What bounced rays find serves many sounds, so the one that asks pays a part.
const BOUNCED_RAYS_PER_RAY: usize = 4;

/// Whose route is measured.
#[derive(Clone, Copy)]
pub(crate) struct OcclusionRequest<'a> {
    pub world: World<'a>,
    pub endpoints: EndpointPair<'a>,
    /// Those of the source and of the listener.
    pub carriers: [&'a Carriers; 2],
    /// Metres, for [`OcclusionModel::PathLength`].
    pub range: f32,
}

/// What all the spans of one subject are measured against.
pub(super) struct RayContext<'a> {
    request: OcclusionRequest<'a>,
    colliders: Arc<ColliderSet>,
    ignored: Ignored,
}

impl<'a> RayContext<'a> {
    pub fn new(request: OcclusionRequest<'a>) -> Self {
        let colliders = request.world.obstacles.colliders.current();
        let prop = colliders.prop_around(request.endpoints.source.position);
        Self { request, ignored: colliders.ignored_between(prop, request.carriers), colliders }
    }
}

/// Casts the rays of one listener, and keeps what they need from one measurement to the next.
#[derive(Default)]
pub(crate) struct OcclusionTracer {
    pub bounces: BounceTracer,
    pub segment_cache: SegmentCache,
    log: RayLog,
    /// A buffer for the navigation mesh's paths.
    navmesh_points: Vec<Vec3>,
    is_for_queries: bool,
}

impl OcclusionTracer {
    /// One that answers queries. Their far endpoints seldom repeat, so it does not cache the segments that touch those.
    pub fn for_queries() -> Self {
        Self { is_for_queries: true, ..Self::default() }
    }

    /// The rays that it has cast so far.
    pub fn casts(&self) -> usize {
        self.log.casts.get()
    }

    /// Has `measure` draw its rays. It casts them with a copy of this, so that looking changes nothing.
    pub fn record_lines(&self, measure: impl FnOnce(&mut Self)) -> Vec<DebugLine> {
        let log = RayLog { lines: Some(Default::default()), ..RayLog::default() };
        let mut copy = Self { bounces: self.bounces.copy_of_findings(), log, ..Self::default() };
        measure(&mut copy);
        self.bounces.draw(&copy.log);
        copy.log.lines.unwrap_or_default().into_inner()
    }

    /// `kept` is the gate that the sound has been coming by.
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
            return self.cast(context, &context.ignored, segment, kept);
        }
        // A character who carries one end is not in the other rooms.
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
        let mut ends = obstacles.align_with_vehicle(colliders, segment.ends);
        let is_in_the_clear = colliders.is_all_beyond(CLEARANCE_METERS, ends, ignored);
        if segment.touches[0] && !is_in_the_clear {
            ends[0] = colliders.bring_to_surface(ends[0], ends[1], ignored);
        }
        let segment = &Segment { ends, ..*segment };
        let live = obstacles.live.as_deref().filter(|_| segment.ends[0] != segment.ends[1]);
        let [from, to] = segment.ends;
        let real = live.map(|live| live.cast(from, to, ignored));
        self.log.spend(if live.is_some() { 2 } else { 0 });
        // Most lines pass near nothing, which one look shows.
        if real.flatten().is_none() && settings.occlusion_model == OcclusionModel::Detour && is_in_the_clear {
            self.log.spend(1);
            self.log.draw(DebugLineKind::Clear, segment.ends);
            return Occlusion::CLEAR;
        }
        let check = live.zip(real).map(|(live, real)| {
            ColliderCopyCheck::of(live, real, colliders, segment.ends, ignored, &obstacles.vehicles)
        });
        let real_rays = live.filter(|_| check == Some(ColliderCopyCheck::Differs));
        let mut sight = LineOfSight::new(real_rays.unwrap_or(colliders), ignored, &self.log, segment.ends);
        let faces = sight.find_obstacle(colliders, check == Some(ColliderCopyCheck::Clear));
        let nearby =
            (faces.is_some() && real_rays.is_none()).then(|| NearbyColliders::of(colliders, segment.ends)).flatten();
        let sight = nearby.as_ref().map_or(sight, |nearby| sight.by(nearby));
        let mut search = DetourSearch::new(sight, settings, segment, range, kept);
        if faces.is_none() {
            search.offer(Detour::of(segment.ends).unwrap_or_default(), 0.0);
            // The other eight rays could only be scaled to nothing.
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
