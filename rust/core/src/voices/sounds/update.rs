//! Keeps one emitter's solution up to date: when the last one still holds, and what to pass to the solver if not.

use glam::{Quat, Vec3};

use super::allocation::VirtualisationThreshold;
use super::attempt::{Attempt, OutOfSteps, SoundContext};
use super::emitter::Emitter;
use super::ray_budget::OcclusionState;
use crate::geometry::is_usable_point;
use crate::occlusion::OcclusionTracer;
use crate::paths::PathKey;
use crate::scene::{Location, Scene, Sound};
use crate::solver::SoundMix;
use crate::units::Decibels;
use crate::voices::SPLASH_SECONDS;
use crate::voices::smoothing::InstantChange;

/// A sound in direct view is not smoothed, so it is solved again once it has moved by this share of its distance.
const NOTICEABLE_SHIFT: f32 = 0.01;

/// What an emitter's last solve depended on.
#[derive(Clone, Copy)]
pub(super) struct SolveKey {
    /// The scheduler's count of changes to the listener and the scene.
    epoch: u64,
    /// [`crate::scene::Scene::layout`].
    layout: u64,
    /// From the listener to the sound.
    offset: Vec3,
    /// Paths below this level were not searched for.
    floor: Decibels,
}

impl SolveKey {
    pub const NEVER: Self = Self { epoch: 0, layout: 0, offset: Vec3::ZERO, floor: Decibels::INAUDIBLE };
}

impl Emitter {
    /// Solves with the last measured occlusion, unless nothing has changed. If the search runs out of steps, the last
    /// solution stays and `is_waiting` is set. With `can_wait` false, the search may take many more.
    pub fn update(&mut self, context: &mut SoundContext, epoch: u64, can_wait: bool) {
        let (scene, listener) = (context.listener.world.scene, context.listener.endpoint.position);
        let floor = context.threshold.and_then(|it| self.floor_for(it, listener)).unwrap_or(Decibels::SILENT);
        let is_current = self.solved.epoch == epoch && (self.mix.is_some() || floor >= self.solved.floor);
        if is_current && !self.stale && !self.is_waiting {
            return;
        }
        // What is still travelling from a stopped sound with extent keeps its last solution, since its room may have
        // gone.
        if self.is_detached && self.parts.is_some() && self.solved.epoch != SolveKey::NEVER.epoch {
            (self.urgent, self.is_waiting) = (false, false);
            return;
        }
        if scene.known_meters.is_some_and(|meters| self.sound.nearest(listener).distance(listener) > meters) {
            self.is_waiting = true;
            return;
        }
        let is_in_place = !self.stale && self.solved.layout == scene.layout && !scene.has_custom_shape();
        let found =
            self.location.filter(|location| is_in_place && location.doorway.is_none()).or_else(|| self.locate(scene));
        self.solved = SolveKey { epoch, layout: scene.layout, offset: self.sound.position - listener, floor };
        // If the room of a detached emitter has been unloaded, the rest of its sound must not burst into the open.
        if self.is_detached && found.zip(self.location).is_some_and(|(now, before)| now.zone != before.zone) {
            self.mix.iter_mut().for_each(|mix| mix.wet.silence());
            (self.stale, self.is_waiting) = (true, false);
            return;
        }
        let before = self.location.filter(|_| self.is_live());
        let eased = found.zip(before).and_then(|(found, before)| found.eased_from(&before, scene, context.tick.dt));
        self.location = eased.or(found);
        let teleported = context.tick.teleported || self.motion.teleported;
        let is_held = self.is_unsolved() && self.has_attack_coming();
        let can_wait = can_wait && !self.urgent && !teleported && !is_held;
        (self.stale, self.urgent) = (self.location != found, false);
        let solved = self.solve(context, None, can_wait);
        self.is_waiting = solved.is_err();
        if let Ok(mix) = solved {
            let both = self.mix.as_ref().zip(mix.as_ref());
            let change = both.map(|(before, now)| self.instant_change(before, now, teleported));
            self.instant_change = change.map(|change| self.instant_change.map_or(change, |first| first.then(change)));
            self.set_mix(mix);
        } else if teleported {
            self.mix = None;
        }
    }

    /// Solves with fresh rays.
    pub fn measure_occlusion(&mut self, context: &mut SoundContext, tracer: &mut OcclusionTracer, can_wait: bool) {
        let scene = context.listener.world.scene;
        // The location was found in an earlier tick, so it may name a zone that has gone.
        let is_same_layout = self.solved.layout == scene.layout;
        let is_easing = self.is_live() && self.location.map(|location| location.position) == self.position();
        if !is_same_layout || self.is_detached || (self.stale && !is_easing) {
            self.location = self.locate(scene);
        }
        let differences = tracer.differences;
        if let Ok(mix) = self.solve(context, Some(tracer), can_wait) {
            self.set_mix(mix);
            self.occlusion.mark_measured(self.sound.position, context.listener);
        }
        if tracer.differences > differences && self.needs_real_rays() {
            self.distrust_copy();
        }
    }

    fn set_mix(&mut self, mix: Option<SoundMix>) {
        if self.mix.as_ref().zip(mix.as_ref()).is_some_and(|(a, b)| a.immersion.surfaces != b.immersion.surfaces) {
            self.splash_seconds = SPLASH_SECONDS;
        }
        (self.mix, self.seconds_rested) = (mix, 0.0);
    }

    /// Whether the sound is in direct view, and has turned or come nearer by enough to hear.
    pub fn has_shifted(&self, listener: Vec3) -> bool {
        self.mix.as_ref().is_some_and(|mix| mix.is_direct) && self.has_shifted_by(NOTICEABLE_SHIFT, listener)
    }

    /// Whether it has moved, relative to the listener, by a share of its distance since it was solved.
    pub fn has_shifted_by(&self, share: f32, listener: Vec3) -> bool {
        let (before, now) = (self.solved.offset, self.sound.position - listener);
        now.distance_squared(before) > share * share * before.length_squared()
    }

    /// `None` for a sound with extent, whose parts are located as they are solved.
    pub fn locate(&self, scene: &Scene) -> Option<Location> {
        self.position().filter(|_| self.parts.is_none()).map(|position| Location::find_resting(scene, position))
    }

    pub fn previous_best(&self) -> Option<PathKey> {
        self.mix.as_ref().map(|mix| mix.best.key)
    }

    /// Calls the solver. The answer is `None` if nothing of the sound can be heard.
    fn solve(
        &mut self,
        context: &mut SoundContext,
        tracer: Option<&mut OcclusionTracer>,
        can_wait: bool,
    ) -> Result<Option<SoundMix>, OutOfSteps> {
        let is_live = self.is_live();
        self.is_carried = context.listener.carries(&self.sound);
        if !context.listener.can_occlude(&self.sound) {
            self.occlusion = OcclusionState::default();
        }
        let (sound, before, occlusions) = (&self.sound, self.mix.as_ref(), &mut self.occlusion.paths);
        let attempt = Attempt { sound, mid_air: &self.mid_air, before, floor: self.solved.floor, is_live, can_wait };
        match (&self.location, sound.shape.as_ref().zip(self.parts.as_deref_mut())) {
            (_, Some((shape, parts))) if is_usable_point(sound.position) => {
                attempt.of_shape(context, shape, parts, occlusions, tracer)
            }
            (Some(location), _) => attempt.of_point(context, location, occlusions, tracer),
            _ => Ok(None),
        }
    }

    /// The level, relative to 1 m, that a path must have for this sound to reach the virtualisation threshold. `None`
    /// if the threshold does not apply to it, or if its falloff gives no such bound.
    pub fn floor_for(&self, threshold: VirtualisationThreshold, listener: Vec3) -> Option<Decibels> {
        if threshold.priority < self.sound.priority || self.has_voice() {
            return None;
        }
        let level = if threshold.priority > self.sound.priority { Decibels(f32::INFINITY) } else { threshold.level };
        self.floor_to_reach(level - self.loudest_play()?, listener)
    }

    /// The level, relative to 1 m, that a path must have for the sound to be heard at `level`.
    pub fn floor_to_reach(&self, level: Decibels, listener: Vec3) -> Option<Decibels> {
        let Sound { attenuation, volume, reverb_send, .. } = &self.sound;
        let max_gain_over_inverse =
            attenuation.max_gain_over_inverse(self.sound.nearest(listener).distance(listener))?;
        Some(level - *volume - reverb_send.max(Decibels::UNITY) - max_gain_over_inverse)
    }

    /// A change of volume is never smoothed. Nor is the motion of a sound in direct view, just as in Godot's player.
    fn instant_change(&self, before: &SoundMix, now: &SoundMix, teleported: bool) -> InstantChange {
        let volume = now.open_level - self.sound.attenuation.level(before.volume, now.best.arrival.length);
        // A sound that keeps Godot's tone also follows a cut of the camera as Godot's player does.
        if now.is_direct && before.is_direct && (!teleported || self.sound.distance_filter.is_some()) {
            let turn = Quat::from_rotation_arc(before.dry.direction, now.dry.direction);
            InstantChange { volume, gain: now.open_level - before.open_level, turn }
        } else {
            InstantChange { volume, gain: volume, turn: Quat::IDENTITY }
        }
    }
}
