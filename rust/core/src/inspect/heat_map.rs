//! The heat map: a source's level over one floor, found on a coarse grid first and then refined.

use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};

use super::explain::{Inspector, Source};
use crate::engine::Propagator;
use crate::geometry::is_usable_point;
use crate::scene::RayCaster;
use crate::units::Decibels;

const MAX_CELLS_ACROSS: f32 = 112.0;
const FINEST_CELL_METERS: f32 = 0.2;
/// The first pass measures one cell in this many along each axis.
const COARSEST_STRIDE: u32 = 8;
/// How far the map extends past the rooms, how far past a source with no rooms, and at most how far from the source.
const MARGIN_METERS: f32 = 3.0;
const OPEN_AIR_METERS: f32 = 14.0;
const FURTHEST_METERS: f32 = 40.0;

/// Levels on a grid of square cells, in rows along X.
pub struct HeatMap {
    /// The lowest X and Z, at the height of the floor.
    pub corner: Vec3,
    /// The width of a cell, in metres.
    pub cell: f32,
    /// The number of cells along X and Z.
    pub size: UVec2,
    /// The level of each cell, from [`super::Inspector::level_of`].
    pub levels: Vec<Decibels>,
    source: Source,
    /// The cells still to measure, in reverse order. Each has the width of the square that its level fills until a
    /// finer pass.
    pending: Vec<(UVec2, u32)>,
}

impl HeatMap {
    /// Levels are taken this far above the floor.
    pub const EAR_METERS: f32 = 1.5;

    /// The height of the floor that a source is on. With no room or collider under it, this is the median of the rooms'
    /// floors.
    pub fn floor_of(core: &Propagator, source: &Source) -> f32 {
        let (scene, position) = (&core.scene, position_of(core, source));
        let bottom = |zone| Some(scene.zones[zone].region.bounds()?.mins.y);
        let ground = || {
            let Source::Sound(sound) = source else { return None };
            let colliders = core.obstacles.colliders.current();
            Some(
                colliders
                    .cast(position + Vec3::Y * 0.1, position - Vec3::Y * FURTHEST_METERS, &sound.carriers)?
                    .point
                    .y,
            )
        };
        let usual = || {
            let mut floors: Vec<_> = scene.zones.iter().filter_map(|(zone, _)| bottom(zone)).collect();
            floors.sort_by(f32::total_cmp);
            floors.get(floors.len() / 2).copied()
        };
        scene.room_at(position + Vec3::Y * 0.01).and_then(bottom).or_else(ground).or_else(usual).unwrap_or(0.0)
    }

    /// A map that covers the source and the rooms on a floor. It is silent until [`Self::refine`] fills it in.
    pub fn new(core: &Propagator, source: Source, floor: f32) -> Self {
        let (middle, listener) = (position_of(core, &source).xz(), floor + Self::EAR_METERS);
        let rooms = core.scene.zones.iter().filter(|(_, placed)| !placed.zone.outdoors);
        let rooms = rooms.filter_map(|(_, placed)| placed.region.bounds());
        let mut rooms = rooms.filter(|bounds| (bounds.mins.y..bounds.maxs.y).contains(&listener)).peekable();
        let margin = if rooms.peek().is_some() { MARGIN_METERS } else { OPEN_AIR_METERS };
        let (low, high) =
            rooms.fold((middle, middle), |(low, high), room| (low.min(room.mins.xz()), high.max(room.maxs.xz())));
        let (low, high) = ((low - margin).max(middle - FURTHEST_METERS), (high + margin).min(middle + FURTHEST_METERS));
        let cell = ((high - low).max_element() / MAX_CELLS_ACROSS).max(FINEST_CELL_METERS);
        let size = ((high - low) / cell).ceil().as_uvec2().max(UVec2::ONE);
        let cells = (0..size.y).flat_map(|z| (0..size.x).map(move |x| UVec2::new(x, z)));
        let mut pending: Vec<_> = cells.map(|at| (at, 1 << (at.x | at.y | COARSEST_STRIDE).trailing_zeros())).collect();
        pending.sort_by_key(|&(_, stride)| stride);
        let levels = vec![Decibels::SILENT; pending.len()];
        Self { corner: Vec3::new(low.x, floor, low.y), cell, size, levels, source, pending }
    }

    /// Measures one more cell. Returns false if none was left.
    pub fn refine(&mut self, inspector: &Inspector) -> bool {
        let Some((at, stride)) = self.pending.pop() else { return false };
        let offset = (at.as_vec2() + 0.5) * self.cell;
        let level = inspector.level_of(&self.source, self.corner + Vec3::new(offset.x, Self::EAR_METERS, offset.y));
        let end = (at + stride).min(self.size);
        for row in self.levels.chunks_mut(self.size.x as usize).take(end.y as usize).skip(at.y as usize) {
            row[at.x as usize..end.x as usize].fill(level);
        }
        true
    }

    /// Its width and depth in metres.
    pub fn extent(&self) -> Vec2 {
        self.size.as_vec2() * self.cell
    }

    /// The share of the cells that have been measured.
    pub fn done(&self) -> f32 {
        1.0 - self.pending.len() as f32 / self.levels.len() as f32
    }
}

fn position_of(core: &Propagator, source: &Source) -> Vec3 {
    let position = match source {
        Source::Sound(sound) => Some(sound.nearest(sound.position)),
        &Source::Bed(bed) => core.scene.beds.get(bed).map(|placed| placed.bed.position),
    };
    position.filter(|&position| is_usable_point(position)).unwrap_or_default()
}
