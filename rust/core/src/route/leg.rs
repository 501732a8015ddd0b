//! What a bed loses between an opening and a point in the zone beyond it.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::crossing::Crossing;
use crate::Decibels;
use crate::scene::{Scene, Slot};

/// The mean absorption coefficient of a furnished room.
const ABSORPTION: f32 = 0.2;
/// The share of an opening's on-axis power that bends along and behind its wall. Without it, the
/// outdoors would fall dead at the plane of each window.
const DIFFRACTED_SHARE: f32 = 0.1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    /// The loss to spreading, at a falloff of 1.
    spreading: Decibels,
    muffling: Decibels,
    pub length: f32,
    /// From the end of the leg towards the opening.
    pub direction: Vec3,
    /// 0 for a distant opening, and 1 within it.
    pub spread: f32,
}

impl Leg {
    /// The leg through `zone`, from the opening just crossed to `end`. A listener `in_doorway`
    /// may not be through it yet, and counts as standing in its plane.
    pub fn new(scene: &Scene, zone: Slot, crossing: Crossing, end: Vec3, in_doorway: bool) -> Self {
        let opening = &scene.portals[crossing.portal()].opening;
        let placed = &scene.zones[zone];
        let local = opening.to_local(end);
        let (foot, height) = (local.truncate(), local.z * crossing.heading());
        let height = if in_doorway { height.max(0.0) } else { height };

        let area = opening.area();
        let in_view = if height >= 0.0 { opening.solid_angle(foot, height) / TAU } else { 0.0 };
        let diffracted = DIFFRACTED_SHARE * area / (area + TAU * local.length_squared());
        let absorption = ABSORPTION * placed.region.surface_area();
        let diffuse = if placed.zone.outdoors { 0.0 } else { area / (absorption + area) };

        // From afar an opening is heard at its centre; from close by, at its nearest part.
        let half = opening.half_size.truncate();
        let core = (half - height.abs()).max(Vec2::ZERO);
        let aim = opening.to_world(foot.clamp(-core, core).extend(0.0));
        let length = (foot - foot.clamp(-half, half)).extend(height).length();
        Self {
            spreading: Decibels::from_power(diffuse + (1.0 - diffuse) * in_view.max(diffracted)).at_most_unity(),
            muffling: Decibels(-placed.zone.muffling_db_per_meter * length),
            length,
            direction: (aim - end).normalize_or(-crossing.heading() * opening.axes[2]),
            // Squared, so that even a whole glass wall keeps its side until one is at it.
            spread: (in_view * in_view).min(1.0),
        }
    }

    pub fn gain(&self, falloff: f32) -> Decibels {
        Decibels(self.spreading.0 * falloff) + self.muffling
    }
}

/// The joint level of parallel paths. At a falloff of 1 their powers add. Falloff scales what
/// more openings add just as it scales what a wider one does, so at 0 the best path stands alone.
pub(super) fn in_parallel(levels: impl Iterator<Item = Decibels> + Clone, falloff: f32) -> Decibels {
    let best = levels.clone().map(|level| level.0).fold(f32::NEG_INFINITY, f32::max);
    if falloff < 1e-3 || !best.is_finite() {
        return Decibels(best);
    }
    // `f64` makes the sum the same in any order, to the precision that is kept.
    let sum: f64 = levels.map(|level| f64::from(Decibels((level.0 - best) / falloff).power())).sum();
    Decibels(best + falloff * Decibels::from_power(sum as f32).0)
}
