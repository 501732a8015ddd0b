//! What a bed loses between an opening and a point in the zone beyond it.

use glam::Vec3;

use crate::paths::crossing::Crossing;
use crate::paths::opening_view::OpeningView;
use crate::scene::Scene;
use crate::slots::Slot;
use crate::units::Decibels;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LegLoss {
    /// The loss to spreading, at a falloff of 1.
    spreading: Decibels,
    muffling: Decibels,
    pub length: f32,
}

impl LegLoss {
    pub fn gain(&self, falloff: f32) -> Decibels {
        Decibels(self.spreading.0 * falloff) + self.muffling
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    pub loss: LegLoss,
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
        let (view, area) = (OpeningView::of(opening, crossing, end, in_doorway), opening.area());
        let absorption = placed.zone.material.absorption[0] * placed.region.surface_area();
        let diffuse = if placed.zone.outdoors { 0.0 } else { area / (absorption + area) };
        let loss = LegLoss {
            spreading: Decibels::from_power(diffuse + (1.0 - diffuse) * view.coverage()).at_most_unity(),
            muffling: Decibels(-placed.zone.muffling_db_per_meter * view.distance()),
            length: view.distance(),
        };
        Self { loss, direction: view.direction(), spread: view.spread() }
    }
}

/// Caches the losses of legs between two openings, which doors do not change. An entry is stale when the scene's layout
/// changes.
#[derive(Default)]
pub(super) struct LegCache {
    /// The layout, the leg's two ends and its loss, indexed by a hash of the ends.
    kept: Vec<Option<(u64, [Crossing; 2], LegLoss)>>,
}

impl LegCache {
    pub fn make_room(&mut self, count: usize) {
        self.kept.resize(count.max(self.kept.len()), None);
    }

    /// The loss of the leg through `zone`, from the entrance `before` to the middle of the exit `after`.
    pub fn between(&mut self, scene: &Scene, zone: Slot, before: Crossing, after: Crossing) -> LegLoss {
        let place = (before.index().wrapping_mul(0x9E37_79B1) >> 7).wrapping_add(8 * after.index()) % self.kept.len();
        match self.kept[place] {
            Some((layout, ends, loss)) if (layout, ends) == (scene.layout, [before, after]) => loss,
            _ => {
                let Leg { loss, .. } =
                    Leg::new(scene, zone, before, scene.portals[after.portal()].opening.center, false);
                self.kept[place] = Some((scene.layout, [before, after], loss));
                loss
            }
        }
    }
}

/// The combined level of parallel paths. At a falloff of 1 their powers add. Falloff scales the gain from more openings
/// just as it scales that from a wider one, so at 0 only the best path counts.
pub(super) fn in_parallel(levels: impl Iterator<Item = Decibels> + Clone, falloff: f32) -> Decibels {
    let best = levels.clone().map(|level| level.0).fold(f32::NEG_INFINITY, f32::max);
    if falloff < 1e-3 || !best.is_finite() {
        return Decibels(best);
    }
    // `f64` makes the sum the same in any order, to the precision that is kept.
    let sum: f64 = levels.map(|level| f64::from(Decibels((level.0 - best) / falloff).power())).sum();
    Decibels(best + falloff * Decibels::from_power(sum as f32).0)
}
