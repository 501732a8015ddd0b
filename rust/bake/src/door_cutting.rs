//! Divides a room at each shut door that it passes through. A cupboard that is no wider than its door does not narrow
//! there, and nor does an office whose wall stops short of the ceiling, so only the door shows where they begin.

use std::ops::Range;

use glam::{IVec3, Quat, Vec3};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use rustc_hash::FxHashSet;

use crate::grid::{Grid, NO_AIR, OUTDOORS, STEPS};
use crate::plan::{Opening, OpeningKind};
use crate::portal_fitting::{FittedBorders, kind_of};
use crate::progress::Stage;
use crate::slab::Slab;
use crate::surfaces::Surfaces;

/// A way to cut the air along a door's plane.
struct DoorCut {
    /// How far past the door's edges it reaches.
    margin_meters: f32,
    /// The volumes that it may cut off.
    cubic_meters: Range<f32>,
}

/// Allows for a gap round the door. A larger space than this narrows at its door.
const AT_DOOR: DoorCut = DoorCut { margin_meters: 0.25, cubic_meters: 0.6..300.0 };
/// Continues the door's wall up to the ceiling. A smaller space than this is a cubicle, and sounds as its room does.
const ALONG_WALL: DoorCut = DoorCut { margin_meters: 10.0, cubic_meters: 25.0..600.0 };
/// The least width and height of a door that leads somewhere.
const SMALLEST_METERS: f32 = 0.5;
/// The air on each side of a door is looked at this far from it.
const SEED_CELLS: f32 = 2.0;
/// Leaves that are this close together form one door.
const MEETING_METERS: f32 = 0.08;

/// A door at which a room has been divided.
pub(crate) struct Division {
    /// The label that has lost air.
    pub label: u32,
    /// The label that it has gone to.
    room: u32,
    /// The rectangles of the doors near it, if they shut off the new room by themselves. Their rooms are not filled in.
    doorways: Vec<Opening>,
}

impl Division {
    /// Adds the borders that the doors make. They need no fitting, since their openings are those of the leaves.
    pub fn add_borders(&self, grid: &Grid, surfaces: &Surfaces, borders: &mut FittedBorders) {
        for doorway in &self.doorways {
            let beside =
                |side: f32| doorway.center + doorway.rotation * Vec3::Z * side * SEED_CELLS * grid.lattice.cell;
            let [back, front] = [-1.0, 1.0].map(|side| grid.label_at(beside(side)));
            if back != front && [back, front].contains(&self.room) && back.max(front) != NO_AIR {
                let rooms = [back, front].map(|label| (label as usize).checked_sub(1));
                let known = &mut borders.entry([back.max(front), back.min(front)]).or_default().openings;
                if known.iter().all(|other| !other.overlaps(doorway)) {
                    known.push(Opening { rooms, kind: kind_of(doorway, surfaces), ..*doorway });
                }
            }
        }
    }
}

/// The rectangle round a door and the leaves that meet it.
fn doorway_of(door: &Slab, leaves: &[&Slab]) -> Opening {
    let bounds_of = |leaf: &Slab| {
        let place = door.place.inverse() * leaf.place;
        Aabb::from_half_extents(place.translation.into(), place.matrix3.abs() * (leaf.size / 2.0))
    };
    let (own, rotation) = (bounds_of(door), Quat::from_mat3a(&door.place.matrix3).normalize());
    let meeting =
        leaves.iter().map(|leaf| bounds_of(leaf)).filter(|leaf| leaf.intersects(&own.loosened(MEETING_METERS)));
    let whole = meeting.fold(own, |whole, leaf| whole.merged(&leaf));
    let (center, size) = (door.place.transform_point3(whole.center().with_z(0.0)), whole.extents());
    Opening { center, rotation, size: size.with_z(door.size.z), rooms: [None; 2], kind: OpeningKind::Door }
}

/// Gives a new label to the air behind each door that has no opening yet, and adds its volume to `volumes`. Returns
/// `None` if the bake is cancelled.
pub(crate) fn cut(
    grid: &mut Grid,
    surfaces: &Surfaces,
    doors: &[Slab],
    openings: &[Opening],
    volumes: &mut Vec<f32>,
    stage: Stage,
) -> Option<Vec<Division>> {
    let mut divisions = Vec::new();
    for (number, door) in doors.iter().enumerate().filter(|(_, door)| door.size.x.min(door.size.y) >= SMALLEST_METERS) {
        stage.report(number, doors.len())?;
        let (center, cell) = (Vec3::from(door.place.translation), grid.lattice.cell);
        let seeds = [-1.0, 1.0].map(|side| door.place.transform_point3(Vec3::Z * side * SEED_CELLS * cell));
        let [label, other] = seeds.map(|seed| grid.label_at(seed));
        let is_over_hole = surfaces.cast(seeds[0], door.place.z_axis.into(), 2.0 * SEED_CELLS * cell).is_none();
        if label != other || label == NO_AIR || !is_over_hole || openings.iter().any(|it| it.is_shut_by(door)) {
            continue;
        }
        // The other leaf of a double door shuts the same opening.
        let is_beside = |other: &&Slab| {
            center.distance(other.place.translation.into()) <= door.size.x + other.size.x
                && door.place.z_axis.dot(other.place.z_axis).abs() > 0.9
        };
        let leaves: Vec<_> = doors.iter().filter(is_beside).collect();
        let [back, front] = seeds.map(|seed| grid.lattice.cell_at(seed));
        let smaller_side = |cut: &DoorCut| {
            let sides = [[back, front], [front, back]].into_iter().filter_map(|ends| flood(grid, &leaves, ends, cut));
            sides.min_by_key(Vec::len).filter(|cells| cut.cubic_meters.contains(&(cells.len() as f32 * cell.powi(3))))
        };
        let along_wall =
            || (label != OUTDOORS && is_in_a_wall(door, &leaves, surfaces)).then(|| smaller_side(&ALONG_WALL))?;
        let at_door = smaller_side(&AT_DOOR);
        let doorways = leaves.iter().filter(|_| at_door.is_some()).map(|leaf| doorway_of(leaf, &leaves)).collect();
        if let Some(cells) = at_door.or_else(along_wall) {
            volumes.push(cells.len() as f32 * cell.powi(3));
            divisions.push(Division { label, room: volumes.len() as u32, doorways });
            cells.into_iter().for_each(|at| grid.relabel(at, volumes.len() as u32));
        }
    }
    Some(divisions)
}

/// Whether an upright door has a wall, or another leaf, along both of its sides. A board in a room has not.
fn is_in_a_wall(door: &Slab, leaves: &[&Slab], surfaces: &Surfaces) -> bool {
    let is_closed = |past: f32| {
        let point = door.place.transform_point3(Vec3::X * (past + (door.size.x / 2.0).copysign(past)));
        let holds =
            |leaf: &&Slab| leaf.place.inverse().transform_point3(point).abs().cmple(leaf.size / 2.0 + 0.1).all();
        surfaces.is_within(point, 0.25) || leaves.iter().any(holds)
    };
    door.place.z_axis.y.abs() < 0.1 && [-0.6, -0.3, 0.3, 0.6].into_iter().all(is_closed)
}

/// The cells of its room that can be reached from `start` without crossing a cut. `None` if they include `other_side`,
/// or are too many.
fn flood(grid: &Grid, leaves: &[&Slab], [start, other_side]: [IVec3; 2], cut: &DoorCut) -> Option<Vec<IVec3>> {
    let label = grid.labels[grid.index_of(start)?];
    let leaves: Vec<_> =
        leaves.iter().map(|leaf| (leaf.place.inverse(), leaf.size / 2.0 + cut.margin_meters)).collect();
    let passes_leaf = |ends: [IVec3; 2]| {
        leaves.iter().any(|(to_leaf, reach)| {
            let [from, to] = ends.map(|at| to_leaf.transform_point3(grid.lattice.point(at)));
            (from.z > 0.0) != (to.z > 0.0) && from.abs().truncate().cmple(reach.truncate()).all()
        })
    };
    let (mut cells, mut seen, mut next) = (vec![start], FxHashSet::from_iter([start]), 0);
    while let Some(&at) = cells.get(next) {
        let index = grid.index_of(at)?;
        if at == other_side || next as f32 * grid.lattice.cell.powi(3) > cut.cubic_meters.end {
            return None;
        }
        // A crack belongs to the side that reaches it first, but leads no further.
        for to in STEPS.map(|step| at + step).into_iter().filter(|_| !grid.cells[index].is_crack()) {
            if grid.index_of(to).map(|index| grid.labels[index]) == Some(label)
                && !passes_leaf([at, to])
                && seen.insert(to)
            {
                cells.push(to);
            }
        }
        next += 1;
    }
    Some(cells)
}
