//! `cargo xtask accuracy`: compares level and clarity with a ray tracer's, and with those measured in real rooms.

mod measured;
mod response;
mod space;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use propagation_core::solver::Query;
use propagation_harness::repository;
use serde::de::DeserializeOwned;

use crate::levels::files::entries;
use space::Space;

const BENT: &str = "bent_corridor";
/// Each row's label, and how the names of its files in `tests/fixtures/rays` begin.
const TRACED: [(&str, &str); 5] = [
    ("Corridors", "corridor"),
    ("Bent corridors", BENT),
    ("Car parks", "car_park"),
    ("Halls", "hall"),
    ("Offices", "offices"),
];
/// The limits on the errors over all the traced rooms, the bent ones with colliders, and each measured room.
const TRACED_LIMITS: Errors = Errors { level: [1.0, 2.0], clarity: [3.0, 7.0] };
const BENT_LIMITS: Errors = Errors { level: [2.0, 4.5], clarity: [6.0, 12.0] };
const MEASURED: [(&str, &str, Errors); 2] = [
    ("Concert hall", "elmia_hall.json", Errors { level: [1.0, 2.0], clarity: [3.0, 7.0] }),
    ("Studio", "ptb_studio.json", Errors { level: [0.8, 1.5], clarity: [3.0, 7.0] }),
];

/// The mean absolute errors in dB, each with its 90th percentile.
#[derive(Debug)]
struct Errors {
    level: [f32; 2],
    clarity: [f32; 2],
}

impl Errors {
    fn ensure_within(&self, limits: &Self) -> Result<()> {
        let mut pairs = self.level.iter().chain(&self.clarity).zip(limits.level.iter().chain(&limits.clarity));
        ensure!(pairs.all(|(error, limit)| error <= limit), "{self:.1?} are above the limits of {limits:.1?}");
        Ok(())
    }
}

/// Fails if an error is above its limit.
pub fn run(measured: Option<&Path>) -> Result<()> {
    println!("| Rooms | Listeners | Level, dB | Clarity, dB |");
    let (files, mut all) = (entries(&repository().join("tests/fixtures/rays"))?, Vec::new());
    for (label, name) in TRACED {
        let is_of_kind = |file: &&PathBuf| file.file_name().is_some_and(|it| it.to_string_lossy().starts_with(name));
        let spaces = files.iter().filter(is_of_kind).map(|file| read(file)).collect::<Result<Vec<Space>>>()?;
        let errors = errors_in(&spaces, false)?;
        report(label, &errors)?;
        all.extend(errors);
        if name == BENT {
            report("The same with colliders", &errors_in(&spaces, true)?)?.ensure_within(&BENT_LIMITS)?;
        }
    }
    report("All, with no colliders", &all)?.ensure_within(&TRACED_LIMITS)?;
    for (folder, (label, file, limits)) in measured.into_iter().flat_map(|folder| MEASURED.map(|room| (folder, room))) {
        let room: measured::MeasuredRoom = read(&folder.join(file))?;
        report(label, &errors_in(&room.spaces()?, false)?)?.ensure_within(&limits)?;
    }
    Ok(())
}

fn read<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(file)?)?);
    read().with_context(|| format!("cannot read {}", file.display()))
}

/// The error in level and in clarity at each listener.
fn errors_in(spaces: &[Space], has_walls: bool) -> Result<Vec<[f32; 2]>> {
    let mut errors = Vec::new();
    for space in spaces {
        for (&listener, truth) in space.listeners.iter().zip(&space.results) {
            let mut core = space.build(has_walls);
            let heard = core.query(&Query::between(space.source, listener)).context("a listener hears nothing")?;
            let clarity = response::clarity_db(core, space.source, listener)?;
            errors.push([heard.total.0 - truth.total_db, clarity - truth.c50_db].map(f32::abs));
        }
    }
    Ok(errors)
}

/// Prints a row of the table.
fn report(label: &str, errors: &[[f32; 2]]) -> Result<Errors> {
    ensure!(!errors.is_empty(), "{label}: there are no listeners");
    let [level, clarity] = [0, 1].map(|column| {
        let mut errors: Vec<_> = errors.iter().map(|errors| errors[column]).collect();
        errors.sort_by(f32::total_cmp);
        [errors.iter().sum::<f32>() / errors.len() as f32, errors[errors.len() * 9 / 10]]
    });
    println!(
        "| {label} | {} | {:.2} ({:.1}) | {:.1} ({:.1}) |",
        errors.len(),
        level[0],
        level[1],
        clarity[0],
        clarity[1]
    );
    Ok(Errors { level, clarity })
}

#[cfg(test)]
mod tests {
    #[test]
    fn level_and_clarity_match_the_ray_tracer() {
        super::run(None).unwrap();
    }
}
