//! Measures a room's walls, for the sound that passes through them.

use glam::Vec3;

use crate::grid::{Grid, NO_AIR};
use crate::level::{Face, LID};
use crate::plan::WallSample;
use crate::surfaces::Surfaces;

/// A wall's other side is looked for up to this far behind it.
const THICKEST_METERS: f32 = 3.0;

/// The wall at the point `on_face`, seen from the point `in_room`. `None` for a floor or a ceiling, and for furniture,
/// which has the same room or a solid behind it.
pub(super) fn sample(
    grid: &Grid,
    surfaces: &Surfaces,
    face: &Face,
    [in_room, on_face]: [Vec3; 2],
) -> Option<WallSample> {
    let inwards = face.normal * face.normal.dot(on_face - in_room).signum();
    let is_other_side = |other: &Face| other.part == face.part && other.normal.dot(inwards) > 0.5;
    let thickness = surfaces.cast_at(on_face, inwards, THICKEST_METERS, is_other_side);
    let behind = grid.label_at(on_face + inwards * (thickness.unwrap_or(0.0) + 1.5 * grid.lattice.cell));
    let is_wall = face.normal.y.abs() < 0.5 && face.part != LID && behind != NO_AIR && behind != grid.label_at(in_room);
    is_wall.then_some(WallSample { part: face.part as usize, thickness })
}
