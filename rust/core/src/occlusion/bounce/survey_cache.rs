//! Measures the reverb round sensors and queried points where no zone describes it.

use std::hash::BuildHasher;

use glam::Vec3;
use rustc_hash::FxBuildHasher;

use super::BounceTracer;
use crate::scene::{Carriers, Colliders, RayStatistics};
use crate::settings::Settings;

const ENTRIES: usize = 512;
/// A survey may be kept in any of this many entries. With one, a third of a hundred sensors would evict each other.
const WAYS: usize = 8;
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
    /// A hash of the position gives the first of its [`WAYS`], which is replaced if all are taken.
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
        let first = FxBuildHasher.hash_one(position.to_array().map(f32::to_bits)) as usize % (ENTRIES - WAYS);
        let is_other = |entry: &CachedSurvey| entry.position != position || entry.carriers != *carriers;
        let way = self.entries[first..first + WAYS].iter().position(|entry| !entry.as_ref().is_some_and(is_other));
        let entry = &mut self.entries[first + way.unwrap_or(0)];
        entry.take_if(|entry| is_other(entry));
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use glam::Affine3A;

    use super::*;
    use crate::geometry::{CollisionShape, Shape};
    use crate::scene::{Body, BodyId, Part};

    #[test]
    fn a_hundred_sensors_that_stand_still_are_each_surveyed_once() {
        let (mut cache, colliders) = (SurveyCache::default(), Colliders::default());
        let shape = Arc::new(CollisionShape::convex(Shape::Box { size: Vec3::ONE }).unwrap());
        let parts = vec![Part { shape, transform: Affine3A::IDENTITY, material: Default::default() }];
        colliders.set(BodyId(1), Default::default(), Body { parts, ..Body::default() }, Affine3A::IDENTITY);
        let casts = [(); 2].map(|()| {
            for position in (0..100).map(|index| Vec3::new(index as f32 * 1.37, 1.7, (index as f32).sin() * 50.0)) {
                cache.at(position, &Carriers::new(), &colliders, &Settings::default());
            }
            cache.bounces.casts()
        });
        assert!(casts[0] > 100 && casts[1] == casts[0], "{casts:?}");
    }
}
