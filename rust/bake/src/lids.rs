//! Gives ceilings to the rooms of a level that has none, as a top-down game's has not. A square of floor gets a lid if
//! it has walls nearly all round it, and the lid lies just under the tops of those walls.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use crate::level::{Face, LID, Level, REACH_METERS};
use crate::progress::Progress;
use crate::surfaces::Surfaces;

/// The size of the squares.
const TILE_METERS: f32 = 1.0;
/// No more squares than this are looked at, since a level with more would have too many cells.
const MOST_TILES: usize = 1_000_000;
/// Walls are looked for at these heights above the floor, in this many directions, and up to this far away. The second
/// height finds the wall above a window.
const WALL_METERS: [f32; 2] = [1.8, 2.35];
const DIRECTIONS: usize = 16;
const SIGHT_METERS: f32 = 40.0;
/// A square is indoors if it has a wall in this many of the directions.
const LEAST_WALLS: usize = 13;
/// A lid lies this far under the tops of the walls, so that it leaves no crack.
const SINK_METERS: f32 = 0.05;
/// The number of floors that are tried in each square, and of pieces that a wall is followed up through.
const MOST_LAYERS: usize = 4;

impl Level {
    /// Adds a ceiling over each walled place that has none. Returns `None` if the bake is cancelled.
    pub fn add_lids(&mut self, progress: &Progress) -> Option<()> {
        let (surfaces, stage) = (Surfaces::of(std::mem::take(&mut self.faces)), progress.stage(0.0..0.01));
        let top = surfaces.faces().iter().map(|face| face.bounds()[1].y).fold(-REACH_METERS, f32::max) + 1.0;
        let beside_walls = surfaces.faces().iter().filter(|face| face.normal.y.abs() < 0.5).flat_map(|wall| {
            let middle = wall.corners.iter().sum::<Vec3>() / 3.0;
            [-0.7, 0.7].map(|side| ((middle + wall.normal * side).xz() / TILE_METERS).floor().as_ivec2())
        });
        let mut seen = FxHashSet::default();
        let (mut waiting, mut next) = (beside_walls.filter(|&tile| seen.insert(tile)).collect::<Vec<_>>(), 0);
        let mut lids = BTreeMap::<[i32; 2], f32>::new();
        while let Some(&tile) = waiting.get(next).filter(|_| next < MOST_TILES) {
            stage.report(next, waiting.len())?;
            next += 1;
            let Some(height) = lid_height(&surfaces, tile, top) else { continue };
            // The lid reaches over the next squares too, and so over the walls and the furniture.
            for tile in (0..9).map(|step| tile + IVec2::new(step % 3, step / 3) - 1) {
                lids.entry(tile.into()).and_modify(|known| *known = known.min(height)).or_insert(height);
                waiting.extend(seen.insert(tile).then_some(tile));
            }
        }
        self.faces = surfaces.into_faces();
        self.faces
            .extend(quads(&lids).flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).filter_map(|it| Face::new(it, LID)));
        Some(())
    }
}

/// `None` if the square is outdoors, or already has a roof. `top` is above the whole level.
fn lid_height(surfaces: &Surfaces, tile: IVec2, top: f32) -> Option<f32> {
    // The point is off the middle, since walls tend to stand at round coordinates.
    let at = (tile.as_vec2() + Vec2::new(0.437, 0.561)) * TILE_METERS;
    let below = |&height: &f32| {
        let from = Vec3::new(at.x, height - 0.01, at.y);
        Some(from.y - surfaces.cast_at(from, Vec3::NEG_Y, f32::MAX, |face| face.normal.y > 0.0)?)
    };
    let highest = top - surfaces.cast(Vec3::new(at.x, top, at.y), Vec3::NEG_Y, f32::MAX)?;
    let mut floors = std::iter::successors(below(&top), below).take(MOST_LAYERS);
    let height = floors.find_map(|floor| height_of_walls(surfaces, Vec3::new(at.x, floor, at.y)))?;
    Some(height - SINK_METERS).filter(|&lid| highest < lid - 0.3)
}

/// The height that three quarters of the walls round a point reach. `None` if it is open on some side.
fn height_of_walls(surfaces: &Surfaces, on_floor: Vec3) -> Option<f32> {
    let mut tops = Vec::new();
    for step in 0..DIRECTIONS {
        let direction = Vec2::from_angle(TAU * (step as f32 + 0.3) / DIRECTIONS as f32).extend(0.0).xzy();
        let is_wall = |face: &Face| face.normal.y.abs() < 0.5;
        let wall = WALL_METERS
            .iter()
            .find_map(|&height| surfaces.hit(on_floor + Vec3::Y * height, direction, SIGHT_METERS, is_wall));
        tops.extend(wall.and_then(|(face, distance)| {
            let next = |&top: &f32| {
                let from = (on_floor + direction * (distance - 0.3)).with_y(top + 0.02);
                Some(surfaces.hit(from, direction, 0.6, is_wall)?.0.bounds()[1].y)
            };
            std::iter::successors(Some(face.bounds()[1].y), next).take(MOST_LAYERS).last()
        }));
        if step + 1 - tops.len() > DIRECTIONS - LEAST_WALLS {
            return None;
        }
    }
    tops.sort_by(f32::total_cmp);
    Some(tops[tops.len() / 4])
}

/// The lids, facing down, and the upright strips that close the steps between them.
fn quads(lids: &BTreeMap<[i32; 2], f32>) -> impl Iterator<Item = [Vec3; 4]> {
    lids.iter().flat_map(move |(&tile, &height)| {
        let corner = move |step: IVec2, y: f32| ((IVec2::from(tile) + step).as_vec2() * TILE_METERS).extend(y).xzy();
        let lid = [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y].map(|step| corner(step, height));
        let strip = move |[start, end]: [IVec2; 2], step: IVec2| {
            let other = *lids.get(&(IVec2::from(tile) + step).to_array())?;
            Some([corner(start, other), corner(end, other), corner(end, height), corner(start, height)])
        };
        let strips = [strip([IVec2::ONE, IVec2::X], IVec2::X), strip([IVec2::Y, IVec2::ONE], IVec2::Y)];
        strips.into_iter().flatten().chain([lid])
    })
}
