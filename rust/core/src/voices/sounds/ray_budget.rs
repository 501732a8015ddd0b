//! Spends each tick's rays on the sounds whose occlusion most needs measuring.

use glam::Vec3;

use super::attempt::SoundContext;
use super::emitter::{Emitter, Emitters};
use super::rest::rest_seconds;
use crate::occlusion::{OcclusionTracer, PathOcclusions};
use crate::scene::World;
use crate::settings::Settings;
use crate::slots::Slot;
use crate::solver::Listener;
use crate::units::Decibels;
use crate::voices::allocator::{Allocator, Rank};

/// A sound is measured this often even when nothing is known to have moved, to catch what moves unannounced.
const IDLE_SECONDS: f32 = 0.25;
/// A sound ranks this much higher for each second that it waits, so that quiet sounds get their turn.
const AGEING: Decibels = Decibels(60.0);
/// A new play cannot use a measurement that was made further away than this.
const NEAR_METERS: f32 = 0.25;
/// A sound that jumps further than this is measured at once.
const FAR_METERS: f32 = 3.0;

/// In real time, urgent loops may take a tick's rays up to this many times the budget.
const OVERDRAFT: usize = 3;
/// A worker sets aside this many rays for a sound that it leaves to the tick.
const USUAL_RAYS: usize = 24;

/// What a sound's occlusion was measured for.
#[derive(Clone, Copy)]
struct OcclusionKey {
    source: Vec3,
    listener: Vec3,
    colliders_revision: u64,
}

/// The last measured occlusion of one sound. [`Self::urgency`] is the rule for when it is stale.
#[derive(Clone, Default)]
pub(super) struct OcclusionState {
    pub paths: PathOcclusions,
    /// `None` until it has been measured.
    key: Option<OcclusionKey>,
    /// Seconds since it was measured.
    pub age: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// It waits for the budget.
    Due,
    /// A worker has found room for it in the budget, but could not measure it.
    Owed,
    /// It is about to be heard, so it cannot wait.
    Now,
}

impl OcclusionState {
    pub fn is_known(&self) -> bool {
        self.key.is_some()
    }

    pub fn mark_measured(&mut self, source: Vec3, listener: &Listener) {
        let colliders_revision = listener.world.obstacles.colliders.revision();
        self.key = Some(OcclusionKey { source, listener: listener.endpoint.position, colliders_revision });
        self.age = 0.0;
    }

    /// `None` if the measurement still holds. `rest` is [`rest_seconds`].
    fn urgency(&self, emitter: &Emitter, listener: &Listener, rest: f32, dt: f32) -> Option<Urgency> {
        let Some(key) = self.key else { return Some(Urgency::Now) };
        if emitter.sound.paused || emitter.is_detached {
            return None;
        }
        let World { obstacles, settings, .. } = listener.world;
        let moved = key.source.distance(emitter.sound.position).max(key.listener.distance(listener.endpoint.position));
        let colliders_changed = key.colliders_revision != obstacles.colliders.revision();
        let is_outdated = moved > NEAR_METERS || colliders_changed || self.age > IDLE_SECONDS;
        let has_jumped = moved > FAR_METERS && self.age < IDLE_SECONDS && emitter.is_live();
        if has_jumped || (is_outdated && emitter.is_about_to_start(dt)) {
            return Some(Urgency::Now);
        }
        let is_followed = (moved > 0.01 || colliders_changed) && rest == 0.0;
        let interval = settings.solve_rate_hz.recip().max(if is_followed { 0.0 } else { IDLE_SECONDS.max(2.0 * rest) });
        (self.paths.has_unmeasured_path || self.age > interval - dt / 2.0).then_some(Urgency::Due)
    }
}

#[derive(Default)]
pub(super) struct RayBudget {
    queue: Allocator<(Slot, Urgency)>,
    /// A measurement is never left half done, so the rays that it takes beyond the budget come out of later ticks.
    debt: usize,
    /// Two ticks' rays are cast in every other tick, because the first ray of a tick costs as much as many later ones.
    was_off_tick: bool,
}

impl RayBudget {
    /// Measures the sounds that are due, best first, until the budget is spent. Urgent ones are measured whatever the
    /// budget, up to one for each voice, but in real time only one-shots are sure to be.
    pub fn spend(&mut self, emitters: &mut Emitters, context: &mut SoundContext, tracer: &mut OcclusionTracer) {
        self.queue_sounds(emitters, context, Urgency::Due);
        let rays = context.listener.world.settings.rays_per_tick;
        let budget = if self.was_off_tick { (2 * rays).saturating_sub(self.debt) } else { 0 };
        self.measure(emitters, context, tracer, budget);
        // After a recall, the rest of the same budget is spent later.
        if !context.is_recalled {
            (self.debt, self.was_off_tick) = (self.debt.saturating_sub(rays), !self.was_off_tick);
        }
    }

    /// Measures only the urgent sounds, in a tick whose budget a worker has spent.
    pub fn spend_on_urgent(
        &mut self,
        emitters: &mut Emitters,
        context: &mut SoundContext,
        tracer: &mut OcclusionTracer,
    ) {
        self.queue_sounds(emitters, context, Urgency::Owed);
        self.measure(emitters, context, tracer, 0);
    }

    fn queue_sounds(&mut self, emitters: &mut Emitters, context: &SoundContext, least: Urgency) {
        self.queue.begin(emitters.len());
        for (slot, emitter) in emitters.iter_mut().filter(|(_, emitter)| emitter.listener == context.listener.index) {
            // A virtual sound is urgent only when it is new.
            let may_be_urgent = || emitter.owes_rays || emitter.is_live() || emitter.has_had_turn;
            if least == Urgency::Due || may_be_urgent() {
                let need = need_for_rays(emitter, context).filter(|&(_, urgency)| urgency >= least);
                need.into_iter().for_each(|(rank, urgency)| self.queue.offer(rank, (slot, urgency)));
                emitter.owes_rays = false;
            }
        }
        self.queue.grant(usize::MAX, |a, b| a.0.cmp(&b.0));
    }

    /// Works through the queue, and adds the rays that it casts to the debt.
    fn measure(
        &mut self,
        emitters: &mut Emitters,
        context: &mut SoundContext,
        tracer: &mut OcclusionTracer,
        mut budget: usize,
    ) {
        let &Settings { rays_per_tick, max_sound_voices, .. } = context.listener.world.settings;
        let (start, mut exceptions) = (tracer.casts(), max_sound_voices);
        for &(_, (slot, urgency)) in self.queue.granted() {
            let (emitter, is_within_budget) = (&mut emitters[slot], tracer.casts() - start < budget);
            let can_overdraw = !context.listener.world.is_real_time
                || tracer.casts() - start < OVERDRAFT * rays_per_tick
                || emitter.has_attack_coming();
            let is_exception = urgency == Urgency::Now && exceptions > 0 && can_overdraw;
            if !is_within_budget && !is_exception && urgency != Urgency::Owed {
                continue;
            }
            exceptions -= usize::from(!is_within_budget && is_exception);
            if context.worker.is_some() && emitter.needs_real_rays() {
                (emitter.owes_rays, budget) = (true, budget.saturating_sub(USUAL_RAYS));
            } else if context.may_solve(slot) {
                emitter.measure_occlusion(context, tracer, urgency != Urgency::Now);
            }
        }
        // The debt is capped at one second's rays, so that a burst of new sounds does not starve the rest for long.
        let max_debt = rays_per_tick * (1 + (1.0 / context.tick.dt) as usize);
        self.debt = (self.debt + tracer.casts() - start).min(max_debt);
    }
}

fn need_for_rays(emitter: &Emitter, context: &SoundContext) -> Option<(Rank, Urgency)> {
    let mix = emitter.mix.as_ref().filter(|_| context.listener.can_occlude(&emitter.sound))?;
    let (gain, priority) = (emitter.loudest_play()?, emitter.sound.priority);
    let unoccluded = mix.unoccluded + gain;
    // The occlusion of a sound that could not win a voice anyway does not matter.
    let may_win =
        emitter.has_voice() || context.threshold.is_none_or(|it| (priority, unoccluded) >= (it.priority, it.level));
    if !may_win || !unoccluded.is_audible() {
        return None;
    }
    let rest = rest_seconds(unoccluded, context.loudest);
    let urgency = emitter.occlusion.urgency(emitter, context.listener, rest, context.tick.dt);
    let urgency = urgency.max(emitter.owes_rays.then_some(Urgency::Owed))?;
    let waited = if emitter.occlusion.is_known() { emitter.occlusion.age } else { 0.0 };
    let level = (mix.level + gain).max(Decibels::INAUDIBLE) + Decibels(AGEING.0 * waited);
    Some((Rank::new(if waited > 1.0 { i32::MAX } else { priority }, level), urgency))
}
