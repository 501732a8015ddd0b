//! Computes the distance field: each cell's clearance, which is its distance from the nearest surface.
//!
//! Distances are measured to the triangles themselves and not to voxels, so a wall's angle and thickness do not affect
//! them.

use glam::{IVec3, Mat3A, Vec3, Vec3A};

use crate::grid::{BRICK, BRICK_CELLS, Cell, Grid, Lattice, MAX_CLEARANCE_METERS, STEP_METERS, index_in_brick};
use crate::level::Face;
use crate::progress::Stage;
use crate::surfaces::Surfaces;
use crate::threads;

/// Vertical distances count double. Otherwise a low ceiling would limit the clearance everywhere, and a room would seem
/// no wider than its doors.
pub(crate) const STRETCH: Vec3 = Vec3::new(1.0, 2.0, 1.0);
/// Faces that are this close to each other count as coincident.
const COINCIDENT_METERS: f32 = 0.002;

/// Fills in every cell's clearance and flags.
pub(crate) fn measure(grid: &mut Grid, surfaces: &Surfaces, threads: usize, stage: Stage) -> Option<()> {
    let (lattice, bricks) = (grid.lattice, grid.bricks.iter().zip(grid.cells.chunks_exact_mut(BRICK_CELLS)));
    threads::map(bricks, threads, &stage, || {
        let mut sampler = BrickSampler { lattice, faces: Vec::new(), candidates: Vec::new() };
        move |(&brick, cells): (&IVec3, &mut [Cell])| {
            sampler.measure_brick(brick * BRICK, surfaces, cells);
            Some(())
        }
    })?;
    mark_covered(grid);
    Some(())
}

fn mark_covered(grid: &mut Grid) {
    let mut is_covered = [false; (BRICK * BRICK) as usize];
    for (number, (&brick, cells)) in grid.bricks.iter().zip(grid.cells.chunks_exact_mut(BRICK_CELLS)).enumerate() {
        if number == 0 || grid.bricks[number - 1] != brick + IVec3::Y {
            is_covered.fill(false);
        }
        for (column, is_covered) in (0..).zip(&mut is_covered) {
            for y in (0..BRICK).rev() {
                let cell = &mut cells[index_in_brick(IVec3::new(column % BRICK, y, column / BRICK))];
                *is_covered |= cell.clearance == 0;
                cell.flags |= if *is_covered { Cell::COVERED } else { 0 };
            }
        }
    }
}

/// Measures the cells of one brick at a time, by subdividing the brick as an octree.
struct BrickSampler {
    lattice: Lattice,
    /// The faces near the current brick, scaled by [`STRETCH`].
    faces: Vec<(PackedFace, Face)>,
    /// A stack with one list of candidates for each level of the octree that is being visited.
    candidates: Vec<Candidate>,
}

/// A face that may be the nearest to some cell of a cube.
#[derive(Clone, Copy)]
struct Candidate {
    face: u32,
    /// From the middle of the cube.
    square_distance: f32,
}

impl BrickSampler {
    /// The centre and radius of a sphere around the cell centres of a cube, scaled by [`STRETCH`].
    fn bounding_sphere(&self, first: IVec3, side: i32) -> (Vec3, f32) {
        let half = STRETCH * (side - 1) as f32 * self.lattice.cell / 2.0;
        (self.lattice.point(first) * STRETCH + half, half.length())
    }

    fn measure_brick(&mut self, first: IVec3, surfaces: &Surfaces, cells: &mut [Cell]) {
        let (middle, radius) = self.bounding_sphere(first, BRICK);
        self.faces.clear();
        self.candidates.clear();
        let reach = (MAX_CLEARANCE_METERS + radius) / STRETCH;
        surfaces.in_box(middle / STRETCH, reach, |face| {
            let face = face.scaled(STRETCH);
            self.faces.push((PackedFace::of(&face), face));
        });
        self.candidates.extend((0..self.faces.len() as u32).map(|face| Candidate { face, square_distance: 0.0 }));
        self.measure_cube(first, BRICK, 0, cells);
    }

    /// Narrows the candidates from index `start` on to those that may be nearest to a cell of the cube, and then
    /// recurses into the cube's octants.
    fn measure_cube(&mut self, first: IVec3, side: i32, start: usize, cells: &mut [Cell]) {
        let ((middle, radius), end) = (self.bounding_sphere(first, side), self.candidates.len());
        let mut nearest = MAX_CLEARANCE_METERS.powi(2);
        for index in start..end {
            let face = self.candidates[index].face;
            let distance = self.faces[face as usize].0.square_distance(middle);
            nearest = if distance < nearest { distance } else { nearest };
            self.candidates.push(Candidate { face, square_distance: distance });
        }
        let nearest = nearest.sqrt();
        if side == 1 {
            cells[index_in_brick(first)] = self.cell_at(middle, nearest, end);
        } else {
            let reach = (nearest + 2.0 * radius).min(MAX_CLEARANCE_METERS + radius).powi(2);
            let mut kept = end;
            for index in end..self.candidates.len() {
                self.candidates[kept] = self.candidates[index];
                kept += usize::from(self.candidates[index].square_distance <= reach);
            }
            self.candidates.truncate(kept);
            for octant in 0..8 {
                let step = IVec3::new(octant & 1, octant >> 1 & 1, octant >> 2);
                self.measure_cube(first + step * side / 2, side / 2, end, cells);
            }
        }
        self.candidates.truncate(end);
    }

    fn cell_at(&self, point: Vec3, nearest: f32, start: usize) -> Cell {
        let within = |reach: f32| {
            let close =
                self.candidates[start..].iter().filter(move |candidate| candidate.square_distance <= reach * reach);
            close.map(|candidate| &self.faces[candidate.face as usize].1)
        };
        // If a surface passes between two neighbouring cells, one of them is within half a cell of it. Marking those
        // cells as solid therefore makes every wall watertight.
        let half = 0.501 * self.lattice.cell;
        let touches = |face: &Face| face.scaled(STRETCH.recip()).offset_to(point / STRETCH).length() <= half;
        if nearest <= half || (nearest <= half * STRETCH.y && within(half * STRETCH.y).any(touches)) {
            return Cell::default();
        }
        let is_close = nearest <= 3.0 * half * STRETCH.y;
        let flags = if is_close { side_of(point, within(nearest + COINCIDENT_METERS)) } else { 0 };
        Cell { clearance: (nearest / STEP_METERS).round().max(1.0) as u8, flags }
    }
}

/// Returns the flag for the side of its nearest faces that a point is on. Where two solids touch, the point is behind
/// one of them and so inside it. A two-sided wall, whose front and back are one part, has no inside. Being above a
/// floor proves nothing, because a solid with no bottom face may stand on that floor.
fn side_of<'a>(point: Vec3, faces: impl Iterator<Item = &'a Face> + Clone) -> u8 {
    let facing = |face: &Face| face.offset_to(point).normalize().dot(face.normal);
    let mut fronts = faces.clone().filter(|face| facing(face) > 0.95);
    if faces.filter(|face| facing(face) < -0.95).any(|back| fronts.clone().all(|front| front.part != back.part)) {
        Cell::BEHIND
    } else if fronts.any(|face| face.normal.y < 0.5) {
        Cell::IN_FRONT
    } else {
        0
    }
}

/// A face in a SIMD layout, for computing many distances quickly. Each vector holds one coordinate of all three edges.
struct PackedFace {
    starts: Mat3A,
    edges: Mat3A,
    outwards: Mat3A,
    inverse_lengths: Vec3A,
    normal: Vec3,
}

impl PackedFace {
    fn of(&Face { corners: [a, b, c], normal, .. }: &Face) -> Self {
        let (edges, lanes) =
            ([b - a, c - b, a - c], |[a, b, c]: [Vec3; 3]| Mat3A::from_cols(a.into(), b.into(), c.into()).transpose());
        Self {
            starts: lanes([a, b, c]),
            edges: lanes(edges),
            outwards: lanes(edges.map(|edge| edge.cross(normal))),
            inverse_lengths: Vec3A::from_array(edges.map(Vec3::length_squared)).recip(),
            normal,
        }
    }

    /// The square of the length of [`Face::offset_to`].
    #[inline]
    fn square_distance(&self, point: Vec3) -> f32 {
        let (x, y, z) = (point.x - self.starts.x_axis, point.y - self.starts.y_axis, point.z - self.starts.z_axis);
        let dot = |lanes: &Mat3A| x * lanes.x_axis + y * lanes.y_axis + z * lanes.z_axis;
        let along = (dot(&self.edges) * self.inverse_lengths).max(Vec3A::ZERO).min(Vec3A::ONE);
        let (dx, dy, dz) =
            (x - along * self.edges.x_axis, y - along * self.edges.y_axis, z - along * self.edges.z_axis);
        if dot(&self.outwards).cmple(Vec3A::ZERO).all() {
            self.normal.dot(Vec3::new(x.x, y.x, z.x)).powi(2)
        } else {
            (dx * dx + dy * dy + dz * dz).min_element()
        }
    }
}
