//! Times the core's solve against one Dijkstra search for each source, and prints the samples as JSON.
//! `cargo xtask bench` runs it, and makes a table of them.

use std::f32::consts::{FRAC_PI_2, PI};
use std::hint::black_box;
use std::time::Instant;

use glam::{Affine3A, Quat, Vec3, vec3};
use peak_alloc::PeakAlloc;
use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, NodeIndex};
use propagation_core::Propagator;
use propagation_core::geometry::Shape;
use propagation_core::scene::{Bed, BedId, Door, Extent, Play, PlayId, Portal, PortalId, Sound, SoundId, Zone, ZoneId};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

#[global_allocator]
static MEMORY: PeakAlloc = PeakAlloc;

const ROOM: Vec3 = vec3(8.0, 3.0, 8.0);
const DT: f32 = 1.0 / 60.0;
const WALKING_SPEED: f32 = 1.5;
/// At the default solve rate, the scheduler takes this many ticks to update every source once.
const TICKS_PER_SOLVE: usize = 4;
const SOURCES_PER_ZONE: usize = 5;
const SOURCES_PER_BED: usize = 50;
const PORTALS_PER_SWINGING_DOOR: usize = 100;

/// A grid of rooms with a doorway in every wall. The doorways in two of the outer walls lead outdoors.
struct Level {
    size: [usize; 2],
    /// Each portal, with the zones that it joins. The index of the outdoors follows those of the rooms.
    portals: Vec<(Portal, [usize; 2])>,
    /// Each source's position, with its room.
    sources: Vec<(Vec3, usize)>,
}

impl Level {
    fn new(size: [usize; 2]) -> Self {
        let (mut rng, rooms) = (Pcg32::seed_from_u64(1), size[0] * size[1]);
        let mut level = Self { size, portals: Vec::new(), sources: Vec::new() };
        for (room, axis) in (0..rooms).flat_map(|room| [(room, Vec3::X), (room, Vec3::Z)]) {
            let (x, z) = (room % size[0], room / size[0]);
            let beyond = if axis == Vec3::X { (x + 1 < size[0]).then_some(room + 1) } else { Some(room + size[0]) };
            let stagger = (Vec3::ONE - axis).with_y(0.0) * if (x + z) % 2 == 0 { 2.0 } else { -2.0 };
            let (turn, place) = (Quat::from_rotation_y(axis.x * FRAC_PI_2), level.middle(room) + axis * 4.0 + stagger);
            let transform = Affine3A::from_scale_rotation_translation(vec3(1.2, 2.1, 1.0), turn, place.with_y(-0.45));
            level.portals.push((Portal { transform, ..Portal::default() }, [room, beyond.unwrap_or(rooms).min(rooms)]));
        }
        for _ in 0..SOURCES_PER_ZONE * rooms {
            let (room, offset) = (rng.random_range(0..rooms), Vec3::from_array(rng.random()) - 0.5);
            level.sources.push((level.middle(room) + offset * vec3(5.0, 1.0, 5.0), room));
        }
        level
    }

    fn rooms(&self) -> usize {
        self.size[0] * self.size[1]
    }

    fn middle(&self, room: usize) -> Vec3 {
        vec3((room % self.size[0]) as f32, 0.0, (room / self.size[0]) as f32) * ROOM
    }

    /// The first of four rooms in the middle, which the listener walks round.
    fn home(&self) -> usize {
        self.size[1] / 2 * self.size[0] + self.size[0] / 2
    }

    fn walk(&self) -> impl Iterator<Item = Vec3> {
        let (home, row) = (self.home(), self.size[0]);
        let doorway =
            |room: usize, is_along_z: usize| Vec3::from(self.portals[2 * room + is_along_z].0.transform.translation);
        let rooms = [home, home + 1, home + 1 + row, home + row].map(|room| self.middle(room));
        let doorways = [doorway(home, 0), doorway(home + 1, 1), doorway(home + row, 0), doorway(home, 1)];
        let mut stops = rooms.into_iter().zip(doorways).flat_map(<[Vec3; 2]>::from).cycle().peekable();
        std::iter::successors(Some(rooms[0]), move |&at| {
            stops.next_if_eq(&at);
            Some(at.move_towards(*stops.peek()?, WALKING_SPEED * DT))
        })
    }

    fn set_source(&self, core: &mut Propagator, index: usize, offset: Vec3) {
        let (id, position) = (index as u64, self.sources[index].0 + offset);
        if index % SOURCES_PER_BED == SOURCES_PER_BED - 1 {
            return core.scene.set_bed(BedId(id), Bed { position, ..Bed::default() });
        }
        if offset != Vec3::ZERO {
            return core.sounds.place(SoundId(id), position, Vec3::NEG_Z);
        }
        let extent = Extent::Loop { from: 0.0, to: 10.0 };
        let plays =
            vec![Play { id: PlayId(id), from: 0.0, extent, pitch: 1.0, gain: Default::default(), is_captured: false }];
        core.sounds.set(SoundId(id), Sound { position, plays, ..Sound::default() });
    }

    fn load(&self) -> Propagator {
        let mut core = Propagator::default();
        for room in 0..self.rooms() {
            let (transform, shapes) =
                (Affine3A::from_translation(self.middle(room)), vec![(Shape::Box { size: ROOM }, Affine3A::IDENTITY)]);
            core.scene.set_zone(ZoneId(room as u64), Zone { transform, shapes, ..Zone::default() });
        }
        core.scene.set_zone(ZoneId(self.rooms() as u64), Zone { outdoors: true, ..Zone::default() });
        for (id, (portal, _)) in (0..).zip(&self.portals) {
            core.scene.set_portal(PortalId(id), portal.clone());
        }
        (0..self.sources.len()).for_each(|index| self.set_source(&mut core, index, Vec3::ZERO));
        core
    }

    /// Moves a tenth of the sources and swings the doors, each of which shuts and opens in two seconds.
    fn animate(&self, core: &mut Propagator, seconds: f32) {
        let (sin, cos) = (WALKING_SPEED * seconds).sin_cos();
        (0..self.sources.len()).step_by(10).for_each(|index| self.set_source(core, index, vec3(cos, 0.0, sin)));
        let first = (2 * self.home() + 7 * (seconds / 2.0) as usize) % PORTALS_PER_SWINGING_DOOR;
        for index in (first..self.portals.len()).step_by(PORTALS_PER_SWINGING_DOOR) {
            let door = Door { openness: 0.5 + 0.5 * (PI * seconds).cos(), ..Door::default() };
            core.scene.set_portal(PortalId(index as u64), Portal { door, ..self.portals[index].0.clone() });
        }
    }

    /// The graph for the baseline. It has a start and a goal node for each zone. It also has a node for each portal in
    /// each direction, because the distance across a room depends on the portals at both ends.
    fn graph(&self) -> DiGraph<(), f32> {
        let (zones, mut exits) = (self.rooms() + 1, vec![Vec::new(); self.rooms() + 1]);
        let mut graph = DiGraph::new();
        (0..2 * zones).for_each(|_| _ = graph.add_node(()));
        let mut crossings = Vec::new();
        for (portal, [a, b]) in &self.portals {
            for (from, to) in [(*a, *b), (*b, *a)] {
                let crossing = (graph.add_node(()), Vec3::from(portal.transform.translation));
                exits[from].push(crossing);
                crossings.push((crossing, from, to));
            }
        }
        for ((node, place), from, to) in crossings {
            graph.add_edge(NodeIndex::new(from), node, self.middle(from).distance(place));
            graph.add_edge(node, NodeIndex::new(zones + to), self.middle(to).distance(place));
            for &(next, beyond) in exits[to].iter().filter(|(_, beyond)| *beyond != place) {
                graph.add_edge(node, next, place.distance(beyond));
            }
        }
        graph
    }
}

fn microseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e6
}

fn measure(level: &Level) -> serde_json::Value {
    const WARM_UP_TICKS: usize = 120;
    const TICKS: usize = 1600;
    let before = MEMORY.current_usage();
    MEMORY.reset_peak_usage();
    let mut core = level.load();
    let times = level.walk().take(WARM_UP_TICKS + TICKS).enumerate().map(|(tick, listener)| {
        microseconds(|| {
            level.animate(&mut core, tick as f32 * DT);
            black_box(core.tick(Some(listener), DT));
        })
    });
    let ticks = times.collect::<Vec<_>>().split_off(WARM_UP_TICKS);
    let bytes = MEMORY.peak_usage() - before;
    assert!(core.stats().sound_voices >= core.settings().max_sound_voices / 2, "too little is heard");

    // Each baseline search stops as soon as it reaches the listener's room.
    let (graph, goal) = (level.graph(), NodeIndex::new(level.rooms() + 1 + level.home()));
    let search = |&(_, room): &(Vec3, usize)| {
        black_box(dijkstra(&graph, NodeIndex::new(room), Some(goal), |edge| *edge.weight())[&goal]);
    };
    let repeats = (4000 / level.rooms()).saturating_sub(1).min(20);
    let baseline: Vec<_> = (0..repeats).map(|_| microseconds(|| level.sources.iter().for_each(search))).collect();
    let solves: Vec<f64> = ticks.chunks(TICKS_PER_SOLVE).map(|ticks| ticks.iter().sum()).collect();
    serde_json::json!({
        "zones": level.rooms(), "solves": solves, "ticks": ticks, "baseline": baseline, "bytes": bytes,
    })
}

fn main() {
    // To profile a single size, pass its number of zones as an argument.
    let chosen = std::env::args().find_map(|argument| argument.parse::<usize>().ok());
    let sizes =
        [[10, 5], [20, 10], [25, 24], [50, 40]].into_iter().filter(|[x, z]| chosen.is_none_or(|it| it == x * z));
    let rows: Vec<_> = sizes.map(|size| measure(&Level::new(size))).collect();
    println!("{}", serde_json::json!(rows));
}
