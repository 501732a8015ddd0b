//! The straight parts of a route that rays are cast along.
//!
//! They stop short of each portal, since its door and its frame are already in the route's numbers.

use glam::Vec3;

use super::end::End;
use super::line::Line;
use super::points::{Pair, Shared};
use crate::locate::Opening;
use crate::scene::Scene;
use crate::shade::Span;

/// A span ends at least this far from a portal's plane, and no further however deep its box is.
const STANDOFF_METERS: (f32, f32) = (0.3, 0.75);
/// And this far in from its sides.
const MARGIN_METERS: f32 = 0.35;

/// A span ends on a grid of this width and height in front of a portal, so that routes have spans in common.
const GRID_METERS: Vec3 = Vec3::new(0.25, 0.5, 1.0);

/// In front of an opening, near a point of its own space. `side` is +1 or -1, along its Z axis.
fn in_front_of(opening: &Opening, point: Vec3, side: f32) -> Vec3 {
    let inner = (opening.half_size - MARGIN_METERS).max(Vec3::ZERO);
    let standoff = (opening.half_size.z + 0.05).clamp(STANDOFF_METERS.0, STANDOFF_METERS.1);
    opening.to_world(point.clamp(-inner, inner).with_z(side * standoff))
}

/// Where rays start for an end. From a doorway that is in front of it, as it was a step earlier.
fn footing(scene: &Scene, end: &End) -> Vec3 {
    let Some(placed) = end.doorway.map(|threshold| &scene.portals[threshold.portal]) else { return end.position };
    let is_in_front = placed.link.is_some_and(|link| end.zone == Some(link.sides[1]));
    in_front_of(&placed.opening, placed.opening.to_local(end.position), if is_in_front { 1.0 } else { -1.0 })
}

/// Visits the spans of a measured line of this length, from the source. One within a doorway is `None`.
pub(super) fn for_each(scene: &Scene, line: &Line, pair: Pair, length: f32, mut visit: impl FnMut(Option<Span>)) {
    let Pair { source, listener, shared } = pair;
    let (count, towards_listener) = (line.portals().count(), if shared == Shared::Source { 1.0 } else { -1.0 });
    let pass = |index: usize| line.pass(if shared == Shared::Source { index } else { count - 1 - index });
    let beside = |index: usize, side: f32| {
        let (crossing, point) = pass(index);
        let opening = &scene.portals[crossing.portal()].opening;
        in_front_of(
            opening,
            (opening.to_local(point) / GRID_METERS).round() * GRID_METERS,
            side * towards_listener * crossing.heading(),
        )
    };
    let stands_in = |end: &End, index: usize| end.doorway.is_some_and(|at| at.portal == pass(index).0.portal());
    for index in 0..=count {
        let (is_first, is_last) = (index == 0, index == count);
        let ends = [
            if is_first { footing(scene, source) } else { beside(index - 1, 1.0) },
            if is_last { footing(scene, listener) } else { beside(index, -1.0) },
        ];
        let is_in_doorway =
            count > 0 && ((is_first && stands_in(source, 0)) || (is_last && stands_in(listener, count - 1)));
        let root = Some(shared).filter(|&root| if root == Shared::Source { is_first } else { is_last });
        let (elsewhere, touches) = ((length - ends[0].distance(ends[1])).max(0.0), [is_first, is_last]);
        visit((!is_in_doorway).then_some(Span { ends, elsewhere, root, touches }));
    }
}
