//! Overlays: the zones that have no walls, and the bodies of water. See [`super::Zone::is_overlay`].

use glam::Vec3;
use parry3d::bounding_volume::Aabb;

use super::location::SURFACE_METERS;
use super::zone::Medium;
use super::{PlacedZone, Scene};
use crate::slots::Slot;
use crate::units::Decibels;

/// How sound that fills an overlay is heard at a point.
#[derive(Clone, Copy)]
pub(crate) struct Presence {
    /// 1 well inside, a half at the edge, and less with distance outside.
    pub power: f32,
    /// The direction that it comes from. Its length is 1 for a point and 0 for all round.
    pub focus: Vec3,
    /// The point of the overlay that is nearest.
    pub nearest: Vec3,
}

impl Scene {
    /// The overlays that may reach into a box.
    pub(crate) fn overlays_near(&self, bounds: Aabb) -> impl Iterator<Item = Slot> {
        let scripted = self.unbounded_zones.iter().copied().filter(|&slot| self.zones[slot].zone.is_overlay());
        self.overlay_index.overlapping(bounds).chain(scripted)
    }

    /// The overlay that holds a point, unless a room there takes precedence.
    #[inline]
    pub(crate) fn overlay_at(&self, point: Vec3) -> Option<Slot> {
        (self.overlay_zones > 0).then(|| self.best_overlay(point, |_| true))?
    }

    /// Whether a point is under water. A room within the water is dry, if it takes precedence.
    #[inline]
    pub(crate) fn is_under_water(&self, point: Vec3) -> bool {
        let is_water = |slot: Slot| self.zones[slot].zone.medium == Medium::Water;
        self.water_zones > 0
            && (self.best_overlay(point, is_water).is_some() || self.slot_at(point).is_some_and(is_water))
    }

    fn best_overlay(&self, point: Vec3, counts: impl Fn(Slot) -> bool) -> Option<Slot> {
        let near = self.overlays_near(Aabb::new(point, point + Vec3::Y * SURFACE_METERS));
        let holding = near.filter(|&slot| counts(slot) && self.zones[slot].point_inside(point).is_some());
        let best = holding.min_by(|&a, &b| self.precedence(a, b))?;
        self.room_at(point).is_none_or(|room| self.precedence(best, room).is_lt()).then_some(best)
    }

    /// What the overlays' `muffling_db_per_meter` takes along a line.
    pub(crate) fn overlay_muffling(&self, line: [Vec3; 2]) -> Decibels {
        let is_heard_in = |slot: Slot| {
            line.into_iter().any(|end| self.room_at(end).is_none_or(|room| self.precedence(slot, room).is_lt()))
        };
        let near = self.overlays_near(Aabb::from_points(line));
        let muffling = near.filter(|&slot| self.zones[slot].zone.muffling_db_per_meter != 0.0 && is_heard_in(slot));
        let loss =
            |PlacedZone { zone, region, .. }: &PlacedZone| -zone.muffling_db_per_meter * region.meters_along(line);
        Decibels(muffling.map(|slot| loss(&self.zones[slot])).sum())
    }
}

impl PlacedZone {
    /// A point that is in an overlay, or the place above it if it has sunk into the overlay's floor.
    fn point_inside(&self, point: Vec3) -> Option<Vec3> {
        [point, point + Vec3::Y * SURFACE_METERS].into_iter().find(|&at| self.region.contains(at))
    }

    /// [`super::Zone::membership`] of an overlay, for a point that may lie on its floor.
    pub fn overlay_membership(&self, point: Vec3) -> f32 {
        self.point_inside(point).map_or(0.0, |inside| self.zone.membership(&self.region, inside))
    }

    /// How an overlay is heard at a point.
    pub fn presence_at(&self, point: Vec3) -> Presence {
        if let Some(inside) = self.point_inside(point) {
            let depth = self.region.depth_from_sides(inside, self.zone.entry_fade_meters);
            let focus = depth.inwards * (1.0 - depth.share) / 2.0;
            return Presence { power: depth.share.midpoint(1.0), focus, nearest: point };
        }
        self.region.view_from(point).map_or(Presence { power: 0.0, focus: Vec3::ZERO, nearest: point }, |view| {
            Presence {
                power: view.coverage / 2.0,
                focus: view.direction * (1.0 - view.coverage / 2.0),
                nearest: view.nearest,
            }
        })
    }
}
