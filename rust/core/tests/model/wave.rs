//! Compares queries with a wave solver, in the buildings of `tests/fixtures/wave`. Prints the table in
//! `docs/accuracy.md`.

use glam::{Affine3A, Mat3, Vec3};
use propagation_core::Propagator;
use propagation_core::scene::{Material, Portal, PortalId, Zone, ZoneId};
use propagation_core::solver::Query;
use serde::Deserialize;

use crate::level::room;

#[derive(Deserialize)]
struct Simulation {
    rooms: Vec<AirBox>,
    openings: Vec<AirBox>,
    source: Vec3,
    listeners: Vec<Vec3>,
    results: Vec<Measurement>,
}

#[derive(Deserialize)]
struct AirBox {
    min: Vec3,
    max: Vec3,
    #[serde(default)]
    absorption: f32,
}

/// What the wave solver found at one listener. Each pair of numbers is for two frequency bands.
#[derive(Deserialize)]
struct Measurement {
    delay_ms: f32,
    direction: Vec3,
    initial_db: [f32; 2],
    total_db: [f32; 2],
    t20_s: [f32; 2],
}

/// The errors at each listener: direction in degrees, delay in ms, dry and total level in dB, and decay in percent.
fn errors(name: &str, with_walls: bool) -> Vec<[f32; 5]> {
    let path = format!("{}/../../tests/fixtures/wave/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let simulation: Simulation = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let mut core = Propagator::default();
    for (id, air) in simulation.rooms.iter().enumerate().filter(|_| with_walls) {
        let material = Material { absorption: [air.absorption; 2], ..Material::default() };
        core.scene.set_zone(ZoneId(id as u64), Zone { material, ..room(air.min.midpoint(air.max), air.max - air.min) });
    }
    for (id, air) in simulation.openings.iter().enumerate() {
        let size = air.max - air.min;
        let [x, y, z] = [1, 2, 3].map(|turn| Vec3::AXES[(size.min_position() + turn) % 3]);
        let transform =
            Affine3A::from_mat3_translation(Mat3::from_cols(x * size, y * size, z * 0.6), air.min.midpoint(air.max));
        core.scene.set_portal(PortalId(id as u64), Portal { transform, ..Portal::default() });
    }
    let errors = simulation.listeners.iter().zip(&simulation.results).map(|(&listener, truth)| {
        let heard = core.query(&Query::between(simulation.source, listener)).unwrap();
        let over_bands =
            |truths: [f32; 2], error: &dyn Fn(f32) -> f32| (error(truths[0]).abs() + error(truths[1]).abs()) / 2.0;
        [
            heard.direction.angle_between(truth.direction).to_degrees(),
            (heard.delay * 1000.0 - truth.delay_ms).abs(),
            over_bands(truth.initial_db, &|db| heard.gain.0 - db),
            over_bands(truth.total_db, &|db| heard.total.0 - db),
            over_bands(truth.t20_s, &|seconds| 100.0 * (heard.decay / seconds - 1.0)),
        ]
    });
    errors.collect()
}

/// Prints a row of the table, and returns its means.
fn score(label: &str, names: &[String], with_walls: bool) -> [f32; 5] {
    let all: Vec<_> = names.iter().flat_map(|name| errors(name, with_walls)).collect();
    print!("| {label} | {} |", all.len());
    let means = std::array::from_fn(|column| {
        let mut errors: Vec<_> = all.iter().map(|errors| errors[column]).collect();
        errors.sort_by(f32::total_cmp);
        let (mean, digits) = (errors.iter().sum::<f32>() / all.len() as f32, if column == 1 { 2 } else { 1 });
        print!(" {mean:.digits$} ({:.digits$}) |", errors[errors.len() * 9 / 10]);
        mean
    });
    println!();
    means
}

#[test]
fn a_query_matches_the_wave_solver() {
    let numbered = |name: &str, count: usize| (0..count).map(|index| format!("{name}_{index}")).collect();
    let houses = ["two_rooms", "ring", "two_storeys"].map(String::from).to_vec();
    println!("| Buildings | Listeners | Direction, ° | Delay, ms | Dry level, dB | Total level, dB | Decay, % |");
    for (label, names) in [("Houses", houses), ("Grids", numbered("grid", 10)), ("Flats", numbered("flat", 6))] {
        let (zoned, straight) = (score(label, &names, true), score("The same with no zones", &names, false));
        for ((zoned, straight), bound) in zoned.into_iter().zip(straight).zip([6.5, 0.5, 5.5, 2.0, 12.0]) {
            assert!(
                zoned <= bound && straight > bound,
                "{label}: {zoned}, and {straight} with no zones, against {bound}"
            );
        }
    }
}
