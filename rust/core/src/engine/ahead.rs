//! Lets a worker thread do a tick's routine solves and rays before that tick.
//!
//! Between two ticks the host moves the scene and the sounds into a [`SolveAhead`], which a worker runs. The host can
//! recall it at any moment, and the next tick then does the work itself. So nothing depends on the worker's speed.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Propagator;
use super::listening::Listening;
use crate::occlusion::{RayRecorder, RecordedRays};
use crate::scene::{Change, ColliderSet, Navigation, Obstacles, Scene, Vehicle, World};
use crate::settings::Settings;
use crate::voices::{Sounds, Tick};

/// What a worker needs of a [`Propagator`]. Keep one, and use it for every tick.
#[derive(Default)]
pub struct SolveAhead {
    scene: Scene,
    sounds: Sounds,
    listeners: Vec<Listening>,
    recorded_rays: RecordedRays,
    settings: Settings,
    is_real_time: bool,
    /// `None` unless it is lent, since a change to the colliders would have to copy a set that is shared.
    colliders: Option<Arc<ColliderSet>>,
    layers: u32,
    navigation: Option<Arc<dyn Navigation>>,
    vehicles: Vec<Vehicle>,
}

impl Propagator {
    /// Whether the host has a worker, and a solve needs nothing that only its own thread has: the game's
    /// scripts, or a physics engine that stands in for the copy.
    pub(super) fn can_solve_ahead(&self) -> bool {
        let has_scripts = self.scene.has_custom_shape() || self.scene.formula_zones > 0 || self.rules.formula.is_some();
        self.rules.has_worker && !has_scripts && !self.obstacles.is_copying
    }

    /// Whether there is anything to lend. There is not if the scene has been changed since the last tick.
    pub fn has_work_ahead(&self) -> bool {
        let has_sources = self.sounds.len() + self.sounds.reverb_count() + self.scene.beds.len() > 0;
        let has_work = |listening: &Listening| {
            let has_solve = listening.timer.is_put_off && (has_sources || self.scene.needs_settling());
            listening.location.is_some() && (has_solve || !self.sounds.is_solved_ahead(listening.index()))
        };
        self.can_solve_ahead() && self.scene.change == Change::None && self.listeners.iter().any(has_work)
    }

    /// Moves the scene, the sounds and the listeners into `work`, if [`Self::has_work_ahead`]. Call nothing else until
    /// [`Self::take_back`].
    pub fn lend(&mut self, work: &mut SolveAhead) {
        (work.settings, work.layers) = (self.rules.settings, self.obstacles.layers);
        work.is_real_time = self.rules.is_real_time;
        work.colliders = Some(self.obstacles.colliders.current());
        work.navigation.clone_from(&self.obstacles.navigation);
        work.vehicles.clone_from(&self.obstacles.vehicles);
        self.swap_with(work);
    }

    /// Takes back what was lent, however much of the work has been done.
    pub fn take_back(&mut self, work: &mut SolveAhead) {
        (work.colliders, work.navigation) = (None, None);
        self.swap_with(work);
    }

    fn swap_with(&mut self, work: &mut SolveAhead) {
        std::mem::swap(&mut self.scene, &mut work.scene);
        std::mem::swap(&mut self.sounds, &mut work.sounds);
        std::mem::swap(&mut self.listeners, &mut work.listeners);
        std::mem::swap(&mut self.recorded_rays, &mut work.recorded_rays);
    }

    /// Has this tick do again whatever a worker did with a copy of the colliders that turns out to be wrong.
    pub(super) fn check_recorded_rays(&mut self) {
        let mut has_differed = false;
        self.recorded_rays.check(&self.obstacles, |emitter| {
            self.sounds.solve_again(emitter);
            has_differed = true;
        });
        // Other sounds may have shared the segment.
        if has_differed {
            self.listeners.iter_mut().for_each(|listening| listening.tracer.segment_cache.forget_latest());
            self.sounds.measure_latest_again();
        }
    }
}

/// Runs [`SolveAhead`]s. It stays on its thread.
pub struct AheadSolver {
    obstacles: Obstacles,
    recorder: Rc<RayRecorder>,
}

impl Default for AheadSolver {
    fn default() -> Self {
        let recorder = Rc::<RayRecorder>::default();
        let obstacles =
            Obstacles { colliders: recorder.colliders.clone(), live: Some(recorder.clone()), ..Obstacles::default() };
        Self { obstacles, recorder }
    }
}

impl AheadSolver {
    /// Does the work, and stops after the sound in hand once `is_recalled`.
    pub fn run(&mut self, work: &mut SolveAhead, is_recalled: &AtomicBool) {
        self.swap_with(work);
        self.solve(work, || !is_recalled.load(Ordering::Relaxed));
        self.swap_with(work);
    }

    fn swap_with(&mut self, work: &mut SolveAhead) {
        work.colliders.iter_mut().for_each(|colliders| self.obstacles.colliders.swap(colliders));
        self.obstacles.layers = work.layers;
        std::mem::swap(&mut self.obstacles.navigation, &mut work.navigation);
        std::mem::swap(&mut self.obstacles.vehicles, &mut work.vehicles);
        self.recorder.swap(&mut work.recorded_rays);
    }

    fn solve(
        &self,
        SolveAhead { scene, sounds, listeners, settings, is_real_time, .. }: &mut SolveAhead,
        is_wanted: impl Fn() -> bool,
    ) {
        if is_wanted() && listeners.iter().any(|listening| listening.timer.is_put_off) {
            scene.settle();
        }
        // A portal that now joins other zones needs the whole of a tick.
        if scene.change != Change::None {
            return;
        }
        let world = World {
            scene,
            obstacles: &self.obstacles,
            settings,
            active: None,
            formula: None,
            is_real_time: *is_real_time,
        };
        let may_solve = |emitter| {
            self.recorder.emitter.set(emitter);
            is_wanted()
        };
        for listening in listeners.iter_mut().take_while(|_| is_wanted()) {
            listening.catch_up(world, sounds);
            let tick = Tick { teleported: false, crossed_water: false, ..listening.tick };
            sounds.solve_ahead(listening.for_sounds(world), tick, &may_solve);
        }
    }
}
