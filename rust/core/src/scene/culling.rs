//! Culling: which zones and portals are near enough to carry sound.

use glam::Vec3;

use super::location::Location;
use super::{Change, Scene};
use crate::geometry::by_position;
use crate::settings::Settings;
use crate::slots::Slot;

/// An active zone or portal counts as this much nearer, so that it does not flicker when the listener stands at a
/// limit.
const HOLD_METERS: f32 = 0.5;

#[derive(Default)]
pub(crate) struct ActiveSet {
    pub zones: Selection,
    pub portals: Selection,
    /// The scene's layout and the listener at the last update. The set is stale when either changes.
    chosen_for: Option<(u64, Location)>,
    ticks_since_update: usize,
    /// Counts the changes to the set.
    pub revision: u64,
}

impl ActiveSet {
    /// Culls again if the interval has passed or the scene's structure has changed. Returns whether the set changed.
    pub fn tick(&mut self, scene: &Scene, location: &Location, settings: &Settings, change: Change) -> bool {
        self.ticks_since_update += 1;
        let interval = settings.cull_check_frame_interval;
        if change != Change::Structure && (interval == 0 || self.ticks_since_update < interval) {
            return false;
        }
        self.ticks_since_update = 0;
        let has_changed = self.update(scene, location, settings);
        self.revision += u64::from(has_changed);
        has_changed
    }

    fn update(&mut self, scene: &Scene, location: &Location, settings: &Settings) -> bool {
        let before = self.chosen_for.replace((scene.layout, *location));
        let goes_by_distance = self.zones.goes_by_distance || self.portals.goes_by_distance;
        if before.is_some_and(|(layout, old)| layout == scene.layout && (old == *location || !goes_by_distance)) {
            return false;
        }
        let culling = settings.cull_check_frame_interval > 0;
        let cap = |limit: usize| (culling && limit > 0).then_some(limit);
        let zones = scene.zones.iter().map(|(slot, placed)| Candidate {
            slot,
            required: location.sides.contains(&Some(slot)),
            radius: placed.zone.activation_radius.filter(|_| culling),
            center: placed.zone.transform.translation.into(),
        });
        let zones_changed =
            self.zones.choose(scene.zones.slot_count(), zones, cap(settings.max_active_zones), |slot| {
                let placed = &scene.zones[slot];
                if placed.zone.outdoors { 0.0 } else { placed.region.distance(location.position) }
            });
        let portals = scene
            .portals
            .iter()
            .filter(|(_, placed)| {
                placed.link.is_some_and(|link| link.sides.iter().all(|&side| self.zones.contains(side)))
            })
            .map(|(slot, placed)| Candidate {
                slot,
                required: location.doorway == Some(slot),
                radius: placed.portal.activation_radius.filter(|_| culling),
                center: placed.opening.center,
            });
        let portals_changed =
            self.portals.choose(scene.portals.slot_count(), portals, cap(settings.max_active_portals), |slot| {
                scene.portals[slot].opening.distance(location.position)
            });
        zones_changed || portals_changed
    }
}

struct Candidate {
    slot: Slot,
    /// Whether the listener is in it, so that it is never culled.
    required: bool,
    radius: Option<f32>,
    center: Vec3,
}

/// The active slots of one table.
#[derive(Default)]
pub(crate) struct Selection {
    active: Vec<bool>,
    previous: Vec<bool>,
    chosen: Vec<(f32, Candidate)>,
    /// Whether any cap or radius applies. If none does, the listener's position does not matter.
    goes_by_distance: bool,
}

impl Selection {
    pub fn contains(&self, slot: Slot) -> bool {
        self.active.get(slot) == Some(&true)
    }

    pub fn len(&self) -> usize {
        self.chosen.len()
    }

    fn choose(
        &mut self,
        slot_count: usize,
        candidates: impl Iterator<Item = Candidate>,
        cap: Option<usize>,
        distance_to: impl Fn(Slot) -> f32,
    ) -> bool {
        self.active.resize(slot_count, false);
        self.previous.clone_from(&self.active);
        self.chosen.clear();
        self.chosen.reserve(slot_count);
        self.goes_by_distance = cap.is_some();
        for candidate in candidates {
            self.goes_by_distance |= candidate.radius.is_some();
            let distance = if candidate.required || (candidate.radius.is_none() && cap.is_none()) {
                f32::NEG_INFINITY
            } else {
                distance_to(candidate.slot) - if self.previous[candidate.slot] { HOLD_METERS } else { 0.0 }
            };
            if candidate.required || candidate.radius.is_none_or(|radius| radius > 0.0 && distance <= radius) {
                self.chosen.push((distance, candidate));
            }
        }
        if let Some(cap) = cap {
            self.chosen.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(by_position(a.1.center, b.1.center)));
            let required = self.chosen.iter().take_while(|(_, candidate)| candidate.required).count();
            self.chosen.truncate(cap.max(required));
        }
        self.active.fill(false);
        for (_, candidate) in &self.chosen {
            self.active[candidate.slot] = true;
        }
        self.active != self.previous
    }
}
