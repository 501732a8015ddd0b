//! The limits on a bake, which bound its memory and time.

use std::ops::RangeInclusive;

/// The default width of a voxel. It is small enough to find openings from 0.6 m across, in walls at any angle.
pub const DEFAULT_CELL_METERS: f32 = 0.2;
/// The widths that a cell may have.
pub const CELL_METERS: RangeInclusive<f32> = 0.05..=2.0;
/// The maximum number of cells in one bake. Each cell takes 6 bytes.
pub const MOST_CELLS: usize = 250_000_000;
/// The maximum number of triangles in one bake.
pub const MOST_TRIANGLES: usize = 10_000_000;

/// Why a level is not baked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// The cell size is outside [`CELL_METERS`].
    UnusableCell,
    /// The level has no usable triangle.
    Empty,
    /// The level has more than [`MOST_TRIANGLES`].
    TooDetailed,
    /// The level needs more than [`MOST_CELLS`].
    TooLarge {
        /// A larger cell size with which the level would fit, if there is one.
        cell: Option<f32>,
        /// As [`Plan::odd_headroom`](crate::Plan::odd_headroom).
        odd_headroom: Option<f32>,
    },
}
