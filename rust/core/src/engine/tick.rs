//! One tick, from the scene's changes to the commands for the voices.

use glam::Vec3;

use super::Propagator;
use super::solve_timer::SolveReasons;
use crate::geometry::is_usable_point;
use crate::paths::{BedContext, Endpoint};
use crate::reverb::Acoustics;
use crate::scene::{BedId, Change, Location};
use crate::solver::Listener;
use crate::voices::{SPLASH_SECONDS, SPLASH_SPEED, Tick, VoiceCommand, VoiceId};

impl Propagator {
    /// Advances by `dt` seconds of real time. With no usable listener, everything fades out.
    ///
    /// It returns the commands for the beds' voices. [`crate::voices::Sounds::commands`] has those for the point
    /// sounds, and [`crate::voices::Sounds::reverbs`] those for the reverbs.
    pub fn tick(&mut self, listener: Option<Vec3>, dt: f32) -> &[(VoiceId, VoiceCommand<BedId>)] {
        let position = listener.filter(|&position| is_usable_point(position));
        self.listener_motion.follow(position, dt);
        self.queries.get_mut().next_tick();
        let reasons = self.timer.begin_tick(&self.rules.settings, dt);
        let (zone_before, was_under_water) = (self.listener_zone, self.is_listener_under_water);

        let mut has_solved = false;
        if let Some(position) = position {
            let mut change = self.take_scene_change(reasons);
            let location = self.locate_listener(position, &mut change, dt);
            self.bounce_rays(position, &mut change, dt);
            let culling_changed = self.cull(&location, &mut change);
            has_solved = self.timer.decide(reasons, change, dt);
            if has_solved {
                self.sounds.begin_round(&self.scene, position, culling_changed);
            }
            self.solve_beds(&location, change, has_solved);
        } else {
            self.lose_listener();
        }

        let (teleported, changed_zone) = (self.listener_motion.teleported, self.listener_zone != zone_before);
        let crossed_water = self.is_listener_under_water != was_under_water;
        self.splash_seconds = if crossed_water { SPLASH_SECONDS } else { self.splash_seconds - dt };
        let smooth_speed =
            self.rules.settings.smooth_speed.max(if self.splash_seconds > 0.0 { SPLASH_SPEED } else { 0.0 });
        let tick =
            Tick { dt, audio_seconds: self.audio_seconds(dt), teleported, changed_zone, crossed_water, smooth_speed };
        self.play_beds(tick);
        self.balance_reverb(has_solved, dt);
        self.play_sounds(tick);
        self.bed_voices.commands()
    }

    /// Relinks the portals and beds if this tick may solve, and returns how much has changed since the last tick.
    fn take_scene_change(&mut self, reasons: SolveReasons) -> Change {
        let may_solve = reasons.is_due || reasons.is_door_announced || self.listener_motion.teleported;
        if may_solve || self.scene.change >= Change::Swing {
            self.scene.settle();
        }
        std::mem::take(&mut self.scene.change)
    }

    /// Finds the listener's zone or doorway. This step and the next two raise `change` to what they have found.
    fn locate_listener(&mut self, position: Vec3, change: &mut Change, dt: f32) -> Location {
        let found = self.find_listener(position);
        let location =
            self.listener_location.and_then(|before| found.eased_from(&before, &self.scene, dt)).unwrap_or(found);
        self.listener_zone = self.scene.overlay_at(position).or(location.zone).map(|slot| self.scene.zones.id(slot));
        let is_under_water = self.scene.is_under_water(position);
        if std::mem::replace(&mut self.is_listener_under_water, is_under_water) != is_under_water {
            change.raise_to(Change::Structure);
        }
        let is_same_place = |old: Location| (old.sides, old.doorway) == (location.sides, location.doorway);
        change.raise_to(match self.listener_location.replace(location) {
            Some(old) if old == location => Change::None,
            Some(old) if !self.listener_motion.teleported && is_same_place(old) => Change::Motion,
            _ => Change::Structure,
        });
        location
    }

    /// Collects the worker thread's bounced rays, and starts the next survey if one is needed.
    fn bounce_rays(&mut self, position: Vec3, change: &mut Change, dt: f32) {
        let wants_survey = self.has_open_air_beds() || self.needs_reverb_from_rays();
        let (bounces, colliders) = (&mut self.tracer.bounces, &self.obstacles.colliders);
        if self.listener_motion.teleported {
            bounces.invalidate();
        }
        bounces.set_carriers(&self.listener_carriers, colliders);
        if bounces.tick(colliders, position, &self.rules.settings, wants_survey, dt) {
            change.raise_to(Change::Levels);
        }
    }

    /// Returns whether the set of active zones and portals has changed.
    fn cull(&mut self, location: &Location, change: &mut Change) -> bool {
        let has_changed = self.rules.active.tick(&self.scene, location, &self.rules.settings, *change);
        if has_changed {
            change.raise_to(Change::Paths);
            self.reverb.invalidate();
            self.reverb.acoustics.balance.forget_rooms();
        }
        has_changed
    }

    /// Searches the beds' paths again if they may have changed, and decides which of their arrivals get a voice.
    fn solve_beds(&mut self, location: &Location, change: Change, is_solve: bool) {
        let open_air = self.tracer.bounces.open_air().filter(|_| self.has_open_air_beds());
        let context = BedContext { world: self.rules.world(&self.scene, &self.obstacles), location, open_air };
        if is_solve && (change >= Change::Paths || self.bed_paths.are_outdated(&context)) {
            self.bed_paths.solve(&context);
        } else if change == Change::None {
            return;
        } else {
            self.bed_paths.follow_listener(&context);
        }
        self.bed_plan.update(&context, &self.bed_paths, &self.bed_voices);
    }

    fn lose_listener(&mut self) {
        (self.listener_location, self.listener_zone) = (None, None);
        self.bed_plan.clear();
        self.tracer.bounces.invalidate();
    }

    fn play_beds(&mut self, tick: Tick) {
        self.bed_voices.tick(&self.scene, &self.bed_plan, &self.rules.settings, tick);
        self.scene.advance_playheads(tick.audio_seconds);
    }

    /// Brings the energy balance round the listener up to date.
    fn balance_reverb(&mut self, is_solve: bool, dt: f32) {
        let Some(location) = self.listener_location.filter(|_| self.needs_reverb()) else {
            return self.reverb.invalidate();
        };
        let world = self.rules.world(&self.scene, &self.obstacles);
        let rays = self
            .needs_reverb_from_rays()
            .then(|| self.tracer.bounces.statistics_at(&world.obstacles.colliders, location.position, world.settings));
        if self.reverb.update(&world, &Endpoint::of(&location, &self.scene), rays.flatten(), is_solve, dt) {
            self.sounds.invalidate_reverb();
        }
    }

    /// Solves the point sounds that are due, allocates their voices and reverbs, and smooths them.
    fn play_sounds(&mut self, tick: Tick) {
        let listener = self.listener_location.map(|location| Listener {
            world: self.rules.world(&self.scene, &self.obstacles),
            endpoint: Endpoint::of(&location, &self.scene),
            velocity: if self.listener_doppler { self.listener_motion.velocity } else { Some(Vec3::ZERO) },
            carriers: &self.listener_carriers,
            holders: &self.listener_holders,
            acoustics: &self.reverb.acoustics,
        });
        self.tracer.segment_cache.tick(&self.rules.settings, tick.dt);
        self.sounds.tick(listener.as_ref(), &mut self.tracer, &self.rules.settings, tick);
    }

    /// In a level with no zones, bounced rays tell how sheltered the listener is from the beds.
    fn has_open_air_beds(&self) -> bool {
        self.rules.settings.enabled && self.scene.room_count() == 0 && self.scene.beds.len() > 0
    }

    fn needs_reverb(&self) -> bool {
        self.sounds.len() + self.sounds.reverb_count() > 0
    }

    /// Whether no zone describes the place round the listener, so that bounced rays must measure its reverb.
    fn needs_reverb_from_rays(&self) -> bool {
        let uses_rays = |location| Acoustics::uses_rays(&self.scene, &Endpoint::of(&location, &self.scene), None);
        self.rules.settings.enabled && self.needs_reverb() && self.listener_location.is_some_and(uses_rays)
    }
}
