//! Caches the occlusion of path segments, because many sounds share the segments between portals and up to the
//! listener.
//!
//! The key is a segment's two ends and the bodies that it ignores. An entry is stale once a collider changes near it, a
//! setting changes, or its time runs out.

use std::hash::BuildHasher;

use glam::Vec3;
use rustc_hash::FxBuildHasher;

use crate::paths::{Occlusion, Segment};
use crate::scene::{ColliderSet, Ignored};
use crate::settings::Settings;

const ENTRIES: usize = 512;
/// An entry expires after this long, to catch what moves unannounced: characters, and bodies that have no node.
const SECONDS_KEPT: f64 = 1.0;
/// A segment that ends at the listener expires sooner, because a passer-by matters most there.
const SECONDS_KEPT_NEARBY: f64 = 0.05;

#[derive(Clone)]
struct CachedSegment {
    ends: [Vec3; 2],
    ignored: Ignored,
    occlusion: Occlusion,
    /// The latest revision of the colliders that is known to have left the segment untouched.
    revision: u64,
    /// These two are times on [`SegmentCache::seconds`].
    measured: f64,
    expires: f64,
}

pub(crate) struct SegmentCache {
    /// Indexed by a hash of the ends. A collision replaces the older entry.
    entries: Vec<Option<CachedSegment>>,
    /// Which entries are valid. This is far smaller than `entries`, so it is quicker to clear and to check.
    is_kept: [bool; ENTRIES],
    seconds: f64,
    settings: Settings,
}

impl Default for SegmentCache {
    fn default() -> Self {
        Self { entries: vec![None; ENTRIES], is_kept: [false; ENTRIES], seconds: 0.0, settings: Settings::default() }
    }
}

impl SegmentCache {
    pub fn tick(&mut self, settings: &Settings, dt: f32) {
        self.seconds += f64::from(dt);
        if std::mem::replace(&mut self.settings, *settings) != *settings {
            self.forget();
        }
    }

    pub fn forget(&mut self) {
        self.is_kept.fill(false);
    }

    /// Drops the entries that have been made since the last tick began.
    pub fn forget_latest(&mut self) {
        for (entry, is_kept) in self.entries.iter().zip(&mut self.is_kept).filter(|(_, is_kept)| **is_kept) {
            *is_kept = entry.as_ref().is_some_and(|entry| entry.measured < self.seconds);
        }
    }

    pub(super) fn recall(&mut self, ends: [Vec3; 2], ignored: &Ignored, colliders: &ColliderSet) -> Option<Occlusion> {
        let place = Some(place_of(ends)).filter(|&place| self.is_kept[place])?;
        let entry = self.entries[place].as_mut()?;
        let holds = entry.ends == ends
            && entry.expires > self.seconds
            && entry.ignored == *ignored
            && !colliders.has_changed_near(ends, entry.revision);
        holds.then(|| {
            entry.revision = colliders.revision();
            entry.occlusion
        })
    }

    pub(super) fn keep(&mut self, segment: &Segment, ignored: Ignored, colliders: &ColliderSet, occlusion: Occlusion) {
        let (ends, [_, is_nearby]) = (segment.ends, segment.touches);
        let place = place_of(ends);
        // The lifetimes vary, so that segments which were measured together do not all expire together.
        let seconds = SECONDS_KEPT * (1.0 - 0.5 * place as f64 / ENTRIES as f64);
        let expires = self.seconds + if is_nearby { SECONDS_KEPT_NEARBY } else { seconds };
        self.is_kept[place] = true;
        let (revision, measured) = (colliders.revision(), self.seconds);
        self.entries[place] = Some(CachedSegment { ends, ignored, occlusion, revision, measured, expires });
    }
}

fn place_of(ends: [Vec3; 2]) -> usize {
    FxBuildHasher.hash_one(ends.map(|end| end.to_array().map(f32::to_bits))) as usize % ENTRIES
}
