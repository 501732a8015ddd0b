//! Carries early reflections through wide openings, so that a corridor that is drawn as several zones carries sound as
//! far as one that is drawn whole.

use glam::{Vec2, Vec3};

use super::EnergyBalance;
use crate::geometry::{Opening, beam_share};
use crate::scene::Scene;
use crate::slots::Slot;

/// An opening passes none of them if it is less than this share of the larger room's cross-section, as a door is.
const NARROWEST: f32 = 0.35;
/// They are followed through at most this many openings, and not once they have fallen to this share.
const MOST_OPENINGS: usize = 4;
const FAINTEST: f32 = 0.01;

/// The share of early reflections that pass an opening of this area between two zones.
pub(super) fn share_through(scene: &Scene, zones: [Slot; 2], area: f32) -> f32 {
    let [near, far] = zones.map(|zone| &scene.zones[zone]);
    let section = near.proportions.truncate().element_product().max(far.proportions.truncate().element_product());
    if far.zone.outdoors { 0.0 } else { ((area / section - NARROWEST) / (1.0 - NARROWEST)).clamp(0.0, 1.0) }
}

impl EnergyBalance {
    /// The power of the early reflections that reach the root from a sound that is wholly in a zone. `line` runs
    /// between the two. With `None`, this is an upper bound for any place in the zone.
    pub(super) fn early_power(&self, scene: &Scene, zone: Slot, line: Option<[Vec3; 2]>) -> f32 {
        let gathered = self.gather(scene, [zone; 2], line, 1.0, MOST_OPENINGS);
        let Some(home) = self.root.and_then(|root| root.zone).filter(|_| gathered > 0.0) else { return 0.0 };
        // The geometric mean of the rooms at the two ends keeps sound reciprocal.
        let own = self.early_amplitude(zone, line);
        // Where several zones meet in one open space, the beam can reach the root by more than one way.
        own * gathered.min(own.max(self.early_amplitude(home, line)))
    }

    fn early_amplitude(&self, zone: Slot, line: Option<[Vec3; 2]>) -> f32 {
        let square_meters = line.map_or(0.0, |[from, to]| from.distance_squared(to));
        self.room(zone).map_or(0.0, |room| room.early.power_at(square_meters).sqrt())
    }

    /// Sums the root's shares of a zone and of those beyond it, for a beam that has come from `previous` with `share`.
    fn gather(
        &self,
        scene: &Scene,
        [previous, zone]: [Slot; 2],
        line: Option<[Vec3; 2]>,
        share: f32,
        openings: usize,
    ) -> f32 {
        let entry = &self.entries[zone];
        let mut sum = if entry.direct > 0.0 { share * entry.direct * self.early_amplitude(zone, line) } else { 0.0 };
        for edge in self.edges[entry.edges.clone()].iter().filter(|edge| edge.beam > 0.0 && openings > 0) {
            let Some(crossing) = edge.passage.crossing().filter(|_| edge.neighbour != previous) else { continue };
            let aim = line.map_or(1.0, |line| beam_share(miss_meters(&scene.portals[crossing.portal()].opening, line)));
            let passed = share * edge.beam * aim;
            if passed > FAINTEST && self.room(edge.neighbour).is_some() {
                sum += self.gather(scene, [zone, edge.neighbour], line, passed, openings - 1);
            }
        }
        sum * line.filter(|_| sum > 0.0).map_or(1.0, |line| scene.zones[zone].region.beam_sight(line))
    }
}

/// How far to the side of an opening a line is, where it comes nearest to the opening's plane.
fn miss_meters(opening: &Opening, line: [Vec3; 2]) -> f32 {
    let [from, to] = line.map(|end| opening.to_local(end));
    let share = if from.z == to.z { 0.5 } else { (from.z / (from.z - to.z)).clamp(0.0, 1.0) };
    (from.lerp(to, share).truncate().abs() - opening.half_size.truncate()).max(Vec2::ZERO).length()
}
