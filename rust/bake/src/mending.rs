//! Mends the borders that cut off sound which is in plain sight. A room gets the opening to the outdoors that it lacks,
//! and any other border is removed by merging its two sides.

use std::cmp::Reverse;

use glam::{Mat3, Quat, Vec3};
use ordered_float::OrderedFloat;
use parry3d::bounding_volume::Aabb;
use petgraph::unionfind::UnionFind;

use crate::grid::{Grid, OUTDOORS};
use crate::plan::{Opening, OpeningKind, Room};
use crate::room_merging;
use crate::sight_lines::Findings;

/// Borders are mended, the worst first, until no more than this share of the level's lines fail.
const LEVEL_SHARE: f32 = 0.002;
/// A border is also mended if it fails this share of the lines that end in one of its rooms.
const ROOM_SHARE: f32 = 0.05;
/// Fewer failures than this are not held against a border.
const LEAST_FAILURES: usize = 3;
/// Leaks that are this close to each other are one opening. A room that needs more openings than this is outdoors.
const OPENING_METERS: f32 = 3.0;
const MOST_OPENINGS: usize = 6;
/// An added opening reaches this far past the leaks that were seen.
const MARGIN_METERS: f32 = 0.15;

/// Mends the borders that the findings blame, and returns whether it changed anything. A room that has changed becomes
/// `None`, since it needs new shapes.
pub(crate) fn mend(
    findings: &Findings,
    grid: &mut Grid,
    rooms: &mut Vec<Option<Room>>,
    openings: &mut Vec<Opening>,
) -> bool {
    let (blamed, mut merged) = (worst_borders(findings), UnionFind::<u32>::new(rooms.len() + 1));
    let (count, mut has_merged) = (openings.len(), false);
    for &[low, high] in &blamed {
        let (room, leaks) = (high as usize - 1, findings.leaks.get(&high).filter(|_| low == OUTDOORS));
        let added = leaks.zip(rooms[room].as_ref()).map(|(leaks, fitted)| openings_at(leaks, fitted, room, openings));
        match added.filter(|added| (1..=MOST_OPENINGS).contains(&added.len())) {
            Some(added) => {
                openings.extend(added);
                rooms[room] = None;
            }
            // A room that leaks a little is worth more than the few lines that fail.
            None if low == OUTDOORS && !is_failing_widely(findings, [low, high]) => {}
            None => has_merged |= merged.union(low, high),
        }
    }
    let has_added = openings.len() > count;
    if has_merged {
        room_merging::merge(merged, grid, rooms, openings);
    }
    has_merged || has_added
}

/// Whether one border alone fails more of the level's lines than may fail in all.
fn is_failing_widely(findings: &Findings, border: [u32; 2]) -> bool {
    findings.blame[&border] as f32 > LEVEL_SHARE * findings.lines as f32
}

fn worst_borders(findings: &Findings) -> Vec<[u32; 2]> {
    let mut blame: Vec<_> = findings.blame.iter().filter(|&(_, &count)| count >= LEAST_FAILURES).collect();
    blame.sort_by_key(|&(_, &count)| Reverse(count));
    let mut failures = findings.failures;
    blame.retain(|&(pair, &count)| {
        let rooms = pair.iter().filter(|&&label| label != OUTDOORS);
        let ends = rooms.map(|label| findings.ends.get(label).copied().unwrap_or(0)).min();
        let is_bad = failures as f32 > LEVEL_SHARE * findings.lines as f32
            || count as f32 > ROOM_SHARE * ends.unwrap_or(0) as f32;
        failures = failures.saturating_sub(if is_bad { count } else { 0 });
        is_bad
    });
    blame.into_iter().map(|(&pair, _)| pair).collect()
}

/// An opening for each group of leaks, along the room's axes. Those that would overlap a known one are left out.
fn openings_at(leaks: &[[Vec3; 2]], room: &Room, index: usize, known: &[Opening]) -> Vec<Opening> {
    let (mut left, mut added) = (leaks.to_vec(), Vec::new());
    while let Some(&[first, _]) = left.first() {
        let group: Vec<_> = left.extract_if(.., |leak| leak[0].distance(first) <= OPENING_METERS).collect();
        let outwards: Vec3 = group.iter().map(|[inside, outside]| (*outside - *inside).normalize_or_zero()).sum();
        let axes =
            Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|axis| room.transform.transform_vector3(axis));
        let normal = axes.max_by_key(|axis| OrderedFloat(axis.dot(outwards))).unwrap_or(Vec3::Z);
        let across = Vec3::Y
            .cross(normal)
            .try_normalize()
            .filter(|_| normal.y.abs() < 0.5)
            .unwrap_or(room.transform.x_axis.into());
        let rotation = Quat::from_mat3(&Mat3::from_cols(across, normal.cross(across), normal)).normalize();
        let bounds =
            Aabb::from_points(group.iter().map(|[inside, outside]| rotation.inverse() * inside.midpoint(*outside)));
        let size = bounds.extents() + 2.0 * MARGIN_METERS;
        let kind = if normal.y.abs() < 0.5 { OpeningKind::Window } else { OpeningKind::Skylight };
        let opening = Opening { center: rotation * bounds.center(), rotation, size, rooms: [Some(index), None], kind };
        added.extend(known.iter().all(|other| !other.overlaps(&opening)).then_some(opening));
    }
    added
}
