//! Segments that a worker thread has measured ahead of the queries that will need them.

use std::sync::{Arc, Mutex};

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::paths::Occlusion;
use crate::scene::{ColliderSet, Ignored};

/// Some are never asked for, so all are dropped when there are this many.
const MOST_SEGMENTS: usize = 8192;

/// The bits of a segment's ends and of its sound's range, and the bodies that it ignores.
type Key = ([[u32; 3]; 2], u32, Ignored);

/// Clones share one table. Each entry has the revision of the colliders that it was measured in.
#[derive(Clone, Default)]
pub(crate) struct Foreseen(Arc<Mutex<FxHashMap<Key, (Occlusion, u64)>>>);

fn key_of(ends: [Vec3; 2], range: f32, ignored: &Ignored) -> Key {
    (ends.map(|end| end.to_array().map(f32::to_bits)), range.to_bits(), ignored.clone())
}

impl Foreseen {
    pub(super) fn keep(&self, ends: [Vec3; 2], range: f32, ignored: &Ignored, revision: u64, occlusion: Occlusion) {
        let Ok(mut table) = self.0.lock() else { return };
        if table.len() >= MOST_SEGMENTS {
            table.clear();
        }
        table.insert(key_of(ends, range, ignored), (occlusion, revision));
    }

    /// It never waits for the worker.
    pub(super) fn take(
        &self,
        ends: [Vec3; 2],
        range: f32,
        ignored: &Ignored,
        colliders: &ColliderSet,
    ) -> Option<Occlusion> {
        let mut table = self.0.try_lock().ok().filter(|table| !table.is_empty())?;
        let (occlusion, revision) = table.remove(&key_of(ends, range, ignored))?;
        (!colliders.has_changed_near(ends, revision)).then_some(occlusion)
    }
}
