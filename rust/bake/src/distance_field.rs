//! Computes the distance field: each cell's clearance, which is its distance from the nearest surface.
//!
//! Distances are measured to the triangles themselves and not to voxels, so a wall's angle and thickness do not affect
//! them.

use glam::{BVec4A, IVec3, Vec3, Vec4};

use crate::grid::{BRICK, BRICK_CELLS, Cell, Grid, Lattice, MAX_CLEARANCE_METERS, STEP_METERS, index_in_brick};
use crate::level::Face;
use crate::packed_face::{PackedFace, Quad};
use crate::progress::Stage;
use crate::surfaces::Surfaces;
use crate::threads;

/// Vertical distances count double. Otherwise a low ceiling would limit the clearance everywhere, and a room would seem
/// no wider than its doors.
pub(crate) const STRETCH: Vec3 = Vec3::new(1.0, 2.0, 1.0);
/// Faces that are this close to each other count as coincident.
const COINCIDENT_METERS: f32 = 0.002;
/// A cube of eight cells is measured against this many faces without narrowing them down first.
const FEW_FACES: usize = 16;

/// Fills in every cell's clearance and flags.
pub(crate) fn measure(grid: &mut Grid, surfaces: &Surfaces, threads: usize, stage: Stage) -> Option<()> {
    let (lattice, bricks) = (grid.lattice, grid.bricks.iter().zip(grid.cells.chunks_exact_mut(BRICK_CELLS)));
    threads::map(bricks, threads, &stage, || {
        let mut sampler = BrickSampler { lattice, faces: Vec::new(), candidates: Vec::new(), near: Vec::new() };
        move |(&brick, cells): (&IVec3, &mut [Cell])| {
            sampler.measure_brick(brick * BRICK, surfaces, cells);
            Some(())
        }
    })?;
    mark_covered(grid);
    mark_floored(grid);
    Some(())
}

/// Visits each column of cells, upwards or downwards, with a state for the column that starts at its default.
fn sweep<S: Copy + Default>(grid: &mut Grid, is_upwards: bool, visit: impl Fn(&mut Cell, &mut S)) {
    let in_order = |step: usize, count: usize| if is_upwards { count - 1 - step } else { step };
    let (mut states, mut last) = ([[S::default(); BRICK as usize]; BRICK as usize], None::<IVec3>);
    for number in (0..grid.bricks.len()).map(|step| in_order(step, grid.bricks.len())) {
        let (brick, cells) = (grid.bricks[number], &mut grid.cells[number * BRICK_CELLS..][..BRICK_CELLS]);
        if last.replace(brick).is_none_or(|last| (last - brick).abs() != IVec3::Y) {
            states.as_flattened_mut().fill(S::default());
        }
        for (z, states) in (0..).zip(&mut states) {
            for y in (0..BRICK as usize).map(|step| BRICK - 1 - in_order(step, BRICK as usize) as i32) {
                let row = &mut cells[index_in_brick(IVec3::new(0, y, z))..][..BRICK as usize];
                row.iter_mut().zip(&mut *states).for_each(|(cell, state)| visit(cell, state));
            }
        }
    }
}

fn mark_covered(grid: &mut Grid) {
    sweep(grid, false, |cell, is_covered: &mut bool| {
        *is_covered |= cell.clearance == 0;
        cell.flags |= u8::from(*is_covered) * Cell::COVERED;
    });
}

fn mark_floored(grid: &mut Grid) {
    sweep(grid, true, |cell, (is_floored, was_solid): &mut (bool, bool)| {
        *is_floored = (*was_solid & !cell.is(Cell::BEHIND)) | (!*was_solid & *is_floored);
        *was_solid = cell.clearance == 0;
        cell.flags |= u8::from(*is_floored) * Cell::FLOORED;
    });
}

/// Measures the cells of one brick at a time, by subdividing the brick as an octree.
struct BrickSampler {
    lattice: Lattice,
    /// The faces near the current brick, scaled by [`STRETCH`].
    faces: Vec<(PackedFace, Face)>,
    /// A stack with one list of candidates for each level of the octree that is being visited.
    candidates: Vec<Candidate>,
    /// The faces that may be nearest to the four cells that are being measured.
    near: Vec<NearFace>,
}

/// A face, as four cells see it.
struct NearFace {
    face: u32,
    square_distances: Vec4,
    /// The signed distances from its plane.
    heights: Vec4,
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

    /// Measures a cube against the candidates from index `start` on.
    fn measure_cube(&mut self, first: IVec3, side: i32, start: usize, cells: &mut [Cell]) {
        let end = self.candidates.len();
        let start = if side > 2 || end - start > FEW_FACES { self.narrow(first, side, start) } else { start };
        if side == 2 {
            [first, first + IVec3::Y].into_iter().for_each(|first| self.measure_quad(first, start, cells));
        } else {
            for octant in 0..8 {
                let step = IVec3::new(octant & 1, octant >> 1 & 1, octant >> 2);
                self.measure_cube(first + step * side / 2, side / 2, start, cells);
            }
        }
        self.candidates.truncate(end);
    }

    /// Pushes those of the candidates from index `start` on that may be nearest to a cell of the cube, with the nearest
    /// to its middle first. Returns the index at which they begin.
    fn narrow(&mut self, first: IVec3, side: i32, start: usize) -> usize {
        let ((middle, radius), end) = (self.bounding_sphere(first, side), self.candidates.len());
        let mut nearest = (MAX_CLEARANCE_METERS.powi(2), end);
        for index in start..end {
            let face = self.candidates[index].face;
            let distance = self.faces[face as usize].0.square_distance(middle);
            nearest = if distance < nearest.0 { (distance, self.candidates.len()) } else { nearest };
            self.candidates.push(Candidate { face, square_distance: distance });
        }
        if start < end {
            self.candidates.swap(end, nearest.1);
        }
        let reach = (nearest.0.sqrt() + 2.0 * radius).min(MAX_CLEARANCE_METERS + radius).powi(2);
        let mut kept = end;
        for index in end..self.candidates.len() {
            self.candidates[kept] = self.candidates[index];
            kept += usize::from(self.candidates[index].square_distance <= reach);
        }
        self.candidates.truncate(kept);
        end
    }

    /// Measures a level square of four cells together.
    fn measure_quad(&mut self, first: IVec3, start: usize, cells: &mut [Cell]) {
        let (corner, cell) = (self.lattice.point(first) * STRETCH, self.lattice.cell);
        let quad: Quad = [
            corner.x + Vec4::new(0.0, cell, 0.0, cell),
            Vec4::splat(corner.y),
            corner.z + Vec4::new(0.0, 0.0, cell, cell),
        ];
        let half = 0.501 * cell;
        let (touching, close) = (half * STRETCH.y, 3.0 * half * STRETCH.y);
        let mut squares = Vec4::splat(MAX_CLEARANCE_METERS.powi(2));
        self.near.clear();
        for &Candidate { face, .. } in &self.candidates[start..] {
            let packed = &self.faces[face as usize].0;
            // No point of a face is nearer than its plane. Close to a surface, the runners-up are needed too.
            let (heights, is_close) = (packed.heights(quad), squares.cmple(Vec4::splat(close * close)));
            let with_ties = (squares + 3.0 * close * COINCIDENT_METERS).max(Vec4::splat(touching * touching));
            if (heights * heights).cmplt(Vec4::select(is_close, with_ties, squares)).any() {
                let square_distances = packed.square_distances(quad, heights);
                squares = squares.min(square_distances);
                self.near.push(NearFace { face, square_distances, heights });
            }
        }
        let nearest = Vec4::new(squares.x.sqrt(), squares.y.sqrt(), squares.z.sqrt(), squares.w.sqrt());
        let is_close = nearest.cmple(Vec4::splat(close));
        let [behind, in_front] = if is_close.any() { self.sides(nearest, is_close) } else { [0; 2] };
        for (lane, nearest) in nearest.to_array().into_iter().enumerate() {
            // If a surface passes between two neighbouring cells, one of them is within half a cell of it. Marking
            // those cells as solid therefore makes every wall watertight.
            let touches = |near: &NearFace| {
                let (face, [x, y, z]) = (&self.faces[near.face as usize].1, &quad);
                near.square_distances[lane] <= touching * touching
                    && near.heights[lane].abs() <= half * (face.normal * STRETCH).length()
                    && face.scaled(STRETCH.recip()).offset_to(Vec3::new(x[lane], y[lane], z[lane]) / STRETCH).length()
                        <= half
            };
            let is_solid = nearest <= half || (nearest <= touching && self.near.iter().any(touches));
            let flags = (behind >> lane & 1) as u8 * Cell::BEHIND + (in_front >> lane & 1) as u8 * Cell::IN_FRONT;
            let air = Cell { clearance: ((nearest / STEP_METERS + 0.5) as u8).max(1), flags };
            cells[index_in_brick(first) + lane % 2 + lane / 2 * (BRICK * BRICK) as usize] =
                if is_solid { Cell::default() } else { air };
        }
    }

    /// The cells that are behind their nearest faces, and those in front, as one bit for each. Where two solids touch,
    /// a cell is behind one of them and so inside it. A two-sided wall, whose front and back are one part, has no
    /// inside. Being above a floor proves nothing, because a solid with no bottom face may stand on that floor.
    fn sides(&self, nearest: Vec4, is_close: BVec4A) -> [u32; 2] {
        let reach = (nearest + COINCIDENT_METERS) * (nearest + COINCIDENT_METERS);
        // The cells that a face is nearest to, and that lie squarely on one side of it.
        let facing = |near: &NearFace, side: f32| {
            let is_square = (near.heights * near.heights.abs() * side).cmpgt(0.9 * near.square_distances);
            (is_close & near.square_distances.cmple(reach) & is_square).bitmask()
        };
        let face = |near: &NearFace| &self.faces[near.face as usize].1;
        let (mut behind, mut in_front) = (0, 0);
        for near in &self.near {
            in_front |= if face(near).normal.y < 0.5 { facing(near, 1.0) } else { 0 };
            let backs = facing(near, -1.0);
            if backs != 0 {
                let same_part = self.near.iter().filter(|other| face(other).part == face(near).part);
                behind |= same_part.fold(backs, |backs, other| backs & !facing(other, 1.0));
            }
        }
        [behind, in_front & !behind]
    }
}
