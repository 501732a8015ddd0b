//! Lets a long job, such as a bake, pause when a frame's time is up, and go on in the next.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

#[derive(Clone, Default)]
pub struct Pace {
    deadline: Rc<Cell<Option<Instant>>>,
}

impl Pace {
    /// Pauses if the time is up. The game may free any node meanwhile.
    pub async fn rest(&self) {
        if self.deadline.get().is_some_and(|deadline| Instant::now() >= deadline) {
            pause().await;
        }
    }

    /// Converts each item of a list, and rests between them.
    pub async fn map<'a, T, U>(&self, items: &'a [T], convert: impl Fn(&'a T) -> U) -> Vec<U> {
        let mut converted = Vec::with_capacity(items.len());
        for item in items {
            self.rest().await;
            converted.push(convert(item));
        }
        converted
    }
}

/// Pauses until the next [`Paced::run`].
pub async fn pause() {
    let mut is_first = true;
    poll_fn(|_| if std::mem::take(&mut is_first) { Poll::Pending } else { Poll::Ready(()) }).await;
}

/// Does work that has no deadline, and so no reason to pause.
pub fn at_once<T: Default>(work: impl Future<Output = T>) -> T {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => T::default(),
    }
}

/// Work that pauses at [`Pace::rest`].
pub struct Paced<T> {
    pace: Pace,
    work: Pin<Box<dyn Future<Output = T>>>,
}

impl<T> Paced<T> {
    pub fn new(work: impl AsyncFnOnce(Pace) -> T + 'static) -> Self {
        let pace = Pace::default();
        Self { pace: pace.clone(), work: Box::pin(async move { work(pace).await }) }
    }

    /// Goes on for so long, or with `None` to the end or the next [`pause`]. Returns the result once there is one.
    pub fn run(&mut self, budget: Option<Duration>) -> Option<T> {
        self.pace.deadline.set(budget.map(|budget| Instant::now() + budget));
        match self.work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => Some(result),
            Poll::Pending => None,
        }
    }
}
