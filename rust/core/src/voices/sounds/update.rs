//! Finds how the listener hears one sound.

use glam::{Quat, Vec3};

use super::allocation::VirtualisationThreshold;
use super::emitter::Emitter;
use super::ray_budget::OcclusionState;
use crate::occlusion::{OcclusionRequest, OcclusionTracer, PathOcclusions};
use crate::paths::{
    Endpoint, EndpointPair, Path, PathFinder, PathKey, SearchFloors, SearchRoot, Terrain, best, source_ends,
};
use crate::reverb::{Acoustics, RoomMix, Wet};
use crate::scene::{Carriers, Holders, Location, Obstacles, Sound};
use crate::solver::SoundMix;
use crate::units::Decibels;
use crate::voices::Tick;
use crate::voices::smoothing::InstantChange;

/// Even the attack of a sound is lost under a reverb that is this much louder.
const BURIED: Decibels = Decibels(-25.0);
/// A dry sound that is heard stays until it is this much lower, so that it does not flicker.
const LINGERING: Decibels = Decibels(3.0);
/// A sound in plain hearing is not smoothed, so it is found again when it has shifted by this share of its distance.
const NOTICEABLE_SHIFT: f32 = 0.01;
/// A sound that is attached to the listener is carried while it is this near.
const CARRYING_METERS: f32 = 2.0;

/// The listener in one tick.
pub(crate) struct Listener<'a> {
    pub terrain: Terrain<'a>,
    pub end: Endpoint,
    /// Zero unless its motion should shift pitches, and `None` while that is not known yet.
    pub velocity: Option<Vec3>,
    pub obstacles: &'a Obstacles,
    pub carriers: &'a Carriers,
    pub holders: &'a Holders,
    pub acoustics: &'a Acoustics,
}

impl Listener<'_> {
    /// Whether a sound is the listener's own, such as a gun. That is in the listener's room and never occluded, even
    /// when it pokes through a wall.
    pub fn carries(&self, sound: &Sound) -> bool {
        sound.holders.iter().any(|holder| self.holders.contains(holder))
            && sound.position.distance(self.end.position) <= CARRYING_METERS
    }
}

/// What decides whether a sound is worth finding again.
#[derive(Clone, Copy)]
pub(super) struct Occasion {
    /// Counts the changes to the listener and the scene.
    pub epoch: u64,
    pub bar: Option<VirtualisationThreshold>,
    pub tick: Tick,
}

/// When a sound was last found.
#[derive(Clone, Copy)]
pub(super) struct SolveStamp {
    epoch: u64,
    /// The scene's layout.
    layout: u64,
    /// From the listener to it.
    offset: Vec3,
    /// Routes below this were not looked for.
    floor: Decibels,
}

impl SolveStamp {
    pub const NEVER: Self = Self { epoch: 0, layout: 0, offset: Vec3::ZERO, floor: Decibels::INAUDIBLE };
}

impl Emitter {
    /// The level, relative to 1 m, that a route must have for this sound to reach the bar.
    fn floor_for(&self, bar: Option<VirtualisationThreshold>, listener: Vec3) -> Decibels {
        let Sound { attenuation, volume, priority, position, reverb_send, .. } = &self.sound;
        let floor = bar.filter(|bar| bar.priority >= *priority && !self.has_voice()).and_then(|bar| {
            let level = if bar.priority > *priority { Decibels(f32::INFINITY) } else { bar.level };
            let loudest = self.plays.iter().map(|playing| playing.play.gain).reduce(Decibels::max)?;
            Some(
                level
                    - *volume
                    - loudest
                    - reverb_send.max(Decibels::UNITY)
                    - attenuation.advantage(position.distance(listener))?,
            )
        });
        floor.unwrap_or(Decibels::SILENT)
    }

    /// Whether it is heard straight, and has turned or come nearer by enough to tell.
    pub fn has_shifted(&self, listener: Vec3) -> bool {
        let (before, now) = (self.found.offset, self.sound.position - listener);
        self.heard.as_ref().is_some_and(|heard| heard.is_direct)
            && now.distance(before) > NOTICEABLE_SHIFT * before.length()
    }

    /// Finds how it is heard now, unless nothing has changed. If `steps` of the search are too few for that, it stays
    /// as it was.
    pub fn listen(
        &mut self,
        ear: &Listener,
        (paths, steps): (&mut PathFinder, &mut Option<usize>),
        occasion: Occasion,
    ) {
        let Occasion { epoch, bar, tick: Tick { teleported, dt, .. } } = occasion;
        let floor = self.floor_for(bar, ear.end.position);
        let is_current = self.found.epoch == epoch && (self.heard.is_some() || floor >= self.found.floor);
        if is_current && !self.stale && !self.is_waiting {
            return;
        }
        let scene = ear.terrain.scene;
        let is_in_place = !self.stale && self.found.layout == scene.layout && !scene.has_custom_shape();
        let found = self.location.filter(|location| is_in_place && location.doorway.is_none());
        let found = found.or_else(|| self.position().map(|position| Location::find_resting(scene, position)));
        self.found = SolveStamp { epoch, layout: scene.layout, offset: self.sound.position - ear.end.position, floor };
        // If a tail's room has been unloaded, the tail does not burst into the open.
        if self.is_detached && found.zip(self.location).is_some_and(|(now, before)| now.zone != before.zone) {
            self.heard.iter_mut().for_each(|heard| heard.wet = Wet::NONE);
            (self.stale, self.is_waiting) = (true, false);
            return;
        }
        let before = self.location.filter(|_| self.is_live());
        self.location = found.zip(before).and_then(|(found, before)| found.eased_from(&before, scene, dt)).or(found);
        let (can_wait, mut unlimited) = (!self.urgent && !teleported && !self.motion.teleported, None);
        (self.stale, self.urgent) = (self.location != found, false);
        let is_found = paths.within(if can_wait { steps } else { &mut unlimited }, |paths| self.find_paths(ear, paths));
        self.is_waiting = is_found.is_none();
        let Some(wanted) = is_found else { return };
        if wanted.is_none() && self.heard.is_none() {
            return;
        }
        let heard = wanted.and_then(|(end, wet)| self.hear(ear, (&end, &wet), paths));
        self.shift = heard.zip(std::mem::replace(&mut self.heard, heard)).map(|(now, before)| {
            let volume = now.open_level - self.sound.attenuation.level(before.volume, now.best.arrival.length);
            if now.is_direct && before.is_direct && !teleported && !self.motion.teleported {
                let turn = Quat::from_rotation_arc(before.dry.direction, now.dry.direction);
                InstantChange { volume, gain: now.open_level - before.open_level, turn }
            } else {
                InstantChange { volume, gain: volume, turn: Quat::IDENTITY }
            }
        });
    }

    /// Measures what hides it, and how it is heard through that.
    pub fn cast_rays(
        &mut self,
        ear: &Listener,
        (paths, steps): (&mut PathFinder, &mut Option<usize>),
        tracer: &mut OcclusionTracer,
    ) {
        // Its place was found in an earlier tick, and may name a zone that has gone.
        if self.stale || self.found.layout != ear.terrain.scene.layout || self.is_detached {
            let found = self.position().map(|position| Location::find_resting(ear.terrain.scene, position));
            let is_easing =
                self.is_live() && !self.is_detached && self.location.map(|it| it.position) == self.position();
            self.location =
                if is_easing && self.found.layout == ear.terrain.scene.layout { self.location } else { found };
        }
        let Some(wanted) = paths.within(steps, |paths| self.find_paths(ear, paths)) else { return };
        if let Some((end, _)) = &wanted {
            let mut occlusions = std::mem::take(&mut self.occlusion.occlusions);
            self.measure(&mut occlusions, ear, end, (paths, tracer));
            self.occlusion.occlusions = occlusions;
        }
        self.heard = wanted.and_then(|(end, wet)| self.hear(ear, (&end, &wet), paths));
        self.occlusion.note(self.sound.position, ear);
    }

    /// Casts the same rays again, and keeps nothing of them.
    pub fn repeat_rays(&self, ear: &Listener, paths: &mut PathFinder, tracer: &mut OcclusionTracer) {
        let Some(end) = self.end_now(ear, paths).filter(|_| self.can_be_occluded(ear)) else { return };
        self.find(ear, &end, paths, Decibels::INAUDIBLE, Decibels::SILENT);
        self.measure(&mut self.occlusion.occlusions.clone(), ear, &end, (paths, tracer));
    }

    /// Its place in the scene as that is now.
    pub fn end_now(&self, ear: &Listener, paths: &mut PathFinder) -> Option<Endpoint> {
        Some(self.end_from(&Location::find_resting(ear.terrain.scene, self.position()?), ear, paths))
    }

    /// The end that this listener hears it from.
    fn end_from(&self, location: &Location, ear: &Listener, paths: &mut PathFinder) -> Endpoint {
        let (scene, settings) = (ear.terrain.scene, ear.terrain.settings);
        if ear.carries(&self.sound) {
            return Endpoint { position: location.position, ..ear.end };
        }
        let ends = source_ends(Endpoint::of(location, scene), scene, ear.obstacles, &self.sound.carriers);
        let &[back, front] = ends.as_slice() else { return ends[0] };
        let mut level_from = |end: &Endpoint| {
            let dry = self.find(ear, end, paths, Decibels::INAUDIBLE, Decibels::UNITY).first().map(Path::level);
            let wet = if self.sound.rings(settings) { ear.acoustics.wet(scene, end, None) } else { Wet::NONE };
            dry.unwrap_or(Decibels::SILENT).and(wet.level()) + end.zone_volume(scene)
        };
        if level_from(&back) >= level_from(&front) { back } else { front }
    }

    /// Where it excites the rooms from. What the listener carries may be beyond the wall, so that does it from the listener.
    fn ringing_end<'a>(&self, ear: &'a Listener, end: &'a Endpoint) -> &'a Endpoint {
        if ear.carries(&self.sound) { &ear.end } else { end }
    }

    /// Whether colliders can hide it from this listener.
    pub fn can_be_occluded(&self, ear: &Listener) -> bool {
        let (sound, settings) = (&self.sound, ear.terrain.settings);
        sound.propagated && sound.occluded && settings.enabled && settings.direct_line_of_sight && !ear.carries(sound)
    }

    fn measure(
        &self,
        occlusions: &mut PathOcclusions,
        ear: &Listener,
        end: &Endpoint,
        (paths, tracer): (&mut PathFinder, &mut OcclusionTracer),
    ) {
        let pair = EndpointPair { source: end, listener: &ear.end, search_root: SearchRoot::Listener };
        let subject = OcclusionRequest {
            source: end.position,
            carriers: [&self.sound.carriers, ear.carriers],
            range: self.sound.attenuation.range(),
            recurs: true,
        };
        occlusions.measure(tracer, (ear.obstacles, &ear.terrain), (paths, pair), subject);
    }

    /// Returns its place and its reverb, unless nothing of it can be heard.
    fn find_paths(&self, ear: &Listener, paths: &mut PathFinder) -> Option<(Endpoint, Wet)> {
        let location = self.location.as_ref()?;
        // No route is shorter than the straight line, so this saves the search.
        if self
            .sound
            .attenuation
            .max_distance
            .is_some_and(|range| location.position.distance(ear.end.position) >= range)
        {
            return None;
        }
        let end = self.end_from(location, ear, paths);
        let (floor, rings) = (self.found.floor - self.zone_volume(ear, &end), self.sound.rings(ear.terrain.settings));
        let is_one_space = end.zone.zip(ear.end.zone).is_none_or(|(source, listener)| source == listener);
        let may_reach =
            || ear.acoustics.most_from(ear.terrain.scene, &end).is_none_or(|most| most > 0.0 && most >= floor.power());
        let has_wet = rings && (is_one_space || may_reach());
        let wet =
            if has_wet { ear.acoustics.wet(ear.terrain.scene, self.ringing_end(ear, &end), None) } else { Wet::NONE };
        // A dry sound that its own reverb buries is not worth searching for.
        let buried = if has_wet && !is_one_space { self.buried_below(ear, &end, &wet) } else { Decibels::SILENT };
        let lingering =
            if self.heard.as_ref().is_some_and(|heard| heard.has_dry) { LINGERING } else { Decibels::UNITY };
        let floor = if is_one_space && rings { Decibels::INAUDIBLE } else { floor.max(buried - lingering) };
        // One that is waiting for a voice needs only a level, and that is its loudest route's.
        let others = if self.found.floor > Decibels::SILENT && !self.is_live() { Decibels::UNITY } else { buried };
        (!self.find(ear, &end, paths, floor, others).is_empty() || has_wet).then_some((end, wet))
    }

    /// The level below which its dry sound is lost under this reverb, once the two have been mixed for the listener.
    fn buried_below(&self, ear: &Listener, end: &Endpoint, wet: &Wet) -> Decibels {
        let straight = end.position.distance(ear.end.position);
        let meters = ear.acoustics.field.strongest_path_from(end).map_or(straight, |(meters, _)| meters);
        wet.level() + BURIED - RoomMix::of(&self.sound, wet.strength, meters, ear.terrain.settings).clarity
    }

    /// From the routes that have just been found.
    fn hear(&mut self, ear: &Listener, (end, wet): (&Endpoint, &Wet), paths: &mut PathFinder) -> Option<SoundMix> {
        if !self.can_be_occluded(ear) {
            self.occlusion = OcclusionState::default();
        }
        self.occlusion.has_new_path = !self.occlusion.occlusions.are_measured_for(paths.found());
        let found = paths.occlude(|path| self.occlusion.occlusions.of(path), ear.end.position);
        let best = best(found, self.previous_path(), ear.terrain.settings).copied();
        let best = best.or_else(|| ear.acoustics.reverb_only_path(end, wet))?;
        let wet = if self.sound.rings(ear.terrain.settings) {
            ear.acoustics.along(ear.terrain.scene, self.ringing_end(ear, end), wet, &best)
        } else {
            Wet::NONE
        };
        Some(SoundMix::of(&self.sound, wet, (found, best), self.zone_volume(ear, end), ear.terrain.settings))
    }

    pub fn find<'a>(
        &self,
        ear: &Listener,
        end: &Endpoint,
        paths: &'a mut PathFinder,
        loudest: Decibels,
        others: Decibels,
    ) -> &'a [Path] {
        let pair = EndpointPair { source: end, listener: &ear.end, search_root: SearchRoot::Listener };
        paths.find(
            &ear.terrain,
            pair,
            self.sound.propagated,
            SearchFloors { loudest: loudest.max(Decibels::INAUDIBLE), others },
        )
    }

    pub fn previous_path(&self) -> Option<PathKey> {
        self.heard.as_ref().map(|heard| heard.best.key)
    }

    pub fn zone_volume(&self, ear: &Listener, end: &Endpoint) -> Decibels {
        let applies = self.sound.propagated && ear.terrain.settings.enabled;
        if applies { self.ringing_end(ear, end).zone_volume(ear.terrain.scene) } else { Decibels::UNITY }
    }
}
