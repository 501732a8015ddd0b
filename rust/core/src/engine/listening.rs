//! What is kept for each listener, and the steps of a tick that each takes on its own.

use glam::{Mat3, Vec3};

use super::solve_timer::{SolveReasons, SolveTimer};
use crate::geometry::{Motion, is_usable_point};
use crate::occlusion::OcclusionTracer;
use crate::paths::{BedContext, BedPaths, Endpoint, find_listener};
use crate::reverb::{Acoustics, ListenerAcoustics};
use crate::scene::{ActiveSet, Carriers, Change, Holders, Location, World, ZoneId};
use crate::settings::Settings;
use crate::solver::Listener;
use crate::voices::{ListenerTick, SPLASH_SECONDS, SPLASH_SPEED, Sounds, Tick};

/// A listener, as the host describes it.
#[derive(Clone, Debug, Default)]
pub struct ListenerPose {
    /// Where it is. With no usable position it hears nothing.
    pub position: Option<Vec3>,
    /// Its unit axes. They keep a sound on its side as it passes from one listener to another.
    pub head: Mat3,
    /// Whether its own motion shifts the pitch of sounds that have Doppler on.
    pub doppler: bool,
    /// The bodies that carry it, which do not occlude what it hears.
    pub carriers: Carriers,
    /// The nodes that it is attached to. A sound that shares one is the listener's own.
    pub holders: Holders,
}

/// One listener, and the caches that hold what it hears.
#[derive(Default)]
pub(super) struct Listening {
    pub pose: ListenerPose,
    pub timer: SolveTimer,
    motion: Motion,
    pub location: Option<Location>,
    pub zone: Option<ZoneId>,
    is_under_water: bool,
    /// For how much longer levels are smoothed quickly, because it has dived or surfaced.
    splash_seconds: f32,
    pub active: ActiveSet,
    pub bed_paths: BedPaths,
    /// Whether a worker has solved them since the last tick.
    has_new_bed_paths: bool,
    pub tracer: OcclusionTracer,
    pub reverb: ListenerAcoustics,
    /// These two describe the tick that is under way.
    reasons: SolveReasons,
    pub tick: Tick,
}

impl Listening {
    pub fn new(index: usize) -> Self {
        let mut listening = Self::default();
        listening.reverb.acoustics.listener = index;
        listening
    }

    pub fn index(&self) -> usize {
        self.reverb.acoustics.listener
    }

    pub fn position(&self) -> Option<Vec3> {
        self.pose.position.filter(|&position| is_usable_point(position))
    }

    pub fn begin_tick(&mut self, settings: &Settings, has_worker: bool, dt: f32, audio_seconds: f32) {
        self.motion.follow(self.position(), dt);
        self.reasons = self.timer.begin_tick(settings, has_worker, dt);
        self.splash_seconds -= dt;
        self.tracer.segment_cache.tick(settings, dt);
        let (head, teleported) = (self.pose.head, self.motion.teleported);
        self.tick =
            Tick { dt, audio_seconds, head, teleported, smooth_speed: settings.smooth_speed, ..Tick::default() };
    }

    /// Whether it may solve in this tick, after this much change to the scene.
    pub fn may_solve(&self, change: Change) -> bool {
        let SolveReasons { is_due, is_door_announced, can_wait } = self.reasons;
        let is_routine = is_due || is_door_announced || change == Change::Swing || self.timer.is_put_off;
        self.position().is_some() && ((is_routine && !can_wait) || self.tick.teleported || change >= Change::Paths)
    }

    /// Follows the listener and the scene, which has had this much `change`. Returns whether what the listener hears of
    /// the beds may have changed. `world` has no culling.
    pub fn follow(&mut self, world: World, sounds: &mut Sounds, mut change: Change) -> bool {
        let (dt, zone_before, needs_reverb) = (self.tick.dt, self.zone, sounds.len() + sounds.reverb_count() > 0);
        let Some(position) = self.position() else {
            (self.zone, self.tick.changed_zone) = (None, zone_before.is_some());
            self.tracer.bounces.invalidate();
            self.reverb.invalidate();
            return self.location.take().is_some();
        };
        let location = self.locate(&world, position, &mut change);
        self.tick.changed_zone = self.zone != zone_before;
        // Where no zone describes the place round the listener, bounced rays must measure its reverb.
        let endpoint = Endpoint::of(&location, world.scene);
        let needs_rays = world.settings.enabled && needs_reverb && Acoustics::uses_rays(world.scene, &endpoint, None);
        self.bounce_rays(&world, position, needs_rays || has_open_air_beds(&world), &mut change);
        let culling_changed = self.cull(&world, &location, &mut change);
        let is_solve = self.timer.decide(self.reasons, change, dt);
        if is_solve {
            sounds.begin_round(self.index(), world.scene, position, change, culling_changed);
        }
        let world = World { active: Some(&self.active), ..world };
        let context = bed_context(world, &location, &self.tracer);
        let solves_beds = is_solve && (change >= Change::Paths || self.bed_paths.are_outdated(&context));
        if solves_beds {
            self.bed_paths.solve(&context);
        } else if change != Change::None {
            self.bed_paths.follow_listener(&context);
        }
        if needs_reverb {
            let rays = needs_rays.then(|| self.tracer.bounces.statistics(world.settings));
            if self.reverb.update(&world, &endpoint, rays.flatten(), is_solve, dt) {
                sounds.invalidate_reverb(self.index());
            }
        } else {
            self.reverb.invalidate();
        }
        std::mem::take(&mut self.has_new_bed_paths) || solves_beds || change != Change::None
    }

    /// Does the solve that the last tick put off, if there is one.
    pub fn catch_up(&mut self, world: World, sounds: &mut Sounds) {
        let Some(location) = self.location.filter(|_| std::mem::take(&mut self.timer.is_put_off)) else { return };
        sounds.begin_round(self.index(), world.scene, location.position, Change::Motion, false);
        let world = World { active: Some(&self.active), ..world };
        let context = bed_context(world, &location, &self.tracer);
        if self.bed_paths.are_outdated(&context) {
            self.bed_paths.solve(&context);
            self.has_new_bed_paths = true;
        }
        if self.reverb.catch_up(&world, &Endpoint::of(&location, world.scene)) {
            sounds.invalidate_reverb(self.index());
        }
    }

    /// Finds the listener's zone or doorway. This step and the next two raise `change` to what they have found.
    fn locate(&mut self, &World { scene, obstacles, .. }: &World, position: Vec3, change: &mut Change) -> Location {
        let found = find_listener(position, scene, obstacles);
        let location = self.location.and_then(|before| found.eased_from(&before, scene, self.tick.dt)).unwrap_or(found);
        self.zone = scene.overlay_at(position).or(location.zone).map(|slot| scene.zones.id(slot));
        if std::mem::replace(&mut self.is_under_water, scene.is_under_water(position)) != self.is_under_water {
            (self.tick.crossed_water, self.splash_seconds) = (true, SPLASH_SECONDS);
        }
        if self.splash_seconds > 0.0 {
            self.tick.smooth_speed = self.tick.smooth_speed.max(SPLASH_SPEED);
        }
        let has_jumped = self.tick.teleported || self.tick.crossed_water;
        let is_same_place = |old: Location| (old.sides, old.doorway) == (location.sides, location.doorway);
        change.raise_to(match self.location.replace(location) {
            Some(old) if old == location && !self.tick.crossed_water => Change::None,
            Some(old) if !has_jumped && is_same_place(old) => Change::Motion,
            _ => Change::Structure,
        });
        location
    }

    /// Collects the worker thread's bounced rays, and starts the next survey if one is wanted.
    fn bounce_rays(&mut self, world: &World, position: Vec3, wants_survey: bool, change: &mut Change) {
        let (bounces, colliders) = (&mut self.tracer.bounces, &world.obstacles.colliders);
        if self.tick.teleported {
            bounces.invalidate();
        }
        bounces.set_carriers(&self.pose.carriers, colliders);
        if bounces.tick(world, position, wants_survey, self.tick.dt) {
            change.raise_to(Change::Levels);
        }
    }

    /// Returns whether the set of active zones and portals has changed.
    fn cull(&mut self, world: &World, location: &Location, change: &mut Change) -> bool {
        let has_changed = self.active.tick(world.scene, location, world.settings, *change);
        if has_changed {
            change.raise_to(Change::Paths);
            self.reverb.invalidate();
            self.reverb.acoustics.balance.forget_rooms();
        }
        has_changed
    }

    /// The listener as the beds need it.
    pub fn for_beds<'a>(&'a self, world: World<'a>) -> Option<(BedContext<'a>, &'a BedPaths)> {
        let world = World { active: Some(&self.active), ..world };
        Some((bed_context(world, self.location.as_ref()?, &self.tracer), &self.bed_paths))
    }

    /// The listener as the point sounds need it.
    pub fn for_sounds<'a>(&'a mut self, world: World<'a>) -> ListenerTick<'a> {
        let listener = self.location.map(|location| Listener {
            index: self.reverb.acoustics.listener,
            world: World { active: Some(&self.active), ..world },
            endpoint: Endpoint::of(&location, world.scene),
            velocity: if self.pose.doppler { self.motion.velocity } else { Some(Vec3::ZERO) },
            carriers: &self.pose.carriers,
            holders: &self.pose.holders,
            acoustics: &self.reverb.acoustics,
        });
        ListenerTick { listener, tracer: &mut self.tracer }
    }
}

fn bed_context<'a>(world: World<'a>, location: &'a Location, tracer: &OcclusionTracer) -> BedContext<'a> {
    BedContext { world, location, open_air: tracer.bounces.open_air().filter(|_| has_open_air_beds(&world)) }
}

/// In a level with no rooms, bounced rays tell how sheltered the listener is from the beds.
fn has_open_air_beds(World { scene, settings, .. }: &World) -> bool {
    settings.enabled && scene.room_count() == 0 && scene.beds.len() > 0
}
