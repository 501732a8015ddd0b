//! Finds detours from a target, by testing which of the bounced rays can see it.

use arrayvec::ArrayVec;
use glam::{IVec3, Vec3};
use ordered_float::OrderedFloat;
use rustc_hash::FxHashMap;

use super::trace::{Bounce, Trace};
use crate::occlusion::detour::Detour;
use crate::occlusion::line_of_sight::LineOfSight;
use crate::occlusion::ray_log::RayLog;
use crate::scene::{BodyId, ColliderSet, RayCaster, WithoutActors};
use crate::settings::Settings;

/// Bounces in one cell of this size, on surfaces that face the same way, share one line-of-sight test.
const CELL_METERS: f32 = 0.75;
/// The most cells that are cached by a survey that follows its targets, and by one that tests each only once. The cache
/// is cleared when it is full.
const MAX_CELLS: [usize; 2] = [1 << 14, MAX_TESTS];
/// The most line-of-sight tests for one target in one survey.
const MAX_TESTS: usize = 480;
/// Once a detour is known, only this many more tests are spent on finding a better one.
const TESTS_AFTER_A_DETOUR: usize = 160;
/// The most rays that are tried as detours, for one target in one survey.
const MAX_TRIES: usize = 4;
/// A detour that passes this close to every corner of another goes through the same opening.
const SAME_OPENING_METERS: f32 = 1.2;
/// Scales space for that test. A doorway is twice as tall as it is wide, and rays that bounce off its sill would
/// otherwise count as new detours and use up the tries before another doorway is reached.
const OPENING_SCALE: Vec3 = Vec3::new(1.0, 0.5, 1.0);
/// The origin moves out of a crevice by up to half of this.
const ORIGIN_REACH_METERS: f32 = 1.0;

/// The most detours that a target keeps.
pub(super) const MAX_DETOURS: usize = 3;

/// A point that stands for the sounds around it.
#[derive(Clone)]
pub(super) struct Target {
    pub id: u64,
    pub point: Vec3,
    /// Detours from the target to the origin, each through a different opening.
    pub detours: ArrayVec<Detour, MAX_DETOURS>,
    /// Seconds since a sound last asked for it.
    pub unused: f32,
}

#[derive(Default)]
pub(super) struct Survey {
    pub trace: Trace,
    pub log: RayLog,
    /// Whether it is asked about the same targets again and again, as the worker thread's is.
    pub follows_targets: bool,
    /// Whether a bounce sees a target, by target id, cell and normal. It is stale when the colliders' `revision`
    /// changes.
    seen: FxHashMap<(u64, IVec3, IVec3), bool>,
    revision: u64,
    /// The index of each bounce that faces the current target, with the length of the detour by way of it.
    candidates: Vec<(f32, usize)>,
}

impl Survey {
    pub fn trace(&mut self, scenery: &dyn RayCaster, ignored: &[BodyId], root: Vec3, settings: &Settings, pass: u64) {
        let mut sight = LineOfSight::new(scenery, ignored, &self.log, [root; 2]);
        sight.find_shapes_around_ends();
        let origin = if settings.use_room_centers { towards_middle(&sight, root, ORIGIN_REACH_METERS) } else { root };
        self.trace.run(&sight, |hit| Some(sight.material(hit)), origin, settings, pass);
        self.candidates.clear();
        self.candidates.reserve(self.trace.bounces.capacity());
    }

    /// Keeps those of a target's detours that are still open, and adds any others that the last trace reveals.
    pub fn find_detours(&mut self, colliders: &ColliderSet, ignored: &[BodyId], target: &mut Target) {
        let max_cells = MAX_CELLS[usize::from(!self.follows_targets)];
        if std::mem::replace(&mut self.revision, colliders.revision()) != colliders.revision()
            || self.seen.len() + MAX_TESTS > max_cells
        {
            self.seen.clear();
        }
        self.seen.reserve(max_cells - self.seen.len());
        let (scenery, ends) = (WithoutActors(colliders), [target.point, self.trace.origin]);
        let mut sight = LineOfSight::new(&scenery, ignored, &self.log, ends);
        sight.find_shapes_around_ends();
        for known in std::mem::take(&mut target.detours) {
            add_detour(&mut target.detours, Detour::of(known.points().iter().copied().chain([ends[1]])), &sight);
        }

        let faces_target = |bounce: &Bounce| bounce.normal.dot(target.point - bounce.point) > 0.0;
        let facing = self.trace.bounces.iter().enumerate().filter(|(_, bounce)| faces_target(bounce));
        self.candidates.clear();
        self.candidates
            .extend(facing.map(|(index, bounce)| (bounce.travelled + bounce.point.distance(target.point), index)));
        self.candidates.sort_unstable_by_key(|&(meters, index)| (OrderedFloat(meters), index));

        let (mut tests, mut most_tests, mut tries) = (0, MAX_TESTS, 0);
        for &(_, index) in &self.candidates {
            let Bounce { point, normal, .. } = self.trace.bounces[index];
            let cell = (target.id, (point / CELL_METERS).floor().as_ivec3(), normal.round().as_ivec3());
            let sees = *self.seen.entry(cell).or_insert_with(|| {
                tests += 1;
                sight.is_clear(target.point, point)
            });
            let detour =
                sees.then(|| Detour::of([ends[0]].into_iter().chain(self.trace.back_from(index)).chain([ends[1]])));
            if let Some(detour) =
                detour.flatten().filter(|detour| !target.detours.iter().any(|known| is_alike(detour, known)))
            {
                tries += 1;
                add_detour(&mut target.detours, Some(detour), &sight);
            }
            most_tests =
                if target.detours.is_empty() { most_tests } else { most_tests.min(tests + TESTS_AFTER_A_DETOUR) };
            if tests >= most_tests || tries == MAX_TRIES {
                break;
            }
        }
    }
}

/// Adds a detour, keeping only the shortest through each opening, and the shortest few of those.
fn add_detour(detours: &mut ArrayVec<Detour, MAX_DETOURS>, detour: Option<Detour>, sight: &LineOfSight) {
    let Some(mut detour) = detour.and_then(|detour| detour.simplified(sight)) else { return };
    detour.tighten(sight);
    let longest = || (0..detours.len()).max_by_key(|&it| OrderedFloat(detours[it].length()));
    match detours.iter().position(|known| is_alike(&detour, known)).or_else(|| longest().filter(|_| detours.is_full()))
    {
        Some(rival) if detour.length() < detours[rival].length() => detours[rival] = detour,
        Some(_) => {}
        None => detours.push(detour),
    }
}

/// Whether `detour` passes close to every corner of `taut`.
fn is_alike(detour: &Detour, taut: &Detour) -> bool {
    let passes = |corner: Vec3| {
        let corner = corner * OPENING_SCALE;
        detour.legs().map(|leg| leg.map(|end| end * OPENING_SCALE)).any(|[from, to]| {
            let share = ((corner - from).dot(to - from) / from.distance_squared(to).max(1e-9)).clamp(0.0, 1.0);
            (from.lerp(to, share) - corner).length() < SAME_OPENING_METERS
        })
    };
    if taut.corners().is_empty() { detour.corners().is_empty() } else { taut.corners().iter().copied().all(passes) }
}

/// Moves a point along each axis in turn, to halfway between the surfaces that are within `reach` of it.
pub(super) fn towards_middle(sight: &LineOfSight, point: Vec3, reach: f32) -> Vec3 {
    let centered = |point: Vec3, axis: Vec3| {
        point + axis * (sight.free_distance(point, axis, reach) - sight.free_distance(point, -axis, reach)) / 2.0
    };
    [Vec3::Y, Vec3::X, Vec3::Z].into_iter().fold(point, centered)
}
