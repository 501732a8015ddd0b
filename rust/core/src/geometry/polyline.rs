//! A line through many points, whose far parts are measured as a few chords.

use glam::Vec3;

/// The nearest point is found to within this share of its distance.
const DISTANCE_TOLERANCE: f32 = 0.01;
/// For its direction, a stretch counts as straight if it strays from its chord by less than this share of its distance.
const DIRECTION_TOLERANCE: f32 = 0.2;

/// The indices of the first and the last point of a part of the line.
type Stretch = [usize; 2];

#[derive(Debug)]
pub(crate) struct Polyline {
    points: Vec<Vec3>,
    /// The metres along the line at each point.
    along: Vec<f32>,
    /// The line is halved again and again. This is how far each of those stretches strays from its chord, kept at the
    /// index of the point that halves it.
    strays: Vec<f32>,
}

/// A place on the line.
#[derive(Clone, Copy)]
struct Place {
    distance: f32,
    point: Vec3,
    along: f32,
}

fn halves([first, last]: Stretch) -> [Stretch; 2] {
    [[first, first.midpoint(last)], [first.midpoint(last), last]]
}

impl Polyline {
    /// There must be at least one point.
    pub fn new(points: Vec<Vec3>) -> Self {
        let mut along = vec![0.0; points.len()];
        (1..points.len()).for_each(|index| along[index] = along[index - 1] + points[index].distance(points[index - 1]));
        let mut line = Self { strays: vec![0.0; points.len()], along, points };
        line.measure(line.whole());
        line
    }

    fn whole(&self) -> Stretch {
        [0, self.points.len() - 1]
    }

    fn measure(&mut self, stretch @ [first, last]: Stretch) {
        if last - first > 1 {
            let strays = self.points[first..last].iter().map(|&point| self.on_chord(stretch, point).distance);
            self.strays[first.midpoint(last)] = strays.fold(0.0, f32::max);
            halves(stretch).into_iter().for_each(|half| self.measure(half));
        }
    }

    fn stray(&self, [first, last]: Stretch) -> f32 {
        if last - first > 1 { self.strays[first.midpoint(last)] } else { 0.0 }
    }

    fn on_chord(&self, [first, last]: Stretch, to: Vec3) -> Place {
        let (start, chord) = (self.points[first], self.points[last] - self.points[first]);
        let share = ((to - start).dot(chord) / chord.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let (point, along) =
            (start + chord * share, self.along[first] + (self.along[last] - self.along[first]) * share);
        Place { distance: point.distance(to), point, along }
    }

    /// The nearest point, and the metres along the line at which it is.
    pub fn nearest(&self, to: Vec3) -> (Vec3, f32) {
        let mut best = Place { distance: f32::INFINITY, point: self.points[0], along: 0.0 };
        self.search(self.whole(), self.on_chord(self.whole(), to), to, &mut best);
        (best.point, best.along)
    }

    fn search(&self, stretch: Stretch, on_chord: Place, to: Vec3, best: &mut Place) {
        if on_chord.distance - self.stray(stretch) >= best.distance * (1.0 - DISTANCE_TOLERANCE) {
            return;
        }
        if stretch[1] - stretch[0] <= 1 {
            *best = on_chord;
            return;
        }
        let [a, b] = halves(stretch).map(|half| (half, self.on_chord(half, to)));
        for (half, on_chord) in if a.1.distance <= b.1.distance { [a, b] } else { [b, a] } {
            self.search(half, on_chord, to, best);
        }
    }

    /// The point that is so many metres along the line, or else the nearer end.
    pub fn point_at(&self, meters: f32) -> Vec3 {
        let last = self.along.partition_point(|&along| along < meters).min(self.points.len() - 1);
        let first = last.saturating_sub(1);
        let share = (meters - self.along[first]) / (self.along[last] - self.along[first]).max(f32::MIN_POSITIVE);
        self.points[first].lerp(self.points[last], share.clamp(0.0, 1.0))
    }

    /// The mean of the unit vectors from a point to the line's parts, each weighted by the power that it brings. The
    /// line is taken to have a `radius`, so that nothing flips when the point crosses it. `None` if it has no length.
    pub fn mean_direction(&self, from: Vec3, radius: f32) -> Option<Vec3> {
        let (sum, weight) = self.integrate(self.whole(), from, radius);
        (weight > 0.0).then(|| (sum / weight).clamp_length_max(1.0))
    }

    /// The integrals along a stretch of the direction over the squared distance, and of one over the squared distance.
    fn integrate(&self, stretch @ [first, last]: Stretch, from: Vec3, radius: f32) -> (Vec3, f32) {
        let (start, end) = (self.points[first] - from, self.points[last] - from);
        let (way, length) = (end - start).normalize_and_length();
        let stray = self.stray(stretch);
        if stray > DIRECTION_TOLERANCE * radius.max(self.on_chord(stretch, from).distance).min(length) {
            let [a, b] = halves(stretch).map(|half| self.integrate(half, from, radius));
            return (a.0 + b.0, a.1 + b.1);
        }
        let (before, after) = (start.dot(way), start.dot(way) + length);
        let foot = start - way * before;
        let square = foot.length_squared() + radius * radius;
        let [near, far] = [before, after].map(|along| (along * along + square).sqrt().recip());
        let sum = foot * ((after * far - before * near) / square) + way * (near - far);
        (sum, (square.sqrt() * length).atan2(square + before * after) / square.sqrt())
    }
}
