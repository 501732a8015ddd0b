//! Generates buildings together with their ground truth.

use glam::{Vec2, Vec3};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use super::{Hole, LevelBuilder, TrueOpening, TrueRoom, Truth};

const OUTSIDE: &str = "OUTSIDE";
const SLAB_METERS: f32 = 0.25;
/// The minimum distance between the centre lines of two walls.
const NARROWEST_ROOM_METERS: f32 = 2.2;

/// How a generated building is built.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// The number of storeys. Each has its own floor plan.
    pub storeys: usize,
    /// The thickness of the walls. A thickness of 0 makes one-sided walls.
    pub wall_meters: f32,
    /// The gap between each wall and the ceiling.
    pub crack_meters: f32,
    /// Whether the rooms have tables, beds and wardrobes.
    pub is_furnished: bool,
}

/// A generated building.
pub struct Building {
    /// Its geometry.
    pub level: LevelBuilder,
    /// The rooms and openings that a bake should find.
    pub truth: Truth,
    /// The minimum and maximum corners of each room's air.
    pub boxes: Vec<[Vec3; 2]>,
}

struct Generator {
    random: Pcg32,
    style: Style,
    level: LevelBuilder,
    truth: Truth,
    /// The minimum and maximum corners of each room's air.
    boxes: Vec<[Vec3; 2]>,
    size: Vec2,
    height: f32,
}

/// Generates a building with random floor plans, doors and windows, a stairwell between its storeys, and a skylight.
pub fn random_building(seed: u64, style: Style) -> Building {
    let mut random = Pcg32::seed_from_u64(seed);
    let size = Vec2::new(random.random_range(8.0..14.0), random.random_range(7.0..11.0));
    let height = random.random_range(2.5..3.6);
    let mut generator = Generator {
        random,
        style,
        level: LevelBuilder::default(),
        truth: Truth::default(),
        boxes: Vec::new(),
        size,
        height,
    };
    generator.level.block([-30.0, -1.0, -30.0], [40.0, 0.0, 40.0]);
    let mut plans = Vec::new();
    for storey in 0..style.storeys {
        let mut rooms = Vec::new();
        generator.divide([Vec2::ZERO, size], &mut rooms);
        generator.build_storey(storey, &rooms);
        plans.push(rooms);
    }
    (0..style.storeys).for_each(|storey| generator.build_ceiling(storey, &plans));
    if style.is_furnished {
        generator.boxes.clone().into_iter().for_each(|room| generator.furnish(room));
    }
    Building { level: generator.level, truth: generator.truth, boxes: generator.boxes }
}

fn name(storey: usize, room: usize) -> String {
    format!("{storey}.{room}")
}

impl Generator {
    fn floor(&self, storey: usize) -> f32 {
        storey as f32 * (self.height + SLAB_METERS)
    }

    fn divide(&mut self, [low, high]: Hole, rooms: &mut Vec<Hole>) {
        let (size, axis) = (high - low, (high - low).max_position());
        if size[axis] < self.random.random_range(2.0 * NARROWEST_ROOM_METERS..8.0) {
            return rooms.push([low, high]);
        }
        let cut = self.random.random_range(low[axis] + NARROWEST_ROOM_METERS..=high[axis] - NARROWEST_ROOM_METERS);
        let (mut end, mut start) = (high, low);
        (end[axis], start[axis]) = (cut, cut);
        self.divide([low, end], rooms);
        self.divide([start, high], rooms);
    }

    fn build_storey(&mut self, storey: usize, rooms: &[Hole]) {
        let (floor, half) = (self.floor(storey), self.style.wall_meters / 2.0);
        for (index, &[low, high]) in rooms.iter().enumerate() {
            let air = [(low + half).extend(floor), (high - half).extend(floor + self.height)]
                .map(|at| Vec3::new(at.x, at.z, at.y));
            self.truth.spaces.push(TrueRoom { id: name(storey, index), probe: air[0].midpoint(air[1]) });
            self.boxes.push(air);
            for (across, along) in [(0, 1), (1, 0)] {
                let mut build = |at: f32, span: [f32; 2], beyond: String| {
                    let ends = span.map(|end| Vec2::AXES[across] * at + Vec2::AXES[along] * end);
                    self.build_wall(ends.map(|end| Vec3::new(end.x, floor, end.y)), [name(storey, index), beyond]);
                };
                for (other, beside) in rooms.iter().enumerate().filter(|(_, beside)| beside[0][across] == high[across])
                {
                    let span = [low[along].max(beside[0][along]), high[along].min(beside[1][along])];
                    if span[1] > span[0] {
                        build(high[across], span, name(storey, other));
                    }
                }
                let edges = [rooms[0][0][across], rooms[rooms.len() - 1][1][across]];
                for at in [low[across], high[across]].into_iter().filter(|at| edges.contains(at)) {
                    build(at, [low[along], high[along]], OUTSIDE.into());
                }
            }
        }
    }

    fn build_wall(&mut self, [from, to]: [Vec3; 2], between: [String; 2]) {
        let (length, way, half) = (from.distance(to), (to - from).normalize(), self.style.wall_meters / 2.0);
        let random = &mut self.random;
        let (width, heights) = match between[1] == OUTSIDE && (from.y > 0.0 || random.random_bool(0.7)) {
            true => (random.random_range(0.7..2.0), [random.random_range(0.7..1.2), random.random_range(1.9..2.3)]),
            false if length > 4.0 && random.random_bool(0.3) => (random.random_range(1.5..2.1), [0.0, 2.2]),
            false => (random.random_range(0.75..1.1), [0.0, 2.05]),
        };
        let mut holes = Vec::new();
        if length > width + 2.0 * half + 0.5 && random.random_bool(0.8) {
            let start = random.random_range(half + 0.05..length - width - half - 0.05);
            holes.push([Vec2::new(start + half, heights[0]), Vec2::new(start + half + width, heights[1])]);
            let centre = from + way * (start + width / 2.0) + Vec3::Y * heights[0].midpoint(heights[1]);
            self.truth.openings.push(TrueOpening { centre, between });
        }
        let Style { wall_meters, crack_meters, .. } = self.style;
        self.level.wall([from - way * half, to + way * half], self.height - crack_meters, wall_meters, &holes);
    }

    /// Builds a storey's ceiling, with a hole if one fits: a stairwell, or a skylight on the top storey.
    fn build_ceiling(&mut self, storey: usize, plans: &[Vec<Hole>]) {
        let (above, top) = (plans.get(storey + 1), self.floor(storey + 1));
        let size = if above.is_some() { Vec2::new(1.1, 2.4) } else { Vec2::splat(1.0) };
        let holder = |rooms: &[Hole], low: Vec2| {
            rooms.iter().position(|room| (room[0] + 0.3).cmple(low).all() && room[1].cmpge(low + size + 0.3).all())
        };
        let mut holes = Vec::new();
        for _ in 0..100 {
            let low = self.size * Vec2::new(self.random.random(), self.random.random());
            let upper =
                above.map_or(Some(OUTSIDE.into()), |rooms| holder(rooms, low).map(|room| name(storey + 1, room)));
            if let Some((room, upper)) = holder(&plans[storey], low).zip(upper) {
                let centre = Vec3::new(low.x + size.x / 2.0, top - SLAB_METERS / 2.0, low.y + size.y / 2.0);
                self.truth.openings.push(TrueOpening { centre, between: [name(storey, room), upper] });
                holes.push([low + 0.5, low + size + 0.5]);
                break;
            }
        }
        self.level.slab(Vec3::new(-0.5, top, -0.5), self.size + 1.0, SLAB_METERS, &holes);
    }

    fn furnish(&mut self, [low, high]: [Vec3; 2]) {
        let (table, bed, wardrobe) = (Vec3::new(1.6, 0.75, 0.9), Vec3::new(1.4, 0.55, 2.0), Vec3::new(1.2, 2.0, 0.6));
        for size in [table, bed, wardrobe] {
            let share = Vec3::new(
                self.random.random(),
                0.0,
                if size == table { self.random.random() } else { f32::from(size == bed) },
            );
            let at = low + (high - low - size) * share;
            let blocks = |opening: &TrueOpening| opening.centre.distance(opening.centre.clamp(at, at + size)) < 1.6;
            if (high - low).cmplt(size + 0.4).any() || self.truth.openings.iter().any(blocks) {
                continue;
            }
            if size == table {
                self.level.block(at + Vec3::Y * 0.7, at + size);
                for corner in
                    [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::X + Vec3::Z].map(|corner| at + corner * (size - 0.06))
                {
                    self.level.block(corner, corner + Vec3::new(0.06, 0.7, 0.06));
                }
            } else {
                self.level.block(at, at + size);
            }
        }
    }
}

/// A grid of `side` by `side` rooms, each 10 x 5 x 10 m with a doorway in every wall.
pub fn grid_of_rooms(side: usize) -> LevelBuilder {
    let (mut level, doorway) = (LevelBuilder::default(), [[Vec2::new(3.75, 0.0), Vec2::new(6.25, 3.25)]]);
    for (a, b) in (0..=side).flat_map(|a| (0..side).map(move |b| (10.0 * a as f32, 10.0 * b as f32))) {
        level.wall([Vec3::new(a, 0.0, b), Vec3::new(a, 0.0, b + 10.0)], 5.0, 0.1, &doorway);
        level.wall([Vec3::new(b, 0.0, a), Vec3::new(b + 10.0, 0.0, a)], 5.0, 0.1, &doorway);
    }
    for top in [0.0, 5.1] {
        level.slab(Vec3::Y * top, Vec2::splat(10.0 * side as f32), 0.1, &[]);
    }
    level
}
