//! Runs surveys on a thread of their own.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SendError, SyncSender, TryRecvError, sync_channel};
use std::thread::{Builder, JoinHandle};

use glam::Vec3;

use super::survey::{Survey, Target};
use crate::scene::{Carriers, ColliderSet};
use crate::settings::Settings;

/// A survey to be made, and then its result. It goes to and fro, so that its buffers are kept.
#[derive(Default)]
pub(super) struct Job {
    /// It is let go of as soon as the work is done, so that the host can change its own without copying.
    pub colliders: Option<Arc<ColliderSet>>,
    pub root: Vec3,
    pub ignored: Carriers,
    pub settings: Settings,
    pub pass: u64,
    pub survey: Survey,
    pub targets: Vec<Target>,
}

impl Job {
    fn run(mut self: Box<Self>) -> Box<Self> {
        if let Some(colliders) = self.colliders.take() {
            self.survey.trace(&colliders, &self.ignored, self.root, &self.settings, self.pass);
            self.targets.iter_mut().for_each(|target| self.survey.find_detours(&colliders, &self.ignored, target));
        }
        self
    }
}

pub(super) struct Worker {
    jobs: Option<SyncSender<Box<Job>>>,
    results: Receiver<Box<Job>>,
    thread: Option<JoinHandle<()>>,
    /// Where no thread can be had, the job is done on the spot.
    done_here: Option<Box<Job>>,
}

impl Worker {
    pub fn new() -> Self {
        let ((jobs, to_do), (done, results)) = (sync_channel::<Box<Job>>(1), sync_channel(1));
        let work = move || drop(to_do.into_iter().try_for_each(|job| done.send(job.run())));
        let thread = Builder::new().name("audio propagation rays".into()).spawn(work).ok();
        Self { jobs: Some(jobs), results, thread, done_here: None }
    }

    /// One job at a time.
    pub fn start(&mut self, job: Box<Job>) {
        if let Some(Err(SendError(job))) = self.jobs.as_ref().map(|jobs| jobs.send(job)) {
            self.done_here = Some(job.run());
        }
    }

    /// Waits for the job that was started.
    pub fn finish(&mut self) -> Option<Box<Job>> {
        self.done_here.take().or_else(|| {
            // Blocking on a channel allocates, and the job is nearly always done by now.
            loop {
                match self.results.try_recv() {
                    Err(TryRecvError::Empty) => std::thread::sleep(std::time::Duration::from_micros(50)),
                    result => return result.ok(),
                }
            }
        })
    }
}

impl Drop for Worker {
    /// The thread must not outlive the library that holds its code.
    fn drop(&mut self) {
        self.jobs = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
