//! How well two points of a bent region see each other.

use arrayvec::ArrayVec;
use glam::Vec3;
use ordered_float::OrderedFloat;
use parry3d::bounding_volume::{Aabb, BoundingVolume};

use super::region::Region;

/// A line is followed through at most this many shapes, or stretches of one shape.
const MOST_SPANS: usize = 32;
/// A line that runs outside the region for this far carries half of its sound. It is fitted to the ray tracer.
const HALVING_GAP_METERS: f32 = 0.18;
/// A beam whose middle passes this deep into a corner carries a quarter of its sound.
const BEAM_METERS: f32 = 0.6;

/// The share of a bundle of reflections that is left when its middle passes this deep into an obstacle.
pub(crate) fn beam_share(meters: f32) -> f32 {
    (1.0 + (meters / BEAM_METERS).powi(2)).powi(-2)
}

impl Region {
    /// The share of sound that goes straight from one point to another. Even a thin wall stops most of it.
    pub(crate) fn sight(&self, line: [Vec3; 2]) -> f32 {
        (1.0 + (self.gaps_along(line) / HALVING_GAP_METERS).powi(2)).recip()
    }

    /// The same for a bundle of reflections round that line, which a corner cuts off gradually.
    pub(crate) fn beam_sight(&self, line @ [from, to]: [Vec3; 2]) -> f32 {
        let mut depth = 0.0f32;
        self.for_each_gap(line, |[start, end]| depth = depth.max(self.distance(from.lerp(to, start.midpoint(end)))));
        beam_share(depth)
    }

    /// Whether any part of a line is inside it.
    pub(crate) fn meets(&self, line: [Vec3; 2]) -> bool {
        let (mut meets, bounds) = (false, Aabb::from_points(line));
        let near = self.parts.iter().filter(|part| part.bounds.intersects(&bounds));
        near.for_each(|part| part.for_each_span(line, |_| meets = true));
        meets
    }

    /// How many metres of a line are inside it.
    pub(crate) fn meters_along(&self, line: [Vec3; 2]) -> f32 {
        let (mut first, mut last) = (1.0f32, 0.0f32);
        for part in &self.parts {
            part.for_each_span(line, |[start, end]| (first, last) = (first.min(start), last.max(end)));
        }
        ((last - first) * line[0].distance(line[1]) - self.gaps_along(line)).max(0.0)
    }

    /// How many metres of a line are outside it, between where the line first enters it and where it last leaves.
    pub(super) fn gaps_along(&self, line: [Vec3; 2]) -> f32 {
        let mut share = 0.0;
        self.for_each_gap(line, |[start, end]| share += end - start);
        share * line[0].distance(line[1])
    }

    /// Visits those stretches, as the shares of the line at which each starts and ends.
    fn for_each_gap(&self, line: [Vec3; 2], mut visit: impl FnMut([f32; 2])) {
        if matches!(&self.parts[..], [only] if only.is_convex()) {
            return;
        }
        let (mut spans, bounds) = (ArrayVec::<[f32; 2], MOST_SPANS>::new(), Aabb::from_points(line));
        for part in self.parts.iter().filter(|part| part.bounds.intersects(&bounds)) {
            part.for_each_span(line, |span| spans.try_push(span).unwrap_or_default());
        }
        spans.sort_unstable_by_key(|&[start, _]| OrderedFloat(start));
        let mut reached = spans.first().map_or(0.0, |&[start, _]| start);
        for [start, end] in spans {
            if start > reached {
                visit([reached, start]);
            }
            reached = reached.max(end);
        }
    }
}
