//! Shares the items of one step among threads.

use std::sync::Mutex;

use crate::progress::Stage;

/// Maps each item on up to `threads` threads, and returns the results in the order of the items. `start` makes each
/// thread's mapping, which may keep buffers. Returns `None` if the bake is cancelled.
pub(crate) fn map<T, R: Send, F: FnMut(T) -> Option<R>>(
    items: impl ExactSizeIterator<Item = T> + Send,
    threads: usize,
    stage: &Stage,
    start: impl Fn() -> F + Sync,
) -> Option<Vec<R>> {
    let (count, queue) = (items.len(), Mutex::new(items.enumerate()));
    let next = || queue.lock().ok()?.next().filter(|&(number, _)| stage.report(number, count).is_some());
    let work = || {
        let mut mapping = start();
        std::iter::from_fn(next).map_while(|(number, item)| Some((number, mapping(item)?))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        // If no thread can be spawned, the calling thread does all the work.
        let helpers: Vec<_> =
            (1..threads).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut results = work();
        results.extend(helpers.into_iter().flat_map(|helper| helper.join().unwrap_or_default()));
        results
    });
    results.sort_unstable_by_key(|&(number, _)| number);
    (results.len() == count).then(|| results.into_iter().map(|(_, result)| result).collect())
}
