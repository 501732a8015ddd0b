//! Runs surveys on a worker thread.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SendError, SyncSender, TryRecvError, sync_channel};
use std::thread::{Builder, JoinHandle};

use glam::Vec3;

use super::survey::{Survey, Target};
use crate::scene::{BodyId, Carriers, ColliderSet, Hit, Material, PartId, RayCaster, WithoutActors};
use crate::settings::Settings;

/// These take about 0.1 ms.
const RAYS_PER_TURN: usize = 256;

/// A survey's input and its result. The same job travels to the thread and back each time, so its buffers are reused.
#[derive(Default)]
pub(super) struct Job {
    /// Dropped as soon as the survey is done, so that the host can edit the colliders without copying them.
    pub colliders: Option<Arc<ColliderSet>>,
    pub root: Vec3,
    pub ignored: Carriers,
    pub settings: Settings,
    pub pass: u64,
    /// Whether the game runs against the clock, and so may need the core that the job is on.
    pub gives_way: bool,
    pub survey: Survey,
    pub targets: Vec<Target>,
}

impl Job {
    fn run(mut self: Box<Self>) -> Box<Self> {
        if let Some(colliders) = self.colliders.take() {
            self.survey.follows_targets = true;
            let scenery = GivingWay { scenery: WithoutActors(&colliders), casts: Cell::new(0), is_on: self.gives_way };
            self.survey.trace(&scenery, &self.ignored, self.root, &self.settings, self.pass);
            for target in &mut self.targets {
                scenery.give_way();
                self.survey.find_detours(&colliders, &self.ignored, target);
            }
        }
        self
    }
}

/// Offers the thread's core to others between rays. With no core idle, the system gives a worker that wakes the main
/// thread's, and would leave that waiting for some milliseconds.
struct GivingWay<'a> {
    scenery: WithoutActors<'a>,
    casts: Cell<usize>,
    is_on: bool,
}

impl GivingWay<'_> {
    fn give_way(&self) {
        if self.is_on {
            std::thread::yield_now();
        }
    }
}

impl RayCaster for GivingWay<'_> {
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        if self.casts.replace(self.casts.get() + 1).is_multiple_of(RAYS_PER_TURN) {
            self.give_way();
        }
        self.scenery.cast(from, to, ignored)
    }

    fn part_around(&self, point: Vec3, ignored: &[BodyId]) -> Option<PartId> {
        self.scenery.part_around(point, ignored)
    }

    fn holds(&self, part: PartId, point: Vec3) -> bool {
        self.scenery.holds(part, point)
    }

    fn material(&self, part: PartId) -> Material {
        self.scenery.material(part)
    }
}

pub(super) struct Worker {
    jobs: Option<SyncSender<Box<Job>>>,
    results: Receiver<Box<Job>>,
    thread: Option<JoinHandle<()>>,
    /// If no thread could be started, the job is run on the caller's thread and kept here.
    done_here: Option<Box<Job>>,
}

impl Worker {
    pub fn new() -> Self {
        let ((jobs, to_do), (done, results)) = (sync_channel::<Box<Job>>(1), sync_channel(1));
        let work = move || drop(to_do.into_iter().try_for_each(|job| done.send(job.run())));
        let thread = Builder::new().name("audio propagation rays".into()).spawn(work).ok();
        Self { jobs: Some(jobs), results, thread, done_here: None }
    }

    /// Starts a job. The previous one must have been finished.
    pub fn start(&mut self, job: Box<Job>) {
        if let Some(Err(SendError(job))) = self.jobs.as_ref().map(|jobs| jobs.send(job)) {
            self.done_here = Some(job.run());
        }
    }

    /// Takes back the job that was started. Unless `waits`, the error is `Empty` while it is still running.
    pub fn finish(&mut self, waits: bool) -> Result<Box<Job>, TryRecvError> {
        // This polls, because a blocking receive allocates. The job is nearly always done already.
        loop {
            match self.done_here.take().map_or_else(|| self.results.try_recv(), Ok) {
                Err(TryRecvError::Empty) if waits => std::thread::sleep(std::time::Duration::from_micros(50)),
                result => return result,
            }
        }
    }
}

impl Drop for Worker {
    /// The thread must not outlive the library that holds its code.
    fn drop(&mut self) {
        self.jobs = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
