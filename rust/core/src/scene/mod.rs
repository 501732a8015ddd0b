//! What the level holds, as the host declares it: zones, portals, beds, sounds and colliders. It also tracks what has
//! changed.

mod attenuation;
mod bed;
mod colliders;
mod culling;
mod door_poses;
mod emitter_shape;
mod leaves;
mod link;
mod location;
mod material;
mod overlays;
mod portal;
mod portal_faults;
mod reverb_profile;
mod sound;
mod walls;
mod world;
mod zone;
mod zone_lookup;

use glam::Affine3A;
use petgraph::graphmap::UnGraphMap;
use petgraph::stable_graph::{NodeIndex, StableUnGraph};

use crate::geometry::{Cells, Opening, Region, SpatialIndex, is_usable_point};
use crate::slots::{Slot, Table};
use crate::units::Decibels;
pub use attenuation::{Attenuation, Falloff};
pub(crate) use bed::BedZone;
pub use bed::{Bed, BedId, Playback};
use bed::{BedHome, PlacedBed};
pub use colliders::{
    Body, BodyId, BodyKind, Carriers, Colliders, Hit, Navigation, Obstacles, Part, PartId, RayCaster, Vehicle,
};
pub(crate) use colliders::{ColliderSet, Ignored, NearbyColliders, Role, WithoutActors};
pub(crate) use culling::ActiveSet;
pub use door_poses::DoorPoses;
pub use emitter_shape::{EmitterShape, Outline};
pub use leaves::gap_left_by;
pub(crate) use link::REACH_METERS;
pub(crate) use location::{Location, SURFACE_METERS};
pub use material::Material;
pub(crate) use overlays::Presence;
pub(crate) use portal::PlacedPortal;
pub use portal::{Door, Portal, PortalId};
pub use portal_faults::PortalFault;
pub use reverb_profile::{Formula, Profile, RayStatistics, ReverbFormula, ReverbMode};
pub use sound::{Cone, DistanceFilter, Extent, HighShelf, Holders, Play, PlayId, Sound, SoundId};
use walls::SharedWall;
pub(crate) use world::World;
pub use zone::{Medium, Zone, ZoneId};

/// A door whose gain has changed by this much has taken a "step", after which different paths may be the loudest.
const DOOR_STEP: Decibels = Decibels(4.0);

/// How much has changed, and so how soon it must be acted on. Each variant implies the ones before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    #[default]
    None,
    /// Levels have changed, but paths have not.
    Levels,
    /// Something has moved, and its paths can wait for the next scheduled solve.
    Motion,
    /// A door has moved a little. Paths are solved in this tick, unless swinging doors have just forced a solve.
    Swing,
    /// Paths must be solved in this tick.
    Paths,
    /// Something was added or removed, so culling must run again too.
    Structure,
}

impl Change {
    pub fn raise_to(&mut self, other: Self) {
        *self = other.max(*self);
    }
}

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
    /// The scene's revision when the zone was added, or last had its shapes or material changed.
    pub reshaped: u64,
    /// The scene's revisions when one of this zone's doors last moved at all, last added up to a [`DOOR_STEP`], and
    /// last jumped by one at once. They let cached results in one part of a level survive the doors of another.
    pub door_moved: u64,
    pub door_stepped: u64,
    pub door_slammed: u64,
}

/// One world's zones, portals and beds. Setting an item again with the same values is free.
#[derive(Default)]
pub struct Scene {
    pub(crate) zones: Table<ZoneId, PlacedZone>,
    pub(crate) portals: Table<PortalId, PlacedPortal>,
    pub(crate) beds: Table<BedId, PlacedBed>,
    /// Nodes are zones, and edges hold the slots of linked portals.
    pub(crate) graph: StableUnGraph<(), Slot>,
    /// Nodes are the slots of zones, and edges join neighbours of which at least one has walls that transmit.
    walls: UnGraphMap<Slot, SharedWall>,
    /// The rooms. Overlays have an index of their own.
    pub(crate) zone_index: SpatialIndex,
    overlay_index: SpatialIndex,
    pub(crate) portal_index: SpatialIndex,
    /// Outdoors and custom zones, which have no bounds to index.
    pub(crate) unbounded_zones: Vec<Slot>,
    /// How many zones have negative muffling. With none, no path is louder than a straight line in the open.
    pub(crate) amplifying_zones: usize,
    /// How many zones know the layers of their walls. With none, colliders do not decide which paths exist.
    pub(crate) baked_zones: usize,
    /// How many zones have walls that transmit.
    pub(crate) transmitting_zones: usize,
    /// How many zones are overlays, and how many are water.
    pub(crate) overlay_zones: usize,
    pub(crate) water_zones: usize,
    pub(crate) change: Change,
    /// Counts the changes that can alter a path.
    pub(crate) revision: u64,
    /// Counts the changes to zones, portals and settings, leaving out doors and beds.
    pub(crate) layout: u64,
    /// Counts the changes after which a slot may hold a different item, or a zone different cells.
    pub(crate) structure: u64,
    zones_changed: bool,
    /// Whether some portal or bed may need [`Self::settle`].
    is_unsettled: bool,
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

    /// Adds or updates a portal. One whose box is flat or not finite is removed instead.
    pub fn set_portal(&mut self, id: PortalId, portal: Portal) {
        let Some(opening) = Opening::of(portal.transform) else {
            return self.remove_portal(id);
        };
        let Some(slot) = self.portals.slot(id) else {
            let (gain, cutoff) = (portal.door.gain(), portal.door.cutoff());
            let placed = PlacedPortal {
                portal,
                opening,
                gain,
                cutoff,
                stepped_to: gain,
                link: None,
                reversed: None,
                stale: true,
            };
            let slot = self.portals.insert(id, placed);
            self.portal_index.insert(slot, opening.bounds());
            return self.note(Change::Structure);
        };
        let placed = &mut self.portals[slot];
        let old = std::mem::replace(&mut placed.portal, portal);
        let new = &placed.portal;
        let moved = old.transform != new.transform;
        placed.stale |= moved || old.zones != new.zones;
        let change = if old.zones != new.zones || old.activation_radius != new.activation_radius {
            Change::Structure
        } else if moved {
            Change::Motion
        } else {
            Change::None
        };
        let door_moved = old.door != new.door;
        if old.zones != new.zones {
            placed.reversed = None;
        }
        if moved {
            placed.opening = opening;
            self.portal_index.insert(slot, opening.bounds());
        }
        self.note(change);
        if door_moved {
            self.follow_door(slot);
        }
    }

    fn follow_door(&mut self, slot: Slot) {
        let placed = &mut self.portals[slot];
        let (gain, link) = (placed.portal.door.gain(), placed.link);
        let is_step = |from: Decibels| from != gain && (gain - from).0.abs() >= DOOR_STEP.0;
        let (is_slam, has_stepped) = (is_step(placed.gain), is_step(placed.stepped_to));
        (placed.gain, placed.cutoff) = (gain, placed.portal.door.cutoff());
        placed.stepped_to = if has_stepped { gain } else { placed.stepped_to };
        self.note_in_place(if is_slam { Change::Paths } else { Change::Swing });
        for side in link.iter().flat_map(|link| link.sides) {
            let zone = &mut self.zones[side];
            zone.door_moved = self.revision;
            zone.door_stepped = if has_stepped { self.revision } else { zone.door_stepped };
            zone.door_slammed = if is_slam { self.revision } else { zone.door_slammed };
        }
    }

    /// Removes a portal, if it is there.
    pub fn remove_portal(&mut self, id: PortalId) {
        let Some((slot, placed)) = self.portals.remove(id) else { return };
        self.portal_index.remove(slot);
        if let Some(link) = placed.link {
            self.graph.remove_edge(link.edge);
        }
        self.note(Change::Structure);
    }

    /// Adds or updates a bed. One whose position is not usable is removed instead.
    pub fn set_bed(&mut self, id: BedId, bed: Bed) {
        if !is_usable_point(bed.position) {
            return self.remove_bed(id);
        }
        let Some(slot) = self.beds.slot(id) else {
            let placed = PlacedBed { bed, home: BedHome::ABSENT, playhead: 0.0, stale: true };
            self.beds.insert(id, placed);
            self.is_unsettled = true;
            return self.note_in_place(Change::Paths);
        };
        let placed = &mut self.beds[slot];
        if placed.bed == bed {
            return;
        }
        let old = std::mem::replace(&mut placed.bed, bed);
        let new = &placed.bed;
        placed.stale |= old.position != new.position || old.zone != new.zone;
        if old.sound != new.sound || new.playback == Playback::Stopped {
            placed.playhead = 0.0;
        }
        let change = if (old.zone, old.falloff, old.playback) != (new.zone, new.falloff, new.playback) {
            Change::Paths
        } else if old.position != new.position {
            Change::Motion
        } else {
            Change::Levels
        };
        self.is_unsettled |= placed.stale;
        self.note_in_place(change);
    }

    /// Removes a bed, if it is there. Its voices fade out.
    pub fn remove_bed(&mut self, id: BedId) {
        if self.beds.remove(id).is_some() {
            self.note_in_place(Change::Paths);
        }
    }

    /// The zone as it was last set.
    pub fn zone(&self, id: ZoneId) -> Option<&Zone> {
        self.zones.get(id).map(|placed| &placed.zone)
    }

    /// The space that a zone's shapes take up.
    pub fn region(&self, id: ZoneId) -> Option<&Region> {
        self.zones.get(id).map(|placed| &placed.region)
    }

    /// The portal as it was last set.
    pub fn portal(&self, id: PortalId) -> Option<&Portal> {
        self.portals.get(id).map(|placed| &placed.portal)
    }

    /// The zones on a portal's -Z and +Z sides, whether or not it joins them.
    pub fn portal_sides(&self, id: PortalId) -> [Option<ZoneId>; 2] {
        let sides = self.portals.get(id).map_or([None; 2], |placed| self.sides_of(placed).0);
        sides.map(|side| side.map(|slot| self.zones.id(slot)))
    }

    /// Counts the changes that can alter a path.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn centers_of(&self, portals: &[PortalId]) -> impl Iterator<Item = glam::Vec3> {
        portals.iter().filter_map(|&id| Some(self.portals.get(id)?.opening.center))
    }

    pub(crate) fn note(&mut self, change: Change) {
        self.layout += u64::from(change >= Change::Motion);
        self.is_unsettled |= change >= Change::Motion;
        self.note_in_place(change);
    }

    /// Records a change that leaves every zone and opening where it was.
    fn note_in_place(&mut self, change: Change) {
        self.change.raise_to(change);
        self.revision += u64::from(change >= Change::Motion);
        self.structure += u64::from(change == Change::Structure);
    }

    pub(crate) fn advance_playheads(&mut self, dt: f32) {
        for (_, placed) in self.beds.iter_mut() {
            if placed.bed.playback == Playback::Playing {
                placed.playhead += f64::from(dt * placed.bed.pitch);
            }
        }
    }

    fn index_zone(&mut self, slot: Slot) {
        self.zones[slot].has_stale_walls = true;
        let PlacedZone { zone, region, .. } = &self.zones[slot];
        self.transmitting_zones += usize::from(zone.wall_transmission > 0.0);
        self.baked_zones += usize::from(!zone.wall_layers.is_empty());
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
