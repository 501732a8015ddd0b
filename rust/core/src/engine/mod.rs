//! Runs the stages in order, each only as often as it has to.

mod limits;

use std::cell::{RefCell, RefMut};

use glam::Vec3;

use crate::geometry::{Motion, is_usable_point};
use crate::occlusion::{DebugLine, OcclusionTracer};
use crate::paths::{Arrival, BedContext, BedPaths, Endpoint, PathFinder, Terrain, aboard_vehicle};
use crate::reverb::{Acoustics, ListenerAcoustics, Site};
use crate::scene::{
    ActiveSet, BedId, Carriers, Change, Formula, Holders, Location, Obstacles, PortalId, Scene, SoundId, ZoneId,
};
use crate::settings::Settings;
use crate::solver::{Queries, Query, QueryListener, QueryResult, World};
use crate::voices::{BedPlan, BedVoices, Listener, SoundArrival, Sounds, Tick, VoiceCommand, VoiceId};
pub use limits::{Full, Limited};

/// While doors keep swinging, routes are searched this often at least, and no more often for the doors' sake.
const SWINGING_SECONDS: f32 = 1.0 / 15.0;

type SearchKey = (Endpoint, u64, usize);

/// Counts for debugging and profiling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Zones in the scene.
    pub zones: usize,
    /// Portals in the scene.
    pub portals: usize,
    /// Beds in the scene.
    pub sources: usize,
    /// Point sounds that are playing, or still on their way.
    pub sounds: usize,
    /// Zones that culling kept.
    pub active_zones: usize,
    /// Portals that culling kept.
    pub active_portals: usize,
    /// Voices in use, fading ones included.
    pub voices: usize,
    /// Those of them that point sounds have.
    pub sound_voices: usize,
    /// Reverbs in use, those that are ringing out included.
    pub reverbs: usize,
    /// Solves so far, scheduled or forced.
    pub solves: usize,
    /// The solves that could not reuse the last result.
    pub searches: usize,
    /// Searches so far that answered [`Propagator::query`].
    pub hearing_searches: usize,
    /// What the listener's sounds have used of their budget of rays so far.
    pub rays: usize,
    /// The rays so far that were bounced from the listener, or followed up what those found.
    pub bounced_rays: usize,
}

/// One world's scene, and what one listener hears of it.
#[derive(Default)]
pub struct Propagator {
    /// The level. Changes take effect in the next tick.
    pub scene: Scene,
    /// The point sounds in it.
    pub sounds: Sounds,
    /// Whether the listener's own motion shifts the pitch of sounds that have Doppler on.
    pub listener_doppler: bool,
    /// The bodies that the listener rides on.
    pub listener_carriers: Carriers,
    /// The nodes that listen, and their characters.
    pub listener_holders: Holders,
    /// What stands in the way of point sounds.
    pub obstacles: Obstacles,
    tracer: OcclusionTracer,
    formula: Option<Formula>,
    reverb: ListenerAcoustics,
    ticks: u64,
    /// What the host's mixer scales every pitch by. `None` is 1.
    playback_speed: Option<f32>,
    settings: Settings,
    hearing: RefCell<Queries>,
    /// The search that [`Self::sound_arrivals`] and the debug view use, so that looking does not advance the listener's.
    /// It serves while the listener's end, the scene's revision and the count of changes to the culling are these.
    inspection: RefCell<(PathFinder, Option<SearchKey>)>,
    cullings: usize,
    motion: Motion,
    location: Option<Location>,
    listener_zone: Option<ZoneId>,
    active: ActiveSet,
    paths: BedPaths,
    budget: BedPlan,
    mixer: BedVoices,
    until_solve: f32,
    ticks_since_cull: usize,
    /// A door has swung since the last search, and the seconds for which that must wait.
    swing: (bool, f32),
    solve_requested: bool,
    door_announced: bool,
    solves: usize,
    searches: usize,
}

impl Propagator {
    /// The settings in force.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Changes the settings from the next tick.
    pub fn set_settings(&mut self, settings: Settings) {
        if self.settings != settings {
            self.settings = settings;
            self.until_solve = self.until_solve.min(settings.solve_rate_hz.recip());
            self.scene.note(Change::Structure);
        }
    }

    /// Sets what turns measurements into reverb, wherever a zone has no formula of its own.
    pub fn set_formula(&mut self, formula: Option<Formula>) {
        if self.formula != formula {
            self.formula = formula;
            self.scene.note(Change::Paths);
        }
    }

    /// Keeps time with the host's mixer, which plays everything at `speed`, and has run on for `extra_seconds` that no
    /// tick has counted. Call it before a tick.
    pub fn follow_mixer(&mut self, speed: f32, extra_seconds: f32) {
        self.playback_speed = Some(speed).filter(|speed| speed.is_finite());
        if extra_seconds != 0.0 {
            self.scene.advance_playheads(self.audio_seconds(extra_seconds));
            self.sounds.skip(self.audio_seconds(extra_seconds));
        }
    }

    /// How much of a stream plays in so many seconds, at a pitch of 1.
    fn audio_seconds(&self, seconds: f32) -> f32 {
        seconds * self.playback_speed.unwrap_or(1.0)
    }

    /// Makes the next tick solve.
    pub fn request_solve(&mut self) {
        self.solve_requested = true;
    }

    /// Makes the next tick solve, or one soon after while doors keep swinging.
    pub fn announce_door(&mut self) {
        self.door_announced = true;
    }

    /// Whether a tick of `dt` seconds is sure to solve, so that the host can poll its doors first.
    pub fn solve_is_due(&self, dt: f32) -> bool {
        self.solve_requested || self.is_scheduled(dt)
    }

    fn is_scheduled(&self, dt: f32) -> bool {
        self.until_solve < dt * 1.5
    }

    /// Advances by `dt` seconds of real time. With no usable listener, everything fades out.
    ///
    /// It returns the commands for the beds' voices. [`Sounds::commands`] has those for the point sounds'.
    pub fn tick(&mut self, listener: Option<Vec3>, dt: f32) -> &[(VoiceId, VoiceCommand<BedId>)] {
        let listener = listener.filter(|&position| is_usable_point(position));
        self.motion.follow(listener, dt);
        let teleported = self.motion.teleported;
        let (zone_before, due) = (self.listener_zone, [self.solve_is_due(dt), self.door_announced]);
        self.until_solve += if self.is_scheduled(dt) { self.settings.solve_rate_hz.recip().max(dt) } else { 0.0 } - dt;
        (self.solve_requested, self.door_announced, self.ticks) = (false, false, self.ticks + 1);
        let has_solved = listener.is_some_and(|position| self.listen(position, due, teleported, dt));
        if listener.is_none() {
            (self.location, self.listener_zone) = (None, None);
            self.budget.clear();
            self.tracer.bounces.outdate();
        }
        let audio_seconds = self.audio_seconds(dt);
        let tick = Tick { dt, audio_seconds, teleported, changed_zone: self.listener_zone != zone_before };
        self.mixer.tick(&self.scene, &self.budget, &self.settings, tick);
        self.scene.advance_playheads(audio_seconds);
        self.reverberate(has_solved, dt);
        let ear = self.location.map(|location| Listener {
            terrain: Terrain { scene: &self.scene, active: Some(&self.active), settings: &self.settings },
            end: Endpoint::of(&location, &self.scene),
            velocity: if self.listener_doppler { self.motion.velocity } else { Some(Vec3::ZERO) },
            obstacles: &self.obstacles,
            carriers: &self.listener_carriers,
            holders: &self.listener_holders,
            acoustics: &self.reverb.acoustics,
        });
        self.tracer.segment_cache.tick(&self.settings, dt);
        self.sounds.tick(ear.as_ref(), &mut self.tracer, &self.settings, tick);
        &self.mixer.commands
    }

    fn needs_reverb(&self) -> bool {
        self.sounds.len() + self.sounds.reverb_count() > 0
    }

    /// Whether rays must tell how the place round the listener rings.
    fn measures_surroundings(&self) -> bool {
        let goes_by_rays =
            |location: Location| Acoustics::goes_by_rays(&self.scene, &Endpoint::of(&location, &self.scene), None);
        self.settings.enabled && self.needs_reverb() && self.location.is_some_and(goes_by_rays)
    }

    fn reverberate(&mut self, is_due: bool, dt: f32) {
        let Some(location) = self.location.filter(|_| self.needs_reverb()) else {
            return self.reverb.outdate();
        };
        let (colliders, settings) = (&self.obstacles.colliders, &self.settings);
        let rays = self
            .measures_surroundings()
            .then(|| self.tracer.bounces.statistics_at(colliders, location.position, settings));
        let terrain = Terrain { scene: &self.scene, active: Some(&self.active), settings };
        let site = Site { terrain, colliders, formula: self.formula.as_ref() };
        if self.reverb.update(&site, (&Endpoint::of(&location, &self.scene), rays.flatten()), is_due, dt) {
            self.sounds.outdate_reverb();
        }
    }

    fn find_listener(&self, position: Vec3) -> Location {
        let aboard = aboard_vehicle(position, &self.scene, &self.obstacles);
        Location { position, ..Location::find(&self.scene, aboard.unwrap_or(position)) }
    }

    /// Returns whether routes have been brought up to date.
    fn listen(&mut self, position: Vec3, [is_due, door_announced]: [bool; 2], teleported: bool, dt: f32) -> bool {
        if is_due || door_announced || teleported || self.scene.change >= Change::Swing {
            self.scene.settle();
        }
        let mut change = std::mem::take(&mut self.scene.change);
        let found = self.find_listener(position);
        let location = self.location.and_then(|before| found.eased_from(&before, &self.scene, dt)).unwrap_or(found);
        self.listener_zone = location.zone.map(|slot| self.scene.zones.id(slot));
        change = change.max(match self.location.replace(location) {
            Some(old) if old == location => Change::None,
            Some(old) if !teleported && (old.sides, old.doorway) == (location.sides, location.doorway) => {
                Change::Motion
            }
            _ => Change::Structure,
        });

        if teleported {
            self.tracer.bounces.outdate();
        }
        self.tracer.bounces.ride_on(&self.listener_carriers, &self.obstacles.colliders);
        let has_open_air_beds = self.settings.enabled && self.scene.zones.len() == 0 && self.scene.beds.len() > 0;
        let wants_survey = has_open_air_beds || self.measures_surroundings();
        if self.tracer.bounces.tick(&self.obstacles.colliders, position, &self.settings, wants_survey, dt) {
            change = change.max(Change::Levels);
        }

        self.ticks_since_cull += 1;
        let interval = self.settings.cull_check_frame_interval;
        let mut culling_changed = false;
        if change == Change::Structure || (interval > 0 && self.ticks_since_cull >= interval) {
            self.ticks_since_cull = 0;
            culling_changed = self.active.update(&self.scene, &location, &self.settings);
        }
        if culling_changed {
            change = change.max(Change::Paths);
            self.cullings += 1;
            self.reverb.outdate();
            self.reverb.acoustics.field.forget_rooms();
        }
        let open_air = self.tracer.bounces.open_air().filter(|_| has_open_air_beds);
        let context = BedContext {
            scene: &self.scene,
            active: &self.active,
            location: &location,
            settings: &self.settings,
            open_air,
        };
        let (has_swung, wait) = (self.swing.0 || change == Change::Swing, self.swing.1 - dt);
        let is_forced = if has_swung { wait < dt / 2.0 } else { door_announced };
        let solve = is_due || is_forced || change >= Change::Paths;
        self.swing = (has_swung && !solve, if has_swung && solve { SWINGING_SECONDS } else { wait.max(0.0) });
        self.solves += usize::from(solve);
        if solve {
            self.sounds.solve(&self.scene, position, culling_changed);
        }
        if solve && (change >= Change::Paths || self.paths.are_outdated(&context)) {
            self.searches += 1;
            self.paths.solve(&context);
        } else if change == Change::None {
            return solve;
        } else {
            self.paths.follow_listener(&context);
        }
        self.budget.plan(&context, &self.paths, &self.mixer);
        solve
    }

    /// Where the listener was in the last tick.
    pub fn listener_position(&self) -> Option<Vec3> {
        self.location.map(|location| location.position)
    }

    /// The listener's zone in the last tick.
    pub fn listener_zone(&self) -> Option<ZoneId> {
        self.listener_zone
    }

    /// What the last tick voiced a bed from, before smoothing. Each arrival comes with the
    /// portals of its best path, from the bed.
    pub fn arrivals(&self, bed: BedId) -> impl Iterator<Item = (&Arrival, &[PortalId])> {
        self.budget.granted_to(bed).iter().map(|arrival| (arrival, self.paths.portals(arrival)))
    }

    /// How a point sound reaches the listener, before smoothing: by its best route, and then by the loudest through
    /// each other opening.
    pub fn sound_arrivals(&self, sound: SoundId) -> Vec<SoundArrival> {
        self.inspect(|sounds, ear, paths, _| sounds.arrivals(sound, ear, paths)).flatten().unwrap_or_default()
    }

    /// The rays of the point sounds that have a voice, their ways round, and the listener's bounced rays.
    pub fn debug_rays(&self) -> Vec<DebugLine> {
        self.inspect(|sounds, ear, paths, tracer| tracer.sketch(|tracer| sounds.repeat_rays(ear, paths, tracer)))
            .unwrap_or_default()
    }

    /// The scene may have changed since the tick, so the listener is found in it afresh.
    fn inspect<T>(&self, ask: impl FnOnce(&Sounds, &Listener, &mut PathFinder, &OcclusionTracer) -> T) -> Option<T> {
        let end = Endpoint::of(&self.find_listener(self.listener_position()?), &self.scene);
        let (paths, searched) = &mut *self.inspection.borrow_mut();
        if searched.replace((end, self.scene.revision, self.cullings)) != *searched {
            paths.outdate();
        }
        let ear = Listener {
            terrain: Terrain { scene: &self.scene, active: Some(&self.active), settings: &self.settings },
            end,
            velocity: None,
            obstacles: &self.obstacles,
            carriers: &self.listener_carriers,
            holders: &self.listener_holders,
            acoustics: &self.reverb.acoustics,
        };
        Some(ask(&self.sounds, &ear, paths, &self.tracer))
    }

    /// How a sound at one point arrives at another, in the scene as it is now. `None` if nothing does.
    pub fn query(&mut self, query: &Query) -> Option<QueryResult> {
        self.scene.settle_edits();
        let (mut hearing, world) = self.hearing(true);
        hearing.answer(world, query)
    }

    /// Asks a question for each of many hearers in place of its listener, and tells `heard` the number and the answer of
    /// each who has one. It is quicker than asking in turn.
    pub fn broadcast<'a>(
        &mut self,
        query: &Query,
        listeners: impl Iterator<Item = QueryListener<'a>> + Clone,
        heard: impl FnMut(usize, QueryResult),
    ) {
        self.scene.settle_edits();
        let (mut hearing, world) = self.hearing(true);
        hearing.broadcast(world, query, listeners, heard);
    }

    /// What answers questions, and what from. A sound that is not `routed` is heard as in the open.
    pub(crate) fn hearing(&self, propagated: bool) -> (RefMut<'_, Queries>, World<'_>) {
        let Self { scene, obstacles, settings, formula, ticks, hearing, .. } = self;
        let settings = Settings { enabled: settings.enabled && propagated, ..*settings };
        (hearing.borrow_mut(), World { scene, obstacles, settings, formula: formula.as_ref(), ticks: *ticks })
    }

    /// Counts as of now.
    pub fn stats(&self) -> Stats {
        Stats {
            zones: self.scene.zones.len(),
            portals: self.scene.portals.len(),
            sources: self.scene.beds.len(),
            sounds: self.sounds.len(),
            active_zones: self.active.zones.len(),
            active_portals: self.active.portals.len(),
            voices: self.mixer.voice_count() + self.sounds.voice_count(),
            sound_voices: self.sounds.voice_count(),
            reverbs: self.sounds.reverb_count(),
            solves: self.solves,
            searches: self.searches,
            hearing_searches: self.hearing.borrow().paths.searches,
            rays: self.tracer.casts(),
            bounced_rays: self.tracer.bounces.casts(),
        }
    }
}
