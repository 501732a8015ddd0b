//! What the balance keeps of each room from one solve to the next.

use glam::Affine3A;

use super::beam::share_through;
use super::{Edge, EnergyBalance, RoomEntry};
use crate::buffers::clear_for;
use crate::geometry::{Patch, by_position};
use crate::occlusion::survey_room;
use crate::paths::{Crossing, Transmission};
use crate::reverb::field::Field;
use crate::reverb::passage::Passage;
use crate::reverb::room::Room;
use crate::scene::{RayStatistics, ReverbMode, Scene, World};
use crate::slots::Slot;
use crate::units::Hertz;

/// The most pieces that a passage is cut into.
const MOST_PIECES: usize = 8;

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
            let entry = &mut self.entries[zone];
            *entry = RoomEntry { room: entry.room, edges: entry.edges.clone(), ..RoomEntry::default() };
        }
        let zones = scene.zones.slot_count().max(self.entries.len());
        if self.layout.replace(scene.layout) != Some(scene.layout) {
            self.fields.resize(zones, Field::default());
            let mut edges = 2 * (scene.portals.len() + scene.wall_count());
            for (zone, placed) in scene.zones.iter() {
                self.fields[zone].resize(placed.cells.list.len());
                // This also counts the neighbours' ends of the same passages.
                edges += if placed.cells.list.is_empty() { 0 } else { 2 * most_edges(scene, zone) };
            }
            self.known.drain(..).for_each(|zone| self.entries[zone] = RoomEntry::default());
            clear_for(&mut self.edges, edges);
        }
        self.revision = scene.revision;
        self.entries.resize(zones, RoomEntry::default());
        self.measurements.resize(zones, None);
        self.known.reserve(zones - self.known.len());
        self.queue.clear();
        self.round.clear();
        self.reached.reserve(zones);
        self.queue.reserve(zones);
        self.round.reserve(zones);
        self.outlets.clear();
        self.gradients.clear();
        (self.root, self.has_measured_room) = (None, false);
    }

    pub(super) fn reach(&mut self, world: &World, zone: Slot) {
        let placed = &world.scene.zones[zone];
        let entry = &mut self.entries[zone];
        if !std::mem::replace(&mut entry.is_reached, true) {
            self.reached.push(zone);
            self.fields[zone].clear();
            let is_current = entry.room.is_some_and(|(_, revision)| revision >= placed.door_moved);
            if !is_current || placed.zone.reverb == ReverbMode::Measured {
                self.find_room(world, zone);
            }
        }
    }

    fn find_room(&mut self, world: &World, zone: Slot) {
        let World { scene, settings, .. } = *world;
        let placed = &scene.zones[zone];
        if self.entries[zone].room.is_none() {
            let (start, passage) = (self.edges.len(), Passage::Surface(Patch::default()));
            let unused = Edge { passage, neighbour: 0, cells: [0; 2], area: 0.0, beam: 0.0, cutoff: Hertz::OPEN };
            self.edges.resize(start + most_edges(scene, zone), unused);
            self.entries[zone].edges = start..start;
            self.known.push(zone);
        }
        let mut edges = self.entries[zone].edges.start..self.entries[zone].edges.start;
        for edge in edges_of(world, zone) {
            self.edges[edges.end] = edge;
            edges.end += 1;
        }
        // Sorting makes the sums round the same way, whatever order the portals were added in.
        let center = |edge: &Edge| edge.passage.center(scene);
        self.edges[edges.clone()].sort_unstable_by(|a, b| by_position(center(a), center(b)));
        let is_measured = placed.zone.reverb == ReverbMode::Measured && !placed.zone.outdoors;
        let rays = is_measured.then(|| self.measure(world, zone)).flatten();
        let open_area = self.edges[edges.clone()].iter().map(|edge| edge.area).sum();
        let room = Room::of_zone(placed, rays, open_area, settings, world.formula);
        self.fields[zone].couple(
            placed,
            &room,
            self.edges[edges.clone()].iter().map(|edge| (edge.cells[0], edge.area)),
        );
        (self.entries[zone].room, self.entries[zone].edges) = (Some((room, scene.revision)), edges);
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

/// The openings and the walls through which a room's reverb leaves it. The outdoors has none, since it holds no reverb.
/// A long passage is cut into pieces, so that it acts on all the cells that it runs past.
fn edges_of<'a>(&World { scene, active, .. }: &World<'a>, zone: Slot) -> impl Iterator<Item = Edge> + use<'a> {
    let openings = Crossing::all_into(scene, active, zone).filter_map(move |crossing| {
        let portal = &scene.portals[crossing.portal()];
        let passed = (portal.portal.door.transmission().powi(2), portal.cutoff);
        Some((crossing.origin(scene)?, portal.opening.patch(), passed, Some(crossing)))
    });
    let walls = scene.walls_of(zone).filter_map(move |(neighbour, wall)| {
        let is_active = wall.area > 0.0 && active.is_none_or(|active| active.zones.contains(neighbour));
        let Transmission { gain, cutoff } =
            is_active.then(|| Transmission::of_wall(scene, [Some(zone), Some(neighbour)]))??;
        Some((neighbour, wall, (gain.power(), cutoff), None))
    });
    let passages = openings.chain(walls).take_while(move |_| !scene.zones[zone].zone.outdoors);
    passages.flat_map(move |(neighbour, patch, (power, cutoff), mut crossing)| {
        let sides = [zone, neighbour].map(|zone| &scene.zones[zone]);
        let cut = sides.iter().filter(|side| !side.cells.list.is_empty());
        let count =
            cut.map(|side| (2.0 * patch.reach.length() / side.cells.spacing).round() as usize).fold(1, usize::max);
        patch.pieces(count.min(MOST_PIECES)).map(move |piece| {
            let crossing = crossing.take();
            Edge {
                passage: crossing.map_or(Passage::Surface(piece), Passage::Portal),
                neighbour,
                cells: sides.map(|side| side.cells.index_at(&side.region, piece.center)),
                area: piece.area * power,
                beam: crossing.map_or(0.0, |_| share_through(scene, [zone, neighbour], patch.area * power)),
                cutoff,
            }
        })
    })
}

/// The most edges that a zone can have, however its doors stand.
fn most_edges(scene: &Scene, zone: Slot) -> usize {
    let has_cells = |zone: Slot| !scene.zones[zone].cells.list.is_empty();
    let links = scene.graph.edges(scene.zones[zone].node).filter_map(|edge| scene.portals[*edge.weight()].link);
    let pairs = links.map(|link| link.sides).chain(scene.walls_of(zone).map(|(neighbour, _)| [zone, neighbour]));
    pairs.map(|pair| if pair.into_iter().any(has_cells) { MOST_PIECES } else { 1 }).sum()
}
