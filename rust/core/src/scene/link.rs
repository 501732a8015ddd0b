//! Finds which zones each portal joins and which zone each bed fills.

use glam::Vec3;
use parry3d::bounding_volume::BoundingVolume;

use super::bed::{Bed, BedHome, BedZone};
use super::portal::{Link, PlacedPortal};
use super::zone::{Medium, ZoneId};
use super::{Change, PlacedZone, Scene};
use crate::slots::Slot;
use crate::units::Decibels;

/// How far past its box a portal looks for a room, in case the wall is thicker than the box.
pub(crate) const REACH_METERS: f32 = 0.3;
const PROBES_METERS: [f32; 3] = [-0.001, REACH_METERS / 2.0, REACH_METERS];

/// What one of a portal's two zone fields asks for.
#[derive(Clone, Copy)]
enum Wanted {
    Zone(Slot),
    Any,
    /// The field names a zone that is not loaded. Any room may stand in for that, but the outdoors may not.
    AnyRoom,
}

impl Scene {
    /// Marks as stale the portals and beds that this zone's position may affect.
    pub(super) fn invalidate_around(&mut self, slot: Slot) {
        self.zones_changed = true;
        if self.unbounded_zones.contains(&slot) {
            self.portals.iter_mut().for_each(|(_, portal)| portal.stale = true);
        } else if let Some(now) = self.zones[slot].region.bounds() {
            let bounds = self.zones[slot].unsettled_from.take().map_or(now, |before| before.merged(&now));
            for portal in self.portal_index.overlapping(bounds.loosened(REACH_METERS)) {
                self.portals[portal].stale = true;
            }
        }
    }

    /// Relinks the stale portals to their zones, and finds the zones of the stale beds.
    pub(crate) fn settle(&mut self) {
        let zones_changed = std::mem::take(&mut self.zones_changed) || self.has_custom_shape();
        if !zones_changed && !self.is_unsettled {
            return;
        }
        for slot in 0..if zones_changed { self.zones.slot_count() } else { 0 } {
            if self.zones.contains_slot(slot) && self.zones[slot].unsettled_from.is_some() {
                self.invalidate_around(slot);
            }
        }
        for slot in 0..self.portals.slot_count() {
            if self.portals.contains_slot(slot) {
                let placed = &self.portals[slot];
                if placed.stale || (zones_changed && placed.link.is_none()) {
                    self.relink(slot);
                }
            }
        }
        if zones_changed {
            self.find_stale_walls();
        }
        for slot in 0..self.beds.slot_count() {
            if self.beds.contains_slot(slot) && (zones_changed || self.beds[slot].stale) {
                let home = self.home_of(&self.beds[slot].bed);
                if home != self.beds[slot].home {
                    self.note_in_place(Change::Paths);
                }
                let placed = &mut self.beds[slot];
                (placed.home, placed.stale) = (home, false);
            }
        }
        (self.is_unsettled, self.zones_changed) = (false, false);
    }

    /// As [`Self::settle`], but custom shapes are not asked again unless something has been set.
    pub(crate) fn settle_edits(&mut self) {
        if self.needs_settling() {
            self.settle();
        }
    }

    pub(crate) fn needs_settling(&self) -> bool {
        self.is_unsettled || self.zones_changed
    }

    /// Whether any zone has a custom shape, which can change without the scene being told.
    pub(crate) fn has_custom_shape(&self) -> bool {
        self.unbounded_zones.iter().any(|&slot| self.zones[slot].zone.custom.is_some())
    }

    fn relink(&mut self, slot: Slot) {
        let (sides, reversed) = self.sides_of(&self.portals[slot]);
        let sides = match sides {
            [Some(back), Some(front)] if back != front => Some([back, front]),
            _ => None,
        };
        let placed = &mut self.portals[slot];
        (placed.reversed, placed.stale) = (reversed, false);
        if placed.link.map(|link| link.sides) == sides {
            return;
        }
        if let Some(link) = placed.link {
            self.graph.remove_edge(link.edge);
        }
        placed.link = sides.map(|sides| {
            let [back, front] = sides.map(|side| self.zones[side].node);
            Link { sides, edge: self.graph.add_edge(back, front, slot) }
        });
        self.note(Change::Structure);
    }

    /// The zones on a portal's -Z and +Z sides, and whether it names them the other way round.
    pub(super) fn sides_of(&self, placed: &PlacedPortal) -> ([Option<Slot>; 2], Option<bool>) {
        let PlacedPortal { portal, opening, .. } = placed;
        let ends = [-1.0, 1.0].map(|sign| sign * opening.axes[2]);
        let found = ends.map(|direction| self.probe(opening.center, direction, opening.half_size.z));
        let mut wanted = portal.zones.map(|named| match named.map(|id| self.named_zone(id)) {
            None => Wanted::Any,
            Some(None) => Wanted::AnyRoom,
            Some(Some(slot)) if self.zones[slot].zone.is_overlay() => Wanted::Any,
            Some(Some(slot)) => Wanted::Zone(slot),
        });
        // Positive when the zone lies towards +Z. Finding the zone on one side counts for more than merely being nearer
        // to it.
        let lean = |wanted: Wanted| {
            let Wanted::Zone(slot) = wanted else { return 0.0 };
            let [back, front] =
                ends.map(|direction| self.depth_in(slot, opening.center + direction * opening.half_size.z));
            let [at_back, at_front] = found.map(|zone| f32::from(zone == Some(slot)));
            at_front - at_back + 0.1 * (front - back) / opening.half_size.z
        };
        let names_a_loaded_zone = wanted.iter().any(|wanted| matches!(wanted, Wanted::Zone(_)));
        let reversed = if names_a_loaded_zone { Some(lean(wanted[0]) > lean(wanted[1])) } else { placed.reversed };
        match reversed {
            Some(true) => wanted.reverse(),
            // Nothing says on which side the unloaded room belongs.
            None if portal.zones != [None; 2] => wanted = [Wanted::AnyRoom; 2],
            _ => {}
        }
        let sides = [0, 1].map(|side| match wanted[side] {
            Wanted::Zone(slot) => Some(slot),
            Wanted::Any => found[side],
            Wanted::AnyRoom => found[side].filter(|&slot| !self.zones[slot].zone.outdoors),
        });
        (sides, reversed)
    }

    /// The zone at or just past the face of a box that lies `half_size` from `center` along `direction`.
    pub(super) fn probe(&self, center: Vec3, direction: Vec3, half_size: f32) -> Option<Slot> {
        let mut points = PROBES_METERS.iter().map(|past| center + direction * (half_size + past));
        points.find_map(|point| self.room_at(point)).or_else(|| self.outdoors())
    }

    fn depth_in(&self, slot: Slot, point: Vec3) -> f32 {
        let PlacedZone { zone, region, .. } = &self.zones[slot];
        match region.closest_surface_point(point) {
            Some(surface) if !zone.outdoors => {
                surface.distance(point) * if region.contains(point) { 1.0 } else { -1.0 }
            }
            _ => 0.0,
        }
    }

    /// The slot of a zone that a portal or a bed names. All outdoors zones are the same air, so naming any gives the
    /// one in force.
    pub(super) fn named_zone(&self, id: ZoneId) -> Option<Slot> {
        let slot = self.zones.slot(id)?;
        if self.zones[slot].zone.outdoors { self.outdoors() } else { Some(slot) }
    }

    fn home_of(&self, bed: &Bed) -> BedHome {
        let slot = match bed.zone {
            Some(id) => self.named_zone(id).or_else(|| self.room_at(bed.position)),
            None => self.overlay_at(bed.position).or_else(|| self.slot_at(bed.position)),
        };
        let Some(slot) = slot else {
            return BedHome {
                zone: if bed.zone.is_some() { BedZone::Absent } else { BedZone::Nowhere },
                ..BedHome::ABSENT
            };
        };
        let PlacedZone { zone, region, .. } = &self.zones[slot];
        let is_inside = !zone.outdoors && region.contains(bed.position);
        // A bed that names a zone from outside it gets the whole of that zone's volume, with no entry fade.
        let membership = if is_inside { zone.membership(region, bed.position) } else { 1.0 };
        let beneath = match zone.is_overlay() {
            true => self.slot_at(region.middle().filter(|_| !is_inside).unwrap_or(bed.position)),
            false => Some(slot),
        };
        BedHome {
            zone: beneath.map_or(BedZone::Nowhere, BedZone::Zone),
            overlay: zone.is_overlay().then_some(slot),
            is_under_water: zone.medium == Medium::Water,
            volume: Decibels(zone.base_volume.0 * membership),
        }
    }
}
