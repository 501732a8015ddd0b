//! One tick, from the scene's changes to the commands for the voices.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::Propagator;
use crate::scene::{BedId, Change};
use crate::settings::MAX_LISTENERS;
use crate::voices::{VoiceCommand, VoiceId};

impl Propagator {
    /// Advances by `dt` seconds of real time, with the main listener at this position. With no usable listener,
    /// everything fades out.
    ///
    /// It returns the commands for the beds' voices. [`crate::voices::Sounds::commands`] has those for the point
    /// sounds, and [`crate::voices::Sounds::reverbs`] those for the reverbs.
    pub fn tick(&mut self, listener: Option<Vec3>, dt: f32) -> &[(VoiceId, VoiceCommand<BedId>)] {
        let audio_seconds = self.audio_seconds(dt);
        self.listeners[0].pose.position = listener;
        self.queries.get_mut().next_tick();
        self.check_recorded_rays();
        let has_worker = self.can_solve_ahead();
        for listening in &mut self.listeners {
            listening.begin_tick(&self.rules.settings, has_worker, dt, audio_seconds);
        }
        let change = self.take_scene_change();

        let (world, mut have_beds_changed) = (self.rules.world(&self.scene, &self.obstacles), false);
        for listening in &mut self.listeners {
            have_beds_changed |= listening.follow(world, &mut self.sounds, change);
        }
        let ticks: ArrayVec<_, MAX_LISTENERS> = self.listeners.iter().map(|listening| listening.tick).collect();

        if have_beds_changed {
            let listeners: ArrayVec<_, MAX_LISTENERS> = self.listeners.iter().map(|it| it.for_beds(world)).collect();
            self.bed_plan.update(&listeners, &self.bed_voices);
        }
        self.bed_voices.tick(&self.scene, &self.bed_plan, world.settings, &ticks);

        let mut listening: ArrayVec<_, MAX_LISTENERS> =
            self.listeners.iter_mut().map(|it| it.for_sounds(world)).collect();
        self.sounds.tick(&mut listening, &ticks, world.settings);
        drop(listening);

        self.scene.advance_playheads(audio_seconds);
        self.bed_voices.commands()
    }

    /// Relinks the portals and beds if this tick may solve, and returns how much has changed since the last tick that
    /// had a listener.
    fn take_scene_change(&mut self) -> Change {
        if self.listeners.iter().all(|listening| listening.position().is_none()) {
            return Change::None;
        }
        if self.listeners.iter().any(|listening| listening.may_solve(self.scene.change)) {
            self.scene.settle();
        }
        std::mem::take(&mut self.scene.change)
    }
}
