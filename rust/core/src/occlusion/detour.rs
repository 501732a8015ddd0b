//! A detour round an obstacle, and how it is pulled taut.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::line_of_sight::LineOfSight;
use super::rules::extra_path;

/// Enough for the deepest bounce, with both ends and a probe for each.
const MAX_POINTS: usize = 24;
/// Corners are placed with this precision.
const PRECISION_METERS: f32 = 0.04;
/// A gap's width is tested this far before and after the corner, as well as at it.
const GAP_DEPTH_METERS: f32 = 0.3;
/// The cosine of the smallest turn at which a corner is worth splitting in two.
const GENTLE_TURN: f32 = 0.85;
/// A cut swings about a point this far back from its end, which may lie just past the edge that holds it.
const PIVOT_METERS: f32 = 2.0 * PRECISION_METERS;
/// A cut that cannot swing this far is left as it is, which saves a bisection at the end of every thin wall.
const LEAST_LEAN_METERS: f32 = 0.3;
/// The extra length of a detour over or under an obstacle counts this many times. Such a detour gives the ear no new
/// direction, so level and treble must signal it, and a real screen's shadow is complete within a metre of extra
/// length.
const OVERHEAD_WEIGHT: f32 = 8.0;

/// The points of a detour, from the source to the listener.
#[derive(Clone, Debug, Default)]
pub(super) struct Detour(ArrayVec<Vec3, MAX_POINTS>);

impl Detour {
    /// `None` if there are too many points, or fewer than two.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let mut detour = Self::default();
        points.into_iter().try_for_each(|point| detour.0.try_push(point)).ok()?;
        (detour.0.len() >= 2).then_some(detour)
    }

    pub fn points(&self) -> &[Vec3] {
        &self.0
    }

    pub fn corners(&self) -> &[Vec3] {
        &self.0[1..self.0.len() - 1]
    }

    pub fn legs(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.0.windows(2).map(|leg| [leg[0], leg[1]])
    }

    pub fn length(&self) -> f32 {
        self.legs().map(|[from, to]| from.distance(to)).sum()
    }

    fn ends(&self) -> [Vec3; 2] {
        [self.0[0], self.0[self.0.len() - 1]]
    }

    /// The same corners between other ends.
    pub fn between(&self, [source, listener]: [Vec3; 2]) -> Self {
        let (mut detour, last) = (self.clone(), self.0.len() - 1);
        (detour.0[0], detour.0[last]) = (source, listener);
        detour
    }

    /// The metres that the detour adds to the straight line, with [`OVERHEAD_WEIGHT`] applied.
    pub fn extra_meters(&self) -> f32 {
        let [source, listener] = self.ends();
        let line = (listener - source).normalize_or(Vec3::Z);
        let offsets = self.corners().iter().map(|&corner| (corner - source).reject_from_normalized(line));
        let (vertical, whole) =
            offsets.fold((0.0, 0.0), |sums, offset| (sums.0 + offset.y * offset.y, sums.1 + offset.length_squared()));
        let overhead = (2.0 * vertical / f32::max(whole, 1e-9) - 1.0).max(0.0);
        extra_path(self.length(), source.distance(listener)) * (1.0 + (OVERHEAD_WEIGHT - 1.0) * overhead)
    }

    /// Each corner with the points before and after it, and the unit vector away from the edge that holds it.
    fn turns(&self) -> impl Iterator<Item = ([Vec3; 3], Vec3)> {
        self.0.windows(3).map(|turn| {
            let [from_before, from_after] = [turn[0], turn[2]].map(|point| (turn[1] - point).normalize_or_zero());
            ([turn[0], turn[1], turn[2]], (from_before + from_after).normalize_or_zero())
        })
    }

    /// The same detour, moved this much further from the edges that it passes.
    pub fn eased_out(&self, meters: f32) -> Self {
        let mut eased = self.clone();
        for (corner, ([_, at, _], outwards)) in eased.0[1..].iter_mut().zip(self.turns()) {
            *corner = at + outwards * meters;
        }
        eased
    }

    /// Whether there is a gap this wide beside each edge that the detour passes.
    pub fn is_as_wide_as(&self, meters: f32, sight: &LineOfSight) -> bool {
        self.turns().all(|([before, corner, after], outwards)| {
            let [from, to] =
                [before, after].map(|point| corner + (point - corner).normalize_or_zero() * GAP_DEPTH_METERS);
            let [from, beside, to] = [from, corner, to].map(|point| point + outwards * meters);
            // Each ray starts from a point that is known to be in the air.
            [[corner, beside], [beside, from], [beside, to]].into_iter().all(|[from, to]| sight.hit(from, to).is_none())
        })
    }

    /// Drops every point that a straight line can skip. `None` if the detour is blocked.
    pub fn simplified(&self, sight: &LineOfSight) -> Option<Self> {
        let (mut kept, mut at) = (Self([self.0[0]].into_iter().collect()), 0);
        while at + 1 < self.0.len() {
            at = (at + 1..self.0.len()).rfind(|&next| sight.is_clear(self.0[at], self.0[next]))?;
            kept.0.push(self.0[at]);
        }
        Some(kept)
    }

    /// Pulls the detour taut against the edges that it passes, so that its length does not depend on how it was found.
    pub fn tighten(&mut self, sight: &LineOfSight) {
        for round in 0..2 {
            let mut index = 1;
            while index + 1 < self.0.len() {
                let [before, after] = [self.0[index - 1], self.0[index + 1]];
                if self.0.len() > 3 && sight.is_clear(before, after) {
                    self.0.remove(index);
                    continue;
                }
                let is_alone = self.0.len() == 3;
                let corner = &mut self.0[index];
                if level(sight, before, corner, after) || round == 0 || !is_alone {
                    slide(sight, before, corner, after);
                }
                index += 1;
            }
        }
    }

    /// Splits sharp corners in two, because a thick obstacle has two edges and a single corner swings too wide of them.
    pub fn cut_corners(&mut self, sight: &LineOfSight) {
        for index in (1..self.0.len() - 1).rev() {
            let [before, corner, after] = [index - 1, index, index + 1].map(|index| self.0[index]);
            let turn = (corner - before).normalize_or_zero().dot((after - corner).normalize_or_zero());
            if turn < GENTLE_TURN && !self.0.is_full() {
                let reach = corner.distance(before).min(corner.distance(after));
                let cut = |share: f32| [before, after].map(|towards| corner.move_towards(towards, share * reach));
                let share = furthest(reach, |share| sight.is_clear(cut(share)[0], cut(share)[1]));
                if share > 0.0 {
                    let [first, second] = cut(share);
                    let [first, second] = lean(corner, [first, second], before, |a, b| sight.is_clear(a, b));
                    let [second, first] = lean(corner, [second, first], after, |b, a| sight.is_clear(a, b));
                    self.0[index] = second;
                    self.0.insert(index, first);
                }
            }
        }
    }
}

/// An even cut across `corner` stops at the nearer of two edges. This swings its `free` end on towards `goal`, as far
/// as the other edge.
fn lean(corner: Vec3, [free, held]: [Vec3; 2], goal: Vec3, is_clear: impl Fn(Vec3, Vec3) -> bool) -> [Vec3; 2] {
    let (pivot, least) = (held.move_towards(corner, PIVOT_METERS), free.move_towards(goal, LEAST_LEAN_METERS));
    // A pivot at the corner would put the cut in line with the leg, and leave a point that turns round no edge.
    if pivot.distance(corner) < PIVOT_METERS || least == goal || !is_clear(least, pivot) {
        return [free, held];
    }
    let share = furthest(least.distance(goal), |share| is_clear(least.lerp(goal, share), pivot));
    [least.lerp(goal, share), pivot]
}

/// Brings a corner to the height of the line between its neighbours, if it can go there.
fn level(sight: &LineOfSight, before: Vec3, corner: &mut Vec3, after: Vec3) -> bool {
    let [near, far] = [before, after].map(|end| (end - *corner).with_y(0.0).length());
    let levelled = corner.with_y(before.y + (after.y - before.y) * near / (near + far).max(f32::MIN_POSITIVE));
    let can_go = levelled.distance(*corner) > PRECISION_METERS
        && sight.is_clear(before, levelled)
        && sight.is_clear(levelled, after);
    *corner = if can_go { levelled } else { *corner };
    can_go
}

/// Moves a corner along each leg in turn, until the other leg touches an edge.
fn slide(sight: &LineOfSight, before: Vec3, corner: &mut Vec3, after: Vec3) {
    let from = *corner;
    let share = furthest(from.distance(before), |share| sight.is_clear(from.lerp(before, share), after));
    let from = from.lerp(before, share);
    let share = furthest(from.distance(after), |share| sight.is_clear(before, from.lerp(after, share)));
    *corner = from.lerp(after, share);
}

/// Finds by bisection the largest share of a length for which `passes` is true. It must be true at 0.
fn furthest(meters: f32, passes: impl Fn(f32) -> bool) -> f32 {
    const MAX_HALVINGS: f32 = 12.0;
    let (mut share, mut step) = (0.0, 1.0);
    for _ in 0..(meters / PRECISION_METERS).log2().ceil().clamp(0.0, MAX_HALVINGS) as usize {
        step /= 2.0;
        share += if passes(share + step) { step } else { 0.0 };
    }
    share
}
