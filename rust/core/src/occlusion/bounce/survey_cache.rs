//! Measures the reverb round sensors and queried points where no zone describes it.

use std::hash::BuildHasher;

use glam::Vec3;
use rustc_hash::FxBuildHasher;

use super::BounceTracer;
use crate::scene::{Carriers, Colliders, RayStatistics};
use crate::settings::Settings;

const ENTRIES: usize = 256;
/// Every sensor that hears a noise needs a survey, so each casts only one in this many of the usual rays.
const THINNING: usize = 2;

#[derive(Clone)]
struct CachedSurvey {
    position: Vec3,
    carriers: Carriers,
    rays: Option<RayStatistics>,
}

/// Surveys by position, so that a sensor which stands still is surveyed once. All are stale when a collider or a
/// setting changes.
#[derive(Default)]
pub(crate) struct SurveyCache {
    bounces: BounceTracer,
    /// Indexed by a hash of the position. A collision replaces the older entry.
    entries: Vec<Option<CachedSurvey>>,
    /// The colliders' revision and the settings that the entries were made with.
    conditions: Option<(u64, Settings)>,
}

impl SurveyCache {
    /// The statistics of rays bounced from a point.
    pub fn at(
        &mut self,
        position: Vec3,
        carriers: &Carriers,
        colliders: &Colliders,
        settings: &Settings,
    ) -> Option<RayStatistics> {
        if self.conditions.replace((colliders.revision(), *settings)) != self.conditions {
            self.entries.clear();
            self.entries.resize(ENTRIES, None);
        }
        let entry = &mut self.entries[FxBuildHasher.hash_one(position.to_array().map(f32::to_bits)) as usize % ENTRIES];
        entry.take_if(|entry| entry.position != position || entry.carriers != *carriers);
        let survey = || {
            self.bounces.invalidate();
            self.bounces.set_carriers(carriers, colliders);
            let settings = Settings { ray_count: settings.ray_count.div_ceil(THINNING), ..*settings };
            CachedSurvey {
                position,
                carriers: carriers.clone(),
                rays: self.bounces.statistics_at(colliders, position, &settings),
            }
        };
        entry.get_or_insert_with(survey).rays
    }
}
