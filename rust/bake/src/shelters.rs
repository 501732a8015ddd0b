//! Finds the parts of the outdoors that ring: places under a roof that are open at the sides, and courtyards.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::TAU;

use glam::{Affine3A, IVec2, Vec3, Vec3Swizzles};
use parry3d::transformation::try_convex_hull;
use propagation_core::geometry::Shape;

use crate::grid::{BRICK, Grid, OUTDOORS};
use crate::plan::Shelter;
use crate::progress::Stage;
use crate::surfaces::Surfaces;
use crate::threads;

/// The level is sampled in columns this far apart. They are set off from whole metres, where edges often lie.
const STEP_METERS: f32 = 1.0;
const OFFSET: f32 = 0.513;
/// No more columns than this are added round those that lie under or beside a roof.
const MOST_ADDED_COLUMNS: usize = 100_000;
/// A column is followed down through at most this many surfaces.
const MOST_SURFACES: usize = 64;
const FLOOR_NORMAL_Y: f32 = 0.7;
const EAR_METERS: f32 = 1.5;
/// The least and the greatest height of a roof that makes a shelter.
const HEADROOM_METERS: [f32; 2] = [2.0, 10.0];
/// A courtyard has walls of at least the first height, within `WALL_METERS` in all but `MOST_GAPS` of `DIRECTIONS`. Its
/// zone is as high as those walls, up to the second.
const WALL_HEIGHT_METERS: [f32; 2] = [2.5, 20.0];
const WALL_METERS: f32 = 25.0;
const DIRECTIONS: usize = 16;
const MOST_GAPS: usize = 2;
/// Neighbouring spots are on one floor if their heights differ by less than this.
const STEP_UP_METERS: f32 = 0.8;
const LEAST_SPOTS: usize = 6;
const MOST_SHELTERS: usize = 256;
/// A shelter is halved, up to this many times, until each piece fills this share of its convex hull.
const MOST_HALVINGS: usize = 3;
const LEAST_FILL: f32 = 0.75;

/// A column's X and Z, in steps.
type Column = [i32; 2];

/// A place to stand in one column.
#[derive(Clone, Copy)]
struct Spot {
    column: Column,
    floor: f32,
    /// `None` in a courtyard.
    roof: Option<f32>,
}

impl Spot {
    fn adjoins(&self, other: &Self) -> bool {
        self.roof.is_some() == other.roof.is_some() && (self.floor - other.floor).abs() < STEP_UP_METERS
    }
}

fn point_in([x, z]: Column, height: f32) -> Vec3 {
    Vec3::new((x as f32 + OFFSET) * STEP_METERS, height, (z as f32 + OFFSET) * STEP_METERS)
}

fn beside([x, z]: Column) -> [Column; 4] {
    [[x - 1, z], [x + 1, z], [x, z - 1], [x, z + 1]]
}

pub(crate) fn find(grid: &Grid, surfaces: &Surfaces, threads: usize, stage: Stage) -> Option<Vec<Shelter>> {
    let mut spots = find_spots(grid, surfaces, threads, stage)?;
    let mut shelters = Vec::new();
    while let Some(mut entry) = spots.first_entry() {
        let Some(first) = entry.get_mut().pop() else {
            entry.remove();
            continue;
        };
        let group = without_narrow_parts(take_group(first, &mut spots));
        shelters.extend((group.len() >= LEAST_SPOTS).then_some(group));
    }
    shelters.sort_by_key(|group| std::cmp::Reverse(group.len()));
    Some(shelters.into_iter().take(MOST_SHELTERS).filter_map(|group| fit(group, surfaces)).collect())
}

/// Samples the grid's columns, and then spreads out from them across each courtyard.
fn find_spots(grid: &Grid, surfaces: &Surfaces, threads: usize, stage: Stage) -> Option<BTreeMap<Column, Vec<Spot>>> {
    let top = grid.bricks.iter().map(|&brick| grid.lattice.point((brick + 1) * BRICK).y).fold(f32::MIN, f32::max);
    let mut tried = BTreeSet::new();
    for corner in grid.bricks.chunk_by(|a, b| a.xz() == b.xz()).map(|stack| stack[0]) {
        let [low, high]: [IVec2; 2] =
            [corner, corner + 1].map(|brick| (grid.lattice.point(brick * BRICK).xz() / STEP_METERS).floor().as_ivec2());
        tried.extend((low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |z| [x, z])));
    }
    let sample = |column: Column| spots_in(column, top, grid, surfaces);
    let first = threads::map(tried.iter(), threads, &stage, || |&column: &Column| Some(sample(column)))?;
    let (mut pending, most) = (first.into_iter().flatten().collect::<Vec<_>>(), tried.len() + MOST_ADDED_COLUMNS);
    let mut spots = BTreeMap::<_, Vec<_>>::new();
    while let Some(spot) = pending.pop() {
        spots.entry(spot.column).or_default().push(spot);
        for column in beside(spot.column).into_iter().filter(|_| spot.roof.is_none()) {
            if tried.len() < most && tried.insert(column) {
                pending.extend(sample(column));
            }
        }
    }
    Some(spots)
}

fn spots_in(column: Column, top: f32, grid: &Grid, surfaces: &Surfaces) -> Vec<Spot> {
    let (mut spots, mut above) = (Vec::new(), None::<f32>);
    for _ in 0..MOST_SURFACES {
        let from = point_in(column, above.map_or(top, |height| height - 0.01));
        let Some((face, depth)) = surfaces.hit(from, Vec3::NEG_Y, f32::MAX, |_| true) else { break };
        let floor = from.y - depth;
        let headroom = above.replace(floor).map_or(f32::INFINITY, |height| height - floor);
        let roof = (headroom <= HEADROOM_METERS[1]).then_some(floor + headroom);
        let is_floor = face.normal.y > FLOOR_NORMAL_Y && headroom >= HEADROOM_METERS[0];
        if is_floor
            && grid.label_at(point_in(column, floor + EAR_METERS)) == OUTDOORS
            && (roof.is_some() || is_walled_in(point_in(column, floor + WALL_HEIGHT_METERS[0]), surfaces))
        {
            spots.push(Spot { column, floor, roof });
        }
    }
    spots
}

fn is_walled_in(point: Vec3, surfaces: &Surfaces) -> bool {
    let ways = (0..DIRECTIONS).map(|index| Vec3::X.rotate_y(TAU * index as f32 / DIRECTIONS as f32));
    // A hillside is no wall.
    let is_open =
        |&way: &Vec3| surfaces.hit(point, way, WALL_METERS, |_| true).is_none_or(|(face, _)| face.normal.y > 0.5);
    ways.filter(is_open).nth(MOST_GAPS).is_none()
}

/// Removes and returns the spots that are joined to `first`.
fn take_group(first: Spot, spots: &mut BTreeMap<Column, Vec<Spot>>) -> Vec<Spot> {
    let (mut group, mut next) = (vec![first], 0);
    while let Some(&spot) = group.get(next) {
        for column in beside(spot.column) {
            let Some(others) = spots.get_mut(&column) else { continue };
            group.extend(others.extract_if(.., |other| spot.adjoins(other)));
        }
        next += 1;
    }
    group
}

/// Keeps the spots that are a corner of some square of four, which leaves out eaves and door frames.
fn without_narrow_parts(mut group: Vec<Spot>) -> Vec<Spot> {
    let columns: BTreeSet<_> = group.iter().map(|spot| spot.column).collect();
    group.retain(|&Spot { column: [x, z], .. }| {
        let has_square =
            |[i, j]: [i32; 2]| [[x + i, z], [x, z + j], [x + i, z + j]].iter().all(|it| columns.contains(it));
        [[1, 1], [1, -1], [-1, 1], [-1, -1]].into_iter().any(has_square)
    });
    group
}

fn fit(mut group: Vec<Spot>, surfaces: &Surfaces) -> Option<Shelter> {
    let mean = group.iter().map(|spot| point_in(spot.column, spot.floor)).sum::<Vec3>() / group.len() as f32;
    let places = group.iter().map(|spot| point_in(spot.column, spot.floor));
    let middle = places.min_by(|a, b| a.distance(mean).total_cmp(&b.distance(mean)))?;
    let [lowest, highest] = WALL_HEIGHT_METERS;
    let heights = (0..=(highest - lowest) as usize).map(|meters| lowest + meters as f32);
    let walls =
        heights.take_while(|&height| is_walled_in(middle + Vec3::Y * height, surfaces)).last().unwrap_or(lowest);
    let (origin, is_roofed, mut shapes) = (middle + Vec3::Y * EAR_METERS, group[0].roof.is_some(), Vec::new());
    for_each_piece(&mut group, MOST_HALVINGS, &mut |piece| {
        let points = hull(piece, |spot| [spot.floor, spot.roof.unwrap_or(spot.floor + walls)], origin);
        shapes.extend(points.map(|(points, _)| (Shape::Convex { points }, Affine3A::IDENTITY)));
    });
    (!shapes.is_empty()).then(|| Shelter { transform: Affine3A::from_translation(origin), shapes, is_roofed })
}

fn for_each_piece(spots: &mut [Spot], halvings: usize, visit: &mut impl FnMut(&[Spot])) {
    let area = hull(spots, |_| [0.0, 1.0], point_in(spots[0].column, 0.0)).map_or(0.0, |(_, volume)| volume);
    if halvings == 0 || spots.len() as f32 * STEP_METERS * STEP_METERS >= LEAST_FILL * area {
        return visit(spots);
    }
    let length = |axis: usize| {
        let along = spots.iter().map(|spot| spot.column[axis]);
        along.clone().max().zip(along.min()).map(|(high, low)| high - low)
    };
    let axis = usize::from(length(1) > length(0));
    spots.sort_by_key(|spot| (spot.column[axis], spot.column));
    let (low, high) = spots.split_at_mut(spots.len() / 2);
    [low, high].into_iter().for_each(|half| for_each_piece(half, halvings - 1, visit));
}

/// The corners, relative to `origin`, and the volume of the convex hull round the spots' squares at two heights each.
fn hull(spots: &[Spot], heights: impl Fn(&Spot) -> [f32; 2], origin: Vec3) -> Option<(Vec<Vec3>, f32)> {
    // Only the two ends of a row can be on the hull's outline.
    let mut rows = BTreeMap::<i32, [&Spot; 2]>::new();
    for spot in spots {
        let [first, last] = rows.entry(spot.column[1]).or_insert([spot; 2]);
        *first = std::cmp::min_by_key(*first, spot, |spot| spot.column[0]);
        *last = std::cmp::max_by_key(*last, spot, |spot| spot.column[0]);
    }
    let corners = [[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]].map(|[x, z]| Vec3::new(x, 0.0, z) * STEP_METERS);
    let middles =
        rows.into_values().flatten().flat_map(|spot| heights(spot).map(|height| point_in(spot.column, height)));
    let points: Vec<_> = middles.flat_map(|middle| corners.map(|corner| middle - origin + corner)).collect();
    let (points, faces) = try_convex_hull(&points).ok()?;
    let cones = faces.iter().map(|face| face.map(|corner| points[corner as usize])).map(|[a, b, c]| a.dot(b.cross(c)));
    let volume = cones.sum::<f32>().abs() / 6.0;
    Some((points, volume))
}
