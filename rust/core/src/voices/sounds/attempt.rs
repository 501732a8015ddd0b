//! Solves one sound for one listener, whether it is a point or has extent.

use arrayvec::ArrayVec;
use glam::Vec3;
use ordered_float::OrderedFloat;

use super::allocation::VirtualisationThreshold;
use crate::occlusion::{OcclusionTracer, PathOcclusions};
use crate::paths::{MidAir, Path, PathFinder, PathKey, one_per_opening};
use crate::scene::{EmitterShape, Location, Sound, World};
use crate::slots::Slot;
use crate::solver::{
    Caches, Listener, MOST_PARTS, PlaybackThreshold, Request, Solution, SoundMix, Width, is_in_plain_view, other_parts,
    solve,
};
use crate::units::{Decibels, spreading};
use crate::voices::Tick;

/// Between two measurements, only this many of the loudest parts are solved again. Each brings this many paths.
const KEPT_PARTS: usize = 3;
const PATHS_PER_PART: usize = 3;

/// What the solves of all the point sounds for one listener share in one tick.
pub(super) struct SoundContext<'a> {
    pub listener: &'a Listener<'a>,
    pub finder: &'a mut PathFinder,
    /// The steps that the portal search may still take for sounds that can wait.
    pub steps: usize,
    /// The same for those that cannot. `None` is no limit.
    pub urgent_steps: Option<usize>,
    /// `None` while there are voices to spare.
    pub threshold: Option<VirtualisationThreshold>,
    pub tick: Tick,
    /// The level of the loudest voice.
    pub loudest: Decibels,
    /// `Some` on a worker thread. It is told of each emitter before that is solved, and answers whether to go on.
    pub worker: Option<&'a dyn Fn(Slot) -> bool>,
    /// Whether it has answered no.
    pub is_recalled: bool,
}

impl SoundContext<'_> {
    /// Whether to solve an emitter whose turn it is, or to stop because the main thread wants the sounds back.
    pub fn may_solve(&mut self, emitter: Slot) -> bool {
        self.is_recalled |= self.worker.is_some_and(|may_solve| !may_solve(emitter));
        !self.is_recalled
    }
}

/// The search needs more steps than are left in this tick.
pub(super) struct OutOfSteps;

/// What a sound with extent keeps of its parts from one solve to the next.
#[derive(Clone, Default)]
pub(super) struct Parts {
    /// By the part's number.
    occlusions: [PathOcclusions; MOST_PARTS],
    /// The numbers of those that are worth solving again, loudest first.
    kept: ArrayVec<usize, KEPT_PARTS>,
    /// Where the loudest is. `None` until one has been heard.
    pub loudest: Option<Vec3>,
}

/// What is heard of one part.
struct HeardPart {
    number: usize,
    position: Vec3,
    mix: SoundMix,
    paths: ArrayVec<Path, PATHS_PER_PART>,
}

/// One solve. Its answers are `None` if nothing of the sound can be heard.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub sound: &'a Sound,
    pub mid_air: &'a MidAir,
    /// The answer of the last solve for this listener.
    pub before: Option<&'a SoundMix>,
    /// Paths below this level are not searched for.
    pub floor: Decibels,
    pub is_live: bool,
    /// When false, the search draws on [`SoundContext::urgent_steps`].
    pub can_wait: bool,
}

impl Attempt<'_> {
    pub fn of_point(
        self,
        context: &mut SoundContext,
        location: &Location,
        occlusions: &mut PathOcclusions,
        tracer: Option<&mut OcclusionTracer>,
    ) -> Result<Option<SoundMix>, OutOfSteps> {
        self.read(context, location, occlusions, tracer, |solution| SoundMix::of(self.sound, solution))
    }

    /// It leaves the occlusion of the loudest part in `occlusions`.
    pub fn of_shape(
        self,
        context: &mut SoundContext,
        shape: &EmitterShape,
        parts: &mut Parts,
        occlusions: &mut PathOcclusions,
        mut tracer: Option<&mut OcclusionTracer>,
    ) -> Result<Option<SoundMix>, OutOfSteps> {
        let (listener, scene) = (context.listener, context.listener.world.scene);
        let nearest = shape.nearest(listener.endpoint.position);
        let can_occlude = listener.can_occlude(self.sound);
        // A part that has had no rays would seem louder than it is, so new ones are tried only along with rays.
        let tries_all = tracer.is_some() || !can_occlude || self.before.is_none();
        let mut hear = |number: usize, position: Vec3| {
            let (location, own) = (Location::find_resting(scene, position), &mut parts.occlusions[number]);
            if !can_occlude {
                *own = PathOcclusions::default();
            }
            self.read(context, &location, own, tracer.as_deref_mut(), |solution| {
                let paths = one_per_opening(solution.paths()).take(PATHS_PER_PART).copied().collect();
                HeardPart { number, position, mix: SoundMix::of(self.sound, solution), paths }
            })
        };
        let mut heard: ArrayVec<HeardPart, { KEPT_PARTS + 1 }> = hear(0, nearest)?.into_iter().collect();
        let is_settled = heard.first().is_some_and(|part| is_in_plain_view(&part.mix.best.arrival))
            || spreading(nearest.distance(listener.endpoint.position)) < self.floor;
        if !is_settled && (tries_all || parts.kept.iter().any(|&number| number > 0)) {
            for (number, position) in other_parts(shape, scene, &listener.endpoint, nearest) {
                if tries_all || parts.kept.contains(&number) {
                    heard.extend(hear(number, position)?);
                    heard.sort_unstable_by_key(|part| (OrderedFloat(-part.mix.level.0), part.number));
                    heard.truncate(KEPT_PARTS);
                }
            }
        }
        parts.kept = heard.iter().map(|part| part.number).collect();
        let Some(&HeardPart { number, position, mut mix, .. }) = heard.first() else { return Ok(None) };
        (*occlusions, parts.loudest) = (parts.occlusions[number].clone(), Some(position));
        let mut paths: ArrayVec<Path, { KEPT_PARTS * PATHS_PER_PART }> =
            heard.iter().flat_map(|part| part.paths.iter().copied()).collect();
        paths.sort_unstable_by_key(|path| OrderedFloat(-path.level().0));
        mix.widen(self.sound, &paths, &Width::of(shape, listener.endpoint.position, nearest, mix.best.level()));
        Ok(Some(mix))
    }

    fn read<T>(
        self,
        context: &mut SoundContext,
        location: &Location,
        occlusions: &mut PathOcclusions,
        tracer: Option<&mut OcclusionTracer>,
        read: impl FnOnce(&Solution) -> T,
    ) -> Result<Option<T>, OutOfSteps> {
        let (listener, Self { sound, before, floor, .. }) = (context.listener, self);
        // No path is shorter than the straight line, so a sound that is out of range needs no search.
        let is_beyond = |range: f32| location.position.distance(listener.endpoint.position) >= range;
        if sound.attenuation.max_distance.is_some_and(is_beyond) {
            return Ok(None);
        }
        let previous_best: Option<PathKey> = before.map(|mix| mix.best.key);
        let steps = if self.can_wait { Some(&mut context.steps) } else { context.urgent_steps.as_mut() };
        let answer = context.finder.within(steps, |finder| {
            let source = listener.endpoint_of(sound, location, self.mid_air, finder);
            let world = World { settings: &sound.playback_settings(listener.world.settings), ..listener.world };
            let request = Request { world, previous_best, ..listener.request(sound, &source) };
            let mut threshold = PlaybackThreshold::new(&request, sound, floor);
            threshold.had_dry = before.is_some_and(|mix| mix.has_dry);
            threshold.wants_level_only = floor > Decibels::SILENT && !self.is_live;
            solve(&request, &threshold, Caches { finder, occlusions, tracer }).map(|solution| read(&solution))
        });
        answer.ok_or(OutOfSteps)
    }
}
