//! Cuts a long, low or bent region into cells, each of which is small enough to hold an even sound field.

use arrayvec::ArrayVec;
use glam::{Affine3A, UVec3, Vec3};

use super::overlap::Member;
use super::placed_shape::PlacedShape;
use super::region::Region;

/// The most cells in a region. A larger region gets larger cells.
pub(crate) const MOST_CELLS: usize = 48;
/// A region that is no longer than this many mean free paths is not cut.
const COMPACT_LENGTH: f32 = 3.0;
/// The size of a cell, in mean free paths.
const CELL_SIZE: f32 = 1.2;
/// Cells of different shapes become one if they are closer than this share of the size.
const MERGING_DISTANCE: f32 = 0.6;
/// A limit on the points that measure one shape.
const MOST_SAMPLES: f32 = 20_000.0;
/// A cell is left out of a blend if its Gaussian weight is below `exp(-FAINTEST_EXPONENT)` of the nearest one's.
const FAINTEST_EXPONENT: f32 = 4.0;

/// Cells by their index, with weights that add up to 1.
pub(crate) type Blend = ArrayVec<(usize, f32), MOST_CELLS>;

#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub center: Vec3,
    /// Its share of the region's volume.
    pub share: f32,
    /// The centre in the zone's space.
    local: Vec3,
}

/// The cells of one region. A compact region has none.
#[derive(Default)]
pub(crate) struct Cells {
    pub list: Vec<Cell>,
    /// The usual distance between two neighbours.
    pub spacing: f32,
    /// [`Region::sight`] for each pair of cells, row by row.
    pub sight: Vec<f32>,
}

impl Cells {
    /// Cuts a region that `transform` has placed in the world.
    pub fn of(region: &Region, transform: Affine3A) -> Self {
        let (sides, free_path) = (region.proportions(), region.mean_free_path());
        if region.is_empty() || sides.z <= COMPACT_LENGTH * free_path {
            return Self::default();
        }
        let most = MOST_CELLS as f32;
        let mut spacing = (CELL_SIZE * free_path).max(sides.z / most).max((sides.y * sides.z / most).sqrt());
        let mut list = cut(region, spacing);
        while list.len() > MOST_CELLS {
            spacing *= 1.2;
            list = cut(region, spacing);
        }
        let (volume, to_zone) = (list.iter().map(|cell| cell.share).sum::<f32>(), transform.inverse());
        for cell in &mut list {
            (cell.share, cell.local) = (cell.share / volume, to_zone.transform_point3(cell.center));
        }
        let mut sight = vec![1.0; list.len() * list.len()];
        for (row, column) in (0..list.len()).flat_map(|row| (0..row).map(move |column| (row, column))) {
            let share = region.sight([list[row].center, list[column].center]);
            (sight[row * list.len() + column], sight[column * list.len() + row]) = (share, share);
        }
        Self { list, spacing, sight }
    }

    /// Moves the cells with their zone.
    pub fn place(&mut self, transform: Affine3A) {
        self.list.iter_mut().for_each(|cell| cell.center = transform.transform_point3(cell.local));
    }

    /// The standard deviation of the Gaussian that [`Self::blend_at`] weights the cells by.
    pub fn blur(&self) -> f32 {
        self.spacing / 2.0
    }

    /// The cells that stand for a point in or near the region. The weights change smoothly as the point moves.
    pub fn blend_at(&self, region: &Region, point: Vec3) -> Blend {
        let per_square_meter = 0.5 / self.blur().powi(2);
        let exponent = |cell: &Cell| cell.center.distance_squared(point) * per_square_meter;
        let (least, floor) = (self.list.iter().map(exponent).fold(f32::INFINITY, f32::min), (-FAINTEST_EXPONENT).exp());
        let (mut blend, mut total) = (Blend::new(), 0.0);
        for (index, cell) in self.list.iter().enumerate().filter(|(_, cell)| exponent(cell) - least < FAINTEST_EXPONENT)
        {
            let weight = ((least - exponent(cell)).exp() - floor) * cell.share * region.sight([point, cell.center]);
            blend.push((index, weight));
            total += weight;
        }
        blend.iter_mut().for_each(|(_, weight)| *weight /= total.max(f32::MIN_POSITIVE));
        blend
    }

    /// The one cell that stands best for a point, or 0 if there are none.
    pub fn index_at(&self, region: &Region, point: Vec3) -> usize {
        let blend = self.blend_at(region, point);
        // Of two that are nearly equal the first is taken, so that rounding does not choose.
        let most = blend.iter().map(|&(_, weight)| weight).fold(0.0, f32::max);
        blend.iter().find(|&&(_, weight)| weight >= 0.99 * most).map_or(0, |&(index, _)| index)
    }
}

/// Cuts each shape along its own axes, and merges the cells that overlap. Their shares are volumes in cubic metres.
fn cut(region: &Region, spacing: f32) -> Vec<Cell> {
    let mut cells: Vec<Cell> = Vec::new();
    for part in &region.parts {
        let known = cells.len();
        for new in cut_shape(region, part, spacing) {
            let is_near = |cell: &&mut Cell| {
                let (distance, most) = (cell.center.distance(new.center), MERGING_DISTANCE * spacing);
                distance < most && distance + 4.0 * region.gaps_along([cell.center, new.center]) < most
            };
            match cells[..known].iter_mut().find(is_near) {
                Some(cell) => cell.add(new.center, new.share),
                None => cells.push(new),
            }
        }
    }
    cells
}

fn cut_shape(region: &Region, part: &PlacedShape, spacing: f32) -> impl Iterator<Item = Cell> {
    let sides = part.sides();
    let counts = (sides / spacing).round().clamp(Vec3::ONE, Vec3::splat(MOST_CELLS as f32));
    // The samples must be close enough together to find a narrow corridor in a wide outline.
    let wanted = (sides / counts / (0.5 * region.mean_free_path())).ceil().max(Vec3::splat(2.0));
    let thinning = ((wanted * counts).element_product() / MOST_SAMPLES).max(1.0).sqrt();
    let (counts, per_cell) = (counts.as_uvec3(), (wanted / thinning).ceil().min(Vec3::splat(64.0)).as_uvec3());
    let samples = (counts * per_cell).as_vec3();
    let volume = sides.element_product() / samples.element_product();
    lattice(counts).filter_map(move |place| {
        let mut cell = Cell { center: Vec3::ZERO, share: 0.0, local: Vec3::ZERO };
        let points = lattice(per_cell).map(|step| part.point_at(((place * per_cell + step).as_vec3() + 0.5) / samples));
        for point in points.filter(|&point| part.contains(point)) {
            cell.add(point, volume / region.parts.iter().filter(|other| other.contains(point)).count() as f32);
        }
        (cell.share > 0.0).then_some(cell)
    })
}

impl Cell {
    fn add(&mut self, point: Vec3, volume: f32) {
        self.share += volume;
        self.center = self.center.lerp(point, volume / self.share);
    }
}

fn lattice(counts: UVec3) -> impl Iterator<Item = UVec3> {
    let UVec3 { x: width, y: height, .. } = counts;
    (0..counts.element_product())
        .map(move |index| UVec3::new(index % width, index / width % height, index / (width * height)))
}
