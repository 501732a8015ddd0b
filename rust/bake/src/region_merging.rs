//! Merges neighbouring basins into rooms, unless a real narrowing separates them. It also tells rooms apart from the
//! outdoors and from the insides of solids.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use glam::Vec3;
use ordered_float::OrderedFloat;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::grid::{BRICK, BRICK_CELLS, CRACK_METERS, Cell, Grid, Halo, NO_AIR, OUTDOORS, STEPS, in_halo, stride};
use crate::progress::Stage;
use crate::region_stats::{Border, RegionStats};
use crate::surfaces::Surfaces;
use crate::threads;
use crate::watershed::Basins;

/// A region that is smaller, narrower or lower than these is a pocket of air among furniture and not a room. A low
/// region still counts if it has the volume of a duct.
const ROOM_CUBIC_METERS: f32 = 1.2;
const ROOM_RADIUS_METERS: f32 = 0.35;
const ROOM_HEIGHT_METERS: f32 = 1.3;
const DUCT_CUBIC_METERS: f32 = 4.0;
/// A border is a framed opening, such as a doorway, if its area is less than this fraction of the cross-sections of
/// both regions.
const FRAMED_SHARE: f32 = 0.55;
/// A border is the mouth of a corridor if its clearance is less than the first fraction of the room's radius, and its
/// area is less than the second fraction of the corridor's surface.
const MOUTH_RADIUS_SHARE: f32 = 0.5;
const MOUTH_SURFACE_SHARE: f32 = 0.1;
/// A region with more than this fraction of its surface open to a neighbour is a recess of that neighbour.
const RECESS_SHARE: f32 = 0.2;
/// A region with more than this fraction of its surface open to the outdoors is a porch, and counts as outdoors.
const PORCH_SHARE: f32 = 0.3;
/// The minimum openness of the borders that each round considers. The most open borders go first, so that the pieces of
/// a corridor are merged with each other before the corridor is compared with a room.
const ROUNDS: [f32; 8] = [0.95, 0.85, 0.75, 0.65, 0.55, 0.4, 0.2, 0.0];

/// Labels the cells with their rooms, and returns the volume of each.
pub(crate) fn into_rooms(
    basins: Basins,
    grid: &mut Grid,
    surfaces: &Surfaces,
    threads: usize,
    stage: Stage,
) -> Option<Vec<f32>> {
    let mut graph = RegionGraph::of(basins, surfaces);
    graph.merge_open_air();
    for (round, &openness) in ROUNDS.iter().enumerate() {
        while graph.merge_pass(openness) {
            stage.report(round, 2 * ROUNDS.len())?;
        }
    }
    let (labels, volumes) = graph.labels();
    grid.labels.iter_mut().for_each(|label| *label = labels.get(*label as usize).copied().unwrap_or(NO_AIR));
    let mut cells = std::mem::take(&mut grid.cells);
    threads::map(cells.chunks_exact_mut(BRICK_CELLS).enumerate(), threads, &stage.part(0.5..1.0), || {
        |(brick, cells)| {
            mark_boundaries(&grid.labels_around(brick), cells);
            Some(())
        }
    })?;
    grid.cells = cells;
    Some(volumes)
}

fn mark_boundaries(labels: &Halo<u32>, cells: &mut [Cell]) {
    const SIDE: usize = BRICK as usize;
    for (row, cells) in cells.chunks_exact_mut(SIDE).enumerate() {
        let own = &labels[in_halo(row * SIDE)..][..SIDE];
        for step in STEPS {
            let others = &labels[in_halo(row * SIDE).wrapping_add_signed(stride(step))..][..SIDE];
            for (cell, (own, other)) in cells.iter_mut().zip(own.iter().zip(others)) {
                cell.flags |= u8::from((own != other) & (*own != NO_AIR)) * Cell::BOUNDARY;
            }
        }
    }
}

/// For each basin, whether it is air and not the inside of a solid. The inside of a solid is sealed off from the sky,
/// and lies mostly behind faces. If other solids pass through it, it lies partly behind the faces of a closed object.
fn find_air(regions: &[RegionStats], borders: &FxHashMap<[u32; 2], Border>, surfaces: &Surfaces) -> Vec<bool> {
    let mut connected = UnionFind::<u32>::new(regions.len());
    for (&[a, b], _) in borders.iter().filter(|&(pair, border)| pair[0] != OUTDOORS && border.clearance >= CRACK_METERS)
    {
        connected.union(a, b);
    }
    let (roots, mut wholes) = (connected.into_labeling(), FxHashMap::<u32, RegionStats>::default());
    for (region, &root) in regions.iter().zip(&roots).skip(1) {
        wholes.entry(root).and_modify(|whole| whole.add_part(region)).or_insert(*region);
    }
    wholes.retain(|_, whole| {
        let (in_front, behind) = (whole.in_front as f32, whole.behind as f32);
        let is_in_object = || behind > 0.2 * in_front && is_room_sized(whole) && surfaces.is_inside_a_part(whole.peak);
        whole.under_sky() > 0.0 || (1.5 * in_front > behind && !is_in_object())
    });
    (0..).zip(&roots).map(|(label, root)| label == OUTDOORS || wholes.contains_key(root)).collect()
}

/// The region adjacency graph. Its vectors are indexed by basin label.
struct RegionGraph {
    regions: Vec<RegionStats>,
    /// Each region's borders, keyed by the label of the neighbour.
    borders: Vec<BTreeMap<u32, Border>>,
    /// The region that each was merged into. It is the region's own label until then, and `NO_AIR` inside a solid.
    merged_into: Vec<u32>,
}

impl RegionGraph {
    fn of(Basins { regions, borders: pairs }: Basins, surfaces: &Surfaces) -> Self {
        let is_air = find_air(&regions, &pairs, surfaces);
        let is_air = |label: u32| is_air[label as usize];
        let mut borders = vec![BTreeMap::new(); regions.len()];
        for ([a, b], border) in pairs.into_iter().filter(|(pair, _)| pair.iter().all(|&label| is_air(label))) {
            borders[a as usize].insert(b, border);
            borders[b as usize].insert(a, border.reversed());
        }
        let merged_into = (0..regions.len() as u32).map(|label| if is_air(label) { label } else { NO_AIR }).collect();
        Self { regions, borders, merged_into }
    }

    /// Merges the basins that are clearly open air into the outdoors first, so that no room is later compared with a
    /// small piece of the outdoors.
    fn merge_open_air(&mut self) {
        let is_open = |label: u32| label == OUTDOORS || self.regions[label as usize].under_sky() > 0.5;
        // The air under a skylight is uncovered too, so a basin counts only if most of its neighbours are uncovered.
        let is_among_open = |label: u32| {
            let borders = self.borders[label as usize].iter();
            borders.map(|(&beyond, border)| i64::from(border.faces) * if is_open(beyond) { 1 } else { -2 }).sum::<i64>()
                > 0
        };
        let open: Vec<_> =
            (1..self.regions.len() as u32).filter(|&label| is_open(label) && is_among_open(label)).collect();
        open.into_iter().for_each(|label| self.merge(label, OUTDOORS));
    }

    /// Makes one pass over the borders whose openness is at least `least`. Returns whether it merged any regions.
    fn merge_pass(&mut self, least: f32) -> bool {
        let pairs = (0..).zip(&self.borders).flat_map(|(a, borders)| borders.range(a..).map(move |(&b, _)| [a, b]));
        let mut queue: Vec<_> = pairs.map(|pair| (self.openness(pair), pair)).filter(|item| item.0 >= least).collect();
        queue.sort_by_key(|&(openness, _)| Reverse(OrderedFloat(openness)));
        let mut has_merged = false;
        for (_, pair) in queue {
            let mut pair = pair.map(|label| self.root(label));
            let size =
                |label: u32| if label == OUTDOORS { f32::INFINITY } else { self.regions[label as usize].volume() };
            pair.sort_by_key(|&label| OrderedFloat(size(label)));
            if pair[0] != pair[1] && self.openness(pair) >= least && self.is_part_of(pair[0], pair[1]) {
                self.merge(pair[0], pair[1]);
                has_merged = true;
            }
        }
        has_merged
    }

    /// A border's clearance divided by the radius of the wider region. It is near 1 where the air does not narrow.
    fn openness(&self, [a, b]: [u32; 2]) -> f32 {
        let radius = self.regions[a as usize].radius.max(self.regions[b as usize].radius);
        if a.min(b) == OUTDOORS { 0.0 } else { self.borders[a as usize][&b].clearance / radius }
    }

    /// Whether the smaller of two neighbouring regions should be merged into the larger.
    fn is_part_of(&self, small: u32, large: u32) -> bool {
        let (borders, own, other) =
            (&self.borders[small as usize], &self.regions[small as usize], &self.regions[large as usize]);
        let border = &borders[&large];
        let open_share = border.faces as f32 / own.faces as f32;
        if large == OUTDOORS && own.under_sky() > 0.5 {
            return true;
        }
        // A region is not merged into one neighbour if it has a much larger border with another.
        let is_wider = |rival: &Border| rival.clearance >= CRACK_METERS && 3 * rival.faces > 5 * border.faces;
        if border.clearance < CRACK_METERS || borders.values().any(is_wider) {
            return false;
        }
        if large == OUTDOORS {
            let most_open = if own.length(Vec3::Y) < ROOM_HEIGHT_METERS { MOUTH_SURFACE_SHARE } else { PORCH_SHARE };
            return !is_room_sized(own) || open_share > most_open;
        }
        let section = own.section(border.normal()).min(other.section(border.normal()));
        let is_framed = own.area_of(border) < FRAMED_SHARE * section && self.openness([small, large]) < 0.9;
        let is_mouth = [(own, other), (other, own)].iter().any(|(corridor, room)| {
            border.clearance < MOUTH_RADIUS_SHARE * room.radius
                && (border.faces as f32) < MOUTH_SURFACE_SHARE * corridor.faces as f32
        });
        !is_room_sized(own) || open_share > RECESS_SHARE || !(is_framed || is_mouth)
    }

    fn merge(&mut self, from: u32, into: u32) {
        let (mut borders, region) = (std::mem::take(&mut self.borders[from as usize]), self.regions[from as usize]);
        let shared = borders.remove(&into).unwrap_or_default();
        self.borders[into as usize].remove(&from);
        for (beyond, border) in borders {
            self.borders[beyond as usize].remove(&from);
            self.borders[beyond as usize].entry(into).or_default().add(border.reversed());
            self.borders[into as usize].entry(beyond).or_default().add(border);
        }
        self.regions[into as usize].absorb(&region, &shared);
        self.merged_into[from as usize] = into;
    }

    fn root(&self, mut label: u32) -> u32 {
        while label != NO_AIR && self.merged_into[label as usize] != label {
            label = self.merged_into[label as usize];
        }
        label
    }

    /// Returns each basin's final label, and the volume of each room. Pockets that were never merged count as solid.
    fn labels(&self) -> (Vec<u32>, Vec<f32>) {
        let (mut numbers, mut volumes) = (vec![NO_AIR; self.regions.len()], Vec::new());
        numbers[OUTDOORS as usize] = OUTDOORS;
        for (label, region) in self.regions.iter().enumerate().skip(1) {
            if self.merged_into[label] == label as u32 && is_room_sized(region) {
                volumes.push(region.volume());
                numbers[label] = volumes.len() as u32;
            }
        }
        let label = |basin: u32| numbers.get(self.root(basin) as usize).copied().unwrap_or(NO_AIR);
        ((0..self.regions.len() as u32).map(label).collect(), volumes)
    }
}

fn is_room_sized(region: &RegionStats) -> bool {
    let least = if region.length(Vec3::Y) >= ROOM_HEIGHT_METERS { ROOM_CUBIC_METERS } else { DUCT_CUBIC_METERS };
    region.radius >= ROOM_RADIUS_METERS && region.volume() >= least
}
