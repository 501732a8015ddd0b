//! A query and its result.

use glam::Vec3;

use super::solution::Solution;
use crate::paths::{Portals, SearchRoot};
use crate::scene::{Attenuation, Carriers, EmitterShape, Sound};
use crate::settings::Settings;
use crate::units::{Decibels, Hertz};

/// Asks how a sound at one point arrives at another.
#[derive(Clone, Debug)]
pub struct Query {
    /// Where the sound is made.
    pub source: Vec3,
    /// What the sound runs along or fills, in place of `source`.
    pub shape: Option<EmitterShape>,
    /// Where it is heard.
    pub listener: Vec3,
    /// Consecutive queries that have this endpoint in common share one search.
    pub search_root: SearchRoot,
    /// A total below this gets no answer, which saves searching for it.
    pub floor: Decibels,
    /// Whether colliders occlude the sound.
    pub occluded: bool,
    /// Whether the sound has reverb.
    pub reverberant: bool,
    /// The bodies that the source and the listener are carried by.
    pub carriers: [Carriers; 2],
    /// The sound's range, in metres.
    pub range: f32,
}

impl Query {
    /// A query for any audible level, with occlusion and reverb.
    pub fn between(source: Vec3, listener: Vec3) -> Self {
        let (floor, carriers, range) = (Decibels::INAUDIBLE, Default::default(), Attenuation::default().range());
        Self {
            source,
            shape: None,
            listener,
            search_root: SearchRoot::Source,
            floor,
            occluded: true,
            reverberant: true,
            carriers,
            range,
        }
    }

    pub(super) fn has_reverb(&self, settings: &Settings) -> bool {
        self.reverberant && settings.enabled
    }

    /// A query with one sound's position, range and switches.
    pub(crate) fn about(sound: &Sound, listener: Vec3) -> Self {
        Self {
            shape: sound.shape.clone(),
            occluded: sound.occluded,
            reverberant: sound.reverberant,
            carriers: [sound.carriers.clone(), Carriers::new()],
            range: sound.attenuation.range(),
            ..Self::between(sound.position, listener)
        }
    }
}

/// One of many listeners to the same sound. Its fields replace those of the [`Query`].
#[derive(Clone, Copy, Debug)]
pub struct QueryListener<'a> {
    /// The number that identifies this listener to the caller.
    pub number: usize,
    /// Where it listens.
    pub position: Vec3,
    /// A total below this gets no answer.
    pub floor: Decibels,
    /// The bodies that it is carried by.
    pub carriers: &'a Carriers,
}

/// How a sound arrives.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryResult {
    /// The level of the dry sound, relative to the same sound at 1 m in the open.
    pub gain: Decibels,
    /// The level of the dry sound and its reverb together.
    pub total: Decibels,
    /// The seconds that the reverb takes to fall 60 dB. 0 if there is none.
    pub decay: f32,
    /// The low-pass cutoff.
    pub cutoff: Hertz,
    /// Metres along the best path.
    pub distance: f32,
    /// Seconds along the best path.
    pub delay: f32,
    /// A unit vector from the listener towards the best path's last bend.
    pub direction: Vec3,
    /// From 0 (a point) to 1 (all round).
    pub spread: f32,
    /// The best path's portals, from the source.
    pub portals: Portals,
    /// The occlusion of the best path, from 0 to 1.
    pub occlusion: f32,
}

impl QueryResult {
    /// Reads a solution, but for its decay time. `None` if it is below `floor` before its zone's volume is added.
    pub(super) fn of(solution: &Solution, floor: Decibels) -> Option<Self> {
        let Solution { best, zone_volume, endpoints, .. } = solution;
        // Reverb can pass walls that leave the dry sound no path.
        let straight = (endpoints.source.position - endpoints.listener.position).normalize_or(Vec3::NEG_Z);
        let (dry, heading) = solution.dry().map_or((best.arrival, straight), |dry| (dry, best.arrival.direction));
        let total = Some(dry.gain.and(solution.reverb.level())).filter(|&total| total >= floor)?;
        let listener = endpoints.listener.position;
        let to_corner = best.occlusion.diffraction.and_then(|corner| (corner.position - listener).try_normalize());
        Some(Self {
            gain: (dry.gain + *zone_volume).max(Decibels::SILENT),
            total: total + *zone_volume,
            decay: 0.0,
            cutoff: dry.cutoff,
            distance: best.distance(),
            delay: best.distance() / solution.speed(),
            direction: to_corner.unwrap_or(heading),
            spread: dry.spread,
            portals: solution.portals(best),
            occlusion: best.occlusion.amount,
        })
    }
}
