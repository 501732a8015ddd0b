//! Bounced rays. They find detours that no portal or navigation mesh describes, and measure the place round the
//! listener.
//!
//! A survey is one set of rays bounced from a root, usually the listener. A target is a point that stands for the
//! sounds near it, so that they share the work of finding detours.

mod openness;
mod room;
mod scatter;
mod sums;
mod survey;
mod survey_cache;
mod trace;
mod worker;

use std::sync::mpsc::TryRecvError;

use arrayvec::ArrayVec;
use glam::Vec3;
use ordered_float::OrderedFloat;

use super::detour::Detour;
use super::line_of_sight::LineOfSight;
use super::ray_log::{DebugLineKind, RayLog};
use crate::paths::{OpenAir, SearchRoot};
use crate::scene::{BodyId, Carriers, ColliderSet, Colliders, RayCaster, RayStatistics, WithoutActors, World};
use crate::settings::Settings;
use openness::Openness;
pub(crate) use room::survey_room;
pub(crate) use scatter::{open_air_at, scatter};
use survey::{MAX_DETOURS, Survey, Target, towards_middle};
pub(crate) use survey_cache::SurveyCache;
use worker::{Job, Worker};

/// A sound uses an existing target if it can see one within this distance.
const SHARING_METERS: f32 = 8.0;
/// A target moves towards the middle of its room by up to half of this.
const TARGET_REACH_METERS: f32 = 3.0;
const MAX_TARGETS: usize = 64;
/// A target that no sound has asked for in this long is dropped.
const UNUSED_SECONDS: f32 = 2.0;
/// A survey's result is collected this long after it was started, or in a game as soon after that as it is
/// ready.
const SURVEY_SECONDS: f32 = 0.1;
const SECONDS_PER_RAY: f32 = 1e-5;
/// The physics engine's rays are slow, so a survey that it stands in for has one in this many.
const STAND_IN_THINNING: usize = 8;
/// The number of surveys made after each change. Once they are done, a still level costs no rays.
const SURVEYS_TO_SETTLE: usize = 20;
/// A move of the listener shorter than this does not count as a change.
const STILL_METERS: f32 = 0.1;

/// A survey that the worker thread is making.
#[derive(Clone, Copy)]
struct PendingSurvey {
    /// The seconds until its result is collected.
    seconds_left: f32,
    /// False once its root has been invalidated, so that its result is thrown away.
    is_wanted: bool,
}

/// Keeps a survey from one root up to date. It is stale when the root moves or a collider changes.
#[derive(Default)]
pub(crate) struct BounceTracer {
    survey: Survey,
    /// Where the survey was made from. `None` if there is no valid survey.
    root: Option<Vec3>,
    /// The bodies that carry the root, which the rays pass through.
    carriers: Carriers,
    targets: Vec<Target>,
    targets_made: u64,
    openness: Openness,
    worker: Option<Worker>,
    spare: Option<Box<Job>>,
    /// The survey that the worker is making, if any.
    pending: Option<PendingSurvey>,
    /// The seconds until the physics engine may stand in for another survey.
    stand_in_wait: f32,
    /// The root and the colliders' revision at the last change to either.
    changed_at: Vec3,
    changed_revision: u64,
    /// How many more surveys to make, unless something changes again.
    surveys_left: usize,
    passes: u64,
    casts_elsewhere: usize,
}

impl BounceTracer {
    /// The number of bounced rays cast on the caller's thread.
    pub fn casts_here(&self) -> usize {
        self.survey.log.casts.get()
    }

    /// The number of bounced rays cast on any thread.
    pub fn casts(&self) -> usize {
        self.casts_here() + self.casts_elsewhere
    }

    /// Drops the survey, so that the next use makes a new one at once on the caller's thread.
    pub fn invalidate(&mut self) {
        (self.root, self.openness, self.passes) = (None, Openness::default(), 0);
        self.forget_targets();
        self.pending.iter_mut().for_each(|pending| pending.is_wanted = false);
    }

    /// Drops a survey that was made from anywhere else.
    pub fn invalidate_unless_from(&mut self, root: Vec3) {
        if self.root != Some(root) {
            self.invalidate();
        }
    }

    /// A copy that has the same survey and targets, but no worker thread.
    pub fn copy_of_findings(&self) -> Self {
        let mut survey = Survey::default();
        survey.trace.clone_from(&self.survey.trace);
        let (carriers, targets) = (self.carriers.clone(), self.targets.clone());
        Self { survey, root: self.root, carriers, targets, targets_made: self.targets_made, ..Self::default() }
    }

    /// Sets the bodies that carry the root.
    pub fn set_carriers(&mut self, carriers: &Carriers, colliders: &Colliders) {
        let carriers = colliders.current().without_buildings(carriers);
        if std::mem::replace(&mut self.carriers, carriers) != self.carriers {
            self.surveys_left = SURVEYS_TO_SETTLE;
        }
    }

    /// Drops the targets, so that the next answer does not depend on earlier ones.
    pub fn forget_targets(&mut self) {
        self.targets.clear();
    }

    /// How much of the open air reaches the root. `None` if there is no survey.
    pub fn open_air(&self) -> Option<OpenAir> {
        self.root.map(|_| self.openness.open_air())
    }

    /// The statistics of the rays from `root`. It makes a survey if there is none.
    pub fn statistics_at(&mut self, colliders: &Colliders, root: Vec3, settings: &Settings) -> Option<RayStatistics> {
        (settings.ray_count > 0 && !colliders.is_empty())
            .then(|| self.ensure_survey(&colliders.current(), root, settings))?;
        self.openness.sums.statistics(settings.ray_bounces)
    }

    /// Those of the surveys that [`Self::tick`] has made.
    pub fn statistics(&self, settings: &Settings) -> Option<RayStatistics> {
        self.root.and(self.openness.sums.statistics(settings.ray_bounces))
    }

    /// Follows a listener for one tick. Returns whether there is a new survey.
    pub fn tick(
        &mut self,
        &World { obstacles, settings, is_real_time, .. }: &World,
        root: Vec3,
        wants_survey: bool,
        dt: f32,
    ) -> bool {
        self.targets.retain_mut(|target| {
            target.unused += dt;
            target.unused < UNUSED_SECONDS
        });
        let (colliders, waits) = (&obstacles.colliders, !is_real_time);
        let is_wanted = settings.ray_count > 0 && !obstacles.is_empty() && (wants_survey || !self.targets.is_empty());
        if !is_wanted {
            let had_survey = self.root.is_some();
            self.invalidate();
            self.collect(dt, waits);
            return had_survey;
        }
        let is_new = self.root.is_none() | self.collect(dt, waits);
        if let Some(physics) = obstacles.stand_in() {
            return self.stand_in(physics, root, settings, dt) || is_new;
        }
        self.stand_in_wait = SURVEY_SECONDS;
        self.ensure_survey(&colliders.current(), root, settings);
        if self.changed_at.distance(root) > STILL_METERS || self.changed_revision != colliders.revision() {
            (self.changed_at, self.changed_revision, self.surveys_left) =
                (root, colliders.revision(), SURVEYS_TO_SETTLE);
        }
        if self.pending.is_none() && self.surveys_left > 0 {
            (self.surveys_left, self.passes) = (self.surveys_left - 1, self.passes + 1);
            let mut job = self.spare.take().unwrap_or_default();
            (job.colliders, job.root, job.settings, job.pass) =
                (Some(colliders.current()), root, *settings, self.passes);
            job.gives_way = is_real_time;
            job.ignored.clone_from(&self.carriers);
            job.targets.clear();
            job.targets.reserve(MAX_TARGETS);
            job.targets.extend_from_slice(&self.targets);
            self.worker.get_or_insert_with(Worker::new).start(job);
            let rays = settings.ray_count * settings.ray_bounces;
            self.pending = Some(PendingSurvey {
                seconds_left: SURVEY_SECONDS.max(rays as f32 * SECONDS_PER_RAY),
                is_wanted: true,
            });
        }
        is_new
    }

    /// Makes a small survey with the physics engine, if one is due. Returns whether it has.
    fn stand_in(&mut self, physics: &dyn RayCaster, root: Vec3, settings: &Settings, dt: f32) -> bool {
        self.stand_in_wait -= dt;
        if self.root.is_some() && self.stand_in_wait > 0.0 {
            return false;
        }
        let thinned = Settings { ray_count: settings.ray_count.div_ceil(STAND_IN_THINNING), ..*settings };
        self.passes += 1;
        self.survey.trace(physics, &self.carriers, root, &thinned, self.passes);
        self.openness.add(&self.survey.trace);
        (self.root, self.stand_in_wait, self.surveys_left) = (Some(root), SURVEY_SECONDS, SURVEYS_TO_SETTLE);
        true
    }

    fn collect(&mut self, dt: f32, waits: bool) -> bool {
        self.pending.iter_mut().for_each(|pending| pending.seconds_left -= dt);
        let due = self.pending.filter(|pending| pending.seconds_left < dt / 2.0).zip(self.worker.as_mut());
        let Some((PendingSurvey { is_wanted, .. }, worker)) = due else { return false };
        match worker.finish(waits) {
            Err(TryRecvError::Empty) => return false,
            finished => (self.spare, self.pending) = (finished.ok(), None),
        }
        let Some(job) = &mut self.spare else { return false };
        self.casts_elsewhere += job.survey.log.casts.take();
        if is_wanted {
            std::mem::swap(&mut self.survey.trace, &mut job.survey.trace);
            self.root = Some(job.root);
            self.openness.add(&self.survey.trace);
            for target in &mut self.targets {
                if let Some(surveyed) = job.targets.iter().find(|surveyed| surveyed.id == target.id) {
                    target.detours.clone_from(&surveyed.detours);
                }
            }
        }
        is_wanted
    }

    fn ensure_survey(&mut self, colliders: &ColliderSet, root: Vec3, settings: &Settings) {
        if self.root.is_none() {
            self.survey.trace(&WithoutActors(colliders), &self.carriers, root, settings, 0);
            self.openness.add(&self.survey.trace);
            self.root = Some(root);
            (self.changed_at, self.changed_revision, self.surveys_left) =
                (root, colliders.revision(), SURVEYS_TO_SETTLE);
        }
    }

    /// The taut detours between a source and a listener, found in the copy of the colliders.
    pub(super) fn detours(
        &mut self,
        colliders: &ColliderSet,
        settings: &Settings,
        ignored: &[BodyId],
        ends: [Vec3; 2],
        root: SearchRoot,
    ) -> ArrayVec<Detour, MAX_DETOURS> {
        let [far, near] = if root == SearchRoot::Listener { ends } else { [ends[1], ends[0]] };
        self.ensure_survey(colliders, near, settings);
        let (scenery, log) = (WithoutActors(colliders), RayLog::default());
        let mut sight = LineOfSight::new(&scenery, ignored, &log, [far, near]);
        sight.find_shapes_around_ends();
        let target = self.target_for(&sight, colliders, settings, ignored);
        let detour_by = |known: &Detour| {
            let points = [far].into_iter().chain(known.points().iter().copied()).chain([near]);
            let mut detour = Detour::of(points)?.simplified(&sight).filter(|detour| !detour.corners().is_empty())?;
            detour.tighten(&sight);
            detour.cut_corners(&sight);
            if root == SearchRoot::Listener { Some(detour) } else { Detour::of(detour.points().iter().rev().copied()) }
        };
        let detours = self.targets[target].detours.iter().filter_map(detour_by).collect();
        self.survey.log.spend(log.casts.get());
        detours
    }

    /// Finds or adds a target that the far end of `sight` can see. A new target's detours are found at once.
    fn target_for(
        &mut self,
        sight: &LineOfSight,
        colliders: &ColliderSet,
        settings: &Settings,
        ignored: &[BodyId],
    ) -> usize {
        let far = sight.ends[0];
        let serves = |target: &Target| target.point.distance(far) < SHARING_METERS && sight.is_clear(far, target.point);
        let index = self.targets.iter().position(serves).unwrap_or_else(|| {
            if self.targets.len() == MAX_TARGETS {
                let idlest = (0..MAX_TARGETS).max_by_key(|&it| OrderedFloat(self.targets[it].unused));
                self.targets.remove(idlest.unwrap_or(0));
            }
            let middle = settings.use_room_centers.then(|| towards_middle(sight, far, TARGET_REACH_METERS));
            let point = middle.filter(|&middle| sight.is_clear(far, middle)).unwrap_or(far);
            self.targets_made += 1;
            let mut target = Target { id: self.targets_made, point, detours: ArrayVec::new(), unused: 0.0 };
            self.survey.find_detours(colliders, ignored, &mut target);
            self.targets.reserve(MAX_TARGETS - self.targets.len());
            self.targets.push(target);
            self.surveys_left = SURVEYS_TO_SETTLE;
            self.targets.len() - 1
        });
        self.targets[index].unused = 0.0;
        index
    }

    pub(super) fn draw(&self, log: &RayLog) {
        let trace = &self.survey.trace;
        for bounce in trace.bounces.iter().filter(|bounce| bounce.is_first && self.root.is_some()) {
            log.draw(DebugLineKind::Bounced, [trace.origin, bounce.point]);
        }
    }
}
