//! What the level holds, as the host declares it: zones, portals, beds, sounds and colliders. It also tracks what has
//! changed.

mod attenuation;
mod bed;
mod change;
mod colliders;
mod culling;
mod door_poses;
mod emitter_shape;
mod leaves;
mod link;
mod location;
mod material;
mod overlays;
mod placed_zone;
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
use petgraph::stable_graph::StableUnGraph;

use crate::geometry::{Opening, Region, SpatialIndex, is_usable_point};
use crate::slots::{Slot, Table};
use crate::units::Decibels;
pub use attenuation::{Attenuation, Falloff};
pub(crate) use bed::BedZone;
pub use bed::{Bed, BedId, Playback};
use bed::{BedHome, PlacedBed};
pub(crate) use change::Change;
pub use colliders::{
    Body, BodyId, BodyKind, Carriers, Colliders, Hit, Navigation, Obstacles, Part, PartId, RayCaster, SectionId,
    Vehicle,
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
pub(crate) use placed_zone::PlacedZone;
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

/// One world's zones, portals and beds. Setting an item again with the same values is free.
#[derive(Default)]
pub struct Scene {
    /// While the host is still adding zones and portals, how far from the main listener it has added them all. Point
    /// sounds beyond that wait to be solved.
    pub known_meters: Option<f32>,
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
    /// How many zones have a reverb formula of their own.
    pub(crate) formula_zones: usize,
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

    /// Moves a portal's box, far more quickly than setting it again. Returns false if it must be set again after all.
    pub fn place_portal(&mut self, id: PortalId, transform: Affine3A) -> bool {
        let Some((slot, opening)) = self.portals.slot(id).zip(Opening::of(transform)) else { return false };
        let placed = &mut self.portals[slot];
        (placed.portal.transform, placed.opening, placed.stale) = (transform, opening, true);
        self.portal_index.insert(slot, opening.bounds());
        self.note(Change::Motion);
        true
    }

    /// Changes only a portal's door. Returns false if there is no such portal.
    pub fn set_door(&mut self, id: PortalId, door: Door) -> bool {
        let Some(slot) = self.portals.slot(id) else { return false };
        if std::mem::replace(&mut self.portals[slot].portal.door, door) != door {
            self.follow_door(slot);
        }
        true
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
}
