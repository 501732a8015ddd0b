//! A sparse voxel grid. Its cells (voxels) are stored in cubic bricks, which exist only where the level may have rooms.

use std::ops::Range;

use glam::{IVec3, Vec3, Vec3A};
use rustc_hash::FxHashMap;

/// The largest clearance that a cell can store. A gap of twice this is too wide to count as a narrowing.
pub(crate) const MAX_CLEARANCE_METERS: f32 = 4.0;
/// The unit of [`Cell::clearance`].
pub(crate) const STEP_METERS: f32 = MAX_CLEARANCE_METERS / u8::MAX as f32;

/// A gap with less clearance than this is a crack, and joins nothing.
pub(crate) const CRACK_METERS: f32 = 0.15;

/// The number of cells along a brick's side.
pub(crate) const BRICK: i32 = 8;
pub(crate) const BRICK_CELLS: usize = (BRICK * BRICK * BRICK) as usize;
/// Steps that gather results from many bricks give each thread this many at a time.
const BATCH_BRICKS: usize = 64;
/// The number of cells along the side of a [`Halo`].
const HALO: i32 = BRICK + 2;
/// Offsets the grid, so that cell centres do not lie exactly on walls, which tend to stand at round coordinates.
const SHIFT_CELLS: Vec3 = Vec3::new(0.317, 0.371, 0.293);

/// The offsets to the six cells that share a face with a cell.
pub(crate) const STEPS: [IVec3; 6] = [IVec3::X, IVec3::Y, IVec3::Z, IVec3::NEG_X, IVec3::NEG_Y, IVec3::NEG_Z];

/// The label of a cell that is on a surface or inside a solid.
pub(crate) const NO_AIR: u32 = u32::MAX;
/// The label of the open air. Basins, and later rooms, are labelled from 1.
pub(crate) const OUTDOORS: u32 = 0;

/// Converts between positions in metres and the coordinates of cells.
#[derive(Clone, Copy)]
pub(crate) struct Lattice {
    /// The width of a cell, in metres.
    pub cell: f32,
}

impl Lattice {
    /// The middle of a cell.
    pub fn point(self, at: IVec3) -> Vec3 {
        (at.as_vec3() + SHIFT_CELLS) * self.cell
    }

    #[inline]
    pub fn cell_at(self, point: Vec3) -> IVec3 {
        (Vec3A::from(point) / self.cell + (0.5 - Vec3A::from(SHIFT_CELLS))).floor().as_ivec3()
    }

    pub fn brick_at(self, point: Vec3) -> IVec3 {
        self.cell_at(point).div_euclid(IVec3::splat(BRICK))
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Cell {
    /// The distance to the nearest surface, in units of [`STEP_METERS`]. It is 0 where a surface passes through the
    /// cell, so a path through cells with more clearance never crosses a surface.
    pub clearance: u8,
    pub flags: u8,
}

impl Cell {
    /// There is a surface somewhere above the cell.
    pub const COVERED: u8 = 1;
    /// The cell is just in front of a wall or ceiling.
    pub const IN_FRONT: u8 = 2;
    /// The cell is just behind a face, which suggests that it is inside a solid.
    pub const BEHIND: u8 = 4;
    /// The cell is on the boundary of its region: a neighbour has, or once had, another label.
    pub const BOUNDARY: u8 = 8;
    /// The first surface below the cell is a floor, and not the back of a ceiling.
    pub const FLOORED: u8 = 16;

    /// Air with less clearance than this is a crevice, too narrow for a listener's head.
    const EAR_METERS: f32 = 0.3;

    /// The clearance in metres.
    pub fn meters(self) -> f32 {
        f32::from(self.clearance) * STEP_METERS
    }

    pub fn is_crevice(self) -> bool {
        self.meters() < Self::EAR_METERS
    }

    pub fn is_crack(self) -> bool {
        self.meters() < CRACK_METERS
    }

    pub fn is(self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

pub(crate) struct Grid {
    pub lattice: Lattice,
    /// The coordinates of the bricks, column by column, and each column from the top down.
    pub bricks: Vec<IVec3>,
    /// The index of each brick in `bricks`.
    numbers: FxHashMap<IVec3, u32>,
    pub cells: Vec<Cell>,
    /// The region that each cell belongs to.
    pub labels: Vec<u32>,
}

/// The coordinates of a cell within its brick.
#[inline]
pub(crate) fn within_brick(index: usize) -> IVec3 {
    let index = (index % BRICK_CELLS) as i32;
    IVec3::new(index % BRICK, index / BRICK % BRICK, index / (BRICK * BRICK))
}

#[inline]
pub(crate) fn index_in_brick(at: IVec3) -> usize {
    (at & (BRICK - 1)).dot(IVec3::new(1, BRICK, BRICK * BRICK)) as usize
}

/// A value for each cell of a brick, and for the one layer of cells around it. Looking up a neighbour in a halo needs
/// no hash lookup and no special case at the edge of the brick.
pub(crate) type Halo<T> = [T; (HALO * HALO * HALO) as usize];

/// The change of index in a [`Halo`] for a given offset between cells.
pub(crate) const fn stride(step: IVec3) -> isize {
    (step.x + HALO * (step.y + HALO * step.z)) as isize
}

/// The index in a [`Halo`] of one of the brick's own cells.
#[inline]
pub(crate) fn in_halo(index: usize) -> usize {
    stride(within_brick(index) + 1) as usize
}

impl Grid {
    /// The bricks must be in the order of [`Grid::bricks`].
    pub fn new(lattice: Lattice, bricks: Vec<IVec3>) -> Self {
        let (numbers, count) = (bricks.iter().copied().zip(0..).collect(), bricks.len() * BRICK_CELLS);
        Self { lattice, bricks, numbers, cells: vec![Cell::default(); count], labels: vec![NO_AIR; count] }
    }

    pub fn coordinates_of(&self, index: usize) -> IVec3 {
        self.bricks[index / BRICK_CELLS] * BRICK + within_brick(index)
    }

    /// The index of a brick's first cell.
    pub fn start_of(&self, brick: IVec3) -> Option<usize> {
        self.numbers.get(&brick).map(|&number| number as usize * BRICK_CELLS)
    }

    pub fn index_of(&self, at: IVec3) -> Option<usize> {
        Some(self.start_of(at >> BRICK.ilog2())? + index_in_brick(at))
    }

    /// Places outside the grid count as outdoors.
    pub fn label_at(&self, point: Vec3) -> u32 {
        self.index_of(self.lattice.cell_at(point)).map_or(OUTDOORS, |index| self.labels[index])
    }

    /// Moves a cell to another region.
    pub fn relabel(&mut self, at: IVec3, label: u32) {
        let Some(index) = self.index_of(at) else { return };
        self.labels[index] = label;
        for index in STEPS.map(|step| self.index_of(at + step)).into_iter().flatten().chain([index]) {
            self.cells[index].flags |= Cell::BOUNDARY;
        }
    }

    /// The numbers of all bricks, in batches.
    pub fn batches(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<> {
        let count = self.bricks.len();
        (0..count).step_by(BATCH_BRICKS).map(move |first| first..count.min(first + BATCH_BRICKS))
    }

    pub fn neighbourhood(&self, brick: usize) -> Neighbourhood {
        let around = |step: usize| IVec3::new(step as i32 % 3, step as i32 / 3 % 3, step as i32 / 9) - 1;
        Neighbourhood(std::array::from_fn(|step| self.start_of(self.bricks[brick] + around(step))))
    }

    /// The labels in and around a brick. Cells outside the grid count as outdoors.
    pub fn labels_around(&self, brick: usize) -> Halo<u32> {
        self.neighbourhood(brick).gather(&self.labels, OUTDOORS)
    }
}

/// The index of the first cell of a brick, and of each of the 26 bricks around it.
pub(crate) struct Neighbourhood([Option<usize>; 27]);

impl Neighbourhood {
    /// Copies the brick's halo from `values`, which has one for each cell of the grid. Cells outside the grid get
    /// `beyond`.
    pub fn gather<T: Copy>(&self, values: &[T], beyond: T) -> Halo<T> {
        const SIDE: usize = BRICK as usize;
        let mut halo = [beyond; _];
        // Along one axis, each of the three bricks gives these of its cells, which begin at this place in the halo.
        let spans = [(SIDE - 1..SIDE, 0), (0..SIDE, 1), (0..1, SIDE + 1)];
        let rows = halo.as_chunks_mut::<{ HALO as usize }>().0;
        for (number, starts) in self.0.as_chunks::<3>().0.iter().enumerate() {
            let [(ys, first_y), (zs, first_z)] = [&spans[number % 3], &spans[number / 3]];
            for (x, start) in starts.iter().enumerate() {
                let Some(start) = *start else { continue };
                let brick = values[start..start + BRICK_CELLS].as_chunks::<SIDE>().0;
                for (z, halo_z) in zs.clone().zip(*first_z..) {
                    let from = &brick[SIDE * z..][ys.clone()];
                    let pairs = rows[HALO as usize * halo_z + first_y..].iter_mut().zip(from);
                    match x {
                        0 => pairs.for_each(|(row, cells)| row[0] = cells[SIDE - 1]),
                        1 => pairs.for_each(|(row, cells)| row[1..=SIDE].copy_from_slice(cells)),
                        _ => pairs.for_each(|(row, cells)| row[SIDE + 1] = cells[0]),
                    }
                }
            }
        }
        halo
    }

    /// The index in the grid of the cell at these coordinates, which count from the brick's first cell.
    pub fn index_of(&self, at: IVec3) -> Option<usize> {
        Some(self.0[((at + BRICK) >> BRICK.ilog2()).dot(IVec3::new(1, 3, 9)) as usize]? + index_in_brick(at))
    }
}

/// Finds the cells of one small part of the grid, with no hash lookup.
pub(crate) struct GridWindow {
    /// The coordinates of its lowest brick, and its size in bricks.
    low: IVec3,
    size: IVec3,
    starts: Vec<Option<usize>>,
}

impl GridWindow {
    /// The window onto a box, whose corners are in metres.
    pub fn onto(grid: &Grid, [low, high]: [Vec3; 2]) -> Self {
        let (low, size) = (grid.lattice.brick_at(low), grid.lattice.brick_at(high) - grid.lattice.brick_at(low) + 1);
        let brick = |index: i32| low + IVec3::new(index % size.x, index / size.x % size.y, index / (size.x * size.y));
        Self { low, size, starts: (0..size.element_product()).map(|index| grid.start_of(brick(index))).collect() }
    }

    /// As [`Grid::index_of`], for a cell within the window.
    #[inline]
    pub fn index_of(&self, at: IVec3) -> Option<usize> {
        let brick = (at >> BRICK.ilog2()) - self.low;
        let number = brick.x + self.size.x * (brick.y + self.size.y * brick.z);
        Some((*self.starts.get(number as usize)?)? + index_in_brick(at))
    }
}
