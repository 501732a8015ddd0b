//! Matches the rooms and openings of a new bake with the zones and portals that a level already has, so that baking
//! again keeps the user's edits.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use glam::{Affine3A, Vec3};
use ordered_float::OrderedFloat;
use parry3d::bounding_volume::Aabb;
use propagation_core::geometry::Region;
use propagation_core::scene::Zone;

use crate::plan::{Opening, Room, Shelter};

/// The number of points that are used to estimate the volume that two regions share.
const SAMPLES: usize = 256;
/// An old zone can match a new room if they share this fraction of the smaller one's volume.
const SURVIVING_SHARE: f32 = 0.4;
/// A hand-placed zone replaces a room if it contains this fraction of the room.
const HELD_SHARE: f32 = 0.6;
/// Such a zone may have at most this many times the room's volume.
const LARGEST_STAND_IN: f32 = 3.0;

impl Room {
    /// The region that a zone with the room's shapes would have.
    pub fn region(&self) -> Region {
        Zone { transform: self.transform, shapes: self.shapes.clone(), ..Zone::default() }.region()
    }
}

impl Shelter {
    /// The region that a zone with the shelter's shapes would have.
    pub fn region(&self) -> Region {
        Zone { transform: self.transform, shapes: self.shapes.clone(), ..Zone::default() }.region()
    }
}

fn shared_volume(a: &Region, b: &Region) -> f32 {
    let Some(both) = a.bounds().zip(b.bounds()).and_then(|(a, b)| Aabb::intersection(&a, &b)) else { return 0.0 };
    let in_cube = |index: usize| (Vec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * index as f32 + 0.4).fract();
    let points = (0..SAMPLES).map(|index| both.mins + both.extents() * in_cube(index));
    both.volume() * points.filter(|&point| a.contains(point) && b.contains(point)).count() as f32 / SAMPLES as f32
}

/// How well one new item matches the old ones that it could replace: each score, with the index of the old item.
pub struct Scores(Vec<(f32, usize)>);

fn scores<Old>(old: &[Old], score: impl Fn(&Old) -> Option<f32>) -> Scores {
    Scores(old.iter().enumerate().filter_map(|(index, old)| Some((score(old)?, index))).collect())
}

/// Matches new and old items one to one, the highest scores first. Returns the index of each new item's match.
pub fn best_pairs(new: Vec<Scores>) -> Vec<Option<usize>> {
    let of_item = |(a, Scores(scores)): (usize, Scores)| scores.into_iter().map(move |(score, b)| (score, a, b));
    let (mut partners, mut taken) = (vec![None; new.len()], BTreeSet::new());
    let mut scored: Vec<_> = new.into_iter().enumerate().flat_map(of_item).collect();
    scored.sort_by_key(|&(score, ..)| Reverse(OrderedFloat(score)));
    for (_, a, b) in scored {
        if partners[a].is_none() && taken.insert(b) {
            partners[a] = Some(b);
        }
    }
    partners
}

/// The old zones that a room could reuse. If rooms were merged or split, the largest overlap wins.
pub fn zone_scores(room: &Region, old: &[Region]) -> Scores {
    scores(old, |zone| {
        Some(shared_volume(room, zone)).filter(|&shared| shared > SURVIVING_SHARE * room.volume().min(zone.volume()))
    })
}

/// The index of a hand-placed zone that already covers a room, so that the room needs no baked zone.
pub fn stand_in(room: &Region, placed: &[Region]) -> Option<usize> {
    let fits = |zone: &Region| zone.volume() <= LARGEST_STAND_IN * room.volume();
    placed.iter().position(|zone| fits(zone) && shared_volume(room, zone) > HELD_SHARE * room.volume())
}

/// The distance between the centres of a portal and an opening, or `None` if the portal is not in that opening.
/// `portal` is the transform from a unit cube to the portal's box.
pub fn distance_within(opening: &Opening, portal: &Affine3A) -> Option<f32> {
    let center = Vec3::from(portal.translation);
    let distance = center.distance(opening.center);
    let is_parallel = || (opening.rotation * Vec3::Z).dot(portal.matrix3.z_axis.normalize().into()).abs() > 0.7;
    let holds_it = || opening.to_local(center).abs().cmple(opening.portal_size() / 2.0).all();
    let is_held = || portal.inverse().transform_point3(opening.center).abs().max_element() <= 0.5;
    let is_near = distance < opening.portal_size().length() + portal.matrix3.x_axis.length();
    (is_near && is_parallel() && (holds_it() || is_held())).then_some(distance)
}

/// The old portals that an opening could reuse. The nearest wins.
pub fn portal_scores(opening: &Opening, old: &[Affine3A]) -> Scores {
    scores(old, |portal| distance_within(opening, portal).map(|distance| -distance))
}
