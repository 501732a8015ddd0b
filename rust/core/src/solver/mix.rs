//! Turns a solution, which is physical, into what the player hears.

use super::openings::Openings;
use super::parts::Width;
use super::solution::Solution;
use crate::paths::{Arrival, Immersion, Path, merge, one_per_opening};
use crate::reverb::{RoomMix, Wet};
use crate::scene::{HighShelf, ReverbMode, Sound, World, ZoneId};
use crate::units::Decibels;

/// What a sound's reflections come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mirrors {
    /// The faces of the room that holds both the sound and the listener.
    Room(ZoneId),
    /// The colliders round the listener, who may be in a zone that has no walls.
    Colliders(Option<ZoneId>),
}

/// How a sound's reflections are to be mixed.
#[derive(Clone, Copy)]
pub(crate) struct ReflectionMix {
    pub mirrors: Mirrors,
    /// Added to the reflections of a sound of 0 dB at 1 m.
    pub gain: Decibels,
    /// The power that echoes may add before the sound reaches `max_room_gain`.
    pub headroom: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct SoundMix {
    /// All of the sound's paths, merged into one arrival.
    pub dry: Arrival,
    /// The same, as it is played: from each opening that is heard on its own.
    pub openings: Openings,
    pub wet: Wet,
    /// `None` if it can have no reflections.
    pub reflections: Option<ReflectionMix>,
    /// The level of the dry sound and the reverb together. `unoccluded` estimates the same with no occlusion.
    pub level: Decibels,
    pub unoccluded: Decibels,
    pub best: Path,
    /// The mean speed of sound along it.
    pub speed: f32,
    pub immersion: Immersion,
    /// What the source's zone adds to the dry sound, less what `max_room_gain` takes from it.
    pub dry_trim: Decibels,
    /// The sound's volume when this was mixed. `open_level` is its level in the open at the length of the best path.
    pub volume: Decibels,
    pub open_level: Decibels,
    pub shelf: Option<HighShelf>,
    /// Whether it arrives by one straight line, with no portal and no detour.
    pub is_direct: bool,
    /// Whether it has a dry path, rather than only reverb.
    pub has_dry: bool,
}

impl SoundMix {
    /// Applies a sound's own volume, falloff and cone to a solution, and the limit on what rooms add.
    pub fn of(sound: &Sound, solution: &Solution) -> Self {
        let &Solution { world: World { settings, .. }, best, reverb: wet, zone_volume, .. } = solution;
        let paths = solution.paths();
        let mix = RoomMix::of(sound, wet.strength, mean_length(paths).unwrap_or(best.arrival.length), settings);
        let arrival_of = |path: &Path| arrival_by(sound, path, zone_volume + mix.dry);
        let dry = merge(one_per_opening(paths).map(arrival_of)).unwrap_or(best.arrival);
        let wet = wet.scaled(mix.reverb + zone_volume).aimed_with(&dry);
        let level = dry.gain.and(wet.level());
        let open_level = sound.attenuation.level(sound.volume, best.arrival.length);
        let reflections = mirrors_of(solution)
            .filter(|_| sound.has_reverb(settings) && solution.immersion.is_dry())
            .map(|(mirrors, trim)| {
                let most =
                    settings.max_room_gain.map_or(f32::INFINITY, |limit| (open_level + zone_volume + limit).power());
                ReflectionMix {
                    mirrors,
                    gain: mix.reverb + zone_volume + trim,
                    headroom: (most - level.power()).max(0.0),
                }
            });
        Self {
            reflections,
            dry,
            openings: Openings::of(dry, paths, &best, arrival_of, solution.speed()),
            speed: solution.speed(),
            immersion: solution.immersion,
            wet,
            level,
            unoccluded: level - best.occlusion.gain,
            best,
            dry_trim: zone_volume + mix.dry,
            volume: sound.volume,
            open_level,
            shelf: sound.shelf(open_level, best.departure),
            is_direct: best.arrival.opening.is_none() && best.occlusion.diffraction.is_none() && paths.len() == 1,
            has_dry: !paths.is_empty(),
        }
    }

    /// Turns the mix of the loudest part of a sound with extent into that of the whole. `paths` are those of all the
    /// parts that are heard, loudest first. It gets no reflections, since those of its parts would blur into reverb.
    pub fn widen(&mut self, sound: &Sound, paths: &[Path], width: &Width) {
        let arrival_of = |path: &Path| arrival_by(sound, path, self.dry_trim);
        if let Some(merged) = merge(one_per_opening(paths).map(arrival_of)) {
            self.dry = Arrival { gain: self.dry.gain, ..merged };
            self.openings = Openings::of(self.dry, paths, &self.best, arrival_of, self.speed);
        }
        [&mut self.dry, &mut self.openings.main].into_iter().for_each(|arrival| width.apply(arrival));
        (self.reflections, self.is_direct) = (None, false);
    }
}

/// What reflects a sound that shares a space with the listener, and the level that a room's profile adds.
fn mirrors_of(
    &Solution { world: World { scene, obstacles, .. }, endpoints, .. }: &Solution,
) -> Option<(Mirrors, Decibels)> {
    let zone_id = endpoints.listener.zone.map(|slot| scene.zones.id(slot));
    let by_colliders = (!obstacles.colliders.is_empty()).then_some(Mirrors::Colliders(zone_id));
    let Some(slot) = endpoints.listener.zone.filter(|_| endpoints.source.zone == endpoints.listener.zone) else {
        let is_unzoned = endpoints.source.zone.or(endpoints.listener.zone).is_none();
        return by_colliders.filter(|_| is_unzoned).zip(Some(Decibels::UNITY));
    };
    let zone = &scene.zones[slot].zone;
    let mirrors = if zone.has_walls() { Some(Mirrors::Room(scene.zones.id(slot))) } else { by_colliders };
    match zone.reverb {
        ReverbMode::Off => None,
        ReverbMode::Custom(profile) if !zone.outdoors => mirrors.zip(Some(profile.level)),
        _ => mirrors.zip(Some(Decibels::UNITY)),
    }
}

/// The mean length of the paths, weighted by their power. The best path's length would not do, because that path may be
/// faint and far longer.
fn mean_length(paths: &[Path]) -> Option<f32> {
    let [loudest, _, ..] = paths else { return None };
    let (meters, weight) = paths.iter().fold((0.0, 0.0), |(meters, weight), path| {
        let power = (path.level() - loudest.level()).power();
        (meters + power * path.arrival.length, weight + power)
    });
    Some(meters / weight)
}

/// The arrival of one path, with the sound's own falloff and cone, and with `trim` added.
pub(crate) fn arrival_by(sound: &Sound, path: &Path, trim: Decibels) -> Arrival {
    let Sound { attenuation, volume, .. } = sound;
    let Arrival { gain, length, cutoff, .. } = path.arrival;
    // Negative muffling must not lift it past its cap.
    let level = (attenuation.level(*volume, length) + gain).min(attenuation.max_level);
    let cutoff = sound.low_pass_cone().map_or(cutoff, |cone| cutoff.min(cone.cutoff(path.departure)));
    Arrival { gain: level + trim, cutoff, ..path.arrival }
}
