//! Fits a rectangle to each place where two rooms meet.

mod contacts;
mod cross_sections;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use glam::Vec3;
use ordered_float::OrderedFloat;

use crate::grid::Grid;
use crate::plan::{Opening, OpeningKind};
use crate::progress::Stage;
use crate::surfaces::Surfaces;
use crate::threads;
use contacts::{Contact, Contacts, find_contacts, patches};
use cross_sections::{CrossSections, Narrowing};

/// An opening that is narrower than this is a crack, and gets no portal.
const NARROWEST_METERS: f32 = 0.3;
/// The cosine of 50°. An opening may be aligned with any wall that is this close to parallel with its border.
const PARALLEL: f32 = 0.64;
/// The cosine of 15°. If one wall dominates and is this close to parallel with a border, no other is tried.
const PLAINLY_PARALLEL: f32 = 0.966;
/// The cosine of 3°. Faces whose normals are this close belong to the same wall.
const SAME_WALL: f32 = 0.9986;
/// An opening is looked for up to this far from a contact, or this many times its clearance if that is less. The work
/// for one contact then does not grow with its patch.
const PATCH_METERS: f32 = 12.0;
const PATCH_CLEARANCES: f32 = 16.0;
/// After a contact has given no new opening, the next one that is tried is at least this far from it.
const RETRY_METERS: f32 = 0.5;
/// A patch is given up after this many such contacts. Its widest places are tried first.
const MOST_FRUITLESS_TRIES: usize = 24;
const RIM_SAMPLES: usize = 24;
const WIDEST_DOOR_METERS: f32 = 1.9;
const LOWEST_DOOR_METERS: f32 = 1.5;
const HIGHEST_STEP_METERS: f32 = 0.35;

/// The openings between two rooms.
#[derive(Clone, Default)]
pub(crate) struct FittedBorder {
    pub openings: Vec<Opening>,
    /// Those of them that are not plain holes, with surfaces on all four sides.
    pub ragged: Vec<Opening>,
}

/// Keyed by the labels of the two rooms.
pub(crate) type FittedBorders = BTreeMap<[u32; 2], FittedBorder>;

/// Fits the openings of each border that is not among `known`.
pub(crate) fn fit_all(
    grid: &Grid,
    surfaces: &Surfaces,
    known: &FittedBorders,
    threads: usize,
    stage: Stage,
) -> Option<FittedBorders> {
    let find = |bricks: Range<usize>| {
        let mut borders = Contacts::new();
        bricks.for_each(|brick| find_contacts(grid, brick, &mut borders));
        Some(borders)
    };
    let mut borders = Contacts::new();
    for (labels, contacts) in
        threads::map(grid.batches(), threads, &stage.part(0.0..0.2), || find)?.into_iter().flatten()
    {
        borders.entry(labels).or_default().extend(contacts);
    }
    let fit = |(labels, contacts)| {
        Some((labels, known.get(&labels).cloned().or_else(|| fit_border(grid, surfaces, labels, contacts, &stage))?))
    };
    Some(threads::map(borders.into_iter(), threads, &stage.part(0.2..1.0), || fit)?.into_iter().collect())
}

/// Fits the openings between two rooms.
fn fit_border(
    grid: &Grid,
    surfaces: &Surfaces,
    labels: [u32; 2],
    contacts: Vec<Contact>,
    stage: &Stage,
) -> Option<FittedBorder> {
    let mut ragged = Vec::new();
    let (cell, mut openings, mut tried) = (grid.lattice.cell, Vec::<Opening>::new(), Vec::new());
    // One patch may span several openings, such as the panes of a divided window or two sides of a corner.
    for patch in patches(contacts) {
        let mut fruitless: Vec<Vec3> = Vec::new();
        for contact in &patch {
            stage.check()?;
            let is_near = |point: &Vec3| point.distance(contact.point) <= contact.cell.meters().max(RETRY_METERS);
            if tried.iter().any(|opening| accounts_for(opening, contact, cell)) || fruitless.iter().any(is_near) {
                continue;
            }
            let reach = Vec3::splat(PATCH_METERS.min(PATCH_CLEARANCES * contact.cell.meters() + 1.0));
            let is_local = |other: &Contact| (other.point - contact.point).abs().cmple(reach).all();
            let local: Vec<_> = patch.iter().copied().filter(is_local).collect();
            let slice =
                |normal| CrossSections::through(&local, normal, labels, grid, surfaces).narrowest(contact.point);
            let cost = |narrowing: &Narrowing| {
                let area: f32 = narrowing.rectangles.iter().map(Opening::area).sum();
                OrderedFloat(if narrowing.is_enclosed { area } else { 10.0 * area })
            };
            let slices = normals_at(contact, &local, surfaces, cell).into_iter().map(slice);
            let least = slices.filter(|slice| !slice.rectangles.is_empty()).min_by_key(cost);
            let Narrowing { rectangles, is_enclosed } = least.unwrap_or_default();
            // A cross-section that surfaces do not enclose, next to a real opening, is only a bulge of the border.
            let is_beside = |other: &Opening| other.distance_to(contact.point) < 2.0 * CrossSections::REACH_METERS;
            let (is_bulge, count) = (!is_enclosed && openings.iter().any(is_beside), openings.len());
            let is_plain = is_enclosed && rectangles.len() == 1;
            for opening in rectangles.into_iter().filter(|_| !is_bulge) {
                let is_new = openings.iter().all(|other| !other.overlaps(&opening));
                if is_new && opening.size.truncate().min_element() >= NARROWEST_METERS {
                    openings.push(Opening { kind: kind_of(&opening, surfaces), ..opening });
                    ragged.extend((!is_plain).then_some(opening));
                }
                tried.push(opening);
            }
            fruitless.extend((openings.len() == count).then_some(contact.point));
            if fruitless.len() >= MOST_FRUITLESS_TRIES {
                break;
            }
        }
    }
    Some(FittedBorder { openings, ragged })
}

/// Whether a contact belongs to an opening that has already been tried, so that it needs no fit of its own.
fn accounts_for(opening: &Opening, contact: &Contact, cell: f32) -> bool {
    let is_parallel = contact.direction.normalize_or_zero().dot(opening.rotation * Vec3::Z) > 0.75;
    let margin = Vec3::new(cell, cell, if is_parallel { CrossSections::REACH_METERS } else { 2.0 * cell });
    opening.to_local(contact.point).abs().cmple(opening.size / 2.0 + margin).all()
}

/// The faces near a patch that share one normal. Large, close and well-aligned faces have the most weight.
struct Wall {
    normal: Vec3,
    weight: f32,
}

/// The candidate normals for an opening at a contact: that of the surrounding wall, or the three likeliest if no wall
/// dominates.
fn normals_at(contact: &Contact, patch: &[Contact], surfaces: &Surfaces, cell: f32) -> Vec<Vec3> {
    let reach = 1.2 * contact.cell.meters() + cell;
    let near = patch.iter().filter(|other| other.point.distance(contact.point) <= reach);
    let rough = near.clone().map(|contact| contact.direction).sum::<Vec3>().normalize_or(Vec3::Z);
    // The patch is sorted by clearance, so its second half is the rim, next to the frame.
    let rim: Vec<_> = near.collect();
    let rim = &rim[rim.len() / 2..];
    let mut walls: Vec<Wall> = Vec::new();
    for contact in rim.iter().step_by(rim.len().div_ceil(RIM_SAMPLES)) {
        surfaces.around(contact.point, 4.0 * cell, |face, offset| {
            let along = face.normal.dot(rough);
            if along.abs() >= PARALLEL {
                let weight = face.area().min(0.1) * along.powi(4) / (offset.length() + cell).powi(2);
                match walls.iter_mut().find(|wall| wall.normal.dot(face.normal).abs() >= SAME_WALL) {
                    Some(wall) => wall.weight += weight,
                    None => walls.push(Wall { normal: face.normal * along.signum(), weight }),
                }
            }
        });
    }
    let whole: f32 = walls.iter().map(|wall| wall.weight).sum();
    walls.sort_by_key(|wall| Reverse(OrderedFloat(wall.weight)));
    walls.retain(|wall| wall.weight > 0.1 * whole);
    match walls[..] {
        [Wall { normal, weight }, ..] if weight > 0.8 * whole && normal.dot(rough) > PLAINLY_PARALLEL => vec![normal],
        [] => vec![if rough.y.abs() < 0.3 { rough.with_y(0.0).normalize() } else { rough }],
        _ => walls.iter().take(3).map(|wall| wall.normal).collect(),
    }
}

pub(crate) fn kind_of(opening: &Opening, surfaces: &Surfaces) -> OpeningKind {
    let through = opening.rotation * Vec3::Z;
    if through.y.abs() > 0.7 {
        return if opening.rooms.contains(&None) { OpeningKind::Skylight } else { OpeningKind::Stairwell };
    }
    let has_floor = |side: f32| {
        let beside = opening.center + through * side * opening.portal_size().z / 2.0;
        surfaces.cast(beside, -Vec3::Y, opening.size.y / 2.0 + HIGHEST_STEP_METERS).is_some()
    };
    if opening.size.y < LOWEST_DOOR_METERS || !(has_floor(-1.0) || has_floor(1.0)) {
        OpeningKind::Window
    } else if opening.size.x > WIDEST_DOOR_METERS {
        OpeningKind::Arch
    } else {
        OpeningKind::Door
    }
}
