//! The threads that do slow work for the main thread, which goes on without their results until they are ready.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{SendError, Sender, channel};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::thread::{Builder, JoinHandle};

use godot::classes::Engine;
use godot::prelude::*;

/// Prepares collision meshes for rays.
pub static SHAPES: Background = Background::named("audio propagation shapes");
/// Copies and analyses audio files. It has a thread of its own, so that no sound waits for a mesh.
pub static STREAMS: Background = Background::named("audio propagation streams");
/// Helps with the noises that are queueing for the sensors.
pub static HEARING: Background = Background::named("audio propagation hearing");

/// Whether the game runs against the clock. Otherwise, as under Movie Maker and in the editor, workers are waited for,
/// so that every run is the same.
pub fn is_real_time() -> bool {
    static IS_REAL_TIME: LazyLock<bool> = LazyLock::new(|| {
        Engine::singleton().get_write_movie_path().is_empty() && !Engine::singleton().is_editor_hint()
    });
    *IS_REAL_TIME
}

/// Ends the threads, which must not outlive the library that holds their code.
pub fn stop() {
    for background in [&SHAPES, &STREAMS, &HEARING] {
        let running = background.running.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some((jobs, thread)) = running {
            drop(jobs);
            drop(thread.map(JoinHandle::join));
        }
    }
}

type Job = Box<dyn FnOnce() + Send>;
/// The queue of a thread, and the thread if it could be started.
type Running = (Sender<Job>, Option<JoinHandle<()>>);

/// A job's result, once it is done. That is `None` if the job found nothing, or panicked.
pub type Promise<T> = Arc<OnceLock<Option<T>>>;

/// A thread that runs jobs in order. It starts with its first job.
pub struct Background {
    name: &'static str,
    running: Mutex<Option<Running>>,
}

impl Background {
    const fn named(name: &'static str) -> Self {
        Self { name, running: Mutex::new(None) }
    }

    /// Queues a job, and unless [`is_real_time`] waits for it. It is skipped if its promise is dropped first.
    pub fn run<T: Send + Sync + 'static>(&self, job: impl FnOnce() -> Option<T> + Send + 'static) -> Promise<T> {
        let promise = Promise::default();
        let wanted = Arc::downgrade(&promise);
        self.send(move || {
            if let Some(promise) = wanted.upgrade() {
                promise.get_or_init(|| catch_unwind(AssertUnwindSafe(job)).ok().flatten());
            }
        });
        if !is_real_time() {
            promise.wait();
        }
        promise
    }

    /// Queues a job that has no result.
    pub fn send(&self, job: impl FnOnce() + Send + 'static) {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let (jobs, _) = running.get_or_insert_with(|| {
            let (jobs, to_do) = channel::<Job>();
            let work = || {
                for job in to_do {
                    // The system often gives a thread that wakes the core of the one that woke it.
                    std::thread::yield_now();
                    job();
                }
            };
            (jobs, Builder::new().name(self.name.into()).spawn(work).ok())
        });
        if let Err(SendError(job)) = jobs.send(Box::new(job)) {
            drop(running);
            job();
        }
    }
}

/// One of Godot's values, on its way to a job.
pub struct Lent<T>(T);

impl<T> Lent<T> {
    pub fn get(&self) -> &T {
        &self.0
    }
}

impl<T: godot::meta::PackedElement> From<PackedArray<T>> for Lent<PackedArray<T>> {
    fn from(array: PackedArray<T>) -> Self {
        Self(array)
    }
}

impl<T: Inherits<RefCounted>> From<Gd<T>> for Lent<Gd<T>> {
    fn from(object: Gd<T>) -> Self {
        Self(object)
    }
}

// SAFETY: It holds a packed array or a reference-counted object. Godot counts the references to both atomically, copies
// an array before it writes to a shared one, and lets any thread read a resource.
#[expect(unsafe_code, reason = "gdext marks none of Godot's values as safe to send")]
unsafe impl<T> Send for Lent<T> {}
// SAFETY: As above.
#[expect(unsafe_code, reason = "as above")]
unsafe impl<T> Sync for Lent<T> {}
