//! Splits a path into the straight segments that occlusion rays are cast along.
//!
//! Segments stop short of each portal, because the path's gain already includes the door and the frame.

use glam::Vec3;

use super::endpoint::{Endpoint, EndpointPair, SearchRoot};
use super::taut_line::TautLine;
use crate::geometry::Opening;
use crate::scene::Scene;

/// The least and the greatest distance from a portal's plane at which a segment ends.
const STANDOFF_METERS: (f32, f32) = (0.3, 0.75);
/// A segment ends at least this far in from the portal's sides.
const MARGIN_METERS: f32 = 0.35;

/// Segment ends snap to a grid of this width and height, so that different paths share segments and the cache can serve
/// them.
const GRID_METERS: Vec3 = Vec3::new(0.25, 0.5, 1.0);

/// A straight part of a path.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    /// Its ends, with the one nearer to the source first.
    pub ends: [Vec3; 2],
    /// The length of the rest of the path.
    pub elsewhere: f32,
    /// The root of the search, if this segment touches it. Bounced rays are cast only from there.
    pub root: Option<SearchRoot>,
    /// Whether it begins at the source, and whether it ends at the listener.
    pub touches: [bool; 2],
}

/// A point in front of an opening, near `point` in the opening's own space. `side` is +1 or -1, along its Z axis.
fn in_front_of(opening: &Opening, point: Vec3, side: f32) -> Vec3 {
    let inner = (opening.half_size - MARGIN_METERS).max(Vec3::ZERO);
    let standoff = (opening.half_size.z + 0.05).clamp(STANDOFF_METERS.0, STANDOFF_METERS.1);
    opening.to_world(point.clamp(-inner, inner).with_z(side * standoff))
}

/// Where rays start for an endpoint. For one in a doorway that is just in front of it, where the endpoint was a step
/// earlier.
fn ray_origin(scene: &Scene, end: &Endpoint) -> Vec3 {
    let Some(placed) = end.doorway.map(|doorway| &scene.portals[doorway.portal]) else { return end.position };
    let is_in_front = placed.link.is_some_and(|link| end.zone == Some(link.sides[1]));
    in_front_of(&placed.opening, placed.opening.to_local(end.position), if is_in_front { 1.0 } else { -1.0 })
}

/// Visits the segments of a measured line of this length, from the source. A segment that lies within a doorway is
/// `None`.
pub(super) fn for_each(
    scene: &Scene,
    line: &TautLine,
    pair: EndpointPair,
    length: f32,
    mut visit: impl FnMut(Option<Segment>),
) {
    let EndpointPair { source, listener, search_root } = pair;
    let (count, towards_listener) =
        (line.portals().count(), if search_root == SearchRoot::Source { 1.0 } else { -1.0 });
    let waypoint =
        |index: usize| line.waypoint(if search_root == SearchRoot::Source { index } else { count - 1 - index });
    let beside = |index: usize, side: f32| {
        let (crossing, point) = waypoint(index);
        let opening = &scene.portals[crossing.portal()].opening;
        in_front_of(
            opening,
            (opening.to_local(point) / GRID_METERS).round() * GRID_METERS,
            side * towards_listener * crossing.heading(),
        )
    };
    let stands_in =
        |end: &Endpoint, index: usize| end.doorway.is_some_and(|at| at.portal == waypoint(index).0.portal());
    for index in 0..=count {
        let (is_first, is_last) = (index == 0, index == count);
        let ends = [
            if is_first { ray_origin(scene, source) } else { beside(index - 1, 1.0) },
            if is_last { ray_origin(scene, listener) } else { beside(index, -1.0) },
        ];
        let is_in_doorway =
            count > 0 && ((is_first && stands_in(source, 0)) || (is_last && stands_in(listener, count - 1)));
        let root = Some(search_root).filter(|&root| if root == SearchRoot::Source { is_first } else { is_last });
        let (elsewhere, touches) = ((length - ends[0].distance(ends[1])).max(0.0), [is_first, is_last]);
        visit((!is_in_doorway).then_some(Segment { ends, elsewhere, root, touches }));
    }
}
