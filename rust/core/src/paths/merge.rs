//! Makes one sound of the routes between two points.

use glam::DVec3;

use super::arrival::Arrival;
use super::path::{Path, PathKey};
use crate::settings::Settings;
use crate::units::{Decibels, Hertz};

/// The ear places a sound by its first arrival, until a later one is this much louder.
const PRECEDENCE: Decibels = Decibels(12.0);
/// A route is kept until another is better by the equivalent of this.
const SWITCHING_MARGIN_METERS: f32 = 0.5;

/// The best route: the one that wins on length, doors and muffling, among those that bends have not buried.
/// `routes` runs from the loudest.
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

/// The loudest route by way of each opening. `routes` runs from the loudest.
pub(crate) fn one_per_opening(paths: &[Path]) -> impl Iterator<Item = &Path> {
    let is_first =
        |index: usize| paths[..index].iter().all(|other| other.arrival.opening != paths[index].arrival.opening);
    (0..paths.len()).filter(move |&index| is_first(index)).map(|index| &paths[index])
}

/// One arrival at the level of the loudest, aimed at their power-weighted mean and wider as they disagree.
///
/// Powers are not added: the line through an arch that is built of two portals would be louder than the open air.
pub(crate) fn merge(arrivals: impl Iterator<Item = Arrival>) -> Option<Arrival> {
    let (mut loudest, mut power, mut focus, mut cutoff) = (None::<Arrival>, 0.0, DVec3::ZERO, 0.0);
    for arrival in arrivals {
        let weight = f64::from(arrival.gain.max(Decibels::SILENT).power());
        power += weight;
        focus += (arrival.direction * (1.0 - arrival.spread)).as_dvec3() * weight;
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
