//! Random buildings, and random points in them.

use std::f32::consts::FRAC_PI_2;
use std::fmt;

use glam::{IVec2, Vec3, ivec2, vec3};
use propagation_core::Hertz;
use propagation_core::scene::{Bed, BedId, Door, Portal, PortalId, Zone, ZoneId};
use proptest::array::{uniform2, uniform3};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::level::{ROOM, Rig, outdoors, portal, room};
use crate::random::vec3_in;

/// A grid of rooms with random openings, doors and beds. Each id is an index here, and the last zone is the outdoors.
#[derive(Clone)]
pub struct Building {
    pub zones: Vec<Zone>,
    /// Each portal, with the zones on its -Z and +Z sides.
    pub portals: Vec<(Portal, [usize; 2])>,
    /// Each bed, with its zone.
    pub beds: Vec<(Bed, usize)>,
    grid: Grid,
}

/// Prints only what is random, since the derived form of a failing case runs to many pages.
impl fmt::Debug for Building {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "\n{} rooms", self.grid.0)?;
        for (id, Zone { muffling_db_per_meter, base_volume, wall_transmission, .. }) in self.zones.iter().enumerate() {
            writeln!(f, "zone {id}: {muffling_db_per_meter} dB/m, {base_volume:?}, walls pass {wall_transmission}")?;
        }
        for (id, (Portal { transform, door, .. }, sides)) in self.portals.iter().enumerate() {
            let (size, _, center) = transform.to_scale_rotation_translation();
            writeln!(f, "portal {id} joins {sides:?}: {size} at {center}, {door:?}")?;
        }
        self.beds.iter().try_for_each(|(bed, zone)| writeln!(f, "bed in zone {zone}: falloff {}", bed.falloff))
    }
}

/// A point that does not depend on a building, so that the two can shrink separately. See [`Building::point`].
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    /// The portal whose box holds the point. With `None`, the box is one that surrounds the whole building.
    portal: Option<Index>,
    /// The position in that box, from -0.5 to 0.5 on each axis.
    local: Vec3,
}

/// A point in or near a building. One in three is inside a portal's box.
pub fn spot() -> impl Strategy<Value = Spot> + Clone {
    (option::weighted(1.0 / 3.0, any::<Index>()), vec3_in(Vec3::splat(-0.5), Vec3::splat(0.5)))
        .prop_map(|(portal, local)| Spot { portal, local })
        .no_shrink()
}

/// A quarter of doors are shut, a quarter are wide open, and the rest are ajar.
pub fn openness() -> impl Strategy<Value = f32> {
    (-0.5..1.5f32).prop_map(|openness| openness.clamp(0.0, 1.0))
}

fn door() -> impl Strategy<Value = Door> {
    (openness(), -0.1..0.2f32, 200.0..900.0f32).prop_map(|(openness, transmission, hertz)| Door {
        openness,
        closed_transmission: transmission.max(0.0),
        closed_cutoff: Hertz(hertz),
        ..Door::default()
    })
}

/// From 2 to 16 rooms, with a bed outdoors and two in rooms. It shrinks by losing portals, and then rooms.
pub fn building() -> impl Strategy<Value = Building> {
    (1..5, 2..5).prop_flat_map(|(x, z)| {
        let grid = Grid(ivec2(x, z));
        let outside = grid.room_count();
        let zones = vec((-0.5..0.5f32).no_shrink(), outside).prop_map(move |mufflings| {
            let rooms = grid.rooms().zip(mufflings).map(|(cell, muffling)| Zone {
                muffling_db_per_meter: muffling.max(0.0),
                ..room(Grid::center(cell), ROOM)
            });
            rooms.chain([outdoors()]).collect::<Vec<_>>()
        });
        let portals: Vec<_> = grid.portal_sites().map(|site| option::weighted(0.45, site.portal())).collect();
        let falloffs = uniform3(select(&[0.0, 0.5, 1.0, 1.0, 2.0][..]));
        (zones, portals, uniform2(0..outside), falloffs).prop_map(move |(zones, portals, [first, second], falloffs)| {
            let beds = [outside, first, second].into_iter().zip(falloffs).map(|(zone, falloff)| {
                let position = if zone == outside { Vec3::Y * 100.0 } else { zones[zone].transform.translation.into() };
                (Bed { position, falloff, ..Bed::default() }, zone)
            });
            Building { beds: beds.collect(), zones, portals: portals.into_iter().flatten().collect(), grid }
        })
    })
}

/// The number of rooms along X and along Z.
#[derive(Clone, Copy, Debug)]
struct Grid(IVec2);

impl Grid {
    fn center(cell: IVec2) -> Vec3 {
        vec3(cell.x as f32, 0.0, cell.y as f32) * ROOM
    }

    fn room_count(self) -> usize {
        self.0.element_product() as usize
    }

    fn cells_from(self, first: i32) -> impl Iterator<Item = IVec2> {
        (first..self.0.x).flat_map(move |x| (first..self.0.y).map(move |z| ivec2(x, z)))
    }

    fn rooms(self) -> impl Iterator<Item = IVec2> {
        self.cells_from(0)
    }

    /// Every cell beyond the grid belongs to the outdoors.
    fn zone(self, cell: IVec2) -> usize {
        self.rooms().position(|room| room == cell).unwrap_or(self.room_count())
    }

    /// Each wall has two sites, side by side.
    fn portal_sites(self) -> impl Iterator<Item = PortalSite> {
        let sites = self.cells_from(-1).flat_map(move |cell| {
            [(IVec2::X, -1.2), (IVec2::X, 1.2), (IVec2::Y, -1.2), (IVec2::Y, 1.2)].map(|(step, offset)| PortalSite {
                center: Self::center(cell)
                    + Self::center(step) / 2.0
                    + vec3(step.y as f32, 0.0, step.x as f32) * offset,
                yaw: step.x as f32 * FRAC_PI_2,
                sides: [self.zone(cell), self.zone(cell + step)],
            })
        });
        sites.filter(|site| site.sides[0] != site.sides[1])
    }
}

/// A place in a wall that may have a portal.
struct PortalSite {
    center: Vec3,
    yaw: f32,
    sides: [usize; 2],
}

impl PortalSite {
    fn portal(self) -> impl Strategy<Value = (Portal, [usize; 2])> {
        (vec3_in(vec3(0.5, 0.5, 0.6), vec3(2.0, 2.5, 0.6)), door())
            .prop_map(move |(size, door)| (Portal { door, ..portal(self.center, size, self.yaw) }, self.sides))
            .no_shrink()
    }
}

/// Sort keys for [`Building::shuffled_rig`], enough for every item of the largest building.
pub fn registration_order() -> impl Strategy<Value = Vec<u32>> {
    vec(any::<u32>(), 100).no_shrink()
}

impl Building {
    pub fn rig(&self) -> Rig {
        self.rig_in_order(0..self.item_count())
    }

    /// Registers the zones, portals and beds in the order of their sort keys.
    pub fn shuffled_rig(&self, keys: &[u32]) -> Rig {
        let mut order: Vec<_> = (0..self.item_count()).collect();
        order.sort_by_key(|&item| keys[item]);
        self.rig_in_order(order)
    }

    fn item_count(&self) -> usize {
        self.zones.len() + self.portals.len() + self.beds.len()
    }

    fn rig_in_order(&self, order: impl IntoIterator<Item = usize>) -> Rig {
        let mut rig = Rig::default();
        let scene = &mut rig.core.scene;
        for item in order {
            match (item.checked_sub(self.zones.len()), item.checked_sub(self.zones.len() + self.portals.len())) {
                (_, Some(bed)) => scene.set_bed(BedId(bed as u64), self.beds[bed].0.clone()),
                (Some(portal), _) => scene.set_portal(PortalId(portal as u64), self.portals[portal].0.clone()),
                _ => scene.set_zone(ZoneId(item as u64), self.zones[item].clone()),
            }
        }
        rig
    }

    /// The index of one of its portals, unless it has none.
    pub fn pick_portal(&self, choice: Index) -> Option<usize> {
        (!self.portals.is_empty()).then(|| choice.index(self.portals.len()))
    }

    /// The position of a spot in this building.
    pub fn point(&self, spot: Spot) -> Vec3 {
        if let Some(portal) = spot.portal.and_then(|choice| self.pick_portal(choice)) {
            return self.portals[portal].0.transform.transform_point3(spot.local);
        }
        Grid::center(self.grid.0 - 1) / 2.0 + spot.local * (Grid::center(self.grid.0) + 3.0)
    }

    pub fn points(&self, spots: Vec<Spot>) -> Vec<Vec3> {
        spots.into_iter().map(|spot| self.point(spot)).collect()
    }
}
