//! Covers each room with a few convex shapes. They may include walls and furniture, but no air of another room or of
//! the outdoors.

mod clipper;
mod point_cloud;
mod polytope;
mod walls;

use std::collections::BTreeMap;

use glam::{Affine3A, IVec3, Quat, Vec3};
use ordered_float::OrderedFloat;

use crate::grid::{BRICK, BRICK_CELLS, Cell, Grid, Halo, NO_AIR, OUTDOORS, STEP_METERS, STEPS, in_halo, stride};
use crate::level::{Face, LID};
use crate::plan::{Opening, Room};
use crate::progress::Stage;
use crate::surfaces::{Surfaces, dominant_yaw};
use crate::threads;
use clipper::Clipper;
use point_cloud::PointCloud;
use polytope::{HalfSpace, Polytope};

/// A further shape is kept if it covers a place with this much clearance, which is enough for a listener's head.
const HEAD_METERS: f32 = 0.4;
/// A further shape is also kept if it covers this many samples that no earlier shape does.
const LEAST_GAIN: usize = 12;
const MOST_SHAPES: usize = 512;
/// After this many shapes, the rest only fill nooks. Each then reaches at most this far from its seed, so that its cost
/// does not grow with the room.
const UNBOUNDED_SHAPES: usize = 16;
const NOOK_METERS: f32 = 5.0;
/// Every cell with less clearance than this is sampled, because the sides of the shapes lie near surfaces.
const DENSE_METERS: f32 = 0.7;
/// If a room's bounding box has more than this many times the volume of its air, its shapes avoid thick solids.
const MOST_BOUNDS_TO_AIR: f32 = 1.4;
/// How deep such a room's shapes may reach into a solid.
const DEEP_SOLID_METERS: f32 = 0.75;
/// The approximate number of samples that are used to score a cut.
const SCORING_SAMPLES: usize = 600;
/// The number of samples that are used to find which parts of the level form a room's surface.
const LINING_SAMPLES: usize = 400;

/// A cell of a room.
#[derive(Clone, Copy)]
struct Sample {
    point: Vec3,
    cell: Cell,
}

/// The points that stand for a room's air.
struct SampledRoom {
    samples: Vec<Sample>,
    /// The middle of the room's widest part.
    center: Vec3,
    /// The largest clearance in the room.
    radius: f32,
}

/// An opening, as seen from one of its rooms.
#[derive(Clone, Copy)]
struct Doorway {
    opening: Opening,
    /// 1 if the room is on the opening's +Z side, and -1 if it is on the -Z side.
    side: f32,
}

pub(crate) fn fit_all(
    grid: &Grid,
    surfaces: &Surfaces,
    fitted: Vec<Option<Room>>,
    openings: &[Opening],
    threads: usize,
    stage: Stage,
) -> Option<Vec<Room>> {
    let count = fitted.len();
    let (mut bricks, mut doors) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for (brick, labels) in grid.labels.chunks_exact(BRICK_CELLS).enumerate() {
        for run in labels.chunk_by(|a, b| a == b) {
            let own = (run[0] as usize).checked_sub(1).and_then(|room| bricks.get_mut(room));
            own.filter(|own: &&mut Vec<usize>| own.last() != Some(&brick)).into_iter().for_each(|own| own.push(brick));
        }
    }
    for opening in openings {
        let sides = opening.rooms.into_iter().zip([-1.0, 1.0]);
        sides.for_each(|(room, side)| {
            room.into_iter().for_each(|room| doors[room].push(Doorway { opening: *opening, side }))
        });
    }
    let fit = |(room, fitted): (usize, Option<Room>)| {
        let fitter = RoomFitter { grid, surfaces, label: room as u32 + 1, bricks: &bricks[room], doors: &doors[room] };
        let room = fitted.or_else(|| fitter.fit(|| stage.check()))?;
        // A small room may lie wholly within its doorways, which its shapes usually leave out.
        if room.shapes.is_empty() { RoomFitter { doors: &[], ..fitter }.fit(|| stage.check()) } else { Some(room) }
    };
    threads::map(fitted.into_iter().enumerate(), threads, &stage, || fit)
}

/// Removes each piece whose air is also covered by the other pieces.
fn without_redundant(mut pieces: Vec<Polytope>, samples: &[Sample], points: &PointCloud) -> Vec<Polytope> {
    for index in (0..pieces.len()).rev() {
        let piece = pieces.remove(index);
        let (held, reach) = (points.within(&piece), piece.corners());
        let near: Vec<_> = pieces.iter().filter(|other| other.may_touch(reach)).collect();
        let mut held = held.indices().map(|index| samples[index]).filter(|sample| !sample.cell.is_crevice());
        // Neighbouring samples tend to lie in the same piece, so the one that held the last is tried first.
        let mut last = 0;
        let is_needed = held.any(|sample| {
            let holder = (last..near.len()).chain(0..last).find(|&other| near[other].contains(sample.point));
            last = holder.unwrap_or(last);
            holder.is_none()
        });
        if pieces.is_empty() || is_needed {
            pieces.insert(index, piece);
        }
    }
    pieces
}

/// The step to each of a cell's six neighbours, and that neighbour's label.
fn beside(labels: &Halo<u32>, index: usize) -> impl Iterator<Item = (IVec3, u32)> {
    STEPS.into_iter().map(move |step| (step, labels[in_halo(index).wrapping_add_signed(stride(step))]))
}

/// Fits shapes to one room of the grid.
struct RoomFitter<'a> {
    grid: &'a Grid,
    surfaces: &'a Surfaces,
    label: u32,
    bricks: &'a [usize],
    doors: &'a [Doorway],
}

impl RoomFitter<'_> {
    fn fit(&self, check_cancelled: impl Fn() -> Option<()>) -> Option<Room> {
        let SampledRoom { samples: mut own, center, radius } = self.samples();
        let boundary: Vec<_> = own.iter().filter(|sample| sample.cell.is(Cell::BOUNDARY)).collect();
        let spread = (0..LINING_SAMPLES).map(|index| (index as f32 * 0.618_034).fract() * boundary.len() as f32);
        let nearest = |at: f32| {
            let point = boundary.get(at as usize)?.point;
            Some((point, self.surfaces.nearest(point, 2.0 * self.grid.lattice.cell)?))
        };
        let (points, faces): (Vec<_>, Vec<_>) = spread.filter_map(nearest).unzip();
        let wall_at = |(&point, (face, offset)): (&Vec3, &(Face, Vec3))| {
            walls::sample(self.grid, self.surfaces, face, [point, point - *offset])
        };
        let wall_samples = points.iter().zip(&faces).filter_map(wall_at).collect();
        let mut lining = BTreeMap::new();
        let real: Vec<_> = faces.iter().map(|(face, _)| face.part).filter(|&part| part != LID).collect();
        real.iter().for_each(|&part| *lining.entry(part as usize).or_default() += 1.0 / real.len() as f32);
        let floor = own.iter().map(|sample| sample.point.y).fold(center.y, f32::min) - self.grid.lattice.cell;

        let rotation = Quat::from_rotation_y(dominant_yaw(faces.iter().map(|(face, _)| face.normal)));
        let transform = Affine3A::from_rotation_translation(rotation, center);
        let clipper = Clipper { surfaces: self.surfaces, cell: self.grid.lattice.cell, rotation, center };
        own.iter_mut().for_each(|sample| sample.point = clipper.to_local(sample.point));
        own.sort_by_key(|sample| std::cmp::Reverse(sample.cell.clearance));
        let points = PointCloud::of(own.iter().map(|sample| sample.point));
        let mut whole = Polytope::unbounded();
        let walls = faces.iter().map(|(face, offset)| clipper.side_of(face.corners[0], face.normal, *offset));
        let doorways =
            self.doors.iter().map(|Doorway { opening, side }| (opening.center, opening.rotation * Vec3::Z * side));
        let planes = walls.chain(doorways.map(|(center, direction)| clipper.side_of(center, direction, direction)));
        let mut walls: Vec<HalfSpace> = Vec::new();
        planes.for_each(|plane| walls.extend((!walls.iter().any(|wall| wall.is_like(&plane))).then_some(plane)));
        clipper.shrink(&mut whole, &points, &[]);
        // Shapes that included the rock around a winding corridor would inflate its volume, and so its reverb time.
        let extents = [0, 1, 2].map(|axis| whole.0[axis].offset + whole.0[axis + 3].offset);
        let foreign =
            self.foreign_air(&whole, &clipper, extents.iter().product::<f32>() > MOST_BOUNDS_TO_AIR * self.volume());

        let (foreign, mut shapes, mut tries) = (PointCloud::of(foreign.into_iter()), Vec::new(), 0);
        let mut is_covered = vec![false; own.len()];
        for (index, seed) in own.iter().enumerate() {
            if !shapes.is_empty() && (seed.cell.is_crevice() || shapes.len() >= MOST_SHAPES) {
                break;
            }
            if is_covered[index] {
                continue;
            }
            check_cancelled()?;
            let mut bounds = Polytope(whole.0.clone());
            tries += 1;
            if tries > UNBOUNDED_SHAPES {
                let reach = |side: &HalfSpace| side.normal.dot(seed.point) + NOOK_METERS;
                bounds.0.iter_mut().for_each(|side| side.offset = side.offset.min(reach(side)));
            }
            let near = points.within(&bounds);
            let left: Vec<_> = near.indices().filter(|&index| !is_covered[index]).collect();
            let wanted =
                left.iter().step_by(left.len().div_ceil(SCORING_SAMPLES).max(1)).map(|&index| own[index].point);
            let avoided = foreign.within(&bounds).points().collect();
            let mut piece = clipper.clip(bounds, seed.point, avoided, wanted.collect());
            clipper.shrink(&mut piece, &near, &walls);
            let held = near.within(&piece);
            let gain =
                held.indices().chain([index]).filter(|&index| !std::mem::replace(&mut is_covered[index], true)).count();
            shapes.extend(
                (shapes.is_empty() || seed.cell.meters() >= HEAD_METERS || gain >= LEAST_GAIN).then_some(piece),
            );
        }
        let shapes = without_redundant(shapes, &own, &points).into_iter().map(Polytope::into_shape).collect();
        let length = extents[0].max(extents[2]);
        Some(Room {
            transform,
            shapes,
            floor,
            is_corridor: length > 7.0 * radius && radius < 2.0,
            lining: lining.into_iter().collect(),
            has_lid: real.len() < faces.len(),
            walls: wall_samples,
        })
    }

    /// Samples the room's boundary densely and its interior sparsely, leaving out what lies in its doorways.
    fn samples(&self) -> SampledRoom {
        let (grid, mut samples) = (self.grid, Vec::new());
        let most = self.cells().map(|index| grid.cells[index].clearance).max().unwrap_or(0);
        let mut peaks = Vec::new();
        for &brick in self.bricks {
            let (labels, doors) = (grid.labels_around(brick), self.doors_near(brick));
            for index in (brick * BRICK_CELLS..).take(BRICK_CELLS).filter(|&index| grid.labels[index] == self.label) {
                let (at, cell) = (grid.coordinates_of(index), grid.cells[index]);
                let point = grid.lattice.point(at);
                let is_peak = f32::from(most - cell.clearance) * STEP_METERS <= grid.lattice.cell;
                peaks.extend(is_peak.then_some(point));
                let is_sampled = cell.is(Cell::BOUNDARY) || cell.meters() < DENSE_METERS || at % 3 == IVec3::ZERO;
                if (is_sampled || cell.clearance == most) && !self.is_in_doorway(&doors, point, Some(cell)) {
                    samples.push(Sample { point, cell });
                }
                // Rooms overlap by one cell where they meet with no portal, such as along a banister, because a gap
                // between their zones would count as outdoors.
                if cell.is(Cell::BOUNDARY) && !cell.is_crevice() {
                    let others = beside(&labels, index).filter(|&(_, label)| label != self.label && label != NO_AIR);
                    let others = others.map(|(step, _)| at + step).filter(|&at| grid.index_of(at).is_some());
                    let points =
                        others.map(|at| grid.lattice.point(at)).filter(|&at| !self.is_in_doorway(&doors, at, None));
                    samples.extend(points.map(|point| Sample { point, cell }));
                }
            }
        }
        let mean = peaks[0] + peaks.iter().map(|&peak| peak - peaks[0]).sum::<Vec3>() / peaks.len() as f32;
        let center = peaks.into_iter().min_by_key(|peak| OrderedFloat(peak.distance_squared(mean)));
        SampledRoom { samples, center: center.unwrap_or(mean), radius: f32::from(most) * STEP_METERS }
    }

    /// The doorways that may hold a cell in or next to a brick.
    fn doors_near(&self, brick: usize) -> Vec<Doorway> {
        let lattice = self.grid.lattice;
        let middle = lattice.point(self.grid.bricks[brick] * BRICK + BRICK / 2);
        let is_near = |door: &Doorway| {
            let beyond = door.opening.to_local(middle).abs() - door.opening.portal_size() / 2.0;
            beyond.max_element() <= (BRICK + 2) as f32 * lattice.cell
        };
        self.doors.iter().copied().filter(is_near).collect()
    }

    /// Whether a point is inside a portal's box. The zone need not cover such a point, which saves an extra shape for
    /// the recess of every door and window.
    fn is_in_doorway(&self, doors: &[Doorway], point: Vec3, own: Option<Cell>) -> bool {
        let cell = self.grid.lattice.cell;
        let margin = if own.is_none_or(|own| own.meters() < HEAD_METERS) { cell } else { 0.0 };
        doors.iter().any(|Doorway { opening, side }| {
            let local = opening.to_local(point);
            let is_past_wall = own.is_some() && local.z * side > (opening.size.z + cell) / 2.0;
            local.abs().cmple(opening.portal_size() / 2.0 + margin).all() && !is_past_wall
        })
    }

    /// The room's volume, including the half cell between its boundary cells and its surfaces.
    fn volume(&self) -> f32 {
        let cells = self.cells().map(|index| if self.grid.cells[index].is(Cell::BOUNDARY) { 3 } else { 2 });
        cells.sum::<usize>() as f32 / 2.0 * self.grid.lattice.cell.powi(3)
    }

    fn cells(&self) -> impl Iterator<Item = usize> {
        let cells = self.bricks.iter().flat_map(|brick| brick * BRICK_CELLS..(brick + 1) * BRICK_CELLS);
        cells.filter(|&index| self.grid.labels[index] == self.label)
    }

    /// The points within `bounds` that the room's shapes must exclude: the boundary cells of all other air and, if
    /// `avoids_solids` is set, a layer of cells deep inside each thick solid. The void behind a one-sided wall, which
    /// has no floor to stand on, counts as a thick solid that is always avoided.
    fn foreign_air(&self, bounds: &Polytope, clipper: &Clipper, avoids_solids: bool) -> Vec<Vec3> {
        let (grid, mut points) = (self.grid, Vec::new());
        let bricks = self.bricks.iter().map(|&brick| grid.bricks[brick]);
        let (low, high) = bricks.fold((IVec3::MAX, IVec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
        // Rotated bounds extend past the room's own bricks, so the search needs a margin.
        let turned = (clipper.rotation.to_axis_angle().1.sin().abs() * (high - low).max_element() as f32) as i32;
        let margin = IVec3::new(turned + 1, 1, turned + 1);
        let (low, high) = (low - margin, high + margin);
        let bricks = (low.z..=high.z)
            .flat_map(|z| (low.x..=high.x).flat_map(move |x| (low.y..=high.y).map(move |y| IVec3::new(x, y, z))));
        for brick in bricks.filter_map(|brick| grid.start_of(brick)).map(|start| start / BRICK_CELLS) {
            let middle = clipper.to_local(grid.lattice.point(grid.bricks[brick] * BRICK + BRICK / 2));
            if bounds.0.iter().any(|side| side.normal.dot(middle) - side.offset > BRICK as f32 * grid.lattice.cell) {
                continue;
            }
            let (labels, doors) = (grid.labels_around(brick), self.doors_near(brick));
            for index in (brick * BRICK_CELLS..).take(BRICK_CELLS) {
                let (cell, label) = (grid.cells[index], grid.labels[index]);
                let is_deep = || (0.0..2.0 * grid.lattice.cell).contains(&(cell.meters() - DEEP_SOLID_METERS));
                let is_foreign = match label {
                    NO_AIR => avoids_solids && is_deep(),
                    OUTDOORS if !cell.is(Cell::FLOORED) => {
                        is_deep() || (cell.is(Cell::BOUNDARY) && cell.is(Cell::IN_FRONT))
                    }
                    _ => label != self.label && cell.is(Cell::BOUNDARY),
                };
                if is_foreign {
                    let point = grid.lattice.point(grid.coordinates_of(index));
                    let local = clipper.to_local(point);
                    let touches_room = || beside(&labels, index).any(|(_, label)| label == self.label);
                    if bounds.contains(local) && !self.is_in_doorway(&doors, point, None) && !touches_room() {
                        points.push(local);
                    }
                }
            }
        }
        points
    }
}
