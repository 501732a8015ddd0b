//! A solution with its losses itemised, for the Why panel.

use glam::Vec3;

use super::mix::SoundMix;
use super::queries::Queries;
use super::query::{Query, QueryResult};
use super::solution::Solution;
use crate::paths::{Cause, Loss, SearchRoot, one_per_opening};
use crate::scene::{Sound, World};
use crate::units::{Decibels, Hertz};

/// One path, to draw.
#[derive(Clone, Debug, PartialEq)]
pub struct DrawnPath {
    /// From the source, or the opening by which a bed leaves its zone, to the listener.
    pub points: Vec<Vec3>,
    /// The path's level, on the same scale as [`Explanation::total`].
    pub level: Decibels,
}

/// How a sound reaches a listener.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// The losses, whose gains add up to `total`.
    pub losses: Vec<Loss>,
    /// The level, relative to a point sound at 1 m in the open, or to a bed in its own zone.
    pub total: Decibels,
    /// The low-pass cutoff.
    pub cutoff: Hertz,
    /// The level with the source's own volume and falloff, and with the limit on what rooms add.
    pub heard: Decibels,
    /// The low-pass cutoff with the source's own emission cone.
    pub heard_cutoff: Hertz,
    /// The paths, loudest first.
    pub paths: Vec<DrawnPath>,
}

impl Queries {
    /// The answer for one sound, with its losses itemised.
    pub fn explain(&mut self, world: &World, sound: &Sound, listener: Vec3) -> Option<Explanation> {
        let mut query = Query::about(sound, listener);
        if let Some(shape) = &sound.shape {
            (query.source, _) = self.loudest_part(world, &query, shape)?;
        }
        // The limit on what rooms add depends on the source's room, which only a solve from the listener tells.
        let as_played = Query { search_root: SearchRoot::Listener, ..query.clone() };
        let settings = &sound.playback_settings(world.settings);
        let (_, played) =
            self.read(&World { settings, ..*world }, &as_played, |solution, _| SoundMix::of(sound, solution))?;
        let explain = |solution: &mut Solution, result: &QueryResult| {
            let mut losses = solution.losses(sound.low_pass_cone(), result.decay);
            losses.extend(played.shelf.map(|shelf| Loss::of(Cause::DistanceFilter(shelf), Decibels::UNITY)));
            let paths: Vec<_> = one_per_opening(solution.paths()).copied().collect();
            let draw = |path| DrawnPath { points: solution.points(path), level: path.level() + solution.zone_volume };
            Explanation {
                paths: paths.iter().map(draw).collect(),
                losses,
                total: result.total,
                cutoff: result.cutoff,
                heard: played.level,
                heard_cutoff: played.dry.cutoff,
            }
        };
        self.read(world, &query, explain).map(|(_, explanation)| explanation)
    }
}
