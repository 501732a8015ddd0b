//! The thread that does each world's routine solves between two ticks.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};

use godot::classes::World3D;
use godot::prelude::*;
use propagation_core::{AheadSolver, SolveAhead};

use crate::background::is_real_time;
use crate::convert::alive;
use crate::sync::World;

#[derive(Default)]
struct Shared {
    /// The thread holds the lock while it works.
    jobs: Mutex<Jobs>,
    is_recalled: AtomicBool,
}

#[derive(Default)]
struct Jobs {
    /// The first `count` hold a world each. The rest are kept for their memory.
    list: Vec<SolveAhead>,
    count: usize,
    is_closed: bool,
}

impl Shared {
    fn jobs(&self) -> MutexGuard<'_, Jobs> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) {
        let mut solver = AheadSolver::default();
        loop {
            let mut jobs = self.jobs();
            let Jobs { list, count, is_closed: false } = &mut *jobs else { return };
            for job in &mut list[..*count] {
                if catch_unwind(AssertUnwindSafe(|| solver.run(job, &self.is_recalled))).is_err() {
                    solver = AheadSolver::default();
                }
            }
            drop(jobs);
            std::thread::park();
        }
    }
}

#[derive(Default)]
pub(super) struct SolverThread {
    shared: Arc<Shared>,
    /// It starts with its first job, and is `Some(None)` if it could not.
    thread: Option<Option<JoinHandle<()>>>,
    /// The worlds that are lent, in the order of the jobs. Holding one keeps its navigation map from being freed.
    lent: Vec<Gd<World3D>>,
    /// Takes the thread's place under Movie Maker.
    stand_in: Option<Box<(AheadSolver, SolveAhead)>>,
}

impl SolverThread {
    /// Hands over the worlds that have work for it, unless it has them already. Their cores must then be left alone
    /// until [`Self::take_back`].
    pub fn lend(&mut self, worlds: &mut BTreeMap<InstanceId, World>) {
        if !self.lent.is_empty() || !worlds.values().any(|world| world.core.has_work_ahead()) {
            return;
        }
        if !is_real_time() {
            return self.solve_here(worlds);
        }
        let start = || {
            let shared = self.shared.clone();
            Builder::new().name("audio propagation solver".into()).spawn(move || shared.work()).ok()
        };
        let Some(thread) = self.thread.get_or_insert_with(start) else { return };
        let mut jobs = self.shared.jobs();
        jobs.list.resize_with(worlds.len(), SolveAhead::default);
        for (&id, world) in worlds.iter_mut().filter(|(_, world)| world.core.has_work_ahead()) {
            let Some(world_3d) = alive(Some(id)) else { continue };
            world.core.lend(&mut jobs.list[self.lent.len()]);
            self.lent.push(world_3d);
        }
        jobs.count = self.lent.len();
        self.shared.is_recalled.store(false, Ordering::Relaxed);
        drop(jobs);
        thread.thread().unpark();
    }

    /// Does the thread's work at once, so that every recording is the same, and sounds as the game does.
    fn solve_here(&mut self, worlds: &mut BTreeMap<InstanceId, World>) {
        let (solver, job) = &mut **self.stand_in.get_or_insert_default();
        for World { core, .. } in worlds.values_mut().filter(|world| world.core.has_work_ahead()) {
            core.lend(job);
            solver.run(job, &AtomicBool::new(false));
            core.take_back(job);
        }
    }

    /// Takes the worlds back. If the thread is still at work, it first finishes the sound in hand.
    pub fn take_back(&mut self, worlds: &mut BTreeMap<InstanceId, World>) {
        if self.lent.is_empty() {
            return;
        }
        self.shared.is_recalled.store(true, Ordering::Relaxed);
        let mut jobs = self.shared.jobs();
        jobs.count = 0;
        for (world_3d, job) in self.lent.drain(..).zip(&mut jobs.list) {
            worlds.entry(world_3d.instance_id_unchecked()).or_default().core.take_back(job);
        }
    }
}

impl Drop for SolverThread {
    fn drop(&mut self) {
        self.shared.is_recalled.store(true, Ordering::Relaxed);
        self.shared.jobs().is_closed = true;
        if let Some(thread) = self.thread.take().flatten() {
            thread.thread().unpark();
            drop(thread.join());
        }
    }
}
