//! What the balance keeps of each room from one solve to the next.

use glam::Affine3A;

use super::{Edge, EnergyBalance, RoomCell};
use crate::geometry::by_position;
use crate::occlusion::survey_room;
use crate::paths::Crossing;
use crate::reverb::room::Room;
use crate::scene::{RayStatistics, ReverbMode, Scene, World};
use crate::slots::Slot;
use crate::units::Hertz;

/// What bounced rays found in a zone whose reverb is measured.
///
/// It is stale once the zone is moved or reshaped, the ray settings change, or a collider changes near the zone.
#[derive(Clone, Copy)]
pub(super) struct Measurement {
    rays: Option<RayStatistics>,
    /// The zone's `reshaped`, which also tells a zone from an earlier one in the same slot.
    reshaped: u64,
    /// The zone's transform, `ray_count` and `ray_bounces`.
    conditions: (Affine3A, usize, usize),
    /// The latest revision of the colliders that is known to have left the zone untouched.
    revision: u64,
}

impl EnergyBalance {
    /// Whether solving again from the same root could give a different result.
    pub fn is_outdated(&self, scene: &Scene) -> bool {
        self.layout != Some(scene.layout)
            || (self.revision != scene.revision
                && self.reached.iter().any(|&zone| scene.zones[zone].door_moved > self.revision))
    }

    /// Drops the cached rooms. Call it when culling has changed which zones or portals are active.
    pub fn forget_rooms(&mut self) {
        self.layout = None;
    }

    /// Forgets the last solve. It also sizes the buffers, so that solving allocates nothing.
    pub(super) fn clear(&mut self, scene: &Scene) {
        for zone in self.reached.drain(..) {
            let cell = &mut self.cells[zone];
            *cell = RoomCell { room: cell.room, edges: cell.edges.clone(), ..RoomCell::default() };
        }
        if self.layout.replace(scene.layout) != Some(scene.layout) {
            self.known.drain(..).for_each(|zone| self.cells[zone] = RoomCell::default());
            self.edges.clear();
        }
        self.revision = scene.revision;
        let zones = scene.zones.slot_count().max(self.cells.len());
        self.cells.resize(zones, RoomCell::default());
        self.measurements.resize(zones, None);
        self.edges.reserve((2 * scene.portals.len()).saturating_sub(self.edges.len()));
        self.known.reserve(zones - self.known.len());
        self.queue.clear();
        self.round.clear();
        self.reached.reserve(zones);
        self.queue.reserve(zones);
        self.round.reserve(zones);
        self.outlets.clear();
        (self.root, self.has_measured_room) = (None, false);
    }

    pub(super) fn reach(&mut self, world: &World, zone: Slot) {
        let placed = &world.scene.zones[zone];
        let cell = &mut self.cells[zone];
        if !std::mem::replace(&mut cell.is_reached, true) {
            self.reached.push(zone);
            let is_current = cell.room.is_some_and(|(_, revision)| revision >= placed.door_moved);
            if !is_current || placed.zone.reverb == ReverbMode::Measured {
                self.find_room(world, zone);
            }
        }
    }

    fn find_room(&mut self, world: &World, zone: Slot) {
        let World { scene, active, settings, .. } = *world;
        let placed = &scene.zones[zone];
        if self.cells[zone].room.is_none() {
            let (start, unused) =
                (self.edges.len(), Edge { crossing: Crossing::at(0), neighbour: 0, area: 0.0, cutoff: Hertz::OPEN });
            self.edges.extend(scene.graph.edges(placed.node).map(|_| unused));
            self.cells[zone].edges = start..start;
            self.known.push(zone);
        }
        let mut edges = self.cells[zone].edges.start..self.cells[zone].edges.start;
        for crossing in Crossing::all_into(scene, active, zone).filter(|_| !placed.zone.outdoors) {
            let (portal, Some(neighbour)) = (&scene.portals[crossing.portal()], crossing.origin(scene)) else {
                continue;
            };
            let area = portal.opening.area() * portal.portal.door.transmission().powi(2);
            self.edges[edges.end] = Edge { crossing, neighbour, area, cutoff: portal.cutoff };
            edges.end += 1;
        }
        // Sorting makes the sums round the same way, whatever order the portals were added in.
        let center = |edge: &Edge| scene.portals[edge.crossing.portal()].opening.center;
        self.edges[edges.clone()].sort_unstable_by(|a, b| by_position(center(a), center(b)));
        let is_measured = placed.zone.reverb == ReverbMode::Measured && !placed.zone.outdoors;
        let rays = is_measured.then(|| self.measure(world, zone)).flatten();
        let open_area = self.edges[edges.clone()].iter().map(|edge| edge.area).sum();
        let cell = &mut self.cells[zone];
        (cell.room, cell.edges) =
            (Some((Room::of_zone(placed, rays, open_area, settings, world.formula), scene.revision)), edges);
    }

    fn measure(&mut self, world: &World, zone: Slot) -> Option<RayStatistics> {
        self.has_measured_room = true;
        let (settings, placed) = (world.settings, &world.scene.zones[zone]);
        let (conditions, revision) =
            ((placed.zone.transform, settings.ray_count, settings.ray_bounces), world.obstacles.colliders.revision());
        let is_current = |before: &Measurement| {
            // A script's shape may reach beyond its bounds.
            let bounds = placed.region.bounds().filter(|_| placed.zone.custom.is_none());
            let is_untouched = |bounds| !world.obstacles.colliders.has_changed_near(bounds, before.revision);
            before.conditions == conditions && (before.revision == revision || bounds.is_some_and(is_untouched))
        };
        let rays = match self.measurements[zone].filter(|before| before.reshaped == placed.reshaped) {
            Some(before) if is_current(&before) => before.rays,
            Some(before) if !self.is_for_queries && !std::mem::take(&mut self.may_measure) => return before.rays,
            _ => survey_room(&world.obstacles.colliders, &placed.region, placed.zone.material, settings),
        };
        self.measurements[zone] = Some(Measurement { rays, reshaped: placed.reshaped, conditions, revision });
        rays
    }
}
