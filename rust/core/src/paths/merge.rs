//! Chooses the best of a sound's paths, and merges them into one arrival.

use glam::DVec3;

use super::arrival::Arrival;
use super::path::{Path, PathKey};
use crate::settings::Settings;
use crate::units::{Decibels, Hertz};

/// The precedence effect: the ear locates a sound by its first arrival, unless a later one is this much louder.
const PRECEDENCE: Decibels = Decibels(12.0);
/// The best path is kept until another is better by the equivalent of this many metres.
const SWITCHING_MARGIN_METERS: f32 = 0.5;

/// The path that gives a sound its delay and direction. It is the one that wins on length, doors and muffling, among
/// those that are not far below the loudest. `paths` must be sorted loudest first.
pub(crate) fn best_path<'a>(paths: &'a [Path], kept: Option<PathKey>, settings: &Settings) -> Option<&'a Path> {
    if let [only] = paths {
        return Some(only);
    }
    let least = paths.first()?.level() - PRECEDENCE;
    let merit = |path: &Path| {
        let margin = if Some(path.key) == kept { SWITCHING_MARGIN_METERS } else { 0.0 };
        let length = (path.arrival.length - margin).max(1e-3);
        (path.arrival.gain - path.bends - Decibels::from_amplitude(length)).0
            - settings.distance_penalty_db_per_meter * length
    };
    let contenders = paths.iter().filter(|path| path.level() >= least || Some(path.key) == kept);
    contenders.map(|path| (path, merit(path))).reduce(|a, b| if b.1 > a.1 { b } else { a }).map(|(path, _)| path)
}

/// The loudest path through each opening. `paths` must be sorted loudest first.
pub(crate) fn one_per_opening(paths: &[Path]) -> impl Iterator<Item = &Path> {
    let is_first =
        |index: usize| paths[..index].iter().all(|other| other.arrival.opening != paths[index].arrival.opening);
    (0..paths.len()).filter(move |&index| is_first(index)).map(|index| &paths[index])
}

/// Merges arrivals into one at the level of the loudest. Its direction is their power-weighted mean, and its spread
/// grows as they disagree.
///
/// Powers are not added, or an arch that is built of two portals would be louder than the open air.
pub(crate) fn merge(arrivals: impl Iterator<Item = Arrival>) -> Option<Arrival> {
    let (mut loudest, mut power, mut focus, mut cutoff) = (None::<Arrival>, 0.0, DVec3::ZERO, 0.0);
    for arrival in arrivals {
        let weight = f64::from(arrival.gain.max(Decibels::SILENT).power());
        power += weight;
        focus += arrival.focus().as_dvec3() * weight;
        cutoff += f64::from(arrival.cutoff.0) * weight;
        loudest = loudest.filter(|loudest| loudest.gain >= arrival.gain).or(Some(arrival));
    }
    let focus = (focus / power).as_vec3();
    loudest.map(|loudest| Arrival {
        direction: focus.normalize_or(loudest.direction),
        // Rounding must not give a lone arrival a width.
        spread: Some(1.0 - focus.length()).filter(|&spread| spread > 1e-5).unwrap_or(0.0),
        cutoff: Hertz((cutoff / power) as f32),
        ..loudest
    })
}
