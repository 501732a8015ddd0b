//! Checks a bake against the model: two points in plain sight of each other must hear each other.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use glam::Vec3;
use propagation_core::Decibels;
use propagation_core::solver::Query;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::grid::{CRACK_METERS, Grid, NO_AIR, OUTDOORS};
use crate::model;
use crate::plan::{Opening, Room};
use crate::progress::Stage;
use crate::surfaces::Surfaces;
use crate::threads;

/// The number of lines that are tried: this many, and this many more for each room.
const LINES: usize = 12_000;
const LINES_PER_ROOM: usize = 30;
const LONGEST_METERS: f32 = 40.0;
const EAR_HEIGHT_METERS: f32 = 1.5;
/// A line fails if its sound loses more than this, beyond its loss to distance.
const MOST_LOSS: Decibels = Decibels(-6.0);
/// A line crosses a border at an opening if it passes this close to it.
const OPENING_METERS: f32 = 0.15;

/// What the sampled lines showed.
#[derive(Default)]
pub(crate) struct Findings {
    pub lines: usize,
    pub failures: usize,
    /// For each label, how many lines ended there.
    pub ends: BTreeMap<u32, usize>,
    /// For each pair of labels, the lower first, how many failures their border caused.
    pub blame: BTreeMap<[u32; 2], usize>,
    /// For each room's label, the places where failing lines left it for the outdoors: the last point in the room, and
    /// the first outside.
    pub leaks: BTreeMap<u32, Vec<[Vec3; 2]>>,
}

pub(crate) fn check(
    grid: &Grid,
    surfaces: &Surfaces,
    rooms: &[Room],
    openings: &[Opening],
    threads: usize,
    stage: Stage,
) -> Option<Findings> {
    let mut openings_of = vec![Vec::new(); rooms.len() + 1];
    openings.iter().for_each(|it| it.labels().into_iter().for_each(|label| openings_of[label as usize].push(it)));
    let openings_of = &openings_of;
    let tried = threads::map(0..LINES + LINES_PER_ROOM * rooms.len(), threads, &stage, || {
        let mut core = model::of(rooms, openings);
        move |number: usize| {
            let line = sample_line(grid, surfaces, &mut Pcg32::seed_from_u64(number as u64));
            Some(line.map(|line @ [from, to]| {
                let zones = line.map(|end| core.scene.zone_at(end).map_or(OUTDOORS, |zone| zone.0 as u32));
                let floor = MOST_LOSS - Decibels::from_amplitude(from.distance(to).max(1.0));
                let query = Query { floor, occluded: false, reverberant: false, ..Query::between(from, to) };
                let is_heard = passes_through_openings(openings_of, line, zones)
                    || core.query(&query).is_some()
                    || is_through_crack(surfaces, line);
                (line, (!is_heard).then(|| culprits(grid, openings, line, zones)))
            }))
        }
    })?;
    let mut findings = Findings::default();
    for (line, culprits) in tried.into_iter().flatten() {
        findings.lines += 1;
        findings.failures += usize::from(culprits.is_some());
        line.iter().for_each(|&end| *findings.ends.entry(grid.label_at(end)).or_default() += 1);
        for Crossing { labels, points } in culprits.into_iter().flatten() {
            *findings.blame.entry(labels).or_default() += 1;
            if let ([OUTDOORS, room], Some([outside, inside])) = (labels, points) {
                findings.leaks.entry(room).or_default().push([inside, outside]);
            }
        }
    }
    Some(findings)
}

/// Whether a line gets from its first zone to its last by passing straight through openings. Most lines do, and the
/// model need not be asked about them.
fn passes_through_openings(openings_of: &[Vec<&Opening>], line: [Vec3; 2], [mut zone, last]: [u32; 2]) -> bool {
    let mut travelled = 0.0;
    while zone != last {
        let crossing = |opening: &&Opening| {
            let [from, to] = line.map(|point| opening.to_local(point));
            let (share, [back, front]) = (from.z / (from.z - to.z), opening.labels());
            let [left, entered] = if from.z < 0.0 { [back, front] } else { [front, back] };
            let is_inside = from.lerp(to, share).abs().cmple(opening.size / 2.0).all();
            (share > travelled && share <= 1.0 && left == zone && is_inside).then_some((share, entered))
        };
        match openings_of[zone as usize].iter().filter_map(crossing).min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(next) => (travelled, zone) = next,
            None => return false,
        }
    }
    true
}

/// Whether a line is clear only because it passes through a crack: it is blocked when it is moved to either side.
fn is_through_crack(surfaces: &Surfaces, [from, to]: [Vec3; 2]) -> bool {
    let (direction, length) = (to - from).normalize_and_length();
    let across = direction.cross(Vec3::Y).normalize_or(Vec3::X);
    let is_blocked = |side: Vec3| surfaces.cast(from + side * CRACK_METERS / 2.0, direction, length).is_some();
    [across, across.cross(direction)].into_iter().any(|side| is_blocked(side) && is_blocked(-side))
}

/// A clear line between two places where a head fits. It starts at ear height, and is usually nearly level.
fn sample_line(grid: &Grid, surfaces: &Surfaces, random: &mut Pcg32) -> Option<[Vec3; 2]> {
    let index = (!grid.cells.is_empty()).then(|| random.random_range(0..grid.cells.len()))?;
    let above = grid.lattice.point(grid.coordinates_of(index));
    let from = above
        + Vec3::Y
            * (EAR_HEIGHT_METERS
                - surfaces
                    .hit(above, Vec3::NEG_Y, LONGEST_METERS, |_| true)
                    .filter(|(floor, _)| floor.normal.y > 0.0)?
                    .1);
    let (angle, rise) = (TAU * random.random::<f32>(), (2.0 * random.random::<f32>() - 1.0).powi(5));
    let direction = Vec3::new(angle.cos(), rise, angle.sin()).normalize();
    let to = from
        + direction
            * surfaces.cast(from, direction, LONGEST_METERS).unwrap_or(LONGEST_METERS)
            * random.random::<f32>().sqrt();
    let fits_head = |point: Vec3| {
        let index = grid.index_of(grid.lattice.cell_at(point));
        index.is_none_or(|index| grid.labels[index] != NO_AIR && !grid.cells[index].is_crevice())
    };
    (fits_head(from) && fits_head(to)).then_some([from, to])
}

/// Where a line passes from one label to another. The lower label comes first.
#[derive(Clone, Copy)]
struct Crossing {
    labels: [u32; 2],
    /// A point on each side. `None` if the border is that of a zone's shapes, and not of the air.
    points: Option<[Vec3; 2]>,
}

/// The borders that a failing line is blamed on. If an end lies in another room's zone, it is the border with that
/// room. Otherwise it is those that the line crosses away from any opening, or failing that all that it crosses.
fn culprits(grid: &Grid, openings: &[Opening], [from, to]: [Vec3; 2], zones: [u32; 2]) -> Vec<Crossing> {
    let ends = [[grid.label_at(from), zones[0]], [grid.label_at(to), zones[1]]];
    let stray = |[a, b]: [u32; 2]| (a != b).then_some(Crossing { labels: [a.min(b), a.max(b)], points: None });
    let steps = (2.0 * from.distance(to) / grid.lattice.cell).ceil().max(1.0);
    let points = (0..=steps as usize).map(|step| from.lerp(to, step as f32 / steps));
    let air: Vec<_> = points.map(|point| (grid.label_at(point), point)).filter(|&(label, _)| label != NO_AIR).collect();
    let crossing = |pair: &[(u32, Vec3)]| {
        let [low, high] = if pair[0].0 < pair[1].0 { [pair[0], pair[1]] } else { [pair[1], pair[0]] };
        (low.0 != high.0).then_some(Crossing { labels: [low.0, high.0], points: Some([low.1, high.1]) })
    };
    let crossings: Vec<_> = air.windows(2).filter_map(crossing).collect();
    let has_opening = |&Crossing { labels: [a, b], .. }: &Crossing| {
        let mut between = openings.iter().filter(|it| it.labels() == [a, b] || it.labels() == [b, a]);
        between.any(|opening| air.iter().any(|&(_, point)| opening.distance_to(point) < OPENING_METERS))
    };
    let missed = crossings.iter().copied().filter(|crossing| !has_opening(crossing)).collect();
    let strays: Vec<_> = ends.into_iter().filter_map(stray).collect();
    [strays, missed, crossings].into_iter().find(|crossings| !crossings.is_empty()).unwrap_or_default()
}
