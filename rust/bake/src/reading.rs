//! Copies a level's triangles, leaving out the open terrain that no room can be near.

use glam::{IVec2, Vec3, Vec3Swizzles};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use rustc_hash::FxHashMap;

use crate::level::{Face, Level, REACH_METERS};
use crate::limits::{MOST_TRIANGLES, Refusal};

/// A part is terrain if it has at least this many triangles, all of which face up, and is at least this long and wide.
const TERRAIN_TRIANGLES: usize = 512;
const TERRAIN_METERS: f32 = 30.0;
/// A level with fewer triangles of terrain than this keeps them all.
const FILTERED_TRIANGLES: usize = 50_000;
/// The other parts' faces are gathered into square tiles of this size.
const TILE_METERS: f32 = 4.0;
/// A tile is built on if it has this much floor, roof or wide wall. A tree's trunk or a post has less.
const BUILT_SQUARE_METERS: f32 = 2.0;
const WIDE_WALL_METERS: f32 = 1.5;
/// Terrain is kept up to this far beside and above what is built.
const MARGIN_METERS: Vec3 = Vec3::new(8.0, 1.0, 8.0);

impl Level {
    /// Reads the parts numbered from 0 to `count`, and refuses an oversized level before it copies any. `triangles_of`
    /// is called up to three times for each part.
    ///
    /// The corners should run anticlockwise as seen from the air, but the winding is used only to tell air from the
    /// inside of a solid. Triangles that are degenerate, not finite or too far away are ignored.
    pub fn read<I: Iterator<Item = [Vec3; 3]>>(
        count: usize,
        triangles_of: impl Fn(usize) -> I,
    ) -> Result<Self, Refusal> {
        let faces_of = |part: usize| triangles_of(part).filter_map(move |corners| Face::new(corners, part as u32));
        let (mut is_terrain, mut total, mut terrain) = (Vec::with_capacity(count), 0, 0);
        for part in 0..count {
            let (size, is_ground) = survey(triangles_of(part));
            is_terrain.push(is_ground);
            *(if is_ground { &mut terrain } else { &mut total }) += size;
            if total > MOST_TRIANGLES {
                return Err(Refusal::TooDetailed);
            }
        }
        if terrain < FILTERED_TRIANGLES {
            is_terrain.fill(false);
        }
        let others = (0..count).filter(|&part| !is_terrain[part]).flat_map(faces_of);
        let built = if is_terrain.contains(&true) { built_places(others) } else { Bvh::new() };
        let all_built = built.root_aabb();
        let mut faces = Vec::with_capacity(total);
        for (part, is_terrain) in is_terrain.into_iter().enumerate() {
            let is_wanted = |corners: &[Vec3; 3]| {
                let bounds = Aabb::from_points(*corners);
                !is_terrain || (all_built.intersects(&bounds) && built.intersect_aabb(&bounds).next().is_some())
            };
            let wanted = triangles_of(part).filter(is_wanted).filter_map(|corners| Face::new(corners, part as u32));
            faces.extend(wanted.take(MOST_TRIANGLES + 1 - faces.len()));
        }
        (faces.len() <= MOST_TRIANGLES).then(|| Self { faces, ..Self::default() }).ok_or(Refusal::TooDetailed)
    }
}

/// Counts a part's triangles, and says whether it is terrain. The holes of a height map are not finite.
fn survey(triangles: impl Iterator<Item = [Vec3; 3]>) -> (usize, bool) {
    let (mut count, mut faces_up, mut bounds) = (0, true, Aabb::new_invalid());
    for [a, b, c] in triangles {
        let across = (b - a).cross(c - a);
        count += 1;
        if across.is_finite() && across != Vec3::ZERO {
            faces_up &= across.y > 0.001 * across.abs().max_element();
            bounds.take_point(a);
        }
    }
    (count, faces_up && count >= TERRAIN_TRIANGLES && bounds.extents().xz().min_element() >= TERRAIN_METERS)
}

/// Boxes that hold everything under or near what is built.
fn built_places(faces: impl Iterator<Item = Face>) -> Bvh {
    let mut tiles = FxHashMap::<IVec2, (Aabb, f32)>::default();
    for face in faces {
        let bounds = Aabb::from_points(face.corners);
        if face.normal.y.abs() > 0.5 || bounds.extents().xz().length() >= WIDE_WALL_METERS {
            let tile = tiles.entry((bounds.center().xz() / TILE_METERS).floor().as_ivec2()).or_insert((bounds, 0.0));
            *tile = (tile.0.merged(&bounds), tile.1 + face.area());
        }
    }
    let built = tiles.into_values().filter(|&(_, area)| area >= BUILT_SQUARE_METERS);
    let boxes =
        built.map(|(it, _)| Aabb::new((it.mins - MARGIN_METERS).with_y(-REACH_METERS), it.maxs + MARGIN_METERS));
    Bvh::from_iter(BvhBuildStrategy::Binned, boxes.enumerate())
}
