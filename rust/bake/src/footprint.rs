//! Finds where there may be air between a floor and a roof, so that open ground takes no memory.

use glam::{IVec2, IVec3, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::grid::{BRICK, BRICK_CELLS, Lattice};
use crate::level::{Face, Level};
use crate::limits::MOST_CELLS;

/// A floor and a roof that are closer than this have no room between them.
const HEADROOM_METERS: f32 = 0.6;
/// A downward face that is larger than this is taken to be the underside of the ground. A smaller one may be a floor
/// with the wrong winding.
const UNDERSIDE_SQUARE_METERS: f32 = 200.0;
/// A face is a wall if the vertical part of its normal is less than this.
const WALL_NORMAL_Y: f32 = 0.05;
/// The grid extends this many cells above a roof and below a floor.
const MARGIN_CELLS: f32 = 3.0;

/// The columns of bricks that a bake needs.
pub(crate) struct Footprint {
    pub lattice: Lattice,
    /// The Y coordinates of the lowest and the highest brick in each column.
    columns: FxHashMap<IVec2, [i32; 2]>,
    brick_count: usize,
}

/// A face that is not a wall.
struct FloorOrRoof<'a> {
    face: &'a Face,
    bounds: [Vec3; 2],
    is_floor: bool,
}

impl FloorOrRoof<'_> {
    fn height_at(&self, point: Vec2) -> f32 {
        let Face { corners: [corner, ..], normal, .. } = self.face;
        corner.y - normal.xz().dot(point - corner.xz()) / normal.y
    }

    fn is_over(&self, point: Vec2) -> bool {
        let [a, b, c] = self.face.corners.map(|corner| corner.xz());
        [(a, b), (b, c), (c, a)].iter().all(|&(a, b)| (b - a).perp_dot(point - a) * self.face.normal.y <= 0.0)
    }
}

/// The heights of a floor and of the roof above it.
struct Span {
    floor: f32,
    roof: f32,
}

/// The lowest floor and the highest roof, if there is headroom between them.
fn span<'a>(
    surfaces: impl Iterator<Item = &'a FloorOrRoof<'a>>,
    heights: impl Fn(&FloorOrRoof) -> [f32; 2],
) -> Option<Span> {
    let [floor, roof] = surfaces.fold([f32::INFINITY, f32::NEG_INFINITY], |[floor, roof], surface| {
        let [low, high] = heights(surface);
        [if surface.is_floor { floor.min(low) } else { floor }, roof.max(high)]
    });
    (roof - floor >= HEADROOM_METERS).then_some(Span { floor, roof })
}

impl Footprint {
    /// Returns `None` as soon as it is clear that the level needs too many cells.
    pub fn of(level: &Level, cell: f32) -> Option<Self> {
        let mut footprint = Self { lattice: Lattice { cell }, columns: FxHashMap::default(), brick_count: 0 };
        let surface = |face| FloorOrRoof {
            face,
            bounds: Face::bounds(face),
            is_floor: face.normal.y > 0.0 || face.area() < UNDERSIDE_SQUARE_METERS,
        };
        let surfaces: Vec<_> =
            level.faces.iter().filter(|face| face.normal.y.abs() > WALL_NORMAL_Y).map(surface).collect();
        let corners =
            surfaces.iter().flat_map(|surface| surface.bounds).map(|corner| footprint.lattice.brick_at(corner).xz());
        if let Some((low, high)) = corners.map(|at| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
            let side = ((high - low).max_element() as u32 + 1).next_power_of_two() as i32;
            footprint.search(low, side, &surfaces.iter().collect::<Vec<_>>())?;
        }
        Some(footprint)
    }

    /// The bricks to allocate, column by column, and each column from the top down.
    pub fn bricks(&self) -> Vec<IVec3> {
        let mut columns: Vec<_> = self.columns.iter().collect();
        columns.sort_unstable_by_key(|(column, _)| (column.y, column.x));
        let stacks = columns.iter().map(|&(at, &[low, high])| (low..=high).rev().map(|y| IVec3::new(at.x, y, at.y)));
        stacks.flatten().collect()
    }

    /// Searches a square of columns as a quadtree, and skips each square that cannot contain a room.
    fn search(&mut self, first: IVec2, side: i32, surfaces: &[&FloorOrRoof]) -> Option<()> {
        let corner =
            |column: IVec2| self.lattice.point((column * BRICK).extend(0).xzy()).xz() - self.lattice.cell / 2.0;
        let (low, high) = (corner(first), corner(first + side));
        let reaches = |surface: &&FloorOrRoof| {
            surface.bounds[0].xz().cmple(high).all() && surface.bounds[1].xz().cmpge(low).all()
        };
        let surfaces: Vec<_> = surfaces.iter().copied().filter(reaches).collect();
        let all = || surfaces.iter().copied();
        let corners = [low, low.with_x(high.x), high.with_x(low.x), high];
        // The gap between two planes is widest at a corner of the square, so testing the corners rules out a large
        // sloping slab without subdividing it.
        if span(all(), |surface| surface.bounds.map(|corner| corner.y)).is_none()
            || corners.iter().all(|&corner| span(all(), |surface| [surface.height_at(corner); 2]).is_none())
        {
            return Some(());
        }
        if side > 1 {
            let mut quarters = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].into_iter();
            return quarters.try_for_each(|quarter| self.search(first + quarter * side / 2, side / 2, &surfaces));
        }
        let mut samples = corners.into_iter().map(|corner| corner.midpoint(low.midpoint(high)));
        samples.try_for_each(|at| {
            match span(all().filter(|surface| surface.is_over(at)), |surface| [surface.height_at(at); 2]) {
                Some(heights) => self.add(first, heights),
                None => Some(()),
            }
        })
    }

    /// Adds a column and its eight neighbours, which contain the walls and the air just outside the windows.
    fn add(&mut self, column: IVec2, Span { floor, roof }: Span) -> Option<()> {
        let margin = MARGIN_CELLS * self.lattice.cell;
        let [low, high] = [floor - margin, roof + margin].map(|height| self.lattice.brick_at(Vec3::Y * height).y);
        for step in 0..9 {
            let held = self.columns.entry(column + IVec2::new(step % 3, step / 3) - 1).or_insert([low, low - 1]);
            let grown = [held[0].min(low), held[1].max(high)];
            self.brick_count += ((grown[1] - grown[0]) - (held[1] - held[0])) as usize;
            *held = grown;
        }
        (self.brick_count <= MOST_CELLS / BRICK_CELLS).then_some(())
    }
}
