//! A zone as the scene holds it, and what adding, changing and removing one does to the scene's indexes.

use glam::Affine3A;
use parry3d::bounding_volume::Aabb;
use petgraph::stable_graph::NodeIndex;

use super::Scene;
use super::change::Change;
use super::zone::{Medium, Zone, ZoneId};
use crate::geometry::{Cells, Region};
use crate::slots::Slot;

pub(crate) struct PlacedZone {
    pub zone: Zone,
    pub region: Region,
    /// The parts that its reverb is worked out in, if it is long, low or bent.
    pub cells: Cells,
    /// [`Region::proportions`].
    pub proportions: glam::Vec3,
    pub node: NodeIndex,
    /// Whether it has changed since the walls that it shares were found.
    pub has_stale_walls: bool,
    /// Its bounds when the portals were last linked, if [`Scene::place_zone`] has moved it since.
    pub unsettled_from: Option<Aabb>,
    /// The scene's revision when the zone was added, or last had its shapes or material changed.
    pub reshaped: u64,
    /// The scene's revisions when one of this zone's doors last moved at all, last added up to a [`DOOR_STEP`], and
    /// last jumped by one at once. They let cached results in one part of a level survive the doors of another.
    pub door_moved: u64,
    pub door_stepped: u64,
    pub door_slammed: u64,
}

impl Scene {
    /// Adds or updates a zone. Shapes that enclose nothing are left out of it.
    pub fn set_zone(&mut self, id: ZoneId, zone: Zone) {
        let Some(slot) = self.zones.slot(id) else { return self.add_zone(id, zone.region(), zone) };
        let old = &self.zones[slot].zone;
        if *old == zone {
            return;
        }
        let same_shapes = old.shapes == zone.shapes && has_same_scale(old.transform, zone.transform);
        let had_walls = old.has_walls();
        let is_reshaped = !same_shapes || old.material != zone.material;
        let kind = |zone: &Zone| (zone.outdoors, zone.enclosed, zone.medium, zone.activation_radius);
        let mut change = if kind(old) != kind(&zone) { Change::Structure } else { Change::Motion };
        self.unindex_zone(slot);
        let placed = &mut self.zones[slot];
        if same_shapes && placed.region.is_whole() && had_walls == zone.has_walls() {
            placed.region.place(zone.transform, zone.custom.clone());
            placed.cells.place(zone.transform);
        } else {
            placed.region = zone.region();
            let had_cells = !placed.cells.list.is_empty();
            (placed.cells, placed.proportions) = (cells_of(&zone, &placed.region), placed.region.proportions());
            if had_cells || !placed.cells.list.is_empty() {
                change = Change::Structure;
            }
        }
        placed.zone = zone;
        if is_reshaped {
            placed.reshaped = self.revision;
        }
        self.index_zone(slot);
        self.note(change);
    }

    /// Moves a zone, far more quickly than setting it again. Returns false if it must be set again after all.
    pub fn place_zone(&mut self, id: ZoneId, transform: Affine3A) -> bool {
        let Some(slot) = self.zones.slot(id) else { return false };
        let PlacedZone { zone, region, .. } = &self.zones[slot];
        if zone.custom.is_some() || !region.is_whole() || !has_same_scale(zone.transform, transform) {
            return false;
        }
        if zone.outdoors {
            self.zones[slot].zone.transform = transform;
            return true;
        }
        let PlacedZone { zone, region, cells, has_stale_walls, unsettled_from, .. } = &mut self.zones[slot];
        *unsettled_from = unsettled_from.or(region.bounds());
        (zone.transform, *has_stale_walls) = (transform, true);
        region.place(transform, None);
        cells.place(transform);
        let index = if zone.is_overlay() { &mut self.overlay_index } else { &mut self.zone_index };
        region.bounds().into_iter().for_each(|bounds| index.insert(slot, bounds));
        self.zones_changed = true;
        self.note(Change::Motion);
        self.zones[slot].region.is_whole()
    }

    /// Adds a zone that is not there yet, and whose region has been worked out.
    pub(crate) fn add_zone(&mut self, id: ZoneId, region: Region, zone: Zone) {
        let (node, reshaped) = (self.graph.add_node(()), self.revision);
        let placed = PlacedZone {
            cells: cells_of(&zone, &region),
            proportions: region.proportions(),
            region,
            zone,
            node,
            has_stale_walls: true,
            unsettled_from: None,
            reshaped,
            door_moved: 0,
            door_stepped: 0,
            door_slammed: 0,
        };
        let slot = self.zones.insert(id, placed);
        self.index_zone(slot);
        self.note(Change::Structure);
    }

    /// Removes a zone, if it is there.
    pub fn remove_zone(&mut self, id: ZoneId) {
        let Some(slot) = self.zones.slot(id) else { return };
        self.unindex_zone(slot);
        let node = self.zones[slot].node;
        for edge in self.graph.edges(node) {
            let portal = &mut self.portals[*edge.weight()];
            portal.link = None;
            portal.stale = true;
        }
        self.graph.remove_node(node);
        self.walls.remove_node(slot);
        self.zones.remove(id);
        self.note(Change::Structure);
    }

    fn index_zone(&mut self, slot: Slot) {
        self.zones[slot].has_stale_walls = true;
        let PlacedZone { zone, region, .. } = &self.zones[slot];
        self.transmitting_zones += usize::from(zone.wall_transmission > 0.0);
        self.baked_zones += usize::from(!zone.wall_layers.is_empty());
        self.formula_zones += usize::from(zone.formula.is_some());
        self.amplifying_zones += usize::from(zone.muffling_db_per_meter < 0.0);
        self.overlay_zones += usize::from(zone.is_overlay());
        self.water_zones += usize::from(zone.medium == Medium::Water);
        if zone.outdoors || zone.custom.is_some() {
            self.unbounded_zones.push(slot);
        } else if let Some(bounds) = region.bounds() {
            (if zone.is_overlay() { &mut self.overlay_index } else { &mut self.zone_index }).insert(slot, bounds);
        }
        self.invalidate_around(slot);
    }

    fn unindex_zone(&mut self, slot: Slot) {
        self.invalidate_around(slot);
        self.transmitting_zones -= usize::from(self.zones[slot].zone.wall_transmission > 0.0);
        self.baked_zones -= usize::from(!self.zones[slot].zone.wall_layers.is_empty());
        self.formula_zones -= usize::from(self.zones[slot].zone.formula.is_some());
        self.amplifying_zones -= usize::from(self.zones[slot].zone.muffling_db_per_meter < 0.0);
        self.unbounded_zones.retain(|&other| other != slot);
        self.overlay_zones -= usize::from(self.zones[slot].zone.is_overlay());
        self.water_zones -= usize::from(self.zones[slot].zone.medium == Medium::Water);
        self.zone_index.remove(slot);
        self.overlay_index.remove(slot);
    }
}

fn cells_of(zone: &Zone, region: &Region) -> Cells {
    if zone.has_walls() { Cells::of(region, zone.transform) } else { Cells::default() }
}

/// Whether two transforms differ only by a move and a turn.
fn has_same_scale(a: Affine3A, b: Affine3A) -> bool {
    let [a, b] = [a, b].map(|transform| transform.matrix3.transpose() * transform.matrix3);
    a.abs_diff_eq(b, 1e-3 * a.x_axis.x.min(a.y_axis.y).min(a.z_axis.z))
}
