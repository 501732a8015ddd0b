//! The [`Propagator`], which owns one world and runs the other layers. `tick.rs` has the order that they run in.

mod ahead;
mod foresight;
mod limits;
mod listening;
mod queries;
mod solve_timer;
mod stats;
mod tick;
mod views;

use std::cell::RefCell;

use glam::Vec3;

use crate::occlusion::RecordedRays;
use crate::scene::{Change, Formula, Obstacles, Scene, World, ZoneId};
use crate::settings::{MAX_LISTENERS, Settings};
use crate::solver::Queries;
use crate::voices::{BedPlan, BedVoices, Sounds};
pub use ahead::{AheadSolver, SolveAhead};
pub use foresight::Foresight;
pub use limits::{Full, Limited};
pub use listening::ListenerPose;
use listening::Listening;
pub use stats::Stats;
use views::ViewSearch;

/// One world's scene, and what its listeners hear of it.
pub struct Propagator {
    /// The level. Changes take effect in the next tick.
    pub scene: Scene,
    /// The point sounds in it.
    pub sounds: Sounds,
    /// The colliders and the navigation mesh.
    pub obstacles: Obstacles,
    rules: Rules,
    /// What the host's mixer scales every pitch by. `None` is 1.
    playback_speed: Option<f32>,
    /// The main listener comes first. One that has gone keeps its place, so that its voices can fade out.
    listeners: Vec<Listening>,
    recorded_rays: RecordedRays,
    bed_plan: BedPlan,
    bed_voices: BedVoices,
    /// Playback reads neither of these two caches, so filling them through a shared reference cannot change it.
    queries: RefCell<Queries>,
    view_search: RefCell<ViewSearch>,
}

impl Default for Propagator {
    fn default() -> Self {
        Self {
            scene: Scene::default(),
            sounds: Sounds::default(),
            obstacles: Obstacles::default(),
            rules: Rules::default(),
            playback_speed: None,
            listeners: vec![Listening::new(0)],
            recorded_rays: RecordedRays::default(),
            bed_plan: BedPlan::default(),
            bed_voices: BedVoices::default(),
            queries: RefCell::default(),
            view_search: RefCell::default(),
        }
    }
}

/// The parts of a [`World`] that the host does not edit directly.
#[derive(Default)]
struct Rules {
    settings: Settings,
    formula: Option<Formula>,
    is_real_time: bool,
    has_worker: bool,
}

impl Rules {
    /// The world with no culling.
    fn world<'a>(&'a self, scene: &'a Scene, obstacles: &'a Obstacles) -> World<'a> {
        let &Self { ref settings, ref formula, is_real_time, .. } = self;
        World { scene, obstacles, settings, active: None, formula: formula.as_ref(), is_real_time }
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
            self.listeners.iter_mut().for_each(|listening| listening.timer.follow_rate(&settings));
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

    /// Says whether the host runs against the clock. If it does, no tick waits for a worker thread, and even urgent
    /// work has a budget. Otherwise every run is the same.
    pub fn set_real_time(&mut self, is_real_time: bool) {
        self.rules.is_real_time = is_real_time;
    }

    /// Says whether the host will run a [`SolveAhead`] after each tick. Routine solves are then left to that.
    pub fn set_has_worker(&mut self, has_worker: bool) {
        self.rules.has_worker = has_worker;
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
        self.listeners.iter_mut().for_each(|listening| listening.timer.is_requested = true);
    }

    /// Says that a door has moved. The next tick solves, unless swinging doors have just forced a solve.
    pub fn announce_door(&mut self) {
        self.listeners.iter_mut().for_each(|listening| listening.timer.is_door_announced = true);
    }

    /// Whether a tick of `dt` seconds is sure to solve, so that the host can poll its doors first.
    pub fn solve_is_due(&self, dt: f32) -> bool {
        self.listeners[0].timer.is_due(dt)
    }

    /// The listeners that there have been, by their index. The main one has 0.
    pub fn listeners(&self) -> impl ExactSizeIterator<Item = &ListenerPose> {
        self.listeners.iter().map(|listening| &listening.pose)
    }

    /// One of the listeners, which is added if it is new. `None` from [`MAX_LISTENERS`] on. To remove a listener, clear
    /// its position.
    pub fn listener_mut(&mut self, index: usize) -> Option<&mut ListenerPose> {
        self.listeners.extend((self.listeners.len()..MAX_LISTENERS.min(index + 1)).map(Listening::new));
        self.listeners.get_mut(index).map(|listening| &mut listening.pose)
    }

    /// Where the main listener was in the last tick.
    pub fn listener_position(&self) -> Option<Vec3> {
        self.listeners[0].location.map(|location| location.position)
    }

    /// The main listener's zone in the last tick.
    pub fn listener_zone(&self) -> Option<ZoneId> {
        self.listeners[0].zone
    }
}
