//! Takes cross-sections of the air around an opening, to find where it is narrowest and how large it is there.

use glam::{IVec2, Mat3, Quat, Vec2, Vec3};

use super::contacts::Contact;
use crate::grid::{Cell, Grid, GridWindow, OUTDOORS};
use crate::plan::{Opening, OpeningKind};
use crate::surfaces::{Surfaces, dominant_yaw};

/// A slice counts as inside the wall while its area is at most this many times that of the narrowest slice.
const WALL_AREA_RATIO: f32 = 1.35;
/// The depth of a corridor's mouth, in slices. It puts the middle of the portal between the corridor's walls.
const MOUTH_SLICES: usize = 4;
/// Slices are taken up to this far past the last one that surfaces enclose.
const PAST_METERS: f32 = 0.35;
/// A slice that fills less than this fraction of its bounding rectangle is split into several rectangles. The L-shaped
/// gap around a shelf is an example.
const LEAST_FILL: f32 = 0.6;
/// A patch whose area is more than this many cell faces is sampled once in each cell's width, and not twice.
const LARGE_CELLS: f32 = 600.0;

/// The narrowest cross-section near a contact.
#[derive(Default)]
pub(super) struct Narrowing {
    /// The rectangles that cover it. There are none if no air was found.
    pub rectangles: Vec<Opening>,
    /// Whether surfaces bound it on every side.
    pub is_enclosed: bool,
}

/// The air in one plane.
struct Slice {
    /// The signed distance of the plane from the contact, in units of the sample spacing.
    step: i32,
    samples: Vec<IVec2>,
}

/// The parallel slices through one patch of contacts.
pub(super) struct CrossSections<'a> {
    grid: &'a Grid,
    window: GridWindow,
    surfaces: &'a Surfaces,
    /// The labels on the -Z and +Z sides.
    labels: [u32; 2],
    origin: Vec3,
    axes: Mat3,
    /// The distance between samples, and between slices, in metres.
    spacing: f32,
    /// The number of samples along X and Y, starting at `origin`.
    extent: IVec2,
}

impl<'a> CrossSections<'a> {
    /// The narrowest slice is searched for up to this far on each side of a patch.
    pub const REACH_METERS: f32 = 1.4;

    pub fn through(patch: &[Contact], normal: Vec3, labels: [u32; 2], grid: &'a Grid, surfaces: &'a Surfaces) -> Self {
        let bounds = |across: Vec3| {
            let axes = Mat3::from_cols(across, normal.cross(across), normal);
            let local = patch.iter().map(|contact| axes.transpose() * (contact.point - patch[0].point));
            let (low, high) = local.fold((Vec3::ZERO, Vec3::ZERO), |(low, high), at| (low.min(at), high.max(at)));
            (axes, low, high)
        };
        let across = match normal.y.abs() > 0.98 {
            true => along_rim(patch, normal, surfaces, grid.lattice.cell),
            false => Vec3::Y.cross(normal).normalize(),
        };
        let (axes, low, high) = bounds(across);
        let is_large = (high.x - low.x) * (high.y - low.y) > LARGE_CELLS * grid.lattice.cell.powi(2);
        let spacing = grid.lattice.cell * if is_large { 1.0 } else { 0.5 };
        let margin = Vec3::new(3.0, 3.0, 0.0) * grid.lattice.cell;
        let extent = ((high - low + 2.0 * margin).truncate() / spacing).as_ivec2() + 1;
        let reach = (high - low) / 2.0 + margin + Vec3::Z * Self::REACH_METERS + 2.0 * grid.lattice.cell;
        let (middle, reach) = (patch[0].point + axes * low.midpoint(high), axes.abs() * reach);
        let window = GridWindow::onto(grid, [middle - reach, middle + reach]);
        Self { grid, window, surfaces, labels, origin: patch[0].point + axes * (low - margin), axes, spacing, extent }
    }

    /// Finds the narrowest slice of the air that lies along the normal through `point`.
    pub fn narrowest(&self, point: Vec3) -> Narrowing {
        let local = self.axes.transpose() * (point - self.origin);
        let seed = (local.truncate() / self.spacing).round().as_ivec2();
        let reach = (Self::REACH_METERS / self.spacing).ceil() as i32;
        let depth = |step: i32| local.z + step as f32 * self.spacing;
        let mut slices = vec![Slice { step: 0, samples: self.slice(seed, depth(0)) }];
        for sign in [-1, 1] {
            let is_in_opening = !slices[0].samples.is_empty() && self.encloses(&slices[0].samples);
            let mut last_enclosed = is_in_opening.then_some(0);
            for step in (1..=reach).map(|step| sign * step) {
                let samples = self.slice(seed, depth(step));
                if samples.is_empty() {
                    break;
                }
                // Once the slices have passed through an opening and into the room beyond, the rest are of no use.
                last_enclosed = self.encloses(&samples).then_some(step).or(last_enclosed);
                slices.push(Slice { step, samples });
                if last_enclosed.is_some_and(|last| (step - last).abs() as f32 * self.spacing >= PAST_METERS) {
                    break;
                }
            }
        }
        slices.retain(|slice| !slice.samples.is_empty());
        slices.sort_by_key(|slice| slice.step);
        // A slice that reaches the edge of the sampled area is larger than its samples show, so it counts double.
        let area = |slice: &Slice| slice.samples.len() * if self.encloses(&slice.samples) { 1 } else { 2 };
        let areas: Vec<_> = slices.iter().map(area).collect();
        let area = |index: usize| areas[index];
        // The cost grows with distance, so that an unrelated narrow gap further away does not beat the opening.
        let cost = |&index: &usize| area(index) as i32 * (2 * reach + slices[index].step.abs());
        let Some(best) = (0..slices.len()).min_by_key(cost) else { return Narrowing::default() };
        let is_narrow = |&index: &usize| (area(index) as f32) <= WALL_AREA_RATIO * area(best) as f32;
        let first = (0..=best).rev().take_while(is_narrow).last().unwrap_or(best);
        let last = (best..slices.len()).take_while(is_narrow).last().unwrap_or(best);
        // If the narrow part continues to the end of the search, it is a corridor, and the opening is its mouth.
        let least = (first..=last).min_by_key(|&index| area(index)).unwrap_or(best);
        let (first, last) = match [first, last].map(|end| slices[end].step.abs() == reach) {
            [true, true] => (best, best),
            [true, false] => (last.saturating_sub(MOUTH_SLICES).max(first), last),
            [false, true] => (first, (first + MOUTH_SLICES).min(last)),
            [false, false] => (first, last),
        };
        let middle = (depth(slices[first].step) + depth(slices[last].step)) / 2.0;
        // Cells within half a cell of a surface count as solid, which makes a wall seem one cell thicker than it is.
        let thickness = ((last - first + 1) as f32 * self.spacing - self.grid.lattice.cell).max(self.spacing / 2.0);
        let is_enclosed = self.encloses(&slices[least].samples);
        let pieces = rectangles(std::mem::take(&mut slices[least].samples), 2);
        Narrowing {
            rectangles: pieces.iter().map(|samples| self.fit(samples, middle, thickness)).collect(),
            is_enclosed,
        }
    }

    fn encloses(&self, samples: &[IVec2]) -> bool {
        samples.iter().all(|at| at.cmpgt(IVec2::ZERO).all() && at.cmplt(self.extent - 1).all())
    }

    fn point(&self, at: Vec2, depth: f32) -> Vec3 {
        self.origin + self.axes * (at * self.spacing).extend(depth)
    }

    /// Flood-fills the air in one plane from `seed`, and returns the samples that it reaches.
    fn slice(&self, seed: IVec2, depth: f32) -> Vec<IVec2> {
        let mut is_seen = vec![false; self.extent.element_product() as usize];
        let (start, [right, up]) =
            (self.point(Vec2::ZERO, depth), [0, 1].map(|axis| self.axes.col(axis) * self.spacing));
        let (mut samples, mut waiting) = (Vec::new(), vec![seed]);
        let is_inside = |at: IVec2| at.cmpge(IVec2::ZERO).all() && at.cmplt(self.extent).all();
        waiting.retain(|&at| is_inside(at));
        waiting.iter().for_each(|at| is_seen[(at.x + at.y * self.extent.x) as usize] = true);
        while let Some(at) = waiting.pop() {
            if !self.is_air(start + right * at.x as f32 + up * at.y as f32) {
                continue;
            }
            samples.push(at);
            for next in [at + IVec2::Y, at - IVec2::Y, at + IVec2::X, at - IVec2::X] {
                if is_inside(next) && !std::mem::replace(&mut is_seen[(next.x + next.y * self.extent.x) as usize], true)
                {
                    waiting.push(next);
                }
            }
        }
        samples
    }

    /// Whether a point is in the air of either room. Near a boundary it also tests the triangles, because a point can
    /// lie on a thin, slanted wall while its nearest cell is air.
    #[inline]
    fn is_air(&self, point: Vec3) -> bool {
        let Some(index) = self.window.index_of(self.grid.lattice.cell_at(point)) else {
            return self.labels.contains(&OUTDOORS);
        };
        let (label, cell) = (self.grid.labels[index], self.grid.cells[index]);
        let is_by_surface = cell.is(Cell::BOUNDARY) && cell.meters() < 2.5 * self.grid.lattice.cell;
        (label == self.labels[0] || label == self.labels[1])
            && !(is_by_surface && self.surfaces.is_within(point, 0.6 * self.spacing))
    }

    /// Fits a rectangle around the samples, and moves each side out to the surface next to it.
    fn fit(&self, samples: &[IVec2], depth: f32, thickness: f32) -> Opening {
        let reach = 4.0 * self.spacing;
        let side = |direction: IVec2| {
            let (last, outwards) = (
                samples.iter().map(|at| at.dot(direction)).max().unwrap_or(0),
                self.axes * direction.as_vec2().extend(0.0),
            );
            // Measure from one sample further in, which is certain to be in the air.
            let mut rim: Vec<_> = samples.iter().filter(|at| at.dot(direction) == last).collect();
            rim.sort_unstable_by_key(|at| at.to_array());
            let gap = |&&at: &&IVec2| {
                let (point, mut nearest) = (self.point((at - direction).as_vec2(), depth), None::<f32>);
                self.surfaces.around(point, reach, |_, offset| {
                    let ahead = -offset.dot(outwards);
                    if ahead > 0.7 * offset.length() {
                        nearest = Some(nearest.map_or(ahead, |nearest| nearest.min(ahead)));
                    }
                });
                nearest
            };
            let mut gaps: Vec<_> = rim.iter().step_by(rim.len().div_ceil(5)).filter_map(gap).collect();
            gaps.sort_by(f32::total_cmp);
            (last - 1) as f32 + gaps.get(gaps.len() / 2).map_or(1.5, |gap| gap / self.spacing)
        };
        let (low, high) = (-Vec2::new(side(-IVec2::X), side(-IVec2::Y)), Vec2::new(side(IVec2::X), side(IVec2::Y)));
        Opening {
            center: self.point(low.midpoint(high), depth),
            rotation: Quat::from_mat3(&self.axes).normalize(),
            size: ((high - low).abs() * self.spacing).extend(thickness),
            rooms: self.labels.map(|label| (label as usize).checked_sub(1)),
            kind: OpeningKind::Window,
        }
    }
}

/// The direction of the sides of a horizontal opening, taken from the surfaces around its rim.
fn along_rim(patch: &[Contact], normal: Vec3, surfaces: &Surfaces, cell: f32) -> Vec3 {
    let offsets = patch
        .iter()
        .step_by(patch.len().div_ceil(200))
        .filter_map(|contact| surfaces.nearest(contact.point, 2.0 * cell));
    let yaw = dominant_yaw(offsets.map(|(_, offset)| offset.with_y(0.0).normalize_or_zero()));
    (Quat::from_rotation_y(yaw) * Vec3::X).reject_from_normalized(normal).normalize()
}

/// Splits a slice into pieces that are nearly rectangular, recursing at most `cuts` times.
fn rectangles(samples: Vec<IVec2>, cuts: u32) -> Vec<Vec<IVec2>> {
    let bounds = |samples: &mut dyn Iterator<Item = IVec2>| {
        samples.map(|at| (at, at + 1)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    };
    let area = |samples: &mut dyn Iterator<Item = IVec2>| {
        bounds(samples).map_or(0, |(low, high)| (high - low).element_product())
    };
    let Some((low, high)) = bounds(&mut samples.iter().copied()) else { return Vec::new() };
    if cuts == 0 || samples.len() as f32 >= LEAST_FILL * (high - low).element_product() as f32 {
        return vec![samples];
    }
    // Only the two ends of each row and column can affect the rectangle round the samples on one side of a line.
    let ends = [0, 1].map(|axis| {
        let mut ends = vec![None::<[IVec2; 2]>; (high - low)[axis] as usize];
        for &at in &samples {
            let [first, last] = ends[(at - low)[axis] as usize].get_or_insert([at; 2]);
            (*first, *last) = (first.min(at), last.max(at));
        }
        ends.into_iter().flatten().flatten().collect::<Vec<_>>()
    });
    let lines = (0..2).flat_map(|axis| (low[axis] + 1..high[axis]).map(move |at| (axis, at)));
    let covered = |&(axis, line): &(usize, i32)| {
        [true, false]
            .map(|side| area(&mut ends[axis].iter().copied().filter(|at| (at[axis] < line) == side)))
            .iter()
            .sum::<i32>()
    };
    let Some((axis, line)) = lines.min_by_key(covered) else { return vec![samples] };
    let (before, after) = samples.into_iter().partition(|at| at[axis] < line);
    [before, after].into_iter().flat_map(|half| rectangles(half, cuts - 1)).collect()
}
