//! Searches for the least occluded detour round one obstacle, by the navigation mesh, along its edges and by bounced
//! rays.

use glam::Vec3;

use super::detour::Detour;
use super::line_of_sight::LineOfSight;
use super::{edges, navigation, rules};
use crate::paths::{DiffractionPoint, Segment};
use crate::scene::{Hit, Navigation};
use crate::settings::{OcclusionModel, Settings};

/// A probe is the point that a detour is measured from. It moves back until it is this far from the obstacle, or midway
/// to the next.
const PROBE_METERS: f32 = 1.5;
/// Once a detour is less occluded than this, bounced rays are not worth casting.
const GOOD_ENOUGH: f32 = 0.06;
/// The cost of one navigation mesh query, in rays of the budget.
const RAYS_PER_NAVMESH_PATH: usize = 16;
/// Above this occlusion, the navigation mesh's detour is blended towards any better one that rays find, such as through
/// a window.
const TRUSTED_NAVMESH_AMOUNT: f32 = 0.5;
/// The diffraction point in use is kept until a detour by another is shorter by this much.
const SWITCHING_MARGIN_METERS: f32 = 0.5;
/// A diffraction point that has moved less than this counts as the same one.
const SAME_CORNER_METERS: f32 = 1.5;
/// Pairs of a gap's width in metres and the occlusion of a detour through it. A narrower gap counts as shut.
const GAPS: [(f32, f32); 2] = [(0.2, 0.0), (0.07, 0.5)];
/// Margins tried on a detour from the copy of the colliders, which may clip the real ones because the physics engine
/// rounds them.
const CLEARANCES_METERS: [f32; 3] = [0.0, 0.05, 0.2];

/// A detour, and its amount of occlusion from 0 to 1.
#[derive(Clone)]
pub(super) struct ScoredDetour {
    pub detour: Detour,
    pub amount: f32,
}

pub(super) struct DetourSearch<'a> {
    sight: LineOfSight<'a>,
    settings: &'a Settings,
    /// The length of the whole path, with no detour.
    straight: f32,
    range: f32,
    /// The points that detours are measured between: the two ends, unless [`Self::move_probes`] has moved them.
    probes: [Vec3; 2],
    best: Option<ScoredDetour>,
    /// The diffraction point in use, and the shortest detour past it that this search has found.
    kept: Option<(Vec3, Option<Detour>)>,
    /// The navigation mesh's detour, saved when rays go on to look for a better one.
    by_navmesh: Option<ScoredDetour>,
}

impl<'a> DetourSearch<'a> {
    pub fn new(
        sight: LineOfSight<'a>,
        settings: &'a Settings,
        segment: &Segment,
        range: f32,
        kept: Option<DiffractionPoint>,
    ) -> Self {
        let (straight, kept) = (
            segment.elsewhere + segment.ends[0].distance(segment.ends[1]),
            kept.map(|diffraction| (diffraction.position, None)),
        );
        Self { sight, settings, straight, range, probes: sight.ends, best: None, kept, by_navmesh: None }
    }

    pub fn amount(&self) -> f32 {
        self.best.as_ref().map_or(1.0, |best| best.amount)
    }

    /// The best detour. It keeps to the diffraction point in use while that is nearly as short, so as not to flicker
    /// between two.
    pub fn finish(self) -> Option<ScoredDetour> {
        let mut best = self.best?;
        if let Some(by_navmesh) = self.by_navmesh {
            let doubt = (by_navmesh.amount - TRUSTED_NAVMESH_AMOUNT) / (1.0 - TRUSTED_NAVMESH_AMOUNT);
            let amount = by_navmesh.amount + (best.amount - by_navmesh.amount) * doubt;
            best = ScoredDetour { amount, ..if doubt < 0.5 { by_navmesh } else { best } };
        }
        let is_as_good = |kept: &Detour| kept.extra_meters() < best.detour.extra_meters() + SWITCHING_MARGIN_METERS;
        let kept =
            self.kept.filter(|&(diffraction, _)| !passes(&best.detour, diffraction)).and_then(|(_, detour)| detour);
        Some(ScoredDetour { amount: best.amount, detour: kept.filter(is_as_good).unwrap_or(best.detour) })
    }

    fn scale(&self, detour: &Detour) -> f32 {
        match self.settings.occlusion_model {
            OcclusionModel::Detour => {
                rules::by_detour(detour.between(self.probes).extra_meters(), self.settings.full_occlusion_detour_meters)
            }
            OcclusionModel::PathLength => rules::by_path_length(self.straight + detour.extra_meters(), self.range),
        }
    }

    /// A detour that adds more metres than this cannot improve on the best so far.
    fn longest_useful_meters(&self) -> f32 {
        let margin = if self.kept.is_some() { SWITCHING_MARGIN_METERS } else { 0.0 };
        margin
            + match self.settings.occlusion_model {
                OcclusionModel::Detour => {
                    let moved = [0, 1].map(|end| self.probes[end].distance(self.sight.ends[end]));
                    self.amount() * self.settings.full_occlusion_detour_meters + 2.0 * (moved[0] + moved[1])
                }
                OcclusionModel::PathLength => self.amount() * self.range - self.straight,
            }
    }

    fn is_of_use(&self, detour: &Detour) -> bool {
        self.scale(detour) < self.amount()
            || self.kept.as_ref().is_some_and(|&(diffraction, _)| passes(detour, diffraction))
    }

    /// Considers a detour whose own legs have an occlusion of `legs`.
    pub fn offer(&mut self, detour: Detour, legs: f32) {
        let amount = rules::through([legs], self.scale(&detour));
        if let Some((diffraction, kept)) = self.kept.as_mut().filter(|_| amount < 1.0) {
            let is_better =
                passes(&detour, *diffraction) && kept.as_ref().is_none_or(|kept| detour.length() < kept.length());
            *kept = if is_better { Some(detour.clone()) } else { kept.take() };
        }
        if amount < self.amount() {
            self.best = Some(ScoredDetour { detour, amount });
        }
    }

    /// Considers an open detour that rays have found. Its width is checked, because a ray gets through a crack that
    /// sound does not.
    fn offer_taut(&mut self, detour: Detour) {
        if self.is_of_use(&detour) {
            let gap = GAPS.into_iter().find(|&(width, _)| detour.is_as_wide_as(width, &self.sight));
            self.offer(detour, gap.map_or(1.0, |(_, amount)| amount));
        }
    }

    /// Considers a detour that bounced rays found in the copy of the colliders, if it is really open.
    pub fn offer_bounced(&mut self, detour: &Detour) {
        let mut eased = CLEARANCES_METERS.into_iter().map(|meters| detour.eased_out(meters));
        if let Some(open) = self.is_of_use(detour).then(|| eased.find(|detour| self.is_open(detour))).flatten() {
            self.offer_taut(open);
        }
    }

    fn is_open(&self, detour: &Detour) -> bool {
        detour.legs().all(|[from, to]| self.sight.is_clear(from, to))
    }

    pub fn move_probes(&mut self, faces: &[Hit; 2]) {
        if self.settings.use_room_centers && self.settings.occlusion_model == OcclusionModel::Detour {
            self.probes = [0, 1].map(|end| probe_for(&self.sight, self.sight.ends[end], &faces[end]));
        }
    }

    /// Considers the navigation mesh's detours. Returns whether it has an open one.
    pub fn search_navmesh(
        &mut self,
        navigation: &dyn Navigation,
        faces: &[Hit; 2],
        navmesh_points: &mut Vec<Vec3>,
    ) -> bool {
        let ([source, listener], log) = (self.sight.ends, self.sight.log);
        let mut detour_by = |stops: &[Vec3]| {
            let detour = navigation::navmesh_detour(navigation, stops, navmesh_points);
            log.spend(if navmesh_points.is_empty() { 1 } else { RAYS_PER_NAVMESH_PATH * (stops.len() - 1) });
            detour
        };
        let Some(detour) = detour_by(&[source, listener]).filter(|detour| self.is_open(detour)) else { return false };
        let [side, ..] = edges::tangents(&faces[0]);
        let leaning = detour.corners().iter().map(|&corner| (corner - faces[0].point).dot(side)).sum::<f32>();
        self.offer(detour, 0.0);
        // The mesh is searched from polygon to polygon, so it may have gone round the further end of the obstacle.
        let other_end = self.detour_past(faces, -side * leaning.signum()).filter(|detour| self.is_of_use(detour));
        let other_detour = other_end.and_then(|detour| detour_by(&[source, *detour.corners().first()?, listener]));
        if let Some(detour) = other_detour.filter(|detour| self.is_open(detour)) {
            self.offer(detour, 0.0);
        }
        true
    }

    /// Tries over and under the obstacle, which a navigation mesh cannot, and then round it unless the mesh's detour is
    /// good enough. Returns whether bounced rays could still improve on the result.
    pub fn search_edges(&mut self, faces: &[Hit; 2], has_mesh: bool) -> bool {
        let [left, right, over, under] = edges::tangents(&faces[0]);
        if has_mesh {
            self.search_along(faces, [over, under]);
            if self.amount() <= TRUSTED_NAVMESH_AMOUNT {
                return false;
            }
            self.by_navmesh.clone_from(&self.best);
            self.search_along(faces, [left, right]);
        } else {
            self.search_along(faces, [left, right, over, under]);
        }
        let can_search = self.settings.ray_count > 0 && self.longest_useful_meters() > 0.0;
        if let Some(detour) = (can_search && self.best.is_none()).then(|| edges::detour_among(&self.sight)).flatten() {
            self.offer_taut(detour);
        }
        can_search && self.amount() > GOOD_ENOUGH
    }

    fn search_along<const N: usize>(&mut self, faces: &[Hit; 2], tangents: [Vec3; N]) {
        for tangent in tangents {
            if let Some(detour) = self.detour_past(faces, tangent) {
                self.offer_taut(detour);
            }
        }
    }

    fn detour_past(&self, faces: &[Hit; 2], tangent: Vec3) -> Option<Detour> {
        (self.settings.ray_count > 0)
            .then(|| edges::detour_past(&self.sight, faces, tangent, self.longest_useful_meters()))?
    }
}

fn passes(detour: &Detour, diffraction: Vec3) -> bool {
    detour.corners().last().is_some_and(|corner| corner.distance(diffraction) < SAME_CORNER_METERS)
}

/// Moves an end that hugs the obstacle back along the line, towards the middle of the space that it is in.
fn probe_for(sight: &LineOfSight, end: Vec3, face: &Hit) -> Vec3 {
    let gap = end.distance(face.point);
    if gap >= PROBE_METERS {
        return end;
    }
    let away = (end - sight.ends[0].midpoint(sight.ends[1])).normalize_or_zero();
    end + away * ((sight.free_distance(end, away, 2.0 * PROBE_METERS - gap) - gap) / 2.0).max(0.0)
}
