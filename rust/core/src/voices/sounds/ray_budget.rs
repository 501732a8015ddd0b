//! Spends each tick's rays on the sounds that need them most.

use glam::Vec3;

use super::allocation::VirtualisationThreshold;
use super::emitter::{Emitter, Emitters};
use super::update::Listener;
use crate::occlusion::{OcclusionTracer, PathOcclusions};
use crate::paths::PathFinder;
use crate::settings::Settings;
use crate::slots::Slot;
use crate::units::Decibels;

/// While nothing that is known of has moved, a sound is measured this often, for what is not.
const CALM_SECONDS: f32 = 0.25;
/// So is one that would be this far below the loudest even with nothing in its way.
const MINOR: Decibels = Decibels(-15.0);
/// A sound that is waiting counts as this much louder for each second, so that the quiet get their turn.
const AGEING: Decibels = Decibels(60.0);
/// Rays that were cast this far away say nothing about a new play, and those this much further, about any.
const NEAR_METERS: f32 = 0.25;
const FAR_METERS: f32 = 3.0;

/// What rays last found for one sound.
#[derive(Clone, Default)]
pub(super) struct OcclusionState {
    pub occlusions: PathOcclusions,
    /// The source, the listener and the colliders' revision at that time. `None` until it has been measured.
    taken: Option<([Vec3; 2], u64)>,
    pub age: f32,
    /// It has a route that has had no rays.
    pub has_new_path: bool,
}

impl OcclusionState {
    pub fn is_known(&self) -> bool {
        self.taken.is_some()
    }

    pub fn note(&mut self, source: Vec3, ear: &Listener) {
        (self.taken, self.age) = (Some(([source, ear.end.position], ear.obstacles.colliders.revision())), 0.0);
    }

    /// `None` if it needs no rays now, and otherwise whether it cannot wait for them.
    fn need(&self, emitter: &Emitter, ear: &Listener, is_minor: bool, dt: f32) -> Option<bool> {
        let Some((ends, revision)) = self.taken else { return Some(true) };
        if emitter.sound.paused || emitter.is_detached {
            return None;
        }
        let moved = ends[0].distance(emitter.sound.position).max(ends[1].distance(ear.end.position));
        let has_changed = moved > 0.01 || revision != ear.obstacles.colliders.revision();
        let is_outdated =
            moved > NEAR_METERS || revision != ear.obstacles.colliders.revision() || self.age > CALM_SECONDS;
        let has_jumped = moved > FAR_METERS && self.age < CALM_SECONDS && emitter.is_live();
        let is_urgent = has_jumped || (is_outdated && emitter.is_about_to_start(ear.terrain.settings, dt));
        let interval =
            ear.terrain.settings.solve_rate_hz.recip().max(if has_changed && !is_minor { 0.0 } else { CALM_SECONDS });
        (is_urgent || self.has_new_path || self.age > interval - dt / 2.0).then_some(is_urgent)
    }
}

#[derive(Clone, Copy)]
struct RayRequest {
    emitter: Slot,
    is_urgent: bool,
    priority: i32,
    level: Decibels,
}

#[derive(Default)]
pub(super) struct RayBudget {
    requests: Vec<RayRequest>,
    /// A measurement is never left half done, so what it takes beyond the budget comes out of the next ticks'.
    debt: usize,
    /// Rays are cast in every other tick, since the first of a tick costs as much as many more.
    is_resting: bool,
}

impl RayBudget {
    /// A sound that is about to be heard for the first time is measured whatever the budget, up to one for each voice.
    pub fn spend(
        &mut self,
        (emitters, bar, loudest): (&mut Emitters, Option<VirtualisationThreshold>, Decibels),
        ear: &Listener,
        (paths, steps, tracer): (&mut PathFinder, &mut Option<usize>, &mut OcclusionTracer),
        dt: f32,
    ) {
        let &Settings { rays_per_tick, max_sound_voices, .. } = ear.terrain.settings;
        self.requests.clear();
        self.requests.reserve(emitters.len());
        let marks = (bar, loudest + MINOR);
        self.requests
            .extend(emitters.iter().filter_map(|(slot, emitter)| RayRequest::of(slot, emitter, ear, marks, dt)));
        self.requests.sort_unstable_by(|a, b| {
            b.priority.cmp(&a.priority).then(b.level.0.total_cmp(&a.level.0)).then(a.emitter.cmp(&b.emitter))
        });
        self.is_resting = !self.is_resting;
        let (start, mut exceptions) = (tracer.casts(), max_sound_voices);
        for request in &self.requests {
            let is_within_budget = !self.is_resting && self.debt + tracer.casts() - start < 2 * rays_per_tick;
            if is_within_budget || (request.is_urgent && exceptions > 0) {
                exceptions -= usize::from(!is_within_budget);
                let steps = if request.is_urgent { &mut None } else { &mut *steps };
                emitters[request.emitter].cast_rays(ear, (paths, steps), tracer);
            }
        }
        // A burst of new sounds must not leave the rest unmeasured for long.
        let most_debt = rays_per_tick * (1.0 / dt) as usize;
        self.debt = (self.debt + tracer.casts() - start).saturating_sub(rays_per_tick).min(most_debt);
    }
}

impl RayRequest {
    fn of(
        slot: Slot,
        emitter: &Emitter,
        ear: &Listener,
        (bar, minor): (Option<VirtualisationThreshold>, Decibels),
        dt: f32,
    ) -> Option<Self> {
        let heard = emitter.heard.as_ref().filter(|_| emitter.can_be_occluded(ear))?;
        let gain = emitter.plays.iter().map(|playing| playing.play.gain).reduce(Decibels::max)?;
        let (priority, unoccluded) = (emitter.sound.priority, heard.unoccluded + gain);
        // Without a voice to hope for, what hides it does not matter.
        let has_hope = emitter.has_voice() || bar.is_none_or(|bar| (priority, unoccluded) >= (bar.priority, bar.level));
        let need = || emitter.occlusion.need(emitter, ear, unoccluded < minor, dt);
        let is_urgent = (has_hope && unoccluded.is_audible()).then(need)??;
        let waited = if emitter.occlusion.is_known() { emitter.occlusion.age } else { 0.0 };
        let level = (heard.level + gain).max(Decibels::INAUDIBLE) + Decibels(AGEING.0 * waited);
        Some(Self { emitter: slot, is_urgent, priority: if waited > 1.0 { i32::MAX } else { priority }, level })
    }
}
