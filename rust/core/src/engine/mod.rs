//! The [`Propagator`], which owns one world and runs the other layers. `tick.rs` has the order that they run in.

mod limits;
mod queries;
mod solve_timer;
mod stats;
mod tick;
mod views;

use std::cell::RefCell;

use glam::Vec3;

use crate::geometry::Motion;
use crate::occlusion::OcclusionTracer;
use crate::paths::{BedPaths, find_listener};
use crate::reverb::ListenerAcoustics;
use crate::scene::{ActiveSet, Carriers, Change, Formula, Holders, Location, Obstacles, Scene, World, ZoneId};
use crate::settings::Settings;
use crate::solver::Queries;
use crate::voices::{BedPlan, BedVoices, Sounds};
pub use limits::{Full, Limited};
use solve_timer::SolveTimer;
pub use stats::Stats;
use views::ViewSearch;

/// One world's scene, and what one listener hears of it.
#[derive(Default)]
pub struct Propagator {
    /// The level. Changes take effect in the next tick.
    pub scene: Scene,
    /// The point sounds in it.
    pub sounds: Sounds,
    /// Whether the listener's own motion shifts the pitch of sounds that have Doppler on.
    pub listener_doppler: bool,
    /// The bodies that carry the listener, which do not occlude what it hears.
    pub listener_carriers: Carriers,
    /// The nodes that the listener is attached to. A sound that shares one is the listener's own.
    pub listener_holders: Holders,
    /// The colliders and the navigation mesh.
    pub obstacles: Obstacles,
    rules: Rules,
    /// What the host's mixer scales every pitch by. `None` is 1.
    playback_speed: Option<f32>,
    timer: SolveTimer,
    listener_motion: Motion,
    listener_location: Option<Location>,
    listener_zone: Option<ZoneId>,
    is_listener_under_water: bool,
    splash_seconds: f32,
    bed_paths: BedPaths,
    bed_plan: BedPlan,
    bed_voices: BedVoices,
    tracer: OcclusionTracer,
    reverb: ListenerAcoustics,
    /// Playback reads neither of these two caches, so filling them through a shared reference cannot change it.
    queries: RefCell<Queries>,
    view_search: RefCell<ViewSearch>,
}

/// The parts of a [`World`] that the host does not edit directly.
#[derive(Default)]
struct Rules {
    settings: Settings,
    formula: Option<Formula>,
    active: ActiveSet,
}

impl Rules {
    /// The world as the listener hears it, with culling.
    fn world<'a>(&'a self, scene: &'a Scene, obstacles: &'a Obstacles) -> World<'a> {
        World { scene, obstacles, settings: &self.settings, active: Some(&self.active), formula: self.formula.as_ref() }
    }
}

impl Propagator {
    /// The settings in force.
    pub fn settings(&self) -> Settings {
        self.rules.settings
    }

    /// Changes the settings from the next tick.
    pub fn set_settings(&mut self, settings: Settings) {
        if self.rules.settings != settings {
            self.rules.settings = settings;
            self.timer.follow_rate(&settings);
            self.scene.note(Change::Structure);
        }
    }

    /// Sets the formula that turns measurements into reverb, for zones that have none of their own.
    pub fn set_formula(&mut self, formula: Option<Formula>) {
        if self.rules.formula != formula {
            self.rules.formula = formula;
            self.scene.note(Change::Paths);
        }
    }

    /// Keeps the playheads in step with the host's mixer. It plays everything at `speed`, and has run on for
    /// `extra_seconds` that no tick has counted, as happens when the game stalls. Call this before a tick.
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
        self.timer.is_requested = true;
    }

    /// Says that a door has moved. The next tick solves, unless swinging doors have just forced a solve.
    pub fn announce_door(&mut self) {
        self.timer.is_door_announced = true;
    }

    /// Whether a tick of `dt` seconds is sure to solve, so that the host can poll its doors first.
    pub fn solve_is_due(&self, dt: f32) -> bool {
        self.timer.is_due(dt)
    }

    /// Where the listener was in the last tick.
    pub fn listener_position(&self) -> Option<Vec3> {
        self.listener_location.map(|location| location.position)
    }

    /// The listener's zone in the last tick.
    pub fn listener_zone(&self) -> Option<ZoneId> {
        self.listener_zone
    }

    fn find_listener(&self, position: Vec3) -> Location {
        find_listener(position, &self.scene, &self.obstacles)
    }
}
