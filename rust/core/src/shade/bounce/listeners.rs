//! Surveys the places round sensors and queried points, for a reverb that no zone describes.

use glam::Vec3;

use super::Scout;
use crate::Settings;
use crate::reverberate::RayStatistics;
use crate::shade::{Carriers, Geometry};

const ENTRIES: usize = 256;
/// Every sensor that hears a noise needs a survey, so each gets one in this many of the listener's rays.
const THINNING: usize = 2;

#[derive(Clone)]
struct Entry {
    position: Vec3,
    carriers: Carriers,
    rays: Option<RayStatistics>,
}

/// Keeps each survey until a collider or a setting changes, so that a sensor which stands still is surveyed once.
#[derive(Default)]
pub(crate) struct ListenerSurveys {
    scout: Scout,
    /// Each in a place that its position decides.
    entries: Vec<Option<Entry>>,
    /// The colliders' revision, and the settings, that they are for.
    conditions: Option<(u64, Settings)>,
}

impl ListenerSurveys {
    /// What rays from a point meet.
    pub fn at(
        &mut self,
        position: Vec3,
        carriers: &Carriers,
        geometry: &Geometry,
        settings: &Settings,
    ) -> Option<RayStatistics> {
        if self.conditions.replace((geometry.revision(), *settings)) != self.conditions {
            self.entries.clear();
            self.entries.resize(ENTRIES, None);
        }
        let hash = crate::hash::of(position.to_array().into_iter().map(|part| u64::from(part.to_bits())));
        let entry = &mut self.entries[(hash >> 40) as usize % ENTRIES];
        entry.take_if(|entry| entry.position != position || entry.carriers != *carriers);
        let survey = || {
            self.scout.outdate();
            self.scout.ride_on(carriers, geometry);
            let settings = Settings { ray_count: settings.ray_count.div_ceil(THINNING), ..*settings };
            Entry {
                position,
                carriers: carriers.clone(),
                rays: self.scout.statistics_at(geometry, position, &settings),
            }
        };
        entry.get_or_insert_with(survey).rays
    }
}
